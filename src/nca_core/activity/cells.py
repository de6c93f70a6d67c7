"""From single cells' counts to regulators by cell type and condition."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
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
from nca_core.expression.options import StudyOptions
from nca_core.io.cells import open_cells
from nca_core.io.h5ad import Cells
from nca_core.io.output import whole_file


@dataclass(frozen=True, eq=False)
class CellFit:
    """It also has the attributes of its `fit`, such as `leads`, `report` and `plot`."""

    fit: Fit
    """The fit of the sums. Its model gives each cell's activities."""

    def __getattr__(self, name: str) -> Any:
        if name == "fit" or name.startswith("__"):
            raise AttributeError(name)
        return getattr(self.fit, name)

    @property
    def contrasts(self) -> pd.DataFrame | None:
        """With a `condition` or a trait: each comparison's regulators within each cell type."""
        return self.fit.contrasts

    @property
    def markers(self) -> pd.DataFrame:
        """Each type's regulators against the other types. It is empty if there is one type."""
        assert self.fit.markers is not None
        return self.fit.markers

    @property
    def sums(self) -> pd.DataFrame:
        """The cells and molecules of each sample and type, and whether that sum was used."""
        assert self.fit.study.cells
        return self.fit.study.cells.sums

    def activities(self) -> pd.DataFrame:
        """Cells x regulators, relative to the average cell, in the shape that obsm takes."""
        with self._cells() as cells:
            chunks = list(cell_activities(self.fit.model, cells, self.fit.average_cell))
        return pd.DataFrame(np.vstack(chunks), cells.obs.index, self.fit.activities.index)

    def write_h5ad(self, path: str | Path) -> None:
        """Write the activities, with the input's obs and embeddings, without holding them all."""
        source = self.fit.study.data
        for file in source.values() if isinstance(source, Mapping) else [source]:
            if isinstance(file, Path) and file.resolve() == Path(path).resolve():
                raise InputError(f"The activities would replace the input {path}. Name another.")
        with self._cells() as cells, whole_file(path) as scratch:
            chunks = cell_activities(self.fit.model, cells, self.fit.average_cell)
            regulators = self.fit.regulators.loc[self.fit.activities.index]
            write_activities(scratch, chunks, cells, regulators)

    def _cells(self) -> AbstractContextManager[Cells]:
        options = self.fit.study.options
        assert isinstance(options, StudyOptions) and options.cells
        return open_cells(self.fit.study.data, options.cells.labels)


def fit_cells(
    cells: Any,
    network: pd.DataFrame | str | Path,
    method: str = "anchored",
    *,
    sample: str | None = None,
    type: str | None = None,
    condition: str | Sequence[str] | None = None,
    control: str | Mapping[str, str] | None = None,
    contrasts: Contrasts | None = None,
    adjust: str | Sequence[str] | Mapping[str, str] | None = None,
    labels: Any = None,
    layer: str | None = None,
    min_cells: int = 10,
    **options: Any,
) -> CellFit:
    """Compare conditions within each cell type, and the types with each other.

    `cells` is an AnnData; the path of an .h5ad file, which is read in chunks, or of another format
    of cells; or a pattern or mapping of one for each sample. `sample`, `type`, `condition` and
    `adjust` name columns of its obs, or of `labels`, a table of barcodes. The counts of each
    sample's cells of one type are summed, and the sums are the replicates; those of fewer than
    `min_cells` are left out. `layer` names the counts, if they are not found. The other arguments
    are those of `fit`.
    """
    source = Path(cells).absolute() if isinstance(cells, str | Path) else cells
    columns = {"sample": sample, "type": type, "labels": labels}
    columns |= {"layer": layer, "min_cells": min_cells}
    design: dict[str, Any] = {"condition": condition, "control": control, "adjust": adjust}
    return CellFit(
        fit(source, network, method, cells=columns, contrasts=contrasts, **design, **options)
    )
