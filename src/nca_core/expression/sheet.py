"""Sample sheets: which sample belongs to which condition and time."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import pandas as pd

from nca_core.checks import Check
from nca_core.errors import InputError, examples
from nca_core.expression.covariates import (
    MISSING,
    NOTE,
    Adjust,
    as_text,
    bare,
    columns_named,
    find_column,
    kind_of,
    mark_columns,
    plain,
)
from nca_core.expression.replicates import with_true_replicates
from nca_core.io.text import header_key, sample_key
from nca_core.times import column_hours, header_unit, is_time_header, time_label, to_hours

# The condition of every sample in a sheet that names none.
ONLY_CONDITION = "all"
SHEET_COLUMNS = ("sample", "condition", "treatment", "time", "time_h")

_CONDITION_HEADERS = ("condition", "conditions", "treatment", "group", "genotype")
_PARSED = ["sample", "condition", "time", "group", "reference"]


def label_key(label: object) -> str:
    """What labels that nearly match share: all but letter case, spaces, a full stop or .0."""
    key = " ".join(unicodedata.normalize("NFKC", str(label)).casefold().split()).rstrip(".")
    return key[:-2] if key.endswith(".0") and key[:-2].isdecimal() else key


def group_name(condition: str, hours: float) -> str:
    if math.isnan(hours):
        return condition
    return time_label(hours) if condition == ONLY_CONDITION else f"{condition}_{time_label(hours)}"


def spelled(name: object, labels: Iterable[str]) -> str | None:
    """The label itself, or else the only one that nearly matches it."""
    if (name := str(name)) in (labels := list(dict.fromkeys(labels))):
        return name
    near = [label for label in labels if label_key(label) == label_key(name)]
    if len(near) > 1:
        raise InputError(f"{name!r} could be {' or '.join(map(repr, near))}. Spell it as one.")
    return near[0] if near else None


def listed(names: str | Iterable[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else [] if names is None else list(map(str, names))


def parse_sheet(
    table: pd.DataFrame,
    time_unit: str | None = None,
    *,
    condition: str | Sequence[str] | None = None,
    time: str | None = None,
    adjust: Adjust = None,
    ignore: str | Sequence[str] = (),
    traits: Sequence[str] = (),
    labels: Sequence[str] = (),
    needs_groups: bool = True,
    samples: Iterable[object] = (),
    checks: list[Check] | None = None,
) -> pd.DataFrame:
    """A user's sheet as the columns sample, condition, time (hours, or NaN), group and the others.

    A group is a condition at one time, and its samples are replicates. Several `condition` columns
    are joined by `_`, and the time "none" is no column. `labels` are conditions that the user spoke
    of. Samples are spelled as in `samples`. Rows are sorted by condition, time and sample.
    """
    checks, samples = [] if checks is None else checks, list(samples)
    cells, sample = _cells(table, samples)
    if set(_PARSED[:4]) <= set(cells):
        cells, time_unit = _as_it_was_given(cells, time_unit)
    factors = [find_column(name, cells, "condition") for name in listed(condition)]
    adjusted = [find_column(name, cells, "adjust") for name in listed(adjust)]
    ignored = [find_column(name, cells, "ignore") for name in listed(ignore)]
    tested = [header for name in traits for header in columns_named(name, cells)]
    stated = bool(factors) or bool(columns_named("condition", cells))
    if samples:
        is_own = sample == "sample" and not factors and needs_groups
        cells = _measured_rows(cells, sample, samples, is_own, checks)
    free = cells.drop(columns=[sample, *factors, *adjusted, *ignored])
    factors = factors or _condition_header(cells if stated else free, labels, needs_groups)
    if time == "none":
        time, ignored = None, ignored + [h for h in free if is_time_header(bare(h))]
    elif time is None:
        time = _time_header(free, tested if needs_groups else list(free))
    else:
        time = find_column(time, cells, "time")
    if not condition and (sample in (time, *factors) or (needs_groups and not (factors or time))):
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
    cells = _one_row_each(cells, sample, [*factors, time, *adjusted, *tested], checks)

    sheet = pd.DataFrame({"sample": cells[sample].tolist()})
    parts = list(zip(*(cells[name] for name in factors), strict=True))
    joined = ["_".join(part) if all(part) else "" for part in parts]
    if len(set(joined) - {""}) < len(set(filter(all, parts))):
        raise InputError(f"Joined by _, different values of {examples(factors)} get one name.")
    sheet["condition"] = joined or ONLY_CONDITION
    sheet["time"] = _hours(cells, time, time_unit) if time else math.nan
    sheet["group"] = list(map(group_name, sheet["condition"], sheet["time"]))
    _check(sheet)
    used = {"condition": " and ".join(factors), "time": time}
    for role, header in used.items():
        if header and header_key(header) != role and not (role == "condition" and condition):
            checks.append(Check("sample sheet", True, f"The {role} is in the column {header!r}."))

    others = cells.drop(columns=[sample, *(role for role in used if used[role] == role)])
    if time in others:
        others[time] = others[time].groupby(sheet["group"]).transform("first")
    notes = others.columns.intersection([*_PARSED, *factors])
    others = others.rename(columns={name: NOTE + plain(name) for name in notes})
    ignore = [plain(header) for header in ignored if header in cells]
    others = mark_columns(others, sheet["group"], adjust, ignore, traits, checks)
    sheet = pd.concat([sheet, others], axis=1)
    stated |= bool(factors) and header_key(bare(factors[0])) not in _CONDITION_HEADERS
    sheet = with_true_replicates(sheet, stated, adjust is None or bool(adjusted), checks)
    for header in ("condition", *filter(kind_of, sheet.columns)):
        checks += _near_matches(sheet[header])
    sheet = sheet.sort_values(["condition", "time", "sample"], ignore_index=True)
    return match_samples(sheet, samples, checks) if samples else sheet


def match_samples(
    sheet: pd.DataFrame, columns: Iterable[object], checks: list[Check] | None = None
) -> pd.DataFrame:
    """Spell the sheet's samples as the table's columns do. Every one of them must be there."""
    found = _columns_of(sheet["sample"], columns := list(columns))
    if absent := [name for name, hit in zip(sheet["sample"], found, strict=True) if hit is None]:
        raise InputError(
            f"The expression table lacks these samples of the sheet: {examples(absent)}. "
            f"Its columns are: {examples(columns)}."
        )
    if (unlisted := sorted(set(columns) - set(found), key=str)) and checks is not None:
        text = f"Left out, as the sample sheet does not list them: {examples(unlisted)}."
        checks.append(Check("sample sheet", False, text))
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


def _cells(table: pd.DataFrame, samples: list[object]) -> tuple[pd.DataFrame, str]:
    """The sheet as text, and the column (or index) that holds most of the samples."""
    table = table.rename(columns=str)
    if table.columns.has_duplicates:
        repeated = table.columns[table.columns.duplicated()]
        raise InputError(f"The sample sheet has two columns called {repeated[0]!r}.")
    row = "sample" if "sample" not in table and table.index.dtype.kind != "i" else f"{NOTE}row"
    table = table.assign(**{row: table.index.to_numpy()}).reset_index(drop=True)
    cells = pd.DataFrame({header: as_text(column) for header, column in table.items()})
    cells = cells[(cells.drop(columns=row) != "").any(axis=1) | (table.shape[1] == 1)]
    if cells.empty:
        raise InputError("The sample sheet has no rows.")
    is_named = {h: bool(re.fullmatch("samples?(id|name)?", header_key(h))) for h in cells}.get
    headers = sorted(cells, key=lambda header: not is_named(header))
    for key in (str, sample_key):
        keys = set(map(key, samples))
        held = {h: len(keys and keys.intersection(map(key, cells[h].unique()))) for h in headers}
        if held[sample := max(held, key=held.__getitem__)] == len(keys):
            break
    if keys and not is_named(sample):
        own = cells[sample].map(key)
        rivals = [h for h in held if held[h] == len(keys) and h != f"{NOTE}row"]
        if rivals := [h for h in rivals if not cells[h].map(key).equals(own)]:
            raise InputError(
                f"The columns {examples([sample, *rivals])} each hold all of the samples' names, "
                "in different rows. Call the one that names the samples `sample`."
            )
    return cells.drop(columns=[row] * (row != sample)).reset_index(drop=True), sample


def _as_it_was_given(cells: pd.DataFrame, unit: str | None) -> tuple[pd.DataFrame, str | None]:
    """A sheet that was parsed before, without the columns that parsing added. It counts hours."""
    hours = pd.to_numeric(cells["time"], errors="coerce").where(lambda h: h.abs() < 1e9)
    named = cells["group"] == list(map(group_name, cells["condition"], hours))
    if not named.all() and "reference" not in cells:
        return cells, unit
    unused = {"condition": ONLY_CONDITION, "time": ""}
    added = [header for header, blank in unused.items() if (cells[header] == blank).all()]
    return cells.drop(columns=["group", "reference", *added], errors="ignore"), None


def _columns_of(names: Iterable[str], columns: list[object]) -> list[object]:
    """Each name's column or None, by the strictest spelling under which there is just one."""
    names = list(names)
    found: list[object] = [None] * len(names)
    for key in (str, label_key, sample_key):
        taken = set(found)
        free = [column for column in columns if column not in taken]
        keys = [key(name) if hit is None else None for name, hit in zip(names, found, strict=True)]
        counts = Counter(map(key, free)) + Counter(keys)
        spelling: dict[str | None, object] = {
            key(column): column for column in free if counts[key(column)] == 2
        }
        found = [spelling.get(own, hit) for own, hit in zip(keys, found, strict=True)]
    return found


