"""The SRIMC paper's figures 1 to 4, the same for later links, and recall under corrupted rows."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nca_core.links.claims import PANELS
from nca_core.plots.style import COLOURS, new_figure

TITLES = {
    "known": "hidden links of known rows and columns",
    "new_rows": "new rows",
    "new_columns": "new columns",
    "new_both": "new rows and new columns",
    "later": "links reported later",
}
# Each method's label, colour and line, the same in every figure.
_LOOKS = {
    "auto": ("auto", COLOURS[6], "-"),
    "imc": ("IMC", COLOURS[0], "-"),
    "rimc": ("RIMC", COLOURS[1], "-"),
    "srimc": ("SRIMC", COLOURS[2], "-"),
    "nmf": ("NMF", COLOURS[3], "--"),
    "lrlslda": ("LRLSLDA", COLOURS[4], "--"),
    "krwrh": ("K-RWRH", COLOURS[5], "--"),
    "tslincrna": ("TsLincRNA-Disease", COLOURS[8], "--"),
    "kernel_ridge": ("two-step kernel ridge", COLOURS[4], ":"),
    "ease": ("EASE", COLOURS[3], ":"),
    "popularity": ("popularity", COLOURS[8], ":"),
    "random": ("random", COLOURS[9], "-"),
}


def link_figures(
    summary: pd.DataFrame, data: str
) -> Iterator[tuple[str, tuple[Figure, pd.DataFrame]]]:
    """Each figure's name, and the figure with its table."""
    for protocol in TITLES:
        yield protocol, protocol_figure(summary, protocol, data)
    yield "robustness", robustness_figure(summary, data)


def protocol_figure(summary: pd.DataFrame, protocol: str, data: str) -> tuple[Figure, pd.DataFrame]:
    """Precision and recall against k, with 95% intervals.

    The cuts of `later` share their test links and differ in their span, so they give no interval.
    """
    table = summary[(summary["protocol"] == protocol) & (summary["corrupted"] == 0)]
    figure = new_figure(9, 3.6)
    for axes, (metric, letter) in zip(figure.subplots(1, 2), PANELS.items(), strict=True):
        _curves(axes, table[table["metric"] == metric], "k", bands=protocol != "later")
        axes.set(xlabel="k, the length of the list", ylabel=f"{metric}@k")
        axes.set_title(letter, loc="left", fontsize=13, fontweight="bold")
    sizes = "no links to find"
    if len(table) and protocol == "later":
        sizes = f"cuts averaged: {table['repeats'].max()}"
    elif len(table):
        sizes = (
            f"{table['test_links'].max():,} test links, {table['candidates'].min():,} candidates"
        )
    return _finished(figure, f"{data}: {TITLES[protocol]} ({sizes})"), table


def robustness_figure(summary: pd.DataFrame, data: str) -> tuple[Figure, pd.DataFrame]:
    """recall@10 on the sound rows, against the share of corrupted training rows."""
    table = summary.query("protocol == 'known' and metric == 'recall' and k == 10")
    table = table[table["method"].isin(table.loc[table["corrupted"] > 0, "method"])]
    figure = new_figure(5.5, 3.6)
    axes = figure.subplots()
    _curves(axes, table, "corrupted")
    axes.set(xlabel="share of corrupted training rows", ylabel="recall@10 on the other rows")
    return _finished(figure, f"{data}: outlying rows"), table


def _curves(axes: Axes, table: pd.DataFrame, x: str, bands: bool = True) -> None:
    for method, curve in table.sort_values(x, kind="stable").groupby("method", sort=False):
        label, colour, line = _LOOKS[str(method)]
        axes.plot(curve[x], curve["mean"], line, color=colour, label=label, linewidth=1.4)
        if bands:
            axes.fill_between(curve[x], curve["low"], curve["high"], color=colour, alpha=0.1, lw=0)
    axes.set_ylim(bottom=0)


def _finished(figure: Figure, title: str) -> Figure:
    figure.suptitle(title)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center")
    return figure
