"""Figures of a dataset's quality and of its responding genes."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from nca_core.plots.contrasts import name_points
from nca_core.plots.style import (
    COLOURS,
    DOWN,
    GREY,
    UP,
    label_places,
    new_panels,
    room_for,
    shortened,
    thinned,
)
from nca_core.times import time_label

_MOST_LABELS = 80
_MOST_NAMED = 30
_MARKERS = "os^Dv"


def plot_distributions(table: pd.DataFrame, title: str) -> Figure:
    stages, samples = table.groupby("stage", sort=False), table["sample"].unique()
    figure, panels = new_panels(
        f"{title}: distribution of each sample",
        (len(stages), 1),
        (np.clip(0.14 * len(samples), 4.5, 11), 1.3),
        bottom=room_for(samples),
        gaps=(0, 0.4),
        note="median, quartiles, 5th and 95th percentiles",
        sharey=True,
    )
    place = np.arange(len(samples))
    for axes, (stage, rows) in zip(panels.flat, stages, strict=True):
        axes.vlines(place, rows["q05"], rows["q95"], color=GREY, linewidth=0.8)
        axes.vlines(place, rows["q25"], rows["q75"], linewidth=min(6, 400 / len(samples)))
        axes.plot(place, rows["median"], "_", color=COLOURS[3], markeredgewidth=1.5)
        axes.set(ylabel="log2 value", xticks=[])
        axes.set_title(f"{stage.capitalize()} normalisation", y=1)
    label_places(panels[-1, 0], "x", thinned(samples, _MOST_LABELS))
    return figure


def plot_ma(table: pd.DataFrame, title: str) -> Figure:
    figure, panels = new_panels(
        f"{title}: the samples that normalisation changed most",
        (2, table["sample"].nunique()),
        (1.7, 1.3),
        bottom=0.3,
        gaps=(0.15, 0.35),
        note="x: mean log2 level (A);  y: sample minus mean (M)",
    )
    limits = {"xlim": _span(table["level"]), "ylim": _span(table["departure"])}
    pieces = table.groupby(["stage", "sample"], sort=False)
    for axes, ((stage, sample), rows) in zip(panels.flat, pieces, strict=True):
        axes.plot(rows["level"], rows["departure"], "s", ms=0.8, mew=0, alpha=0.6, rasterized=True)
        axes.axhline(0, color=GREY, linewidth=0.8)
        bands = rows.groupby(np.arange(len(rows)) * 15 // len(rows))[["level", "departure"]]
        axes.plot(*bands.median().to_numpy().T, color=COLOURS[1])
        axes.set_title(f"{shortened(sample, 20)}, {stage}", fontsize=8, y=1)
        axes.set(**limits)
    for axes in panels[0]:
        axes.set_xticks([])
    for axes in panels[:, 1:].flat:
        axes.set_yticks([])
    return figure


def _span(values: pd.Series) -> tuple[float, float]:
    return values.min() - 0.1, values.max() + 0.1


def plot_components(table: pd.DataFrame, title: str) -> Figure:
    """Samples are named if they are few, and else those farthest from their replicates."""
    by_time = table["condition"].nunique() == 1 and table["time"].notna().all()
    kinds = table["time"].map(time_label) if by_time else table["condition"]
    conditions = table.groupby(kinds, sort=False)
    names = list(kinds.unique()) if 1 < len(conditions) <= 20 else []
    figure, [[axes]] = new_panels(
        f"{title}: principal components of the samples",
        (1, 1),
        (4.8, 3.8),
        right=room_for(names) + 1.2,
    )
    for number, (_, rows) in enumerate(conditions):
        axes.plot(rows["pc1"], rows["pc2"], _MARKERS[number % len(_MARKERS)], ms=5, alpha=0.8)
    if names:
        figure.legend(axes.lines, map(shortened, names), loc="center right")
    points = table[["pc1", "pc2"]]
    centres = points.groupby([table["condition"], table["time"]], dropna=False).transform("mean")
    distance = ((points - centres) ** 2).sum(axis=1)
    named = table if len(table) <= _MOST_NAMED else table.loc[distance.nlargest(8).index]
    name_points(
        axes, named["pc1"].to_numpy(), named["pc2"].to_numpy(), map(shortened, named["sample"])
    )
    shares = table.iloc[0]
    axes.set_xlabel(f"Component 1 ({shares['pc1_share']:.0%} of variance)")
    axes.set_ylabel(f"Component 2 ({shares['pc2_share']:.0%})")
    return figure


def plot_changes(table: pd.DataFrame, title: str) -> Figure:
    figure, [[axes]] = new_panels(
        f"{title}: differentially expressed genes",
        (1, 1),
        (4, np.clip(0.22 * len(table), 0.6, 11)),
        left=room_for(table["group"]),
        right=1,
    )
    place = np.arange(len(table))
    axes.barh(place, table["up"], color=UP, label="up")
    axes.barh(place, table["down"], left=table["up"], color=DOWN, label="down")
    axes.locator_params("x", integer=True)
    axes.set(xlabel="genes, against the control", ylim=(len(table) - 0.4, -0.6))
    label_places(axes, "y", thinned(table["group"], _MOST_LABELS))
    figure.legend(loc="center right")
    return figure


FIGURES = {
    "pca": plot_components,
    "distributions": plot_distributions,
    "ma": plot_ma,
    "changed_genes": plot_changes,
}
