"""The folder of a fit's results, as the CLI and the workflow write it."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from nca_core.activity.estimates import Estimates
from nca_core.activity.result import Fit
from nca_core.activity.saved import save_model
from nca_core.errors import InputError
from nca_core.io.h5ad import open_cells
from nca_core.io.output import own_folder, write_table

MOST_TEXT_VALUES = 5_000_000
"""For AnnData input with more activities than this, they go to activities.h5ad alone."""
MOST_LONG_ROWS = 100_000
"""And with more than this, the table with a row for each regulator and cell is not written."""
DRIVERS = 20


def write_fit(
    result: Estimates,
    folder: str | Path,
    provenance: str,
    expression: Any = None,
    extra: Mapping[str, pd.DataFrame] | None = None,
    keep: Iterable[Path] = (),
) -> None:
    """Write every file or none, and remove what an earlier fit left that this one does not make.

    No file in `keep` is ever replaced. If `expression` is an AnnData, so is one of the results.
    """
    folder, is_anndata = Path(folder), hasattr(expression, "obs")
    tables: dict[str, pd.DataFrame] = {}
    if not (is_anndata and result.activities.size > MOST_TEXT_VALUES):
        tables |= {"activities": result.activities, "scores": result.scores}
        too_long = is_anndata and result.activities.size > MOST_LONG_ROWS
        if result.p_values is not None and not too_long:
            tables["uncertainty"] = result.uncertainty
    if isinstance(result, Fit):
        tables |= _diagnostics(result)
    if result.translation:
        tables["translation"] = result.translation.table()
        if used := result.translation.tables:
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
        if is_anndata:
            data = result.to_anndata()
            with open_cells(expression) as cells:
                data.obs, data.obsm = cells.obs.copy(), cells.embeddings()
            data.write_h5ad(path_for("activities.h5ad"))


def _diagnostics(fit: Fit) -> dict[str, pd.DataFrame]:
    history = pd.DataFrame({"iteration": range(1, len(fit.history) + 1), "objective": fit.history})
    regulators = fit.regulators
    facts = {
        "method": fit.model.method,
        "regulators in the prior": len(regulators),
        **{name: regulators[name].sum() for name in ("fitted", "identifiable", "oriented")},
        "modelled genes": fit.strengths["target"].nunique(),
        "samples": fit.activities.shape[1],
        "relative error": f"{fit.relative_error:.6g}",
        "iterations": len(fit.history),
        "converged": fit.converged,
        **{name: f"{value:.6g}" for name, value in fit.settings.items()},
    }
    tested = ("contrasts", "replicate_activities", "time_course")
    summary = [*facts.items(), *(("note", note) for note in fit.notes)]
    return {
        "strengths": fit.strengths,
        "regulators": regulators,
        "edges": fit.edges,
        "drivers": fit.drivers(most=DRIVERS),
        "overlaps": fit.overlaps,
        "history": history,
        "summary": pd.DataFrame(summary, columns=["item", "value"], dtype=str),
    } | {name: table for name in tested if (table := getattr(fit, name)) is not None}
