"""Checks for lesson 09."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from secondagent.checks.exercise import Key, exercise
from secondagent.readers.course import table
from secondagent.readers.traces import Step

# For each trace: its mode, and a nudge for each tempting wrong one.
_MODES = {
    "x1": ("1.2", {"1.1": "the task was done as asked. Was it done by the right agent?"}),
    "x2": (
        "2.6",
        {
            "1.1": "the task left the choice open. Whose conclusion does step 5 contradict?",
            "2.5": "no other agent's message was passed over. Compare step 5 with step 4.",
            "3.2": "label a fault where it began, which is before anything was checked.",
            "3.3": "label a fault where it began, which is before anything was checked.",
        },
    ),
    "x3": (
        "3.3",
        {
            "3.2": "the right property was tested. What about the verdict?",
            "1.1": "the task was broken, but a more exact mode says why.",
            "2.6": "the Judge acted on what it believed. Was the belief right?",
        },
    ),
    "x4": (
        "2.5",
        {
            "2.4": "the fact was sent. What happened to it next?",
            "1.4": "the Writer never used the fact, so it did not have it and then lose it.",
            "2.2": "there was nothing to ask: the Writer had been told.",
        },
    ),
    "x5": (
        "2.4",
        {
            "2.2": "the Coder did ask, in step 1. Was it answered in full?",
            "2.5": "the Coder cannot see the Reader's tool output, only its messages.",
            "3.2": "better tests might have caught it, but label a fault where it began.",
        },
    ),
    "x6": (
        "1.4",
        {
            "2.5": "the message did have an effect, twice. What changed after that?",
            "2.6": "step 7 does just what step 6 concluded. Why was that conclusion wrong?",
            "2.4": "People sent the fact in step 1.",
        },
    ),
}


def _judge_label(got: Any, wanted: str, trace_id: str) -> bool | str:
    code, modes = str(got).strip().partition(" ")[0], table("mast_modes")
    if code not in modes.index:
        return 'return the code of one mode, such as "1.5".'
    definition = f"{code} means: {modes.definition[code]} Which step would show that?"
    return code == wanted or _MODES[trace_id][1].get(code, definition)


@exercise(("x1",), ("x2",), ("x3",), accepts=_judge_label, reveal=False)
def mode_of(trace_id: str) -> Key:
    return _MODES[trace_id][0], {}


@exercise(("x4",), ("x5",), ("x6",), accepts=_judge_label, reveal=False)
def lost_fact(trace_id: str) -> Key:
    return _MODES[trace_id][0], {}


def _run(*lines: str) -> tuple[list[Step]]:
    """A case from lines such as "Ann read a.py"."""
    return ([Step(*line.split(" ", 2)) for line in lines],)


@exercise(
    _run("Ann write a.py", "Ann finish Done"),
    _run("Ann read a.py", "Ann finish Done"),
    _run("Ann write a.py", "Bo check pytest", "Ann finish Done"),
    _run("Bo check pytest", "Ann write a.py", "Ann finish Done"),
    _run("Ann write a.py", "Bo check pytest", "Ann write b.py", "Ann finish Done"),
    _run("Ann write a.py", "Bo check pytest", "Bo say Green", "Ann finish Done"),
    _run("Ann write a.py", "Bo say Looks fine", "Ann finish Done"),
    _run("Ann write a.py", "Bo read a.py", "Bo say Looks fine", "Ann finish Done"),
)
def finishes_unverified(steps: list[Step]) -> Key:
    actions = [step.action for step in steps]
    right = [action for action in actions if action in ("write", "check")][-1:] == ["write"]
    return right, {
        "this accepts any check, but one that ran before the last write proves nothing.": (
            "write" in actions and "check" not in actions
        ),
        "this asks only whether there is a check, and not when it ran or what was written.": (
            "check" not in actions
        ),
        "this is the wrong way round: return True when a write is left unchecked.": not right,
        "a run that wrote nothing has nothing to verify.": right or "write" not in actions,
        "reading a change is not checking it: only a check clears a write.": (
            right and "read" not in actions
        ),
        "this looks only at the last step before the finish, but talk may come in between.": (
            actions[-2] == "write"
        ),
    }


def _repeats(steps: Sequence[Step], reset_by: str = "write") -> bool:
    seen: set[tuple[str, str]] = set()
    for step in steps:
        if step.action in ("read", "write", "check"):
            if (step.action, step.text) in seen:
                return True
            if step.action == reset_by:
                seen = {call for call in seen if call[0] == "write"}
            seen.add((step.action, step.text))
    return False


@exercise(
    _run("Ann read a.py", "Ann read a.py"),
    _run("Ann read a.py", "Ann read b.py"),
    _run("Ann read a.py", "Bo read a.py"),
    _run("Ann say OK", "Ann say OK"),
    _run("Ann read a.py", "Ann write a.py"),
    _run("Bo check pytest", "Bo read a.py", "Bo check pytest"),
    _run("Bo check pytest", "Ann write a.py", "Bo check pytest"),
    _run("Ann write send_mail", "Ann write a.py", "Ann write send_mail"),
)
def repeats_a_step(steps: list[Step]) -> Key:
    right, actions = _repeats(steps), [step.action for step in steps]
    return right, {
        "reading or checking again after a write is not a repeat: something has changed.": (
            _repeats(steps, reset_by="")
        ),
        "this looks only at neighbouring steps, but a repeat can come later.": (
            any(map(_repeats, pairwise(steps)))
        ),
        "work done again by another agent is a repeat too.": (
            right and len({step.agent for step in steps}) == 1
        ),
        "only tool calls count. Saying the same thing twice redoes no work.": (
            right or actions.count("say") > 1
        ),
        "a write clears the record of reads and checks, but a repeated write always counts.": (
            right and "write" not in actions
        ),
    }
