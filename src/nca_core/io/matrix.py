"""A labelled matrix of numbers, from a table that may hold more than that."""

import logging
import re
from collections import Counter
from itertools import pairwise, takewhile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nca_core import limits
from nca_core.arrays import Bools, Floats
from nca_core.errors import InputError, examples, unknown
from nca_core.io.cells import clean, header_key
from nca_core.io.grid import Grid
from nca_core.io.numbers import check_points, is_missing, is_numeral, parse_numbers, plain_ids

logger = logging.getLogger(__name__)

_ID_HEADER = re.compile(
    r"(ensembl|entrez|ncbi|hgnc)?((gene|probe|probeset|transcript|feature|target|orf|locus|row)s?)?"
    r"((id|identifier|idref|name|symbol|tag)s?)?"
)
_FEATURE_COUNTS = ["chr", "start", "end", "strand", "length"]
_ANNOTATIONS = {"chr", "chrom", "chromosome", "description"}
# Rows that sum up a table: a spreadsheet's, and HTSeq's.
SUMMARY_ROW = (
    r"^(?i:(grand )?totals?:?"
    r"|__(no_feature|ambiguous|too_low_aqual|not_aligned|alignment_not_unique))$"
)


def read_matrix(grid: Grid, id_column: str | None = None) -> pd.DataFrame:
    """The numeric columns under their names, by the text of the id column."""
    check_points([c for row in grid.first_rows[:50] for c in row[1:] if is_numeral(c)], grid.name)
    labelled = _has_header(grid)
    if not labelled:
        grid = grid.without_header()
    plain = _read_plain(grid) if labelled and id_column is None else None
    matrix = _read_any(grid, id_column, labelled) if plain is None else plain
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


def _is_id_header(name: str) -> bool:
    return _ID_HEADER.fullmatch(header_key(name)) is not None


def _has_header(grid: Grid) -> bool:
    """Whether the first row holds names. Times or sample numbers look much like data."""
    corner, *names = grid.header
    if not names or not all(is_numeral(name) or is_missing(name) for name in names):
        return True
    if is_numeral(corner) or (corner and is_missing(corner)):
        return False
    if _is_id_header(corner) or header_key(corner) in ("time", "hours", "sample"):
        return True
    numbers, _ = parse_numbers(pa.array(names, pa.string()), grid.name, grid.separator)
    rising = all(0 <= a < b for a, b in pairwise(numbers))
    fractions = all(any("." in cell for cell in row[1:]) for row in grid.first_rows)
    return rising and (len(names) > 4 or (fractions and "." not in names[0] + names[-1]))


def _annotations(header: list[str]) -> list[bool]:
    """Which columns describe the genes, going by their names alone."""
    keys = [header_key(name) for name in header]
    known = _ANNOTATIONS.union(_FEATURE_COUNTS if keys[1:6] == _FEATURE_COUNTS else [])
    named = [bool(key) and (key in known or _is_id_header(key)) for key in keys]
    # Among the data, "IDS" or "target" may well be a gene or a sample.
    leading = 1 + len(list(takewhile(bool, named[1:])))
    return [
        is_named and (at < leading or "entrez" in key or key == "geneid")
        for at, (key, is_named) in enumerate(zip(keys, named, strict=True))
    ]


def _read_plain(grid: Grid) -> pd.DataFrame | None:
    """The usual file, in one pass: ids first, then nothing but numbers."""
    corner, *names = grid.header
    if not names or not all(names) or any(_annotations(grid.header)[1:]):
        return None
    table = grid.parse([pa.large_string(), *[pa.float64()] * len(names)], limits.MATRIX_CELLS)
    if table is None or not table.num_rows:
        return None
    ids = clean(table[0].combine_chunks())
    if not _is_id_header(corner) and is_numeral(ids[0].as_py()):
        return None
    values = np.empty((len(names), len(ids)))
    for row, column in zip(values, table.columns[1:], strict=True):
        row[:] = column.to_numpy()
    return _labelled(values, ids, corner, names, grid.name)


