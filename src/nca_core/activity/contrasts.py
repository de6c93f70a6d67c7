"""Differences in activity between groups of samples, tested on their replicates."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from nca_core.arrays import Floats, Ints
from nca_core.errors import InputError, unknown
from nca_core.expression.design import assign_controls, comparisons, usual_control
from nca_core.expression.sheet import ONLY_CONDITION, label_key, match_samples, parse_sheet
from nca_core.expression.statistics import (
    benjamini_hochberg,
    group_moments,
    moderate_variances,
    t_test_p,
)
from nca_core.times import time_label

COLUMNS = [
    *("contrast", "group", "versus", "time", "regulator", "difference", "standard_error"),
    *("lower", "upper", "t", "p_value", "fdr"),
]
CHANGED = 0.05
"""The FDR below which a regulator's difference counts against those that share its targets."""


@dataclass(frozen=True)
class Plan:
    """`weights` is comparisons x groups; `labels` has a row for each comparison."""

    samples: list[Any]
    group: Ints
    labels: pd.DataFrame
    weights: Floats


def plan_contrasts(
    columns: pd.Index,
    samples: pd.DataFrame | None,
    contrasts: Mapping[str, Sequence[str]] | None,
    control: str | Mapping[str, str] | None,
) -> Plan | None:
    """Turn named contrasts into weights on the group means, before any fitting.

    A group with a control stands for its difference from that control, so a control that both
    sides share cancels, and separate controls add their variance. A sheet that the workflow
    wrote names the controls itself. Without controls and contrasts, see `_likely_control`.
    """
    if samples is None:
        if contrasts or control is not None:
            raise InputError("Contrasts and controls need a sample sheet: pass `samples`.")
        return None
    if not isinstance(samples, pd.DataFrame):
        raise InputError(f"`samples` must be a DataFrame, not a {type(samples).__name__}.")
    sheet = match_samples(parse_sheet(samples), columns)
    if not sheet["group"].duplicated().any():
        raise InputError(
            "No condition has replicates, so none can be tested against another. Without the "
            "sample sheet you still get each sample's activities, which you can subtract."
        )
    if control is not None:
        sheet = assign_controls(sheet, control)
    elif {"group", "reference"} <= set(samples.columns):
        sheet["reference"] = sheet["group"].map(dict(samples[["group", "reference"]].to_numpy()))
        if not sheet["reference"].isin(sheet["group"]).all():
            raise InputError("The sheet's `reference` does not name its groups. Give a control.")
    elif not contrasts:
        sheet = assign_controls(sheet, _likely_control(sheet))
    pairs = []
    if "reference" in sheet:
        for group, (condition, _, reference) in comparisons(sheet).iterrows():
            name = "vs_control" if condition == ONLY_CONDITION else f"{condition}_vs_control"
            pairs.append((name, group, reference))
    groups = sheet.drop_duplicates("group").set_index("group")
    for name, sides in _named(contrasts).items():
        pairs += [(name, *pair) for pair in _pair_groups(name, sides, groups)]
    labels = pd.DataFrame(pairs, columns=["contrast", "group", "versus"])
    labels["time"] = groups["time"].loc[labels["group"]].to_numpy()
    weights = [_weights(groups, one, other) for _, one, other in pairs]
    group_numbers = groups.index.get_indexer(sheet["group"])
    return Plan(sheet["sample"].tolist(), group_numbers, labels, np.array(weights))


def _likely_control(sheet: pd.DataFrame) -> str:
    """A condition with a control's usual name, or the earliest time, or the first by name."""
    if usual := usual_control(sheet["condition"]):
        return usual
    if sheet["time"].nunique() > 1:
        return time_label(sheet["time"].min())
    return sheet["group"].iloc[0]


