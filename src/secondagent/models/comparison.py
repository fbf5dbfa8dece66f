"""Tests of whether two systems that ran the same tasks fail equally often."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, ndtr, stdtr, stdtrit

from secondagent.models.arguments import Floats, Numbers, count, finite, plain, share
from secondagent.models.resampling import TAIL, Codes, Measured, cluster_totals, interval

ALPHA = 2 * TAIL
T_TEST, MCNEMAR, BOOTSTRAP = "paired t", "McNemar", "bootstrap"
_FEWEST_UNTIED = 6  # the fewest tosses of a coin that can give a p-value below 0.05


class PairedTest(NamedTuple):
    only_a: int  # tasks that a passed and b failed
    only_b: int
    p_value: float


class GapTest(NamedTuple):
    test: str
    gap: Measured
    p_value: float
    variance: float  # of the gap, from task to task or from cluster to cluster


def sign_test(wins: ArrayLike, losses: ArrayLike) -> Numbers:
    """The chance that a fair coin splits at least this unevenly, in either direction."""
    won, lost = count("wins", wins, least=0), count("losses", losses, least=0)
    fewer, more = np.minimum(won, lost), np.maximum(won, lost)
    tail = betainc(np.maximum(more, 1), fewer + 1, 0.5)
    return plain(np.where(more - fewer > 1, 2 * tail, 1.0))


def _passes(name: str, results: ArrayLike) -> Floats:
    values = finite(name, results)
    if values.ndim != 1 or not values.size or not np.isin(values, (0, 1)).all():
        raise ValueError(f"{name} must hold True or False (or 1 or 0) for each task")
    return values


def paired_test(a: ArrayLike, b: ArrayLike) -> PairedTest:
    """McNemar's exact test, two-sided. `a` and `b` say which tasks each passed, in one order."""
    first, second = _passes("a", a), _passes("b", b)
    if len(first) != len(second):
        raise ValueError(f"a and b must be equally long; got {len(first)} and {len(second)} tasks")
    only_a, only_b = int((first > second).sum()), int((first < second).sum())
    return PairedTest(only_a, only_b, sign_test(only_a, only_b))


def t_test(gaps: Floats, noise: float, clusters: Codes | None = None) -> GapTest | None:
    """The paired t-test, with the jackknife's standard error if tasks come in clusters.

    A gap is from -1 to 1. `noise` is its variance from the runs' luck alone, which stands in if the
    gaps happen to be all alike. None where the t-test cannot be trusted: gaps that are only wins,
    ties and losses, or that are nearly all ties.
    """
    totals, sizes = cluster_totals(gaps, clusters)
    units, mean = len(totals), float(gaps.mean())
    untied = np.count_nonzero(totals.round(10))
    if untied < min(_FEWEST_UNTIED, max(units / 2, 3)) or _are_whole(totals):
        return None
    pulls = (totals - sizes * mean) / (units - sizes)  # how far leaving out each moves the mean
    variance = (units - 1) * float(pulls @ pulls)
    if variance < 1e-18:
        variance = noise
    if not variance:
        return None
    error = math.sqrt(variance / units)
    reach = error * float(stdtrit(units - 1, 1 - ALPHA / 2))
    gap = Measured(*map(_rounded, (mean, max(mean - reach, -1), min(mean + reach, 1))))
    p_value = float(f"{2 * stdtr(units - 1, -abs(mean) / error):.10g}")
    return GapTest(T_TEST, gap, p_value, variance)


def _rounded(gap: float) -> float:
    """So that the order of the tasks changes nothing. Adding 0 turns -0.0 into 0.0."""
    return round(gap, 12) + 0.0


def _are_whole(totals: Floats) -> bool:
    return bool(np.isin(totals.round(10), (-1, 0, 1)).all())


def bootstrap_test(gaps: Floats, clusters: Codes | None = None) -> GapTest:
    """How often the leader would lose a resample that has one imaginary task lost outright.

    It goes with `resampling.interval`, and for gaps of -1, 0 and 1 is exactly McNemar's test.
    """
    totals, sizes = cluster_totals(gaps, clusters)
    # Counted first, which spares every pair a slow sort of its tasks.
    kinds, counts = np.unique(gaps, return_counts=True) if clusters is None else (gaps, 1)
    mean, low, high = interval(np.asarray, kinds, ([-1], [1]), (-1, 1), clusters, counts)
    if exact := _are_whole(totals):
        p_value = float(sign_test((totals > 0.5).sum(), (totals < -0.5).sum()))
    else:
        p_value = min(2 * _chance_to_trail(totals * np.sign(mean)), 1) if abs(mean) > 1e-9 else 1.0
    # The interval and the test agree in theory; this keeps noise from parting them at the edge.
    if p_value >= ALPHA:
        low, high = min(low, 0), max(high, 0)
    else:
        low, high = (max(low, 1e-12), high) if mean > 0 else (low, min(high, -1e-12))
    variance = float(((totals - sizes * mean) ** 2).mean())
    gap = Measured(_rounded(mean), low, high)
    return GapTest(MCNEMAR if exact else BOOTSTRAP, gap, p_value, variance)


def _chance_to_trail(gaps: Floats) -> float:
    """That the gaps and a -1, with exponential weights, sum to less than 0, by the saddlepoint.

    Drawing the weights could not resolve the small p-values that many pairs call for.
    """
    values, counts = np.unique(np.append(gaps, -1), return_counts=True)

    def moment(point: float, power: int) -> float:
        return float(counts @ (values / (1 - point * values)) ** power)

    # The first moment rises through 0 between these, so bisect.
    lowest, highest = 1 / values[0], 1 / values[-1]
    point, step = (highest + lowest) / 2, (highest - lowest) / 4
    for _ in range(50):
        point, step = point - math.copysign(step, moment(point, 1)), step / 2
    spread = math.sqrt(moment(point, 2))
    if abs(point * spread) < 1e-3:  # the score is nearly 0 / 0, and this is its limit
        return float(ndtr(moment(point, 3) / (3 * spread**3)))
    root = math.copysign(math.sqrt(2 * counts @ np.log1p(-point * values)), point)
    return float(ndtr(root + math.log(point * spread / root) / root))


def holm(p_values: ArrayLike) -> Floats:
    """P-values raised so that the chance of any false finding among them is at most the level."""
    values = share("p_values", p_values)
    if values.ndim != 1:
        raise ValueError("p_values must be a flat sequence")
    order = np.argsort(values)
    raised = np.empty_like(values)
    raised[order] = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1))
    return np.minimum(raised, 1)
