"""The data behind a fit's tables and charts. Regulators and comparisons go by their numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from nca_core.activity.pathways import carriers
from nca_core.plots.findings import Findings
from nca_core.plots.tables import as_text
from nca_core.plots.traits import trait_values, trajectory_bins
from nca_core.report.packing import Columns, columns_of, rounded
from nca_core.report.sentences import Reading
from nca_core.report.targets import own_symbols, targets_data

# All answers of a report share these, which hold it under 30 MB.
MOST_RANKS = 500_000
MOST_ACTIVITIES = 2_000_000
LEADING = 30
_SAID = ("found", "meaning", "sure", "worry", "behind", "n_called", "own", "n_own")


def answer_data(
    found: Findings, said: Sequence[Reading], highlight: Sequence[str], n_answers: int
) -> dict[str, Any]:
    """`said` has the readings of the comparisons that the page holds."""
    names, tables = found.regulators.index, found.tables
    leading = found.leading(LEADING, highlight)
    depth = max(MOST_RANKS // n_answers // len(said), 10)
    ranking = found.ranking[found.ranking["comparison"] < len(said)]
    is_kept = ranking.groupby("comparison").cumcount() < depth
    if not is_kept.all():
        named = {*leading, *(name for reading in said for name in reading.own)}
        is_kept |= ranking["regulator"].isin(named) | ranking["bar"].notna()
        is_kept |= ranking["indistinguishable"]
    is_other = ranking["called"] & ~ranking["lead"] & (ranking["explained_by"] == "")
    comparisons = found.comparisons[: len(said)].assign(
        **{name: pd.Series([getattr(one, name) for one in said], dtype=object) for name in _SAID},
        followers=[[lead.followers for lead in reading.leads] for reading in said],
        n_others=is_other.groupby(ranking["comparison"]).sum(),
        left_out=(~is_kept).groupby(ranking["comparison"]).sum(),
    )
    ranking = ranking[is_kept].drop(columns=["label", "way"])
    regulators = found.regulators[["label", "fitted", "determined", "oriented", "note"]]
    data = {
        "noun": found.noun,
        "shape": found.shape,
        "unit": found.unit,
        "leading": names.get_indexer(leading).tolist(),
        "comparisons": columns_of(comparisons),
        "regulators": columns_of(regulators.assign(name=names, symbol=own_symbols(found, names))),
        "ranking": _numbered(ranking.dropna(axis=1, how="all"), names),
        "targets": targets_data(found, highlight, n_answers, len(said)),
    }
    if "overlaps" in tables:
        overlaps = tables["overlaps"]
        others = names.get_indexer(as_text(overlaps["other"]))
        data["overlaps"] = _numbered(overlaps.assign(other=others), names)
    if found.has_samples:
        room = max(MOST_ACTIVITIES // n_answers // len(found.samples), 1)
        activities = found.activities.reindex(found.leading(room, highlight))
        places = names.get_indexer(activities.index).tolist()
        data["activities"] = dict(zip(places, rounded(activities).tolist(), strict=True))
        data["samples"] = columns_of(found.samples)
        values = trait_values(found)
        # Rounded times would tie, and change a survival curve.
        data["traits"] = columns_of(values) | {"value": values["value"].tolist()}
    if found.question == "contrasts":
        data["trajectories"] = _numbered(trajectory_bins(found), names)
        data["time_course"] = _numbered(tables.get("time_course", pd.DataFrame()), names)
    return data


def carriers_data(sets: Findings, regulators: Findings) -> Columns:
    """The regulators that carry each pathway, if one answer is of pathways and the other is not."""
    if sets.noun == "regulator" or regulators.noun != "regulator" or sets.changes is None:
        return {}
    pathways, others = (
        found.ranking.assign(
            comparison=found.comparisons["label"].to_numpy()[found.ranking["comparison"]],
            expressed=~found.ranking["silent"],
        )[["comparison", "regulator", "score", "fdr", "lead", "explained_by", "expressed"]].rename(
            columns={"comparison": "contrast"}
        )
        for found in (sets, regulators)
    )
    table = carriers(
        pathways, sets.tables["edges"], sets.changes, others, regulators.tables["edges"]
    )
    return columns_of(table.assign(share=np.round(100 * table["share"].astype(float))))


def _numbered(table: pd.DataFrame, regulators: pd.Index) -> Columns:
    if table.empty:
        return {}
    return columns_of(table.assign(regulator=regulators.get_indexer(as_text(table["regulator"]))))
