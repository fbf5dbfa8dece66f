"""Graded runs of one or more systems, and what they show. docs/outcomes.md has the methods."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, Any

import pandas as pd

from secondagent.models.arguments import share, single
from secondagent.models.outcome_statistics import MARGIN, Pair, System, compare, describe, in_full
from secondagent.models.resampling import Measured
from secondagent.models.runs import Runs, Spend
from secondagent.readers.course import DATA
from secondagent.readers.outcome_rows import Rows
from secondagent.readers.outcome_sources import Sources, read_tables

if TYPE_CHECKING:
    from secondagent.views.picture import Picture

# Constructed: invented systems on invented tasks, made by tools/example_outcomes.py.
EXAMPLE_OUTCOMES = DATA / "example_outcomes.csv"

FORMAT = "secondagent-outcomes"
VERSION = 1

_INTERVALS = {
    name: f"{name}_interval"
    for kind in (System, Pair, Spend)
    for name, annotation in kind.__annotations__.items()
    if annotation in (Measured, Measured | None)
}


def _plain(record: System | Pair | Spend) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in record._asdict().items():
        if name in _INTERVALS:
            fields[name] = value and value.value
            ends = value and [value.low, value.high if value.high < math.inf else None]
            fields[_INTERVALS[name]] = ends
        elif isinstance(value, Spend):
            fields |= _plain(value) if name == "spend" else {name: _plain(value)}
        else:
            fields[name] = value
    return fields


def _flat(fields: Mapping[str, Any], suffix: str = "") -> dict[str, Any]:
    row: dict[str, Any] = {}
    for name, value in fields.items():
        if name.startswith("spend_"):
            row |= _flat(value or {}, name[-2:])
        elif name.endswith("_interval"):
            stem = name.removesuffix("_interval") + suffix
            row[f"{stem}_low"], row[f"{stem}_high"] = value or (None, None)
        else:
            row[name + suffix] = value
    return row


class _Systems(dict[str, System]):
    def __missing__(self, name: str) -> System:
        raise KeyError(f"there is no system {name!r}; the systems are {[*self][:20]}")


@dataclass(frozen=True, repr=False)
class Outcomes:
    tasks: int
    systems: dict[str, System]
    findings: list[Pair]  # the pairs without their error correlation and spend
    notes: list[str]
    warnings: list[str]  # those of the notes that the verdict includes
    margin: float
    clusters: list[int] | None
    runs: dict[str, Runs] = field(compare=False)
    _in_full: dict[Pair, Pair] = field(default_factory=dict, compare=False)

    @cached_property
    def pairs(self) -> list[Pair]:
        """Left until asked for, since a report shows ten and twenty systems' can take a second."""
        return [in_full(pair, self.runs) for pair in self.findings]

    @cached_property
    def by_task(self) -> dict[str, dict[str, list[float | None]]]:
        return {name: runs.by_task(self.tasks) for name, runs in self.runs.items()}

    def pair(self, a: str, b: str) -> Pair:
        """The pair in this order: its difference is a's failure rate minus b's."""
        for pair in self.findings:
            if (pair.a, pair.b) in ((a, b), (b, a)):
                if pair not in self._in_full:
                    self._in_full[pair] = in_full(pair, self.runs)
                return self._in_full[pair] if pair.a == a else self._in_full[pair].turned()
        raise ValueError(f"{a!r} and {b!r} were not compared; the systems are {[*self.systems]}")

    @property
    def verdict(self) -> str:
        from secondagent.reports.outcomes import verdict

        return " ".join(verdict(self))

    def plot(self) -> "Picture":
        """Each system's pass rate against its cost, with intervals."""
        from secondagent.views.outcomes_plot import pass_and_cost

        return pass_and_cost(self)

    def as_dict(self) -> dict[str, Any]:
        """What `secondagent outcomes --json` prints."""
        return {
            "format": FORMAT,
            "version": VERSION,
            "tasks": self.tasks,
            "margin": self.margin,
            "systems": {name: _plain(system) for name, system in self.systems.items()},
            "pairs": [_plain(pair) for pair in self.pairs],
            "notes": self.notes,
            "verdict": self.verdict,
            "by_task": self.by_task,
            "clusters": self.clusters,
        }

    def system_table(self) -> pd.DataFrame:
        """A row for each system, with an interval's ends in columns ending in _low and _high."""
        return pd.DataFrame([_flat(_plain(s)) for s in self.systems.values()]).set_index("name")

    def pair_table(self) -> pd.DataFrame:
        return pd.DataFrame([_flat(_plain(pair)) for pair in self.pairs])

    def __repr__(self) -> str:
        from secondagent.reports.outcomes import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from secondagent.reports.outcomes import as_html

        return as_html(self)

    def _ipython_display_(self) -> None:
        """The picture stays out of the HTML, which nbval compares: PNGs vary by system."""
        from IPython.display import display

        report = {"text/html": self._repr_html_(), "text/plain": repr(self)}
        display(report, raw=True)  # type: ignore[no-untyped-call]
        display(self.plot())  # type: ignore[no-untyped-call]


def read_outcomes(
    source: Sources,
    *,
    columns: Mapping[str, str] | None = None,
    baseline: str | None = None,
    margin: float = MARGIN,
    family: str | None = None,
    sheet: str | None = None,
    skip_ungraded: bool = False,
    fail_ungraded: bool = False,
) -> Outcomes:
    """Read a trial, an evaluation's log, or a table with the columns task, system and passed.

    `source` is a path, a DataFrame or a trial, a list of them, or a dict of them by system.
    `columns` gives your names for ours, as in {"passed": "reward"}. Every pair of systems is
    compared, or with `baseline` only the pairs that include that system. `margin` is the smallest
    difference in failure rate that matters to you, and `family` keeps one family of tasks.
    """
    if not 0.0001 <= single("margin", share("margin", margin)) < 1:
        raise ValueError(f"margin must be from 0.0001 to below 1, such as 0.05; got {margin:g}")
    if skip_ungraded and fail_ungraded:
        raise ValueError("ungraded rows can be skipped or failed, but not both")
    tables = read_tables(source, columns or {}, sheet, family)
    rows = Rows(tables, "skip" if skip_ungraded else "fail" if fail_ungraded else "refuse", family)
    if baseline is None:
        pairs = list(combinations(rows.systems, 2))
    elif baseline in rows.systems:
        pairs = [(baseline, name) for name in rows.systems if name != baseline]
    else:
        raise ValueError(f"baseline must be one of {[*rows.systems][:20]}; got {baseline!r}")
    systems = _Systems({name: describe(name, runs) for name, runs in rows.systems.items()})
    if uneven := [s.name[:60] for s in systems.values() if 0 < s.repeated_tasks < s.tasks]:
        rows.notes.append(
            f"Only some tasks were repeated by {', '.join(uneven[:5])}. The correlation rests on "
            "those, and misleads if they were chosen for having failed."
        )
    return Outcomes(
        rows.tasks,
        systems,
        compare(rows.systems, pairs, margin),
        rows.warnings + rows.notes,
        rows.warnings,
        margin,
        None if rows.clusters is None else rows.clusters.tolist(),
        rows.systems,
    )
