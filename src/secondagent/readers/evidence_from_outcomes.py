"""Each design's figures in outcomes reports, with their intervals and their pairing by task."""

import math
from collections.abc import Mapping
from itertools import combinations

import numpy as np

from secondagent.models.arguments import Floats
from secondagent.models.inputs import Quantity
from secondagent.models.runs import UNSHARED_TASKS
from secondagent.models.sample_means import bare_mean, mean_amount, residuals
from secondagent.models.scenario import key_of
from secondagent.readers.evidence_files import Row
from secondagent.support.wording import counted

_AMOUNTS = {"run_dollars": "usd", "run_seconds": "seconds"}


def _reach(quantity: Quantity) -> float:
    return (quantity.high - quantity.low) / 2


def _pairs(report: Row) -> dict[tuple[str, str], Row]:
    """The pairs that share tasks, both ways round."""
    pairs = {}
    for pair in (pair for pair in report["pairs"] if pair["tasks"]):
        turned = {
            key.format(one): pair[key.format(other)]
            for key in ("spend_{}", "tasks_only_{}_ran")
            for one, other in ("ab", "ba")
        }
        pairs[pair["a"], pair["b"]] = pair
        pairs[pair["b"], pair["a"]] = pair | turned | {"difference": -pair["difference"]}
    return pairs


def _gap_reach(pair: Row) -> float:
    low, high = pair["difference_interval"]
    return float(high - low) / 2


def _possible_rates(rate: float, pair: Row) -> tuple[float, float]:
    """The least and most that b could fail on a's tasks, given its `rate` on its own."""
    shared, extra = pair["tasks"], pair["tasks_only_b_ran"]
    failed, passed = (max(share * (shared + extra) - extra, 0) for share in (rate, 1 - rate))
    tasks = shared + pair["tasks_only_a_ran"]
    return failed / tasks, 1 - passed / tasks