def _measured_rows(
    cells: pd.DataFrame, header: str, samples: list[object], is_own: bool, checks: list[Check]
) -> pd.DataFrame:
    """A published sheet may list more samples. It is no misspelling if every column is listed."""
    names = cells[header].unique()
    absent = [n for n, hit in zip(names, _columns_of(names, samples), strict=True) if hit is None]
    if is_own or not absent or len(names) - len(absent) < len(samples):
        return cells
    text = f"Left out, as the expression table does not have them: {examples(absent)}."
    checks.append(Check("sample sheet", False, text))
    return cells[~cells[header].isin(absent)].reset_index(drop=True)


def _one_row_each(
    cells: pd.DataFrame, sample: str, design: list[str | None], checks: list[Check]
) -> pd.DataFrame:
    """A sheet may have a row for each run or file. What differs between those is dropped."""
    if (cells[sample] == "").any():
        raise InputError("A row of the sample sheet has no sample name.")
    if cells[sample].is_unique:
        return cells
    differs = cells.groupby(sample).nunique() > 1
    for header in differs.columns[differs.any()]:
        if header in design or kind_of(header):
            raise InputError(
                f"In the sample sheet, these samples are listed twice with another {header!r}: "
                f"{examples(differs.index[differs[header]])}."
            )
    text = f"The sheet's {len(cells)} rows describe {len(differs)} samples, named in {sample!r}."
    checks.append(Check("sample sheet", True, text))
    cells = cells.drop(columns=differs.columns[differs.any()])
    return cells.drop_duplicates(sample, ignore_index=True)


