"""95% intervals that resample tasks, so that repeats never pass for more tasks.

A resample gives every task a random weight (the Bayesian bootstrap). Alone, that is too sure of
itself on a small sample: ten passes would give a failure rate from 0 to 0. So each end of an
interval is found with an imaginary task added, the least favourable to that end. For passes and
failures this is exactly the Clopper-Pearson interval. Tasks of one cluster share their weight.
"""

import itertools
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import bdtr, betaincinv

from secondagent.models.arguments import Floats, count, share

DRAWS = 4_000
TAIL = 0.025
_MOST_KINDS = 500

Codes: TypeAlias = NDArray[np.intp]


class Measured(NamedTuple):
    """An estimate and its 95% interval. `high` is infinite where the tasks set no upper limit."""

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        spec = spec or (",.0f" if self.value >= 100 else ".3g")
        value, low, high = (format(number, spec) for number in self)
        return f"{value} ({low} or more)" if self.high == np.inf else f"{value} ({low} to {high})"

    def __repr__(self) -> str:
        return format(self)

    def through(self, change: Callable[[float], float]) -> "Measured":
        """The same for a quantity that only rises, or only falls, with this one."""
        value, *ends = map(change, self)
        return Measured(value, min(ends), max(ends))


def _stream(*seed: int) -> np.random.RandomState:
    # Unlike its newer generator, NumPy promises that this one gives the same numbers for ever.
    return np.random.RandomState(np.random.PCG64(seed))


@lru_cache(maxsize=1_000)  # so that systems and pairs reuse each other's draws
def _weight(tasks: int, nth: int) -> Floats:
    """The sum of this many tasks' weights in each resample."""
    return _stream(tasks, nth).standard_gamma(tasks, DRAWS)


def _resampled(kinds: Floats, counts: Floats) -> Floats:
    """Each feature's weighted total in each resample, given the tasks of each kind."""
    seen: dict[int, Iterator[int]] = defaultdict(itertools.count)
    # The first two of each size are left for imaginary tasks.
    weights = [_weight(tasks, 2 + next(seen[tasks])) for tasks in map(int, counts)]
    # A few kinds at a time, since one array of all their weights takes longer to make than to use.
    parts = (slice(start, start + 16) for start in range(0, len(weights), 16))
    return np.asarray(sum(kinds[:, part] @ weights[part] for part in parts))


def cluster_totals(features: ArrayLike, clusters: Codes | None) -> Floats:
    """Each feature's total in each cluster and then its size, counting in average clusters.

    Without clusters, each task is one.
    """
    rows = np.atleast_2d(np.asarray(features, float))
    rows = np.vstack([rows, np.ones(rows.shape[1])])
    if clusters is None:
        return rows
    place = np.unique(clusters, return_inverse=True)[1]
    scale = float(place.max() + 1) / len(place)
    return np.array([scale * np.bincount(place, row) for row in rows])


def _kinds(totals: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """Tasks that look alike are drawn as one kind, so the time does not grow with their number."""
    order = np.lexsort(totals.round(10)[::-1])
    ordered = totals[:, order]
    starts = np.flatnonzero(np.append(True, np.diff(ordered.round(10)).any(axis=0)))
    kinds, counts = ordered[:, starts], np.add.reduceat(counts[order], starts)
    if len(counts) <= _MOST_KINDS:
        return kinds, counts
    # Tasks that are dealt at random into groups vary as much, in all, as they did apart.
    tasks = kinds.repeat(counts.astype(int), axis=1)
    group = _stream(0).permutation(tasks.shape[1]) % _MOST_KINDS
    return np.array([np.bincount(group, row) for row in tasks]), np.ones(_MOST_KINDS)


def interval(
    statistic: Callable[..., Floats],
    features: ArrayLike,
    imaginary: tuple[ArrayLike, ArrayLike],
    limits: tuple[float, float],
    clusters: Codes | None = None,
    counts: Floats | Codes | float = 1,
) -> Measured:
    """For a statistic of the features' means over tasks, kept within `limits`.

    `imaginary` has the features of the one or two tasks that lower it, and of those that raise it.
    """
    totals = cluster_totals(features, clusters)
    kinds, tallies = _kinds(totals, np.ones(totals.shape[1]) * counts)
    drawn, ends, rank = _resampled(kinds, tallies), [], int(DRAWS * TAIL)
    for added, place in zip(imaginary, (rank - 1, -rank), strict=True):
        extra = cluster_totals(np.atleast_2d(added).T, None)
        *sums, size = drawn + extra @ [_weight(1, nth) for nth in range(extra.shape[1])]
        ends.append(np.partition(statistic(*sums / size), place)[place])
    *sums, size = kinds @ tallies
    value, low, high = np.clip([statistic(*sums / size), *ends], *limits)
    # Rounding removes the noise of summation, which can put a correlation of 1 just below it.
    return Measured(*[float(f"{x:.12g}") for x in (value, min(low, value), max(high, value))])


def phi(first: Floats, second: Floats, both: Floats) -> Floats:
    """The correlation of two failures, from the chance of each and of both."""
    spread = np.sqrt(np.maximum(first * (1 - first) * second * (1 - second), 1e-300))
    return np.asarray((both - first * second) / spread)


def varies(rates: Floats) -> bool:
    """Whether there is both a pass and a failure, as a correlation needs."""
    return bool(rates.max() > 0 and rates.min() < 1)


def mean_interval(
    values: ArrayLike, tasks: ArrayLike = 1, *, clusters: Codes | None = None
) -> Measured:
    """For the mean of a score from 0 to 1. Each value stands for `tasks` tasks.

    Or each is one task, and `clusters` has the same label for tasks that are not independent.
    """
    scores = np.atleast_1d(share("values", values))
    if scores.ndim != 1 or not scores.size:
        raise ValueError("values must be one or more numbers from 0 to 1")
    counts = count("tasks", tasks) * np.ones_like(scores)
    if clusters is not None:
        if len(clusters) != len(scores) or counts.max() > 1:
            raise ValueError("clusters must have a label for each value, which is one task")
        return interval(np.asarray, scores, ([0], [1]), (0, 1), clusters)
    if (scores % 1).any():
        return interval(np.asarray, scores, ([0], [1]), (0, 1), counts=counts)
    ones, zeros = counts @ scores, counts @ (1 - scores)
    low = betaincinv(ones, zeros + 1, TAIL) if ones else 0
    high = betaincinv(ones + 1, zeros, 1 - TAIL) if zeros else 1
    return Measured(float(ones / (ones + zeros)), float(low), float(high))


def p95(values: Floats, weights: Floats, independent: int) -> Measured:
    """The least value that 95% of runs, by weight, do not exceed.

    The interval comes from ranks, as if there were one run of each `independent` task or cluster.
    """
    low, high = (
        bisect_left(range(independent), level, key=lambda rank: bdtr(rank, independent, 0.95))
        for level in (TAIL, 1 - TAIL)
    )
    shares = np.array([0.95, low / independent, min((high + 1) / independent, 1)]) * (1 - 1e-9)
    value, least, most = np.quantile(
        values, shares, weights=weights, method="inverted_cdf"
    ).tolist()
    return Measured(value, least if low else 0.0, most if high < independent else np.inf)
