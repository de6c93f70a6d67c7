"""Sample sheets: which sample belongs to which condition and time."""

import logging
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from nca_core.errors import InputError, examples
from nca_core.expression.covariates import (
    ADJUST,
    MISSING,
    NOTE,
    find_column,
    is_block,
    mark_adjusted,
)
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

# Column names, the preferred one first.
_SAMPLE_HEADERS = (
    *("sample", "samples", "sampleid", "samplename", "geoaccession", "accession", "gsm"),
    *("array", "id", "name"),
)
_CONDITION_HEADERS = ("condition", "conditions", "treatment", "group", "genotype")
SHEET_COLUMNS = ("sample", "condition", "treatment", "time", "time_h")


def label_key(label: object) -> str:
    """A label without the letter case, stray spaces, full stop or .0 that make no difference."""
    key = " ".join(unicodedata.normalize("NFKC", str(label)).casefold().split()).rstrip(".")
    return key[:-2] if key.endswith(".0") and key[:-2].isdecimal() else key


def group_name(condition: str, hours: float) -> str:
    if math.isnan(hours):
        return condition
    return time_label(hours) if condition == ONLY_CONDITION else f"{condition}_{time_label(hours)}"


def parse_sheet(
    table: pd.DataFrame,
    time_unit: str | None = None,
    *,
    condition: str | Sequence[str] | None = None,
    time: str | None = None,
    adjust: str | Sequence[str] | None = None,
    samples: Iterable[object] = (),
) -> pd.DataFrame:
    """A user's sheet as the columns sample, condition, time (hours, or NaN), group and the others.

    A group is a condition at one time, and its samples are replicates. `condition`, `time` and
    `adjust` name columns; several conditions are joined by `_`, and the time "none" is no column.
    The sample names are in the column that holds most of `samples`, else in one such as `sample`,
    or in the index. Rows are sorted by condition, time and sample.
    """
    cells = _as_text(table)
    named = [condition] if isinstance(condition, str) else list(condition or ())
    factors = [find_column(name, cells, "condition") for name in named]
    listed = [adjust] if isinstance(adjust, str) else () if adjust is None else adjust
    adjusted = [find_column(str(name), cells, "adjust") for name in listed]
    free = cells.drop(columns=factors + adjusted)
    factors = factors or list(
        filter(None, [_find(cells, ("condition",)) or _find(free, _CONDITION_HEADERS)])
    )
    if time is None:
        time = _time_header(free, published=bool(named))
    else:
        time = None if time == "none" else find_column(time, cells, "time")
    sample = _sample_header(cells, samples := list(samples))
    if named:
        cells = _measured_rows(cells, sample, samples)
    if sample == time or not (factors or time) or (sample in factors and not named):
        raise InputError(
            "A sample sheet needs a column `sample`, and `condition`, `time` or both. "
            f"This one has: {examples(cells.columns, 10)}. To use another as the condition, name "
            "it: `samples: {table: ..., condition: ...}` in a config, or --condition."
        )
    if both := [name for name in adjusted if name in (*factors, time)]:
        raise InputError(
            f"The design is confounded: the column {both[0]!r} makes the groups, so it cannot be "
            "adjusted for too."
        )
    sheet = pd.DataFrame({"sample": cells[sample].tolist()})
    parts = zip(*(_one_spelling(cells[name]) for name in factors), strict=True)
    joined = ["_".join(part) if all(part) else "" for part in parts]
    sheet["condition"] = joined or ONLY_CONDITION
    sheet["time"] = _hours(cells[time], time_unit) if time else math.nan
    sheet["group"] = list(map(group_name, sheet["condition"], sheet["time"]))
    _check(sheet)
    if len(factors) > 1 and len(set(joined)) < len(
        set(cells[factors].map(label_key).itertuples(False))
    ):
        raise InputError(f"Joined by _, different values of {examples(factors)} get one name.")
    used = {sample, time, *factors}.difference(adjusted)
    others = cells[[name for name in cells if name not in used]]
    if not named and list(map(label_key, factors)) != ["condition"]:
        _check_no_hidden_condition(others.drop(columns=adjusted), sheet["group"].tolist())
    others = mark_adjusted(others, adjust)
    others = others.drop(columns=others.columns.intersection([*sheet, "reference"]))
    sheet = pd.concat([sheet, others], axis=1)
    return sheet.sort_values(["condition", "time", "sample"], ignore_index=True)


def column_holding(table: pd.DataFrame, labels: Iterable[object]) -> str | None:
    """In a sheet without a column `condition`, the one column that has all of these conditions."""
    cells, wanted = _as_text(table), set(map(label_key, labels))
    if not wanted or _find(cells, _CONDITION_HEADERS):
        return None
    holding = [name for name in cells if wanted <= set(map(label_key, cells[name].unique()))]
    return holding[0] if len(holding) == 1 and not is_time_header(holding[0]) else None


