"""The rows of outcomes tables, checked and sorted into each system's runs."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from secondagent.formats.columns import Columns
from secondagent.formats.tables import TOTAL, plain_name
from secondagent.models.resampling import Codes
from secondagent.models.runs import AMOUNTS, UNSHARED_TASKS, Runs
from secondagent.readers.evaluations import ERROR
from secondagent.readers.outcome_sources import SPELLINGS
from secondagent.support.wording import counted, first_few, printable

MOST_SYSTEMS = 200
UNKNOWN = -1

# With Inspect's C and I, and what spreadsheets in other languages write for TRUE and FALSE.
_PASSES = "true t yes y pass passed ok success c correct ✓ ✔ ✅"
_FAILURES = "false f no n fail failed failure i incorrect ✗ ✘ ❌"
_PASSES += " wahr vrai verdadero vero waar verdadeiro"
_FAILURES += " falsch faux falso onwaar"
_GRADES = dict.fromkeys(_PASSES.split(), 1) | dict.fromkeys(_FAILURES.split(), 0)
_LONGEST_COINCIDENCE = 20  # rows of bare results that a second round may repeat by chance
_ERROR_CELL = re.compile(r"#(N/[AD]|NV|[A-Z¡¿/0]{3,12}[!?])")  # such as #N/A, #REF! and #NAME?

Ungraded = Literal["refuse", "skip", "fail"]


def grade(text: str) -> int:
    """1 for a pass and 0 for a failure."""
    if number := re.fullmatch(r"([01])([.,]0*)?", text):
        return int(number[1])
    return _GRADES.get(text.casefold(), UNKNOWN)


def _is_error_cell(text: str) -> bool:
    return bool(_ERROR_CELL.fullmatch(text))


def _each(texts: pd.Series, read: Callable[[str], object]) -> Any:
    """For each row, what `read` makes of its text."""
    return np.array([*map(read, texts.cat.categories)], np.int8)[texts.cat.codes.to_numpy()]


def _drop(table: Columns, rows: Any, why: str | None = None) -> None:
    if rows.any():
        if why:
            where = table.places(table.frame.index[rows])
            table.notes.append(f"Left out {counted(int(rows.sum()), 'row')} {why}: {where}.")
        table.frame = table.frame[~rows]


def _drop_what_is_no_result(table: Columns) -> None:
    """Empty rows, repeats of the header, and remarks or totals below the table."""
    frame, headings = table.frame, {"passed", *SPELLINGS["passed"]}
    task, system, passed = ((frame[n] == "").to_numpy() for n in ("task", "system", "passed"))
    headers = _each(frame.passed, lambda text: plain_name(text) in headings) > 0
    headers &= _each(frame.system, lambda text: plain_name(text) == "system") > 0
    silent, remark = headers | (task & system & passed), passed & (system | task)
    remark[system] |= np.array([bool(TOTAL.fullmatch(t)) for t in frame.task[system]], bool)
    _drop(table, silent)
    _drop(table, remark[~silent], "of remarks or totals")


def _read_grades(table: Columns, ungraded: Ungraded) -> None:
    grades = _each(table.frame.passed, grade)
    unknown = grades == UNKNOWN
    if unknown.any() and ungraded == "refuse":
        first = table.frame.passed[unknown].iloc[0]
        which, cause = " in the first" * int(unknown.sum() > 1), printable(first[len(ERROR) :])
        # A long error names its kind first and its cause last.
        cause = cause if len(cause) < 120 else f"{cause[:30]} ... {cause[-70:]}"
        problem = (
            f"an error left no grade ({cause}{which})."
            if first.startswith(ERROR)
            else f"passed is neither a pass nor a failure ({repr(first[:20]) if first else 'blank'}"
            f"{which}). Write true or false."
        )
        raise table.error(
            unknown,
            f"{problem} You can count such runs as failures with --fail-ungraded, or leave them "
            "out with --skip-ungraded (fail_ungraded=True or skip_ungraded=True in Python)",
        )
    table.frame = table.frame.assign(passed=grades > 0)
    if ungraded == "skip":
        _drop(table, unknown, "with no grade, which flatters a system if they were its bad runs")
    elif unknown.any():
        rows, where = counted(unknown.sum(), "row"), table.places(table.frame.index[unknown])
        table.notes.append(f"Took {rows} with no grade for failures: {where}.")


def _check(table: Columns, ungraded: Ungraded, family: str | None) -> None:
    _drop_what_is_no_result(table)
    if family is not None:
        if "family" not in table.frame:
            raise ValueError(f"{table.source} has no family {family!r}, having no family column")
        _drop(table, (table.frame.family != family).to_numpy())
    for name in (name for name in ("task", "system", "cluster") if name in table.frame):
        if (blank := (table.frame[name] == "").to_numpy()).any():
            raise table.error(blank, f"{name} is empty{table.if_empty}")
        if (broken := _each(table.frame[name], _is_error_cell) > 0).any():
            raise table.error(broken, f"{name} is a spreadsheet's error, and no name")
    _read_grades(table, ungraded)
    if table.frame.empty and family is None:
        raise ValueError(f"{table.source} has no graded results{table.if_empty}")
    for name in AMOUNTS:
        table.frame[name] = table.amounts(name, name == "tokens") if name in table.frame else np.nan


def _copies(rows: pd.DataFrame) -> int:
    """How many times the rows consist of one block, over and over."""
    kind = rows.groupby([*rows], sort=False, dropna=False, observed=True).ngroup().to_numpy()
    most = int(np.gcd.reduce(np.bincount(kind)))
    times = (n for n in range(most, 0, -1) if not most % n)
    return next(n for n in times if (kind.reshape(n, -1) == kind[: len(kind) // n]).all())


def _together(tables: Sequence[Columns], notes: Sequence[list[str]]) -> list[str]:
    """A note that all the tables have is given once, and any other names its table."""
    return list(
        dict.fromkeys(
            note if all(note in other for other in notes) else f"{table.source}: {note}"
            for table, own in zip(tables, notes, strict=True)
            for note in own
        )
    )


class Rows:
    """`systems` holds what could be counted, and `notes` says what was not."""

    def __init__(self, tables: Sequence[Columns], ungraded: Ungraded, family: str | None) -> None:
        having = (table.frame.family.unique() for table in tables if "family" in table.frame)
        families = [*dict.fromkeys(name for names in having for name in names if name)]
        if families and family not in (None, *families):
            known = ", ".join(map(repr, families[:20]))
            raise ValueError(f"{tables[0].source} has no family {family!r}; it has {known}")
        for table in tables:
            _check(table, ungraded, family)
        self._tables = tables
        self.notes = _together(tables, [table.notes for table in tables])
        self.warnings = _together(tables, [table.warnings for table in tables])
        frames = [t.frame.assign(file=n, place=t.frame.index) for n, t in enumerate(tables)]
        self._rows = pd.concat(frames, ignore_index=True)
        if self._rows.empty:
            raise ValueError(f"{tables[0].source} has no graded results")
        if (count := self._rows.system.nunique()) > MOST_SYSTEMS:
            raise ValueError(
                f"{tables[0].source} has {count:,} systems, and at most {MOST_SYSTEMS} "
                "can be compared. Are the task and system columns the right way round?"
            )
        self._compared = [name for name in ("passed", *AMOUNTS, "answer") if name in self._rows]
        numbered = self._numbers("run") >= 0
        self._refuse_pasted_rows(self._rows[~numbered])
        self._drop_copies(self._rows[numbered])
        self._task, self._names = pd.factorize(self._rows.task)
        self.tasks = len(self._names)
        self.clusters = self._clusters()
        self.notes += self._blanks()
        self._forget_zero_costs()
        self.systems = self._by_system()
        self.notes += self._mismatches()

    def _numbers(self, name: str) -> Codes:
        """A number for each text in an optional column, and -1 for a blank."""
        if name not in self._rows:
            return np.full(len(self._rows), -1)
        return np.asarray(pd.factorize(self._rows[name].mask(self._rows[name] == ""))[0])

    def _where(self, rows: pd.DataFrame) -> str:
        return "; ".join(
            f"{self._tables[file].source}, {self._tables[file].places(own.place.tolist())}"
            for file, own in rows.groupby("file")
        )

    def _refuse_pasted_rows(self, unnumbered: pd.DataFrame) -> None:
        """Without run numbers every row is a run, so a second copy would pass for a repeat."""
        for system, rows in unnumbered.groupby("system", sort=False, observed=True):
            results = rows[["task", *self._compared]]
            if not (again := results.duplicated()).any():
                continue
            copies, first = _copies(results), results[~again]
            measured = (first[[*AMOUNTS]].nunique() > 1).any()
            mixed = copies > 1 and first.passed.nunique() > 1
            # Runs that were timed finely enough to tell them apart do not often take equally long.
            same_times = first.seconds.nunique() > max(4, 0.9 * len(first)) and again.mean() > 0.1
            long = copies == 2 and len(rows) >= 2 * _LONGEST_COINCIDENCE
            if same_times or (copies > 1 and measured) or (mixed and long):
                raise ValueError(
                    f"{self._where(rows[again])}: these repeat earlier rows of {system!r} exactly, "
                    "as if the table held itself twice. Remove the copy or, if they are separate "
                    "runs, number them in a run column"
                )
            if mixed:
                self.notes.append(
                    f"The rows of {system!r} are the same results {copies} times over, and were "
                    "taken for separate runs. If they are copies, the repeats' figures are wrong."
                )

    def _drop_copies(self, numbered: pd.DataFrame) -> None:
        """A run that is listed twice counts once, provided that the rows agree."""
        key = ["task", "system", "run"]
        if numbered.empty or not (again := numbered.duplicated(key)).any():
            return
        for name in self._compared:
            if (clashes := numbered[again & ~numbered.duplicated([*key, name])]).size:
                same = numbered[(numbered[key] == clashes[key].iloc[0]).all(axis="columns")]
                rename = ", or name each file's system with NAME=FILE"
                raise ValueError(
                    f"{self._where(same)}: the same task, system and run appear twice and differ "
                    f"in {name}; remove one, or give it a run number of its own"
                    + (rename if same.file.nunique() > 1 else "")
                )
        self.notes.append(
            f"Left out {counted(again.sum(), 'row')} repeating an earlier task, system and run "
            f"with the same result: {self._where(numbered[again])}."
        )
        self._rows = self._rows.drop(numbered.index[again])

    def _clusters(self) -> Codes | None:
        """Each task's cluster."""
        if "cluster" not in self._rows:
            return None
        own, clusters = self._numbers("cluster"), np.full(self.tasks, -1)
        clusters[self._task[own >= 0]] = own[own >= 0]
        if (torn := (own >= 0) & (own != clusters[self._task])).any():
            rows = self._rows[self._task == self._task[torn][0]]
            raise ValueError(f"{self._where(rows)}: one task is in two clusters")
        if (lone := clusters[self._task] < 0).any():
            raise ValueError(f"{self._where(self._rows[lone])}: no file gives the task's cluster")
        return clusters

    def _by_system(self) -> dict[str, Runs]:
        system, names = pd.factorize(self._rows.system)
        groups = np.split(np.argsort(system, kind="stable"), np.bincount(system).cumsum()[:-1])
        failed, answers = ~self._rows.passed.to_numpy(bool), self._numbers("answer")
        amounts = {name: self._rows[name].to_numpy(float) for name in AMOUNTS}
        return {
            name: Runs(
                self._task[rows],
                failed[rows],
                {name: values[rows] for name, values in amounts.items()},
                answers[rows],
                self.clusters,
            )
            for name, rows in zip(names, groups, strict=True)
        }

    def _forget_zero_costs(self) -> None:
        """Tools write 0 for a cost that they did not record, which would flatter a paid system."""
        rows = self._rows
        zero = (rows.usd == 0) & rows.system.isin(rows.system[rows.usd > 0].unique())
        zero &= ~np.array([table.exact for table in self._tables])[rows.file]
        if not zero.any():
            return
        counts = zero.groupby(rows.system, sort=False, observed=True).agg(["sum", "size"])
        found = [
            f"{n:,} of {runs:,} runs of {name[:60]}" for name, n, runs in counts.itertuples() if n
        ]
        said = f"usd is 0 in {first_few(found)}"
        how = "Write 0.000001 for a run that was really free"
        if (counts["sum"] > counts["size"] / 2).any():
            raise ValueError(
                f"{self._where(rows[zero])}: {said}, and that may mean free or not recorded. "
                f"{how}, and leave the cell blank otherwise"
            )
        rows.loc[zero, "usd"] = np.nan
        self.warnings.append(f"{said}, which is taken to mean not recorded. {how}.")

    def _blanks(self) -> Iterator[str]:
        for name in AMOUNTS:
            if (blank := self._rows[name].isna()).any() and not blank.all():
                yield (
                    f"{name} is blank in {counted(blank.sum(), 'row')}, of which "
                    f"{(blank & ~self._rows.passed).sum():,} failed. Its figures rest on the other "
                    "rows; a blank is not taken for zero."
                )

    def _mismatches(self) -> Iterator[str]:
        bare = {name: plain_name(unicodedata.normalize("NFKC", name)) for name in self.systems}
        spellings = Counter(bare.values())
        if alike := [name for name in bare if spellings[bare[name]] > 1]:
            yield (
                "Names that differ only in case, spacing or punctuation count as different "
                f"systems: {', '.join(map(repr, alike))}."
            )
        ran = np.bincount(np.concatenate([runs.tasks for runs in self.systems.values()]))
        if (partial := np.flatnonzero(ran < len(self.systems))).size:
            names = first_few(name[:40] for name in self._names[partial])
            yield (
                f"Some systems did not run {len(partial):,} of the {self.tasks:,} tasks ({names}). "
                + UNSHARED_TASKS
            )
