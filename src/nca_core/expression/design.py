"""Designs: which group of samples is compared with which control."""

import re
from collections.abc import Mapping

import pandas as pd

from nca_core.errors import InputError, examples, unknown
from nca_core.expression.sheet import label_key, spelled
from nca_core.times import time_label, to_hours

_USUAL_CONTROL = re.compile(
    r"(si|sh|sg)?(controls?|ctrl|ctl|ntc?|scr|scrambled?|non-?targeting)|(si|sh|sg)(nc|gfp|luc)"
    r"|untreated|unstimulated|uninfected|vehicle|mock|dmso|wt|wild[ -]?type"
)


def assign_controls(
    sheet: pd.DataFrame, control: str | Mapping[str, str], time_unit: str | None = None
) -> pd.DataFrame:
    """Add the column `reference` to a parsed sheet: the group that is each sample's control.

    `control` is a condition (matched in time if it has several times), a group, a time (each
    condition's own baseline), or a mapping from conditions to one of these. A control is its own
    reference.
    """
    groups = sheet.drop_duplicates("group").set_index("group")[["condition", "time"]]
    conditions = list(groups["condition"].unique())
    if isinstance(control, Mapping):
        rules = {_condition(name, conditions): rule for name, rule in control.items()}
    else:
        rules = dict.fromkeys(conditions, control)
    reference = {}
    for group in groups.index[groups["condition"].isin(list(rules))]:
        rule = rules[groups.at[group, "condition"]]
        reference[group] = _control_of(group, str(rule), groups, time_unit)
    _check(reference, groups)
    return sheet.assign(reference=[reference.get(group, group) for group in sheet["group"]])


def comparisons(design: pd.DataFrame) -> pd.DataFrame:
    """One row for each group that is not a control: condition, time and reference."""
    treated = design[design["group"] != design["reference"]].drop_duplicates("group")
    return treated.set_index("group")[["condition", "time", "reference"]]


def group_means(values: pd.DataFrame, sheet: pd.DataFrame) -> pd.DataFrame:
    """Genes x groups: the mean of the replicates that have a value."""
    members = sheet.groupby("group", sort=False)["sample"]
    return pd.DataFrame({group: values[list(names)].mean(axis=1) for group, names in members})


def usual_control(conditions: pd.Series) -> str | None:
    """The condition that is called as controls usually are, if there is just one."""
    usual = [name for name in conditions.unique() if _USUAL_CONTROL.fullmatch(label_key(name))]
    return usual[0] if len(usual) == 1 else None


def groups_named(name: str, groups: pd.DataFrame) -> pd.DataFrame:
    """The groups of the condition of this name, or else the one group of this name."""
    label = spelled(name, [*groups["condition"].tolist(), *groups.index.tolist()])
    chosen = groups[groups["condition"] == label]
    return chosen if len(chosen) else groups[groups.index == label]


def _condition(name: str, conditions: list[str]) -> str:
    if (found := spelled(name, conditions)) is None:
        raise unknown("condition", name, conditions)
    return found


def _control_of(group: str, rule: str, groups: pd.DataFrame, time_unit: str | None) -> str:
    condition, hours = groups.at[group, "condition"], groups.at[group, "time"]
    named = groups_named(rule, groups)
    if named.empty and label_key(rule) in ("matched", "matched in time"):
        named = groups[groups["condition"] == usual_control(groups["condition"])]
        if named.empty:
            raise InputError(
                "Set `control` to the name of the control condition, which is then matched in "
                f"time: one of {examples(groups['condition'].unique(), 10)}."
            )
    if not named.empty:
        matched = named if len(named) == 1 else named[named["time"] == hours]
        if matched.empty:
            raise InputError(
                f"The control {rule!r} has several times, but none that matches {group}. Remove "
                f"that group, or name one control for all, as in `control: {named.index[0]}`."
            )
        return matched.index[0]

    baseline = to_hours(rule, time_unit or "h")
    if baseline is None:
        times = [f"time {time_label(groups['time'].min())}"] if groups["time"].notna().any() else []
        raise unknown("control", rule, [*groups["condition"].unique(), *times])
    at_baseline = groups[groups["time"] == baseline]
    own = (
        at_baseline if len(at_baseline) == 1 else at_baseline[at_baseline["condition"] == condition]
    )
    if own.empty:
        raise InputError(
            f"The control is the time {time_label(baseline)}, but the condition {condition!r} has "
            f"no sample then. The groups are: {examples(groups.index, 10)}."
        )
    return own.index[0]


def _check(reference: dict[str, str], groups: pd.DataFrame) -> None:
    controls = set(reference.values())
    treated = [group for group, control in reference.items() if group != control]
    if not treated:
        raise InputError("Every sample is a control, so there is nothing to compare.")
    if both := [group for group in treated if group in controls]:
        raise InputError(
            f"These groups are controls and have a control too: {examples(both)}. "
            "Make a second dataset for one of the two comparisons."
        )
    unused = ~groups.index.isin([*reference, *controls])
    in_use = groups["condition"][~unused]
    if idle := sorted(set(groups["condition"][unused]) - set(in_use)):
        raise InputError(f"`control` gives no control for: {examples(idle)}.")
