"""A table's place in its file, and the reading of its cells by Arrow."""

import csv
import io
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from nca_core import limits
from nca_core.errors import InputError
from nca_core.io import layout
from nca_core.io.cells import clean
from nca_core.io.numbers import MISSING
from nca_core.io.unpack import WORKBOOK, decode, plain_lines


def block_size(width: int) -> int:
    """Arrow's blocks must hold whole rows, and it pays for each column in each block."""
    return min(max(1 << 22, width << 12), 1 << 28)


@dataclass(frozen=True)
class Grid:
    """The rows in `data[start:]`, under `header`. `top` is where the header itself starts.

    `first_rows` is a sample of the rows. `named` says that the header holds an expected name.
    """

    name: str
    data: bytes
    separator: str
    header: list[str]
    top: int
    start: int
    first_rows: Sequence[list[str]] = ()
    named: bool = False

    def without_header(self) -> "Grid":
        """The same table with its first row taken as data, and its columns numbered from 1."""
        numbers = [str(number + 1) for number in range(len(self.header))]
        return replace(self, header=numbers, start=self.top)

    def parse(self, types: Sequence[pa.DataType], limit: limits.Limit) -> pa.Table | None:
        """The rows in one pass, or None unless they are all regular and of these types."""
        lines = self.data.count(b"\n", self.start) + (not self.data.endswith(b"\n"))
        limit.check(lines * len(types), self.name)
        if f'{self.separator} "'.encode() in self.data[self.start : self.start + 10_000]:
            return None
        table = _read(pa.py_buffer(self.data)[self.start :], self.separator, types)
        quoted = self.data.find(b'"', self.start) >= 0
        # Arrow lets an unclosed quotation mark swallow the lines after it.
        return None if table is None or (quoted and table.num_rows != lines) else table

    def cells(self, limit: limits.Limit, pad: bool) -> pa.Table:
        """Every cell as text. With `pad`, a row may leave out its last cells."""
        types = [pa.large_string()] * len(self.header)
        table = self.parse(types, limit) if self.separator != " " else None
        if table is None:
            regular = self._regular_rows(pad)
            table = _read(pa.py_buffer(regular), "\t", types, multiline=True) if regular else None
        if table is None:
            raise InputError(f"{self.name} has no rows of data.")
        table = pa.table([clean(c.combine_chunks()) for c in table.columns], table.column_names)
        filled = sum(np.asarray(pc.not_equal(column, "")) for column in table.columns)
        note = np.asarray(pc.starts_with(table[0], "#")) & (filled == 1)
        if not (keep := (filled > 0) & ~note).any():
            raise InputError(f"{self.name} has no rows of data.")
        return table if keep.all() else table.filter(keep)

    def _regular_rows(self, pad: bool) -> bytes:
        width = len(self.header)
        text = io.StringIO()
        writer = csv.writer(text, delimiter="\t", lineterminator="\n")
        for row in layout.records(self.data, self.start, self.separator, self.name):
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
    rows: pa.Buffer, separator: str, types: Sequence[pa.DataType], multiline: bool = False
) -> pa.Table | None:
    names = [str(position) for position in range(len(types))]
    try:
        return arrow_csv.read_csv(
            rows,
            arrow_csv.ReadOptions(column_names=names, block_size=block_size(len(types))),
            arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=multiline),
            arrow_csv.ConvertOptions(
                column_types=dict(zip(names, types, strict=True)), null_values=MISSING
            ),
        )
    except pa.ArrowInvalid:
        return None


def find_grid(
    data: bytes, path: str | Path, sheet: str | None = None, columns: Collection[str] = ()
) -> Grid:
    """Find the table in a file's content. `columns` are names that its header may hold."""
    name, separator = str(path), None
    if data.startswith(WORKBOOK):
        from nca_core.io.workbook import sheet_text

        data, name = sheet_text(data, path, sheet)
        separator = "\t"
    elif sheet is not None:
        raise InputError(f"{name} is not a workbook, so it has no sheet {sheet!r}.")
    data = plain_lines(data)
    if not data.isascii():
        decode(data, name)
    separator = separator or layout.find_separator(data, name)
    rows = layout.sample(data, separator, name)
    if not rows:
        raise InputError(f"{name} is empty.")
    first = layout.first_row(rows)
    named = layout.named_header(rows, first, columns) if columns else None
    top, *below = rows[first if named is None else named :]
    header = clean(pa.array(top.cells)).to_pylist()
    if top.is_note:
        header[0] = header[0].lstrip("# ")
    width = layout.usual_width(below or [top])
    if width == len(header) + 1 and _has_row_names(below, width, unique=bool(columns)):
        header.insert(0, "")
    header += [""] * (width - len(header))
    rows_below = [row.cells for row in below if len(row.cells) == len(header)]
    return Grid(name, data, separator, header, top.start, top.end, rows_below, named is not None)


def _has_row_names(rows: list[layout.Row], width: int, unique: bool) -> bool:
    """Whether a header one field short is R's, which gives the row names no heading."""
    full = [row.cells for row in rows if len(row.cells) == width]
    names = {cells[0] for cells in full}
    return any(cells[-1] for cells in full) and (len(names) == len(full) or not unique)
