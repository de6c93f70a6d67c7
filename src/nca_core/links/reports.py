"""Who reported each link and when, and how much that report counts."""

import re

import numpy as np
import pandas as pd

from nca_core.arrays import Floats, Ints
from nca_core.errors import InputError, examples
from nca_core.names import id_texts

# A study that names more rows than this is a screen, for the baselines that are trained without.
SCREEN_ROWS = 20
_NO_REFERENCE = ("", "na", "n/a", "nan", "none", "null", "-", "<na>")


def reports_of(
    rows: Ints, columns: Ints, references: pd.Series | None, dates: pd.Series | None
) -> pd.DataFrame:
    """A line for each link and study: row, column, reference, time, weight and screen.

    A study's weight is shared among its links: one of up to the median size gives each a weight
    of 1, and one that is a hundred times as large a hundredth. A link without a reference is a
    study of its own. The time is the date, or else the reference if that is a PubMed id.
    """
    table = pd.DataFrame({"row": rows, "column": columns, "reference": "", "time": np.nan})
    if dates is not None:
        table["time"] = years(dates)
    if references is not None:
        table["reference"] = _listed(references)
        table = table.explode("reference")
        if dates is None:
            ids = table["reference"]
            table["time"] = ids.where(ids.str.fullmatch("[0-9]{1,15}")).astype(float)
    keys = ["row", "column", "reference"]
    table = table.sort_values([*keys, "time"]).drop_duplicates(keys, ignore_index=True)
    return weighed(table)


def weighed(reports: pd.DataFrame) -> pd.DataFrame:
    named = reports["reference"] != ""
    studies = reports[named].groupby("reference")["row"]
    shares = studies.size().median() / studies.transform("size")
    screens = studies.transform("nunique") > SCREEN_ROWS
    return reports.assign(
        weight=shares.clip(upper=1).reindex(reports.index, fill_value=1.0),
        screen=screens.reindex(reports.index, fill_value=False),
    )


def progress_of_literature(reports: pd.DataFrame) -> Floats:
    """For each report, the share of all weight that is no later. Without a time it is 0."""
    by_time = reports.groupby("time")["weight"].sum().cumsum()
    undated = reports["weight"].sum() - by_time.max()
    return (reports["time"].map(by_time + undated) / reports["weight"].sum()).fillna(0).to_numpy()


def years(dates: pd.Series) -> Floats:
    """Numbers as they are, and dates such as 2016-08-31 as years with a fraction."""
    texts = pd.Series(id_texts(pd.Index(dates)))
    texts = texts.mask(texts.str.casefold().isin([*_NO_REFERENCE, "nat"]))
    numbers = pd.to_numeric(texts, errors="coerce")
    days = pd.to_datetime(texts.where(numbers.isna()), format="ISO8601", errors="coerce", utc=True)
    found = numbers.fillna(days.dt.year + (days.dt.day_of_year - 1) / 366)
    if len(bad := texts[texts.notna() & ~np.isfinite(found)]):
        raise InputError(
            f"Some dates are neither a year nor written like 2016-08-31: {examples(bad.unique())}."
        )
    return found.to_numpy(float)


def _as_whole_number(text: str) -> str:
    """Undo a spreadsheet's number format: 26,252,651, 26252651.0 or 2.6252651E+07."""
    if re.fullmatch(r"\d{1,3}([,.' ]\d{3})+", text):
        return re.sub(r"\D", "", text)
    if re.fullmatch(r"\d+\.0+|\d\.\d+[Ee]\+?0\d", text):
        return f"{float(text):.0f}"
    return text


def _listed(references: pd.Series) -> list[list[str]]:
    """Each cell's references. `;` and `|` separate them, and so do commas between numbers."""
    texts = pd.Series(id_texts(pd.Index(references)))
    texts = texts.str.replace(r"(?i)\b(?:pmid|pubmed):?\s*(?=\d)", "", regex=True)
    texts = texts.str.normalize("NFKC").map(_as_whole_number)
    numbers = texts.str.fullmatch(r"\d{4,}(?:[,;|\s]+\d{4,})+")
    texts[numbers] = texts[numbers].str.replace(r"[,\s]+", ";", regex=True)
    return [
        [each for each in parts if each.casefold() not in _NO_REFERENCE] or [""]
        for parts in texts.str.split(r"\s*[;|]\s*", regex=True)
    ]