def compare(
    activities: pd.DataFrame, errors: pd.DataFrame | None, cross_talk: Floats, plan: Plan
) -> pd.DataFrame:
    """A moderated t-test of each comparison, with each regulator's variance pooled over all groups.

    The variances are moderated in units of each regulator's usual standard error, if there is one.
    `cross_talk[r, s]` is the activity that r is given when s alone has an activity of 1.
    """
    means, counts, variance, freedom = group_moments(
        activities[plan.samples].to_numpy(float), plan.group
    )
    unit = 1.0 if errors is None else np.median(errors.to_numpy(float), axis=1) ** 2
    variance, freedom = moderate_variances(variance / unit, freedom)
    tables = []
    for label, weights in zip(plan.labels.to_dict("records"), plan.weights, strict=True):
        used = weights != 0
        difference = means[:, used] @ weights[used]
        with np.errstate(divide="ignore", invalid="ignore"):
            error = np.sqrt(variance * unit * (weights[used] ** 2 / counts[:, used]).sum(axis=1))
            error = np.sqrt(error**2 + _borrowed(difference, error, freedom, cross_talk))
            t = difference / error
        margin, p = special.stdtrit(freedom, 0.975) * error, t_test_p(t, freedom)
        columns = {
            "regulator": activities.index,
            "difference": difference,
            "standard_error": error,
            "lower": difference - margin,
            "upper": difference + margin,
            "t": t,
            "p_value": p,
            "fdr": benjamini_hochberg(p),
        }
        tables.append(pd.DataFrame(label | columns).sort_values("p_value", kind="stable"))
    return pd.concat(tables, ignore_index=True)[COLUMNS]


def _borrowed(difference: Floats, error: Floats, freedom: Floats, cross_talk: Floats) -> Floats:
    """The variance of what each regulator takes from those that differ more clearly than it does.

    A regulator takes up some of the change of others with which it shares targets. That is the
    same in every replicate, so without this term enough replicates would make it significant.
    """
    clarity = np.abs(difference / error)
    changed = benjamini_hochberg(t_test_p(clarity, freedom)) < CHANGED
    clearer = clarity[changed] > (1 + 1e-6) * clarity[:, None]  # Twins differ by rounding.
    return (cross_talk[:, changed] ** 2 * clearer) @ difference[changed] ** 2


def _named(contrasts: Any) -> Mapping[str, Sequence[str]]:
    given = contrasts or {}
    for sides in given.values() if isinstance(given, Mapping) else given:
        if not isinstance(sides, list | tuple) or len(sides) != 2:
            raise InputError(f"A contrast is a pair of conditions, not {sides!r}.")
    return given if isinstance(given, Mapping) else {f"{a}_vs_{b}": (a, b) for a, b in given}


def groups_named(name: str, groups: pd.DataFrame) -> pd.DataFrame:
    """The groups of the condition of this name, or else the one group of this name."""
    chosen = groups[groups["condition"].map(label_key) == label_key(name)]
    return chosen if len(chosen) else groups[groups.index.map(label_key) == label_key(name)]


def _pair_groups(name: str, sides: Sequence[str], groups: pd.DataFrame) -> list[tuple[str, str]]:
    """Pair the two sides at each time that they share. A side of one group serves at all times."""
    ones, others = (groups_named(side, groups) for side in sides)
    for side, found in zip(sides, (ones, others), strict=True):
        if found.empty:
            valid = dict.fromkeys([*groups["condition"], *groups.index])
            raise unknown(f"condition in the contrast {name}:", side, valid)
    pairs = [
        (one, other)
        for one, time in ones["time"].items()
        for other, other_time in others["time"].items()
        if (time == other_time or 1 in (len(ones), len(others)))
        and _weights(groups, one, other).any()
    ]
    if not pairs:
        raise InputError(f"The contrast {name} has no two different groups at one time to compare.")
    return pairs


def _weights(groups: pd.DataFrame, one: str, other: str) -> Floats:
    weights = Counter({one: 1})
    weights[other] -= 1
    if "reference" in groups:
        weights[groups.at[one, "reference"]] -= 1
        weights[groups.at[other, "reference"]] += 1
    return np.array([weights[group] for group in groups.index], float)
