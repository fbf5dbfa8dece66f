"""Do the intervals of `secondagent outcomes` cover, and do its tests hold their error rate?

    python -m tools.calibration [--trials 400]

Each simulated trial draws tasks from a pool whose true figures are known, and goes through the
same functions as a user's file. A paired t-test on the tasks' means is there for comparison.
"""

import argparse
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import stats

from secondagent.models.comparison import ALPHA
from secondagent.models.outcome_statistics import Pair, Runs, System, compare, describe, in_full

POOL = 20_000
ALIKE = 0.7  # how far the two systems find the same tasks hard


class Side(NamedTuple):
    rate: float
    rho: float
    runs: int | tuple[int, int]  # or the fewest and the most, drawn for each task


class Case(NamedTuple):
    name: str
    tasks: int
    a: Side
    b: Side
    cluster: int = 1  # tasks that are one task in different words


EQUAL = [
    Case("5 tasks, 10 runs", 5, Side(0.3, 0.1, 10), Side(0.3, 0.1, 10)),
    Case("10 tasks, 10 runs", 10, Side(0.3, 0.6, 10), Side(0.3, 0.6, 10)),
    Case("30 tasks, 1 run", 30, Side(0.3, 0.6, 1), Side(0.3, 0.6, 1)),
    Case("40 tasks, 3 runs, 3% fail", 40, Side(0.03, 0.5, 3), Side(0.03, 0.5, 3)),
    Case("60 tasks, 1 to 6 runs", 60, Side(0.4, 0.5, (1, 6)), Side(0.4, 0.5, (1, 6))),
    Case("20 tasks, 8 runs against 1", 20, Side(0.1, 0.1, 8), Side(0.1, 0.1, 1)),
    Case("20 tasks, correlation 0 against 1", 20, Side(0.1, 0, 10), Side(0.1, 1, 10)),
    Case("15 clusters of 4 tasks, 3 runs", 60, Side(0.3, 0.6, 3), Side(0.3, 0.6, 3), 4),
    Case("1,000 tasks, 3 runs", 1000, Side(0.3, 0.6, 3), Side(0.3, 0.6, 3)),
]
UNEQUAL = [
    Case("10 tasks, 10 runs, 40% against 10%", 10, Side(0.4, 0.1, 10), Side(0.1, 0.1, 10)),
    Case("5 tasks, 10 runs, 40% against 10%", 5, Side(0.4, 0.1, 10), Side(0.1, 0.1, 10)),
    Case("10 tasks, 3 runs, 50% against 20%", 10, Side(0.5, 0.5, 3), Side(0.2, 0.5, 3)),
    Case("20 tasks, 5 runs, 40% against 20%", 20, Side(0.4, 0.6, 5), Side(0.2, 0.6, 5)),
    Case("30 tasks, 1 run, 45% against 20%", 30, Side(0.45, 0.6, 1), Side(0.2, 0.6, 1)),
    Case("200 tasks, 1 run, 30% against 20%", 200, Side(0.3, 0.6, 1), Side(0.2, 0.6, 1)),
]


