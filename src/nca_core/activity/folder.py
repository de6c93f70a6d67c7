"""The folder of a fit's results, as the CLI and the workflow write it."""

import json
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nca_core.activity.estimates import Estimates
from nca_core.activity.result import Fit
from nca_core.activity.saved import save_model
from nca_core.checks import checks_table
from nca_core.errors import InputError
from nca_core.io.cells import open_cells
from nca_core.io.output import own_folder, write_table

MOST_TEXT_VALUES = 5_000_000
"""For AnnData input with more activities than this, they go to activities.h5ad alone."""
MOST_LONG_ROWS = 100_000
"""And with more than this, the table with a row for each regulator and cell is not written."""
MOST_CHANGES = 3_000_000
"""The targets' log ratios are not written again if they are more than this."""
DRIVERS = 20
_OF_A_FIT = ["strengths", "regulators", "edges", "overlaps", "summary"]
_OF_A_FIT += ["contrasts", "replicate_activities", "time_course", "traits"]
_OF_A_FIT += ["markers", "marker_changes", "trajectories"]


def write_fit(
    result: Estimates,
    folder: str | Path,
    provenance: str,
    expression: Any = None,
    extra: Mapping[str, pd.DataFrame] | None = None,
    keep: Iterable[Path] = (),
    more: Mapping[str, Callable[[Path], object]] | None = None,
) -> None:
    """Write every file or none, and remove what an earlier fit left that this one does not make.

    No file in `keep` is ever replaced. If `expression` is an AnnData, so is one of the results.
    `more` has the names of further files, each with a function that writes it to a given path.
    """
    folder, is_anndata = Path(folder), hasattr(expression, "obs")
    tables = fit_tables(result, is_anndata)
    if result.translation and (used := result.translation.tables):
        provenance = json.dumps(json.loads(provenance) | {"gene_tables": used}, indent=2) + "\n"
    tables |= extra or {}
    if not isinstance(result, Fit) and (folder / "model.npz").exists():
        raise InputError(f"{folder} holds a fit, whose results would be lost. Name another folder.")

    with own_folder(folder, keep) as path_for:
        for name, table in tables.items():
            write_table(table, path_for(f"{name}.tsv"))
        path_for("provenance.json").write_text(provenance, encoding="utf-8")
        if isinstance(result, Fit):
            save_model(result.model, path_for("model.npz"))
        for name, write in (more or {}).items():
            write(path_for(name))
        if is_anndata:
            data = result.to_anndata()
            with open_cells(expression) as cells:
                # Some samples may have been left out.
                at = cells.obs.index.get_indexer(data.obs_names)
                data.obs = cells.obs.iloc[at].copy()
                data.obsm = {name: np.asarray(x)[at] for name, x in cells.embeddings().items()}
            data.write_h5ad(path_for("activities.h5ad"))


def fit_tables(result: Estimates, of_cells: bool = False) -> dict[str, pd.DataFrame]:
    """A result's tables, by their files' names. Those `of_cells` may be too large for text."""
    tables: dict[str, pd.DataFrame] = {}
    if not (of_cells and result.activities.size > MOST_TEXT_VALUES):
        tables |= {"activities": result.activities, "scores": result.scores}
    if not (of_cells and result.activities.size > MOST_LONG_ROWS):
        tables["leads"] = result.leads
        if result.standard_errors is not None:
            tables["uncertainty"] = result.uncertainty
    if result.translation:
        tables["translation"] = result.translation.table()
    if not isinstance(result, Fit):
        return tables
    history = {"iteration": range(1, len(result.history) + 1), "objective": result.history}
    tables |= {name: table for name in _OF_A_FIT if (table := getattr(result, name)) is not None}
    n_targets = np.count_nonzero(np.diff(result.model.network.pattern.gene_start))
    too_many = result.contrasts is None and n_targets * result.scores.shape[1] > MOST_CHANGES
    return tables | {
        "target_changes": pd.DataFrame(columns=["gene"]) if too_many else result.target_changes,
        "drivers": result.drivers(most=DRIVERS),
        "history": pd.DataFrame(history),
        "checks": checks_table(result.checks),
    }
