"""From single cells' counts to regulators by cell type and condition."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nca_core.activity.cell_activities import cell_activities, write_activities
from nca_core.activity.fit import fit
from nca_core.activity.result import Fit
from nca_core.errors import InputError
from nca_core.expression.comparisons import Contrasts
from nca_core.io.h5ad import open_cells
from nca_core.io.output import whole_file


@dataclass(frozen=True, eq=False, repr=False)
class CellFit:
    contrasts: pd.DataFrame | None
    """With a `condition` or a trait: each comparison's regulators within each cell type."""
    markers: pd.DataFrame
    """Each type's regulators against the other types. It is empty if there is one type."""
    sums: pd.DataFrame
    """The cells and molecules of each sample and type, and whether that sum was used."""
    fit: Fit
    """The fit of the sums. Its model gives each cell's activities."""
    _source: Any

    def activities(self) -> pd.DataFrame:
        """Cells x regulators, relative to the average cell, in the shape that obsm takes."""
        with open_cells(self._source) as cells:
            chunks = list(cell_activities(self.fit.model, cells, self.fit.average_cell))
        return pd.DataFrame(np.vstack(chunks), cells.obs.index, self.fit.activities.index)

    def write_h5ad(self, path: str | Path) -> None:
        """Write the activities, with the input's obs and embeddings, without holding them all."""
        if not hasattr(self._source, "obs") and Path(path).resolve() == self._source:
            raise InputError(f"The activities would replace the input {path}. Name another file.")
        with open_cells(self._source) as cells, whole_file(path) as scratch:
            chunks = cell_activities(self.fit.model, cells, self.fit.average_cell)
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
    source = cells if hasattr(cells, "obs") else Path(cells).resolve()
    columns = {"sample": sample, "type": type, "layer": layer, "min_cells": min_cells}
    design: dict[str, Any] = {"condition": condition, "control": control, "adjust": adjust}
    fitted = fit(source, network, method, cells=columns, contrasts=contrasts, **design, **options)
    assert fitted.study.cells and fitted.markers is not None
    return CellFit(fitted.contrasts, fitted.markers, fitted.study.cells.sums, fitted, source)
