"""Failures that go together, because some inputs are hard for everyone.

Each input has its own chance of making a version fail. Those chances follow a beta distribution
with mean `rate`, and `rho` is the correlation between two versions' failures: 0 for independent
versions and 1 for copies. A histogram holds how many inputs had 0, 1, 2, ... failures.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import gammaln, xlogy

from secondagent.models.arguments import (
    Floats,
    Numbers,
    amount,
    count,
    one_count,
    one_share,
    plain,
    share,
)
from secondagent.models.distributions import beta_binomial, next_hit

MOST_VERSIONS = 100_000
MOST_TESTS = 10**15


class IndependenceTest(NamedTuple):
    expected: float  # inputs with two or more failures, if versions fail independently
    z: float  # standard deviations by which the observed count exceeds that


def log_choose(n: ArrayLike, k: ArrayLike) -> Floats:
    n, k = np.asarray(n), np.asarray(k)
    return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(np.maximum(n - k, -1) + 1))


def _independent_distribution(rates: Floats) -> Floats:
    chances = np.ones(1)
    for rate in rates:
        chances = np.convolve(chances, [1 - rate, rate])
    return chances


def failure_distribution(versions: int, rate: ArrayLike, rho: float) -> Floats:
    """The chance that an input has 0, 1, ... `versions` failures: the beta-binomial.

    With `rho` 0, `rate` may hold a rate for each version.
    """
    n = one_count("versions", versions, most=MOST_VERSIONS)
    rates, rho = share("rate", rate), one_share("rho", rho)
    if not rates.ndim:
        return beta_binomial(n, float(rates), rho)
    if rho or rates.shape != (n,):
        raise ValueError("rate must be one number, or one for each version if rho is 0")
    return _independent_distribution(rates)


def all_fail(rate: ArrayLike, rho: ArrayLike, k: ArrayLike) -> Numbers:
    """The chance that all of `k` attempts fail."""
    p, r, attempts = share("rate", rate), share("rho", rho), count("k", k, most=MOST_VERSIONS)
    chance = p * np.ones_like(r + attempts)
    for failed in range(1, int(attempts.max(initial=1))):
        chance = np.where(failed < attempts, chance * next_hit(p, r, failed, failed), chance)
    return plain(chance)


def simulate_coincidences(
    versions: int, tests: int, rate: ArrayLike, rho: float, rng: np.random.Generator | int | None
) -> NDArray[np.int64]:
    """The histogram of one simulated experiment.

    Inputs are independent of each other, so the histogram is exactly one multinomial draw, and
    neither time nor memory depends on `tests`.
    """
    # A draw for each input would add about 60 ms to each move of lesson 05's million-input slider.
    chances = failure_distribution(versions, rate, rho)
    # Rarest first: NumPy finds the last chance by subtraction, which would swamp a tiny one.
    order = chances.argsort()
    counts = np.empty(len(chances), np.int64)
    inputs = one_count("tests", tests, least=0, most=MOST_TESTS)
    counts[order] = np.random.default_rng(rng).multinomial(inputs, chances[order])
    return counts


def independence_test(failures: ArrayLike, tests: int, coincident: int) -> IndependenceTest:
    """Knight and Leveson's test. `failures` holds one count for each version."""
    inputs = one_count("tests", tests)
    counts = count("failures", failures, least=0, most=inputs)
    if counts.ndim != 1 or counts.size < 2:
        raise ValueError("failures must hold one count for each of two or more versions")
    observed = one_count("coincident", coincident, least=0, most=inputs)
    chances = _independent_distribution(counts / inputs)
    expected = inputs * float(chances[2:].sum())
    deviation = math.sqrt(expected * chances[:2].sum())
    if not deviation:
        raise ValueError("failures leave nothing to test: coincidences are certain or impossible")
    return IndependenceTest(expected, (observed - expected) / deviation)


def _shares(histogram: ArrayLike) -> Floats:
    counts = amount("histogram", histogram)
    if counts.ndim != 1 or counts.size < 2 or not counts.sum():
        raise ValueError("histogram must count the inputs with 0, 1, 2, ... failures")
    return np.asarray(counts / counts.sum())


def subset_distribution(histogram: ArrayLike, k: int) -> Floats:
    """The chance of 0 to `k` failures among `k` versions picked at random from those measured."""
    shares = _shares(histogram)
    n = len(shares) - 1
    k = one_count("k", k, most=n)
    failed, picked = np.arange(n + 1)[:, None], np.arange(k + 1)
    ways = log_choose(failed, picked) + log_choose(n - failed, k - picked)
    return np.asarray(shares @ np.exp(ways - log_choose(n, k)))


def vote_failure(rate: float, rho: float, versions: ArrayLike) -> Numbers:
    """The chance that more than half of this many versions fail. A tie is settled by a coin."""

    def chance(n: int) -> float:
        margin = 2 * np.arange(n + 1) - n
        return float(failure_distribution(n, rate, rho) @ np.heaviside(margin, 0.5))

    sizes = count("versions", versions, most=MOST_VERSIONS)
    return plain(np.vectorize(chance, otypes=[float])(sizes))


def mean_rate(histogram: ArrayLike) -> float:
    """The failure rate of the average version."""
    shares = _shares(histogram)
    return float(shares @ np.linspace(0, 1, len(shares)))


def _varied_rate(histogram: ArrayLike) -> float:
    """The mean rate of a histogram that has a correlation to measure."""
    rate = mean_rate(histogram)
    if np.size(histogram) < 3 or not 0 < rate < 1:
        raise ValueError("histogram needs two or more versions, some failures and some passes")
    return rate


def pooled_correlation(histogram: ArrayLike) -> float:
    """The correlation between the failures of two versions picked at random."""
    rate = _varied_rate(histogram)
    return float((subset_distribution(histogram, 2)[2] - rate**2) / (rate * (1 - rate)))


def fitted_correlation(histogram: ArrayLike) -> float:
    """The `rho` under which the histogram is most likely, at its own mean rate."""
    from scipy.optimize import minimize_scalar

    shares, rate = _shares(histogram), _varied_rate(histogram)

    def surprise(rho: float) -> float:
        chances = np.maximum(beta_binomial(len(shares) - 1, rate, rho), 1e-300)
        return -float(xlogy(shares, chances).sum())

    return float(minimize_scalar(surprise, bounds=(0, 1), options={"xatol": 1e-9}).x)


def effective_opinions(rho: ArrayLike, k: ArrayLike) -> Numbers:
    """How many independent attempts would give an average as steady as `k` correlated ones."""
    attempts = count("k", k)
    return plain(attempts / (1 + (attempts - 1) * share("rho", rho)))
