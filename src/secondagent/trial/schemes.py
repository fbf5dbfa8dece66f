"""The schemes and their equal-spend baselines. They see a task's brief and never its key."""

import re
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from secondagent.formats.trial_file import Call, Messages
from secondagent.readers.trials import REVIEWER, SELECTOR, VERIFIER, VOTE
from secondagent.trial.answers import labelled, without_thinking
from secondagent.trial.tasks import Brief

# Makes the call for a named step, or returns the recorded one, so schemes share their drafts.
Ask = Callable[[str, Messages], Awaitable[Call]]

# Bounds a baseline's calls where drafts are tiny beside a review, so that a plan can be stated.
MOST_DRAFTS = 16
# A verdict within this many characters of the start is the reviewer's direct answer.
OPENING = 30

REVIEW = (
    "Task:\n{prompt}\n\nSubmission:\n{draft}\n\n"
    "You are the reviewer. Do you approve or reject the submission, and why?"
)
REVISE = "A reviewer said: {review}\nWrite your reply again, corrected."
SELECT = "{prompt}\n\n{drafts}\n\nWhich reply is best? Give only its number."
RETRY = "A check failed: {complaints}\nWrite your reply again, corrected."
PROMPTS = (REVIEW, REVISE, SELECT, RETRY)


@dataclass(frozen=True)
class Attempt:
    """The calls that a system paid for, and the one whose reply it hands in."""

    calls: list[Call]
    chosen: Call
    verdict: str | None = None

    @property
    def tokens(self) -> int:
        return sum(call.tokens for call in self.calls)


class Schemes:
    """The ways to answer one task. Each scheme is the method of its name."""

    def __init__(self, brief: Brief, ask: Ask, team: int) -> None:
        self._brief, self._ask, self._team = brief, ask, team

    async def draft(self, number: int) -> Call:
        return await self._ask(f"draft {number}", _user(self._brief.prompt))

    async def reviewer(self) -> Attempt:
        """A reviewer with a clean context reads the draft. Unless it approves, it is revised."""
        first = await self.draft(1)
        request = REVIEW.format(prompt=self._brief.prompt, draft=_text(first))
        review = await self._ask("review", _user(request))
        if (verdict := verdict_of(_text(review))) == "approved":
            return Attempt([first, review], first, verdict)
        revision = await self._follow_up("revision", first, REVISE.format(review=_text(review)))
        return Attempt([first, review, revision], revision, verdict)

    async def selector(self) -> Attempt:
        """The model picks one of several drafts. If it names none, the first stands."""
        drafts = [await self.draft(number + 1) for number in range(self._team)]
        listing = "\n\n".join(f"Reply {n}:\n{_text(call)}" for n, call in enumerate(drafts, 1))
        request = SELECT.format(prompt=self._brief.prompt, drafts=listing)
        selection = await self._ask("selection", _user(request))
        choice = choice_of(_text(selection), self._team)
        verdict = "chose" if choice else "unclear"
        return Attempt([*drafts, selection], drafts[(choice or 1) - 1], verdict)

    async def vote(self) -> Attempt:
        return self._commonest([await self.draft(number + 1) for number in range(self._team)])

    async def verifier(self) -> Attempt:
        """The writer is told what the code found wrong, for up to `team` tries. The last stands."""
        calls = [await self.draft(1)]
        while len(calls) < self._team and (found := self.complaints(calls[-1])):
            request = RETRY.format(complaints=" ".join(found))
            calls.append(await self._follow_up(f"retry {len(calls)}", calls[-1], request))
        return Attempt(calls, calls[-1])

    async def baseline(self, scheme: str, budget: int) -> Attempt:
        """One agent, given the tokens that the scheme spent on this task, to spend on fresh drafts.

        It votes where answers are comparable. Where they are not, and against the verifier scheme,
        it stops at the first draft that the verifier accepts, and falls back on the vote.
        """
        verifying = self._brief.verifier and (scheme == VERIFIER or not self._brief.comparable)
        drafts = [await self.draft(1)]
        while not verifying or self.complaints(drafts[-1]):
            left = budget - sum(call.tokens for call in drafts)
            has_room = left > drafts[0].prompt_tokens and len(drafts) < MOST_DRAFTS
            if not has_room or (another := await self.draft(len(drafts) + 1)).tokens > left:
                return self._commonest(drafts)
            drafts.append(another)
        return Attempt(drafts, drafts[-1])

    def handed_in(self, call: Call) -> str:
        """A reply cut off before the label that it was asked for is reasoning, and no answer."""
        unfinished = call.cut_off and self._brief.asks_for_label and not labelled(_text(call))
        return "" if unfinished else _text(call)

    def complaints(self, call: Call) -> list[str]:
        if reply := self.handed_in(call):
            return self._brief.complaints(reply)
        return ["The reply ended before it gave an answer."]

    async def _follow_up(self, step: str, draft: Call, request: str) -> Call:
        # Servers refuse an empty message.
        earlier = {"role": "assistant", "content": _text(draft) or "(no reply)"}
        return await self._ask(step, [*_user(self._brief.prompt), earlier, *_user(request)])

    def _commonest(self, drafts: list[Call]) -> Attempt:
        """The first draft with the most votes. A draft with no answer casts none."""
        answers = [self._brief.answer(self.handed_in(call)) for call in drafts]
        votes = Counter(answer for answer in answers if answer)
        return Attempt(drafts, drafts[answers.index(max(answers, key=lambda each: votes[each]))])


def _text(call: Call) -> str:
    return without_thinking(call.reply)


def _user(content: str) -> Messages:
    return [{"role": "user", "content": content}]


def verdict_of(review: str) -> str:
    """Approved, rejected or unclear: the verdict that opens the review, or else its last."""
    words = re.sub(r"approved? or reject(ed)?", "", review.casefold().replace("’", "'"))
    found = list(re.finditer(r"((?:not|n't) (?:be )?|dis)?(approve|reject)(?:e?d|s)?\b", words))
    if not found:
        return "unclear"
    negated, word = found[0 if found[0].start() < OPENING else -1].groups()
    return "approved" if (word == "approve") != bool(negated) else "rejected"


def choice_of(selection: str, team: int) -> int | None:
    """The draft that a selection names, by a bare number or as "Reply 2"; None if unclear."""
    bare = re.match(r"\W*(\d{1,2})\W*(?:\n|$)", selection)
    named = (
        [bare[1]]
        if bare
        else re.findall(r"(?i)\b(?:reply|answer|option|best:)\W{0,3}(\d{1,2})\b", selection)
    )
    return int(named[0]) if len(set(named)) == 1 and 1 <= int(named[0]) <= team else None


def calls_per_task(schemes: tuple[str, ...], repeats: int, team: int) -> tuple[int, int]:
    """The fewest and the most calls that a task can need, baselines included."""
    drafts = max(repeats, team if {SELECTOR, VOTE} & set(schemes) else 1)
    fewest = drafts + (REVIEWER in schemes) + (SELECTOR in schemes)
    # A vote's baseline can afford exactly the vote's own drafts.
    most = max(drafts, MOST_DRAFTS) if set(schemes) - {VOTE} else drafts
    extra = {REVIEWER: 2, SELECTOR: 1, VOTE: 0, VERIFIER: team - 1}
    return fewest, most + sum(extra[scheme] for scheme in schemes)
