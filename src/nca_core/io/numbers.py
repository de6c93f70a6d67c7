"""Numbers as people write them."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nca_core.arrays import Bools, Floats
from nca_core.errors import InputError
from nca_core.io.text import NUMBER

_MISSING = ["", "-", "--", "---", ".", "?", "na", "n/a", "n.a.", "nan", "null", "none", "<na>"]
_MISSING += ["nd", "n.d.", "#n/a", "#div/0!", "#num!", "#value!", "undetermined"]
MISSING = sorted({spell(word) for word in _MISSING for spell in (str, str.upper, str.title)})
_NUMERAL = re.compile(r"[-+\u2212]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")
_GROUPED = r"^[+-]?[1-9][0-9]{{0,2}}(\{0}[0-9]{{3}})+(\{1}[0-9]+)?$"


def is_numeral(cell: str) -> bool:
    """Whether a cell looks like a number, with either decimal mark."""
    return _NUMERAL.fullmatch(cell) is not None


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def decimal_mark(cells: list[str]) -> str:
    """A comma, if one of these numbers has a comma that cannot mark thousands."""
    grouped = re.compile(_GROUPED.format(",", "."))
    return "," if any("," in cell and not grouped.match(cell) for cell in cells) else "."


def plain_ids(ids: pa.Array) -> pa.Array:
    """Restore ids that are all whole numbers from a program's 7157.0 or 1e+05."""
    if not (len(ids) and is_numeral(ids[0].as_py())):
        return ids
    floated = pc.match_substring_regex(ids, r"^([0-9]{1,15}\.0+|[0-9](\.[0-9]+)?[eE]\+0[0-9])$")
    if not pc.all(pc.or_(floated, pc.match_substring_regex(ids, "^[0-9]*$"))).as_py():
        return ids
    numbers = pc.cast(ids.filter(floated), pa.float64())
    if not len(numbers) or not numbers.equals(pc.round(numbers)):
        return ids
    return pc.replace_with_mask(ids, floated, numbers.cast(pa.int64()).cast(ids.type))


def check_points(cells: list[str], name: str) -> None:
    """Refuse 35.000 beside 7 where every point is followed by three digits: it may be 35000."""
    pointed = [cell for cell in cells if "." in cell]
    if not all(re.match(_GROUPED.format(".", ","), cell) for cell in pointed):
        return
    padded = [cell for cell in pointed if cell.endswith("0")]
    whole = any(re.fullmatch("[1-9][0-9]{0,2}", cell) for cell in cells)
    if padded and whole and not any("," in cell for cell in cells):
        raise _ambiguous("point", padded[0], name)


def _ambiguous(mark: str, cell: str, name: str) -> InputError:
    return InputError(
        f"{name}: the {mark} in {cell!r} could mark decimals or thousands. Save the numbers in the "
        "General format, with a decimal point and no thousands separator."
    )


def parse_numbers(cells: pa.Array, name: str, separator: str) -> tuple[Floats, Bools]:
    """The cells' values, NaN where there is none, and which cells hold other text."""
    cells = pc.utf8_lower(pc.replace_substring(cells, "\u2212", "-"))
    cells = _with_decimal_point(cells, name, separator)
    numeric = pc.match_substring_regex(cells, f"^(?:{NUMBER}|[+-]?inf(?:inity)?)$")
    values = pc.cast(pc.if_else(numeric, cells, None), pa.float64())
    understood = pc.or_(numeric, pc.is_in(cells, pa.array(_MISSING)))
    return np.array(values), ~np.asarray(understood)


def _with_decimal_point(cells: pa.Array, name: str, separator: str) -> pa.Array:
    """Decide for all cells together whether a comma marks decimals or thousands."""
    commas = _matching(cells.filter(pc.match_substring(cells, ",")), r"^[+-]?[0-9.,]+(e.?[0-9]+)?$")
    if not len(commas):
        return cells
    points = _matching(cells, r"^[+-]?[0-9,]*\.[0-9][0-9.,]*(e.?[0-9]+)?$")
    thousands = len(_matching(commas, _GROUPED.format(",", "."))) == len(commas)
    decimals = len(_matching(points, _GROUPED.format(".", ","))) == len(points)
    decimals = decimals and not len(_matching(commas, ",.*,"))
    if thousands and decimals and separator != ";":
        raise _ambiguous("comma", commas[0].as_py(), name)
    if decimals:
        grouped = pc.match_substring_regex(cells, _GROUPED.format(".", ","))
        cells = pc.if_else(grouped, pc.replace_substring(cells, ".", ""), cells)
        return pc.replace_substring(cells, ",", ".")
    return pc.replace_substring(cells, ",", "") if thousands else cells


def _matching(cells: pa.Array, pattern: str) -> pa.Array:
    return cells.filter(pc.match_substring_regex(cells, pattern))
