"""A labelled matrix of numbers, from a table that may hold more than that."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nca_core import limits
from nca_core.arrays import Bools, Floats
from nca_core.errors import InputError, examples
from nca_core.io.grid import Grid
from nca_core.io.matrix_roles import (
    check_unlabelled,
    expected_numbers,
    has_header,
    id_columns,
    id_position,
)
from nca_core.io.numbers import check_points, is_numeral, parse_numbers, plain_ids

logger = logging.getLogger(__name__)

# Text, as opposed to a misspelt number or one with a unit: "(1.5)", "2 mg".
_WORD = r"^[^ ]*\pL|^[^0-9].*\pL|^\+$"
# Rows that sum up a table: a spreadsheet's, HTSeq's and STAR's.
SUMMARY_ROW = (
    r"^(?i:(grand )?totals?:?"
    r"|(__)?(no_feature|ambiguous|too_low_aqual|not_aligned|alignment_not_unique)"
    r"|N_(unmapped|multimapping|noFeature|ambiguous))$"
)


@dataclass(frozen=True)
class Columns:
    """A table's columns. `values`, and `text` for cells that are no numbers, are columns x rows.

    `key` is the position of the ids, if there are any, and `numeric` marks the columns of numbers.
    """

    grid: Grid
    cells: pa.Table
    values: Floats
    text: Bools
    key: int | None
    numeric: Bools
    textual: Bools

    def texts(self, at: int) -> pa.Array:
        return self.cells[at].cast(pa.large_string()).fill_null("").combine_chunks()

    def ids(self, at: int) -> pd.Index:
        return pd.Index(plain_ids(self.texts(at)).to_pandas(), name=self.grid.header[at] or "id")

    def matrix(self, kept: Sequence[int], key: int | None) -> pd.DataFrame:
        """These columns by the ids in `key`. Rows without an id are there too: see `tidy`."""
        header, name = self.grid.header, self.grid.name
        if not len(kept):
            raise InputError(
                f"{name} has no columns of numbers that could be samples. Its columns are: "
                f"{examples(header, 12)}."
            )
        numbers = pa.array(np.arange(1, self.values.shape[1] + 1))
        ids = numbers.cast(pa.string()) if key is None else self.texts(key)
        if (text := self.text[kept] & ~_nameless(ids)).any():
            at, row = divmod(int(text.argmax()), len(ids))
            raise InputError(
                f"{name}: {self.cells[kept[at]][row].as_py()!r} in row {ids[row].as_py()!r}, "
                f"column {header[kept[at]]!r} is not a number. Write numbers as -1.5, under one "
                "header row, and leave a missing value empty."
            )
        # A slice spares the copy in the usual table, whose numbers stand side by side.
        together = kept[-1] - kept[0] == len(kept) - 1
        values = self.values[kept[0] : kept[-1] + 1] if together else self.values[kept]
        index = pd.Index(ids.to_pandas(), name="id") if key is None else self.ids(key)
        return pd.DataFrame(values.T, index, [header[at] for at in kept], copy=False)

    def report_left_out(self, kept: Sequence[int], why: str = "hold no data") -> None:
        left_out = np.setdiff1d(np.flatnonzero(self.numeric | self.textual), kept)
        if names := [self.grid.header[at] or f"column {at + 1}" for at in left_out]:
            listed = examples(dict.fromkeys(names), 8)
            logger.warning("%s: left out columns that %s: %s.", self.grid.name, why, listed)


def read_matrix(grid: Grid, id_column: str | None = None) -> pd.DataFrame:
    """The numeric columns under their names, by the text of the id column."""
    columns = read_columns(grid, id_column)
    kept = np.flatnonzero(columns.numeric).tolist()
    columns.report_left_out(kept)
    matrix = columns.matrix(kept, columns.key)
    del columns
    return tidy(matrix, grid.name)


def read_columns(
    grid: Grid, id_column: str | int | None = None, annotations: Sequence[int] = ()
) -> Columns:
    """Read every column. Those in `annotations` stay text, whatever they hold.

    `id_column` is a name, or a position if the columns are genes, whose names mean nothing.
    """
    check_points([c for row in grid.first_rows[:50] for c in row[1:] if is_numeral(c)], grid.name)
    key = id_column if isinstance(id_column, int) else None
    name = id_column if isinstance(id_column, str) else None
    labelled = key is not None or has_header(grid)
    if not labelled:
        grid = grid.without_header()
    header = grid.header
    described = np.array(id_columns(header)) if key is None else np.arange(len(header)) == key
    described[[*annotations, *range(grid.annotations)]] = True
    described[list(grid.samples)] = False
    numeric = expected_numbers(grid, described, name)
    table = grid.cells(limits.MATRIX_CELLS, pad=False, numeric=numeric)
    values, text, textual = _values(table, described, grid)
    empty = ~textual & ~text.any(axis=1) & np.isnan(np.fmax.reduce(values, axis=1))
    used = ~(empty & np.array([not (own and labelled) for own in header]))
    if labelled:
        key = id_position(grid, name, values, text, textual, used) if key is None else key
        used[key] = False
        used[0] &= bool(header[0])  # Row numbers, left of the ids.
    else:
        check_unlabelled(values[used], textual, grid)
    return Columns(grid, table, values, text, key, used & ~textual, used & textual)


def tidy(matrix: pd.DataFrame, name: str) -> pd.DataFrame:
    """Without infinite values, and without the rows that have no id or only sum up others."""
    pa.default_memory_pool().release_unused()  # Arrow would keep its copy's pages to itself.
    if "" in matrix.columns:
        raise InputError(f"{name}: a column of numbers has no name in the header.")
    check_unique(list(matrix.columns), name)
    ids = pa.array(matrix.index, pa.string())
    nameless, summary = _nameless(ids), np.asarray(pc.match_substring_regex(ids, SUMMARY_ROW))
    if (nameless | summary).all():
        raise InputError(f"{name}: the column of ids, {matrix.index.name!r}, is empty.")
    if lost := int(matrix[nameless].notna().any(axis=1).sum()):
        logger.warning("%s: left out %d rows that have no id.", name, lost)
    if summary.any():
        logger.warning("%s: left out the summary rows %s.", name, examples(matrix.index[summary]))
    if nameless.any() or summary.any():
        matrix = matrix[~(nameless | summary)]
    if (infinite := np.isinf(matrix.to_numpy())).any():
        where = examples(matrix.index[infinite.any(axis=1)])
        logger.warning("%s: infinite values count as missing, in %s.", name, where)
        matrix = matrix.mask(infinite)
    return matrix


def check_unique(columns: list[str], name: str) -> None:
    repeated = [column for column, count in Counter(columns).items() if count > 1]
    if repeated:
        raise InputError(
            f"{name}: more than one column is called {examples(repeated)}. Give the table one "
            "header row, with a name of its own for each column."
        )


def _values(table: pa.Table, described: Bools, grid: Grid) -> tuple[Floats, Bools, Bools]:
    """Columns x rows of numbers and of which cells are text; and which columns are text."""
    columns = table.columns
    values = np.empty((len(columns), table.num_rows))
    text = np.zeros(values.shape, bool)
    textual = described.copy()
    unparsed = []
    for at, column in enumerate(columns):
        if column.type == pa.float64():
            values[at] = column.to_numpy()
        elif described[at]:
            values[at] = np.nan
        else:
            unparsed.append(at)
    if unparsed:
        cells = pa.chunked_array([chunk for at in unparsed for chunk in columns[at].chunks])
        numbers, others = parse_numbers(cells, grid.name, grid.separator)
        words = others.copy()
        words[others] = pc.match_substring_regex(cells.filter(others), _WORD)
        shape = (len(unparsed), table.num_rows)
        values[unparsed], text[unparsed] = numbers.reshape(shape), others.reshape(shape)
        n_numbers = (~np.isnan(values[unparsed])).sum(axis=1)
        textual[unparsed] = words.reshape(shape).sum(axis=1) > 4 * n_numbers
    return values, text, textual


def _nameless(ids: pa.Array) -> Bools:
    return np.asarray(pc.is_in(ids, pa.array(["", "-", "--", "---", "#N/A"])))
