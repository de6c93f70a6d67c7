"""The charts of a dataset's quality and of its responding genes, with the rows that they show."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from nca_core.plots.charts import CHARTS, Chart
from nca_core.plots.tables import as_text
from nca_core.times import time_label

_MOST_NAMED, _STRAYS = 30, 8
_BANDS = 15


class Shown(NamedTuple):
    chart: Chart
    rows: pd.DataFrame
    title: str
    panels: str = ""
    """The column whose values get a panel each."""


def components(table: pd.DataFrame) -> Shown:
    """Samples are named if they are few, and else those farthest from their replicates."""
    conditions, times = as_text(table["condition"]), table["time"].astype(float)
    by_time = conditions.nunique() == 1 and times.notna().all()
    points = table[["pc1", "pc2"]]
    centres = points.groupby([conditions, times], dropna=False).transform("mean")
    strays = ((points - centres) ** 2).sum(axis=1).nlargest(_STRAYS).index
    rows = points.assign(
        sample=as_text(table["sample"]),
        kind=times.map(time_label) if by_time else conditions,
        named=table.index.isin(strays) | (len(table) <= _MOST_NAMED),
    )
    titles = (f"component {n} ({table[f'pc{n}_share'].iloc[0]:.0%} of variance)" for n in (1, 2))
    genes = f"{table['n_genes'].iloc[0]:,} " if "n_genes" in table else ""
    title = f"Principal components of the {genes}most variable genes"
    return Shown(CHARTS["pca"].titled(*titles), rows, title)


def distributions(table: pd.DataFrame) -> Shown:
    rows = table.assign(sample=as_text(table["sample"]), stage=table["stage"] + " normalisation")
    return Shown(CHARTS["distributions"], rows, "Each sample's values", "stage")


def departures(table: pd.DataFrame) -> Shown:
    """The running medians of MA plots."""
    table = table.assign(sample=as_text(table["sample"]), stage=table["stage"] + " normalisation")
    table = table.sort_values("level", kind="stable")
    own = table.groupby(["stage", "sample"])["level"]
    bands = table.assign(band=own.cumcount() * _BANDS // own.transform("size")).sort_index()
    rows = bands.groupby(["stage", "sample", "band"], sort=False)[["level", "departure"]].median()
    title = "The samples that normalisation changed most"
    return Shown(CHARTS["ma"], rows.reset_index(), title, "stage")


def changed_genes(table: pd.DataFrame) -> Shown:
    groups, up, down = as_text(table["group"]), table["up"], table["down"]
    rows = pd.DataFrame(
        {
            "group": np.tile(groups, 2),
            "direction": np.repeat(["up", "down"], len(table)),
            "genes": np.r_[up, down],
            "before": np.r_[0 * up, up],
            "total": np.r_[up, up + down],
        }
    )
    return Shown(CHARTS["changed_genes"], rows, "Differentially expressed genes")


QUALITY: dict[str, Callable[[pd.DataFrame], Shown]] = {
    "components": components,
    "distributions": distributions,
    "ma": departures,
    "changes": changed_genes,
}
"""By the name of the table that each takes."""
