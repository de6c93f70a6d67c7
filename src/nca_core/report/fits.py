"""A fit's part of the page: its sentences, and the data behind its tables and charts."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from nca_core.io.results import read_records
from nca_core.plots.findings import FEW_COMPARISONS, FEW_TARGETS, SIGNIFICANT, read_findings
from nca_core.report.entries import columns_of, packed_data, rounded
from nca_core.report.outputs import FitFiles
from nca_core.report.sentences import readings

MOST_COMPARISONS = 2_000
# All fits of a report share these, which hold it under 30 MB.
MOST_RANKS = 500_000
MOST_ACTIVITIES = 2_000_000
MOST_REFERENCES = 5


def fit_part(fit: FitFiles, highlight: Sequence[str], n_fits: int, folder: Path) -> dict[str, Any]:
    found = read_findings(fit.tables)
    words = readings(found, MOST_COMPARISONS)
    names = found.regulators.index
    leading = found.leading(30, highlight)
    depth = max(MOST_RANKS // n_fits // len(words), 10)
    ranking = found.ranking[found.ranking["comparison"] < len(words)]
    is_deep = ranking.groupby("comparison").cumcount() >= depth
    ranking = ranking[~is_deep | ranking["regulator"].isin(leading)]
    room = max(MOST_ACTIVITIES // n_fits // len(found.samples), 1)
    activities = found.activities.reindex(found.leading(room, highlight))
    comparisons = found.comparisons[: len(words)]
    data: dict[str, Any] = {
        "title": fit.title,
        "shape": found.shape,
        "unit": found.unit,
        "significant": SIGNIFICANT,
        "fewTargets": FEW_TARGETS,
        "leading": names.get_indexer(leading).tolist(),
        "comparisons": columns_of(
            comparisons.join(
                pd.DataFrame(map(asdict, words))[["n_called", "up", "down", "unknown"]]
            )
        ),
        "regulators": columns_of(found.regulators.rename_axis("name").reset_index()),
        "ranking": _numbered(ranking.drop(columns=["label", "oriented"]), names),
        "samples": columns_of(found.samples),
        "activities": dict(
            zip(
                names.get_indexer(activities.index).tolist(),
                rounded(activities).tolist(),
                strict=True,
            )
        ),
        "drivers": _numbered(_with_few_references(found.drivers), names),
        **{
            name: _numbered(read_records(fit.tables[name]), names)
            for name in ("overlaps", "time_course")
            if name in fit.tables
        },
    }
    own = [Path(path) for path in fit.tables.values() if Path(path).parent == Path(fit.folder)]
    given = [
        *(folder / fit.dataset).glob("*.tsv"),
        *folder.glob(f"priors/{Path(fit.folder).parent.name}.tsv"),
    ]
    return {
        "title": fit.title,
        "readings": words,
        "n_comparisons": len(found.comparisons),
        "apart": len(words) <= FEW_COMPARISONS,
        "first": max(range(len(words)), key=lambda at: words[at].interest),
        "is_tested": bool(found.comparisons["replicated"].any()),
        "has_course": bool(data.get("time_course", {}).get("regulator")),
        "depth": depth if is_deep.any() else None,
        "data": packed_data(data),
        "tables": [
            path.relative_to(folder).as_posix() for path in sorted(own) if path.suffix == ".tsv"
        ],
        "data_tables": [path.relative_to(folder).as_posix() for path in sorted(given)],
        "figures": [Path(path).relative_to(folder).as_posix() for path in fit.figures],
    }


def _numbered(table: pd.DataFrame, regulators: pd.Index) -> dict[str, list[Any]]:
    return columns_of(table.assign(regulator=regulators.get_indexer(table["regulator"])))


def _with_few_references(drivers: pd.DataFrame) -> pd.DataFrame:
    if "references" not in drivers:
        return drivers
    cited = [text.split(";") if isinstance(text, str) else [] for text in drivers["references"]]
    return drivers.assign(
        references=[";".join(ids[:MOST_REFERENCES]) for ids in cited],
        more_references=[max(len(ids) - MOST_REFERENCES, 0) for ids in cited],
    )
