"""Checks for lesson 12."""

import math
from itertools import product

import numpy as np

from secondagent.checks.exercise import Either, Key, exercise, outcome


@exercise(
    (2, 10, 0, 1),
    (4, 10, 0, 12),
    (2, 10, 60, 6),
    (0, 10, 0, 1),
    (-1, 40, 600, 12),
    (1.25, 40, 640, 12),
)
def jobs_to_pay(saving: float, upkeep: float, setup: float, months: int) -> Key:
    def jobs(cost: float) -> float:
        return cost / saving if saving > 0 else math.inf

    monthly = upkeep + setup / months
    even = jobs(monthly)
    return math.ceil(even) if saving > 0 else math.inf, {
        "this leaves out the cost of setting the team up.": np.ceil(jobs(upkeep)),
        "the set-up is paid once, so spread it over the months.": np.ceil(jobs(upkeep + setup)),
        "a team that saves nothing never pays: return math.inf.": (
            outcome(lambda: math.ceil(monthly / saving))
        ),
        "jobs come in whole numbers, and too few will not pay: round up.": even,
        "the nearest whole number may be too few to pay: round up.": np.round(even),
        "breaking even exactly is enough, so adding 1 can overshoot. Use math.ceil.": (
            np.floor(even) + 1
        ),
        "this rounds down, to a number of jobs that does not quite pay.": np.floor(even),
    }


_REMEDIES = {
    "nothing": "one agent",
    "quality": "sharpen",
    "context": "read-only worker",
    "rights": "split",
    "time": "parallel tracks",
}


@exercise(*((hurts, *rest) for rest in product((True, False), repeat=3) for hurts in _REMEDIES))
def next_step(hurts: str, checkable: bool, separable: bool, review_has_room: bool) -> Key:
    def step(tracks_work: bool, checkable: bool = checkable) -> str:
        if not checkable:
            return "do not delegate"
        return "one agent" if hurts == "time" and not tracks_work else _REMEDIES[hurts]

    both = separable and review_has_room
    return step(both), {
        "ask first whether the result can be checked, whatever hurts.": step(both, checkable=True),
        "parallel tracks also need a reviewer with room for what they produce.": step(separable),
        "parallel tracks also need work that separates.": step(review_has_room),
        "parallel tracks need both conditions, and this accepts either.": (
            step(separable or review_has_room)
        ),
    }


_LETTERS = {
    "greeting": (0.05, 0.2),
    "address": (0.01, 6),
    "refund": (0.1, 25),
    "legal": (0.001, 900),
}


@exercise(
    ({"a": (0.5, 10), "b": (0.5, 1)}, 1, 1),
    ({"a": (0.5, 10), "b": (0.5, 3)}, 0.5, 1),
    ({"a": (0.01, 10)}, 0.5, 1),
    ({"a": (0.5, 8), "b": (0.5, 4)}, 0.5, 1),  # b ties, exactly in binary
    (_LETTERS, 0.3, 0.03),
    (_LETTERS, 0.3, 0.5),
)
def kinds_to_check(kinds: dict[str, tuple[float, float]], fixes: float, check_cost: float) -> Key:
    saved = {name: failure * fixes * harm for name, (failure, harm) in kinds.items()}
    right = {name for name in kinds if saved[name] > check_cost}
    tied = {name for name in kinds if saved[name] == check_cost}
    return right, {
        "a checker that only breaks even does not save more than it costs.": right | tied,
        "this counts every mistake as prevented, but the checker fixes only some.": (
            {name for name, (failure, harm) in kinds.items() if failure * harm > check_cost}
        ),
        "this supposes that every job has a mistake. Use each kind's failure rate.": (
            {name for name, (_, harm) in kinds.items() if fixes * harm > check_cost}
        ),
        "these are the kinds that are not worth checking.": (
            Either(kinds.keys() - right, kinds.keys() - right - tied)
        ),
    }


@exercise((1, 0.5, 2, 0.25), (10, 0.2, 15, 0.1), (5, 0.1, 2, 0.3), (0.027, 0.02, 0.036, 0.0157))
def tipping_cost(one_cost: float, one_escaped: float, team_cost: float, team_escaped: float) -> Key:
    extra, removed = team_cost - one_cost, one_escaped - team_escaped
    right = extra / removed
    return right, {
        "the sign is reversed: set the extra cost against the defects that it removes.": -right,
        "this is upside down: the answer is in dollars for each defect.": 1 / right,
        "the team still lets some defects through. Only the difference is saved.": (
            extra / one_escaped
        ),
        "one agent is not free. Only the difference in cost has to be won back.": (
            team_cost / removed
        ),
    }


@exercise(
    ([0.5, 0.5], [[10, 14], [10, 8]]),
    ([0.5, 0.5], [[10, 12], [10, 30]]),
    ([0.8, 0.2], [[10, 14], [20, 8]]),
    ([0.5, 0.5], [[10, 20, 12], [20, 10, 12]]),
    ([0.2, 0.5, 0.3], [[178, 190, 431], [178, 167, 431], [178, 150, 140]]),
)
def worth_of_knowing(chances: list[float], costs: list[list[float]]) -> Key:
    averages, cheapest = np.dot(chances, costs), np.min(costs, axis=1)
    knowing = np.dot(chances, cheapest)
    right = averages.min() - knowing
    return right, {
        "this weights the possibilities equally. Use their chances.": (
            np.mean(costs, axis=0).min() - cheapest.mean()
        ),
        "there may be more than two designs to choose from.": Either(
            averages[:2].min() - knowing,
            averages[:2].min() - np.dot(chances, np.array(costs)[:, :2].min(axis=1)),
        ),
        "the sign is reversed: knowing can only lower the cost.": -right,
        "this is the average cost once you know. Take it from the cost of choosing now.": knowing,
        "without the measurement you would pick the best design on average, not the first.": (
            averages[0] - knowing
        ),
    }
