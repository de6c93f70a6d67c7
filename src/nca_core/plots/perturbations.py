"""The figure of the perturbation study."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nca_core.plots.style import COLOURS, GREY, new_figure


def plot_percentiles(summary: pd.DataFrame) -> Figure:
    """A row of panels for each set: mean percentiles, and paired differences from the reference."""
    sets = summary.groupby("set", sort=False)
    figure = new_figure(8, 0.7 + 0.45 * len(sets) + 0.24 * len(summary))
    grid = figure.subplots(len(sets), 2, sharex="col", sharey="row", squeeze=False)
    for (level, gap), (name, rows) in zip(grid, sets, strict=True):
        _draw(level, rows, "percentile", 50)
        _draw(gap, rows, "difference", 0)
        level.set_yticks(range(len(rows)), rows["method"])
        level.set_ylim(len(rows) - 0.5, -0.5)
        level.set_title(f"{name}: {rows['perturbations'].iloc[0]} perturbations", loc="left")
    grid[-1, 0].set_xlabel("Percentile of the perturbed regulator (50 is chance)")
    grid[-1, 1].set_xlabel(f"Difference from {summary['reference'].iloc[0]}")
    return figure


def _draw(panel: Axes, rows: pd.DataFrame, measure: str, neutral: float) -> None:
    places = np.arange(len(rows))
    colours = np.where(rows["method"].str.startswith("decoupler "), GREY, COLOURS[0]).tolist()
    panel.axvline(neutral, color=GREY, linewidth=0.6, linestyle=":")
    panel.hlines(places, rows[f"{measure}_low"], rows[f"{measure}_high"], colors=colours)
    panel.scatter(rows[measure], places, c=colours, s=22, zorder=3)
    for place in places[rows[measure].isna()]:
        panel.text(neutral, place, " no result", color=GREY, va="center")
