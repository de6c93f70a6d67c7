"""The figures of a fit and of its dataset. Each comes with the table that it was drawn from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from nca_core.plots.charts import CHARTS, GREY, PALE
from nca_core.plots.drawing import chart_figure, draw_chart, palette
from nca_core.plots.findings import (
    FEW_COMPARISONS,
    FEW_TARGETS,
    MARKS,
    SIGNIFICANT,
    Findings,
)
from nca_core.plots.quality import QUALITY
from nca_core.plots.style import label_log_axis, new_figure, new_panels, room_for, shortened
from nca_core.plots.tables import as_text
from nca_core.plots.traits import survival_curves, trait_rows, trajectory_rows

HEATMAP_ROWS = 30
PROFILES = 9
TRAIT_PANELS = 6
TARGETS = 20
_MOST_INCHES = 56
_FOLLOWS = "\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}"

Drawn = tuple[Figure, pd.DataFrame]


@dataclass(frozen=True)
class Subject:
    """What figures are about. `highlight` comes first, and `comparison` is a number."""

    found: Findings
    title: str
    highlight: Sequence[str] = ()
    comparison: int | None = None

    def strongest(self) -> pd.Series:
        """The first regulator's row: in the comparison asked for, or where it scores highest."""
        rows = self.found.ranking
        if self.comparison is not None:
            rows = rows[rows["comparison"] == self.comparison]
        order = rows.sort_values("bar")["regulator"][:1].tolist()
        if self.highlight or self.comparison is None:
            order = self.found.leading(len(self.found.regulators), self.highlight)
        rows = rows[rows["regulator"] == next(filter(set(rows["regulator"]).__contains__, order))]
        return rows.loc[rows["score"].abs().fillna(0).idxmax()]


def contrasts(subject: Subject) -> Drawn:
    """Bars and a volcano plot for each of a few comparisons, and for more a heatmap of scores."""
    found, table = subject.found, comparison_table(subject.found, only=subject.comparison)
    if subject.comparison is None and len(found.comparisons) > FEW_COMPARISONS:
        return scores(subject)
    comparisons, bars = table.groupby("comparison", sort=False), table.dropna(subset="bar")
    marks = np.where(bars["explained_by"] != "", f"{_FOLLOWS} ", "")
    bars = bars.assign(label=marks + bars["label"]).sort_values("bar")
    has_tests = table["p_value"].notna().any()
    notes = "bold: a lead", f"{_FOLLOWS}: its follower", "lines: 95% intervals"
    figure, panels = new_panels(
        subject.title,
        (len(comparisons), 1 + has_tests),
        (3.2, 2.9),
        left=room_for(bars["label"], 48),
        gaps=(0.8, 0.9),
        note=key(bars, *notes, f"coloured: FDR < {SIGNIFICANT}"),
    )
    colours = palette(CHARTS["ranks"], table)
    for row, (name, rows) in zip(panels, comparisons, strict=True):
        draw_chart(row[0], CHARTS["ranks"], bars[bars["comparison"] == name], colours)
        row[0].set_title(shortened(name, 40 if has_tests else 44), loc="left", y=1)
        if has_tests:
            # The large, uncertain differences of those with few targets would squeeze the rest.
            shown = (rows["n_targets"] >= FEW_TARGETS) | rows["bar"].notna() | rows["called"]
            draw_chart(row[1], CHARTS["volcano"], rows[shown & rows["rank"].notna()], colours)
            heading = f"Calls, and all with {FEW_TARGETS} or more targets"
            row[1].set_title(heading, y=1, fontsize=9, color=GREY)
    return figure, table


def scores(subject: Subject) -> Drawn:
    """A line for every comparison, and a column for each leading regulator."""
    found = subject.found
    most = int(np.clip(found.ranking.loc[found.ranking["lead"], "regulator"].nunique(), 30, 60))
    table = comparison_table(found, found.leading(most, subject.highlight))
    high = np.clip(0.16 * len(found.comparisons), 1.2, _MOST_INCHES)
    size = max(0.2 * table["label"].nunique(), 2), high
    note = key(table, "the leads first", f"dot: FDR < {SIGNIFICANT}")
    return chart_figure(CHARTS["scores"], table, subject.title, size, note), table


def heatmap(subject: Subject) -> Drawn:
    found = subject.found
    table = activity_table(found, found.leading(HEATMAP_ROWS, subject.highlight))
    size = np.clip(0.3 * len(found.samples), 2, 12), max(0.17 * table["label"].nunique(), 1.2)
    note = key(table, found.unit)
    is_told = [group in sample for group, sample in table[["group", "sample"]].to_numpy()]
    rows = table.assign(
        sample=table["sample"].where(is_told, table["group"] + ": " + table["sample"])
    )
    return chart_figure(CHARTS["activities"], rows, subject.title, size, note), table


