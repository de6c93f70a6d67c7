"""What a fit found, taken from its tables once for the figures and the report to share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from nca_core.io.results import read_records
from nca_core.names import match_key
from nca_core.plots.comparisons import numbered_comparisons
from nca_core.plots.tables import Tables, as_text, facts_of

SIGNIFICANT = 0.05
FEW_COMPARISONS = 3
FEW_TARGETS = 5
BARS = 15
MARKS = {" ±": "± direction unknown", " ?": "? not determined by the data"}
_VALUES = ["difference", "lower", "upper", "score", "p_value", "fdr", "n_targets"]
_VALUES += ["own_change", "own_fdr", "lead_rank"]
_FOLLOWERS_DRAWN = 2

Question = Literal["contrasts", "markers", "samples"]


@dataclass(frozen=True)
class Findings:
    """A fit's answer to one question."""

    question: Question
    comparisons: pd.DataFrame
    """A row for each, numbered from 0. Those of one `series` differ only in their `time`."""
    ranking: pd.DataFrame
    """A row for each comparison and regulator, the strongest evidence first.

    `bar` is the place among the bars of those that have one: each lead, and then its followers.
    """
    regulators: pd.DataFrame
    """All of the prior's. `label` is the name with its `MARKS`."""
    tables: Tables
    study: Tables

    @cached_property
    def noun(self) -> str:
        """What the prior's sets are: regulator, pathway or gene set."""
        return facts_of(self.tables).get("kind", "regulator")

    @property
    def shape(self) -> Literal["few", "time", "many"]:
        """Which figures suit the design."""
        times = self.comparisons.groupby("series")["time"].nunique()
        if times.max() > 2 and len(times) <= 8 and self.comparisons["time"].notna().all():
            return "time"
        return "few" if len(self.comparisons) <= FEW_COMPARISONS else "many"

    @property
    def has_samples(self) -> bool:
        """Whether the samples behind the comparisons have activities of their own."""
        return self.question == "contrasts" and not self.tables["replicate_activities"].empty

    @property
    def unit(self) -> str:
        if not self.has_samples:
            return "activity (log ratio)"
        columns = self.study["samples"].columns if "samples" in self.study else ()
        adjusted = any(str(column).startswith(("adjust: ", "adjust as ")) for column in columns)
        return "activity, blocks removed" if adjusted else "activity"

    @cached_property
    def samples(self) -> pd.DataFrame:
        """The replicates, the controls first. Without any, the comparisons stand for them.

        `name` and `group` are those within the cell type.
        """
        if self.has_samples:
            return _replicates(self.tables["replicate_activities"].columns, self.study)
        names = self.comparisons["label" if self.question == "contrasts" else "group"]
        return self.comparisons[["time"]].assign(
            sample=names, name=names, cell_type="", condition=names, group=names
        )

    @cached_property
    def activities(self) -> pd.DataFrame:
        """Regulators x `samples`."""
        if self.has_samples:
            return _named(self.tables["replicate_activities"])[self.samples["sample"]]
        wide = self.ranking.pivot(index="regulator", columns="comparison", values="difference")
        return wide.set_axis(self.samples["sample"], axis=1)

    @cached_property
    def changes(self) -> pd.DataFrame | None:
        """The prior's targets x the comparisons' numbers: log2 differences, or slopes."""
        name = "marker_changes" if self.question == "markers" else "target_changes"
        if name not in self.tables or self.tables[name].empty:
            return None
        changes = _named(self.tables[name])
        if self.question != "contrasts":
            changes = changes.reindex(columns=self.comparisons["group"])
        return changes.set_axis(self.comparisons.index, axis=1)

    def leading(self, most: int, highlight: Sequence[str] = ()) -> list[str]:
        """The highlighted regulators, then each comparison's first lead, then the second...

        The other calls follow, and then the rest.
        """
        names = self._by_standing
        wanted = match_key(highlight).unique()
        asked = pd.Series(wanted.get_indexer(match_key(names)), names).loc[lambda at: at >= 0]
        return list(dict.fromkeys([*asked.sort_values().index, *names]))[: max(most, len(asked))]

    @cached_property
    def _by_standing(self) -> list[str]:
        rows = self.ranking
        order = np.lexsort((-rows["score"].abs(), rows["rank"], ~rows["called"], rows["lead_rank"]))
        return rows["regulator"].iloc[order].unique().tolist()


