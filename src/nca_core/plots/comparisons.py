"""The comparisons of a ranked table: what kind each is, and what a reader calls it."""

import re
from typing import Any

import pandas as pd

from nca_core.plots.tables import Tables, as_text

KEYS = ["cell_type", "contrast", "group", "versus"]
_UNITS = {f"per {unit}": unit for unit in ("unit", "doubling", "step", "event")}


def numbered_comparisons(
    rows: pd.DataFrame, question: str, tables: Tables
) -> tuple[pd.DataFrame, pd.Series]:
    """A row for each comparison, and the number of each of `rows`' comparison.

    `kind` is groups, marker, sample, trait or survival. `per` is the unit of a trait's slope,
    which has a `versus` only if two slopes are compared.
    """
    keys = rows.reindex(columns=KEYS).apply(as_text)
    number = keys.groupby(KEYS, sort=False).ngroup()
    first = ~number.duplicated()
    facts = rows.reindex(columns=["time", "replicated"])[first]
    comparisons = keys[first].assign(
        time=facts["time"].astype(float), replicated=facts["replicated"].isin([True])
    )
    units = {}
    if "traits" in tables:
        traits = tables["traits"].drop_duplicates("contrast")
        units = dict(zip(as_text(traits["contrast"]), traits["per"], strict=True))
    about = [_described(each, question, units) for each in comparisons.itertuples()]
    return comparisons.drop(columns="versus").reset_index(drop=True).join(
        pd.DataFrame(about)
    ), number


def _described(about: Any, question: str, units: dict[str, str]) -> dict[str, Any]:
    """A comparison is named by its groups, and by its contrast too where a user named that."""
    prefix = f"{about.cell_type}: " if about.cell_type else ""
    is_named = question == "contrasts" and not about.contrast.endswith("vs_control")
    per = _UNITS.get(about.versus) or units.get(about.contrast, "")
    versus = "" if about.versus in _UNITS else about.versus
    if question == "markers":
        kind, label = "marker", f"{about.group} vs the other types"
    elif question == "samples":
        kind, label = "sample", about.group
    else:
        kind = "survival" if per == "event" else "trait" if per else "groups"
        sides = (f"[{side}]" if " - " in side else side for side in (about.group, versus))
        label = " vs ".join(sides) if versus else about.group
        label = f"{about.contrast} ({label})" if is_named and label != about.contrast else label
    series = (prefix + re.sub("_?vs_control$", "", about.contrast)).removesuffix(": ")
    names = {"label": prefix + label, "series": series, "named": is_named}
    return {"kind": kind, "per": per, "versus": versus, **names}
