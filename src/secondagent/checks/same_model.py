"""Checks for lesson 06."""

from collections.abc import Iterable, Mapping
from itertools import combinations
from math import comb, log
from statistics import fmean
from typing import Any

import numpy as np

from secondagent.checks.exercise import Either, Key, exercise, outcome
from secondagent.models.correlation import all_fail
from secondagent.readers.course import table

Failed = Mapping[str, set[int]]


@exercise(
    ([(2, 4)], 2),
    ([(0, 3), (3, 3)], 2),
    ([(1, 2), (1, 4)], 1),
    ([(1, 1), (2, 3)], 2),
    ([(0, 5), (1, 3), (4, 6), (7, 8), (9, 10), (2, 2)], 3),
)
def all_failed(tasks: list[tuple[int, int]], k: int) -> Key:
    def chances(least_runs: int) -> list[float]:
        return [comb(failed, k) / comb(runs, k) for failed, runs in tasks if runs >= least_runs]

    rates = np.array([failed / runs for failed, runs in tasks if runs >= k])
    return fmean(chances(k)), {
        "this raises the overall rate to the power k, which assumes independence.": (
            rates.mean() ** k
        ),
        "this lets the same run be picked twice. Count sets of k different runs.": fmean(rates**k),
        "a task with fewer than k runs has no set of k to pick. Leave it out.": (
            outcome(lambda: fmean(chances(0)))
        ),
        "a task with exactly k runs has enough. Keep it in.": fmean(chances(k + 1)),
        "the tasks that are left out must not count in the average either.": (
            sum(chances(k)) / len(tasks)
        ),
        "this gives more weight to tasks with more runs. Average the tasks' own chances.": (
            sum(comb(failed, k) for failed, _ in tasks) / sum(comb(runs, k) for _, runs in tasks)
        ),
    }


@exercise(
    ([["7", "7"], ["3", "3"], ["4", "5"]], ["7", "2", "6"]),
    ([["a", "a", "a"], ["b", "b", "c"]], ["a", "c"]),
    ([["a", "a", "a"], ["b", "c", "b"]], ["z", "b"]),
    ([[*"aaa"], [*"bbb"], [*"ccc"], [*"ddd"], [*"efg"], [*"hhi"]], [*"abcxxh"]),
)
def wrong_when_unanimous(answers: list[list[str]], truths: list[str]) -> Key:
    tasks = list(zip(answers, truths, strict=True))
    wrong = [given[0] != truth for given, truth in tasks if len({*given}) == 1]
    return fmean(wrong), {
        "this divides by all the tasks. The question is about those on which all agreed.": (
            sum(wrong) / len(tasks)
        ),
        "this is a count. Divide it by the number of tasks on which all agreed.": sum(wrong),
        "this counts tasks on which all were wrong, even if their answers differed.": (
            sum(truth not in given for given, truth in tasks) / len(wrong)
        ),
        "this compares only the first two answers, and all of them must agree.": (
            fmean(given[0] != truth for given, truth in tasks if given[0] == given[1])
        ),
    }


@exercise(
    (0.5, 0, 0.2),
    (0.5, 0.5, 0.3),
    (0.1, 0.5, 0.2),
    (0.5, 0, 0.25),
    (0.23, 0.67, 0.1),
    (0.3, 0.2, 0.01),
)
def attempts_needed(rate: float, rho: float, target: float) -> Key:
    attempts = np.arange(1, 200)
    chances = all_fail(rate, rho, attempts)
    right = 1 + np.sum(chances > target)
    return right, {
        "this assumes that the attempts are independent, and leaves out rho.": (
            1 + np.sum(rate**attempts > target)
        ),
        "this is the last number of attempts that misses the target; you want the next.": right - 1,
        "this is one too many. Stop as soon as the target is met.": right + 1,
        "a chance that equals the target meets it.": 1 + np.sum(chances >= target),
        "this is how many independent attempts it would take, and not a whole number.": (
            log(target) / log(rate)
        ),
    }


def _left(failed: Failed, team: Iterable[str]) -> int:
    return len(set.intersection(*(failed[name] for name in team)))


def _as_good(got: Any, best: list[str], failed: Failed, size: int) -> bool | str:
    is_collection = isinstance(got, list | tuple | set | frozenset | np.ndarray)
    is_names = is_collection and all(isinstance(name, str) for name in got)
    if not is_names or len(got) != size or len({*got} & failed.keys()) != size:
        return f"return a list of different names from the dictionary, with length {size}."
    left, fewest = _left(failed, got), _left(failed, best)
    return left == fewest or f"the best team leaves fewer tasks unsolved: {fewest} against {left}."


_FIVE_MODELS = {
    "a": {1, 2, 3},
    "b": {1, 2, 3, 4},
    "c": {1, 2, 5, 6, 7},
    "d": {1, 3, 5, 6, 8, 9},
    "e": {2, 3, 4, 7, 8, 9, 10},
}


@exercise(
    ({"a": {1, 2}, "b": {3}}, 1),
    ({"a": {1}, "b": {1, 2}, "c": {3, 4, 5}}, 2),
    ({"a": {1}, "b": {2, 3}, "c": {2, 3, 4}, "d": {2, 3, 4}}, 3),
    ({"a": {1, 2}, "b": {1, 3, 4}, "c": {2, 5, 6}}, 2),
    (_FIVE_MODELS, 3),
    accepts=_as_good,
)
def best_team(failed: Failed, size: int) -> Key:
    teams = list(combinations(failed, size))
    greedy: set[str] = set()
    while len(greedy) < size:
        others = (name for name in failed if name not in greedy)
        greedy.add(min(others, key=lambda name: _left(failed, [*greedy, name])))
    return list(min(teams, key=lambda team: _left(failed, team))), {
        "these are the models that fail least, but they may fail on the same tasks.": (
            set(sorted(failed, key=lambda name: len(failed[name]))[:size])
        ),
        "adding the best model at each step can miss. Try every team.": greedy,
        "this counts tasks on which any member fails; the team loses only if all do.": (
            set(min(teams, key=lambda team: len({task for name in team for task in failed[name]})))
        ),
    }


@exercise(
    ("solo", "team"),
    ("team", "solo"),
    ("solo", "solo"),
    ("team", "team"),
    tolerance=0.03,
    reveal=False,
)
def second_chance(first: str, second: str) -> Key:
    rows = table("team_trial_passes").loc["CooperBench"]
    failures, other_runs = 3 - rows[first], 2 if first == second else 3

    def passes(system: str, weights: Any) -> float:
        return float(np.average(rows[system], weights=rows.jobs * weights))

    by_runs, by_jobs = passes(second, failures), passes(second, failures > 0)
    return by_runs / other_runs, {
        "this is the pass rate on all the jobs. A failure makes a hard job likelier.": (
            passes(second, 1) / 3
        ),
        "this lets the failed run be picked again. The same system has two others.": by_runs / 3,
        "a job that failed three times holds three of the failed runs. Weigh it so.": (
            Either(by_jobs / other_runs, by_jobs / 3)
        ),
        "the systems are the wrong way round: `first` is the one that failed.": (
            passes(first, 3 - rows[second]) / other_runs
        ),
    }
