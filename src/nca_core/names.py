"""How the ids of genes, regulators and samples are compared."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nca_core.arrays import Ints

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec)"
_DATE = re.compile(
    rf"\d{{1,2}}[-. /]{_MONTH}(?:[-. /]\d{{2,4}})?|{_MONTH}[-/ ]\d{{2}}"
    r"|\d{4}-\d{2}-\d{2}(?:[ T]00:00:00)?|\d{1,2}[/.]\d{1,2}[/.]\d{4}|\d{1,2}/\d{1,2}/\d{2}",
    re.IGNORECASE,
)


def match_key(ids: Iterable[object]) -> pd.Index:
    """Keys under which ids match, whatever their letter case or stray spaces."""
    names = _stripped(ids.tolist() if isinstance(ids, pd.Index | pd.Series) else list(ids))
    if not "".join(names).isascii():
        names = [unicodedata.normalize("NFKC", name).strip() for name in names]
    return text_index(list(map(str.casefold, names)))


def _stripped(ids: list[Any]) -> list[str]:
    try:
        return list(map(str.strip, ids))
    except TypeError:
        return list(map(str.strip, map(str, ids)))


def text_index(names: list[str]) -> pd.Index:
    """An index of objects, without the look at each that pandas would take."""
    return pd.Index(np.fromiter(names, object, len(names)), dtype=object, copy=False)


def find_names(ids: pd.Index, names: pd.Index) -> Ints:
    """Each name's place among distinct ids, or -1. The exact spelling comes before another case."""
    places = ids.get_indexer(names)
    if len(inexact := np.flatnonzero(places < 0)):
        sought = match_key(names[inexact])
        spelled = _may_match(ids, sought)
        keys = match_key(ids[spelled])
        if keys.has_duplicates:
            # Among ids that differ only by case, the choice must not depend on their order.
            order = name_order(ids[spelled])
            order = order[~keys[order].duplicated()]
            spelled, keys = spelled[order], keys[order]
        places[inexact] = np.append(spelled, -1)[keys.get_indexer(sought)]
    return places


def _may_match(ids: pd.Index, keys: pd.Index) -> Ints:
    """The places of the ids that may have one of these keys. Few do, and making a key is slow."""
    try:
        given, sought = (pa.array(names.to_numpy(), pa.string()) for names in (ids, keys))
    except (TypeError, ValueError):
        return np.arange(len(ids))
    found = pc.is_in(pc.ascii_lower(pc.ascii_trim_whitespace(given)), sought)
    ruled_out = pc.and_not(pc.ascii_is_printable(given), found).fill_null(False)
    return np.flatnonzero(~ruled_out.to_numpy(zero_copy_only=False))


def id_texts(ids: pd.Index) -> list[str]:
    """Ids as text. Whole numbers stay whole, although a blank among them made them floats."""
    whole = ids.dtype.kind == "f" and (ids.dropna().to_numpy(float) % 1 == 0).all()
    return _stripped((ids.astype("Int64") if whole else ids).tolist())


def name_order(names: pd.Index) -> Ints:
    """The positions that sort names of any type as text."""
    return np.argsort([str(name) for name in names.tolist()], kind="stable")


def natural_key(name: str) -> list[str | int]:
    """A sort key that ignores case and puts E2F2 before E2F10."""
    pieces = re.split(r"([0-9]{1,18})", name.casefold())
    return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)]


def natural_keys(folded: list[str]) -> list[str]:
    """Texts that sort as `natural_key` does, for many case-folded names at once."""
    pieces = re.split(r"([0-9]{1,18})", "A".join(folded))  # No folded name has a capital.
    pieces[1::2] = ["\0" + number.zfill(18) for number in pieces[1::2]]
    return "".join(pieces).split("A")


def spreadsheet_dates(ids: Iterable[object]) -> list[str]:
    """The ids that look like gene symbols which a spreadsheet turned into dates, such as 1-Mar."""
    return sorted({name for name in map(str, ids) if _DATE.fullmatch(name.strip())})
