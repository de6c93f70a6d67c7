"""From single cells' counts to regulators by cell type and condition."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nca_core.activity.cell_activities import as_fitted, cell_activities, write_activities
from nca_core.activity.contrasts import Compared, compare_conditions
from nca_core.activity.fit import fit
from nca_core.activity.result import Fit
from nca_core.errors import InputError, naming
from nca_core.expression import pseudobulk
from nca_core.expression.comparisons import (
    Contrasts,
    contrasts_within,
    each_against_rest,
    named_contrasts,
    plan_comparisons,
    require_matches,
    sheet_with_controls,
)
from nca_core.expression.counts import average_cell
from nca_core.expression.design_options import terms_of
from nca_core.expression.options import Preprocessing
from nca_core.expression.steps import Steps
from nca_core.io.h5ad import open_cells
from nca_core.io.output import whole_file


@dataclass(frozen=True, eq=False, repr=False)
class CellFit:
    contrasts: pd.DataFrame | None
    """With a `condition`: each comparison's regulators within each cell type."""
    markers: pd.DataFrame
    """Each type's regulators against the other types. It is empty if there is one type."""
    sums: pd.DataFrame
    """The cells and molecules of each sample and type, and whether that sum was used."""
    fit: Fit
    """The fit of the sums' log ratios. Its model gives each cell's activities."""
    _source: Any
    _layer: str
    _average: pd.DataFrame

    def activities(self) -> pd.DataFrame:
        """Cells x regulators, relative to the average cell, in the shape that obsm takes."""
        with open_cells(self._source) as cells:
            counts = pseudobulk.require_counts(cells, self._layer)
            chunks = list(cell_activities(self.fit.model, counts, self._average))
        return pd.DataFrame(np.vstack(chunks), cells.obs.index, self.fit.activities.index)

    def write_h5ad(self, path: str | Path) -> None:
        """Write the activities, with the input's obs and embeddings, without holding them all."""
        if not hasattr(self._source, "obs") and Path(path).resolve() == self._source:
            raise InputError(f"The activities would replace the input {path}. Name another file.")
        with open_cells(self._source) as cells, whole_file(path) as scratch:
            counts = pseudobulk.require_counts(cells, self._layer)
            chunks = cell_activities(self.fit.model, counts, self._average)
            regulators = self.fit.regulators.loc[self.fit.activities.index]
            write_activities(scratch, chunks, cells, regulators)


def fit_cells(
    cells: Any,
    network: pd.DataFrame,
    method: str = "anchored",
    *,
    sample: str | None = None,
    type: str | None = None,
    condition: str | Sequence[str] | None = None,
    control: str | Mapping[str, str] | None = None,
    contrasts: Contrasts | None = None,
    adjust: str | Sequence[str] | None = None,
    layer: str | None = None,
    min_cells: int = 10,
    **options: Any,
) -> CellFit:
    """Compare conditions within each cell type, and the types with each other.

    `cells` is an AnnData, or the path of an .h5ad file, which is read in chunks. `sample`, `type`,
    `condition` and `adjust` name columns of its obs. The counts of each sample's cells of one type
    are summed, and the sums are the replicates; those of fewer than `min_cells` are left out.
    `layer` names the counts, if they are not found. The other arguments are those of `fit`.
    """
    factors = [condition] if isinstance(condition, str) else list(condition or ())
    if not factors and (control or contrasts or adjust):
        raise InputError("`control`, `contrasts` and `adjust` need a `condition`.")
    source = cells if hasattr(cells, "obs") else Path(cells).resolve()
    steps, settings = Steps(0), Preprocessing()
    with open_cells(source) as opened:
        counts = pseudobulk.require_counts(opened, layer)
        summed = pseudobulk.sum_cells(counts, opened.obs, sample, type, factors, min_cells, steps)
        average = average_cell(counts, summed.depth)

    def named(table: pd.DataFrame) -> pd.DataFrame:
        table.attrs = summed.values.attrs
        return table

    summed = pseudobulk.by_gene(summed, None)
    levels, compared = pseudobulk.sum_levels(summed.values, settings.normalise), None
    if factors:
        named_pairs, samples = named_contrasts(contrasts), summed.metadata.index
        labels = summed.metadata
        if adjust is None:
            labels = pseudobulk.with_usual_blocks(summed, factors, steps)
        table = labels.drop(columns="title").rename_axis("sample name").reset_index()
        if control is None and named_pairs:
            control = terms_of(next(iter(named_pairs.values())))[1]
        sheet = sheet_with_controls(table, samples, {}, control, factors, adjust)
        result = pseudobulk.ratios_by_type(summed, sheet, settings, steps)
        ratios, replicates = result.log_ratios, named(result.replicates)
        compared = compare_by_type(
            replicates, result.design, network, named_pairs, method, **options
        )
    else:
        ratios = pseudobulk.ratios_between_types(levels, summed.sums, steps).log_ratios
    markers = type_markers(named(levels), summed.sums, network, method, **options)
    fitted = fit(named(ratios), network, method, ratios=True, **options)
    average = as_fitted(average, fitted._aligned.translation)
    tables = (compared and compared.contrasts, markers, summed.sums)
    return CellFit(*tables, fitted, source, counts.matrix.name, average)


def compare_by_type(
    replicates: pd.DataFrame,
    design: pd.DataFrame,
    network: pd.DataFrame,
    contrasts: Contrasts,
    method: str = "anchored",
    **options: Any,
) -> Compared:
    """Test each type's sums as a study of their own. A type skips the contrasts that it lacks."""
    types = list(pseudobulk.each_type(replicates, design))
    require_matches([sheet for _, _, sheet in types], contrasts)
    found = {}
    for name, values, sheet in types:
        with naming(name):
            plan = plan_comparisons(sheet, contrasts_within(sheet, contrasts))
            found[name] = compare_conditions(values, network, plan, method, **options)

    def stacked(table: str) -> pd.DataFrame:
        tables = {name: getattr(compared, table) for name, compared in found.items()}
        return pd.concat(tables, names=["cell_type", None]).reset_index(0).reset_index(drop=True)

    activities = [
        compared.replicate_activities.add_prefix(pseudobulk.in_type(name, ""))
        for name, compared in found.items()
    ]
    notes = list(dict.fromkeys(note for compared in found.values() for note in compared.notes))
    return Compared(
        stacked("contrasts"), pd.concat(activities, axis=1), stacked("time_course"), notes
    )


def type_markers(
    levels: pd.DataFrame,
    sums: pd.DataFrame,
    network: pd.DataFrame,
    method: str = "anchored",
    **options: Any,
) -> pd.DataFrame:
    """Each type against the mean of the others, within samples; the most active regulator first."""
    design = pseudobulk.type_design(sums)
    if design["group"].nunique() < 2:
        return pd.DataFrame(
            columns=["cell_type", "regulator", "difference", "fdr", "score", "n_targets"]
        )
    try:
        plan = each_against_rest(design)
    except InputError:  # Sorted cells: no sample has several types.
        plan = each_against_rest(design[["sample", "condition", "time", "group"]])
    table = compare_conditions(levels, network, plan, method, **options).contrasts
    table = table.drop(columns=["contrast", "versus", "time"]).rename(
        columns={"group": "cell_type"}
    )
    return table.sort_values(["cell_type", "score"], ascending=[True, False], ignore_index=True)
