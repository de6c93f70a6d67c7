"""The sheet's further columns: what their values are, and which of them are adjusted for."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from nca_core.checks import Check
from nca_core.errors import InputError, examples, unknown
from nca_core.io.text import header_key
from nca_core.times import refuse_thousands

Adjust = str | Sequence[str] | Mapping[str, str | None] | None
KINDS = ("block", "donor", "number")
ADJUST, IGNORED, TRAIT, NOTE = "adjust: ", "ignored: ", "trait: ", "note: "
"""A parsed sheet marks its columns, so that it says its whole design. `adjust as number: age` has
its kind, and a plain `adjust: ` is a block. The name of a note means nothing to the program."""
MISSING = ("", "NA", "na", "N/A", "n/a", "NaN", "nan")
FEW_LEVELS = 12

_MARK = re.compile(r"(adjust(?: as (block|donor|number))?|ignored|trait|note): ")
_DONORS = "patient|donor|subject|individual|participant|volunteer|animal|mouse|pair|pairing"
_AMOUNT = re.compile(r"([-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?) ?(\D*)")
_PREFIXES = {"p": -12, "n": -9, "u": -6, "\u03bc": -6, "m": -3}
_GAP = re.compile(r"(?<=\d) (?=\d{3}(?!\d))")


def plain(header: str) -> str:
    """A column's name without its mark."""
    return header[mark.end() :] if (mark := _MARK.match(header)) else header


def bare(header: str) -> str:
    """A name without what GEO and ArrayExpress put around it, as in `Characteristics[donor]`."""
    return re.sub(r"(?i)^(?:characteristics|factor ?value) ?\[(.*)\]$|\Wch1$", r"\1", header)


def _is_called(words: str, name: str) -> bool:
    return bool(re.fullmatch(rf"({words})s?(id|no|number|name)?", header_key(bare(name))))


def is_block(name: str) -> bool:
    """Whether a column has one of the names that the sheet's format keeps for blocks."""
    return not _MARK.match(name) and _is_called(f"{_DONORS}|.*batch|block|cellline|line", name)


def kind_of(header: str) -> str | None:
    """What a parsed sheet's column is adjusted for as, if it is."""
    if not (mark := _MARK.match(header)) or not header.startswith("adjust"):
        return None
    return mark[2] or ("donor" if _is_called(_DONORS, plain(header)) else "block")


def columns_named(name: str, table: pd.DataFrame) -> list[str]:
    """By the strictest spelling that finds any. The user's own column comes before the parsed."""
    for key in (str, lambda text: header_key(bare(text))):
        if found := [header for header in table if key(plain(header)) == key(name) != ""]:
            return sorted(found, key=len, reverse=True)[: 1 if key is str else None]
    return [name] * (name in table)


def find_column(name: str, table: pd.DataFrame, purpose: str) -> str:
    if not (found := columns_named(name, table)):
        raise unknown(f"column in `{purpose}`:", name, map(plain, table.columns))
    if any(not table[other].equals(table[found[0]]) for other in found[1:]):
        raise InputError(f"In `{purpose}`, {name!r} could be any of: {examples(found)}.")
    return found[0]


def as_text(column: pd.Series) -> pd.Series:
    """Cells as they would be read from a file, whatever their type."""
    values = column.to_numpy(object, na_value="").tolist()
    if column.dtype.kind == "f":
        cells = [str(value).removesuffix(".0") for value in values]
    else:
        cells = [" ".join(str(value).split()) for value in values]
    return pd.Series(cells, column.index, object, column.name)


def amounts(cells: pd.Series) -> tuple[pd.Series, set[str]]:
    """The number in each cell such as 7, 4,5 or 45.2%, else NaN; and the units that follow them.

    Units such as nM and uM become the smallest of them.
    """
    texts = cells.tolist()
    try:
        numbers = np.array([float(text.replace("_", " ") or "nan") for text in texts])
        return pd.Series(numbers, cells.index).where(np.isfinite(numbers)), {""}
    except ValueError:
        found = {text: _AMOUNT.fullmatch(_GAP.sub("", _ascii(text))) for text in set(texts)}
    parts = {text: (float(m[1].replace(",", ".")), m[2]) for text, m in found.items() if m}
    units = {unit for number, unit in parts.values() if number}
    powers = {unit: _PREFIXES[unit[0]] for unit in units if unit[1:] and unit[0] in _PREFIXES}
    if len(powers) == len(units) and len({unit[1:] for unit in units}) == 1:
        least = min(sorted(powers), key=powers.__getitem__)
        sizes = {unit: 10.0 ** (power - powers[least]) for unit, power in powers.items()}
        parts = {text: (n * sizes.get(unit, 1), least) for text, (n, unit) in parts.items()}
        units = {least}
    known = {text: number for text, (number, _) in parts.items() if np.isfinite(number)}
    return cells.map(known).astype(float), units


