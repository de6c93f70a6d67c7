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
from nca_core.expression.covariates import (
    FEW_LEVELS,
    MISSING,
    Adjust,
    amounts,
    as_text,
    columns_named,
    find_column,
)
from nca_core.expression.design import assign_controls, comparisons, groups_named, usual_control
from nca_core.expression.design_options import terms_of, trait_of
from nca_core.expression.linear import Contrast, Design
from nca_core.expression.sheet import ONLY_CONDITION, listed, parse_sheet, spelled
from nca_core.expression.traits import TRAIT_COLUMNS, Slope, Slopes
from nca_core.times import time_label

Contrasts = Mapping[str, Any]
"""By name: [A, B] for A - B, [[A, B], [C, D]] for (A - B) - (C - D), or the keys of a `Trait`."""

_SIGNS = (1, -1, -1, 1)


@dataclass(frozen=True)
class Plan:
    """`labels` has the contrast, group, versus and time of each of `contrasts`."""

    samples: list[Any]
    design: Design
    labels: pd.DataFrame
    contrasts: list[Contrast]
    traits: pd.DataFrame
    """For each trait's contrast, the samples that it uses and their values."""
    checks: list[Check]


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
    grouped: bool = False,
    checks: list[Check],
) -> pd.DataFrame:
    """A user's sheet, for a table with these `samples`, as a sheet that says its whole design.

    `contrasts` is None if they come later. The sheet may then be a cohort's, without conditions or
    times, unless it must be `grouped`. Guesses and warnings are added to `checks`.
    """
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"`samples` must be a DataFrame, not a {type(table).__name__}.")
    pair = (contrasts or {}).get("survival")
    if isinstance(pair, list | tuple) and set(terms_of(pair)) <= set(map(str, table.columns)):
        raise InputError(f"Give the contrast a name, as in `outcome: {{survival: {list(pair)}}}`.")
    traits = list(filter(None, map(trait_of, (contrasts or {}).values())))
    labels: list[Any] = [term for sides in (contrasts or {}).values() for term in terms_of(sides)]
    labels += [*control, *control.values()] if isinstance(control, Mapping) else [control]
    labels = [str(label) for label in labels if label is not None]
    is_parsed = {"sample", "group", "reference"} <= set(table.columns)
    grouped |= control is not None or is_parsed or (contrasts is not None and not traits)
    sheet = parse_sheet(
        table,
        time_unit,
        condition=condition,
        time=time,
        adjust=adjust,
        ignore=ignore,
        labels=labels,
        traits=[column for trait in traits for column in trait.columns],
        needs_groups=grouped,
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
    traits = {name: t for name, sides in (contrasts or {}).items() if (t := trait_of(sides))}
    for name, sides in (contrasts or {}).items():
        named = (
            []
            if name in traits
            else [(name, terms) for terms in _at_each_time(name, terms_of(sides), groups)]
        )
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
    design = Design(sheet)
    made = [design.contrast(_weights(terms, groups.index)) for _, terms in found]
    maker, slopes = Slopes(sheet, design), []
    for name, trait in traits.items():
        named_groups = [_require_groups(name, label, groups).index for label in trait.conditions]
        members = [sheet["group"].isin(own).to_numpy() for own in named_groups or [groups.index]]
        slopes.append(slope := maker.slope(name, trait, members))
        rows.append((name, *slope.labels, np.nan))
    return _plan(sheet, design, rows, made, slopes)


def each_against_rest(sheet: pd.DataFrame) -> Plan:
    """Each group against the mean of the other groups."""
    groups = sheet["group"].unique()
    if len(groups) < 2:
        raise InputError(f"There is no group to compare {groups[0]} with.")
    weights = (np.eye(len(groups)) * len(groups) - 1) / (len(groups) - 1)
    design, rows = Design(sheet), [(group, group, "the rest", np.nan) for group in groups]
    return _plan(sheet, design, rows, list(map(design.contrast, weights)), [])


def named_contrasts(given: Any) -> Contrasts:
    """Contrasts by name, from a mapping or from a list."""
    if not isinstance(given, Mapping):
        return {_usual_name(sides): sides for sides in given or ()}
    return named_contrasts([given]) if isinstance(given.get("trait"), str) else given


def contrasts_within(sheet: pd.DataFrame, contrasts: Contrasts) -> Contrasts:
    """The contrasts whose conditions and traits the sheet has."""
    groups = _groups(sheet)

    def has(sides: Any) -> bool:
        found = [groups_named(term, groups).index for term in terms_of(sides)]
        if not all(map(len, found)) or not (trait := trait_of(sides)):
            return all(map(len, found))
        headers = [columns_named(column, sheet) for column in trait.columns]
        parts = [sheet[sheet["group"].isin(own)] for own in found] or [sheet]
        return all(headers) and all(
            len(set(as_text(part[headers[0][0]])) - set(MISSING)) > 1 for part in parts
        )

    return {name: sides for name, sides in contrasts.items() if has(sides)}


def require_matches(sheets: Sequence[pd.DataFrame], contrasts: Contrasts) -> None:
    """Refuse a contrast that none of the datasets can make."""
    for name, sides in contrasts.items():
        if not any(contrasts_within(sheet, {name: sides}) for sheet in sheets):
            every, trait = pd.concat(sheets), trait_of(sides)
            needed = [*terms_of(sides), *(trait.columns if trait else ())]
            for term in terms_of(sides):
                _require_groups(name, term, every.set_index("group"))
            for column in trait.columns if trait else ():
                find_column(column, every, f"contrasts.{name}")
            varied = ", with values that differ" * bool(trait)
            raise InputError(
                f"contrasts.{name}: no one dataset has all of {examples(needed)}{varied}."
            )


def _usual_name(sides: Any) -> str:
    if trait := trait_of(sides):
        return "_".join([trait.name, *trait.conditions])
    return "_vs_".join(terms_of(sides))


def _groups(sheet: pd.DataFrame) -> pd.DataFrame:
    return sheet.drop_duplicates("group").set_index("group")


def _plan(
    sheet: pd.DataFrame,
    design: Design,
    rows: list[tuple[Any, ...]],
    contrasts: list[Contrast],
    slopes: list[Slope],
) -> Plan:
    return Plan(
        sheet["sample"].tolist(),
        design,
        pd.DataFrame(rows, columns=["contrast", "group", "versus", "time"]),
        contrasts + [slope.contrast for slope in slopes],
        pd.concat(
            [s.values for s in slopes] or [pd.DataFrame(columns=TRAIT_COLUMNS)], ignore_index=True
        ),
        [check for slope in slopes for check in slope.checks],
    )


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
