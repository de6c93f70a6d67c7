"""Figures of a dataset's quality and of its responding genes."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from nca_core.plots.style import COLOURS, GREY, new_figure
from nca_core.times import time_label

_MOST_LABELS = 80
_MARKERS = "os^Dv"


def plot_distributions(table: pd.DataFrame, title: str) -> Figure:
    stages = table.groupby("stage", sort=False)
    n_samples = table["sample"].nunique()
    figure = new_figure(np.clip(0.13 * n_samples + 1.5, 6, 12), 1.5 + 1.8 * len(stages))
    panels = figure.subplots(len(stages), sharex=True, sharey=True, squeeze=False)[:, 0]
    place = np.arange(n_samples)
    for axes, (stage, rows) in zip(panels, stages, strict=True):
        axes.vlines(place, rows["q05"], rows["q95"], color=GREY, linewidth=0.8)
        axes.vlines(place, rows["q25"], rows["q75"], linewidth=min(6, 400 / n_samples))
        axes.plot(place, rows["median"], "_", color=COLOURS[3], markeredgewidth=1.5)
        axes.set(title=f"{stage.capitalize()} normalisation", ylabel="log2 value")
    if n_samples <= _MOST_LABELS:
        panels[-1].set_xticks(place, table["sample"].unique(), rotation=90, fontsize=7)
    panels[-1].set_xlabel("Sample (median, quartiles, 5th and 95th percentiles)")
    figure.suptitle(f"{title}: distribution of each sample")
    return figure


def plot_ma(table: pd.DataFrame, title: str) -> Figure:
    samples = table["sample"].unique()
    figure = new_figure(max(6, 2.2 * len(samples)), 4.4)
    panels = figure.subplots(2, len(samples), sharex=True, sharey=True, squeeze=False)
    pieces = table.groupby(["stage", "sample"], sort=False)
    for axes, ((stage, sample), rows) in zip(panels.flat, pieces, strict=True):
        axes.plot(rows["level"], rows["departure"], ".", markersize=1.5, alpha=0.4, rasterized=True)
        axes.axhline(0, color=GREY, linewidth=0.8)
        bands = rows.groupby(np.arange(len(rows)) * 15 // len(rows))[["level", "departure"]]
        axes.plot(*bands.median().to_numpy().T, color=COLOURS[1])
        axes.set_title(f"{sample}, {stage}", fontsize=8)
        axes.locator_params(nbins=4)
    figure.supxlabel("Mean log2 level (A)", fontsize=9)
    figure.supylabel("Sample minus mean (M)", fontsize=9)
    figure.suptitle(f"{title}: the samples that normalisation changed most")
    return figure


def plot_components(table: pd.DataFrame, title: str) -> Figure:
    figure = new_figure(6.5, 4.6)
    axes = figure.subplots()
    conditions = table.groupby("condition", sort=False)
    for number, (condition, rows) in enumerate(conditions):
        marker = _MARKERS[number % len(_MARKERS)]
        axes.plot(rows["pc1"], rows["pc2"], marker, markersize=5, alpha=0.8, label=condition)
    for (_, hours), rows in table.groupby(["condition", "time"]):
        centre = rows[["pc1", "pc2"]].mean()
        spokes = [[(centre[name], value) for value in rows[name]] for name in ("pc1", "pc2")]
        axes.plot(*np.transpose(spokes, (0, 2, 1)), color=GREY, linewidth=0.5, zorder=1)
        axes.annotate(time_label(hours), centre, (4, 4), textcoords="offset points", fontsize=7)
    if 1 < len(conditions) <= 20:
        figure.legend(loc="outside right center")
    shares = table.iloc[0]
    axes.set_xlabel(f"Component 1 ({shares['pc1_share']:.0%} of variance)")
    axes.set_ylabel(f"Component 2 ({shares['pc2_share']:.0%})")
    figure.suptitle(f"{title}: principal components of the samples")
    return figure


def plot_changes(table: pd.DataFrame, title: str) -> Figure:
    figure = new_figure(np.clip(0.25 * len(table) + 2, 6, 12), 4)
    axes = figure.subplots()
    place = np.arange(len(table))
    axes.bar(place, table["up"], color=COLOURS[1], label="up")
    axes.bar(place, table["down"], bottom=table["up"], color=COLOURS[0], label="down")
    if len(table) <= _MOST_LABELS:
        axes.set_xticks(place, table["group"], rotation=45, ha="right", rotation_mode="anchor")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="Group, against its control", ylabel="Genes")
    figure.legend(loc="outside right center")
    figure.suptitle(f"{title}: differentially expressed genes")
    return figure
