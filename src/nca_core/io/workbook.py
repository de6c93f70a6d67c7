"""A worksheet as tab-separated text, so that one reader serves both."""

import csv
import io
import logging
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from nca_core import limits
from nca_core.errors import InputError, examples, unknown

logger = logging.getLogger(__name__)

# The row and the column of a cell with content: <c r="AB12345" s="1">, not <c r="AB12345" s="1"/>.
_ROW = re.compile(rb""" r=["'][A-Z]++(\d{3,12})[^>/]{0,99}+>""")
_FAR_COLUMN = re.compile(rb""" r=["']([A-Z]{2,9}+)\d[^>/]{0,99}+>""")


def sheet_text(data: bytes, path: str | Path, sheet: str | None) -> tuple[bytes, str]:
    """The cells of a sheet, and its name for messages. The default is the first with a table."""
    with _readable(path):
        if data.startswith(b"PK"):
            _check_size(data, path)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        chosen = _first_table(book) if sheet is None else _named(book, sheet, path)
        rows = _rows(book.get_sheet_by_name(chosen, load_merged_cells=True))
    name = f"{path} (sheet {chosen!r})"
    if sheet is None and len(book.sheet_names) > 1:
        logger.warning("Reading %s. Its sheets are: %s.", name, examples(book.sheet_names, 20))
    text = io.StringIO()
    # A workbook holds every number as a float, and the probe 7157 must not become 7157.0.
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        [int(cell) if type(cell) is float and cell.is_integer() else cell for cell in row]
        for row in rows
    )
    return text.getvalue().encode(), name


def _rows(sheet: CalamineSheet) -> list[list[Any]]:
    """A cell that is merged down a column, such as a condition, counts for each of its rows."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or []:
        for row in rows[top + 1 : bottom + 1]:
            if left == right < len(row):
                row[left] = rows[top][left]
    return rows


@contextmanager
def _readable(path: str | Path) -> Iterator[None]:
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:  # A panic in calamine is not an Exception.
        raise InputError(
            f"{path} is not a readable workbook ({error}). It may be cut off, protected by a "
            "password, or a zip archive to unpack first."
        ) from None


def _check_size(data: bytes, path: str | Path) -> None:
    """calamine allocates the rectangle around a sheet's cells, so measure that first."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.WORKBOOK_BYTES.check(sum(part.file_size for part in archive.infolist()), path)
        for part in archive.infolist():
            height, width = 0, 26
            with archive.open(part) as stream:
                tail = b""
                while block := stream.read(1 << 22):
                    xml, tail = tail + block, block[-128:]
                    height = max([height, *map(int, set(_ROW.findall(xml)))])
                    width = max([width, *map(_column_number, set(_FAR_COLUMN.findall(xml)))])
                    limits.SHEET_CELLS.check(height * width, path)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _first_table(book: CalamineWorkbook) -> str:
    shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    for name in shown[:-1]:
        cells = book.get_sheet_by_name(name, load_merged_cells=False)
        if cells.height > 1 and cells.width > 1:
            return name
    return shown[-1]


def _named(book: CalamineWorkbook, sheet: str, path: str | Path) -> str:
    for name in book.sheet_names:
        if name.strip().casefold() == sheet.strip().casefold():
            return name
    raise InputError(f"{path}: {unknown('sheet', sheet, book.sheet_names)}")
