"""Activities against a trait of the samples, and the survival of those high and low in one."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from nca_core.plots.findings import Findings
from nca_core.plots.tables import as_text


def trait_values(found: Findings) -> pd.DataFrame:
    """A row for each trait's comparison and each sample that it uses, both as numbers.

    `side` tells the two conditions apart where their slopes are compared.
    """
    columns = ["comparison", "sample", "side", "value", "level", "event"]
    traits = found.tables.get("traits")
    if found.question != "contrasts" or traits is None or traits.empty:
        return pd.DataFrame(columns=columns)
    keys = ["cell_type", "contrast"]
    texts = traits.reindex(columns=[*keys, "sample", "group", "label"]).apply(as_text)
    texts = texts.rename(columns={"group": "side", "label": "level"})
    rows = texts.assign(value=traits["value"], event=traits["event"].astype(float))
    rows = found.comparisons[keys].rename_axis("comparison").reset_index().merge(rows, on=keys)
    names = pd.MultiIndex.from_frame(found.samples[["cell_type", "name"]])
    rows["sample"] = names.get_indexer(pd.MultiIndex.from_frame(rows[["cell_type", "sample"]]))
    return rows.loc[rows["sample"] >= 0, columns].sort_values(["comparison", "value"])


def trait_rows(
    found: Findings, comparison: int, most: int, highlight: Sequence[str] = ()
) -> pd.DataFrame:
    """A row for each sample and each of the comparison's first regulators.

    `slope` is the line through the means that has the slope of the ranked table.
    """
    values = trait_values(found).loc[lambda rows: rows["comparison"] == comparison]
    shown = _first(found, comparison, most, highlight)
    rows = shown[["label", "difference"]].reset_index().merge(values, how="cross")
    places = rows["sample"].to_numpy(int)
    activities = found.activities.loc[shown.index].to_numpy()
    rows["activity"] = activities[shown.index.get_indexer(rows["regulator"]), places]
    rows["sample"] = found.samples["sample"].to_numpy()[places]
    means = rows.groupby("regulator")[["activity", "value"]].transform("mean")
    slope = means["activity"] + rows["difference"] * (rows["value"] - means["value"])
    if found.comparisons.at[comparison, "versus"]:
        rows, slope = rows.assign(label=rows["label"] + ", " + rows["side"]), np.nan
    return rows.assign(slope=slope).drop(columns=["difference", "comparison"])


def trajectory_rows(
    found: Findings, comparison: int, most: int, highlight: Sequence[str] = ()
) -> pd.DataFrame:
    """The comparison's first regulators in each bin of cells, those that rise first."""
    bins = trajectory_bins(found).loc[lambda rows: rows["comparison"] == comparison]
    shown = _first(found, comparison, most, highlight)
    shown = shown.iloc[np.argsort(shown["difference"] <= 0, kind="stable")]
    rows = shown["label"].reset_index().merge(bins.drop(columns="comparison"), on="regulator")
    means = rows.groupby("regulator")["activity"].transform("mean")
    return rows.assign(activity=rows["activity"] - means)


def trajectory_bins(found: Findings) -> pd.DataFrame:
    """Each regulator's activity along each trait of the cells, by the comparison's number."""
    columns = ["comparison", "regulator", "position", "cells", "activity"]
    bins = found.tables.get("trajectories")
    if found.question != "contrasts" or bins is None or bins.empty:
        return pd.DataFrame(columns=columns)
    keys = ["cell_type", "contrast"]
    bins = bins.assign(**bins.reindex(columns=[*keys, "regulator"]).apply(as_text))
    numbers = found.comparisons[keys].rename_axis("comparison").reset_index()
    return numbers.merge(bins, on=keys)[columns].dropna(subset="activity")


def _first(found: Findings, comparison: int, most: int, highlight: Sequence[str]) -> pd.DataFrame:
    """The rows of the highlighted regulators, the leads and the best of the rest, by name."""
    ranking = found.ranking[found.ranking["comparison"] == comparison].set_index("regulator")
    asked = [name for name in found.leading(0, highlight) if name in ranking.index]
    names = dict.fromkeys([*asked, *ranking.sort_values(["lead_rank", "rank"]).index])
    return ranking.loc[list(names)[: max(most, len(asked))]]


def survival_curves(rows: pd.DataFrame) -> pd.DataFrame:
    """Kaplan and Meier's estimate, for the samples above each regulator's median and the rest."""
    is_high = rows["activity"] > rows.groupby("label")["activity"].transform("median")
    rows = rows.assign(half=np.where(is_high, "high activity", "low activity"))
    curves = []
    for (label, half), own in rows.groupby(["label", "half"], sort=False):
        own = own.sort_values(["value", "event"], ascending=[True, False])
        surviving = np.cumprod(1 - own["event"].to_numpy() / np.arange(len(own), 0, -1))
        curve = {"value": np.r_[0, own["value"]], "surviving": np.r_[1, surviving]}
        censored = np.r_[False, own["event"] == 0]
        curves.append(pd.DataFrame({"label": label, "half": half, **curve, "censored": censored}))
    return pd.concat(curves, ignore_index=True)
