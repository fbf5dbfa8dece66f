"""Checks for lesson 07."""

from itertools import product

import numpy as np

from secondagent.checks.exercise import Described, Key, exercise
from secondagent.models.correlation import mean_rate, subset_distribution
from secondagent.models.verification import retry_curve, verdicts
from secondagent.readers.course import table


@exercise((0.5, 0.6, 0.2), (0.1, 0.9, 0.1), (0.2, 0.5, 0), (0.3, 0.4, 0.4), (0.02, 0.8, 0.1))
def real_if_flagged(rate: float, catch: float, false_alarm: float) -> Key:
    ends = verdicts(rate, catch, false_alarm)
    return ends.wrong_if_flagged, {
        "this is the chance that wrong work is flagged; the question is the reverse.": catch,
        "this leaves out how much of the work is wrong to begin with.": (
            catch / (catch + false_alarm)
        ),
        "false alarms happen only on right work, which is 1 - rate of the whole.": (
            ends.caught / (ends.caught + false_alarm)
        ),
        "this is a share of all work. Divide by the share that is flagged.": ends.caught,
        "this is the chance that approved work is wrong, but this change was flagged.": (
            ends.wrong_if_approved
        ),
    }


@exercise(
    (0.5, 0.8, 0, 1, 0.5, 0),
    (0.5, 0.8, 0.2, 1, 1, 0.5),
    (0.4, 0.5, 0.1, 0.5, 0.8, 0.3),
    (0.4, 0.5, 0.1, 0, 0.8, 0.3),
    (0.02, 0.6, 0.2, 0.7, 0.8, 0.3),
)
def gain_from_review(
    rate: float, catch: float, false_alarm: float, heeded: float, repair: float, harm: float
) -> Key:
    fix, spoil = catch * repair, false_alarm * harm
    fixed, spoilt = rate * fix, (1 - rate) * spoil
    right = heeded * (fixed - spoilt)
    return right, {
        "this leaves out the right drafts that a false alarm spoils.": heeded * fixed,
        "this has the writer act on every remark, but only a share of them is heeded.": (
            fixed - spoilt
        ),
        "a false alarm that the writer ignores does no harm: heeded applies to both parts.": (
            heeded * fixed - spoilt
        ),
        "rate is the share of drafts that are wrong, and not the accuracy.": (
            heeded * ((1 - rate) * fix - rate * spoil)
        ),
        "this is the accuracy after review. Take off the accuracy before it.": 1 - rate + right,
        "this is fix minus spoil, but fix acts only on wrong drafts and spoil on right ones.": (
            heeded * (fix - spoil)
        ),
        "a review can make things worse, so the gain may be negative.": max(0, right),
    }


@exercise(
    (0.4, 0.2, 0.6, 1),
    (0.4, 0.2, 0.6, 0.5),
    (0.4, 0.2, 0.6, 4),
    (0.4, 0, 0.6, 1),
    (0.3, 0.1, 0.3, 2),
    (0.8, 0.5, 0.2, 1),
)
def best_limit(rate: float, leak: float, rho: float, cost: float) -> Key:
    def worths(rho: float = rho, cost: float = cost) -> np.ndarray:
        ends = retry_curve(rate, leak, 20, rho)
        return np.asarray(ends.right - cost * ends.wrong)

    right = 1 + worths().argmax()
    return right, {
        "this always allows the most attempts. Take off the cost of accepted wrong answers.": (
            1 + worths(cost=0).argmax()
        ),
        "this is the highest worth. Return the limit that gives it.": worths().max(),
        "this treats the drafts as independent. Pass rho to retry.": 1 + worths(rho=0).argmax(),
        "this is a place in a list, which counts from 0; the limits start at 1.": right - 1,
        "this charges 1 for a wrong answer, whatever the cost is.": 1 + worths(cost=1).argmax(),
        "this stops at 19, because a range leaves out its end.": min(right, 19),
    }


def _fair(total: int, people: int) -> list[int]:
    return [total // people + (person < total % people) for person in range(people)]


def _reviewed(total: int, people: int) -> list[int]:
    share = round(total / people)
    return [share + (person < total - share * people) for person in range(people)]


_SPLITS = {
    "the reviewed function": _reviewed,
    "a right one": _fair,
    "a right one that puts the larger shares last": (
        lambda total, people: _fair(total, people)[::-1]
    ),
    "one that gives all the odd pence to one person": (
        lambda total, people: [total // people + total % people] + [total // people] * (people - 1)
    ),
    "one that leaves out people who owe nothing": (
        lambda total, people: _fair(total, people)[: total or people]
    ),
}


@exercise(*((Described(description, split),) for description, split in _SPLITS.items()))
def always_fair(split: Described) -> Key:
    tried = [(split(*given), *given) for given in product(range(12), range(1, 6))]
    add_up = all(sum(shares) == total for shares, total, _ in tried)
    one_each = all(len(shares) == people for shares, _, people in tried)
    even = all(max(shares) - min(shares) <= 1 for shares, _, _ in tried)
    right = add_up and one_each and even
    return right, {
        "this passes the reviewed function. Do the shares add up, on every input you try?": (
            one_each and even
        ),
        "when a rule is broken, return False: a failed assert stops the function.": (
            right or AssertionError()
        ),
        "check too that no two shares differ by more than a penny.": add_up and one_each,
        "check that everyone gets a share, even when the bill has fewer pence than people.": (
            add_up and even
        ),
        "shares that add up are not enough: test their number and their evenness too.": add_up,
        "this demands one particular order of shares, and the rules allow any.": (
            all(shares == _fair(total, people) for shares, total, people in tried)
        ),
        "this passes every version. Try many inputs, and return only after the last.": True,
    }


@exercise(
    (["low"], 12),
    (["low"], 1),
    (["medium"], 2),
    (["critical", "high"], 3),
    (["high"], 5),
    reveal=False,
)
def slips_past(severities: list[str], reviewers: int) -> Key:
    by_severity = table("reviewer_misses")[severities].to_numpy().T
    issues = by_severity.sum(axis=0)
    chances = subset_distribution(issues, reviewers)
    return chances[-1], {
        "this multiplies one reviewer's miss rate, as if they were independent.": (
            mean_rate(issues) ** reviewers
        ),
        "this is the share that all twelve missed. A smaller team misses others too.": (
            issues[-1] / issues.sum()
        ),
        "this can pick the same reviewer twice, but a team has different ones.": (
            np.average(np.linspace(0, 1, len(issues)) ** reviewers, weights=issues)
        ),
        "this averages the severities' shares. Add up their counts first.": (
            np.mean([subset_distribution(each, reviewers)[-1] for each in by_severity])
        ),
        "this is a number of issues. Divide by how many there are of these severities.": (
            chances[-1] * issues.sum()
        ),
        "this is the chance that nobody misses the issue. You want the other end.": chances[0],
    }
