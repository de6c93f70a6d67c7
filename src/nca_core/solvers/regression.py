"""Least-squares errors of each factor with the other held fixed, for the classical methods.

They ignore that both were fitted to the same data, so they rank but do not test.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from nca_core.arrays import Bools, Floats
from nca_core.network.pattern import Pattern
from nca_core.solvers import kernel
from nca_core.solvers.objective import Observed, make_loss, observe
from nca_core.solvers.solution import Estimated


@dataclass(frozen=True)
class LeastSquares:
    """The projection of the classical methods."""

    strengths: Floats
    ridge: float
    activity_bounds: tuple[float, float]
    determined: Bools | np.bool_ = np.True_

    def project(self, pattern: Pattern, expression: Any) -> Estimated:
        values = expression.toarray().astype(float) if sparse.issparse(expression) else expression
        low, high = map(float, self.activity_bounds)
        loss = make_loss(pattern, values.shape[1], activity_bounds=(low, high))
        loss = loss._replace(ridge=float(self.ridge))
        activities = kernel.best_activities(observe(values, pattern), loss, self.strengths)
        return scored(values, pattern, self.strengths, activities, self.determined)


def scored(
    values: Floats,
    pattern: Pattern,
    strengths: Floats,
    activities: Floats,
    determined: Bools | np.bool_,
) -> Estimated:
    """Activities and scores, both missing where a sample has no value for any of the targets."""
    data = observe(values, pattern)
    scores = activity_scores(data, strengths, activities)
    scores[~determined] = np.nan
    if data.sample_has_gaps.any():
        unseen = pattern.matrix(np.ones(pattern.n_edges)).T @ ~data.missing == 0
        activities, scores = np.where(unseen, np.nan, activities), np.where(unseen, np.nan, scores)
    return Estimated(activities, scores)


def _inverse_diagonal(grams: Floats) -> Floats:
    """The diagonal of each inverse, large but finite where a matrix is singular."""
    identity = np.eye(grams.shape[-1])
    steadied = grams * (1 + 1e-10 * identity) + 1e-100 * identity
    return np.diagonal(np.linalg.inv(steadied), axis1=-2, axis2=-1)


def activity_scores(data: Observed, strengths: Floats, activities: Floats) -> Floats:
    """Each activity over its standard error in the regression of its sample on A."""
    gram, _ = kernel.gram_and_cross(data, strengths)
    freedom = np.maximum((~data.missing).sum(axis=0) - len(gram), 1)
    noise = kernel.residual_squares(data, strengths, activities) / freedom
    noise = np.maximum(noise, kernel.EXACT * data.total / data.filled.size + kernel.TINY)
    return activities / np.sqrt(np.outer(_inverse_diagonal(gram), noise))


def strength_errors(
    expression: Floats, pattern: Pattern, strengths: Floats, activities: Floats
) -> Floats:
    """Each strength's standard error in the regression of its gene on P; NaN if that is exact."""
    residual = expression - pattern.matrix(strengths) @ activities
    degree = np.diff(pattern.gene_start)
    freedom = (~np.isnan(residual)).sum(axis=1) - degree
    noise = np.nansum(residual**2, axis=1) / np.where(freedom > 0, freedom, np.nan)
    gram, variances = activities @ activities.T, np.empty(pattern.n_edges)
    for size in np.unique(degree):
        edges = pattern.gene_start[:-1][degree == size, None] + np.arange(size)
        regulators = pattern.regulator[edges]
        variances[edges] = _inverse_diagonal(gram[regulators[:, :, None], regulators[:, None, :]])
    return np.sqrt(variances * noise[pattern.gene])
