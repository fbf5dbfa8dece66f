"""What a comparison of a given size can show, and how it can fool the person who runs it."""

import math
from bisect import bisect_left
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import bdtr, ndtri, xlogy

from secondagent.models.arguments import (
    Floats,
    Numbers,
    count,
    one_count,
    one_share,
    plain,
)
from secondagent.models.comparison import ALPHA, sign_test
from secondagent.models.correlation import log_choose

USUAL_POWER = 0.8
MOST_TASKS = 100_000
MOST_WATCHED = 1_000


def _binomial(hits: ArrayLike, tries: ArrayLike, chance: float) -> Floats:
    """Importing scipy.stats for this would hold up a lesson's first picture."""
    k, n = np.asarray(hits), np.asarray(tries)
    misses = np.maximum(n - k, 0)
    return np.asarray(np.exp(log_choose(n, k) + xlogy(k, chance) + xlogy(misses, 1 - chance)))


def _plausible(tries: float, chance: float) -> NDArray[np.int64]:
    """The counts that hold all but about a billionth of a binomial distribution."""
    mean, reach = tries * chance, 6 * math.sqrt(tries * chance * (1 - chance)) + 8
    return np.arange(int(max(0, mean - reach)), int(min(tries, mean + reach)) + 1)


@lru_cache(maxsize=8)
def _allowances(size: int) -> NDArray[np.int64]:
    disagreements = np.arange(size)
    # The normal approximation is never out by more than one, which the exact test then settles.
    guess = np.floor((disagreements - 1 + ndtri(ALPHA / 2) * np.sqrt(disagreements)) / 2)
    nearby = np.maximum([guess - 1, guess, guess + 1], 0)
    passes = sign_test(nearby, np.maximum(disagreements - nearby, nearby)) < ALPHA
    return np.asarray(np.where(passes, nearby, -1).max(axis=0), np.int64)


def most_losses(disagreements: NDArray[np.int64]) -> NDArray[np.int64]:
    """How many of these a design may lose and still win McNemar's test; -1 if it cannot win."""
    # A few tables serve all calls, which saves up to 8 ms a move of the slider for a trial's gain.
    return _allowances(1 << max(10, int(disagreements.max()).bit_length()))[disagreements]


def _split(fixes: float, breaks: float) -> tuple[float, float]:
    """The chance that a task is a disagreement, and that a disagreement is a loss."""
    fixes, breaks = one_share("fixes", fixes), one_share("breaks", breaks)
    if fixes + breaks > 1:
        raise ValueError("fixes and breaks are shares of all tasks, so must add up to 1 at most")
    return fixes + breaks, breaks / (fixes + breaks) if breaks else 0


def chance_to_win(tasks: ArrayLike, fixes: float, breaks: float) -> Numbers:
    """The power of McNemar's test: the chance that a new design wins it, with one run a task.

    Of all tasks, the design passes a share `fixes` that the old one fails, and fails a share
    `breaks` that the old one passes.
    """
    sizes, (disagree, lose) = count("tasks", tasks, most=MOST_TASKS), _split(fixes, breaks)

    def chance(size: float) -> float:
        seen = _plausible(size, disagree)
        allowed = most_losses(seen)
        wins = np.where(allowed < 0, 0, bdtr(np.maximum(allowed, 0), seen, lose))
        return min(float(_binomial(seen, size, disagree) @ wins), 1)

    return plain(np.vectorize(chance, otypes=[float])(sizes))


def tasks_needed(fixes: float, breaks: float, power: float = USUAL_POWER) -> int:
    """The number of tasks at which `chance_to_win` reaches `power`."""
    power = one_share("power", power)

    def enough(tasks: int) -> bool:
        return bool(chance_to_win(tasks, fixes, breaks) >= power)

    most = next(filter(enough, (100, 1_000, 10_000, MOST_TASKS)), None)
    if most is None or fixes <= breaks:
        raise ValueError(f"fixes must exceed breaks by enough to show in {MOST_TASKS:,} tasks")
    return 1 + bisect_left(range(1, most + 1), True, key=enough)


class Leads(NamedTuple):
    lead: Floats  # tasks won minus tasks lost
    chance: Floats
    wins_test: Floats  # the chance of that lead together with a won test
    loses_test: Floats


def possible_leads(tasks: int, fixes: float, breaks: float) -> Leads:
    """Every result that a trial may give, for a design as in `chance_to_win`."""
    size, (disagree, lose) = one_count("tasks", tasks, most=10_000), _split(fixes, breaks)
    seen, losses = _plausible(size, disagree)[:, None], _plausible(size, breaks)
    chances = _binomial(seen, size, disagree) * _binomial(losses, seen, lose)
    leads, allowed = seen - 2 * losses, most_losses(seen)
    places = (leads - leads.min()).ravel()
    every, won, lost = (
        np.bincount(places, (chances * chosen).ravel()).astype(float)
        for chosen in (True, losses <= allowed, seen - losses <= allowed)
    )
    return Leads((np.arange(len(every)) + leads.min()).astype(float), every, won, lost)


@lru_cache(maxsize=4)
def p_value_table(size: int) -> Floats:
    """McNemar's p-value by wins and by losses, for fewer than `size` of each."""
    return np.asarray(sign_test(np.arange(size)[:, None], np.arange(size)))


def false_finding(tasks: int, every: int, disagree: float, alpha: float = ALPHA) -> Floats:
    """After each task, the chance that some look so far has parted two equally good designs.

    McNemar's test is run after every `every` tasks. The designs disagree on a share `disagree`.
    """
    size, gap = one_count("tasks", tasks, most=MOST_WATCHED), one_count("every", every)
    each = one_share("disagree", disagree) / 2
    found = p_value_table(_plausible(size, each)[-1] + 1) < one_share("alpha", alpha)
    # The chance of each tally of wins and losses among the trials that are still going.
    going, stopped = np.zeros(found.shape), np.zeros(size)
    going[0, 0] = 1
    for done in range(1, size + 1):
        moved = each * going
        going *= 1 - 2 * each
        going[1:] += moved[:-1]
        going[:, 1:] += moved[:, :-1]
        if done % gap == 0:
            stopped[done - 1] = going[found].sum()
            going[found] = 0
    return stopped.cumsum()


def best_of_equals(designs: int, tasks: int, rate: float) -> float:
    """The pass rate to expect of the luckiest of several designs that all truly pass at `rate`."""
    size = one_count("tasks", tasks, most=MOST_TASKS)
    at_most = bdtr(np.arange(size), size, one_share("rate", rate))
    return float(np.mean(1 - at_most ** one_count("designs", designs)))


def tasks_for_gap(gap: float, variance: float, alpha: float = ALPHA, t_test: bool = False) -> int:
    """About how many tasks find a mean gap four times in five, by the bootstrap or the t-test.

    `variance` is that of the gap from task to task. The ones are the bootstrap's imaginary task.
    """
    strict, sure = ndtri([1 - alpha / 2, USUAL_POWER]).tolist()
    if t_test:
        return math.ceil(float((strict + sure) ** 2 * variance / gap**2 + strict**2 / 2))

    def enough(tasks: int) -> bool:
        hurdle = 1 + strict * math.sqrt(tasks * (variance + gap**2) + 1)
        return bool(tasks * gap - sure * math.sqrt(tasks * variance) >= hurdle)

    return bisect_left(range(2**31 - 1), True, key=enough)
