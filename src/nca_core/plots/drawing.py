"""A chart and its rows, as a Matplotlib figure."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from nca_core.plots.charts import COLOURS, GREY, PALE, Axis, Chart, Mark
from nca_core.plots.style import (
    DIVERGING,
    label_places,
    new_panels,
    room_for,
    shortened,
    thinned,
)

MOST_KEYS = 20
"""With more colours than this, there is no legend."""
_LINE_INCHES = 0.12
_SYMBOLS = "os^Dv"


def chart_figure(
    chart: Chart,
    rows: pd.DataFrame,
    title: str,
    size: tuple[float, float],
    note: str = "",
    panels: str = "",
) -> Figure:
    """`size` is a panel's, in inches. `panels` is a column whose values get one each."""
    parts = list(rows.groupby(panels, sort=False)) if panels else [("", rows)]
    across, colours = min(len(parts), 3), palette(chart, rows)
    keys = list(colours) if chart.legend and 1 < len(colours) <= MOST_KEYS else []
    has_tiles = chart.marks[0].kind == "tile"
    left = room_for(rows[chart.y.column].unique(), 48) if chart.y.scale == "names" else 0.7
    figure, grid = new_panels(
        title,
        (-(-len(parts) // across), across),
        size,
        left=left,
        right=1.2 if has_tiles else room_for(keys) + 0.6,
        bottom=room_for(rows[chart.x.column].unique()) if chart.x.scale == "names" else 0.55,
        gaps=(max(left, 1.9 * has_tiles), 0.85),
        note=note,
    )
    for axes, (name, part) in zip(grid.flat, parts, strict=False):
        draw_chart(axes, chart, part, colours)
        axes.set_title(shortened(name, int(13 * size[0])), y=1)
    for axes in grid.flat[len(parts) :]:
        axes.remove()
    if keys:
        samples = [
            Line2D([], [], ls="", color=colours[key], marker=_symbol(at))
            for at, key in enumerate(keys)
        ]
        figure.legend(samples, map(shortened, keys), loc="center right")
    return figure


def palette(chart: Chart, rows: pd.DataFrame) -> dict[Any, str]:
    """The colour of each value of the chart's `by`, in the order of drawing."""
    values = rows[chart.by].unique().tolist() if chart.by else [""]
    if chart.colours:
        return {value: colour for value, colour in chart.colours.items() if value in values}
    return {value: COLOURS[at % len(COLOURS)] for at, value in enumerate(values)}


def draw_chart(axes: Axes, chart: Chart, rows: pd.DataFrame, colours: Mapping[Any, str]) -> None:
    rows = rows.reset_index(drop=True)
    x, y = _places(axes, "x", chart.x, rows), _places(axes, "y", chart.y, rows)
    lies = chart.y.scale == "names"
    place, value = (y, x) if lies else (x, y)
    series = rows[chart.by] if chart.by else pd.Series("", rows.index)
    for mark in chart.marks:
        marked = pd.DataFrame({"place": place, "value": rows[mark.of] if mark.of else value})
        marked = marked.assign(start=rows[mark.start] if mark.start else 0.0, series=series)
        marked = marked[rows[mark.only].astype(bool)] if mark.only else marked
        if mark.kind == "point" and any(other.mean for other in chart.marks):
            # Points of one place would cover each other.
            own = marked.groupby("place")["value"]
            marked["place"] += 0.4 * ((own.cumcount() + 0.5) / own.transform("size") - 0.5)
        if mark.kind == "tile":
            _tiles(axes, x, y, marked["value"].to_numpy(float), mark.of)
        elif mark.kind == "name":
            _name_points(axes, x[marked.index], y[marked.index], marked["value"])
        elif mark.kind == "dot":
            axes.plot(x[marked.index], y[marked.index], "ko", markersize=3, mec="white", mew=0.4)
        elif mark.black:
            _draw_mark(axes, mark, marked, lies, "black", "o")
        else:
            for at, (name, colour) in enumerate(colours.items()):
                _draw_mark(axes, mark, marked[marked["series"] == name], lies, colour, _symbol(at))
        if mark.kind == "bar" and not mark.of:
            axes.axvline(0, color=GREY, linewidth=0.6)
        elif mark.kind == "band":
            axes.axhline(0, color=GREY, linewidth=0.6)


def _symbol(number: int) -> str:
    """Another shape each time that the colours come round."""
    return _SYMBOLS[number // len(COLOURS) % len(_SYMBOLS)]


def _places(axes: Axes, side: str, axis: Axis, rows: pd.DataFrame) -> np.ndarray:
    """Label an axis, and give the rows' places on it."""
    cells = rows[axis.column]
    axes.set(**{f"{side}label": axis.title})
    if axis.scale == "number":
        return cells.to_numpy(float)
    if axis.scale == "p":
        return -np.log10(cells.to_numpy(float).clip(1e-300))
    places, names = pd.factorize(cells, sort=axis.scale == "times")
    if axis.scale == "times":
        step = -(-len(names) // 8)
        axes.set_xticks(range(0, len(names), step), [f"{t:.3g}" for t in names[::step]], size=8)
        return places
    room = axes.bbox.size["xy".index(side)] / axes.figure.dpi / _LINE_INCHES
    bold = set(cells[rows[axis.bold].astype(bool)]) if axis.bold else set()
    label_places(axes, side, thinned(names, max(int(room), 1)), 48 if side == "y" else 32, bold)
    if side == "y":
        axes.set_ylim(max(len(names), 1) - 0.5, -0.5)
    return places


def _draw_mark(
    axes: Axes, mark: Mark, rows: pd.DataFrame, lies: bool, colour: str, symbol: str
) -> None:
    if mark.mean:
        rows = rows.groupby("place", as_index=False)[["value", "start"]].mean()
    rows = rows.sort_values("place", kind="stable")
    place, value, start = (rows[name].to_numpy(float) for name in ("place", "value", "start"))
    points = (value, place) if lies else (place, value)
    size = 4 if len(rows) < 200 else 2.5
    match mark.kind:
        case "bar":
            line = axes.bbox.height * 72 / axes.figure.dpi / abs(np.subtract(*axes.get_ylim()))
            axes.hlines(place, start, value, color=colour, linewidth=min(0.7 * line, 9))
        case "range":
            axes.hlines(place, start, value, color=colour, linewidth=0.7)
        case "band":
            axes.fill_between(place, start, value, color=colour, alpha=0.15, linewidth=0)
        case "point" | "ring":
            face = "white" if mark.kind == "ring" else colour
            axes.plot(*points, symbol, color=colour, mfc=face, markersize=size)
        case "tick":
            axes.plot(*points, "|", color=colour, markersize=14 if mark.mean else 5)
        case _:
            style = "steps-post" if mark.kind == "step" else "default"
            axes.plot(*points, color=colour, drawstyle=style, linewidth=1.3)


def _tiles(axes: Axes, x: np.ndarray, y: np.ndarray, values: np.ndarray, unit: str) -> None:
    grid = np.full((y.max(initial=0) + 1, x.max(initial=0) + 1), np.nan)
    grid[y, x] = values
    sizes = np.abs(values[np.isfinite(values)])
    limit = (np.quantile(sizes, 0.98) if len(sizes) else 0) or 1.0
    image = axes.imshow(
        grid, cmap=DIVERGING, vmin=-limit, vmax=limit, aspect="auto", interpolation="none"
    )
    wide, high = np.divide(axes.bbox.size, axes.figure.dpi)
    length = min(1.5 / high, 1)
    bar = axes.inset_axes((1 + 0.15 / wide, 1 - length, 0.12 / wide, length))
    axes.figure.colorbar(image, bar, label=unit, ticks=[-limit, 0, limit], format="%.2g")
    axes.spines[:].set_visible(False)


def _name_points(axes: Axes, x: np.ndarray, y: np.ndarray, names: Iterable[str]) -> None:
    """Write each name beside its point, towards the middle, and below any in its way."""
    axes.autoscale_view()
    to_points, middle = 72 / axes.figure.dpi, np.mean(axes.get_xlim())
    taken: list[tuple[float, float, float]] = []
    for point, name in zip(np.c_[x, y], (shortened(name, 22) for name in names), strict=True):
        if not np.isfinite(point).all():
            continue
        (across, level), drop = axes.transData.transform(point) * to_points, 0
        side = -1 if point[0] > middle else 1
        start, end = sorted((across, across + side * (5 + 4.8 * len(name))))
        while any(start < b and a < end and abs(level - drop - at) < 8 for a, b, at in taken):
            drop += 2
        taken.append((start, end, level - drop))
        line = {"arrowstyle": "-", "color": PALE, "linewidth": 0.5, "relpos": (side < 0, 0.5)}
        style: dict[str, Any] = {"fontsize": 7, "va": "center", "textcoords": "offset points"}
        style |= {"ha": "right" if side < 0 else "left", "arrowprops": line if drop > 8 else None}
        axes.annotate(name, tuple(point), (5 * side, -drop), **style)
