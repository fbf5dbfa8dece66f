"""Rules in plain code for four of MAST's modes. What they find is a lead, and not a verdict."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from secondagent.formats.messages import Step
from secondagent.formats.tool_kinds import KINDS

Found: TypeAlias = tuple[int, str] | None  # the step, and why

_PEOPLE = {"user", "human"}
_OUTSIDERS = {*_PEOPLE, "system", "developer"}
_SHORTEST_REPEAT = 80  # characters; saying "OK" twice redoes no work
_LONG_RUN = 8  # tool calls
_POLL = re.compile(r"[^(]*(wait|poll|sleep|stdin|status|todo|plan)", re.I)
_HAND_OVER = re.compile(
    r"agent|worker|delegate|^task$|^ask_|expert|specialist|assistant|analyst|research|review"
    r"|writer|coder|critic",
    re.I,
)
_DELIVERY = re.compile(
    r"[^(]*(send|post|notify|commit|push|merge|publish)"
    r"|.{0,200}\b(git (add|commit|push|merge)|gh pr)",
    re.I,
)
_LAST_WORD = re.compile(r"[^(]*(submit|final|finish|answer|done|complete|output)", re.I)
_LIMIT = re.compile(
    r"max(imum)?[ _]?(number of )?(turn|round|step|iteration|message|time)s?\W{0,3}[\w() ]{0,20}"
    r"(reached|exceeded)|(recursion|iteration|turn|step|request|message)[ _]limit"
    r"[\w ]{0,20}(reached|exceeded)|reached (the )?max\w* (number of )?(turn|round|step|iteration)"
    r"|stopped due to (iteration limit|max)|error_max_turns|GraphRecursionError|UsageLimitExceeded",
    re.I,
)
_FACT = re.compile(r"\d+(?:\.\d+)?|[^\W\d]{4,}")


class Lead(NamedTuple):
    mode: str
    step: int  # from 1
    why: str


def _speaker(step: Step) -> str:
    """Magentic-One writes whom it addresses after its name, in brackets."""
    return step.agent.partition(" (")[0]


def _from_outside(step: Step) -> bool:
    return step.agent.lower() in _OUTSIDERS


def repetition(steps: Sequence[Step]) -> Found:
    """The same change again or, with no change in between, the same look or long message."""
    changes: dict[tuple[str, str], int] = {}
    since_change: dict[tuple[str, str], int] = {}
    own: list[int] = []
    for number, step in enumerate(steps, 1):
        if step.agent.lower() in _PEOPLE:
            changes, since_change = {}, {}  # a new request may need the old work again
        if _from_outside(step):
            continue
        # An agent that is stuck gives one reply to every nudge, however short that reply is.
        own.append(number)
        if step.action == "say" and [steps[n - 1] for n in own[-3:]] == [step] * 3:
            return number, f"The same message as at steps {own[-3]} and {own[-2]}."
        if step.action == "write":
            # Paying twice is a repeat even though the second receipt has another number.
            key, what = (step.text, ""), "change"
        elif step.action in KINDS and not _POLL.match(step.text):
            key, what = (step.text, step.result), "call, with the same result,"
        elif step.action == "say" and len(step.text) >= _SHORTEST_REPEAT:
            key, what = (step.text, step.agent), "message"
        else:
            continue
        if first := changes.get(key) or since_change.get(key):
            return number, f"The same {what} as at step {first}."
        if step.action == "write" and not _DELIVERY.match(step.text):
            changes[key], since_change = number, {}
        else:
            since_change[key] = number
    return None


def overrun(steps: Sequence[Step]) -> Found:
    """The run's end speaks of a limit, or a long run breaks off among its tool calls."""
    last = steps[-1]
    if said := _LIMIT.search(f"{last.text[:500]}\n{last.result[:500]}"):
        return len(steps), f"The run ends with “{said[0]}”."
    calls = sum(step.action in KINDS for step in steps)
    if calls >= _LONG_RUN and last.action in KINDS and not _LAST_WORD.match(last.text):
        return len(steps), f"The run breaks off after {calls:,} tool calls, with no last word."
    return None


