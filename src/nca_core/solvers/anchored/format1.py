"""The anchored models of saved format 1, which keep the estimates that they always gave."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse, special

from nca_core.arrays import Floats
from nca_core.network.pattern import Pattern
from nca_core.solvers.anchored.regression import Ridge
from nca_core.solvers.solution import Estimated

OFFSET_PENALTY = 100.0


@dataclass(frozen=True)
class Format1Model:
    """A ridge regression of the targets' weighted values, less the mean of the other genes."""

    strengths: Floats
    strength_errors: Floats
    weights: Floats
    """For each target, the reciprocal of its noise's size."""
    variances: Floats
    """The prior variance of each regulator's activity, in units of the noise's."""
    gain: float
    inflation: Floats
    widening: Floats
    """With `inflation`, the factors on each regulator's variance for errors and for p-values."""
    scale_errors: Floats
    factors: Floats
    """Targets x shared responses: W, such that scores rest on (I - W W^T) times the values."""

    def project(self, pattern: Pattern, expression: Any) -> Estimated:
        genes = np.array(expression.toarray() if sparse.issparse(expression) else expression, float)
        is_target = np.diff(pattern.gene_start) > 0
        others, weights = genes[~is_target], self.weights[:, None]
        baseline = np.nansum(others, axis=0) / (np.isfinite(others).sum(axis=0) + OFFSET_PENALTY)
        seen = ~np.isnan(genes[is_target])
        values = np.where(seen, (genes[is_target] - baseline) * weights, 0.0)
        loadings = pattern.matrix(self.strengths)[is_target] * weights
        ridge = Ridge(
            loadings, np.append(1 / self.variances, OFFSET_PENALTY), np.ones_like(weights)
        )
        coefficients, left = ridge.regress(values, seen)
        coefficients, count = coefficients[:-1], seen.sum(axis=0)
        noise = np.where(count > 0, left / np.maximum(count, 1) + 1e-200, np.inf)

        doubt = 1 / (ridge.information(seen) + ridge.penalties)[:-1]
        informed = 1 - doubt / self.variances[:, None]
        measured, activities = informed > 1e-13, self.gain * coefficients
        hidden = (ridge.covariance @ (ridge.matrix.T @ self.factors))[:-1]
        specific = coefficients - hidden @ (self.factors.T @ values)
        scores = specific * measured * np.sqrt(self.gain / doubt / noise)
        errors = self.widening[:, None] * doubt * noise
        errors += (self.scale_errors[:, None] * activities) ** 2
        null = np.where(measured, doubt * informed * self.inflation[:, None], np.inf)
        p_values = special.erfc(np.abs(coefficients) / np.sqrt(2 * null * noise))
        return Estimated(activities, scores, np.sqrt(errors), p_values)
