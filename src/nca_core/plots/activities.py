"""Figures of a fit, each drawn from one table."""

import numpy as np
import pandas as pd
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from nca_core.names import match_key
from nca_core.plots.style import COLOURS, DIVERGING, GREY, label_log_axis, new_figure, shortened

ACTIVITY = "activity (log ratio)"
SIGNIFICANT = 0.05
MOST_LABELS = 60
HEATMAP_ROWS = 30
PROFILES = 9


def fit_figures(
    *,
    activities: pd.DataFrame,
    scores: pd.DataFrame,
    uncertainty: pd.DataFrame | None,
    regulators: pd.DataFrame,
    edges: pd.DataFrame,
    history: pd.DataFrame,
    expression: pd.DataFrame,
    columns: pd.DataFrame,
    highlight: list[str],
    title: str,
) -> dict[str, tuple[Figure, pd.DataFrame]]:
    """Each figure with its table, by name."""
    leading = leading_regulators(scores, regulators, highlight)[:HEATMAP_ROWS]
    heatmap = activity_table(activities.loc[leading], uncertainty, regulators, columns)
    profiles = heatmap[heatmap["regulator"].isin(leading[: max(PROFILES, len(highlight))])]
    targets = target_table(leading[0], edges, expression, scores.loc[leading[0]].abs().idxmax())
    return {
        "heatmap": (draw_heatmap(heatmap, title), heatmap),
        "profiles": (draw_profiles(profiles, title), profiles),
        "targets": (draw_targets(targets, title), targets),
        "convergence": (draw_convergence(history, title), history),
    }


def leading_regulators(
    scores: pd.DataFrame, regulators: pd.DataFrame, highlight: list[str]
) -> pd.Index:
    """The highlighted regulators, then those with 5 or more targets, by their largest score."""
    keys, wanted = match_key(scores.index), match_key(highlight).unique()
    asked = wanted.get_indexer(keys)
    few = has_few_targets(scores.index, regulators)
    peak = scores.abs().max(axis=1).to_numpy()
    return scores.index[np.lexsort((-peak, few, np.where(asked < 0, len(wanted), asked)))]


def has_few_targets(names: pd.Index | pd.Series, regulators: pd.DataFrame) -> np.ndarray:
    """Figures show these regulators last, since one or two genes decide their activity."""
    return regulators["n_targets"].loc[names].to_numpy() < 5


def activity_table(
    activities: pd.DataFrame,
    uncertainty: pd.DataFrame | None,
    regulators: pd.DataFrame,
    columns: pd.DataFrame,
) -> pd.DataFrame:
    """A row for each of these regulators and samples. `label` marks a regulator's doubts."""
    table = activities.rename_axis(columns="sample").stack(future_stack=True)
    table = table.rename("activity").reset_index()
    table = table.merge(columns.rename(columns={"column": "sample"}), how="left", on="sample")
    marks = np.where(regulators["oriented"], "", " ±").astype(object)
    if uncertainty is None:
        doubted = regulators["note"].astype(str).str.contains("not identifiable|inflated|disagree")
        marks += np.where(doubted, " ?", "").astype(object)
    else:
        bands = uncertainty[["regulator", "sample", "lower", "upper", "fdr"]]
        table = table.merge(bands, how="left", on=["regulator", "sample"])
    labels = pd.Series(regulators.index + marks, regulators.index)
    return table.assign(label=table["regulator"].map(labels))


def draw_heatmap(table: pd.DataFrame, title: str) -> Figure:
    labels, samples = table["label"].unique(), table["sample"].unique()
    values = table["activity"].to_numpy(float).reshape(len(labels), len(samples))
    order = np.argsort(np.nan_to_num(values).argmax(axis=1), kind="stable")
    height = 1.8 + 0.19 * len(labels) + _label_inches(samples)
    figure = new_figure(np.clip(3 + 0.25 * len(samples), 6, 14), height)
    axes = figure.subplots()
    limit = np.nanquantile(np.abs(values), 0.98) or 1.0
    image = axes.imshow(
        values[order], cmap=DIVERGING, vmin=-limit, vmax=limit, aspect="auto", interpolation="none"
    )
    figure.colorbar(image, label=ACTIVITY, shrink=0.7, extend="both")
    axes.set_yticks(range(len(labels)), [shortened(label) for label in labels[order]])
    _label_samples(axes.xaxis, samples)
    legend = _legend(labels)
    if "fdr" in table and len(samples) <= MOST_LABELS:
        rows, columns = np.nonzero(
            table["fdr"].to_numpy().reshape(values.shape)[order] < SIGNIFICANT
        )
        axes.scatter(columns, rows, s=10, c="black", edgecolors="white", linewidths=0.4)
        legend.append(f"dot: FDR < {SIGNIFICANT}")
    figure.suptitle(title, wrap=True)
    figure.supxlabel("    ".join(legend), fontsize=8, color=GREY)
    return figure


