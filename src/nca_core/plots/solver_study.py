"""Figures of the study that compares the solvers."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nca_core.plots.style import COLOURS, GREY, label_log_axis, new_figure
from nca_core.solvers.methods import METHODS

FACTORS = {
    "noise": "Noise, as a share of the signal",
    "outliers": "Outlying samples",
    "wrong_edges": "Share of wrong prior edges",
}
RECOVERIES = {"activities": "Activities: 1 - |r|", "strengths": "Strengths: 1 - |cosine|"}
EXACT = 1e-4
MARKERS = {"general": "D", "alternating": "o", "subspace": "^"}
COLOUR_OF = dict(zip(METHODS, COLOURS, strict=False))


def plot_recovery(summary: pd.DataFrame) -> Figure:
    figure = new_figure(11, 6.5)
    grid = figure.subplots(len(RECOVERIES), len(FACTORS), sharex="col", sharey="row")
    errors = (1 - summary[["mean", "high", "low"]]).clip(lower=EXACT)
    errors = summary.assign(mean=errors["mean"], low=errors["high"], high=errors["low"])
    for panels, (measure, label) in zip(grid, RECOVERIES.items(), strict=True):
        _draw_factors(panels, errors[errors["measure"] == measure], label)
    _finish(figure, f"Error on {_instances(summary)}. Errors below {EXACT:g} are drawn there.")
    return figure


def plot_times(summary: pd.DataFrame) -> Figure:
    figure = new_figure(11, 3.8)
    panels = figure.subplots(1, len(FACTORS), sharey=True)
    _draw_factors(panels, summary, "CPU seconds for one fit")
    _finish(figure, f"Time on {_instances(summary)}")
    return figure


def plot_measured(comparison: pd.DataFrame, name: str) -> Figure:
    """Each method's errors, and how its activities agree with each other method's."""
    figure = new_figure(11, 4.4)
    errors, agreement = figure.subplots(1, 2, sharey=True)
    methods, place = list(comparison["method"]), np.arange(len(comparison))
    held_out = comparison["held_out_error"]
    reach = [held_out - comparison["held_out_low"], comparison["held_out_high"] - held_out]
    errors.plot(comparison["relative_error"], place - 0.12, "o", color=GREY, label="fitted samples")
    errors.errorbar(held_out, place + 0.12, xerr=np.abs(reach), fmt="o", label="held-out samples")
    errors.set_yticks(place, methods)
    errors.set_xlabel("Relative error, with a 95% interval over samples")
    errors.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)

    matrix = comparison[[f"agreement_{method}" for method in methods]].to_numpy(float)
    agreement.imshow(matrix, vmin=0, vmax=1, cmap="Blues", aspect="auto")
    for (row, column), value in np.ndenumerate(matrix):
        text, colour = f"{value:.2f}" if value >= 0 else "", "white" if value > 0.6 else "black"
        agreement.text(column, row, text, ha="center", va="center", color=colour)
    agreement.set_xticks(place, methods, rotation=45, ha="right")
    agreement.set_title("Agreement of activities: median |r| over regulators")
    size = comparison.iloc[0]
    figure.suptitle(
        f"{name}: {size.genes:,} genes, {size.regulators} regulators, {size.samples} samples"
    )
    return figure


def _instances(summary: pd.DataFrame) -> str:
    return f"{summary['instances'].max()} simulated instances a setting (mean and 95% interval)"


def _draw_factors(panels: list[Axes], summary: pd.DataFrame, label: str) -> None:
    for panel, (factor, name) in zip(panels, FACTORS.items(), strict=True):
        rows = summary[summary["factor"] == factor]
        levels, by_method = np.unique(rows["level"]), rows.groupby("method", sort=False)
        for rank, (method, own) in enumerate(by_method):
            shift = 0.09 * (rank - (len(by_method) - 1) / 2)
            panel.errorbar(
                np.searchsorted(levels, own["level"]) + shift,
                own["mean"],
                np.abs([own["mean"] - own["low"], own["high"] - own["mean"]]),
                color=COLOUR_OF[method],
                marker=MARKERS[METHODS[method].family],
                markersize=4,
                capsize=4,
                markeredgecolor="black",
                markeredgewidth=0.5,
                linestyle="none",
                label=method,
            )
        panel.set_xticks(range(len(levels)), [f"{level:g}" for level in levels])
        for shaded in range(1, len(levels), 2):
            panel.axvspan(shaded - 0.5, shaded + 0.5, color="0.96", zorder=0)
        panel.set(xlim=(-0.5, len(levels) - 0.5), xlabel=name, ylabel=label, yscale="log")
        label_log_axis(panel.yaxis)
        panel.grid(axis="y", color="0.88")
        panel.label_outer()


def _finish(figure: Figure, title: str) -> None:
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center")
    figure.suptitle(title)
