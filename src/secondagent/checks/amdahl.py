"""Checks for lesson 03."""

from itertools import combinations
from statistics import fmean

import numpy as np

from secondagent.checks.exercise import Key, exercise
from secondagent.models.review import elapsed

_TWO_PLACES = 0.01  # room for a share rounded to two places


@exercise((10, 6, 2), (10, 5, 2), (10, 10, 3), (40, 36.25, 4), (80, 32, 5), tolerance=_TWO_PLACES)
def serial_share(alone: float, together: float, agents: int) -> Key:
    ratio = together / alone
    right = (agents * ratio - 1) / (agents - 1)
    return right, {
        "this is the ratio of the two times, but the team's time includes divided work.": ratio,
        "this is the serial time in minutes. Divide by the one-agent time for a share.": (
            right * alone
        ),
        "this is a share of the team's time; Amdahl's is a share of the one-agent time.": (
            right / ratio
        ),
        "this is the speed-up. Work back from it to the share.": 1 / ratio,
    }


@exercise(
    (10, 5, 1, 0),
    (12, 5, 2, 0),
    (5, 35, 3, 1),
    (60, 20, 2, 1.5),
    (60, 20, 0, 2),
    (600, 10, 0, 1),
    (600, 10, 0.5, 0),
    (600, 10, 0, 0),
)
def best_team(work: float, review: float, per_diff: float, per_join: float) -> Key:
    sizes = np.arange(1, 101)
    times, no_joins, joins_twice = (
        elapsed(work, review, sizes, per_diff, join) for join in (per_join, 0, 2 * per_join)
    )
    right = sizes[times.argmin()]
    return right, {
        "this is one too few: a position in a list starts at 0, and team sizes start at 1.": (
            right - 1
        ),
        "this is the first team that is slower; you want the one before it.": right + 1,
        "this is the best time; the question asks for the number of agents.": times.min(),
        "this leaves out the joins.": sizes[no_joins.argmin()],
        "this counts each join twice: N diffs make N(N − 1)/2 pairs.": sizes[joins_twice.argmin()],
        "sometimes one agent is quickest, so include it in your search.": max(2, right),
        "your search stops too soon: try every size up to 100.": min(20, right),
        "your search stops at 99: range(1, 100) does not include 100.": min(99, right),
        "two sizes tie here, and the question asks for the smaller.": (
            sizes[times == times.min()][-1]
        ),
    }


@exercise(
    (10, 30, 1, 2),
    (10, 30, 5, 2),
    (90, 10, 9, 2),
    (5, 35, 4, 2),
    (30, 10, 1, 2),
    (60, 20, 4, 3),
    tolerance=_TWO_PLACES,
)
def review_cut_needed(work: float, review: float, agents: int, target: float) -> Key:
    promised = (work + review) / target
    remains = (promised - work / agents) / review
    right = max(0.0, 1 - remains)
    return right, {
        "if the team reaches the target already, no cut is needed: return 0.": 1 - remains,
        "this is the cut in minutes. Divide by the review time for a share.": right * review,
        "this is the share of the review that remains; the question asks for the cut.": remains,
        "this forgets that the agents divide the work among them.": 1 - (promised - work) / review,
        "a share above 1 is worth knowing, so return it as it is.": min(1, right),
    }


@exercise(
    ([10, 20], 2),
    ([30, 10, 20], 1),
    ([30, 10, 20], 2),
    ([10, 40, 10, 10, 10], 4),
    ([9, 4, 31, 6, 12, 5], 3),
    tolerance=0.03,  # room for a simulation of 10,000 runs
)
def expected_slowest(durations: list[float], agents: int) -> Key:
    chances = np.diff(np.linspace(0, 1, len(durations) + 1) ** agents)
    return chances @ sorted(durations), {
        "this is the average part, but the team waits for the slowest.": fmean(durations),
        "this is the worst case, which the team does not meet every time.": max(durations),
        "sort the durations first: the chances depend on each one's rank.": chances @ durations,
        "this draws without replacement, but two agents can take the same time.": (
            fmean(map(max, combinations(durations, agents)))
        ),
        "this adds the parts up, but they run side by side.": agents * fmean(durations),
    }
