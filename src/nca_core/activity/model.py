"""Fitted strengths, which can be applied to new samples."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from nca_core.activity.alignment import check_overlap, dense_rows, find_genes
from nca_core.activity.estimates import Estimates, labelled
from nca_core.activity.measured import as_measured
from nca_core.arrays import Floats, Ints
from nca_core.network.pattern import Pattern
from nca_core.network.prior import Prior
from nca_core.solvers import kernel
from nca_core.solvers.anchored.model import AnchoredModel, project
from nca_core.solvers.problem import make_loss, make_problem
from nca_core.solvers.regression import activity_scores

logger = logging.getLogger(__name__)

BLOCK_VALUES = 20_000_000
"""New samples are laid out on the model's genes this many values at a time."""


@dataclass(frozen=True)
class ClassicalModel:
    strengths: Floats
    ridge: float
    activity_bounds: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Model:
    method: str
    network: Prior
    parameters: AnchoredModel | ClassicalModel

    def apply(self, expression: Any, layer: str | None = None) -> Estimates:
        """The activities of new samples under these strengths. Absent genes count as missing."""
        measured = as_measured(expression, layer)
        rows = find_genes(measured, self.network.targets)
        for warning in measured.warnings + check_overlap(measured, self.network, rows):
            logger.warning("%s", warning)
        values = measured.values.tocsc() if sparse.issparse(measured.values) else measured.values
        step = max(BLOCK_VALUES // len(rows), 1)
        starts = range(0, len(measured.samples), step)
        blocks = [self._project(values[:, at : at + step], rows) for at in starts]
        joined = [None if m[0] is None else np.hstack(m) for m in zip(*blocks, strict=True)]
        return Estimates(*labelled(self.network.regulators, measured.samples, *joined))

    def cross_talk(self) -> Floats:
        """Column s holds the activities given to a sample in which regulator s alone is active."""
        pattern = self.network.pattern
        alone = pattern.matrix(self.parameters.strengths).tocsc()
        return self._project(alone, np.arange(pattern.n_genes))[0]

    def _project(self, block: Any, rows: Ints) -> tuple[Any, ...]:
        pattern, parameters = self.network.pattern, self.parameters
        if isinstance(parameters, AnchoredModel) and sparse.issparse(block) and rows.min() >= 0:
            return project(parameters, pattern, block[rows])
        values = dense_rows(block, rows)
        values[rows < 0] = np.nan
        if isinstance(parameters, AnchoredModel):
            return project(parameters, pattern, values)
        bounds = (
            parameters.activity_bounds if np.isfinite(parameters.activity_bounds).any() else None
        )
        loss = make_loss(pattern, values.shape[1], activity_bounds=bounds)
        loss = loss._replace(ridge=float(parameters.ridge))
        activities = np.zeros((pattern.n_regulators, values.shape[1]))
        kernel.update_activities(
            make_problem(values, pattern), loss, parameters.strengths, activities
        )
        return classical_estimates(values, pattern, parameters.strengths, activities)


def classical_estimates(
    values: Floats, pattern: Pattern, strengths: Floats, activities: Floats
) -> tuple[Floats, Floats, None, None]:
    """Activities and scores, both missing where a sample has no value for any of the targets."""
    problem = make_problem(values, pattern)
    scores = activity_scores(problem, strengths, activities)
    if problem.sample_has_gaps.any():
        unseen = pattern.matrix(np.ones(pattern.n_edges)).T @ ~problem.missing == 0
        activities, scores = np.where(unseen, np.nan, activities), np.where(unseen, np.nan, scores)
    return activities, scores, None, None
