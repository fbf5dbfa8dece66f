"""The rows of an xlsx workbook's sheets."""

import re
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeAlias

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

from secondagent.formats.compression import MOST_BYTES

_LARGEST_PART = 100_000_000  # bytes, to be read in one piece

Rows: TypeAlias = Iterable[Sequence[Any]]


def _suits_calamine(part: bytes) -> bool:
    """It rounds long ids, and holds a sheet as a full rectangle, which one far cell makes huge."""
    if b"sheetData" not in part:
        return True
    columns = {*re.findall(rb"""r=["']([A-Z]{1,3})""", part)}
    width = max(
        (sum(26**n * (letter - 64) for n, letter in enumerate(name[::-1])) for name in columns),
        default=1,
    )
    height = max(map(int, re.findall(rb"""r=["'][A-Z]*(\d{1,10})""", part)), default=0)
    return width * height < 100_000 + len(part) / 10 and not re.search(rb"v>-?\d{16}", part)


def _rows(book: CalamineWorkbook, name: str) -> Rows:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    yield from sheet.to_python(skip_empty_area=False, preserve_errors=True)


@contextmanager
def sheets_of(path: Path) -> Iterator[dict[str, Rows]]:
    """Each sheet's rows from the first, which are read when they are asked for."""
    try:
        with zipfile.ZipFile(path) as archive:
            parts = archive.infolist()
            if sum(part.file_size for part in parts) > MOST_BYTES:
                raise ValueError(f"{path} unpacks to more than 1 GB; save the sheet as CSV")
            is_usual = all(
                part.file_size < _LARGEST_PART and _suits_calamine(archive.read(part))
                for part in parts
            )
        if is_usual:  # then 20,000 rows are read a second sooner than by openpyxl
            with CalamineWorkbook.from_path(path) as book:
                names = [s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
                if not names:
                    raise CalamineError
                yield {name: _rows(book, name) for name in names}
            return
        from openpyxl import load_workbook

        with (
            warnings.catch_warnings(action="ignore"),  # about styles, which are not read
            closing(load_workbook(path, read_only=True, data_only=True, keep_links=False)) as other,
        ):
            for sheet in other.worksheets:
                sheet.reset_dimensions()  # so that one far cell does not pad every row to its width
            yield {sheet.title: sheet.iter_rows(values_only=True) for sheet in other.worksheets}
    # In openpyxl a damaged part raises a SyntaxError, and a missing one a KeyError.
    except (CalamineError, zipfile.BadZipFile, zlib.error, SyntaxError, LookupError, TypeError):
        raise ValueError(f"{path} is damaged, locked or not a workbook; save it again") from None
