"""Figures of the ISNCA paper. Those of time courses have a row for each condition."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from nca_core.plots.style import COLOURS, GREY, label_log_axis, new_figure
from nca_core.studies.isnca_paper.tables import (
    DELTA,
    FASTNCA,
    GNCA_R,
    PANELS,
    ROBNCA,
    SEQUENTIAL,
    WHOLE,
    curves,
    panel_letter,
    system_name,
)

COLOUR_OF = dict(zip((ROBNCA, GNCA_R, SEQUENTIAL, FASTNCA, WHOLE), COLOURS, strict=False))
ARMS = {
    "linked": ("linked parts", COLOURS[5]),
    "shuffled": ("linked parts, shuffled genes", COLOURS[3]),
    "independent": ("independent parts", COLOURS[9]),
}
LINE_OF: dict[str, dict[str, Any]] = {
    method: {"color": colour, "linewidth": 3 if method in (GNCA_R, WHOLE) else 1.5}
    for method, colour in COLOUR_OF.items()
}
"""Methods that often coincide differ in width, so that neither hides the other."""
EXACT = 1e-8
ABSOLUTE, RELATIVE = "Error |E - AP|", "Relative error |E - AP| / |E|"
TOYS = {2: "the compliant network", 3: "the network of Example 1"}


def plot_toy(fits: pd.DataFrame, number: int) -> Figure:
    """The paper's figure 2 or 3, each with its panels in the paper's order."""
    figure = new_figure(11, 3.8)
    panels = figure.subplots(1, 3)
    _letter(panels, f"simulated_figure{number}.png")
    means, spread, rounds = panels if number == 2 else np.roll(panels, -1)
    errors = fits.groupby("method", sort=False)["error"]
    mean = errors.mean()
    colours = [COLOUR_OF[method] for method in mean.index]
    bars = means.bar(range(len(mean)), mean, yerr=errors.sem(), color=colours)
    means.bar_label(bars, fmt="%.2g", padding=2)
    means.set_xticks(range(len(mean)), [m.replace(" ", "\n") for m in mean.index])
    means.set(ylabel=ABSOLUTE, ymargin=0.12, title="Mean and standard error")
    for method, own in errors:
        spread.ecdf(own.clip(lower=EXACT), label=method, **LINE_OF[method])
    spread.set(xscale="log", xlabel=f"{ABSOLUTE}; smaller ones at {EXACT:g}", ylim=(0, 1.03))
    spread.set(ylabel="Share of instances at or below it", title="Distribution")
    spread.set_xticks(np.geomspace(EXACT, 1, 5))
    label_log_axis(spread.xaxis)
    _draw_rounds(rounds, fits, ABSOLUTE)
    figure.legend(*spread.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    name = f"Figure {number}: {TOYS[number]}"
    figure.suptitle(f"{name}, {fits['instance'].nunique()} simulated instances")
    return figure


def plot_accuracy(accuracy: pd.DataFrame) -> Figure:
    figure = new_figure(6.5, 3.8)
    panel = figure.subplots()
    _draw_boxes(panel, accuracy, "regulator")
    panel.set_ylabel("|r| with the planted profile")
    _add_arms(figure, accuracy)
    figure.suptitle(f"{GNCA_R} on Example 1, {accuracy['instance'].nunique()} simulated instances")
    return figure


def plot_errors(fits: pd.DataFrame, dataset: str, prior: str) -> Figure:
    figure = new_figure(10, _height(fits))
    for (spread, rounds), rows in _rows(
        figure, fits[fits["network"] == "prior"], "figure4.png", dataset, prior
    ):
        bins = np.histogram_bin_edges(rows["error"][~rows["diverged"]], 25)
        for method, own in rows.groupby("method", sort=False):
            colour, failed = COLOUR_OF[method], own["diverged"].sum()
            errors = own["error"][~own["diverged"]]
            label = f"{method}: mean {errors.mean():.3f}" + f", {failed} diverged" * bool(failed)
            spread.hist(errors, bins, histtype="step", label=label, **LINE_OF[method])
            spread.axvline(errors.mean(), color=colour, linestyle="--", linewidth=1)
        spread.set(xlabel=RELATIVE, ylabel="Configurations", ymargin=0.45)
        spread.legend(loc="upper right", frameon=True, framealpha=0.9, edgecolor="none")
        _draw_rounds(rounds, rows, RELATIVE)
    return figure


def plot_controls(errors: pd.DataFrame, dataset: str, prior: str) -> Figure:
    figure = new_figure(7.5, _height(errors))
    for (panel,), rows in _rows(figure, errors, "controls.png", dataset, prior):
        _draw_boxes(panel, rows, "method")
        panel.set(ylabel=RELATIVE, ylim=(0, None))
    _add_arms(figure, errors)
    return figure


def plot_schedules(schedules: pd.DataFrame, dataset: str, prior: str) -> Figure:
    figure = new_figure(10, _height(schedules))
    for (later, first), rows in _rows(figure, schedules, "figure5.png", dataset, prior):
        for panel, varied, own, title in (
            (later, "later", rows[rows["first"] == DELTA[0]], f"First delta {DELTA[0]:g}"),
            (first, "first", rows[rows["later"] == DELTA[1]], f"Later delta {DELTA[1]:g}"),
        ):
            means = curves(own).groupby(own[varied]).mean()
            for delta, mean in means.iterrows():
                papers = delta == DELTA[varied == "later"]
                label = f"{delta:g}" + " (the paper's)" * papers
                panel.plot(mean, marker=".", color="black" if papers else None, label=label)
            panel.set(xlabel="Round", ylabel=RELATIVE, title=title)
            panel.set_ylim(0, min(panel.get_ylim()[1], 1.5 * means[1].max()))
            panel.legend(title=f"{varied} delta", loc="center left", bbox_to_anchor=(1, 0.5))
    return figure


def plot_sharing(sharing: pd.DataFrame, dataset: str, prior: str) -> Figure:
    figure = new_figure(5.5, _height(sharing) * 1.3)
    for (panel,), rows in _rows(figure, sharing, "shared_regulators.png", dataset, prior):
        panel.axline((0, 0), slope=1, color=GREY, linewidth=1)
        for diverged, own in rows.groupby("diverged"):
            marker, label = ("x", "diverged") if diverged else ("o", "stable")
            points = (own["independent"], own["linked"])
            panel.plot(*points, marker, markersize=4, alpha=0.6, label=f"{label} ({len(own)})")
        panel.legend(loc="lower right")
        panel.set(xlabel="Independent parts", ylabel="Linked parts", xlim=(0, 1.04), ylim=(0, 1.04))
        panel.set_title("Mean |r| between a shared regulator's two profiles")
    return figure


def _height(table: pd.DataFrame) -> float:
    return 0.3 + 3.5 * table["condition"].nunique()


def _rows(
    figure: Figure, table: pd.DataFrame, file: str, dataset: str, prior: str
) -> Iterator[tuple[Any, pd.DataFrame]]:
    """Each condition's panels under their title, and its rows of the table."""
    conditions = table.groupby("condition")
    strips = figure.subfigures(len(conditions), squeeze=False)[:, 0]
    for place, (strip, (condition, rows)) in enumerate(zip(strips, conditions, strict=True)):
        name = system_name(dataset, str(condition), prior)
        strip.suptitle(f"{name}: {rows['configuration'].nunique()} configurations")
        panels = strip.subplots(1, PANELS.get(file, 1), squeeze=False)[0]
        _letter(panels, file, place, len(strips))
        yield panels, rows