def _read_any(grid: Grid, id_column: str | None, labelled: bool) -> pd.DataFrame:
    table = grid.cells(limits.MATRIX_CELLS, pad=False)
    header = grid.header
    cells = pa.chunked_array([chunk for column in table.columns for chunk in column.chunks])
    shape = (len(header), table.num_rows)
    described = np.array(_annotations(header))
    unread = pc.if_else(np.repeat(described, shape[1]), "", cells)
    values, text = (a.reshape(shape) for a in parse_numbers(unread, grid.name, grid.separator))
    words = np.zeros(text.shape, bool)
    words[text] = pc.match_substring_regex(cells.filter(text.ravel()), r"\pL|^[+-]$")
    numbers = (~np.isnan(values)).sum(axis=1)
    textual = described | (words.sum(axis=1) > 4 * numbers)
    empty = ~textual & ~text.any(axis=1) & (numbers == 0)
    used = ~(empty & np.array([not (name and labelled) for name in header]))
    if not labelled:
        _check_unlabelled(values[used], textual, grid)
        key, ids = None, pc.cast(pa.array(np.arange(1, shape[1] + 1)), pa.string())
    else:
        key = _id_position(grid, id_column, values, text, textual, used)
        ids = table[key].combine_chunks()
        used[key] = False
        used[0] &= bool(header[0])  # Row numbers, left of the ids.
    if left_out := [header[at] or f"column {at + 1}" for at in np.flatnonzero(used & textual)]:
        logger.warning("%s: left out columns that hold no data: %s.", grid.name, examples(left_out))
    used &= ~textual
    if not used.any():
        raise InputError(
            f"{grid.name} has no columns of numbers. Its columns are: {examples(header)}."
        )
    for at, row in np.argwhere(text & used[:, None] & ~_nameless(ids))[:1].tolist():
        raise InputError(
            f"{grid.name}: {table[at][row].as_py()!r} in row {ids[row].as_py()!r}, column "
            f"{header[at]!r} is not a number. Write numbers as -1.5, under one header row, and "
            "leave a missing value empty."
        )
    names = [header[at] for at in np.flatnonzero(used)]
    return _labelled(values[used], ids, "" if key is None else header[key], names, grid.name)


def _could_be_ids(column: Floats) -> bool:
    whole = column[~np.isnan(column)]
    distinct = len(np.unique(whole)) > 0.9 * len(column)
    return distinct and bool(np.all((whole >= 0) & (whole == np.round(whole))))


def _check_unlabelled(values: Floats, textual: Bools, grid: Grid) -> None:
    fractions = bool(np.any(values[1:] > np.floor(values[1:])))
    if textual.any() or not len(values) or (fractions and _could_be_ids(values[0])):
        raise InputError(
            f"{grid.name} seems to have no header: its first row holds numbers, not names. Add a "
            "header row, and call the column of ids 'gene' or 'id'."
        )
    if re.search(rf"(?m)^{grid.separator}+$".encode(), grid.data.rstrip(b"\n\t,; ")):
        raise InputError(
            f"{grid.name} has no ids, so its rows go by number, and one of them is empty. Delete "
            "that row, or fill it with NA."
        )


def _id_position(
    grid: Grid, id_column: str | None, values: Floats, text: Bools, textual: Bools, used: Bools
) -> int:
    keys = [header_key(name) for name in grid.header]
    if id_column is not None:
        if header_key(id_column) not in keys:
            raise InputError(f"{grid.name}: {unknown('column', id_column, grid.header)}")
        return keys.index(header_key(id_column))
    first = int(np.argmax(used))
    if textual[first] or text[first].any():
        return first
    named = [at for at, key in enumerate(keys) if key and _is_id_header(key)]
    if named:
        return named[0]
    row_numbers = not keys[first] and np.all(np.diff(values[first]) == 1)
    if not (row_numbers and textual.any()) and (not keys[first] or _could_be_ids(values[first])):
        return first
    if textual.any():
        return int(np.argmax(textual))
    raise InputError(
        f"{grid.name} has no column of ids: the first, {grid.header[first]!r}, holds measurements "
        "or nothing. Put the ids first, under the name 'gene' or 'id'."
    )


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
    if lost := int((~np.isnan(values[:, nameless])).any(axis=0).sum()):
        logger.warning("%s: left out %d rows that have no id.", name, lost)
    if summary.any():
        logger.warning("%s: left out the summary rows %s.", name, examples(index[summary]))
    return matrix[~(nameless | summary)] if nameless.any() or summary.any() else matrix
