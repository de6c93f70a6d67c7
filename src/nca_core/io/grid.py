"""A table's place in its file, and the reading of its cells by Arrow."""

import csv
import io
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import compress, islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from nca_core import limits
from nca_core.errors import InputError
from nca_core.io import layout
from nca_core.io.formats import refuse_other_kinds
from nca_core.io.listed import Listed
from nca_core.io.numbers import MISSING, decimal_mark
from nca_core.io.text import clean, is_id_header
from nca_core.io.unpack import WORKBOOK, as_utf8, count_lines

# The numbers of rows and samples and, since version 1.3, of the fields that describe each.
_GCT = re.compile(rb"#1\.[23][\t ]*\n(\d+)\t(\d+)(?:\t(\d+)\t(\d+))?[\t ]*\n")


def block_size(width: int) -> int:
    """Arrow's blocks must hold whole rows, and it pays for each column in each block."""
    return min(max(1 << 20, width << 12), 1 << 28)


@dataclass(frozen=True)
class Grid:
    """The rows in `data[start:end]`, under `header`. `top` is where the header itself starts.

    `first_rows` is a sample of the rows. `named` says that the header holds an expected name.
    The format may say that the first `annotations` columns hold no samples. `samples` are the
    columns that a sample sheet lists, and `subheadings` label the rows skipped below the header.
    """

    name: str
    data: bytes
    separator: str
    header: list[str]
    top: int
    start: int
    end: int
    first_rows: Sequence[list[str]] = ()
    named: bool = False
    annotations: int = 0
    samples: Sequence[int] = ()
    subheadings: Sequence[str] = ()

    def without_header(self) -> "Grid":
        """The same table with its first row taken as data, and its columns numbered from 1."""
        numbers = [str(number + 1) for number in range(len(self.header))]
        return replace(self, header=numbers, start=self.top, samples=(), subheadings=())

    def cells(
        self, limit: limits.Limit, pad: bool, numeric: Sequence[bool] = (), only: Sequence[int] = ()
    ) -> pa.Table:
        """The cells as clean text, without empty rows. With `pad`, a row may end early.

        The `numeric` columns come as floats instead if they all hold nothing but plain numbers.
        With `only`, just those columns are read, in that order.
        """
        lines = count_lines(memoryview(self.data)[self.start : self.end - 1]) + 1
        limit.check(lines * len(self.header), self.name)
        texts = [False] * len(self.header)
        table = self._as_it_is(numeric, lines, only) if any(numeric) else None
        table = table or self._as_it_is(texts, lines, only)
        table = table or _read(self._regular_rows(pad), "\t", texts, only, multiline=True)
        columns = [
            column if column.type == pa.float64() else clean(column.combine_chunks())
            for column in (table.columns if table else [])
        ]
        table = _without_blank_rows(columns) if columns else None
        if not table:
            raise InputError(f"{self.name} has no rows of data.")
        return table

    def _as_it_is(
        self, numeric: Sequence[bool], lines: int, only: Sequence[int]
    ) -> pa.Table | None:
        """The rows in one pass, or None unless they are all regular."""
        padded = f'{self.separator} "'.encode() in self.data[self.start : self.start + 10_000]
        if padded or self.separator == " ":
            return None
        mark = decimal_mark([c for row in self.first_rows[:10] for c in compress(row, numeric)])
        table = _read(
            memoryview(self.data)[self.start : self.end], self.separator, numeric, only, mark
        )
        # Arrow lets an unclosed quotation mark swallow the lines after it.
        swallowed = table and table.num_rows != lines and self.data.find(b'"', self.start) >= 0
        return None if swallowed else table

    def _regular_rows(self, pad: bool) -> bytes:
        width = len(self.header)
        text = io.StringIO()
        writer = csv.writer(text, delimiter="\t", lineterminator="\n")
        for row in layout.records(self.data, self.start, self.separator, self.name):
            if row.start >= self.end:
                break
            cells = row.cells
            if row.is_note and len(cells) != width:
                continue
            if any(cells[width:]) or (not pad and any(self.header[len(cells) :])):
                raise InputError(
                    f"{self.name}, line {layout.line_at(self.data, row.start)}: {len(cells)} "
                    f"fields where the table has {width}. The file may be cut off, or a cell may "
                    "hold the separator without quotation marks."
                )
            writer.writerow(cells[:width] + [""] * (width - len(cells)))
        return text.getvalue().encode()


def _read(
    rows: bytes | memoryview,
    separator: str,
    numeric: Sequence[bool],
    only: Sequence[int],
    mark: str = ".",
    multiline: bool = False,
) -> pa.Table | None:
    types = {
        str(at): pa.float64() if is_so else pa.large_string() for at, is_so in enumerate(numeric)
    }
    # Arrow's threads may let go of their input after this call returns. If Python owned that memory
    # and were exiting by then, the process would abort; so they get a copy of their own.
    buffer = pa.allocate_buffer(len(rows))
    pa.FixedSizeBufferWriter(buffer).write(rows)
    try:
        return arrow_csv.read_csv(
            buffer,
            arrow_csv.ReadOptions(column_names=list(types), block_size=block_size(len(types))),
            arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=multiline),
            arrow_csv.ConvertOptions(
                column_types=types,
                null_values=MISSING,
                decimal_point=mark,
                include_columns=list(map(str, only)),
            ),
        )
    except pa.ArrowInvalid:
        return None


