"""The one style of all figures, and how they are saved."""

from pathlib import Path

import matplotlib as mpl
import pandas as pd
from cycler import cycler
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from nca_core.io.output import whole_file, write_table

# Okabe and Ito's colour-blind-safe palette, then two greys.
COLOURS = [
    *("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000", "#F0E442"),
    *("#777777", "#BBBBBB"),
]
GREY = "#777777"
DIVERGING = "RdBu_r"


def new_figure(width: float, height: float) -> Figure:
    """An empty figure, in inches. Text is drawn literally: a dollar sign starts no formula."""
    mpl.rcParams.update(
        {
            "text.parse_math": False,
            "font.size": 9,
            "axes.titlesize": 10,
            "axes.prop_cycle": cycler(color=COLOURS),
            "axes.spines.top": False,
            "axes.spines.right": False,
            "legend.frameon": False,
            "pdf.fonttype": 42,
        }
    )
    return Figure(figsize=(width, height), layout="constrained")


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
    with whole_file(png) as scratch:
        figure.savefig(scratch, dpi=150)
    figure.set_layout_engine("none")
    with whole_file(png.with_suffix(".pdf")) as scratch:
        figure.savefig(scratch, metadata={"CreationDate": None})
    write_table(table, png.with_suffix(".tsv"))
