"""A class list, which gives a row to the absent and catches a misspelt name."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from secondagent.classroom.marking.submissions import Submission
from secondagent.formats.tables import NoHeaderError, Table
from secondagent.support.text import decoded
from secondagent.support.wording import first_few

_COLUMNS = {"learner": (), "username": (), "name": ("full name",), "student": ()}  # best first
_FORM = "A roster has a name on each line, or is a CSV file with a column headed learner."


def read_roster(path: Path) -> list[str]:
    if "\0" in (text := decoded(path.read_bytes())):
        raise ValueError(f"{path} is not text. {_FORM}")
    try:
        table = Table(path, _COLUMNS, [_COLUMNS], verbatim=True)
    except NoHeaderError:
        return [name for line in text.splitlines() if (name := line.strip(' \t",;'))]
    column = next(name for name in _COLUMNS if name in table.columns)
    return [table.value(row, column, str) for row in table.rows()]


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()  # macOS stores an accent apart.


def on_roster(found: Sequence[Submission], roster: Sequence[str]) -> list[Submission]:
    """A row for each name, in the roster's order. Work under any other name is refused."""
    names = {_key(name): name for name in roster}
    # The number that Canvas or Moodle adds is needed only to part namesakes.
    keys = [_key(row.learner) for row in found]
    keys = [key if key in names else re.sub(r"_\d+$", "", key) for key in keys]
    counts = Counter(keys) | Counter(map(_key, roster))
    if twice := [name for key, name in names.items() if counts[key] > 1]:
        advice = "Give each person one name of their own, in the roster and on their work."
        raise ValueError(f"More than one person could be {first_few(twice)}. {advice}")
    rows = dict(zip(keys, found, strict=True))
    if others := [row.learner for key, row in zip(keys, found, strict=True) if key not in names]:
        absent = first_few([name for key, name in names.items() if key not in rows]) or "nobody"
        lacking = f"The roster lacks {first_few(others)}"
        raise ValueError(f"{lacking}. Those on it with no work are: {absent}. {_FORM}")
    nothing = Submission("", found[0].lessons, notes=["nothing was handed in"])
    return [replace(rows.get(key, nothing), learner=name) for key, name in names.items()]
