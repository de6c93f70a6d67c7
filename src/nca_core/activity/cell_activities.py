"""A fitted model applied to each cell, a chunk of cells at a time."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from nca_core.activity.alignment import named
from nca_core.activity.measured import as_measured
from nca_core.activity.model import Model
from nca_core.expression.counts import Counts, cell_levels, depths_of, is_shallow
from nca_core.io.h5ad import Cells, write_h5ad


def cell_activities(
    model: Model, counts: Counts, average: pd.DataFrame, start: int = 0, stop: int | None = None
) -> Iterator[np.ndarray]:
    """Chunks of cells x regulators: activities relative to the `average` cell.

    The map from levels to activities is linear and the same for all cells. So, like the levels,
    the activities do not follow depth. A cell with too few molecules to tell gets NaN.
    """
    codes, names = pd.factorize(average["gene"].where(average["gene"] != ""))
    translation = named(as_measured(pd.Series(0.0, names)), model.network).translation
    # Columns of the file x genes of the model. Several columns may stand for one gene.
    places = np.append(model.network.targets.get_indexer(translation.names), -1)
    columns = np.flatnonzero(places[codes] >= 0)
    ones, shape = np.ones(len(columns), np.float32), (len(codes), len(model.network.targets))
    onto = sparse.csr_array((ones, (columns, places[codes[columns]])), shape)

    pattern, parameters = model.network.pattern, model.parameters
    # A projection that offers its activities alone spares the scores and their errors.
    alone = parameters.linear_map(pattern) if hasattr(parameters, "linear_map") else None

    def project(levels: sparse.csr_array) -> np.ndarray:
        genes = (levels @ onto).T
        return (parameters.project(pattern, genes)[0] if alone is None else alone.matmat(genes)).T

    depth = average["depth"].iloc[0]
    centre = project(sparse.csr_array(average[["level"]].to_numpy().T))
    for chunk in counts.chunks(start, stop):
        activities = np.subtract(
            project(cell_levels(chunk, depth)), centre, dtype=np.float32, order="C"
        )
        activities[is_shallow(depths_of(chunk), depth)] = np.nan
        yield activities


def write_activities(
    path: str | Path, chunks: Iterable[np.ndarray], cells: Cells, regulators: pd.DataFrame
) -> None:
    """Write cells x regulators, with the cells' obs and embeddings, and `regulators` as var."""
    write_h5ad(path, chunks, cells.obs, regulators, cells.embeddings())
