"""The kernel's inputs, from arrays and options."""

from collections.abc import Sequence

import numpy as np

from nca_core.arrays import Floats
from nca_core.network.pattern import Pattern
from nca_core.solvers.kernel import Loss, Problem
from nca_core.solvers.options import OPEN, Interval


def make_problem(expression: Floats, pattern: Pattern) -> Problem:
    """`expression` is genes x samples, with NaN for a missing value."""
    values = np.array(expression, dtype=float, order="C")
    missing = np.isnan(values)
    values[missing] = 0.0
    totals = np.einsum("gk,gk->k", values, values)
    return Problem(
        values,
        missing,
        missing.any(axis=1),
        missing.any(axis=0),
        pattern.gene_start,
        pattern.regulator,
        pattern.n_targets,
        totals,
        float(totals.sum()),
    )


def make_loss(
    pattern: Pattern,
    n_samples: int,
    strength_bounds: Interval = OPEN,
    activity_bounds: Interval = OPEN,
    fixed_zeros: Sequence[Sequence[int]] = (),
) -> Loss:
    """Least squares under these constraints."""
    fixed = np.zeros((pattern.n_regulators, n_samples), bool)
    for regulator, sample in fixed_zeros:
        fixed[regulator, sample] = True
    low, high = (np.full(pattern.n_edges, limit) for limit in strength_bounds)
    bounded = (strength_bounds, activity_bounds) != (OPEN, OPEN)
    return Loss(0.0, np.inf, fixed, bounded, low, high, *activity_bounds)
