"""What the first row and the columns of a matrix's file stand for."""

import re
from itertools import pairwise

import numpy as np
import pyarrow as pa

from nca_core.arrays import Bools, Floats
from nca_core.errors import InputError, unknown
from nca_core.io.grid import Grid
from nca_core.io.numbers import is_missing, is_numeral, parse_numbers
from nca_core.io.text import header_key, is_id_header

_KEYED = re.compile("entrez|symbol|id$")


def has_header(grid: Grid) -> bool:
    """Whether the first row holds names. Times or sample numbers look much like data."""
    corner, *names = grid.header
    if (
        grid.annotations
        or grid.samples
        or not names
        or not all(is_numeral(name) or is_missing(name) for name in names)
    ):
        return True
    if is_numeral(corner) or (corner and is_missing(corner)):
        return False
    if is_id_header(corner) or header_key(corner) in ("time", "hours", "sample"):
        return True
    numbers, _ = parse_numbers(pa.array(names, pa.string()), grid.name, grid.separator)
    rising = all(0 <= a < b for a, b in pairwise(numbers))
    fractions = all(any("." in cell for cell in row[1:]) for row in grid.first_rows)
    return rising and (len(names) > 4 or (fractions and "." not in names[0] + names[-1]))


def id_columns(header: list[str]) -> list[bool]:
    """Other columns of ids give themselves away by their text, but Entrez ids are numbers."""
    keys = [header_key(name) for name in header]
    return [
        bool(key) and is_id_header(key) and (at == 0 or bool(_KEYED.search(key)))
        for at, key in enumerate(keys)
    ]


def expected_numbers(grid: Grid, described: Bools, id_column: str | None) -> list[bool]:
    """The columns that start with numbers and cannot be the ids."""
    rows = grid.first_rows[:10]
    ids = header_key(id_column or "id")
    return [
        at > 0
        and bool(name)
        and not (described[at] or is_id_header(name) or header_key(name) == ids)
        and all(is_numeral(row[at]) or is_missing(row[at]) for row in rows)
        # Beside an empty first column, the second holds the ids.
        and (at > 1 or any(row[0] for row in rows) or not rows)
        for at, name in enumerate(grid.header)
    ]


def _could_be_ids(column: Floats) -> bool:
    whole = column[~np.isnan(column)]
    distinct = len(np.unique(whole)) > 0.9 * len(column)
    return distinct and bool(np.all((whole >= 0) & (whole == np.round(whole))))


def check_unlabelled(values: Floats, textual: Bools, grid: Grid) -> None:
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


def id_position(
    grid: Grid, id_column: str | None, values: Floats, text: Bools, textual: Bools, used: Bools
) -> int:
    keys = [header_key(name) for name in grid.header]
    if id_column is not None:
        if header_key(id_column) not in keys:
            raise InputError(f"{grid.name}: {unknown('column', id_column, grid.header)}")
        return keys.index(header_key(id_column))
    first = int(np.argmax(used))
    if first in grid.samples and textual.any():
        return int(np.argmax(textual))
    if first in grid.samples:
        raise InputError(
            f"{grid.name} has no column of ids: the first, {grid.header[first]!r}, is a sample of "
            "the sheet. Put the ids first, under the name 'gene' or 'id'."
        )
    if textual[first] or text[first].any():
        return first
    named = [at for at, key in enumerate(keys) if key and is_id_header(key)]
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
