"""What a fit found, read from its tables once for the figures and the report to share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from nca_core.io.results import read_numbers, read_records, read_samples
from nca_core.names import match_key

SIGNIFICANT = 0.05
FEW_COMPARISONS = 3
FEW_TARGETS = 5
MARKS = {" ±": "± direction unknown", " ?": "? not determined by the data"}
_KEYS = ["cell_type", "contrast", "group", "versus"]
_VALUES = ["difference", "lower", "upper", "score", "p_value", "fdr", "n_targets", "own_change"]

Files = Mapping[str, str | Path]


@dataclass(frozen=True)
class Findings:
    comparisons: pd.DataFrame
    """A row for each, numbered from 0. Those of one `series` differ only in their `time`."""
    ranking: pd.DataFrame
    """A row for each comparison and regulator, the strongest evidence first."""
    regulators: pd.DataFrame
    """All of the prior's. `label` is the name with its `MARKS`."""
    activities: pd.DataFrame
    """Regulators x the rows of `samples`, which are the replicates where there are any."""
    samples: pd.DataFrame
    unit: str
    drivers: pd.DataFrame

    @property
    def shape(self) -> Literal["few", "time", "many"]:
        """Which figures suit the design."""
        times = self.comparisons.groupby("series")["time"].nunique()
        if times.max() > 2 and len(times) <= 8 and self.comparisons["time"].notna().all():
            return "time"
        return "few" if len(self.comparisons) <= FEW_COMPARISONS else "many"

    def leading(self, most: int, highlight: Sequence[str] = ()) -> list[str]:
        """The highlighted regulators, then the first of each comparison, then the second...

        Calls come before the rest, and a regulator that may only echo another comes after it.
        """
        rows = self.ranking
        wanted = match_key(highlight).unique()
        names = rows["regulator"].unique()
        asked = pd.Series(wanted.get_indexer(match_key(names)), names).loc[lambda at: at >= 0]
        echoes = rows["explained_by"].notna() | rows["rank"].isna()
        order = np.lexsort((-rows["score"].abs(), rows["rank"], echoes, ~rows["called"]))
        ranked = rows["regulator"].iloc[order].unique()
        return list(dict.fromkeys([*asked.sort_values().index, *ranked]))[: max(most, len(asked))]


def is_simulated(checks: str | Path) -> bool:
    """Whether the dataset with this checks.tsv is simulated, whatever it is called."""
    return "simulated" in read_records(checks)["check"].tolist()


def marked(title: str, simulated: bool) -> str:
    """A title that says so if the data are simulated."""
    return f"{title} (simulated)" if simulated and "simulated" not in title.casefold() else title


def read_findings(files: Files) -> Findings:
    """`files` are the tables of a fit and of its dataset, by name."""
    regulators = read_records(files["regulators"], index=True)
    if "replicate_activities" in files:
        activities = read_numbers(files["replicate_activities"])
        samples = read_samples(files["samples"])
        is_control = samples["group"].isin(samples["reference"])
        samples = samples.iloc[np.argsort(~is_control, kind="stable")]
    else:
        activities = read_numbers(files["activities"])
        samples = read_records(files["columns"]).rename(columns={"column": "sample"})
        samples["group"] = samples["sample"]
    is_adjusted = samples.columns.str.startswith("adjust: ").any()
    samples = samples.reindex(columns=["sample", "cell_type", "condition", "time", "group"])
    samples = samples[samples["sample"].isin(activities.columns)].fillna({"cell_type": ""})
    pairs = samples[["cell_type", "group"]].to_numpy()
    samples["group"] = [group.removeprefix(f"{kind}: " * bool(kind)) for kind, group in pairs]
    if "contrasts" in files:
        rows = read_records(files["contrasts"])
    else:
        rows = _by_sample(files, activities, samples, regulators)
    scored = regulators.index.isin(rows.loc[rows["score"].notna(), "regulator"])
    has_numbers = regulators.index.isin(rows["regulator"])
    regulators["determined"] &= scored
    unsigned = np.where(regulators["fitted"] & ~regulators["oriented"], " ±", "")
    doubted = np.where(has_numbers & ~regulators["determined"], " ?", "")
    regulators["label"] = regulators.index + unsigned + doubted
    comparisons, ranking = _numbered(rows, regulators)
    return Findings(
        comparisons,
        ranking,
        regulators,
        activities[samples["sample"]],
        samples.reset_index(drop=True),
        "activity, blocks removed" if is_adjusted else "activity (log ratio)",
        read_records(files["drivers"]),
    )


def _by_sample(
    files: Files, activities: pd.DataFrame, samples: pd.DataFrame, regulators: pd.DataFrame
) -> pd.DataFrame:
    """Without a design each column is a log ratio, and so a comparison of its own."""
    scores = read_numbers(files["scores"]).loc[activities.index, activities.columns]
    order = np.argsort(-np.abs(scores.to_numpy()), axis=0, kind="stable").T.ravel()
    column = np.repeat(np.arange(scores.shape[1]), len(scores))
    about = samples.set_index("sample").loc[activities.columns]
    rows = pd.DataFrame(
        {
            "contrast": about["condition"].where(about["time"].notna(), "").to_numpy()[column],
            "group": activities.columns[column],
            "time": about["time"].to_numpy(float)[column],
            "regulator": activities.index[order],
            "difference": activities.to_numpy()[order, column],
            "score": scores.to_numpy()[order, column],
            "n_targets": regulators["n_targets"].loc[activities.index].to_numpy()[order],
            "replicated": False,
        }
    )
    if "uncertainty" not in files:
        return rows
    errors = read_records(files["uncertainty"]).rename(columns={"sample": "group"})
    errors = errors[["regulator", "group", "lower", "upper", "p_value", "fdr"]]
    return rows.merge(errors, how="left", on=["regulator", "group"])


def _numbered(rows: pd.DataFrame, regulators: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    keys = rows.reindex(columns=_KEYS).astype(object).where(lambda cells: cells.notna(), "")
    number = keys.groupby(_KEYS, sort=False).ngroup()
    first = ~number.duplicated()
    comparisons = (
        keys[first].assign(time=rows["time"], replicated=rows["replicated"]).reset_index(drop=True)
    )
    about = regulators.loc[rows["regulator"]]
    ranking = rows.reindex(columns=["regulator", *_VALUES, "expressed", "explained_by"])
    ranked = about["determined"].to_numpy(bool) & ranking["score"].notna()
    ranking = ranking.assign(
        comparison=number,
        label=about["label"].to_numpy(),
        oriented=about["oriented"].to_numpy(bool),
        rank=ranked.groupby(number).cumsum().where(ranked),
        called=ranked & (ranking["fdr"] < SIGNIFICANT),
    )
    ranking = ranking.sort_values(["comparison", "rank"], kind="stable", ignore_index=True)
    return _labelled(comparisons), ranking


def _labelled(comparisons: pd.DataFrame) -> pd.DataFrame:
    """A comparison is named by its groups, and by its contrast too where a user named that."""
    named = comparisons["versus"].astype(bool) & ~comparisons["contrast"].str.endswith("vs_control")
    labels, series = [], []
    for (kind, contrast, group, versus), is_named in zip(
        comparisons[_KEYS].to_numpy(), named, strict=True
    ):
        pair = (f"[{side}]" if " - " in side else side for side in (group, versus))
        sides = " vs ".join(pair) if versus else group
        prefix = f"{kind}: " if kind else ""
        labels.append(f"{prefix}{contrast} ({sides})" if is_named else prefix + sides)
        series.append(prefix + contrast.removesuffix("_vs_control"))
    return comparisons.assign(label=labels, series=series, named=named)