def _ascii(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("\u2212", "-")


def as_numbers(cells: pd.Series, name: str) -> pd.Series:
    numbers, units = amounts(cells)
    if len(units) > 1:
        listed = examples(sorted(unit or "none" for unit in units))
        raise InputError(f"The numbers in {name!r} have different units ({listed}). Use one.")
    # Beside 950, 1.364 may be over a thousand.
    marks = ",." if numbers.between(100, 999).any() else ","
    refuse_thousands(cells.tolist(), marks, f"the column {name!r}")
    return numbers


def are_labels(cells: pd.Series, group: pd.Series) -> bool:
    """Whether a column's values name things, rather than measure them.

    Whole numbers are names if they repeat as no measure would: a few that count up or each recur;
    or many, dealt out evenly, or once to a group, or each to one group.
    """
    numbers, units = amounts(cells := cells[~cells.isin(MISSING)])
    if numbers.nunique() <= cells.nunique() / 2:
        return True
    counts = cells.map(cells.value_counts())
    if len(units) > 1 or counts.max() == 1 or units - {""} or (numbers % 1 > 0).any():
        return len(units) > 1 and counts.max() > 1
    counts_up = np.ptp(numbers.dropna()) < numbers.nunique()
    if cells.nunique() <= FEW_LEVELS and (counts_up or counts.min() > 1):
        return True
    groups = group.groupby(cells).transform("nunique")[cells.index]
    by_design = (groups == counts).all() or groups.max() == 1 < group.nunique()
    even = counts.value_counts(normalize=True).max() > 0.75
    return bool((counts > 1).mean() > 0.5 and (by_design or even))


def mark_columns(
    others: pd.DataFrame,
    group: pd.Series,
    adjust: Adjust,
    ignore: Sequence[str],
    traits: Sequence[str],
    checks: list[Check],
) -> pd.DataFrame:
    """Mark what is stated, and the columns named as blocks. An empty `adjust` gives those up."""
    listed = [adjust] if isinstance(adjust, str) else () if adjust is None else adjust
    kinds = listed if isinstance(listed, Mapping) else dict.fromkeys(listed)
    stated = {find_column(str(name), others, "adjust"): kind for name, kind in kinds.items()}
    marks = {found: TRAIT for name in traits for found in columns_named(name, others)}
    for header in others:
        if header.startswith("adjust") and kind_of(header):
            marks[header] = header.removesuffix(plain(header))
        elif is_block(header) and others[header].nunique() > 1:
            marks[header] = ADJUST
        if adjust is not None and not stated and marks.get(header, TRAIT) != TRAIT:
            marks[header] = IGNORED
    for header, kind in stated.items():
        if kind not in (None, *KINDS):
            raise unknown(f"kind of {plain(header)!r} in `adjust`:", kind, KINDS)
        if kind or not kind_of(header):
            marks[header] = f"adjust as {kind}: " if kind else ADJUST
    for name in ignore:
        if (header := find_column(name, others, "ignore")) in stated:
            raise InputError(f"The column {name!r} is in both `adjust` and `ignore`.")
        marks[header] = IGNORED
    donors = [header for header, mark in marks.items() if kind_of(mark + plain(header)) == "donor"]
    for header in [h for h, mark in marks.items() if mark == ADJUST and not is_block(plain(h))]:
        # What belongs to a donor, such as an age, repeats only because the donor does.
        rows = others.drop_duplicates([*donors, header]).index if donors else others.index
        if donors and others.loc[rows].duplicated(donors).any():
            rows = others.index
        if not are_labels(others[header][rows], group[rows]):
            marks[header] = "adjust as number: "
        elif others[header].is_unique or others[header].nunique() == 1:
            text = f"Adjusting for {plain(header)!r} does nothing: its labels all differ, or agree."
            checks.append(Check("blocks", False, text))
    return others.rename(columns={header: mark + plain(header) for header, mark in marks.items()})


def adjusted_columns(sheet: pd.DataFrame) -> dict[str, np.ndarray]:
    """By header: a factor's codes, or scaled numbers. Those that say nothing here are left out."""
    columns = {}
    for header in filter(kind_of, sheet.columns):
        cells, kind = as_text(sheet[header]), kind_of(header)
        values = as_numbers(cells, plain(header)) if kind == "number" else cells
        absent = values.isna() | cells.isin(MISSING)
        if kind == "donor":  # A sample without a donor is paired with no other.
            values = cells.mask(absent | (cells == "-"), "\t" + sheet["sample"].astype(str))
        elif absent.any():
            raise InputError(
                f"The column {plain(header)!r} is adjusted for, but these samples have no usable "
                f"value: {examples(sheet['sample'][absent])}. Fill it in, take them out of the "
                "sheet, or list it in `ignore` instead of `adjust`."
            )
        if (term := as_term(values)) is not None:
            columns[header] = term
    return columns


def as_term(values: pd.Series) -> np.ndarray | None:
    """Scaled numbers, or the codes of labels; None if all are the same, or labels all differ."""
    if values.dtype.kind == "f":
        return ((values - values.mean()) / values.std()).to_numpy() if np.ptp(values) else None
    return pd.factorize(values)[0] if 1 < values.nunique() < len(values) else None


def free_columns(sheet: pd.DataFrame) -> list[str]:
    """The user's columns of which nothing was stated."""
    own = ("sample", "condition", "time", "group", "reference", "precision", "cell_type")
    return [h for h in sheet if h not in own and (h.startswith(NOTE) or not _MARK.match(h))]
