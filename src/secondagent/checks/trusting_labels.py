"""Checks for lesson 13."""

from itertools import combinations

import numpy as np

from secondagent.checks.exercise import Key, exercise
from secondagent.models.agreement import corrected_rate, matching_share


@exercise(
    (4, 1, 1, 4),
    (1, 0, 0, 3),
    (0, 2, 0, 8),
    (2, 3, 1, 14),
    (1, 6, 3, 2),
    (20, 5, 10, 165),
    tolerance=0.015,  # kappa is usually given to two places
)
def kappa_from_counts(both: int, first_only: int, second_only: int, neither: int) -> Key:
    total = both + first_only + second_only + neither
    raw = (both + neither) / total
    first, second = (both + first_only) / total, (both + second_only) / total
    chance = first * second + (1 - first) * (1 - second)
    return (raw - chance) / (1 - chance), {
        "this is raw agreement. Take off what chance would give, and rescale.": raw,
        "chance is a half only if someone says yes half the time. Use each one's own share.": (
            (raw - 0.5) / 0.5
        ),
        "this counts chance agreement on yes, but they can also both say no by chance.": (
            (raw - first * second) / (1 - first * second)
        ),
        "this is the agreement beyond chance. Divide it by the most there could be.": raw - chance,
    }


@exercise(
    ([1, 1, 0, 0, 0], [1, 0, 1, 0, 0]),
    ([1, 0, 0], [1, 1, 0]),
    ([1, 1, 0], [1, 1, 0]),
    ([1, 1, 1, 1, 0, 0, 0, 0, 0, 0], [1, 1, 1, 0, 1, 1, 0, 0, 0, 0]),
)
def judge_rates(person: list[int], judge: list[int]) -> Key:
    truth, flags = np.array(person, bool), np.array(judge, bool)
    catch, alarm, real = flags[truth].mean(), flags[~truth].mean(), truth[flags].mean()
    return (catch, alarm), {
        "the catch rate comes first, and then the false alarm rate.": (alarm, catch),
        "these are percentages. Return shares, such as 0.25 for 25%.": (100 * catch, 100 * alarm),
        "the second rate is the share of clean traces that are flagged, and not passed.": (
            (catch, 1 - alarm)
        ),
        "this takes the judge for the truth. Split the traces by the person's label.": (
            (real, truth[~flags].mean())
        ),
        "these are shares of all traces. Each rate is a share of one kind of trace.": (
            (np.mean(flags & truth), np.mean(flags & ~truth))
        ),
        "a catch rate is a share of the real failures, and not of the flagged traces.": (
            (real, alarm)
        ),
        "a false alarm rate is a share of the clean traces, and not of the flagged ones.": (
            (catch, 1 - real)
        ),
    }


@exercise(
    (0.3, 0.2, 1, 0.1),
    (0.4, 0.2, 0.8, 0),
    (0.2, 0.2, 0.8, 0.1),
    (0.15, 0.25, 0.7, 0.05),
    (0.17, 0.135, 0.8, 0.1),
)
def true_change(before: float, after: float, catch: float, false_alarm: float) -> Key:
    old, new = corrected_rate([before, after], catch, false_alarm)
    return new / old - 1, {
        "this is the change in the judge's count. Correct both rates first.": after / before - 1,
        "this is a difference of two rates. Give it as a share of the true rate before.": new - old,
        "this divides by the true rate after. A change is a share of the rate before.": (
            1 - old / new
        ),
        "this is the ratio of the two true rates. Take off 1 to get the change.": new / old,
        "a fall should be negative, and a rise positive.": 1 - new / old,
    }


@exercise(
    ({"a": ["10", "01"], "b": ["10", "01"], "c": ["10", "11"]},),
    ({"a": ["10", "01"], "b": ["01", "10"]},),
    ({"a": ["11", "00"], "b": ["10", "01", "11"], "c": ["10", "01"]},),
    ({"a": ["00", "00"], "b": ["00", "00", "10"]},),
    ({"a": ["00", "00", "10"], "b": ["00", "00"]},),
    ({"a": ["10", "01"], "b": ["11", "00"], "c": ["10", "01", "00"], "d": ["11", "00"]},),
)
def copied_batches(batches: dict[str, list[str]]) -> Key:
    pairs = combinations(batches, 2)
    matching = [(a, b) for a, b in pairs if matching_share(batches[a], batches[b]) == 1]
    varied = {name for name, rows in batches.items() if len({*rows}) > 1}
    # The shorter batch's rows are those that both have, so it too must vary.
    suspect = [pair for pair in matching if varied.issuperset(pair)]
    return set().union(*suspect), {
        "batches of different lengths can be copies too. Compare the rows that both have.": (
            {name for a, b in suspect if batches[a] == batches[b] for name in (a, b)}
        ),
        "shared rows that are all alike, such as all clean, are no evidence of a copy.": (
            set().union(*matching)
        ),
        "only the rows that both batches have count when you ask whether they are all alike.": (
            {name for a, b in matching if a in varied for name in (a, b)}
        ),
        "this compares each batch with itself, so that every batch looks copied.": varied,
        "this names one batch of each pair. Either could be the copy, so name both.": (
            {a for a, _ in suspect}
        ),
    }
