"""A sample sheet drawn from a series' metadata by patterns, or a draft for the user to finish."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product

import pandas as pd

from nca_core.errors import InputError, examples, unknown
from nca_core.expression.covariates import NOTE, is_block
from nca_core.expression.design_options import SamplePatterns
from nca_core.expression.sheet import ONLY_CONDITION, label_key
from nca_core.times import (
    header_unit,
    is_time_header,
    time_label,
    times_in,
    to_hours,
    without_times,
)

# Given a field's name and one sample's text in it, the labels that the text mentions.
Finder = Callable[[str, str], set[str]]

_REPLICATE = re.compile(r"[\W_]*(biological )?(?<![a-z])(replicate|rep|r)[\W_]*\d+\W*$", re.I)


def draw_sheet(
    metadata: pd.DataFrame,
    patterns: SamplePatterns,
    time_unit: str | None = None,
    adjust: Sequence[str] = (),
) -> pd.DataFrame:
    """A sheet with a row for each sample, and in `problem` whatever keeps it from being used.

    `metadata` has a row for each sample and a column for each field. Fields that answer must
    agree with each other, and with the labels in `patterns.known`. Further fields follow as
    they are if they are blocks or in `adjust`, and as notes if their values repeat.
    """
    metadata = metadata.astype("string").fillna("")
    fields = [_field(name, metadata) for name in patterns.fields] or _label_fields(metadata)
    sheet = pd.DataFrame({"problem": ""}, index=metadata.index.rename("sample"))
    wanted = patterns.columns | {"condition": patterns.condition, "time": patterns.time}
    for column, pattern in wanted.items():
        if pattern is None:
            continue
        found = _search(metadata, fields, pattern, column, time_unit)
        sheet[column] = [min(labels) if len(labels) == 1 else "" for labels in found]
        for sample, labels in zip(sheet.index, found, strict=True):
            if len(labels) > 1:
                sheet.at[sample, "problem"] = f"the {column} could be {' or '.join(sorted(labels))}"
            elif not labels and (column != "time" or patterns.condition is None):
                sheet.at[sample, "problem"] = f"no {column} found"
        if column == "time" and not any(found):
            sheet["problem"] = "no time found"
    _hold_against(sheet, patterns.known, time_unit)
    factors = patterns.condition if isinstance(patterns.condition, list) else [patterns.condition]
    taken = {label_key(name) for name in (*factors, patterns.time, *sheet, "sample")}
    for field, cells in metadata.items():
        if label_key(field) in map(label_key, adjust) and field not in sheet:
            sheet[field] = cells
        elif label_key(field) not in taken and 1 < cells.nunique() < len(cells):
            sheet[field if is_block(field) else NOTE + field] = cells
    first = sheet.columns.intersection(["condition", "time"])
    return sheet[[*first, *sheet.columns.drop([*first, "problem"]), "problem"]].reset_index()


def require_no_problems(sheet: pd.DataFrame) -> pd.DataFrame:
    faulty = sheet[sheet["problem"] != ""]
    if len(faulty):
        listed = examples(faulty["sample"] + " (" + faulty["problem"] + ")", 3)
        raise InputError(f"The patterns in `samples` do not label every sample: {listed}.")
    return sheet.drop(columns="problem")


def draft_sheet(metadata: pd.DataFrame, drawn: pd.DataFrame | None) -> pd.DataFrame:
    """A sheet to edit: what the patterns found, or else a guess, beside the telling metadata."""
    metadata = metadata.astype("string").fillna("")
    if drawn is None:
        drawn = draw_sheet(metadata, SamplePatterns(time="auto")).drop(columns="problem")
        titles = metadata.get("title", metadata.index.to_series())
        guesses = (without_times(_REPLICATE.sub("", title)).strip(" ,;_-") for title in titles)
        drawn.insert(1, "condition", [guess or ONLY_CONDITION for guess in guesses])
    notes = metadata[_label_fields(metadata)].add_prefix(NOTE).reset_index(drop=True)
    return pd.concat([drawn.drop(columns=notes.columns, errors="ignore"), notes], axis=1)


def _field(name: str, metadata: pd.DataFrame) -> str:
    for field in metadata.columns:
        if label_key(field) == label_key(name):
            return field
    raise unknown("metadata field", name, metadata.columns)


def _label_fields(metadata: pd.DataFrame) -> list[str]:
    """A field that is the same for all samples, such as a protocol, cannot tell them apart."""
    return list(metadata.columns[metadata.nunique() > 1])


def _search(
    metadata: pd.DataFrame,
    fields: list[str],
    pattern: str | list[str] | dict[str, str],
    column: str,
    time_unit: str | None,
) -> list[set[str]]:
    if isinstance(pattern, list):
        parts = (_search(metadata, fields, part, column, time_unit) for part in pattern)
        return [set(map("_".join, product(*labels))) for labels in zip(*parts, strict=True)]
    read: Finder = partial(_times, unit=time_unit) if column == "time" else _whole_text
    finder = read
    if isinstance(pattern, dict):
        finder = partial(_named_matches, pattern)
    elif label_key(pattern) in metadata.columns.map(label_key):
        fields = [_field(pattern, metadata)]
    elif (column, pattern) != ("time", "auto"):
        finder = partial(_captures, pattern, column, read)
    rows = metadata[fields].to_dict("index").values()
    return [_agreed([finder(field, text) for field, text in row.items()]) for row in rows]


def _agreed(answers: list[set[str]]) -> set[str]:
    """The labels that all answering fields allow; if there is none, all that they mention."""
    answers = [labels for labels in answers if labels] or [set()]
    return set.intersection(*answers) or set.union(*answers)


def _whole_text(_field: str, text: str) -> set[str]:
    return {text} - {""}


def _is_timed(field: str) -> bool:
    return bool(re.search(r"(?i)(?<![a-z])time", field) or is_time_header(field))


def _times(field: str, text: str, unit: str | None) -> set[str]:
    whole = to_hours(text, header_unit(field) or unit) if _is_timed(field) else None
    return {time_label(hours) for hours in (times_in(text, unit) if whole is None else {whole})}


def _named_matches(patterns: dict[str, str], _field: str, text: str) -> set[str]:
    return {name for name, pattern in patterns.items() if re.search(pattern, text, re.I)}


def _captures(pattern: str, column: str, read: Finder, _field: str, text: str) -> set[str]:
    matches = re.finditer(pattern, text, re.I)
    captured = (" ".join(filter(None, match.groups())) or match[0] for match in matches)
    return {label for part in captured for label in read(column, part)}


def _hold_against(
    sheet: pd.DataFrame, known: dict[str, tuple[str, str | None]], time_unit: str | None
) -> None:
    if absent := [sample for sample in known if sample not in sheet.index]:
        raise InputError(f"`known` lists samples that the series lacks: {examples(absent)}.")
    for sample, (condition, time) in known.items():
        row = sheet.loc[sample]
        agrees = label_key(row.get("condition", condition)) == label_key(condition)
        if time is not None:
            hours = to_hours(time, time_unit or "h")
            # An untreated sample's metadata often gives no time.
            if hours == 0 and row.get("time") == "":
                sheet.at[sample, "time"] = time_label(0)
                sheet.at[sample, "problem"] = row["problem"].removeprefix("no time found")
            else:
                agrees &= to_hours(row.get("time", "")) == hours
        if not agrees:
            sheet.at[sample, "problem"] = f"known to be {condition} {time or ''}".strip()
