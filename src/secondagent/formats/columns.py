"""The wanted columns of a table, from a text file, a workbook, JSON records or a DataFrame."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from secondagent.formats import tables
from secondagent.formats.tables import NoHeaderError, Required, Spellings
from secondagent.models.arguments import Floats
from secondagent.support.numbers import UnclearNumberError, local_numbers

WORKBOOKS = (".xlsx", ".xlsm")
DEEPEST = 5  # of the objects within a JSON record whose fields are columns
KEY = "key"  # the column of the keys, where records are the values of one JSON object
_LARGEST = 1e15
_BATCH = 250  # rows


def _text(cell: Any) -> str:
    """The same for cells that differ only in the spaces around them or in how accents are kept."""
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell).replace("\N{NO-BREAK SPACE}", " ").strip()
    if isinstance(cell, float):
        return "" if math.isnan(cell) else str(int(cell) if cell.is_integer() else cell)
    if cell is None or cell is pd.NA or cell is pd.NaT:
        return ""
    return _text(cell.decode() if isinstance(cell, bytes) else str(cell))


def _distinct(cells: pd.Series) -> tuple[Any, list[Any]]:
    """A number for each row and the cell that each number stands for, so that it is read once."""
    try:
        codes, distinct = pd.factorize(cells)
    except TypeError:  # lists and the like
        codes, distinct = pd.factorize(cells.map(_text))
    return codes, [*distinct.tolist(), ""]  # a missing cell has the number -1


def _numbers(cells: list[Any], whole: bool, decimal_comma: bool) -> Floats:
    # Text as programs write it has one reading, and 100,000 rows are 0.3 s quicker for this.
    with suppress(TypeError, ValueError):
        if re.fullmatch("[0-9]*" if whole else "[0-9.e-]*", "".join(cells)):
            return np.array([cell or "nan" for cell in cells], float)
    values, written = np.full(len(cells), np.nan), {}
    for index, cell in enumerate(cells):
        if type(cell) in (int, float):
            # An integer may be too large for a float, so it is brought to just out of range.
            values[index] = -1 if cell < 0 else min(cell, 2 * _LARGEST)
        elif (text := _text(cell)).casefold() not in tables.BLANKS:
            written[index] = text
    values[[*written]] = local_numbers([*written.values()], whole, decimal_comma)
    return values


@dataclass
class Columns:
    """The wanted columns under their own names. The frame's index says where each row is."""

    source: str
    frame: pd.DataFrame
    unit: str = "row"
    decimal_comma: bool = False
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # notes that no verdict should go without
    exact: bool = False  # whether a cost of 0 is known to mean free
    if_empty: str = ""  # what else may have made a cell look empty

    def places(self, labels: Sequence[object], most: int = 10) -> str:
        """Where a person would find these rows, as in "lines 4, 9 and 12"."""
        names = [*dict.fromkeys(str(label)[:60] for label in labels[:most])]
        if len(labels) > most:
            names.append(f"{len(labels) - most:,} more")
        if len(names) == 1:
            return f"{self.unit} {names[0]}"
        return f"{self.unit}s {', '.join(names[:-1])} and {names[-1]}"

    def error(self, rows: Any, problem: str) -> ValueError:
        return ValueError(f"{self.source}, {self.places(self.frame.index[rows])}: {problem}")

    def texts(self, name: str) -> pd.Categorical:
        codes, cells = _distinct(self.frame[name])
        merged, texts = pd.factorize(np.array([_text(cell) for cell in cells], object))
        return pd.Categorical.from_codes(merged[codes], pd.Index(texts, dtype=object))

    def amounts(self, name: str, whole: bool = False) -> Floats:
        """Numbers from 0 up, with NaN for a blank. If they are `whole`, 1.234 is a thousand odd."""
        codes, cells = _distinct(self.frame[name])
        try:
            values = _numbers(cells, whole, self.decimal_comma)[codes]
        except UnclearNumberError as problem:
            raise self.error(self.texts(name) == problem.text, f"{name} {problem}") from None
        if (wrong := (values < 0) | (values > _LARGEST)).any():
            raise self.error(wrong, f"{name} must be a number, 0 or more, or else blank")
        return np.asarray(values)


def frame_columns(
    frame: pd.DataFrame, spellings: Spellings, required: Required, source: str = "the table"
) -> Columns:
    labels = frame.index.to_flat_index()
    if keys := [key for key in frame.index.names if key is not None and key not in frame.columns]:
        frame = frame.reset_index(keys)
    places = tables.column_places(source, [*map(str, frame.columns)], spellings, required)
    chosen = frame.iloc[:, list(places.values())].set_axis(list(places), axis="columns")
    return Columns(source, chosen.set_axis(labels))


def _unquoted_frame(table: tables.Table) -> pd.DataFrame | None:
    """Where each line is a row, pandas needs half the time: a second less on a million rows."""
    if b'"' in table.content or b"\0" in table.content:
        return None
    try:
        frame = pd.read_csv(
            table.from_header(),
            sep=table.separator,
            header=None,
            skip_blank_lines=False,
            na_filter=False,
            dtype=object,
        )
    except pd.errors.ParserError:  # a row that is too long, which may be a remark
        return None
    frame.index += table.header_line
    return frame.iloc[1:, [*table.columns.values()]].set_axis([*table.columns], axis="columns")