def _condition_header(cells: pd.DataFrame, labels: Sequence[str], needed: bool) -> list[str]:
    """`condition`; else the one column that holds the labels; else one with a usual name."""
    keys = {header_key(bare(header)): header for header in cells}
    usual = [keys[name] for name in _CONDITION_HEADERS if name in keys]
    wanted = set(map(label_key, labels))
    holding = [h for h in cells if wanted and wanted <= set(map(label_key, cells[h].unique()))]
    holding = [h for h in holding if not is_time_header(bare(h)) and to_hours(labels[0]) != 0]
    if "condition" not in keys and len(holding) == 1:
        return holding
    return usual[:1] if needed or "condition" in keys else []


def _time_header(cells: pd.DataFrame, doubtful: list[str]) -> str | None:
    """The column that is called the time. One that may be a trait, only if each time recurs."""
    headers = [header for header in cells if is_time_header(bare(header))]
    headers = [h for h in headers if h not in doubtful or cells[h].value_counts().min() > 1]
    if len(cells[headers].T.drop_duplicates()) > 1 and "time" not in headers:
        raise InputError(f"Several columns could hold the time: {examples(headers)}. Set `time`.")
    return "time" if "time" in headers else next(iter(headers), None)


def _hours(cells: pd.DataFrame, header: str, time_unit: str | None) -> list[float]:
    """ArrayExpress gives each number's unit in the next column."""
    times = cells[header].mask(cells[header].isin([*MISSING, "-"]), "")
    for following in cells.columns[cells.columns.get_loc(header) + 1 :][:1]:
        if re.match(r"(?i)unit ?\[", following):
            times = times.mask(times != "", (times + " " + cells[following]).str.strip())
    return column_hours(times.tolist(), header_unit(header) or time_unit)


def _near_matches(column: pd.Series) -> list[Check]:
    labels = pd.Series(column[~column.isin(MISSING)].unique(), dtype=object)
    near = labels[labels.map(label_key).duplicated(keep=False)]
    text = (
        f"These labels of {plain(str(column.name))!r} nearly match, and were kept apart: "
        f"{examples(map(repr, sorted(near, key=label_key)), 10)}. If they mean the same, spell "
        "them alike."
    )
    return [Check("labels", False, text)] if len(near) else []


def _check(sheet: pd.DataFrame) -> None:
    samples = sheet["sample"]
    timed = sheet["time"].notna()
    faults = {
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
