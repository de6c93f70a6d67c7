"""Least-squares errors of each factor with the other held fixed, for the classical methods.

They ignore that both were fitted to the same data, so they rank but do not test.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import cholesky
from scipy.linalg.lapack import dtrtri

from nca_core.arrays import Bools, Floats
from nca_core.network.pattern import Pattern
from nca_core.solvers import kernel
from nca_core.solvers.activity_step import normal_equations
from nca_core.solvers.objective import Observed, make_loss, observe
from nca_core.solvers.options import OPEN
from nca_core.solvers.solution import Estimated

STEADIED, LEAST_DIAGONAL = 1 + 1e-10, 1e-100


@dataclass(frozen=True)
class LeastSquares:
    """The projection of the classical methods. `Solution` describes its fields."""

    strengths: Floats
    ridge: Floats | float
    activity_bounds: tuple[float, float]
    determined: Bools | np.bool_ = np.True_
    instruments: Floats = field(default_factory=np.empty((0, 0)).copy)

    def project(self, pattern: Pattern, expression: Any) -> Estimated:
        values = expression.toarray().astype(float) if sparse.issparse(expression) else expression
        return self.scored(pattern, values, self.activities(pattern, values))

    def activities(
        self, pattern: Pattern, values: Floats, fixed_zeros: Sequence[Sequence[int]] = ()
    ) -> Floats:
        if self.instruments.size:
            return self._instrumented(pattern, values)
        low, high = map(float, self.activity_bounds)
        loss = make_loss(pattern, values.shape[1], OPEN, (low, high), fixed_zeros)
        loss = loss._replace(shrink=self.ridge * pattern.regulator_sums(self.strengths**2))
        return kernel.best_activities(observe(values, pattern), loss, self.strengths)

    def _instrumented(self, pattern: Pattern, values: Floats) -> Floats:
        """Solve U^T (e - A p) = 0 for the instruments U, with each gap at its least-squares fit."""
        matrix, gaps = pattern.matrix(self.strengths), np.isnan(values)
        if gaps.any():
            plain = replace(self, instruments=np.empty((0, 0))).activities(pattern, values)
            values = np.where(gaps, matrix @ plain, values)
        return np.linalg.lstsq(self.instruments.T @ matrix, self.instruments.T @ values)[0]

    def scored(self, pattern: Pattern, values: Floats, activities: Floats) -> Estimated:
        """A score is an activity over its standard error in the regression of its sample on A.

        Both are missing where a sample has no value for any of the regulator's targets.
        """
        data = observe(values, pattern)
        variances = self._variances(data)
        freedom = np.maximum((~data.missing).sum(axis=0) - len(variances), 1)
        noise = kernel.residual_squares(data, self.strengths, activities) / freedom
        noise = np.maximum(noise, kernel.EXACT * data.total / values.size + kernel.TINY)
        scores = activities / np.sqrt(np.outer(variances, noise))
        scores[~self.determined] = np.nan
        if data.sample_has_gaps.any():
            unseen = pattern.matrix(np.ones(pattern.n_edges)).T @ ~data.missing == 0
            activities, scores = (np.where(unseen, np.nan, m) for m in (activities, scores))
        return Estimated(activities, scores)

    def _variances(self, data: Observed) -> Floats:
        """`_inverse_diagonal` of A^T A with its ridge, by the cheaper triangular factor."""
        system = normal_equations(data, self.strengths)
        np.fill_diagonal(system, system.diagonal() * (1 + self.ridge) * STEADIED + LEAST_DIAGONAL)
        factor = cholesky(system[:, : len(system)].T, lower=True, check_finite=False)
        inverse, _ = dtrtri(factor, lower=True, overwrite_c=True)
        return np.einsum("ij,ij->j", inverse, inverse)


def _inverse_diagonal(grams: Floats) -> Floats:
    """The diagonal of each inverse, large but finite where a matrix is singular."""
    steadied = np.where(np.eye(grams.shape[-1]), grams * STEADIED + LEAST_DIAGONAL, grams)
    return np.diagonal(np.linalg.inv(steadied), axis1=-2, axis2=-1)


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
