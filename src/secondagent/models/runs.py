"""One system's graded runs, gathered by task: what they cost, and how alike its repeats are."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from secondagent.models.arguments import Floats
from secondagent.models.correlation import all_fail
from secondagent.models.resampling import Codes, Measured, interval, mean_interval, p95, phi, varies

AMOUNTS = ("usd", "tokens", "seconds")
UNSHARED_TASKS = (
    "A task that only one of a pair ran is left out of that pair, but counts in the system's own "
    "figures."
)


class Spend(NamedTuple):
    """None stands for a figure that was not recorded, or a cost per pass with no pass."""

    usd_per_run: float | None
    usd_per_pass: Measured | None
    tokens_per_run: float | None
    tokens_per_pass: Measured | None
    seconds_per_run: float | None
    p95_seconds: Measured | None


@dataclass
class Runs:
    """One system's runs. Tasks, answers and clusters are numbered from 0, and -1 is no answer.

    `amounts` may hold usd, tokens and seconds, with NaN where one was not recorded. `cluster` is
    indexed by a task's number, and the other arrays have an entry for each run.
    """

    task: Codes
    failed: NDArray[np.bool_]
    amounts: Mapping[str, Floats] = field(default_factory=dict)
    answer: Codes | None = None
    cluster: Codes | None = None

    def __post_init__(self) -> None:
        self.tasks, self.place, self.runs = np.unique(
            self.task, return_inverse=True, return_counts=True
        )
        self.failures = np.bincount(self.place[self.failed], minlength=len(self.tasks))
        self.rate = self.failures / self.runs

    def clusters(self, chosen: NDArray[np.bool_] | Codes | slice = slice(None)) -> Codes | None:
        """The cluster of each of the chosen tasks."""
        return None if self.cluster is None else self.cluster[self.tasks[chosen]]

    @cached_property
    def means(self) -> dict[str, Floats]:
        """Each amount's mean for each task, over the runs that recorded it, or else NaN."""
        means = {}
        for name, values in self.amounts.items():
            known = np.bincount(self.place, ~np.isnan(values))
            totals = np.bincount(self.place, np.nan_to_num(values))
            means[name] = totals / np.where(known, known, np.nan)
        return {name: values for name, values in means.items() if not np.isnan(values).all()}

    def per_run(self, name: str) -> Measured:
        """An amount's mean over tasks. It cannot allow for a task dearer than any that was seen."""
        known = ~np.isnan(self.means[name])
        means, clusters = self.means[name][known], self.clusters(known)
        return interval(np.asarray, means, ([means.min()], [means.max()]), (0, np.inf), clusters)

    def by_task(self, tasks: int) -> dict[str, list[float | None]]:
        """For each of all the tasks, its runs and their means, with None where there is none."""
        lists = {"runs": np.bincount(self.task, minlength=tasks).tolist()}
        for name, means in {"failure": self.rate, **self.means}.items():
            values, known = np.full(tasks, None), ~np.isnan(means)
            values[self.tasks[known]] = means[known].round(9)
            lists[name] = values.tolist()
        return lists

    @cached_property
    def spend(self) -> Spend:
        return self._spend({name: ~np.isnan(means) for name, means in self.means.items()})

    def spend_beside(self, other: "Runs") -> Spend:
        """On the tasks that the other ran too, and for which both recorded the amount."""
        chosen = {}
        for name, means in self.means.items():
            theirs = other.tasks[~np.isnan(other.means.get(name, other.rate))]
            chosen[name] = ~np.isnan(means) & np.isin(self.tasks, theirs)
        return self.spend if all(map(np.all, chosen.values())) else self._spend(chosen)

    def _spend(self, chosen: Mapping[str, NDArray[np.bool_]]) -> Spend:
        usd, tokens, seconds = (self._figures(name, chosen) for name in AMOUNTS)
        return Spend(*usd, *tokens, *seconds)

    def _figures(
        self, name: str, chosen: Mapping[str, NDArray[np.bool_]]
    ) -> tuple[float | None, Measured | None]:
        """An amount's mean for a run, and its cost a pass or, for seconds, its p95."""
        if name not in chosen or not (known := chosen[name]).any():
            return None, None
        means, clusters = self.means[name][known], self.clusters(known)
        mean = float(f"{means.mean():.12g}")
        if name != "seconds":
            if not (passes := 1 - self.rate[known]).any():
                return mean, None
            cheap, dear = [means.min(), 1], [means.max(), 0]
            return mean, interval(np.divide, [means, passes], (cheap, dear), (0, np.inf), clusters)
        timed = known[self.place] & ~np.isnan(self.amounts[name])
        weights = 1 / np.bincount(self.place[timed])[self.place[timed]]
        independent = len(means if clusters is None else np.unique(clusters))
        return mean, p95(self.amounts[name][timed], weights, independent)


def repeat_correlation(runs: Runs, k: int) -> Measured | None:
    repeated = runs.runs > 1
    if not varies(rate := runs.rate[repeated]):
        return None
    both = rate * (runs.failures[repeated] - 1) / (runs.runs[repeated] - 1)
    # The split of k runs that would lower the correlation most depends on the failure rate.
    failed = np.arange(1, k)
    splits = np.array([failed / k, failed * (failed - 1) / (k * (k - 1))])
    one, two = (np.array([[rate.sum()], [both.sum()]]) + splits) / (len(rate) + 1)
    return interval(
        lambda fails, twice: phi(fails, fails, twice),
        [rate, both],
        (splits[:, phi(one, one, two).argmin()], [[1, 1], [0, 0]]),
        # Runs that do not see each other cannot be negatively correlated, except by chance.
        (0, 1),
        runs.clusters(repeated),
    )


def all_of(runs: Runs, hits: Codes, k: int, rho: Measured | None) -> Measured:
    """The share of tasks on which all of k runs are hits, which may be passes or failures."""
    drawn = np.minimum(runs.runs, k)
    chance = np.ones(len(drawn))
    for earlier in range(k):
        left = np.maximum(hits - earlier, 0) / np.maximum(runs.runs - earlier, 1)
        chance *= np.where(earlier < drawn, left, 1)
    if drawn.min() == k:
        return mean_interval(chance, clusters=runs.clusters())
    rate = (hits / runs.runs).mean()

    def assuming(correlation: float) -> Measured:
        """Where all of fewer than k runs were hits, the beta-binomial supplies the rest."""
        streak = np.asarray(all_fail(rate, correlation, np.arange(1, k + 1)))
        rest = np.minimum(streak[-1] / np.maximum(streak, 1e-300), 1)
        return mean_interval(chance * rest[drawn - 1], clusters=runs.clusters())

    likely, seldom, often = map(assuming, rho or (1, 0, 1))
    return Measured(likely.value, min(seldom.low, likely.low), max(often.high, likely.high))


def same_wrong_answer(runs: Runs) -> float | None:
    """How often two failed runs of a task gave one answer."""
    if runs.answer is None:
        return None
    wrong = np.flatnonzero(runs.failed & (runs.answer >= 0))
    place, answers = runs.place[wrong], int(runs.answer.max()) + 1
    groups, alike = np.unique(place * answers + runs.answer[wrong], return_counts=True)
    failures = np.bincount(place, minlength=len(runs.tasks))
    weight = 1 / np.maximum(runs.runs * (runs.runs - 1), 1)  # a task's pairs of runs add up to 1
    if not (pairs := weight @ (failures * (failures - 1))):
        return None
    return round(float(weight[groups // answers] @ (alike * (alike - 1)) / pairs), 12)
