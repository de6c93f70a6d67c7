"""A fitted model, and the activities that it gives to samples, old or new."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from nca_core.arrays import Bools, Floats
from nca_core.network.pattern import Pattern
from nca_core.solvers import kernel
from nca_core.solvers.anchored.blocks import OFFSET_VARIANCE, target_values, with_offset
from nca_core.solvers.anchored.parallel import in_threads
from nca_core.solvers.anchored.regression import Ridge
from nca_core.solvers.problem import make_problem
from nca_core.solvers.solution import Estimated
from nca_core.solvers.threads import one_blas_thread

BLOCK_SAMPLES = 64
"""Larger blocks make each thread hand its memory back and fault it in again for every block."""


@dataclass(frozen=True)
class AnchoredModel:
    """Plain arrays: `np.savez(path, **vars(model))` and `AnchoredModel(**np.load(path))`.

    Variances are in units of a sample's noise. Targets are the genes with an edge, in order.
    """

    strengths: Floats
    strength_errors: Floats
    weights: Floats
    """For each target, the reciprocal of its noise's size."""
    variances: Floats
    """The tempered prior variance of each regulator's activity."""
    gain: float
    """The factor that undoes the shrinkage which tempering adds."""
    inflation: Floats
    """For each regulator, its estimate's variance if it is inactive, over the ridge's own."""
    widening: Floats
    """For each regulator, its estimate's squared error over the ridge's posterior variance."""
    scale_errors: Floats
    """For each regulator, the relative error of the size of its strengths, and so of its unit."""
    factors: Floats
    """Targets x hidden responses: W, such that scores rest on (I - W W^T) times the values."""

    def project(self, pattern: Pattern, expression: Any) -> Estimated:
        return project(self, pattern, expression)


def ridge_of(pattern: Pattern, strengths: Floats, weights: Floats, variances: Floats) -> Ridge:
    """The regression on the weighted strengths and on the offset, which comes last."""
    extended, _ = with_offset(pattern)
    loadings = np.ones(extended.n_edges)
    edges = extended.regulator < pattern.n_regulators
    loadings[edges] = strengths * weights[extended.gene[edges]]
    return Ridge(extended, loadings, np.append(variances, OFFSET_VARIANCE))


def project(model: AnchoredModel, pattern: Pattern, expression: Any) -> Estimated:
    """Estimate each sample by itself. `expression` is genes x samples, dense or sparse."""
    with one_blas_thread():
        ridge = ridge_of(pattern, model.strengths, model.weights, model.variances)
        return project_with_error(model, ridge, pattern, expression)[0]


def project_with_error(
    model: AnchoredModel, ridge: Ridge, pattern: Pattern, expression: Any
) -> tuple[Estimated, float]:
    """The estimates, and |E - AP|_F / |E|_F over the targets' observed values."""
    shape, kind = (pattern.n_regulators, expression.shape[1]), expression.dtype
    result = Estimated(*(np.empty(shape, np.result_type(kind, np.float32)) for _ in range(4)))
    network, targets, _ = pattern.select(np.arange(pattern.n_regulators))
    hidden = (ridge.covariance @ (ridge.matrix.T @ model.factors))[:-1]

    def fill(start: int) -> tuple[float, float]:
        samples = slice(start, start + BLOCK_SAMPLES)
        raw, baseline = target_values(expression[:, samples], targets)
        problem = make_problem(raw, network)
        raw -= baseline
        raw *= model.weights[:, None]
        np.copyto(raw, 0.0, where=problem.missing)
        block = _estimate(model, ridge, hidden, raw, problem.missing)
        for whole, part in zip(result, block, strict=True):
            whole[:, samples] = part
        squares = kernel.residual_squares(problem, model.strengths, block.activities)
        return squares.sum(), problem.total

    left, total = np.sum(in_threads(fill, range(0, shape[1], BLOCK_SAMPLES)), axis=0)
    return result, float(np.sqrt(left / total)) if total else 0.0


def _estimate(
    model: AnchoredModel, ridge: Ridge, hidden: Floats, values: Floats, gaps: Bools
) -> Estimated:
    coefficients, noise = ridge.regress(values, gaps)
    coefficients, doubt = coefficients[:-1], ridge.doubt(gaps)[:-1]
    informed = 1 - doubt / model.variances[:, None]
    measured = informed > 1e-13
    activities, size = model.gain * coefficients, np.sqrt(noise)
    specific = coefficients - hidden @ (model.factors.T @ values)
    scores = specific * (measured * np.sqrt(model.gain / doubt)) / size
    errors = model.widening[:, None] * doubt * noise
    errors += (model.scale_errors[:, None] * activities) ** 2
    null = np.where(measured, doubt * informed * model.inflation[:, None], np.inf)
    p_values = special.erfc(np.abs(coefficients) / np.sqrt(2 * null) / size)
    return Estimated(activities, scores, np.sqrt(errors), p_values)
