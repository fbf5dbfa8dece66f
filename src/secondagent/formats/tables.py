"""Tables as people save them: any usual separator, a title above, empty rows, local spellings.

Messages name the line and the column but never quote a cell, which may hold private text.
"""

import csv
import io
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import TextIO, TypeAlias, TypeVar, cast

from secondagent.formats.compression import content, opened
from secondagent.support.numbers import local_numbers, readings
from secondagent.support.text import decoded

SEPARATORS = ",;\t|"
HEADER_WITHIN = 50  # lines
LONGEST_CELL = 16_000_000  # characters

BLANKS = frozenset(("", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"))
TOTAL = re.compile(r"(grand |sub-?)?(totals?|sum):?", re.IGNORECASE)
_FILLED = re.compile(r"\S")
_SINCE_1970 = re.compile(r"\d{10}(\.\d+)?|\d{13}")  # seconds or milliseconds
_DAY_AND_MONTH = re.compile(r"(\d\d?)[/.-](\d\d?)[/.-]\d\d")

Spellings: TypeAlias = Mapping[str, Collection[str]]  # each column's other names
Required: TypeAlias = Collection[Collection[str]]
Value = TypeVar("Value")


class NoHeaderError(ValueError):
    """The file is not a table with the wanted columns."""


@lru_cache(maxsize=1024)
def plain_name(heading: str) -> str:
    """The same text for Cache Read, cacheRead and cache_read."""
    return re.sub(r"[\W_]+", "", heading.casefold())


def by_plain_name(columns: Spellings) -> dict[str, str]:
    """The column that each spelling stands for."""
    return {plain_name(s): name for name, others in columns.items() for s in (name, *others)}


def _is_aside(cells: list[str]) -> bool:
    """An empty row, a comment or a total, but not a row whose first name only looks like one."""
    filled = filter(None, cells)
    first = next(filled, "#")
    if first.startswith(("#", "```")):
        return not any(cell[0].isdigit() for cell in filled)
    return bool(TOTAL.fullmatch(first)) and not any(cell[0].isalpha() for cell in filled)


def column_places(
    source: object, headings: Sequence[str], columns: Spellings, required: Required
) -> dict[str, int]:
    """Where each column is among the headings. Of each group in `required`, one must be there."""
    names = by_plain_name(columns)
    found = [names.get(plain_name(heading)) for heading in headings]
    if lacking := [group for group in required if set(group).isdisjoint(found)]:
        wanted = ", ".join(" or ".join(group) for group in lacking)
        raise NoHeaderError(f"{source} lacks these columns: {wanted}")
    places: dict[str, int] = {}
    for index, name in enumerate(found):
        if name and places.setdefault(name, index) != index:
            both = f"columns {places[name] + 1} and {index + 1}"
            raise ValueError(f"{source}: {both} both stand for {name}; remove one of them")
    return places


def find_header(
    source: object,
    candidates: Iterable[tuple[Value, Sequence[str]]],
    columns: Spellings,
    required: Required,
) -> tuple[Value, dict[str, int]]:
    """The first of the candidates whose cells have the columns, and where the columns are."""
    problems = []
    for candidate, cells in candidates:
        try:
            return candidate, column_places(source, cells, columns, required)
        except NoHeaderError as problem:
            problems.append(str(problem))
    raise NoHeaderError(min(problems, key=len, default=f"{source} is empty"))


def is_json(path: Path) -> bool:
    if path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        return True
    with opened(path) as file:
        return bool(re.match(r'\s*(\[\s*[\]{]|\{\s*["}])', decoded(file.read(1_000))))


def _once_each(fields: list[tuple[str, object]]) -> dict[str, object]:
    if len(record := dict(fields)) < len(fields):
        raise ValueError("an object has the same key twice")
    return record


def json_records(path: Path) -> Iterator[tuple[str, object]]:
    """Each item of a JSON list, or each of a series of JSON values, with its place in the file."""
    text = decoded(content(path))
    parse = json.JSONDecoder(object_pairs_hook=_once_each).raw_decode
    line, start, end = 1, 0, 0
    while following := _FILLED.search(text, end):
        line += text.count("\n", start, following.start())
        start = following.start()
        try:
            record, end = parse(text, start)
        except RecursionError:
            raise ValueError(f"{path} is nested too deeply") from None
        except json.JSONDecodeError as error:
            problem = "expected a JSON list, or one JSON object on each line"
            raise ValueError(f"{path}, line {error.lineno}: {problem}") from None
        except ValueError as problem:
            raise ValueError(f"{path}, from line {line}: {problem}") from None
        if isinstance(record, list):
            yield from ((f"item {number}", item) for number, item in enumerate(record, 1))
        else:
            yield f"line {line}", record


class Table:
    """A delimited text file, whose header is the first line that has the required columns.

    If it is `verbatim`, cells such as "None" are not blanks, nor is a whole row ever a comment.
    """

    def __init__(
        self, path: Path, columns: Spellings, required: Required, verbatim: bool = False
    ) -> None:
        self.path, self.line, self._is_short, self._verbatim = path, 0, False, verbatim
        self._day_first: bool | None = None
        # As bytes again, since a StringIO would take four for each character.
        self.content = decoded(content(path)).encode()
        self.has_last_line_end = self.content.endswith((b"\n", b"\r"))
        header, self.columns = find_header(path, self._first_lines(), columns, required)
        self.header_line, self.separator, cells = header
        self.headings = [plain_name(cell) for cell in cells]
        self._last_required = max(self.columns.get(name, 0) for name in chain(*required))

    def _open(self) -> TextIO:
        return io.TextIOWrapper(io.BytesIO(self.content), "utf-8", newline="")

    def from_header(self) -> TextIO:
        """The text without the lines above the header, and with one kind of line end."""
        text = io.TextIOWrapper(io.BytesIO(self.content), "utf-8")
        for _ in range(self.header_line - 1):
            text.readline()
        return text

    def _first_lines(self) -> Iterator[tuple[tuple[int, str, list[str]], list[str]]]:
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
        for number, line in enumerate(islice(self._open(), HEADER_WITHIN), 1):
            for separator in SEPARATORS:
                reader = csv.reader([line[:20_000]], delimiter=separator, skipinitialspace=True)
                cells = next(reader, [])
                yield (number, separator, cells), cells

    def error(self, problem: str) -> ValueError:
        return ValueError(f"{self.path}, line {self.line}: {problem}")

    def records(self) -> Iterator[tuple[int, list[str]]]:
        """Each row's first line and its cells, which are as many as the headings."""
        body = islice(self._open(), self.header_line, None)
        reader = csv.reader(body, delimiter=self.separator, skipinitialspace=True, strict=True)
        width, line = len(self.headings), self.header_line + 1
        try:
            for cells in reader:
                if len(cells) != width:
                    if any(map(str.strip, cells[width:])) and not _is_aside(cells):
                        self.line = line
                        raise self.error(
                            f"there are more cells than the {width} columns; quote the commas"
                        )
                    cells = (cells + [""] * width)[:width]
                yield line, cells
                line = self.header_line + 1 + reader.line_num
        except csv.Error:
            self.line = line
            raise self.error("a quotation mark is out of place or never closed") from None

    def rows(self) -> Iterator[dict[str, str]]:
        """The filled cells of each row, leaving out notes, totals and repeats of the header."""
        blanks = ("",) if self._verbatim else BLANKS
        for line, record in self.records():
            self.line, cells = line, [cell.strip() for cell in record]
            is_whole = self._verbatim and cells[self._last_required]
            if (_is_aside(cells) and not is_whole) or self._is_header(cells):
                continue
            self._is_short = not cells[-1]
            yield {
                name: cells[index]
                for name, index in self.columns.items()
                if cells[index].casefold() not in blanks
            }

    def is_unfinished(self) -> bool:
        """Whether the current row stops short at the very end of the file, as if half written."""
        if not self._is_short or self.has_last_line_end:
            return False
        return self.line == sum(1 for _ in self._open())

    def _is_header(self, cells: list[str]) -> bool:
        return all(
            plain_name(cells[index]) == self.headings[index] for index in self.columns.values()
        )

    def value(self, row: Mapping[str, str], column: str, parse: Callable[[str], Value]) -> Value:
        """A cell through `parse`, whose ValueError finishes a sentence about the column."""
        if column not in row:
            raise self.error(f"{column} is empty")
        try:
            return parse(row[column])
        except ValueError as problem:
            raise self.error(f"{column} {problem}") from None

    def whole_number(self, cell: str) -> int:
        """A count, with or without marks between the thousands."""
        if cell.isdecimal() and len(cell) < 19:
            return int(cell)
        if any(readings(cell)):
            (number,) = local_numbers([cell], whole=True, decimal_comma=self.separator == ";")
            if number >= 0 and number.is_integer():
                return int(number)
        raise ValueError("must be a whole number, 0 or more")

    def moment(self, cell: str) -> datetime:
        """A date, with or without a time. Other rows settle whether the day comes first."""
        if _SINCE_1970.fullmatch(cell):
            return datetime.fromtimestamp(int(cell[:10]), UTC)
        try:
            return datetime.fromisoformat(cell)
        except ValueError:
            numeric = _DAY_AND_MONTH.match(cell)
        if numeric and self._day_first is None and int(numeric[1]) != int(numeric[2]):
            self._day_first = "." in numeric[0] or self._days_come_first()
        return _spelt_date(cell, bool(numeric and self._day_first))

    def _days_come_first(self) -> bool:
        dates = (
            found
            for _, record in self.records()
            for index in self.columns.values()
            if (found := _DAY_AND_MONTH.match(record[index].strip()))
        )
        orders = {int(date[1]) > 12 for date in dates if max(int(date[1]), int(date[2])) > 12}
        if len(orders) != 1:
            raise ValueError("may have the day or the month first; write dates as 2026-12-31")
        return orders.pop()


@lru_cache(maxsize=256)
def _spelt_date(cell: str, day_first: bool) -> datetime:
    from dateutil.parser import parse  # type: ignore[import-untyped]

    def offset(zone: str | None, seconds: int | None) -> int | None:
        if zone and seconds is None:
            raise ValueError  # abbreviations such as CST name several zones
        return seconds

    try:
        # A part that is missing would be taken from the default, and so differ between these two.
        one, other = (
            parse(cell[:100], default=default, dayfirst=day_first, tzinfos=offset)
            for default in (datetime(2001, 1, 1), datetime(2002, 3, 3))
        )
        if one == other:
            return cast(datetime, one)
    except (ValueError, OverflowError):
        pass
    raise ValueError("must be a date, such as 2026-12-31 or 2026-12-31T14:05:00+01:00")
