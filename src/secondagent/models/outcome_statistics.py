"""What graded runs say about each system and each pair. Every task has the same weight."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from secondagent.models.comparison import ALPHA, T_TEST, bootstrap_test, holm, t_test
from secondagent.models.correlation import effective_opinions
from secondagent.models.power import tasks_for_gap
from secondagent.models.resampling import Codes, Measured, interval, mean_interval, phi, varies
from secondagent.models.runs import Runs, Spend, all_of, repeat_correlation, same_wrong_answer

MARGIN = 0.05
MOST_ATTEMPTS = 100
_MOST_UNEVEN = 1.25  # the ratio of two systems' runs a task up to which they count as equal


class System(NamedTuple):
    """Figures about repeats are None without repeats, or without both a pass and a failure."""

    name: str
    tasks: int
    runs: int
    repeated_tasks: int
    failure_rate: Measured
    k: int  # the usual number of runs of a repeated task
    repeat_correlation: Measured | None
    effective_attempts: Measured | None
    best_of_k: Measured | None  # the share of tasks with a pass among k runs
    best_of_k_if_independent: float | None
    same_wrong_answer: float | None  # how often two failed runs of a task gave one answer
    spend: Spend
    all_of_k: Measured | None  # the share of tasks on which k runs all pass


class Pair(NamedTuple):
    """Two systems on the tasks that both ran. With no such task, the figures are None."""

    a: str
    b: str
    tasks: int
    tasks_only_a_ran: int
    tasks_only_b_ran: int
    a_better_on: int = 0
    b_better_on: int = 0
    difference: Measured | None = None  # a's failure rate minus b's
    p_value: float | None = None
    adjusted_p_value: float | None = None
    error_correlation: Measured | None = None
    spend_a: Spend | None = None
    spend_b: Spend | None = None
    finding: str = "no shared tasks"  # or "differ", "close" or "too few tasks"
    better: str | None = None
    tasks_needed: int | None = None
    gap_sought: float | None = None  # the difference that `tasks_needed` would show
    test: str | None = None

    def turned(self) -> "Pair":
        """The same pair with b first."""
        return self._replace(
            a=self.b,
            b=self.a,
            tasks_only_a_ran=self.tasks_only_b_ran,
            tasks_only_b_ran=self.tasks_only_a_ran,
            a_better_on=self.b_better_on,
            b_better_on=self.a_better_on,
            difference=self.difference and self.difference.through(lambda gap: 0 - gap),
            spend_a=self.spend_b,
            spend_b=self.spend_a,
        )


def describe(name: str, runs: Runs) -> System:
    rate = mean_interval(runs.rate, clusters=runs.clusters())
    repeats = runs.runs[runs.runs > 1]
    k = min(int(np.median(repeats)), MOST_ATTEMPTS) if repeats.size else 1
    rho = repeat_correlation(runs, k) if k > 1 else None
    none_of_k = all_of(runs, runs.failures, k, rho) if k > 1 else None
    return System(
        name,
        tasks=len(runs.tasks),
        runs=len(runs.task),
        repeated_tasks=len(repeats),
        failure_rate=rate,
        k=k,
        repeat_correlation=rho,
        effective_attempts=rho and rho.through(lambda value: effective_opinions(value, k)),
        best_of_k=none_of_k and none_of_k.through(lambda share: round(1 - share, 12)),
        best_of_k_if_independent=1 - rate.value**k if k > 1 else None,
        same_wrong_answer=same_wrong_answer(runs),
        spend=runs.spend,
        all_of_k=all_of(runs, runs.runs - runs.failures, k, rho) if k > 1 else None,
    )


def _shared(first: Runs, second: Runs) -> tuple[Codes, Codes]:
    """Where the tasks that both ran are among each one's tasks."""
    return np.intersect1d(first.tasks, second.tasks, assume_unique=True, return_indices=True)[1:]