class Evidence:
    """Reports as a scenario's inputs. All are put on the tasks of one system, the `anchor`."""

    def __init__(self, reports: list[Row], designs: Mapping[str, str], anchor: str) -> None:
        """`designs` names the design of each system that is wanted."""
        self.designs, self.anchor = designs, anchor
        self.figures: dict[str, Quantity] = {}
        self.pairing: dict[tuple[str, str], float] = {}
        self.warnings: list[str] = []
        for report in sorted(reports, key=lambda report: anchor not in report["systems"]):
            if systems := [system for system in designs if system in report["systems"]]:
                self._add(report, systems)

    def _key(self, system: str, figure: str = "failure") -> str:
        return key_of(self.designs[system], figure)

    def _add(self, report: Row, systems: list[str]) -> None:
        """Take these systems' figures from a report. Only the anchor may have been in another."""
        # Tasks that only some systems ran get a more exact warning below.
        self.warnings += [note for note in report["notes"] if UNSHARED_TASKS not in note]
        seen = {system for system in systems if self._key(system) in self.figures}
        if seen - {self.anchor} or seen == {*systems}:
            raise ValueError(
                f"two reports have runs of {sorted(seen)}: give the tables of runs in their "
                "place, so that they can be pooled"
            )
        errors = self._read(report, self.anchor) if self.anchor in {*systems} - seen else {}
        others, pairs = [system for system in systems if system != self.anchor], _pairs(report)
        for system in others:
            own = self._read(report, system)
            if (pair := pairs.get((self.anchor, system))) is None:
                self.warnings.append(
                    f"“{system}” was not compared with “{self.anchor}” on the same tasks, so a "
                    "difference between them may be a difference between their tasks."
                )
            elif seen or pair["tasks_only_a_ran"] or pair["tasks_only_b_ran"]:
                self._carry_over(system, pair, same_report=not seen)
            else:
                errors |= own
                self.warnings += [
                    f"The {what} of “{system}” are those of “{self.anchor}”, times their ratio on "
                    "the tasks for which both recorded them."
                    for what in self._rescale(system, pair)
                ]
        for (a, x), (b, y) in combinations(errors.items(), 2):
            if size := math.sqrt(x @ x * (y @ y)):
                self.pairing[a, b] = float(x @ y) / size
        for one, other in combinations([self.anchor, *others], 2):
            if pair := pairs.get((one, other)):
                self._pair_failures(self._key(one), self._key(other), _gap_reach(pair))

    def _pair_failures(self, a: str, b: str, gap_reach: float) -> None:
        """As the report's interval for their gap implies, so that the memo agrees with that."""
        s, t = _reach(self.figures[a]), _reach(self.figures[b])
        self.pairing[a, b] = float(np.clip((s**2 + t**2 - gap_reach**2) / (2 * s * t or 1), -1, 1))

    def _read(self, report: Row, system: str) -> dict[str, Floats]:
        """Take one system's figures, and return the errors of those that are given by task."""
        row, clusters = report["systems"][system], report.get("clusters")
        by_task = (report.get("by_task") or {}).get(system, {})
        how = f"{counted(row['runs'], 'run')} of “{system}” on {counted(row['tasks'], 'task')}"
        for figure, column in (("failure", "failure_rate"), ("rho", "repeat_correlation")):
            if row[column] is not None:
                low, high = row[f"{column}_interval"]
                self.figures[self._key(system, figure)] = Quantity(low, row[column], high, how)
        errors = {}
        for figure, column in (("failure", "failure"), *_AMOUNTS.items()):
            key, values = self._key(system, figure), np.array(by_task.get(column) or [], float)
            if not np.isnan(values).all():
                errors[key] = residuals(values, clusters)[0]
                if figure in _AMOUNTS:
                    self.figures[key] = mean_amount(values, how, clusters)
            elif (mean := row.get(f"{column}_per_run")) is not None:
                # An older report has only the mean.
                self.figures[key] = bare_mean(mean, row["tasks"], how)
        return errors

    def _carry_over(self, system: str, pair: Row, same_report: bool) -> None:
        """A system that ran other tasks than the anchor's is judged by those that both ran."""
        self.warnings.append(
            f"“{system}” and “{self.anchor}” did not run just the same tasks. The figures of "
            f"“{system}” are those of “{self.anchor}”, changed by the difference on the "
            f"{counted(pair['tasks'], 'task')} that both ran."
        )
        own, base = self.figures[self._key(system)], self.figures[self._key(self.anchor)]
        rate = base.value - pair["difference"]
        if same_report:  # A gain on the hardest tasks may be more than there is to gain on all.
            rate = float(np.clip(rate, *_possible_rates(own.value, pair)))
        elif not 1e-9 < rate < 1 - 1e-9 and abs(rate - own.value) > 1e-9:
            raise ValueError(
                f"“{self.anchor}” fails so differently in two reports that the result of "
                f"“{system}” cannot be carried over: give the tables of runs in their place, "
                "or one report at a time"
            )
        reach = math.hypot(_reach(base), _gap_reach(pair))
        self.figures[self._key(system)] = Quantity(rate - reach, rate, rate + reach, own.measured)
        self._rescale(system, pair)

    def _rescale(self, system: str, pair: Row) -> list[str]:
        """Give amounts the ratio to the anchor's that the pair has, and say which that changed."""
        changed = []
        for figure, column in _AMOUNTS.items():
            theirs, ours = ((pair[f"spend_{side}"] or {}).get(f"{column}_per_run") for side in "ab")
            own, usual = (self.figures.get(self._key(who, figure)) for who in (system, self.anchor))
            if own and usual and ours and theirs:
                scale = usual.value * ours / theirs / own.value
                ends = scale * own.low, scale * own.value, scale * own.high
                self.figures[self._key(system, figure)] = Quantity(*ends, own.measured)
                if abs(scale - 1) > 0.005:
                    changed.append(figure.removeprefix("run_"))
        return changed