def profiles(subject: Subject) -> Drawn:
    """The leading regulators over time, along or against a trait, or else in each replicate."""
    found, title = subject.found, subject.title
    first = found.leading(PROFILES, subject.highlight)
    if found.shape == "time":
        table = comparison_table(found, first)
        rows = table.assign(line=table["series"])
        note = key(table, "bands: 95% intervals", f"filled: FDR < {SIGNIFICANT}")
        chart = CHARTS["course"].titled(y="change")
        return chart_figure(chart, rows, title, (2.4, 1.4), note, "label"), table
    number = subject.strongest()["comparison"]
    about = found.comparisons.loc[number]
    if len(rows := trajectory_rows(found, number, HEATMAP_ROWS, subject.highlight)):
        chart = CHARTS["trajectory"].titled(f"{about['group']}, in bins of cells")
        size, note = (4.5, max(0.17 * rows["label"].nunique(), 1.2)), "each against its own mean"
        return chart_figure(chart, rows, f"{title}: {about['label']}", size, key(rows, note)), rows
    if about["per"] and len(rows := trait_rows(found, number, TRAIT_PANELS, subject.highlight)):
        across = "log2 of " * (about["per"] == "doubling") + about["group"]
        chart, title = CHARTS["trait"].titled(across, "activity"), f"{title}: {about['label']}"
        if about["kind"] == "survival":
            chart, rows = CHARTS["survival"], survival_curves(rows)
        elif about["per"] == "step":
            chart = CHARTS["levels"]
        return chart_figure(chart, rows, title, (2.4, 1.7), key(rows), "label"), rows
    table = activity_table(found, first)
    chart, size = CHARTS["replicates"].titled(found.unit), (4, max(0.4 * len(first), 2))
    groups = table["group"] if table["group"].nunique() <= 10 else "all samples"
    rows = table.assign(line=table["label"], group=groups)
    return chart_figure(chart, rows, title, size, key(table, "ticks: means")), table


def targets(subject: Subject) -> Drawn:
    """The targets that most support the first regulator's change."""
    found, row = subject.found, subject.strongest()
    edges, changes = found.tables["edges"], found.changes
    table = edges.loc[as_text(edges["source"]) == row["regulator"], ["target", "strength"]]
    comparison = found.comparisons.at[row["comparison"], "label"]
    table = table.assign(
        regulator=row["regulator"],
        label=row["label"],
        comparison=comparison,
        change=np.nan
        if changes is None
        else as_text(table["target"]).map(changes[row["comparison"]]),
        regulation=np.where(table["strength"] < 0, "repressed", "activated"),
    ).dropna(subset="change")
    support = table["strength"] * table["change"] * np.sign(row["difference"])
    table = table.loc[support.nlargest(TARGETS).index]
    title = f"Targets of {shortened(row['label'])} in {shortened(comparison, 60)}: {subject.title}"
    note = key(table, f"{len(table)} of {len(support)}, the strongest support for its change first")
    return chart_figure(
        CHARTS["targets"], table, title, (3.4, max(0.18 * len(table), 1)), note
    ), table


def convergence(subject: Subject) -> Drawn:
    history = subject.found.tables["history"]
    if len(history) < 2:
        figure = new_figure(6, 1)
        figure.suptitle(f"{subject.title}\nThis fit took one step, so it has nothing to converge.")
        return figure, history
    figure, [[axes]] = new_panels(subject.title, (1, 1), (4, 2), left=1)
    axes.plot(history["iteration"], history["objective"], "o-" if len(history) < 50 else "-", ms=3)
    if 0 < 100 * history["objective"].min() < history["objective"].max():
        axes.set_yscale("log")
        label_log_axis(axes.yaxis)
    axes.locator_params("x", integer=True, min_n_ticks=1)
    axes.set(xlabel="iteration", ylabel="objective")
    return figure, history


FIGURES: dict[str, Callable[[Subject], Drawn]] = {
    draw.__name__: draw for draw in (contrasts, heatmap, profiles, targets, convergence)
}


def quality_figure(name: str, table: pd.DataFrame, dataset: str) -> Figure:
    chart, rows, title, panels = QUALITY[name](table)
    size = (3.0, 2.4) if panels else (4.8, 3.8)
    if chart.y.scale == "names":
        size = size[0], np.clip(0.2 * rows[chart.y.column].nunique(), 0.6, 11)
    figure = chart_figure(chart, rows, f"{dataset}: {title}", size, panels=panels)
    for axes in figure.axes[1:]:
        axes.sharex(figure.axes[0])
        axes.autoscale(axis="x")
    if name == "ma":
        cloud: dict[str, Any] = {
            "ms": 0.8,
            "mew": 0,
            "color": PALE,
            "zorder": 0,
            "rasterized": True,
        }
        for axes, (_, genes) in zip(figure.axes, table.groupby("stage", sort=False), strict=True):
            axes.plot(genes["level"], genes["departure"], "s", **cloud)
            axes.set_ylim(table["departure"].quantile([0.005, 0.995]) + np.array([-0.1, 0.1]))
    return figure


def comparison_table(
    found: Findings, regulators: list[str] | None = None, only: int | None = None
) -> pd.DataFrame:
    """The ranked table with its comparisons named, for these regulators in their order, or all."""
    rows = found.ranking if only is None else found.ranking[found.ranking["comparison"] == only]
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
    return table.merge(samples.drop(columns="name"), how="cross").assign(
        activity=values.to_numpy().ravel()
    )


def key(table: pd.DataFrame, *notes: str) -> str:
    """The line under a figure: its notes, and what the marks on its regulators mean."""
    labels = table["label"].unique()
    marks = [text for mark, text in MARKS.items() if any(mark in label for label in labels)]
    if "fdr" in table and table["fdr"].isna().all():
        notes = tuple(note for note in notes if "FDR" not in note and "interval" not in note)
        marks.append("no replicates: a ranking only")
    elif "replicated" in table and not table["replicated"].all():
        marks.append("without replicates, an FDR cannot show that conditions differ")
    return ";  ".join([*notes, *marks])
