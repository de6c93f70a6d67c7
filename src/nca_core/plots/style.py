"""The one style of all figures, and how they are saved."""

import logging
import warnings
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from textwrap import fill
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from cycler import cycler
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, NullFormatter

from nca_core.io.output import whole_file, write_table
from nca_core.plots.charts import COLOURS, GREY

DIVERGING = "RdBu_r"
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "axes.unicode_minus": False,
}


class ShownFigure(Figure):
    """A figure that a notebook shows, whether or not pyplot is in use."""

    def _repr_png_(self) -> bytes:
        with _any_letters():
            self.savefig(picture := BytesIO(), format="png", dpi=100)
        return picture.getvalue()


def new_figure(width: float, height: float) -> Figure:
    """An empty figure, in inches. Text is drawn literally: a dollar sign starts no formula."""
    mpl.rcParams.update(_STYLE)
    return ShownFigure(figsize=(width, height), layout="constrained")


def new_panels(
    title: str,
    shape: tuple[int, int],
    size: tuple[float, float],
    *,
    left: float = 0.7,
    right: float = 0.3,
    bottom: float = 0.55,
    gaps: tuple[float, float] = (0.7, 0.7),
    note: str = "",
    **shared: Any,
) -> tuple[Figure, np.ndarray]:
    """A titled figure with rows x columns of panels, each of `size`. All lengths are inches.

    Margins are given, because letting Matplotlib find them doubles the time of a figure.
    """
    (down, across), (wide, high) = shape, size
    inner = across * wide + (across - 1) * gaps[0]
    width = max(left + inner + right, 4.5)
    title, note = fill(title, int(width * 11)), fill(note, int(width * 15))
    top = 0.65 + 0.18 * title.count("\n")
    bottom += 0.15 * (note.count("\n") + 1.5) if note else 0
    height = top + down * high + (down - 1) * gaps[1] + bottom
    figure = new_figure(width, height)
    figure.set_layout_engine(None)
    edges = {"left": left / width, "right": (left + inner) / width}
    edges |= {"bottom": bottom / height, "top": 1 - top / height}
    spaces = {"wspace": gaps[0] / wide, "hspace": gaps[1] / high}
    panels = figure.subplots(down, across, squeeze=False, gridspec_kw=edges | spaces, **shared)
    for axes in panels.flat:
        axes.locator_params(nbins=4)
    figure.suptitle(title, y=1 - 0.12 / height, fontsize=11)
    figure.text(0.5, 0.08 / height, note, ha="center", va="bottom", fontsize=8, color=GREY)
    return figure, panels


def room_for(labels: Iterable[object], most: int = 32) -> float:
    """The inches that the longest of these labels needs beside an axis."""
    return 0.3 + 0.08 * max((len(shortened(label, most)) for label in labels), default=0)


def label_places(
    axes: Any, side: str, labels: Iterable[object], most: int = 32, bold: Container[object] = ()
) -> None:
    """Name the places 0, 1, ... on the x or y axis. Plain texts cost a fifth of what ticks do."""
    if side == "x":
        axes.set_xticks([])
        style = {
            "transform": axes.get_xaxis_transform(),
            "rotation": 90,
            "ha": "center",
            "va": "top",
        }
    else:
        axes.set_yticks([])
        style = {"transform": axes.get_yaxis_transform(), "ha": "right", "va": "center"}
    for place, label in enumerate(labels):
        if label is not None:
            where = (place, 0) if side == "x" else (0, place)
            text, weight = shortened(label, most), "bold" if label in bold else "normal"
            axes.text(*where, f"{text}\N{NO-BREAK SPACE}", fontsize=8, weight=weight, **style)


def thinned(labels: Iterable[object], most: int) -> list[object]:
    """Every label if there are at most `most`; else evenly spaced ones, with None between."""
    labels = list(labels)
    step = -(-len(labels) // most)
    return [None if place % step else label for place, label in enumerate(labels)]


def label_log_axis(axis: Axis) -> None:
    """Give a logarithmic axis plain labels; Matplotlib's own are formulas, which are off."""
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())


def shortened(label: object, most: int = 32) -> str:
    """A user's label, cut in the middle if it would crowd out the figure."""
    text = str(label)
    return text if len(text) <= most else f"{text[: most // 2 - 1]}…{text[-most // 2 :]}"


def save_figure(figure: Figure, table: pd.DataFrame, png: str | Path) -> None:
    """Write the PNG and, beside it, the PDF and the table that the figure was drawn from."""
    png = Path(png)
    with _any_letters():
        with whole_file(png) as scratch:
            figure.savefig(scratch, dpi=150, pil_kwargs={"compress_level": 3})
        figure.set_layout_engine(None)
        with whole_file(png.with_suffix(".pdf")) as scratch, mpl.rc_context(_pdf_fonts(figure)):
            figure.savefig(scratch, dpi=150, metadata={"CreationDate": None})
    write_table(table, png.with_suffix(".tsv"))


@contextmanager
def _any_letters() -> Iterator[None]:
    """A letter that the font lacks is drawn as a box. The table and the report have it whole."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def _pdf_fonts(figure: Figure) -> dict[Any, Any]:
    """Helvetica, which every reader has, if it has the letters: embedding a font takes 0.15 s."""
    # Matplotlib would warn that it takes Helvetica's medium weight for the normal one.
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    letters = "".join(text.get_text() for text in figure.findobj(Text))
    is_western = len(letters.encode("cp1252", "ignore")) == len(letters)
    return {"pdf.use14corefonts": is_western, "pdf.fonttype": 42}
