"""A labelled matrix of numbers, from a table that may hold more than that."""

import logging
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nca_core import limits
from nca_core.arrays import Bools, Floats
from nca_core.errors import InputError, examples
from nca_core.io.grid import Grid
from nca_core.io.matrix_roles import (
    annotation_columns,
    check_unlabelled,
    expected_numbers,
    has_header,
    id_position,
)
from nca_core.io.numbers import check_points, is_numeral, parse_numbers, plain_ids

logger = logging.getLogger(__name__)

# Text, as opposed to a misspelt number or one with a unit: "(1.5)", "2 mg".
_WORD = r"^[^ ]*\pL|^[^0-9].*\pL|^\+$"
# Rows that sum up a table: a spreadsheet's, and HTSeq's.
SUMMARY_ROW = (
    r"^(?i:(grand )?totals?:?"
    r"|__(no_feature|ambiguous|too_low_aqual|not_aligned|alignment_not_unique))$"
)


def read_matrix(grid: Grid, id_column: str | None = None) -> pd.DataFrame:
    """The numeric columns under their names, by the text of the id column."""
    check_points([c for row in grid.first_rows[:50] for c in row[1:] if is_numeral(c)], grid.name)
    labelled = has_header(grid)
    if not labelled:
        grid = grid.without_header()
    matrix = _read(grid, id_column, labelled)
    pa.default_memory_pool().release_unused()  # Arrow would keep its copy's pages to itself.
    if "" in matrix.columns:
        raise InputError(f"{grid.name}: a column of numbers has no name in the header.")
    check_unique(list(matrix.columns), grid.name)
    infinite = np.isinf(matrix.to_numpy())
    if infinite.any():
        where = examples(matrix.index[infinite.any(axis=1)])
        logger.warning("%s: infinite values count as missing, in %s.", grid.name, where)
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


def _read(grid: Grid, id_column: str | None, labelled: bool) -> pd.DataFrame:
    header = grid.header
    described = np.array(annotation_columns(header))
    numeric = expected_numbers(grid, described, id_column)
    table = grid.cells(limits.MATRIX_CELLS, pad=False, numeric=numeric)
    values, text, textual = _values(table, described, grid)
    empty = ~textual & ~text.any(axis=1) & np.isnan(values).all(axis=1)
    used = ~(empty & np.array([not (name and labelled) for name in header]))
    if not labelled:
        check_unlabelled(values[used], textual, grid)
        key, ids = None, pc.cast(pa.array(np.arange(1, table.num_rows + 1)), pa.string())
    else:
        key = id_position(grid, id_column, values, text, textual, used)
        ids = table[key].cast(pa.large_string()).fill_null("").combine_chunks()
        used[key] = False
        used[0] &= bool(header[0])  # Row numbers, left of the ids.
    if left_out := [header[at] or f"column {at + 1}" for at in np.flatnonzero(used & textual)]:
        logger.warning("%s: left out columns that hold no data: %s.", grid.name, examples(left_out))
    used &= ~textual
    if not used.any():
        raise InputError(
            f"{grid.name} has no columns of numbers. Its columns are: {examples(header)}."
        )
    text[~used] = False
    text[:, np.flatnonzero(_nameless(ids))] = False
    if text.any():
        at, row = divmod(int(text.argmax()), table.num_rows)
        raise InputError(
            f"{grid.name}: {table[at][row].as_py()!r} in row {ids[row].as_py()!r}, column "
            f"{header[at]!r} is not a number. Write numbers as -1.5, under one header row, and "
            "leave a missing value empty."
        )
    kept = np.flatnonzero(used)
    names = [header[at] for at in kept]
    # A slice spares the copy in the usual table, whose numbers stand side by side.
    values = values[kept[0] : kept[-1] + 1] if used[kept[0] : kept[-1]].all() else values[kept]
    return _labelled(values, ids, "" if key is None else header[key], names, grid.name)


def _nameless(ids: pa.Array) -> Bools:
    return np.asarray(pc.is_in(ids, pa.array(["", "-", "--", "---", "#N/A"])))


def _labelled(
    values: Floats, ids: pa.Array, id_name: str, names: list[str], name: str
) -> pd.DataFrame:
    """Label columns x rows of values, without the rows that have no id or only sum up others."""
    index = pd.Index(plain_ids(ids).to_pandas(), name=id_name or "id")
    matrix = pd.DataFrame(values.T, index, names, copy=False)
    nameless = _nameless(ids)
    summary = np.asarray(pc.match_substring_regex(ids, SUMMARY_ROW))
    if (nameless | summary).all():
        raise InputError(f"{name}: the column of ids, {id_name!r}, is empty.")
    if lost := int((~np.isnan(values[:, np.flatnonzero(nameless)])).any(axis=0).sum()):
        logger.warning("%s: left out %d rows that have no id.", name, lost)
    if summary.any():
        logger.warning("%s: left out the summary rows %s.", name, examples(index[summary]))
    return matrix[~(nameless | summary)] if nameless.any() or summary.any() else matrix
