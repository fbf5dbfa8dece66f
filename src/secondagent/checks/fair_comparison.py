"""Checks for lesson 11."""

import math
import numbers
from collections.abc import Iterable
from itertools import compress
from typing import Any

import numpy as np

from secondagent.checks.exercise import Either, Key, exercise, outcome
from secondagent.models.comparison import ALPHA, holm
from secondagent.models.power import chance_to_win, possible_leads, tasks_needed
from secondagent.readers.course import table


@exercise(
    ([1, 3], [True, False]),
    ([2, 4], [True, True]),
    ([5, 1], [False, False]),
    ([0.2, 0.9, 0.3, 1.4, 0.25], [True, False, True, False, True]),
)
def cost_per_pass(costs: list[float], passed: list[bool]) -> Key:
    spent, passes = sum(costs), sum(passed)
    return spent / passes if passes else math.inf, {
        "this is the cost of a run. Divide by the number of passes.": spent / len(costs),
        "this leaves out the failed runs, which you paid for too.": (
            sum(compress(costs, passed)) / passes if passes else math.inf
        ),
        "with no pass there is nothing to divide by: return math.inf.": (
            outcome(lambda: spent / passes)
        ),
        "a design that never passes is not free: return math.inf.": spent / passes if passes else 0,
    }


@exercise(
    ({"x": True, "y": True}, {"x": False, "y": True}),
    ({"x": True, "y": False}, {"y": False, "x": True}),
    ({"x": True, "y": False}, {"y": True, "z": True}),
    (
        {"p": True, "q": False, "r": False, "s": True, "t": False, "u": True},
        {"t": True, "s": False, "r": True, "q": False, "p": True, "v": False},
    ),
)
def disagreements(a: dict[str, bool], b: dict[str, bool]) -> Key:
    def counted(results: Iterable[tuple[bool, bool]]) -> tuple[int, int]:
        pairs = list(results)
        return pairs.count((True, False)), pairs.count((False, True))

    right = counted((a[task], b[task]) for task in a if task in b)
    return right, {
        "this pairs results by position, but a and b differ in order.": (
            counted(zip(a.values(), b.values(), strict=False))
        ),
        "this counts a task that a design never ran as its failure.": (
            counted((a.get(task, False), b.get(task, False)) for task in a | b)
        ),
        "some tasks are in only one of the two: leave those out.": (
            outcome(lambda: counted((a[task], b[task]) for task in a))
        ),
        "the counts are the wrong way round: a's comes first.": right[::-1],
    }


@exercise(
    (0.5, 0.2),
    (0.9, 0.2),
    (0.5, 0.25),  # a tie that is exact by powers and by logarithms
    (0.2, 0.05),
    (0.05, 0.1),
    (0.01, 0.02),
    (0.001, 0.05),
)
def clean_runs(failure_rate: float, doubt: float) -> Key:
    solved, failing = math.log(doubt, 1 - failure_rate), math.log(doubt, failure_rate)
    right, tied = math.floor(solved) + 1, math.ceil(solved)
    return right, {
        "a chance that equals the doubt is not yet below it, so a tie needs one more task.": tied,
        "this is one too few: go on until the chance is below the doubt.": Either(
            right - 1, tied - 1
        ),
        "this is one too many. Stop as soon as the chance is below the doubt.": (
            Either(right + 1, tied + 1)
        ),
        "a number of tasks is whole: round up.": solved,
        "this uses the chance of failing every task; you want that of passing every one.": (
            Either(math.floor(failing) + 1, math.ceil(failing))
        ),
        "this is where you would expect one failure, but none is still quite likely there.": (
            math.ceil(1 / failure_rate)
        ),
    }


@exercise(
    ({"a": 0.04, "b": 0.5},),
    ({"a": 0.04, "b": 0.01},),
    ({"a": 0.03, "b": 0.04},),
    ({"a": 0.03},),
    ({"a": 0.01, "b": 0.05},),
    ({"a": 0.2, "b": 0.012, "c": 0.001, "d": 0.03, "e": 0.015},),
)
def findings(p_values: dict[str, float]) -> Key:
    def below(limits: Any) -> Either:
        return Either(*(set(compress(p_values, k)) for k in (values < limits, values <= limits)))

    values = np.array(list(p_values.values()))
    right = set(compress(p_values, holm(values) < ALPHA))
    left = np.array([np.sum(values >= value) for value in values])
    return right, {
        "a p-value that equals its threshold is not below it.": (
            set(compress(p_values, holm(values) <= ALPHA))
        ),
        "this holds every p-value to 0.05, as if each were the only test.": below(ALPHA),
        "this divides by the number of all tests; Holm divides by the number left.": (
            below(ALPHA / len(values))
        ),
        "these are the p-values of the findings. Return their names.": set(
            map(p_values.get, right)
        ),
        "stop at the first p-value that fails: larger ones fail with it.": below(ALPHA / left),
    }


def _near_enough(got: Any, wanted: float, tasks: int, fixes: float, breaks: float) -> bool | str:
    """A simulation is noisy, so its mistakes too are told by nearness."""
    if not isinstance(got, numbers.Real):
        return False
    if float(got) > 1:
        return "return a share from 0 to 1, and not a percentage or a count."
    leads, noise = possible_leads(tasks, fixes, breaks), 0.025
    if math.isclose(got, wanted, abs_tol=noise):
        return True
    if math.isclose(got, leads.chance[leads.lead > 0].sum(), abs_tol=noise):
        return "this counts every trial in which the team is ahead, but it must also pass the test."
    if math.isclose(got, np.sum(leads.wins_test + leads.loses_test), abs_tol=noise):
        return "this also counts the trials that one agent wins. The team must be the one ahead."
    return False


@exercise((5, 0.5, 0), (20, 0.4, 0.1), (30, 0.05, 0.35), (100, 0.15, 0.05), accepts=_near_enough)
def chance_to_show(tasks: int, fixes: float, breaks: float) -> Key:
    return chance_to_win(tasks, fixes, breaks), {}


@exercise((0.8,), (0.5,), (0.95,), reveal=False)
def jobs_to_show(power: float) -> Key:
    def needed(solo: Any, team: Any, power: float = power) -> int:
        return tasks_needed(np.mean(solo * (1 - team)), np.mean(team * (1 - solo)), power)

    rows = table("team_trial_passes").loc["CooperBench"]
    solo, team = (np.repeat(rows[system].to_numpy() / 3, rows.jobs) for system in ("solo", "team"))
    return needed(solo, team), {
        "this multiplies the overall rates, but both find the same jobs hard. Go by rows.": (
            needed(solo.mean(), team.mean())
        ),
        "this counts who led over three runs. With one run each, that lead may not show.": (
            needed(solo > team, team > solo)
        ),
        "this counts each row once, but a row stands for several `jobs`.": (
            needed(rows.solo / 3, rows.team / 3)
        ),
        "this leaves out `power`. Pass it on to tasks_needed.": needed(solo, team, power=0.8),
    }
