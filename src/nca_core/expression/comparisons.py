"""The comparisons of a design: each group against its control, and the named contrasts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd

from nca_core.arrays import Floats
from nca_core.checks import Check
from nca_core.errors import InputError, examples, unknown
from nca_core.expression.covariates import FEW_LEVELS, Adjust, amounts
from nca_core.expression.design import assign_controls, comparisons, groups_named, usual_control
from nca_core.expression.design_options import terms_of
from nca_core.expression.linear import Contrast, Design
from nca_core.expression.sheet import ONLY_CONDITION, group_name, listed, parse_sheet, spelled
from nca_core.times import time_label

Contrasts = Mapping[str, Sequence[Any]]
"""By name: [A, B] for A - B, or [[A, B], [C, D]] for (A - B) - (C - D)."""

_SIGNS = (1, -1, -1, 1)


@dataclass(frozen=True)
class Plan:
    """`labels` has the contrast, group, versus and time of each of `contrasts`."""

    samples: list[Any]
    design: Design
    labels: pd.DataFrame
    contrasts: list[Contrast]


def sheet_with_controls(
    table: Any,
    columns: pd.Index,
    contrasts: Contrasts,
    control: str | Mapping[str, str] | None,
    condition: str | Sequence[str] | None = None,
    adjust: str | Sequence[str] | None = None,
) -> pd.DataFrame:
    """Parse the sheet that was given to `fit`. One that the workflow wrote names its controls."""
    stated: dict[str, Any] = {"condition": condition, "adjust": adjust, "control": control}
    return read_design(table, columns, contrasts=contrasts, checks=[], **stated)


def read_design(
    table: Any,
    samples: pd.Index,
    *,
    condition: str | Sequence[str] | None = None,
    time: str | None = None,
    time_unit: str | None = None,
    adjust: Adjust = None,
    ignore: str | Sequence[str] = (),
    control: str | Mapping[str, str] | None = None,
    contrasts: Contrasts | None = MappingProxyType({}),
    checks: list[Check],
) -> pd.DataFrame:
    """A user's sheet, for a table with these `samples`, as a sheet that says its whole design.

    `contrasts` is None if they come later. Guesses and warnings are added to `checks`.
    """
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"`samples` must be a DataFrame, not a {type(table).__name__}.")
    pairs = [terms_of(sides) for sides in (contrasts or {}).values()]
    labels = [label for terms in pairs for label in terms]
    labels += [*control, *control.values()] if isinstance(control, Mapping) else [control]
    labels = [str(label) for label in labels if label is not None]
    is_parsed = {"sample", "group", "reference"} <= set(table.columns)
    sheet = parse_sheet(
        table,
        time_unit,
        condition=condition,
        time=time,
        adjust=adjust,
        ignore=ignore,
        labels=labels,
        needs_groups=bool(labels) or contrasts == {} or is_parsed,
        samples=samples,
        checks=checks,
    )
    for label in dict.fromkeys(labels):
        if (found := spelled(label, [*sheet["condition"], *sheet["group"]])) not in (None, label):
            checks.append(Check("labels", False, f"{label!r} was taken to mean {found!r}."))
    if control is None and is_parsed:
        references = dict(table[["sample", "reference"]].astype(str).to_numpy())
        sheet["reference"] = sheet["sample"].astype(str).map(references)
        if not sheet["reference"].isin(sheet["group"]).all():
            raise InputError("The sheet's `reference` does not name its groups. Give a control.")
    elif control is not None or contrasts == {}:
        _refuse_a_trait(sheet["condition"], condition)
        if control is None:
            control = _evident_control(sheet)
            checks.append(Check("control", True, f"The control was taken to be {control!r}."))
        sheet = assign_controls(sheet, control, time_unit)
    Design(sheet)  # It refuses unusable values, before the slow steps.
    return sheet


def plan_comparisons(sheet: pd.DataFrame, contrasts: Contrasts | None = None) -> Plan:
    """Each group against its `reference`, if the parsed sheet has that column; then `contrasts`."""
    groups = _groups(sheet)
    found: list[tuple[str, tuple[str, ...]]] = []
    if "reference" in sheet:
        for group, (condition, _, reference) in comparisons(sheet).iterrows():
            name = "vs_control" if condition == ONLY_CONDITION else f"{condition}_vs_control"
            found.append((name, (group, reference)))
    for name, sides in (contrasts or {}).items():
        named = [(name, terms) for terms in _at_each_time(name, terms_of(sides), groups)]
        if clashing := [terms for taken, terms in found if taken == name]:
            if clashing == [terms for _, terms in named]:
                continue
            raise InputError(f"{name} is already a comparison with the control. Rename yours.")
        found += named
    rows = []
    for name, terms in found:
        half, times = len(terms) // 2, groups["time"].loc[list(terms)]
        own = times.iloc[0] if half == 1 and pd.notna(times.iloc[0]) else times.max()
        rows.append((name, " - ".join(terms[:half]), " - ".join(terms[half:]), own))
    return _plan(sheet, rows, [_weights(terms, groups.index) for _, terms in found])


def each_against_rest(sheet: pd.DataFrame) -> Plan:
    """Each group against the mean of the other groups."""
    groups = sheet["group"].unique()
    if len(groups) < 2:
        raise InputError(f"There is no group to compare {groups[0]} with.")
    weights = (np.eye(len(groups)) * len(groups) - 1) / (len(groups) - 1)
    return _plan(sheet, [(group, group, "the rest", np.nan) for group in groups], list(weights))


def named_contrasts(given: Any) -> Contrasts:
    """Contrasts by name, from a mapping or from a list of pairs."""
    if isinstance(given, Mapping):
        return given
    return {"_vs_".join(terms_of(sides)): sides for sides in given or ()}


def contrasts_within(sheet: pd.DataFrame, contrasts: Contrasts) -> Contrasts:
    """The contrasts whose conditions are all in the sheet."""
    groups = _groups(regrouped(sheet))
    return {
        name: sides
        for name, sides in contrasts.items()
        if all(len(groups_named(term, groups)) for term in terms_of(sides))
    }


def require_matches(sheets: Sequence[pd.DataFrame], contrasts: Contrasts) -> None:
    """Refuse a contrast that none of the datasets can make."""
    for name, sides in contrasts.items():
        if not any(contrasts_within(sheet, {name: sides}) for sheet in sheets):
            groups = _groups(regrouped(pd.concat(sheets)))
            for term in terms_of(sides):
                _require_groups(name, term, groups)
            raise InputError(
                f"contrasts.{name}: no one dataset has all of {examples(terms_of(sides))}."
            )


def regrouped(sheet: pd.DataFrame) -> pd.DataFrame:
    """With a group for each condition and time, which `average: false` had split into samples."""
    return sheet.assign(group=list(map(group_name, sheet["condition"], sheet["time"])))


def _groups(sheet: pd.DataFrame) -> pd.DataFrame:
    return sheet.drop_duplicates("group").set_index("group")


def _plan(sheet: pd.DataFrame, rows: list[tuple[Any, ...]], weights: list[Floats]) -> Plan:
    design = Design(sheet)
    labels = pd.DataFrame(rows, columns=["contrast", "group", "versus", "time"])
    return Plan(sheet["sample"].tolist(), design, labels, list(map(design.contrast, weights)))


def _evident_control(sheet: pd.DataFrame) -> str:
    if usual := usual_control(sheet["condition"]):
        return usual
    if sheet["time"].nunique() > 1:
        return time_label(sheet["time"].min())
    raise InputError(
        f"Which condition is the control? Name one of {examples(sheet['condition'].unique(), 10)} "
        "with `control` (--control), or give a contrast (--contrast A B)."
    )


def _refuse_a_trait(conditions: pd.Series, column: str | Sequence[str] | None) -> None:
    if (values := amounts(conditions)[0].nunique()) > FEW_LEVELS:
        raise InputError(
            f"The condition is a number with {values} values, and each would be compared on its "
            "own. To test it as a whole, give no control, and the contrast "
            f"`{{trait: {(listed(column) or ['condition'])[0]}}}`. If the numbers are only names, "
            "list the pairs in `contrasts`, or put a letter before each."
        )


def _require_groups(contrast: str, name: str, groups: pd.DataFrame) -> pd.DataFrame:
    if (found := groups_named(name, groups)).empty:
        valid = dict.fromkeys([*groups["condition"], *groups.index])
        raise unknown(f"condition in the contrast {contrast}:", name, valid)
    return found


def _at_each_time(name: str, terms: list[str], groups: pd.DataFrame) -> Iterator[tuple[str, ...]]:
    """The terms' groups at each time that they share. A term of one group serves at all times."""
    found = [_require_groups(name, term, groups)["time"] for term in terms]
    courses = [set(times) for times in found if len(times) > 1]
    compared = False
    for time in sorted(set.intersection(*courses)) if courses else [None]:
        chosen = tuple(
            (times if len(times) == 1 else times[times == time]).index[0] for times in found
        )
        if _weights(chosen, groups.index).any():
            compared = True
            yield chosen
    if not compared:
        raise InputError(f"The contrast {name} has no two different groups at one time to compare.")


def _weights(terms: Sequence[str], groups: pd.Index) -> Floats:
    return np.bincount(groups.get_indexer(terms), _SIGNS[: len(terms)], len(groups)).astype(float)
