"""The figures of a fit, chosen to suit its design. Each is drawn from one table."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from nca_core.plots.contrasts import draw_courses, draw_ranks, draw_scores, heatmap, key
from nca_core.plots.findings import FEW_COMPARISONS, Findings
from nca_core.plots.style import (
    COLOURS,
    GREY,
    label_log_axis,
    label_places,
    new_figure,
    new_panels,
    room_for,
    shortened,
    thinned,
)

MOST_LABELS = 80
HEATMAP_ROWS = 30
PROFILES = 9


def fit_figures(
    found: Findings, history: pd.DataFrame, highlight: Sequence[str], title: str
) -> Iterator[tuple[str, Figure, pd.DataFrame]]:
    """Each figure's name, the figure and its table."""
    leading, first = found.leading(HEATMAP_ROWS, highlight), found.leading(PROFILES, highlight)
    if len(found.comparisons) <= FEW_COMPARISONS:
        table = comparison_table(found)
        yield "contrasts", draw_ranks(table, title), table
    else:
        table = comparison_table(found, leading)
        yield "contrasts", draw_scores(table, title), table
    table = activity_table(found, leading)
    yield "heatmap", draw_heatmap(table, found.unit, title), table
    if found.shape == "time":
        table = comparison_table(found, first)
        yield "profiles", draw_courses(table, title), table
    else:
        table = activity_table(found, first)
        yield "profiles", draw_replicates(table, found.unit, title), table
    table = target_table(found, leading[0])
    yield "targets", draw_targets(table, title), table
    yield "convergence", draw_convergence(history, title), history


def comparison_table(found: Findings, regulators: list[str] | None = None) -> pd.DataFrame:
    """The ranked table with its comparisons named, for these regulators in their order, or all."""
    rows = found.ranking
    if regulators is not None:
        place = pd.Index(regulators).get_indexer(rows["regulator"])
        rows = rows[place >= 0].iloc[np.argsort(place[place >= 0], kind="stable")]
    about = found.comparisons.loc[rows["comparison"], ["label", "series", "time", "replicated"]]
    about = about.rename(columns={"label": "comparison"}).set_axis(rows.index)
    return about.join(rows.drop(columns="comparison"))


def activity_table(found: Findings, regulators: list[str]) -> pd.DataFrame:
    """A row for each of these regulators and each sample, with the samples of a group together."""
    groups = found.samples.groupby(["cell_type", "group"], sort=False).ngroup()
    samples = found.samples.iloc[np.argsort(groups, kind="stable")]
    table = found.regulators.loc[regulators, ["label"]].rename_axis("regulator").reset_index()
    values = found.activities.reindex(regulators)[samples["sample"]]
    return table.merge(samples, how="cross").assign(activity=values.to_numpy().ravel())


def target_table(found: Findings, regulator: str) -> pd.DataFrame:
    """The targets that weigh most in the sample where the regulator's score is largest."""
    rows = found.drivers[found.drivers["regulator"] == regulator]
    rows = rows[rows["sample"].isin(rows["sample"][:1])]
    return rows.assign(label=found.regulators.at[regulator, "label"])


def draw_heatmap(table: pd.DataFrame, unit: str, title: str) -> Figure:
    labels, samples = table["label"].unique(), table["sample"].unique()
    figure, [[axes]] = new_panels(
        title,
        (1, 1),
        (np.clip(0.3 * len(samples), 2, 12), max(0.17 * len(labels), 1.2)),
        left=room_for(labels),
        right=1.2,
        bottom=room_for(samples),
        note=key(table),
    )
    heatmap(axes, table["activity"].to_numpy(float).reshape(len(labels), -1), unit)
    label_places(axes, "x", thinned(samples, MOST_LABELS))
    label_places(axes, "y", labels)
    groups = table["group"].to_numpy()[: len(samples)]
    if 1 < len(set(groups)) < min(len(samples), MOST_LABELS):
        borders = np.flatnonzero(groups[1:] != groups[:-1]) + 0.5
        axes.vlines(borders, -0.5, len(labels) - 0.5, color="white", linewidth=2)
    return figure


def draw_replicates(table: pd.DataFrame, unit: str, title: str) -> Figure:
    """A line for each regulator, with a point for each sample in the colour of its group."""
    place, labels = pd.factorize(table["label"])
    group, groups = pd.factorize(table["group"])
    if len(groups) > len(COLOURS):
        group, groups = 0 * group, ["all samples"]
    figure, [[axes]] = new_panels(
        title,
        (1, 1),
        (4, max(0.4 * len(labels), 2)),
        left=room_for(labels),
        right=room_for(groups) + 0.6,
        note=key(table),
    )
    y = place + 0.6 * ((group + 0.5) / len(groups) - 0.5)
    for number in range(len(groups)):
        axes.plot(table["activity"][group == number], y[group == number], "o", ms=4, alpha=0.8)
    figure.legend(axes.lines, map(shortened, groups), loc="center right")
    axes.axvline(0, color=GREY, linewidth=0.6)
    axes.set(xlabel=unit, ylim=(len(labels) - 0.5, -0.5))
    label_places(axes, "y", labels)
    return figure


def draw_targets(table: pd.DataFrame, title: str) -> Figure:
    figure, [[left, right]] = new_panels(
        f"Targets of {shortened(', '.join(table['label'].unique()))}: {title}",
        (1, 2),
        (2.6, max(0.18 * len(table), 1)),
        left=room_for(table["target"]),
        gaps=(0.3, 0),
        note=key(table),
    )
    sample = shortened(", ".join(table["sample"].unique()), 24)
    names = {"strength": "strength (below 0: repressed)", "expression": f"log ratio in {sample}"}
    for axes, (column, name), colour in zip(
        (left, right), names.items(), (GREY, "C2"), strict=True
    ):
        axes.hlines(range(len(table)), 0, table[column], color=colour, linewidth=8)
        axes.axvline(0, color="black", linewidth=0.6)
        axes.set(xlabel=name, yticks=[], ylim=(len(table) - 0.4, -0.6))
        axes.spines["left"].set_visible(False)
    label_places(left, "y", table["target"])
    return figure


def draw_convergence(history: pd.DataFrame, title: str) -> Figure:
    if len(history) < 2:
        figure = new_figure(6, 1)
        figure.suptitle(f"{title}\nThis fit took one step, so it has nothing to converge.")
        return figure
    figure, [[axes]] = new_panels(title, (1, 1), (4, 2), left=1)
    axes.plot(history["iteration"], history["objective"], "o-" if len(history) < 50 else "-", ms=3)
    if 0 < 100 * history["objective"].min() < history["objective"].max():
        axes.set_yscale("log")
        label_log_axis(axes.yaxis)
    axes.locator_params("x", integer=True, min_n_ticks=1)
    axes.set(xlabel="iteration", ylabel="objective")
    return figure