def _text_frame(table: tables.Table) -> pd.DataFrame:
    """Each text is numbered as it comes and kept once, which halves the memory and the time."""
    numbers = {name: defaultdict[str, int](count().__next__) for name in table.columns}
    codes, lines = {name: list[int]() for name in table.columns}, list[int]()
    records = table.records()
    while rows := dict(islice(records, _BATCH)):
        lines += rows
        columns = list(zip(*rows.values(), strict=True))
        for name, place in table.columns.items():
            # With a spare text, so that even one is looked up as a tuple.
            codes[name] += itemgetter(*columns[place], "")(numbers[name])[:-1]
    frame = pd.DataFrame(index=np.array(lines, int))
    for name, texts in numbers.items():
        own = np.fromiter(codes[name], np.int32, len(lines))
        frame[name] = pd.Categorical.from_codes(own, pd.Index(texts, object))
    return frame


def _fields(record: dict[str, Any], within: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if not isinstance(value, dict):
            yield within + key, value
        elif within.count(".") < DEEPEST:
            yield from _fields(value, f"{within}{key}.")


def _unwrapped(records: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """A lone object may hold its records by name, or as its only list of objects."""
    if len(records) != 1 or not isinstance(whole := records[0][1], dict):
        return records
    if all(isinstance(value, dict) for value in whole.values()):
        return [(f"key {key}", {KEY: key} | value) for key, value in whole.items()]
    lists = [v for v in whole.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
    if len(lists) != 1:
        return records
    return [(f"item {number}", item) for number, item in enumerate(lists[0], 1)]


def _json_columns(path: Path, spellings: Spellings, required: Required) -> Columns:
    records, names = _unwrapped(list(tables.json_records(path))), tables.by_plain_name(spellings)
    rows, labels, unit = [], [], "item"
    for place, record in records:
        if not isinstance(record, dict):
            raise ValueError(f"{path}, {place}: a record must be a JSON object")
        rows.append({k: v for k, v in _fields(record) if tables.plain_name(k) in names or k == KEY})
        unit, _, label = place.partition(" ")
        labels.append(label)
    frame = pd.DataFrame(rows, labels, dtype=object)
    # The keys stand in for the first required column, unless a field does.
    first = next(iter(next(iter(required))))
    if unit == "key" and first not in {names.get(tables.plain_name(k)) for k in frame}:
        frame[first] = labels
    columns = frame_columns(frame, spellings, required, str(path))
    columns.unit = unit
    return columns


def _quoted(names: Collection[str]) -> str:
    return ", ".join(map(repr, names))


def _sheet_frame(
    path: Path, sheet: Iterable[Sequence[Any]], spellings: Spellings, required: Required
) -> pd.DataFrame:
    rows = enumerate(sheet, 1)
    first = ((None, [*map(_text, row)]) for _, row in islice(rows, tables.HEADER_WITHIN))
    _, places = tables.find_header(path, first, spellings, required)
    width = max(places.values()) + 1
    filled = {number: (*row[:width], *[None] * width) for number, row in rows if row}
    cells = {name: [row[place] for row in filled.values()] for name, place in places.items()}
    return pd.DataFrame(cells, [*filled], dtype=object)


def _workbook_columns(
    path: Path, sheet: str | None, spellings: Spellings, required: Required
) -> Columns:
    """From the sheet that is named, or else from the only one that has the columns."""
    from secondagent.formats.workbooks import sheets_of

    found, problems = {}, []
    with sheets_of(path) as sheets:
        if sheet is not None and sheet not in sheets:
            raise ValueError(f"{path} has no sheet {sheet!r}, only {_quoted(sheets)}")
        for name in sheets if sheet is None else [sheet]:
            try:
                found[name] = _sheet_frame(path, sheets[name], spellings, required)
            except NoHeaderError as problem:
                problems.append(str(problem))
    if not found:
        lacking = [problem for problem in problems if "lacks" in problem]
        raise NoHeaderError(min(lacking, key=len, default=f"{path} is empty"))
    if len(found) > 1:
        raise ValueError(
            f"{path} has results on the sheets {_quoted(found)}; choose one with --sheet "
            "(sheet= in Python), or put them on one sheet"
        )
    name, frame = found.popitem()
    note = f"Of the {len(sheets)} sheets, only {name!r} has the columns, and was read."
    hint = ". Merged cells, and formulas that no spreadsheet has calculated, count as empty"
    return Columns(f"{path}, sheet {name!r}", frame, notes=[note] * bool(problems), if_empty=hint)


def file_columns(
    path: Path, sheet: str | None, spellings: Spellings, required: Required
) -> Columns:
    if path.suffix.lower() in WORKBOOKS:
        return _workbook_columns(path, sheet, spellings, required)
    if sheet is not None:
        raise ValueError(f"{path} is not an xlsx workbook, so it has no sheets to choose from")
    if tables.is_json(path):
        return _json_columns(path, spellings, required)
    table = tables.Table(path, spellings, required)
    if (frame := _unquoted_frame(table)) is None:
        frame = _text_frame(table)
    return Columns(str(path), frame, "line", decimal_comma=table.separator == ";")
