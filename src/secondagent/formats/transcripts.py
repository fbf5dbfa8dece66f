"""The steps of a run that was saved as plain text."""

import re
from collections.abc import Iterator

from secondagent.formats.messages import NOBODY, Step, as_text

MOST_STEPS = 20_000
_FENCE = "```"
_SPEAKER = re.compile(
    r"""(?:\[?\d[\d:.,/TZ +-]{3,30}\]?[ ])?          # a time stamp
        (?:\*\*|\[)?(?P<name>[^\W\d][\w.-]{0,39}(?:[ ][\w.-]{1,20}){0,3})\]?
        (?:[ ]\([^()]{1,60}\)|[ ]?->[ ]?[\w ]{1,40})?  # to whom
        (?:\*\*)?[ ]?:(?:\*\*)?(?:\s|$)""",
    re.VERBOSE,
)
# Words that open a line with a colon inside somebody's message.
_HEADING = re.compile(
    r"note|warning|.*error|\w*exception|traceback|thought|action( input)?|observation|output"
    r"|result|example|.*answer|summary|total|step \d+|exitcode|code output|else|try",
    re.IGNORECASE,
)
_ROLE = re.compile(r".*(er|or|ist|yst|ant|agent|bot|lead|expert|critic|judge|team|architect|\d)")
_GRAMMAR = re.compile(r"\b(a|an|the|is|are|was|it|this|that|to|in|for|as|my|our|your|I|we)\b", re.I)


def check_length(steps: int) -> None:
    if steps > MOST_STEPS:
        raise ValueError(f"it has over {MOST_STEPS:,} steps; cut out the part you want")


def _speaker(line: str) -> re.Match[str] | None:
    found = _SPEAKER.match(line.replace("\N{NO-BREAK SPACE}", " "))
    if not found or _HEADING.fullmatch(found["name"]):
        return None
    # "Senior code reviewer:" is a name, but "Here it is:" and "Three tests fail:" are sentences.
    words = found["name"].split()
    if not any(word.islower() for word in words[1:]):
        return found
    short = len(words) == 2 and line[found.end() :].strip()
    role = _ROLE.fullmatch(words[-1]) or not words[-1].islower()
    return found if (short or role) and not _GRAMMAR.search(found["name"]) else None


def _turns(text: str) -> Iterator[tuple[str, int, int]]:
    """Each speaker, with where the prefix starts and ends."""
    # AG2 heads every message with "Coder (to Reviewer):", so no other line there is a speaker.
    heading = " (to " if re.match(r"\s*[\w .-]{1,80} \(to [\w .-]{1,80}\):\n", text) else ""
    unpaired, code_ends, speakers = text.count(_FENCE) % 2, 0, set()
    for line in re.finditer(rf"^.*(?::|{_FENCE}).*", text, re.MULTILINE):
        if line.start() < code_ends:
            continue
        if (found := _speaker(line[0])) and heading in found[0]:
            speakers.add(found["name"])
            yield found["name"], line.start(), line.start() + found.end()
        if line[0].count(_FENCE) % 2:
            # Output that was cut short leaves its fence open. The next fence, if there is one,
            # then names a language or lies beyond somebody else's turn.
            close = text.find(_FENCE, line.end())
            prefixes = map(_SPEAKER.match, text[line.end() : max(close, 0)].split("\n", MOST_STEPS))
            if unpaired and any(prefix and prefix["name"] in speakers for prefix in prefixes):
                unpaired = False
            elif close >= 0 and not text[close + 3 : close + 4].isalpha():
                code_ends = close + 3


def steps_from_text(text: str) -> list[Step]:
    """A step for each `Speaker:` prefix or, without those, each paragraph or else each line."""
    text, turns = as_text(text), [(NOBODY, 0, 0)]
    for turn in _turns(text):
        check_length(len(turns))
        turns.append(turn)
    ends = [*(start for _, start, _ in turns[1:]), len(text)]
    spoken = [(agent, text[at:end]) for (agent, _, at), end in zip(turns, ends, strict=True)]
    # One prefix in the middle of a text is more likely a heading than a speaker.
    if len(turns) == 1 or (len(turns) == 2 and spoken[0][1].strip()):
        paragraphs = re.split(r"\n\s*\n", text.strip(), maxsplit=MOST_STEPS)
        pieces = paragraphs if len(paragraphs) > 1 else text.strip().split("\n", MOST_STEPS)
        spoken = [(NOBODY, piece) for piece in pieces]
    return [Step(agent, "say", words.strip()) for agent, words in spoken if words.strip()]