def findings_of(tables: Tables, study: Tables) -> list[Findings]:
    """The answers in a fit's tables, the main one first. `study` has those of its dataset."""
    asked: dict[Question, pd.DataFrame] = {}
    if "contrasts" in tables and len(tables["contrasts"]):
        asked["contrasts"] = tables["contrasts"]
    if "markers" in tables and len(markers := tables["markers"]):
        asked["markers"] = markers.assign(group=markers["cell_type"], cell_type="")
    asked = asked or {"samples": _by_sample(tables, study)}
    return [_findings(question, rows, tables, study) for question, rows in asked.items()]


def is_simulated(checks: str | Path | pd.DataFrame) -> bool:
    """Whether the dataset with these checks is simulated, whatever it is called."""
    table = checks if isinstance(checks, pd.DataFrame) else read_records(checks)
    return "simulated" in table["check"].tolist()


def marked(title: str, simulated: bool) -> str:
    """A title that says so if the data are simulated."""
    return f"{title} (simulated)" if simulated and "simulated" not in title.casefold() else title


def _named(matrix: pd.DataFrame) -> pd.DataFrame:
    """With its labels as text, as they are once saved."""
    return matrix.set_axis(matrix.index.map(str)).set_axis(matrix.columns.map(str), axis=1)


def _replicates(columns: pd.Index, study: Tables) -> pd.DataFrame:
    sheet = study["samples"] if "samples" in study else pd.DataFrame({"sample": columns})
    labels = ["sample", "cell_type", "condition", "group", "reference"]
    sheet = sheet.reindex(columns=[*labels, "time"])
    samples = sheet[labels].apply(as_text).assign(time=sheet["time"].astype(float))
    samples = samples[samples["sample"].isin(columns.map(str))]
    samples = samples.iloc[np.argsort(~samples["group"].isin(samples["reference"]), kind="stable")]
    prefixes = [f"{kind}: " * bool(kind) for kind in samples["cell_type"]]
    names, groups = (list(map(str.removeprefix, samples[c], prefixes)) for c in ("sample", "group"))
    return samples.assign(name=names, group=groups).drop(columns="reference").reset_index(drop=True)


def _by_sample(tables: Tables, study: Tables) -> pd.DataFrame:
    """Without a design each column is a log ratio, and so a comparison of its own."""
    activities, scores = _named(tables["activities"]), _named(tables["scores"]).to_numpy()
    order = np.argsort(-np.abs(scores), axis=0, kind="stable").T.ravel()
    column = np.repeat(np.arange(scores.shape[1]), len(scores))
    about = study["columns"].set_index("column") if "columns" in study else pd.DataFrame()
    about = _named(about).reindex(activities.columns, columns=["condition", "time"])
    rows = pd.DataFrame(
        {
            "contrast": about["condition"].where(about["time"].notna(), "").to_numpy()[column],
            "group": activities.columns[column],
            "time": about["time"].to_numpy(float)[column],
            "regulator": activities.index[order],
            "difference": activities.to_numpy()[order, column],
            "score": scores[order, column],
        }
    )
    rows["n_targets"] = rows["regulator"].map(_named(tables["regulators"])["n_targets"])
    extra = [_lead_columns(tables["leads"])] if "leads" in tables else []
    if "uncertainty" in tables:
        extra.append(
            tables["uncertainty"][["sample", "regulator", "lower", "upper", "p_value", "fdr"]]
        )
    for table in extra:
        keys = {"group": as_text(table["sample"]), "regulator": as_text(table["regulator"])}
        rows = rows.merge(table.drop(columns="sample").assign(**keys), "left", list(keys))
    return rows


