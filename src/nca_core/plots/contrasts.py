"""Figures of the comparisons. Every difference, interval and FDR is that of the ranked table."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nca_core.plots.findings import FEW_TARGETS, MARKS, SIGNIFICANT
from nca_core.plots.style import (
    COLOURS,
    DIVERGING,
    DOWN,
    GREY,
    PALE,
    UP,
    label_places,
    new_panels,
    room_for,
    shortened,
    thinned,
)

BARS = 15
MOST_LINES = 400
DIFFERENCE = "difference in activity"


def draw_ranks(table: pd.DataFrame, title: str) -> Figure:
    """For each comparison, its first regulators as bars, and all of them as a volcano plot."""
    comparisons = table.groupby("comparison", sort=False)
    first = comparisons.head(BARS)
    has_tests = table["p_value"].notna().any()
    figure, panels = new_panels(
        title,
        (len(comparisons), 1 + has_tests),
        (3.2, 2.9),
        left=room_for(first["label"]),
        right=room_for(first["label"], 16) - 0.1,
        gaps=(0.8, 0.9),
        note=key(first, "lines: 95% intervals", f"coloured: FDR < {SIGNIFICANT}"),
    )
    for row, (name, rows) in zip(panels, comparisons, strict=True):
        _bars(row[0], rows.head(BARS))
        row[0].set_title(shortened(name, 80), loc="left", y=1)
        if has_tests:
            shown = (rows["n_targets"] >= FEW_TARGETS) | (rows["rank"] <= BARS) | rows["called"]
            rows = rows[shown & rows["rank"].notna()]
            _volcano(row[1], rows.sort_values("called", ascending=False, kind="stable"))
    return figure


def _bars(axes: Axes, rows: pd.DataFrame) -> None:
    place = np.arange(len(rows))
    axes.hlines(place, 0, rows["difference"], colors=_colours(rows), linewidth=9)
    axes.hlines(place, rows["lower"], rows["upper"], color="black", linewidth=0.7)
    axes.axvline(0, color=GREY, linewidth=0.6)
    axes.set(xlabel=f"{DIFFERENCE}, in order of evidence", ylim=(BARS - 0.4, -0.6))
    label_places(axes, "y", rows["label"])


def _volcano(axes: Axes, rows: pd.DataFrame) -> None:
    """The large, uncertain differences of regulators with few targets would squeeze the rest."""
    axes.set_title(
        f"Calls, and all with {FEW_TARGETS} or more targets", y=1, fontsize=9, color=GREY
    )
    x, y = rows["difference"].to_numpy(), -np.log10(rows["p_value"].clip(1e-300).to_numpy())
    colours = np.array(_colours(rows))
    for colour in (PALE, GREY, DOWN, UP):
        axes.plot(x[colours == colour], y[colours == colour], ".", color=colour, markersize=4)
    axes.set(xlabel=DIFFERENCE, ylabel="-log10 p-value")
    axes.margins(x=0.15)
    named = min(rows["called"].sum() or 8, 8)
    name_points(
        axes,
        x[:named],
        y[:named],
        [shortened(name, 16) for name in rows["label"][:named]],
        outwards=True,
    )


def name_points(
    axes: Axes, x: np.ndarray, y: np.ndarray, names: Iterable[str], outwards: bool = False
) -> None:
    """Write each name to the right of its point, or away from zero, and below any in its way."""
    axes.autoscale_view()
    to_points = 72 / axes.figure.dpi
    taken: list[tuple[float, float, float]] = []
    for point, name in zip(np.c_[x, y], names, strict=True):
        if not np.isfinite(point).all():
            continue
        (across, level), drop = axes.transData.transform(point) * to_points, 0
        side = -1 if outwards and point[0] < 0 else 1
        start, end = sorted((across, across + side * (5 + 4.8 * len(name))))
        while any(start < b and a < end and abs(level - drop - at) < 8 for a, b, at in taken):
            drop += 2
        taken.append((start, end, level - drop))
        line = {"arrowstyle": "-", "color": PALE, "linewidth": 0.5, "relpos": (side < 0, 0.5)}
        style: dict[str, Any] = {
            "fontsize": 7,
            "va": "center",
            "arrowprops": line if drop > 8 else None,
        }
        style |= {"ha": "right" if side < 0 else "left", "textcoords": "offset points"}
        axes.annotate(name, tuple(point), (5 * side, -drop), **style)


def draw_scores(table: pd.DataFrame, title: str) -> Figure:
    """A heatmap with a line for every comparison and a column for each leading regulator."""
    lines, names = pd.factorize(table["comparison"])
    columns, labels = pd.factorize(table["label"])
    scores = np.full((len(names), len(labels)), np.nan)
    scores[lines, columns] = table["score"]
    figure, [[axes]] = new_panels(
        title,
        (1, 1),
        (max(0.2 * len(labels), 2), np.clip(0.16 * len(names), 1.2, 0.14 * MOST_LINES)),
        left=room_for(names, 48),
        right=1.1,
        bottom=room_for(labels),
        note=key(table, f"dot: FDR < {SIGNIFICANT}"),
    )
    heatmap(axes, scores, "score")
    called = table["called"].to_numpy(bool)
    axes.plot(columns[called], lines[called], "ko", markersize=3, mec="white", mew=0.4)
    label_places(axes, "x", labels)
    label_places(axes, "y", thinned(names, MOST_LINES), most=48)
    return figure


def heatmap(axes: Axes, values: np.ndarray, unit: str) -> None:
    sizes = np.abs(values[np.isfinite(values)])
    limit = (np.quantile(sizes, 0.98) if len(sizes) else 0) or 1.0
    image = axes.imshow(
        values, cmap=DIVERGING, vmin=-limit, vmax=limit, aspect="auto", interpolation="none"
    )
    wide, high = np.divide(axes.bbox.size, axes.figure.dpi)
    length = min(1.5 / high, 1)
    bar = axes.inset_axes((1 + 0.15 / wide, 1 - length, 0.12 / wide, length))
    axes.figure.colorbar(image, bar, label=unit, ticks=[-limit, 0, limit], format="%.2g")
    axes.spines[:].set_visible(False)


def draw_courses(table: pd.DataFrame, title: str) -> Figure:
    """A panel for each regulator, with a line over time for each series of comparisons."""
    regulators, series = table.groupby("label", sort=False), list(table["series"].unique())
    times, across = np.unique(table["time"]), min(len(regulators), 3)
    notes = "x: hours, evenly spaced", f"y: {DIFFERENCE}", "bands: 95% intervals"
    figure, panels = new_panels(
        title,
        (-(-len(regulators) // across), across),
        (2.4, 1.4),
        right=room_for(series) + 0.5 if len(series) > 1 else 0.3,
        bottom=0.35,
        gaps=(0.6, 0.65),
        note=key(table, *notes, f"filled: FDR < {SIGNIFICANT}"),
    )
    step, lines = -(-len(times) // 8), {}
    for axes, (label, own) in zip(panels.flat, regulators, strict=False):
        axes.axhline(0, color=GREY, linewidth=0.6)
        axes.set_title(shortened(label), y=1)
        for name, rows in own.sort_values("time").groupby("series", sort=False):
            x, y = np.searchsorted(times, rows["time"]), rows["difference"].to_numpy()
            colour, called = COLOURS[series.index(name)], rows["called"].to_numpy(bool)
            (lines[name],) = axes.plot(x, y, "o-", color=colour, markersize=4, mfc="white")
            axes.plot(x[called], y[called], "o", color=colour, markersize=4)
            axes.fill_between(x, rows["lower"], rows["upper"], color=colour, alpha=0.15, lw=0)
        axes.set_xticks(range(0, len(times), step), [f"{t:.3g}" for t in times[::step]], size=8)
    for axes in panels.flat[len(regulators) :]:
        axes.remove()
    if len(series) > 1:
        figure.legend(lines.values(), map(shortened, lines), loc="center right")
    return figure


def key(table: pd.DataFrame, *notes: str) -> str:
    """The line under a figure: its notes, and what the marks on its regulators mean."""
    labels = table["label"].unique()
    marks = [text for mark, text in MARKS.items() if any(mark in label for label in labels)]
    if "fdr" in table and table["fdr"].isna().all():
        notes = tuple(note for note in notes if "FDR" not in note and "interval" not in note)
    elif "replicated" in table and not table["replicated"].all():
        marks.append("without replicates, an FDR cannot show that conditions differ")
    return ";  ".join([*notes, *marks])


def _colours(rows: pd.DataFrame) -> list[str]:
    shown = rows["called"] | (rows["fdr"].isna() & rows["rank"].notna())
    choices = [~shown, ~rows["oriented"], rows["difference"] > 0]
    return np.select(choices, [PALE, GREY, UP], DOWN).tolist()
