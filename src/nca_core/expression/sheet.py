"""Sample sheets: which sample belongs to which condition and time."""

import logging
import math
import re
from collections import Counter
from collections.abc import Iterable

import pandas as pd

from nca_core.errors import InputError, examples
from nca_core.names import match_key
from nca_core.times import (
    column_hours,
    header_unit,
    is_time_header,
    time_label,
    to_hours,
)

logger = logging.getLogger(__name__)

# The condition of every sample in a sheet that names none.
ONLY_CONDITION = "all"
# Columns whose names start so are for the reader, not for the program.
NOTE = "note: "

# Column names, the preferred one first.
_SAMPLE_HEADERS = (
    *("sample", "samples", "sampleid", "samplename", "geoaccession", "accession", "gsm"),
    *("array", "id", "name"),
)
_CONDITION_HEADERS = ("condition", "conditions", "treatment", "group", "genotype")
SHEET_COLUMNS = ("sample", "condition", "treatment", "time", "time_h")


def label_key(label: object) -> str:
    """A label without the letter case, stray spaces and full stop that make no difference."""
    return " ".join(match_key([label])[0].split()).rstrip(".")


def group_name(condition: str, hours: float) -> str:
    if math.isnan(hours):
        return condition
    return time_label(hours) if condition == ONLY_CONDITION else f"{condition}_{time_label(hours)}"


def parse_sheet(table: pd.DataFrame, time_unit: str | None = None) -> pd.DataFrame:
    """A user's sheet as the columns sample, condition, time (hours, or NaN) and group.

    A group is a condition at one time, and its samples are replicates. The sample names are in a
    column such as `sample`, or in the index. Rows are sorted by condition, time and sample.
    """
    if _find(table, _SAMPLE_HEADERS) is None and not pd.api.types.is_integer_dtype(table.index):
        table = table.rename_axis("sample").reset_index()
    cells = table.astype("string").fillna("").map(lambda cell: " ".join(cell.split()))
    cells = cells.rename(columns=str)[(cells != "").any(axis=1)]
    if cells.empty:
        raise InputError("The sample sheet has no rows.")
    if cells.columns.has_duplicates:
        repeated = cells.columns[cells.columns.duplicated()]
        raise InputError(f"The sample sheet has two columns called {repeated[0]!r}.")
    condition, time = _find(cells, _CONDITION_HEADERS), _time_header(cells)
    sample = _find(cells, _SAMPLE_HEADERS) or cells.columns[0]
    if sample in (condition, time) or not (condition or time):
        raise InputError(
            "A sample sheet needs a column `sample`, and `condition`, `time` or both. "
            f"This one has: {examples(cells.columns, 10)}."
        )
    sheet = pd.DataFrame({"sample": cells[sample].tolist()})
    sheet["condition"] = _one_spelling(cells[condition]) if condition else ONLY_CONDITION
    sheet["time"] = _hours(cells[time], time_unit) if time else math.nan
    sheet["group"] = list(map(group_name, sheet["condition"], sheet["time"]))
    _check(sheet)
    if label_key(condition) != "condition":
        others = cells.columns.difference([name for name in (sample, condition, time) if name])
        _check_no_hidden_condition(cells[others], sheet["group"].tolist())
    return sheet.sort_values(["condition", "time", "sample"], ignore_index=True)


def match_samples(sheet: pd.DataFrame, columns: Iterable[object]) -> pd.DataFrame:
    """Spell the sheet's samples as the table's columns do. Every one of them must be there."""
    columns = list(columns)
    spelling = {label_key(column): column for column in columns}
    exact = set(columns)
    found = [name if name in exact else spelling.get(label_key(name)) for name in sheet["sample"]]
    if absent := [name for name, hit in zip(sheet["sample"], found, strict=True) if hit is None]:
        raise InputError(
            f"The expression table lacks these samples of the sheet: {examples(absent)}. "
            f"Its columns are: {examples(columns)}."
        )
    if unlisted := sorted(exact - set(found), key=str):
        logger.warning("Left out, as the sample sheet does not list them: %s.", examples(unlisted))
    return sheet.assign(sample=found)


def describe_columns(names: Iterable[str]) -> pd.DataFrame:
    """Column, condition and time, for a table without a sheet.

    Times are read only if every name is one (`2h`) or ends in one (`EGF_2h`).
    """
    names = list(names)
    parts = [_condition_and_time(name) for name in names]
    timed = [part for part in parts if part is not None]
    rows = timed if len(timed) == len(names) else [(name, math.nan) for name in names]
    described = pd.DataFrame(rows, columns=["condition", "time"])
    described.insert(0, "column", names)
    return described


def _condition_and_time(name: str) -> tuple[str, float] | None:
    if (hours := to_hours(name)) is not None:
        return ONLY_CONDITION, hours
    parts = re.fullmatch(r"(.+)[\s_](\d[\d.]*\s?[A-Za-z]+)", name)
    if parts and (hours := to_hours(parts[2])) is not None:
        return parts[1], hours
    return None


def _find(table: pd.DataFrame, wanted: tuple[str, ...]) -> str | None:
    headers = {re.sub(r"[\W_]", "", label_key(header)): header for header in table.columns}
    return next((headers[name] for name in wanted if name in headers), None)


def _time_header(cells: pd.DataFrame) -> str | None:
    headers = [header for header in cells.columns if is_time_header(header)]
    headers = [header for header in headers if not header.startswith(NOTE)]
    if len(headers) <= 1:
        return headers[0] if headers else None
    if exact := _find(cells, ("time",)):
        return exact
    raise InputError(f"Several columns could hold the time: {examples(headers)}. Call one `time`.")


def _hours(column: pd.Series, time_unit: str | None) -> list[float]:
    cells = ["" if label_key(cell) in ("na", "n/a", "nan", "-") else cell for cell in column]
    return column_hours(cells, header_unit(str(column.name)) or time_unit)


def _one_spelling(labels: pd.Series) -> list[str]:
    """Labels that differ only in letter case take their most frequent spelling."""
    counts = Counter(labels)
    least_first = sorted(counts, key=lambda label: (counts[label], -len(label), label.swapcase()))
    usual = {label_key(label): label for label in least_first}
    return [usual[label_key(label)] for label in labels]


def _check(sheet: pd.DataFrame) -> None:
    samples = sheet["sample"]
    if (samples == "").any():
        raise InputError("A row of the sample sheet has no sample name.")
    timed = sheet["time"].notna()
    faults = {
        "are listed twice": samples.map(label_key).duplicated(),
        "have no condition": sheet["condition"] == "",
        "have no time, though others of their condition do": (
            ~timed & timed.groupby(sheet["condition"]).transform("any")
        ),
        "get the same group name as another condition": (
            sheet.groupby("group")["condition"].transform("nunique") > 1
        ),
    }
    for fault, rows in faults.items():
        if rows.any():
            raise InputError(
                f"In the sample sheet, these samples {fault}: {examples(samples[rows])}."
            )


def _check_no_hidden_condition(others: pd.DataFrame, groups: list[str]) -> None:
    """Refuse to average samples that another column sets apart, unless `condition` says so."""
    for header, column in others.items():
        if re.search(
            "rep|batch|donor|patient|subject|run|lane|date|note|comment", label_key(header)
        ):
            continue
        if column.nunique() < len(column) and column.groupby(groups).nunique().max() > 1:
            raise InputError(
                f"The sample sheet has no column `condition`, and {header!r} differs between "
                "samples that would be averaged. Add `condition`, with one name for each set of "
                "replicates."
            )
