"""Checks for lesson 08."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from secondagent.checks.exercise import Key, exercise, same
from secondagent.readers.course import table


@exercise((0.25, 2), (0.9, 1), (0.5, 3), (0.9, 5), (0.1, 20), tolerance=1e-3)
def reliability_needed(target: float, steps: int) -> Key:
    return target ** (1 / steps), {
        "this is the chance for the whole chain if each step had the target. Work backwards.": (
            target**steps
        ),
        "this shares out the failures by adding them, which is close only if they are rare.": (
            1 - (1 - target) / steps
        ),
        "the steps' chances are multiplied together, so dividing does not undo that.": (
            target / steps
        ),
    }


def _judge_rounds(
    got: Any, wanted: int, window: int, brief: int, workers: int, summary: int
) -> bool | str:
    room = (window - brief) / (workers * summary)
    if room % 1 and any(same(got, too_many, 1e-9) for too_many in (room, math.ceil(room))):
        return "a round that only partly fits does not count: round down."
    return same(got, wanted, 0)


@exercise(
    (1_000, 300, 2, 100),
    (1_000, 200, 4, 100),
    (1_000, 1_200, 2, 50),
    (200_000, 10_000, 4, 1_500),
    (200_000, 28_000, 6, 8_000),
    accepts=_judge_rounds,
)
def rounds_that_fit(window: int, brief: int, workers: int, summary: int) -> Key:
    room, each = window - brief, workers * summary
    return max(0, room // each), {
        "this leaves no room for the lead's own brief.": window // each,
        "a round brings one summary from every worker.": max(0, room // summary),
        "a round that fills the window exactly does fit.": max(0, (room - 1) // each),
        "if the brief alone is too large, the answer is 0.": room // each,
        "the lead holds its brief once, however many rounds there are.": window // (brief + each),
    }


_RANK = ["unchecked", "assumed", "derived", "verified"].index
_REPORT = {
    "logs": ("verified", []),
    "units": ("assumed", []),
    "rumour": ("unchecked", []),
    "peak": ("derived", ["logs"]),
    "rate": ("derived", ["logs", "units"]),
    "plan": ("derived", ["peak", "rate"]),
    "cost": ("assumed", ["logs"]),
    "date": ("derived", ["units", "rumour"]),
}


@exercise(
    ({"a": ("verified", [])}, "a"),
    ({"a": ("assumed", []), "b": ("derived", ["a"])}, "b"),
    *((_REPORT, name) for name in ("peak", "cost", "date", "plan")),
)
def real_confidence(claims: Mapping[str, tuple[str, Sequence[str]]], name: str) -> Key:
    def with_supports(name: str) -> list[str]:
        return [name, *(each for support in claims[name][1] for each in with_supports(support))]

    own, rests_on = claims[name]
    beneath = [claims[each] for each in with_supports(name)]
    labels = [label for label, _ in beneath]
    right = min(labels, key=_RANK)
    return right, {
        "this is the claim's own label, whatever it rests on.": own,
        "this looks only one step down, but those claims rest on others in turn.": (
            min([own, *(claims[support][0] for support in rests_on)], key=_RANK)
        ),
        "a claim's own label counts too, even if it rests on others.": (
            min((label for label, supports in beneath if not supports), key=_RANK)
        ),
        "return the label itself, and not its place in LEVELS.": _RANK(right),
        "this compares the labels alphabetically. Use their places in LEVELS.": min(labels),
        "this takes the strongest label, and a claim is as weak as its weakest support.": (
            max(labels, key=_RANK)
        ),
        "this looks at every claim in the report, even those that this one does not rest on.": (
            min((label for label, _ in claims.values()), key=_RANK)
        ),
    }


@exercise(
    (0.5, 1, 0, 1), (0.5, 0.5, 0, 1), (0.3, 0.8, 0.2, 0), (0.4, 0.6, 0.3, 1), (0.6, 0.7, 0.2, 4)
)
def wrong_after_loop(wrong: float, catch: float, false_alarm: float, rounds: int) -> Key:
    def goes_out(sent_back: float, rounds: int) -> float:
        reviewed = sum(sent_back**earlier for earlier in range(rounds))
        return reviewed * wrong * (1 - catch) + sent_back**rounds * wrong

    sent_back = wrong * catch + (1 - wrong) * false_alarm
    right = goes_out(sent_back, rounds)
    return right, {
        "this forgets the last draft, which goes out unreviewed and may be wrong.": (
            right - sent_back**rounds * wrong
        ),
        "this ignores false alarms: a right draft that is sent back may return wrong.": (
            goes_out(wrong * catch, rounds)
        ),
        "this lets the reviewer send the work back once too often.": goes_out(
            sent_back, rounds + 1
        ),
        "this assumes that a caught mistake is always put right, but a new draft can fail.": (
            wrong * (1 - catch) ** rounds
        ),
    }


@exercise(
    (["a", "b"], [("a", "b")]),
    ([*"abcd"], [("a", "c"), ("b", "d")]),
    ([*"abcd"], [("a", "b"), ("c", "a"), ("b", "c")]),
    ([*"abcdef"], [(a, b) for a, b in ("ac", "ce", "ea", "bd", "df", "fb", "ab")]),
    ([*"abcdef"], [*combinations("abcdef", 2)]),
)
def fewest_crossings(parts: list[str], links: list[tuple[str, str]]) -> Key:
    def crossings(group: Sequence[str]) -> int:
        return sum((a in group) != (b in group) for a, b in links)

    halves = list(combinations(parts, len(parts) // 2))
    return min(map(crossings, halves)), {
        "this tries only one split, the first half of the list against the second.": (
            crossings(halves[0])
        ),
        "this allows uneven splits, but each agent must take half of the parts.": (
            min(crossings(group) for n in range(1, len(parts)) for group in combinations(parts, n))
        ),
        "this counts the links that leave a group in one direction only. Count both.": (
            min(sum(a in half and b not in half for a, b in links) for half in halves)
        ),
        "this finds the worst split, and you want the best.": max(map(crossings, halves)),
    }


@exercise((False,), (True,), tolerance=0.012, reveal=False)
def caid_gain(capped: bool) -> Key:
    groups = table("caid_groups")
    chosen, others = groups[groups.capped == capped], groups[groups.capped != capped]
    right = np.average(chosen.gain, weights=chosen.runs)
    return right, {
        "this counts a group of 4 runs for as much as one of 24. Weigh each by its runs.": (
            chosen.gain.mean()
        ),
        "several models ran each task. Weigh the groups by `runs`, and not by `tasks`.": (
            np.average(chosen.gain, weights=chosen.tasks)
        ),
        "this is the gain over all the runs. Keep those whose `capped` is the one given.": (
            np.average(groups.gain, weights=groups.runs)
        ),
        "this is the gain in the other runs: `capped` is True where the agent ran out.": (
            np.average(others.gain, weights=others.runs)
        ),
        "this divides by one agent's score. Return the difference between the scores.": (
            right / np.average(chosen.solo_score, weights=chosen.runs)
        ),
    }
