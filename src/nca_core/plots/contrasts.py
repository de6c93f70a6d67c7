"""The leading regulators of each contrast."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from nca_core.plots.activities import ACTIVITY, SIGNIFICANT, has_few_targets
from nca_core.plots.style import COLOURS, GREY, new_figure, shortened


def contrast_table(
    contrasts: pd.DataFrame, regulators: pd.DataFrame, most_contrasts: int = 6, top: int = 15
) -> pd.DataFrame:
    """Each contrast's leading regulators, each at the time where its evidence is strongest."""
    order = np.lexsort((contrasts["p_value"], has_few_targets(contrasts["regulator"], regulators)))
    best = contrasts.iloc[order].drop_duplicates(["contrast", "regulator"])
    names = contrasts["contrast"].unique()[::-1][:most_contrasts]
    return pd.concat([best[:0], *(best[best["contrast"] == name].head(top) for name in names)])


def draw_contrasts(table: pd.DataFrame, title: str) -> Figure:
    names = table["contrast"].unique()
    across = int(np.clip(len(names), 1, 3))
    down = max(-(-len(names) // across), 1)
    figure = new_figure(max(3.8 * across, 5), 0.8 + 3.4 * down)
    for place, name in enumerate(names, 1):
        rows = table[table["contrast"] == name].sort_values("difference")
        axes, y = figure.add_subplot(down, across, place), np.arange(len(rows))
        colours = np.where(rows["fdr"] < SIGNIFICANT, COLOURS[0], COLOURS[-1])
        axes.axvline(0, color=GREY, linewidth=0.6)
        axes.hlines(y, rows["lower"], rows["upper"], colors=colours.tolist())
        axes.scatter(rows["difference"], y, c=colours, s=16, zorder=3)
        when = ["" if np.isnan(hours) else f", {hours:.3g} h" for hours in rows["time"]]
        axes.set_yticks(y, [shortened(r) + w for r, w in zip(rows["regulator"], when, strict=True)])
        axes.set_title(shortened(name))
    if not len(names):
        figure.text(0.5, 0.5, "No condition has replicates, so nothing was tested.", ha="center")
    else:
        key = f"difference in {ACTIVITY}, 95% interval\nblue: FDR < {SIGNIFICANT} at that time"
        figure.supxlabel(key, fontsize=9)
    figure.suptitle(title, wrap=True)
    return figure
