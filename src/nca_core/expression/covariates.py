"""The sheet's further columns: which of them are adjusted for, as factors or as numbers."""

import logging
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from nca_core.errors import InputError, examples, unknown
from nca_core.names import match_key

logger = logging.getLogger(__name__)

ADJUST = "adjust: "
"""A parsed sheet marks the columns that are adjusted for, so that it says its whole design."""
NOTE = "note: "
"""Columns whose names start so are for the reader, not for the program."""
MISSING = ("", "na", "n/a", "nan", "-")

_SUBJECTS = "patient|donor|subject|individual|participant|volunteer|animal|mouse|pair|pairing"
_BLOCKS = f"{_SUBJECTS}|.*batch|block|cellline|line"
_LABELS = "rep|replicate|run|lane|plate|litter|cage|site|date|experiment|chip|slide|flowcell|.*id"
_QUANTITY = re.compile(r"(?<![a-z])(age|dose|rin|weight|bmi|pmi|years?|percent|score)(?![a-z])")


def _is_called(words: str, name: str) -> bool:
    """Such as `Donor`, `patient_id`, `seq batch`, or SDRF's `Characteristics[individual]`."""
    key = re.sub(r"[\W_]", "", re.sub(r"^characteristics|\Wch1$", "", name.casefold()))
    return bool(re.fullmatch(rf"({words})s?(id|identifier|no|nr|num|number|code|name)?", key))


def is_block(name: str) -> bool:
    return not name.startswith(NOTE) and _is_called(_BLOCKS, name)


def is_subject(name: str) -> bool:
    """Whether the column names living things, whose repeated samples are not independent."""
    return _is_called(_SUBJECTS, name)


def find_column(name: str, table: pd.DataFrame, purpose: str) -> str:
    """The column of this name, whatever its case, spaces, punctuation or mark."""
    if name in table:
        return name
    for column in table.columns:
        plain = column.removeprefix(ADJUST).removeprefix(NOTE)
        if len({re.sub(r"[\W_]", "", key) for key in match_key([plain, name])}) == 1:
            return column
    raise unknown(f"column in `{purpose}`:", name, table.columns)


def mark_adjusted(others: pd.DataFrame, adjust: str | Sequence[str] | None) -> pd.DataFrame:
    """Mark the columns in `adjust` or, without it, those that are marked or named as blocks.

    Only an empty list gives up the donors, as their repeated samples would count as replicates.
    """
    varying = [name for name in others if others[name].nunique() > 1]
    usual = [name for name in varying if name.startswith(ADJUST) or is_block(name)]
    chosen = usual
    if adjust is not None:
        names = [adjust] if isinstance(adjust, str) else adjust
        chosen = [find_column(str(name), others, "adjust") for name in names]
        chosen += [name for name in usual if names and is_subject(name.removeprefix(ADJUST))]
    marks = dict.fromkeys(usual, NOTE) | dict.fromkeys(chosen, ADJUST)
    if left := [name for name in usual if name not in chosen and others[name].duplicated().any()]:
        logger.warning("Not adjusted for, as `adjust` does not list them: %s.", examples(left))
    return others.rename(
        columns={
            name: mark + name.removeprefix(ADJUST).removeprefix(NOTE)
            for name, mark in marks.items()
        }
    )


def adjusted_columns(sheet: pd.DataFrame) -> pd.DataFrame:
    """The marked columns under their own names, if they say anything about these samples."""
    columns = {}
    for header in sheet.columns[sheet.columns.str.startswith(ADJUST)]:
        name = header.removeprefix(ADJUST)
        cells = sheet[header].astype("string").fillna("")
        absent = match_key(cells).isin(MISSING)
        numbers = _numbers(cells)
        measures = _QUANTITY.search(name.casefold()) or (numbers % 1 > 0).any()
        if measures and not _is_label(name) and numbers.notna().mean() > 0.5:
            absent |= numbers.isna().to_numpy()  # Such as an age of "unknown".
        if is_subject(name):  # A sample without a donor is paired with no other.
            cells = cells.mask(absent, "sample " + sheet["sample"].astype(str))
        elif absent.any():
            raise InputError(
                f"The column {name!r} is adjusted for, but these samples have no usable value: "
                f"{examples(sheet['sample'][absent])}. Fill it in, or leave it out of `adjust`."
            )
        if (column := as_variable(name, cells)) is not None:
            columns[name] = column
    return pd.DataFrame(columns, index=sheet.index)


def _is_label(name: str) -> bool:
    return _is_called(f"{_BLOCKS}|{_LABELS}", name)


def _numbers(cells: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(
        cells.str.normalize("NFKC").str.replace(",", "."), errors="coerce"
    ).astype(float)
    return numbers.where(np.isfinite(numbers))


def as_variable(name: str, cells: pd.Series) -> pd.Series | None:
    """Numbers, or a factor; None if the cells are all the same, or labels that all differ.

    Numbers are labels under a label's name; and, unless the name is a quantity's, if they are
    whole and each repeats. Labels that were taken for a quantity would lose their pairing.
    """
    numbers = _numbers(cells)
    if numbers.notna().all() and not _is_label(name):
        are_codes = numbers.value_counts().min() > 1 and (numbers % 1 == 0).all()
        if not are_codes or _QUANTITY.search(name.casefold()):
            return numbers if numbers.nunique() > 1 else None
    labels = pd.Series(match_key(cells), cells.index).astype("category")
    return labels if 1 < labels.nunique() < len(labels) else None