def _without_blank_rows(columns: list[pa.Array]) -> pa.Table:
    """Drop the rows that hold nothing, or only a comment in their first cell."""
    table = pa.table(columns, [str(at) for at in range(len(columns))])
    blank = pc.or_(pc.equal(columns[0], ""), pc.starts_with(columns[0], "#"))
    for column in columns[1:]:
        if not pc.any(blank).as_py():
            break
        empty = column.is_null() if column.type == pa.float64() else pc.equal(column, "")
        blank = pc.and_(blank, empty)
    return table.filter(pc.invert(blank)) if pc.any(blank).as_py() else table


def find_grid(
    data: bytes,
    path: str | Path,
    sheet: str | None = None,
    columns: Collection[str] = (),
    matrix: bool = False,
    listed: Listed | None = None,
) -> Grid:
    """Find the table in a file's content. `columns` are names that its header may hold.

    In a `matrix`, the header is the row that names the samples, which may be `listed` in a sheet.
    """
    name, separator = str(path), None
    refuse_other_kinds(data, name)
    if data.startswith(WORKBOOK):
        from nca_core.io.workbook import sheet_text

        data, name = sheet_text(data, path, sheet)
        separator = "\t"
    elif sheet is not None:
        raise InputError(f"{name} is not a workbook, so it has no sheet {sheet!r}.")
    data = as_utf8(data, name)
    if gct := _GCT.match(data):
        grid = _gct_grid(data, name, gct)
        return replace(grid, samples=listed.among(grid.header)) if listed else grid
    separator = separator or layout.find_separator(data, name)
    rows = layout.sample(data, separator, name)
    if not rows:
        raise InputError(f"{name} is empty.")
    first = layout.first_row(rows)
    if matrix:
        first = layout.matrix_header(rows, first)
    named = layout.named_header(rows, first, columns) if columns else None
    if listed:
        named = layout.listed_header(rows, first, listed)
    top, *below = rows[first if named is None else named :]
    header = clean(pa.array(top.cells)).to_pylist()
    if top.is_note:
        header[0] = header[0].lstrip("# ")
    width = layout.usual_width(below or [top])
    if width == len(header) + 1 and _has_row_names(below, width, unique=bool(columns)):
        header.insert(0, "")
    header += [""] * (width - len(header))
    samples = listed.among(header) if listed and named is not None else []
    skipped = layout.subheadings(below, samples or _repeats(below)) if matrix else []
    below, start = below[len(skipped) :], [top, *skipped][-1].end
    rows_below = [row.cells for row in below if len(row.cells) == len(header)]
    if skipped and len(lowest := skipped[-1].cells) == len(header):
        # The ids' heading is in the lower row, and "Hybridization REF" or nothing above it.
        header = [
            lowest[at] if lowest[at] and (not own or (at == 0 and is_id_header(lowest[0]))) else own
            for at, own in enumerate(header)
        ]
    grid = Grid(
        name, data, separator, header, top.start, start, len(data), rows_below, named is not None
    )
    labels = [row.cells[0] or row.cells[-1] for row in skipped]
    return replace(grid, samples=samples, subheadings=labels)


def _repeats(below: list[layout.Row]) -> list[int]:
    """The columns in which the next row repeats its last cell, if most of them do."""
    cells = below[0].cells if below else []
    same = [at for at, cell in enumerate(cells) if cell == cells[-1]]
    return same if len(same) > max(1, len(cells) / 2) else []


def _gct_grid(data: bytes, name: str, sizes: re.Match[bytes]) -> Grid:
    n_rows, n_samples, row_fields, sample_fields = int(sizes[1]), int(sizes[2]), sizes[3], sizes[4]
    annotations, skipped = 1 + int(row_fields or 1), int(sample_fields or 0)
    rows = list(islice(layout.records(data, sizes.end(), "\t", name), min(skipped, 10_000) + 11))
    below = data[rows[skipped].end :].rstrip().count(b"\n") + 1 if len(rows) > skipped + 1 else 0
    if not below or below < n_rows or len(rows[0].cells) < annotations + n_samples:
        raise InputError(
            f"{name} has less than the {n_rows} rows and {n_samples} samples that its second line "
            "announces. It may be cut off; if it was edited, correct that line."
        )
    header = clean(pa.array(rows[0].cells)).to_pylist()
    first_rows = [row.cells for row in rows[skipped + 1 :] if len(row.cells) == len(header)]
    start = rows[skipped].end
    return Grid(
        name, data, "\t", header, rows[0].start, start, len(data), first_rows, True, annotations
    )


def _has_row_names(rows: list[layout.Row], width: int, unique: bool) -> bool:
    """Whether a header one field short is R's, which gives the row names no heading."""
    full = [row.cells for row in rows if len(row.cells) == width]
    names = {cells[0] for cells in full}
    return any(cells[-1] for cells in full) and (len(names) == len(full) or not unique)
