"""Figures of single cells: their activities on an embedding, or by group."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure

from nca_core.io.h5ad import Cells
from nca_core.names import match_key
from nca_core.plots.activities import Drawn, Subject, scores
from nca_core.plots.charts import COLOURS
from nca_core.plots.findings import Findings
from nca_core.plots.style import (
    label_places,
    new_panels,
    room_for,
    shortened,
)

MOST_PANELS, MOST_CELLS = 7, 20_000
_LAYOUTS = ("umap", "tsne", "draw_graph", "spatial", "pca")


def marker_heatmap(found: Findings, title: str) -> Drawn:
    if found.question == "markers":
        return scores(Subject(found, f"{title}: each type against the others"))
    figure, panels = new_panels(title, (1, 1), (3, 0.1), note="There is only one cell type.")
    panels[0, 0].set_axis_off()
    return figure, found.tables["markers"]


def cell_panels(
    cells: Cells, labels: Sequence[str], regulators: Sequence[str], title: str
) -> tuple[Figure, pd.DataFrame]:
    """Some regulators in the cells of an activities.h5ad: on its embedding, or else by group."""
    matrix, every = cells.matrices["X"], -(-len(cells.obs) // MOST_CELLS)
    places = match_key(matrix.var.index).get_indexer(match_key(regulators))
    places = pd.unique(places[places >= 0])[:MOST_PANELS]
    obs = cells.obs[list(dict.fromkeys(labels))].iloc[::every]
    activities = pd.DataFrame(
        matrix.stored[::every][:, places], obs.index, matrix.var.index[places]
    )
    embeddings = cells.embeddings()
    if (name := _layout_name(embeddings)) is None:
        figure = _boxes(obs, activities, title)
        return figure, pd.concat([obs, activities], axis=1).rename_axis("cell")
    axes = [f"{name.removeprefix('X_')} {number}" for number in (1, 2)]
    points = pd.DataFrame(np.asarray(embeddings[name])[::every, :2], obs.index, axes)
    figure = _embedded(points, obs, activities, title)
    return figure, pd.concat([points, obs, activities], axis=1).rename_axis("cell")


def _boxes(labels: pd.DataFrame, activities: pd.DataFrame, title: str) -> Figure:
    """A row for each combination of the labels, coloured by the last of them."""
    keys = [column.to_numpy() for _, column in labels.items()] or [np.full(len(labels), "all")]
    ranges = activities.groupby(keys).quantile([0.05, 0.25, 0.5, 0.75, 0.95])
    groups = ranges.index[::5].droplevel(-1).to_frame().astype(str)
    names = groups.agg(": ".join, axis=1).tolist()
    colours = np.array(COLOURS)[pd.factorize(groups.iloc[:, -1])[0] % len(COLOURS)]
    figure, panels = new_panels(
        title,
        (1, activities.shape[1]),
        (1.2, max(0.2 * len(names), 1)),
        left=room_for(names),
        gaps=(0.25, 0),
        note="Relative to the average cell: the median, and the middle 50% and 90% of cells.",
    )
    for axes, (name, column) in zip(panels.flat, ranges.items(), strict=True):
        lowest, low, median, high, highest = column.to_numpy().reshape(-1, 5).T
        rows = np.arange(len(names))
        axes.axvline(0, color=COLOURS[-1], linewidth=0.8, zorder=0)
        axes.hlines(rows, lowest, highest, colours, linewidth=1)
        axes.hlines(rows, low, high, colours, linewidth=6)
        axes.scatter(median, rows, 30, "white", marker="|", zorder=3)
        axes.locator_params("x", nbins=3)
        axes.set(title=shortened(name, 14), ylim=(len(names) - 0.5, -0.5), yticks=[])
    label_places(panels[0, 0], "y", names)
    return figure


def _layout_name(embeddings: Mapping[str, Any]) -> str | None:
    """The embedding that is best to look at: a UMAP before a PCA, or any of two dimensions."""
    flat = [name for name, values in embeddings.items() if np.ndim(values) == 2]
    named = [name for kind in _LAYOUTS for name in flat if kind in name.casefold()]
    named += [name for name in flat if embeddings[name].shape[1] == 2]
    return next((name for name in named if embeddings[name].shape[1] >= 2), None)


def _embedded(
    points: pd.DataFrame, labels: pd.DataFrame, activities: pd.DataFrame, title: str
) -> Figure:
    """The cells at the two columns of `points`, coloured by each label and by each activity."""
    count = labels.shape[1] + activities.shape[1]
    across = min(count, 3)
    figure, panels = new_panels(
        title, (-(-count // across), across), (2.3, 2.3), left=0.3, right=0.8, bottom=0.3,
        gaps=(1.1, 0.45), note=f"{len(points):,} cells on {points.columns[0][:-2]}. Activities "
        "are relative to the average cell.",
    )  # fmt: skip
    # In the file's order, the last sample would cover the others.
    order = np.random.default_rng(0).permutation(len(points))
    x, y = points.to_numpy()[order].T
    dots = {"s": np.clip(8000 / len(x), 1, 12), "linewidths": 0, "rasterized": True}
    for axes in panels.flat:
        axes.set_axis_off()
    for axes, (name, column) in zip(panels.flat, labels.items(), strict=False):
        codes, names = pd.factorize(column.iloc[order], sort=True)
        palette = (
            np.array(COLOURS[:6]) if len(names) <= 6 else colormaps["tab20"](np.r_[0:20:2, 1:20:2])
        )
        colours = palette[np.arange(len(names)) % len(palette)]
        axes.scatter(x[codes >= 0], y[codes >= 0], c=colours[codes[codes >= 0]], **dots)
        many = len(names) > 6  # Too many to tell by colour, so they are numbered.
        for code, label in enumerate(names[:24]):
            where = (1, 1 - code * min(0.06, 1 / len(names[:24])))
            key = {"transform": axes.transAxes, "color": colours[code], "va": "top"}
            axes.text(*where, f"{code + 1} " * many + shortened(label, 18), fontsize=6.5, **key)
            if many:
                middle = np.median(x[codes == code]), np.median(y[codes == code])
                axes.text(*middle, code + 1, fontsize=7, ha="center", va="center", weight="bold")
        axes.set_title(shortened(name))
    for axes, (name, column) in zip(
        panels.flat[labels.shape[1] :], activities.items(), strict=False
    ):
        limit = column.abs().quantile(0.99) or 1
        shade = {"cmap": "coolwarm", "vmin": -limit, "vmax": limit}
        drawn = axes.scatter(x, y, c=column.iloc[order], **shade, **dots)
        figure.colorbar(drawn, axes.inset_axes((1.02, 0.25, 0.03, 0.5)))
        axes.set_title(shortened(name))
    return figure


def regulators_to_show(answers: Sequence[Findings], highlight: Sequence[str]) -> list[str]:
    """Those asked for, and then the first of each answer: three, if another answer follows."""
    chosen = list(highlight)
    for found in answers:
        chosen += found.leading(MOST_PANELS if found is answers[-1] else 3)
    return list(dict.fromkeys(chosen))
