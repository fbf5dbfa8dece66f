"""The writing family: a short notice with requirements that code can check.

Nothing else is graded, so here the verifier agrees with the grade by construction, and nobody
judges whether the notice is any good.
"""

import random
import re
from collections.abc import Callable
from typing import Any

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
    "Use {} to {} words.": lambda text, least, most: least <= len(_words(text)) <= most,
    'Include the word "{}".': lambda text, word: word.casefold() in _words(text),
    'Start with the word "{}".': lambda text, word: _words(text)[:1] == [word.casefold()],
    'End with the word "{}".': lambda text, word: _words(text)[-1:] == [word.casefold()],
    'Do not use the word "{}".': lambda text, word: word.casefold() not in _words(text),
    "Do not use commas.": lambda text: "," not in text,
    'Do not use the letter "{}".': lambda text, letter: letter not in text.casefold(),
}
LENGTH, INCLUDE, START, END, AVOID, NO_COMMAS, NO_LETTER = RULES


def writing_task(number: int, difficulty: int, seed: int) -> Task:
    """A length, a day to mention, and one more requirement for each level of difficulty."""
    rng = random.Random(f"{FAMILY} {seed} {number}")
    most = rng.choice((15, 18, 20))
    place, event, day = rng.choice(PLACES), rng.choice(EVENTS), rng.choice(DAYS)
    keyword, another = rng.sample(KEYWORDS, 2)
    opening, ending = rng.choice(OPENINGS), rng.choice(ENDINGS)
    easier = [(INCLUDE, keyword), (START, opening), (AVOID, rng.choice(BANNED)), (NO_COMMAS,)]
    rng.shuffle(easier)
    needed = f"{place}{event}{day}{keyword}{another}{opening}{ending}".casefold()
    letter = next(letter for letter in "hcumpbgwfvkj" if letter not in needed)
    harder = [(END, ending), (INCLUDE, another), (NO_LETTER, letter)]
    # The eighth level narrows the length in place of adding a requirement.
    length = (LENGTH, most - 1 if difficulty > 7 else 6, most)
    requirements: list[tuple[Any, ...]] = [length, (INCLUDE, day), *(easier + harder)[:difficulty]]

    def unmet(_prompt: str, reply: str) -> list[str]:
        return [rule.format(*gaps) for rule, *gaps in requirements if not RULES[rule](reply, *gaps)]

    listed = "".join(f"- {rule.format(*gaps)}\n" for rule, *gaps in requirements)
    prompt = f"Write a one-sentence notice about the {place} {event}.\n{listed}"
    brief = Brief(f"{prompt}Reply with the notice only.", plain_text, False, unmet)
    return Task(f"{FAMILY}-{number:03}", FAMILY, brief, None)
