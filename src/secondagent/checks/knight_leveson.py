"""Checks for lesson 05."""

from typing import Any

import numpy as np

from secondagent.checks.exercise import Key, exercise, outcome
from secondagent.models import correlation
from secondagent.models.correlation import all_fail, failure_distribution, vote_failure


@exercise((0.1, 0.5), (0.1, 0), (0.1, 1), (0.4, 0.2), (0.0007, 0.018))
def vote_of_three(rate: float, rho: float) -> Key:
    two, three = all_fail(rate, rho, [2, 3])
    return vote_failure(rate, rho, 3), {
        "this assumes independence: rho has no effect on it.": vote_failure(rate, 0, 3),
        "this is the chance that all three fail, but two are enough to win the vote.": three,
        "this is the chance for one particular pair, and there are three pairs.": two,
        "adding the three pairs counts an input on which all three fail three times.": 3 * two,
        "a pair's chance already includes the inputs on which the third fails too.": (
            3 * two + three
        ),
        "once two have failed, the third is less likely to pass than 1 - rate.": (
            3 * two * (1 - rate) + three
        ),
        "an input on which all three fail is still counted twice.": 3 * two - three,
        "this is the chance that exactly two fail; the vote also fails when all three do.": (
            3 * (two - three)
        ),
    }


@exercise(
    ([0.1, 0.5], 1000),
    ([0.1, 0.2, 0.5], 1000),
    ([0.3, 0.0, 0.0], 1000),
    ([0.01, 0.002, 0.0, 0.04, 0.01], 1_000_000),
)
def expected_coincidences(rates: list[float], tests: int) -> Key:
    chances = failure_distribution(len(rates), rates, 0)
    right, none = tests * chances[2:].sum(), chances[0]
    return right, {
        "this is the chance for one input. Multiply by the number of tests.": right / tests,
        "this counts inputs with one failure or more; a coincidence needs two.": tests * (1 - none),
        "this gives every version the average rate, but each has its own.": (
            tests * failure_distribution(len(rates), np.mean(rates), 0)[2:].sum()
        ),
        "this counts inputs on which all versions fail; any two are enough.": tests * chances[-1],
        "for exactly one to fail, all the others must pass. Multiply by that chance too.": (
            tests * (1 - none - sum(rates))
        ),
        "the version that fails cannot also pass: divide its 1 - rate out of the product.": (
            tests * (1 - none - none * sum(rates))
        ),
        "adding up the pairs counts an input with three failures three times.": (
            tests * np.triu(np.outer(rates, rates), 1).sum()
        ),
    }


def _mixture(versions: int, hard_share: float, hard_rate: float, easy_rate: float) -> np.ndarray:
    hard, easy = (failure_distribution(versions, rate, 0) for rate in (hard_rate, easy_rate))
    return hard_share * hard + (1 - hard_share) * easy


def _could_be_drawn(counts: np.ndarray, chances: np.ndarray) -> bool:
    expected = counts.sum() * chances
    # Six standard deviations: a right answer fails less than once in a million tries.
    return bool(np.all(np.abs(counts - expected) <= 6 * np.sqrt(expected) + 3 * (expected > 0)))


def _judge_simulation(got: Any, chances: np.ndarray, *case: Any) -> bool | str:
    versions, tests, hard_share, hard_rate, easy_rate, _ = case
    counts = outcome(np.asarray, got)  # which refuses lists of uneven lengths
    if np.shape(counts) != chances.shape or counts.dtype.kind not in "iuf":
        return f"return a list of counts for 0 to {versions} failures, even where a count is 0."
    if counts.sum() != tests or np.any(counts % 1):
        return "return whole counts of inputs, which add up to tests."
    if _could_be_drawn(counts, chances):
        return True
    if _could_be_drawn(counts, failure_distribution(versions, correlation.mean_rate(chances), 0)):
        return "these versions fail independently. An input must be hard for all of them at once."
    if _could_be_drawn(counts, chances[::-1]):
        return "this counts the versions that pass, and the question asks how many fail."
    if _could_be_drawn(counts, _mixture(versions, hard_share, easy_rate, hard_rate)):
        return "hard and easy inputs have changed places."
    return "these counts are further from the expected ones than chance allows."


@exercise(
    (2, 10_000, 0.1, 0.9, 0.0, 1),
    (3, 100, 0.0, 0.5, 0.0, 2),
    (5, 1, 0.5, 0.6, 0.4, 3),
    (5, 20_000, 0.2, 0.6, 0.05, 4),
    accepts=_judge_simulation,
    reveal=False,
)
def simulate_histogram(
    versions: int, tests: int, hard_share: float, hard_rate: float, easy_rate: float, seed: int
) -> Key:
    return _mixture(versions, hard_share, hard_rate, easy_rate), {}


@exercise(
    ([7, 2, 1],),
    ([1, 2, 1],),
    ([9, 0, 0, 1],),
    ([60, 25, 10, 5],),
    ([900, 50, 20, 15, 10, 5],),
)
def correlation_from_histogram(histogram: list[int]) -> Key:
    rate, both = correlation.mean_rate(histogram), correlation.subset_distribution(histogram, 2)[2]
    with_itself = np.average(np.linspace(0, 1, len(histogram)) ** 2, weights=histogram)
    return correlation.pooled_correlation(histogram), {
        "this is the chance that a pair both fail. Now compare it with the rate squared.": both,
        "this is the chance of a second failure, given a first. Now solve for rho.": both / rate,
        "this is the chance of both, less p². Divide it by p(1 − p).": both - rate**2,
        "this pairs a version with itself: k failures make k(k − 1) ordered pairs, not k².": (
            (with_itself - rate**2) / (rate * (1 - rate))
        ),
        "the histogram starts at 0, so it has one entry more than there are versions.": (
            correlation.pooled_correlation([*histogram, 0])
        ),
    }