def match_samples(sheet: pd.DataFrame, columns: Iterable[object]) -> pd.DataFrame:
    """Spell the sheet's samples as the table's columns do. Every one of them must be there."""
    columns = list(columns)
    found = _columns_of(sheet["sample"], columns)
    if absent := [name for name, hit in zip(sheet["sample"], found, strict=True) if hit is None]:
        raise InputError(
            f"The expression table lacks these samples of the sheet: {examples(absent)}. "
            f"Its columns are: {examples(columns)}."
        )
    if unlisted := sorted(set(columns) - set(found), key=str):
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


def _as_text(table: pd.DataFrame) -> pd.DataFrame:
    table = table.rename(columns=str)
    if not pd.api.types.is_integer_dtype(table.index):
        free = next(name for name in ("sample", f"{NOTE}row") if name not in table)
        table = table.assign(**{free: table.index.to_numpy()})
    cells = table.astype("string").fillna("").map(lambda cell: " ".join(cell.split()))
    cells = cells[(cells != "").any(axis=1)].reset_index(drop=True)
    if cells.empty:
        raise InputError("The sample sheet has no rows.")
    if cells.columns.has_duplicates:
        repeated = cells.columns[cells.columns.duplicated()]
        raise InputError(f"The sample sheet has two columns called {repeated[0]!r}.")
    return cells


def _columns_of(names: Iterable[str], columns: list[object]) -> list[object]:
    """Each name's column or None, by the strictest spelling under which there is just one."""
    names = list(names)
    found: list[object] = [None] * len(names)
    for key in (str, label_key, _as_programs_write):
        taken = set(found)
        free = [column for column in columns if column not in taken]
        keys = [key(name) if hit is None else None for name, hit in zip(names, found, strict=True)]
        counts = Counter(map(key, free)) + Counter(keys)
        spelling: dict[str | None, object] = {
            key(column): column for column in free if counts[key(column)] == 2
        }
        found = [spelling.get(own, hit) for own, hit in zip(keys, found, strict=True)]
    return found


def _as_programs_write(name: object) -> str:
    """R turns 1-a into X1.a, and read counters name a column by its alignment file."""
    stem = re.sub(
        r"^(.*/)?(.*?)([._]?(aligned|sorted)[\w.]*)?\.(bam|cel)(\.gz)?$", r"\2", label_key(name)
    )
    return re.sub(r"[^\w+]|_", ".", re.sub(r"^x(?=\d)", "", stem))


def _sample_header(cells: pd.DataFrame, samples: Iterable[object]) -> str:
    """The column that holds most of the samples. Among equals, its name decides."""
    usual, keys = (
        _find(cells, _SAMPLE_HEADERS) or cells.columns[0],
        set(map(_as_programs_write, samples)),
    )
    found = {
        name: len(keys and keys.intersection(map(_as_programs_write, cells[name].unique())))
        for name in cells
    }
    return max(found, key=lambda name: (found[name], name == usual))


def _measured_rows(cells: pd.DataFrame, header: str, samples: list[object]) -> pd.DataFrame:
    """A published sheet may list more samples. It is no misspelling if every column is listed."""
    found = np.array([hit is not None for hit in _columns_of(cells[header], samples)])
    if not samples or found.sum() < len(samples) or found.all():
        return cells
    absent = examples(cells[header][~found])
    logger.warning("Left out, as the expression table does not have them: %s.", absent)
    return cells[found].reset_index(drop=True)


def _time_header(cells: pd.DataFrame, published: bool) -> str | None:
    """A published sheet may have other times, such as of survival, which make no groups."""
    headers = [header for header in cells.columns if is_time_header(header)]
    headers = [header for header in headers if not header.startswith((NOTE, ADJUST))]
    if published:
        headers = [header for header in headers if _makes_a_course(cells[header])]
    if len(headers) <= 1:
        return headers[0] if headers else None
    if exact := _find(cells[headers], ("time",)):
        return exact
    raise InputError(f"Several columns could hold the time: {examples(headers)}. Call one `time`.")


def _makes_a_course(column: pd.Series) -> bool:
    other_times = re.search(
        r"surviv|follow|relapse|death|\b[dopr]f?s\b", str(column.name).lower().replace("_", " ")
    )
    return not other_times and column.nunique() > 1


def _hours(column: pd.Series, time_unit: str | None) -> list[float]:
    cells = ["" if label_key(cell) in MISSING else cell for cell in column]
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
        if is_block(header) or re.search(
            "rep|batch|donor|patient|subject|run|lane|date|note|comment|adjust", label_key(header)
        ):
            continue
        if column.nunique() < len(column) and column.groupby(groups).nunique().max() > 1:
            raise InputError(
                f"The sample sheet has no column `condition`, and {header!r} differs between "
                "samples that would be averaged. Name the columns that make the conditions "
                "(`samples: {table: ..., condition: [...]}` in a config, or --condition), or list "
                "this one in `adjust`."
            )