def _lead_columns(leads: pd.DataFrame) -> pd.DataFrame:
    """From a row for each lead to one for each lead and follower, as contrasts have them."""
    parts = [leads[["sample", "regulator", "lead_rank"]]]
    for column in ("indistinguishable", "followers"):
        named = leads[["sample"]].assign(
            regulator=as_text(leads[column]).str.split(";"),
            explained_by=leads["regulator"],
            indistinguishable=column == "indistinguishable",
        )
        parts.append(named.explode("regulator").loc[lambda rows: rows["regulator"] != ""])
    return pd.concat([part for part in parts if len(part)] or parts[:1])


def _findings(question: Question, rows: pd.DataFrame, tables: Tables, study: Tables) -> Findings:
    rows = rows.reset_index(drop=True)
    names = as_text(rows["regulator"])
    regulators = _named(tables["regulators"])
    regulators = regulators.assign(
        determined=regulators["determined"] & regulators.index.isin(names[rows["score"].notna()])
    )
    unsigned = np.where(regulators["fitted"] & ~regulators["oriented"], " ±", "")
    doubted = np.where(regulators.index.isin(names) & ~regulators["determined"], " ?", "")
    regulators["label"] = regulators.index + unsigned + doubted
    comparisons, number = numbered_comparisons(rows, question, tables)
    about = regulators.loc[names]
    ranking = rows.reindex(columns=_VALUES).astype(float)
    given = rows.reindex(columns=["expressed", "explained_by", "indistinguishable"])
    ranked = about["determined"].to_numpy(bool) & ranking["score"].notna()
    # A marker is what is higher in its type.
    evidence = ranking["score"] if question == "markers" else ranking["score"].abs()
    way = np.select([~about["oriented"].to_numpy(bool), ranking["difference"] > 0], [0, 1], 2)
    ranking = ranking.assign(
        comparison=number,
        regulator=names,
        label=about["label"].to_numpy(),
        way=np.array(["unknown", "up", "down"], object)[way],
        rank=evidence.where(ranked).groupby(number).rank("first", ascending=False),
        called=ranked & (ranking["fdr"] < SIGNIFICANT),
        lead=ranking["lead_rank"].notna(),
        explained_by=as_text(given["explained_by"]),
        indistinguishable=given["indistinguishable"].isin([True]),
        silent=given["expressed"].isin([False]),
    ).sort_values(["comparison", "rank"], kind="stable", ignore_index=True)
    ranking = ranking.assign(state=_states(ranking), bar=_bars(ranking))
    return Findings(question, comparisons, ranking, regulators, tables, study)


def _states(rows: pd.DataFrame) -> np.ndarray:
    """The keys of `charts.STATES`."""
    first = rows["lead"] | rows["indistinguishable"]
    second = rows["called"] | (rows["explained_by"] != "")
    lesser = rows["way"].map({way: f"{way}, not a lead" for way in ("unknown", "up", "down")})
    return np.select([first, second], [rows["way"], lesser], "quiet")


def _bars(ranking: pd.DataFrame) -> pd.Series:
    """Every lead has a bar. Each one's first followers come next, and then the strongest others."""
    rows = ranking[
        ranking["lead"]
        | (ranking["explained_by"] != "")
        | (ranking.groupby("comparison").cumcount() < BARS)
    ]
    leads = rows[rows["lead"]].set_index(["comparison", "regulator"])["lead_rank"]
    heads = [rows["comparison"], rows["regulator"].where(rows["lead"], rows["explained_by"])]
    rows = rows[["comparison", "lead", "indistinguishable", "called"]].assign(
        head=leads.reindex(pd.MultiIndex.from_arrays(heads)).fillna(np.inf).to_numpy()
    )
    rows = rows.iloc[np.lexsort((~rows["indistinguishable"], ~rows["lead"], rows["head"]))]
    is_near = np.isfinite(rows["head"]) & (
        rows.groupby(["comparison", "head"]).cumcount() <= _FOLLOWERS_DRAWN
    )
    order = np.lexsort((rows.index, ~rows["called"], ~is_near, ~rows["lead"]))
    has_room = rows.iloc[order].groupby("comparison").cumcount() < BARS
    return rows[has_room.loc[rows.index] | rows["lead"]].groupby("comparison").cumcount()