class Pool:
    """Tasks with a chance of failure for each side, and a size that sets their cost and time."""

    def __init__(self, case: Case, rng: np.random.Generator) -> None:
        self.case, self.rng = case, rng
        hardness = rng.normal(size=POOL)
        self.chances = [self._chances(side, hardness) for side in (case.a, case.b)]
        # Hard tasks are also dear ones.
        self.size = np.exp(0.4 * hardness + 0.5 * rng.normal(size=POOL))
        self.p95 = np.quantile(self._spent(np.tile(np.arange(POOL), 20)), 0.95)

    def _chances(self, side: Side, hardness: np.ndarray) -> np.ndarray:
        own = np.sqrt(1 - ALIKE) * self.rng.normal(size=POOL)
        place = (stats.rankdata(np.sqrt(ALIKE) * hardness + own) - 0.5) / POOL
        if side.rho in (0, 1):
            return np.where(side.rho, place > 1 - side.rate, side.rate)
        total = 1 / side.rho - 1
        return stats.beta.ppf(place, side.rate * total, (1 - side.rate) * total)

    def _spent(self, tasks: np.ndarray) -> np.ndarray:
        return self.size[tasks] * self.rng.gamma(8, 1 / 8, len(tasks))

    def runs(self, side: int, tasks: np.ndarray, priced: bool = False) -> Runs:
        wanted = (self.case.a, self.case.b)[side].runs
        fewest, most = (wanted, wanted) if isinstance(wanted, int) else wanted
        task = np.arange(len(tasks)).repeat(self.rng.integers(fewest, most + 1, len(tasks)))
        failed = self.rng.random(len(task)) < self.chances[side][tasks[task]]
        spent = self._spent(tasks[task])
        cluster = np.arange(len(tasks)) // self.case.cluster if self.case.cluster > 1 else None
        return Runs(task, failed, {"usd": spent, "seconds": spent} if priced else {}, None, cluster)

    def covered(self, system: System, pair: Pair) -> dict[str, bool]:
        """Whether each interval that could be given holds the truth."""
        a, b = self.chances
        p, q = a.mean(), b.mean()
        phi = ((a * b).mean() - p * q) / np.sqrt(p * (1 - p) * q * (1 - q))
        truths = {
            "Failure rate": (system.failure_rate, p),
            "Repeat correlation": (system.repeat_correlation, a.var() / (p * (1 - p))),
            "Best of k": (system.best_of_k, 1 - (a**system.k).mean()),
            "All of k": (system.all_of_k, ((1 - a) ** system.k).mean()),
            "Cost a pass": (system.spend.usd_per_pass, self.size.mean() / (1 - p)),
            "p95": (system.spend.p95_seconds, self.p95),
            "Difference": (pair.difference, p - q),
            "Error correlation": (pair.error_correlation, phi),
        }
        return {
            name: found.low - 1e-9 <= truth <= found.high + 1e-9
            for name, (found, truth) in truths.items()
            if found
        }


def study(case: Case, trials: int, seed: int = 0) -> dict[str, float]:
    """The share of trials in which each interval covered, and each test found a difference."""
    pool = Pool(case, np.random.default_rng(seed))
    seen, gaps = defaultdict(list), []
    for _ in range(trials):
        tasks = pool.rng.integers(POOL, size=case.tasks // case.cluster).repeat(case.cluster)
        a, b = pool.runs(0, tasks, priced=True), pool.runs(1, tasks)
        (pair,) = compare({"a": a, "b": b}, [("a", "b")])
        for name, held in pool.covered(describe("a", a), in_full(pair, {"a": a, "b": b})).items():
            seen[name].append(held)
        seen["Found"].append(pair.finding == "differ")
        gaps.append(a.rate - b.rate)
    with warnings.catch_warnings(action="ignore"):  # gaps that are all the same
        seen["t-test"] = list(stats.ttest_1samp(gaps, 0, axis=1).pvalue < ALPHA)
    return {name: float(np.mean(values)) for name, values in seen.items()}


def false_winners(systems: int, trials: int, tasks: int = 200) -> tuple[float, float]:
    """How often equal systems give some p below 0.05, and how often the verdict names a pair."""
    pool = Pool(Case("", tasks, Side(0.3, 0.6, 1), Side(0.3, 0.6, 1)), np.random.default_rng(0))
    names, found = [str(number) for number in range(systems)], []
    for _ in range(trials):
        drawn = pool.rng.integers(POOL, size=tasks)
        pairs = compare({name: pool.runs(0, drawn) for name in names}, [*combinations(names, 2)])
        found.append([min(p.p_value for p in pairs) < ALPHA, any(p.better for p in pairs)])
    raw, adjusted = np.mean(found, axis=0)
    return raw, adjusted


def _table(headings: Sequence[str], rows: Iterable[tuple[Case, dict[str, float]]]) -> None:
    print(f"| Trial | {' | '.join(headings)} |\n|---|{'---:|' * len(headings)}")
    for case, shares in rows:
        cells = (f"{100 * shares[name]:.1f}" if name in shares else "-" for name in headings)
        print(f"| {case.name} | {' | '.join(cells)} |")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description="Check the statistics of outcomes by simulation.")
    parser.add_argument("--trials", type=int, default=400)
    trials = parser.parse_args().trials
    results = [(case, study(case, trials, seed)) for seed, case in enumerate(EQUAL + UNEQUAL)]
    intervals = [name for name in results[0][1] if name not in ("Found", "t-test")]
    _table(intervals, results)
    _table(["Found", "t-test"], results)
    raw, adjusted = false_winners(6, trials)
    print(f"Six equal systems: some p below 0.05 in {raw:.1%}, a winner named in {adjusted:.1%}.")


if __name__ == "__main__":
    main()