def _measure(a: str, b: str, first: Runs, second: Runs) -> tuple[Pair, float, int]:
    """A pair before it is judged, its gap's variance, and its independent tasks or clusters."""
    left, right = _shared(first, second)
    tasks = len(left)
    pair = Pair(a, b, tasks, len(first.tasks) - tasks, len(second.tasks) - tasks)
    if not tasks:
        return pair, 0, 0
    x, y, clusters = first.rate[left], second.rate[right], first.clusters(left)
    gaps, runs = (x - y).round(12), np.array([first.runs[left], second.runs[right]])
    luck, found = (1 / runs).mean(axis=1), None
    # Unequal runs skew the gaps, and the t-test then finds too many false differences.
    if luck.max() <= _MOST_UNEVEN * luck.min():
        noise = np.array([x * (1 - x), y * (1 - y)]) / np.maximum(runs - 1, 1)
        found = t_test(gaps, noise.sum() / tasks, clusters)
    found = found or bootstrap_test(gaps, clusters)
    pair = pair._replace(
        a_better_on=int((gaps < 0).sum()),
        b_better_on=int((gaps > 0).sum()),
        difference=found.gap,
        p_value=found.p_value,
        test=found.test,
    )
    return pair, found.variance, tasks if clusters is None else len(np.unique(clusters))


def _judged(pair: Pair, variance: float, units: int, pairs: int, margin: float) -> Pair:
    assert pair.difference and pair.adjusted_p_value is not None
    gap, low, high = pair.difference
    if pair.adjusted_p_value < ALPHA:
        return pair._replace(finding="differ", better=pair.b if gap > 0 else pair.a)
    if -margin < low and high < margin:
        return pair._replace(finding="close")
    sought = max(abs(gap), margin)
    # One imaginary task keeps a few tasks that happen to agree from promising a tiny trial.
    variance = (units * variance + 1) / (units + 1)
    enough = tasks_for_gap(sought, variance, ALPHA / pairs, t_test=pair.test == T_TEST)
    needed = max(math.ceil(enough * pair.tasks / units), pair.tasks + 1)
    step = 10 ** max(0, len(str(needed)) - 2)
    needed = math.ceil(needed / step) * step
    return pair._replace(finding="too few tasks", tasks_needed=needed, gap_sought=sought)


def compare(
    systems: Mapping[str, Runs], pairs: Sequence[tuple[str, str]], margin: float = MARGIN
) -> list[Pair]:
    """Each pair, judged with allowance for the others. `margin` is the least gap that matters."""
    # Always in one order, so that the draws do not depend on which system came first.
    measured = [_measure(a, b, systems[a], systems[b]) for a, b in map(sorted, pairs)]
    p_values = [pair.p_value for pair, _, _ in measured if pair.p_value is not None]
    adjusted, judged = iter(holm(p_values).tolist()), []
    for (first, _), (pair, variance, units) in zip(pairs, measured, strict=True):
        if pair.tasks:
            pair = pair._replace(adjusted_p_value=next(adjusted))
            pair = _judged(pair, variance, units, len(p_values), margin)
        judged.append(pair if pair.a == first else pair.turned())
    return judged


def in_full(pair: Pair, systems: Mapping[str, Runs]) -> Pair:
    """With the error correlation and the spend, which take far longer than `compare` does."""
    if not pair.tasks:
        return pair
    if pair.a > pair.b:  # in one order, as in `compare`
        return in_full(pair.turned(), systems).turned()
    first, second = systems[pair.a], systems[pair.b]
    left, right = _shared(first, second)
    x, y, clusters = first.rate[left], second.rate[right], first.clusters(left)
    if varies(x) and varies(y):
        apart, together = [[1, 0, 0], [0, 1, 0]], [[1, 1, 1], [0, 0, 0]]
        correlation = interval(phi, [x, y, x * y], (apart, together), (-1, 1), clusters)
        pair = pair._replace(error_correlation=correlation)
    return pair._replace(spend_a=first.spend_beside(second), spend_b=second.spend_beside(first))
