"""The writing family: a short notice with requirements that code can check.

The verifier reads the requirements back from the prompt. Nothing else is graded, so here it
agrees with the grade by construction, and nobody judges whether the notice is any good.
"""

import random
import re
from collections.abc import Callable

from secondagent.trial.answers import plain_text
from secondagent.trial.tasks import Brief, Task

FAMILY = "writing"
PLACES = ("library", "pool", "bakery", "museum", "gym", "market", "cinema", "clinic", "garden")
EVENTS = ("closing early", "reopening", "moving", "hiring", "holding a sale", "being repaired")
DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
KEYWORDS = ("sorry", "thanks", "welcome", "visitors", "staff", "weather", "friends", "noon")
OPENINGS = ("Please", "Attention", "Dear", "Remember", "Hello", "Note")
ENDINGS = ("soon", "today", "everyone", "again", "here")
BANNED = ("will", "our", "is", "we", "and", "for")


def _words(text: str) -> list[str]:
    return re.findall(r"\w+(?:['-]\w+)*", text.replace("’", "'").casefold())


# Each requirement as the prompt words it, and its test of a text given the words in its gaps.
RULES: dict[str, Callable[..., bool]] = {
    "Use {} to {} words.": lambda text, least, most: int(least) <= len(_words(text)) <= int(most),
    'Include the word "{}".': lambda text, word: word.casefold() in _words(text),
    'Start with the word "{}".': lambda text, word: _words(text)[:1] == [word.casefold()],
    'End with the word "{}".': lambda text, word: _words(text)[-1:] == [word.casefold()],
    'Do not use the word "{}".': lambda text, word: word.casefold() not in _words(text),
    "Do not use commas.": lambda text: "," not in text,
    'Do not use the letter "{}".': lambda text, letter: letter not in text.casefold(),
}
LENGTH, INCLUDE, START, END, AVOID, NO_COMMAS, NO_LETTER = RULES
_PATTERNS = {rule: re.compile("- " + re.escape(rule).replace(r"\{\}", r"(\w+)")) for rule in RULES}


def check_requirements(prompt: str, reply: str) -> list[str]:
    return [
        line.removeprefix("- ")
        for line in prompt.splitlines()
        for rule, pattern in _PATTERNS.items()
        if (gaps := pattern.fullmatch(line)) and not RULES[rule](reply, *gaps.groups())
    ]


def writing_task(number: int, difficulty: int, seed: int) -> Task:
    """A length, a day to mention, and one more requirement for each level of difficulty."""
    rng = random.Random(f"{FAMILY} {seed} {number}")
    most = rng.choice((15, 18, 20))
    place, event, day = rng.choice(PLACES), rng.choice(EVENTS), rng.choice(DAYS)
    keyword, another = rng.sample(KEYWORDS, 2)
    opening, ending = rng.choice(OPENINGS), rng.choice(ENDINGS)
    easier = [
        INCLUDE.format(keyword),
        START.format(opening),
        AVOID.format(rng.choice(BANNED)),
        NO_COMMAS,
    ]
    rng.shuffle(easier)
    needed = f"{place}{event}{day}{keyword}{another}{opening}{ending}".casefold()
    letter = next(letter for letter in "hcumpbgwfvkj" if letter not in needed)
    harder = [END.format(ending), INCLUDE.format(another), NO_LETTER.format(letter)]
    # The eighth level narrows the length in place of adding a requirement.
    length = LENGTH.format(most - 1 if difficulty > 7 else 6, most)
    requirements = [length, INCLUDE.format(day), *(easier + harder)[:difficulty]]
    prompt = "\n- ".join([f"Write a one-sentence notice about the {place} {event}.", *requirements])
    brief = Brief(f"{prompt}\nReply with the notice only.", plain_text, False, check_requirements)
    return Task(f"{FAMILY}-{number:03}", FAMILY, brief, None)
