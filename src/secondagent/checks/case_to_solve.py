"""Checks for lesson 14. This file gives the case's findings away, and its messages must not."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from secondagent.checks.exercise import Key, exercise, same

_MIXED = "this mixes the two systems' runs. Look at the orchestrator's alone."


@dataclass(frozen=True)
class _Name:
    right: str
    otherwise: str
    nudges: Mapping[str, str]

    def judge(self, got: Any) -> bool | str:
        name = str(got).strip().casefold()
        if self.right[0].isdigit():
            name = name.partition(" ")[0]  # a mode's code may come with its title
        return name == self.right or self.nudges.get(name, self.otherwise)


@dataclass(frozen=True)
class _Figure:
    right: float
    slack: float  # wide enough for rounding, and for every sound way to work it out
    otherwise: str
    nudges: Mapping[float, str]

    def judge(self, got: Any) -> bool | str:
        if not isinstance(got, Real):
            return f"the figure should be one number, and this is of type {type(got).__name__}."
        if abs(float(got) - self.right) <= self.slack:
            return True
        for wrong, nudge in self.nudges.items():
            if same(got, wrong, tolerance=0.12):
                return nudge
        if abs(self.right) < 1 and abs(float(got)) >= 1:
            return "this looks like a percentage. Return a share, such as 0.25 for 25%."
        return self.otherwise


def _judge_parts(got: Any, parts: list[_Name | _Figure]) -> bool | str:
    """The answer is one part, or a tuple of them, and the first wrong part gets its nudge."""
    given = got if len(parts) > 1 else [got]
    if not isinstance(given, tuple | list) or len(given) != len(parts):
        return "return two things, as the docstring says: a name in quotes, then a number."
    verdicts = (part.judge(each) for part, each in zip(parts, given, strict=True))
    return next((verdict for verdict in verdicts if verdict is not True), True)


_finding = exercise((), accepts=_judge_parts, reveal=False)


@_finding
def change_in_failures() -> Key:
    figure = _Figure(
        0.21,
        0.02,
        "that is not what the graded runs suggest. Which of them bear on this question?",
        {
            -0.045: "this is the dashboard's gap. What must be true for it to be fair?",
            0.045: "this is the size of the dashboard's gap. Is that comparison fair?",
            -0.21: "mind the sign: subtract the orchestrator's rate from one agent's.",
            0.35: "this is one system's failure rate. The question asks for the change.",
            -0.105: "this sets one kind of work against another. Compare like with like.",
        },
    )
    return [figure], {}


@_finding
def commonest_mode() -> Key:
    name = _Name(
        "2.5",
        'count the orchestrator\'s runs with each mode, and give a code such as "1.1".',
        {"3.2": "another is more common in the orchestrator. Did you count both systems?"},
    )
    figure = _Figure(
        0.01,
        0.011,
        "the mode is right. Take the failure rate with it, less the rate without it.",
        {
            0.146: "this is how often those runs fail. How often do the others?",
            0.61: "this says how common the mode is, and not what difference it makes.",
            0.044: _MIXED,
            1.08: "subtract one share from the other. This is a ratio, or in percent.",
        },
    )
    return [name, figure], {}


@_finding
def mode_to_fix() -> Key:
    name = _Name(
        "1.3",
        'give the code of a mode that is flagged in the orchestrator\'s runs, such as "1.1".',
        {
            "2.5": "many failed runs have this mode. How many of the runs that passed have it?",
            "1.5": "these runs do fail. How many failures would go if you cured them all?",
            "3.2": "that sounds dangerous, but do these runs fail more often than the others?",
        },
    )
    figure = _Figure(
        0.62,
        0.025,
        "the mode is right. Divide its failed runs by all the orchestrator's failed runs.",
        {
            0.885: "this is the share of its runs that fail. Turn the question round.",
            0.095: "this is a share of all runs. Count among the failed ones only.",
            0.23: _MIXED,
        },
    )
    return [name, figure], {}


@_finding
def harmful_tool() -> Key:
    name = _Name(
        "refund",
        "give one tool's name as the traces spell it, without its arguments. Read a few of "
        "the runs that have the mode, from the top.",
        {
            "delegate": "that hands work over. Which call then changes something?",
            "payments": "that is an agent. Which tool does it call?",
            "search_claims": "that call only looks, and is for a new page each time.",
            "verify_receipt": "a better check might notice the harm. Which call does it?",
            "read_contract": "some runs do go wrong there, but is it what these runs share?",
        },
    )
    figure = _Figure(
        15_343,
        350,
        "the tool is right. For every run with the mode, take the gap between `paid` and "
        "`due`, and add them up.",
        {
            32_000.0: "this is all that they paid, and some of it was due.",
            630.0: "this is for one run. The question asks for the total.",
        },
    )
    return [name, figure], {}


@_finding
def biggest_spender() -> Key:
    name = _Name(
        "history",
        "add up the dollars for each agent's name, over all the orchestrator's runs.",
        {
            "lead": "it has the dearest model, but a bill is price times quantity.",
            "worker": "that is a role, which several agents share. Which of them?",
            "terms": "it reads a long document, but how many times is that sent?",
            "claims": _MIXED,
        },
    )
    figure = _Figure(
        0.81,
        0.02,
        "the agent is right. Divide its dollars, and not its tokens, by those of all the "
        "orchestrator's runs.",
        {
            0.6: _MIXED,
            0.32: "this is its share of the calls, and calls differ in size.",
            47.0: "these are its dollars. What share of the orchestrator's bill are they?",
        },
    )
    return [name, figure], {}


@_finding
def system_to_run() -> Key:
    name = _Name(
        "orchestrator",
        'choose "orchestrator" or "one agent". A design with no runs can earn only a trial.',
        {"one agent": "count wrong payments as well as tokens, on the work that would move."},
    )
    figure = _Figure(
        25_000,
        4_000,
        "the system is right. Take the gap in total cost for one claim, at the likely values "
        "in stakes.toml, times the claims in a month.",
        {8.3: "this is for one claim. How many are there in a month?"},
    )
    return [name, figure], {}