def _letter(panels: Iterable[Axes], file: str, row: int = 0, rows: int = 1) -> None:
    for column, panel in enumerate(panels):
        letter = panel_letter(file, column, row, rows)
        above: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points"}
        panel.annotate(letter, (0, 1), (-30, 7), fontsize=13, fontweight="bold", **above)


def _draw_rounds(panel: Axes, fits: pd.DataFrame, label: str) -> None:
    """The published update's mean error by round. Other methods show where they end."""
    for method, own in fits[~fits["diverged"]].groupby("method", sort=False):
        colour, errors = COLOUR_OF[method], curves(own)
        if errors[1].isna().all():
            panel.axhline(own["error"].mean(), clip_on=False, zorder=3, **LINE_OF[method])
            continue
        mean, deviation = errors.mean(), errors.std()
        panel.plot(mean, **LINE_OF[method])
        low = (mean - deviation).clip(lower=0)
        panel.fill_between(mean.index, low, mean + deviation, color=colour, alpha=0.15, linewidth=0)
    panel.set(xscale="log", xlabel="Round", ylabel=label, ylim=(0, None))
    failed = fits["diverged"].sum()
    panel.set_title("Mean and SD by round" + f", without {failed} diverged" * bool(failed))
    panel.set_xticks([1, 2, 3, 5, 10, 20, 50, 100])
    label_log_axis(panel.xaxis)


def _draw_boxes(panel: Axes, table: pd.DataFrame, by: str) -> None:
    groups, arms = table.groupby(by), [arm for arm in ARMS if arm in table]
    for rank, arm in enumerate(arms):
        panel.boxplot(
            [rows[arm].dropna() for _, rows in groups],
            positions=np.arange(len(groups)) + 0.25 * (rank - (len(arms) - 1) / 2),
            widths=0.2,
            patch_artist=True,
            boxprops={"facecolor": ARMS[arm][1]},
            medianprops={"color": "black"},
            flierprops={"markersize": 2},
        )
    panel.set_xticks(range(len(groups)), list(groups.groups))


def _add_arms(figure: Figure, table: pd.DataFrame) -> None:
    keys = [Patch(color=colour, label=name) for arm, (name, colour) in ARMS.items() if arm in table]
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys))