def _facts(text: str) -> list[str]:
    return _FACT.findall(re.sub(r"(?<=\d),(?=\d{3})", "", text.casefold()))


def _reports(steps: Sequence[Step]) -> Iterator[tuple[int, str]]:
    """What workers gave back to the lead, who has the last word: by a tool, or in a message."""
    team = [_speaker(step) for step in steps if not _from_outside(step)]
    names = {name.partition(" #")[0] for name in team}
    asked = False
    for index, step in enumerate(steps[:-1]):
        if _from_outside(step):
            continue
        if _speaker(step) == team[-1]:
            asked = True
            tool, bracket, _ = step.text.partition("(")
            # An error that no worker's steps follow is the tool's own, as for bad arguments.
            refused = step.result.startswith("Error") and _speaker(steps[index + 1]) == team[-1]
            hands_over = bracket and (tool in names or _HAND_OVER.search(tool))
            if step.result and hands_over and not refused:
                yield index, step.result
        elif asked and step.action == "say" and _speaker(steps[index + 1]) != _speaker(step):
            yield index, step.text


def unused_result(steps: Sequence[Step]) -> Found:
    """A worker brings new words or numbers, and no other agent uses any of them afterwards."""
    if not (reports := list(_reports(steps))):
        return None
    first_uses: dict[str, dict[str, int]] = {}  # of each fact, by each agent
    for index, step in enumerate(steps):
        for fact in set(_facts(step.text)):
            first_uses.setdefault(fact, {}).setdefault(_speaker(step), index)
    unused, numbers, by_text = [], {}, {}
    for index, text in reports:
        agent, new, used = _speaker(steps[index]), [], False
        for fact in dict.fromkeys(_facts(text)):
            uses = first_uses.get(fact, {})
            # Only its caller sees a tool's output, while a message is for the others.
            by_others = (at for who, at in uses.items() if who != agent)
            first = uses.get(agent) if steps[index].result else next(by_others, None)
            if first is None or first > index:
                new.append(fact)
                used |= first is not None
        if digits := [fact for fact in new if fact[0].isdigit()]:
            numbers[index] = by_text[text] = float(digits[-1])
        if not used and (digits or len(new) >= 4):
            unused.append(index)
    # Numbers that were added up are used though none is quoted. The total shows one left out.
    later = (fact for step in steps[max(numbers, default=0) + 1 :] for fact in _facts(step.text))
    answer = {round(float(fact), 6) for fact in later if fact[0].isdigit()}
    total = sum(by_text.values())  # a log may hold a reply twice, as speech and as a tool's output
    if round(total, 6) in answer:
        unused = [index for index in unused if index not in numbers]
    unused.sort(key=lambda index: round(total - numbers.get(index, 0), 6) not in answer)
    return (unused[0] + 1, "Nothing new in this result shows up afterwards.") if unused else None


def unchecked_change(steps: Sequence[Step]) -> Found:
    """No check follows the last change. Handing the work over, as by a commit, is no change."""
    for number, step in reversed([*enumerate(steps, 1)]):
        if step.action == "check":
            break
        if step.action == "write" and not _DELIVERY.match(step.text):
            return number, "No check follows this change, which is the last."
    return None


DETECTORS: dict[str, Callable[[Sequence[Step]], Found]] = {
    "1.3": repetition,
    "1.5": overrun,
    "2.5": unused_result,
    "3.2": unchecked_change,
}


def find_leads(steps: Sequence[Step], limit: str = "") -> tuple[Lead, ...]:
    """At most one lead for each mode, in the order of the run. `limit` is one known to end it."""
    found = {mode: detector(steps) for mode, detector in DETECTORS.items()}
    if limit:
        found["1.5"] = len(steps), f"The run was stopped by a limit ({limit})."
    leads = (Lead(mode, *where) for mode, where in found.items() if where)
    return tuple(sorted(leads, key=lambda lead: lead.step))
