"""A fitted model applied to each cell, a chunk of cells at a time."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from nca_core.activity.model import Model
from nca_core.expression.counts import cell_levels, depths_of, is_shallow
from nca_core.expression.pseudobulk import require_counts
from nca_core.io.h5ad import Cells, write_h5ad


def cell_activities(
    model: Model, cells: Cells, average: pd.DataFrame, start: int = 0, stop: int | None = None
) -> Iterator[np.ndarray]:
    """Chunks of cells x regulators: activities relative to the `average` cell.

    The map from levels to activities is linear and the same for all cells. So, like the levels,
    the activities do not follow depth. A cell with too few molecules to tell gets NaN.
    """
    # Columns of the file x genes of the model. Several columns may stand for one gene.
    places = model.network.targets.get_indexer(average["gene"])
    columns, shape = np.flatnonzero(places >= 0), (len(places), len(model.network.targets))
    onto = sparse.csr_array((np.ones(len(columns), np.float32), (columns, places[columns])), shape)
    middle = sparse.csr_array(average[["level"]].to_numpy(np.float32).T)
    project, depth = _projection(model, onto), average["depth"].iloc[0]
    centre = project(middle, np.zeros(len(model.network.regulators), np.float32))[0]
    for chunk in require_counts(cells, average["layer"].iloc[0]).chunks(start, stop):
        activities = project(cell_levels(chunk, depth), centre)
        activities[is_shallow(depths_of(chunk), depth)] = np.nan
        yield activities


def _projection(model: Model, onto: sparse.csr_array) -> Callable[..., np.ndarray]:
    """From cells x the file's genes to cells x regulators less a centre, by a matrix if it can."""
    pattern, parameters = model.network.pattern, model.parameters

    def solved(levels: sparse.csr_array, centre: np.ndarray) -> np.ndarray:
        activities = parameters.project(pattern, (levels @ onto).T).activities
        return np.array(activities.T - centre, np.float32, order="C")

    if not hasattr(parameters, "matrix_form"):
        return solved
    from nca_core.expression.cell_loops import add_product

    weights, baseline = parameters.matrix_form(pattern)
    weights, modelled = (onto @ weights).astype(np.float32), onto.sum(axis=1)

    def multiplied(levels: sparse.csr_array, centre: np.ndarray) -> np.ndarray:
        totals = np.column_stack([levels @ modelled, np.ones(levels.shape[0])]).astype(np.float32)
        activities = totals @ -np.array([baseline, centre], np.float32)
        if sparse.issparse(weights):
            add_product(levels, weights.tocsr(), activities)
        else:
            activities += levels @ weights
        return activities

    return multiplied


def write_activities(
    path: str | Path, chunks: Iterable[np.ndarray], cells: Cells, regulators: pd.DataFrame
) -> None:
    """Write cells x regulators, with the cells' obs and embeddings, and `regulators` as var."""
    var = regulators.fillna(dict.fromkeys(regulators.select_dtypes(object), ""))
    write_h5ad(path, chunks, cells.obs, var, cells.embeddings())