def draw_profiles(table: pd.DataFrame, title: str) -> Figure:
    """One panel a regulator: a line for each condition over time, or a point for each sample."""
    labels = table["label"].unique()
    times = np.unique(table["time"])
    timed = table["time"].notna().all() and len(times) > 1
    across = min(len(labels), 3)
    down = -(-len(labels) // across)
    # Under a last row that is not full, the row above carries sample names too.
    labelled_rows = 0 if timed else 1 + (len(labels) % across > 0)
    height = 1.3 + 1.9 * down + labelled_rows * _label_inches(table["sample"].unique())
    figure = new_figure(max(3.2 * across, 5), height)
    panels = figure.subplots(down, across, squeeze=False, sharex=True).ravel()
    for axes, label in zip(panels, labels, strict=False):
        own = table[table["label"] == label]
        axes.axhline(0, color=GREY, linewidth=0.6)
        axes.set_title(shortened(label))
        if timed:
            for condition, rows in own.sort_values("time").groupby("condition"):
                x = np.searchsorted(times, rows["time"])
                (line,) = axes.plot(x, rows["activity"], "o-", markersize=3, label=condition)
                if "lower" in rows:
                    band = (rows["lower"], rows["upper"])
                    axes.fill_between(x, *band, color=line.get_color(), alpha=0.2, linewidth=0)
            step = -(-len(times) // 9)
            axes.set_xticks(range(0, len(times), step), [f"{t:.3g}" for t in times[::step]])
        else:
            axes.plot(own["activity"].to_numpy(), "o", markersize=3)
            if "lower" in own:
                axes.vlines(range(len(own)), own["lower"], own["upper"], linewidth=0.8)
            _label_samples(axes.xaxis, own["sample"].to_numpy(), most=24)
    for place in range(len(labels), len(panels)):
        panels[place].remove()
        panels[place - across].tick_params(labelbottom=True)
    if timed and table["condition"].nunique() > 1:
        lines = panels[0].get_lines()[1:]
        names = [shortened(name) for name in sorted(table["condition"].unique())]
        figure.legend(lines, names, loc="outside right center")
    notes = ["hours (evenly spaced)" if timed else "sample", *_legend(labels)]
    figure.supxlabel("    ".join(notes + ["bands: 95% intervals"] * ("lower" in table)), fontsize=9)
    figure.supylabel(ACTIVITY, fontsize=9)
    figure.suptitle(title, wrap=True)
    return figure


def target_table(
    regulator: str, edges: pd.DataFrame, expression: pd.DataFrame, sample: str, most: int = 30
) -> pd.DataFrame:
    """The regulator's targets that weigh most in this sample, with their expression there."""
    own = edges[edges["source"] == regulator]
    values = expression[sample].groupby(level=0).mean().reindex(own["target"]).to_numpy()
    own = own.assign(sample=sample, expression=values)
    return own.loc[(own["strength"] * values).abs().nlargest(most).index].sort_values("strength")


def draw_targets(table: pd.DataFrame, title: str) -> Figure:
    figure = new_figure(7.5, 2 + 0.18 * len(table))
    left, right = figure.subplots(1, 2, sharey=True)
    y = np.arange(len(table))
    kinds = {"consistent": 0, "contradicted": 1, "supplied": 2, "undecided": -1}
    for kind, colour in kinds.items():
        if (own := (table["sign"] == kind).to_numpy()).any():
            left.barh(y[own], table["strength"][own], color=COLOURS[colour], label=kind)
    right.barh(y, table["expression"], color=GREY)
    left.set_yticks(y, [shortened(target) for target in table["target"]])
    left.set_xlabel("fitted strength")
    right.set_xlabel(f"log ratio in {shortened(', '.join(table['sample'].unique()))}")
    figure.legend(title="the edge's sign, by the data", loc="outside lower center", ncols=4)
    figure.suptitle(
        f"Targets of {shortened(', '.join(table['source'].unique()))}\n{title}", wrap=True
    )
    return figure


def draw_convergence(history: pd.DataFrame, title: str) -> Figure:
    figure = new_figure(6, 3.2)
    axes = figure.subplots()
    axes.plot(history["iteration"], history["objective"], "o-" if len(history) < 50 else "-", ms=3)
    if 0 < 100 * history["objective"].min() < history["objective"].max():
        axes.set_yscale("log")
        label_log_axis(axes.yaxis)
    axes.xaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)  # type: ignore[call-arg]
    axes.set(xlabel="iteration", ylabel="objective")
    figure.suptitle(title, wrap=True)
    return figure


def _label_samples(axis: Axis, samples: np.ndarray, most: int = MOST_LABELS) -> None:
    step = -(-len(samples) // most)
    labels = [shortened(sample) for sample in samples[::step]]
    axis.set_ticks(range(0, len(samples), step), labels, rotation=90)


def _label_inches(samples: np.ndarray) -> float:
    """The height of the longest name when it stands upright."""
    return 0.08 * max(len(shortened(sample)) for sample in samples)


def _legend(labels: np.ndarray) -> list[str]:
    meanings = {" ±": "± sign unknown", " ?": "? unreliable: see regulators.tsv"}
    return [text for mark, text in meanings.items() if any(mark in label for label in labels)]
