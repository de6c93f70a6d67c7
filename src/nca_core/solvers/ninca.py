"""NINCA: strengths of either sign by column, then activities by total least squares.

A column solves

    minimise |a|^2 - |W^T a|^2   subject to sum(a) = 1,

so it is proportional to (I - W W^T)^-1 1 = 1 + W (I - W^T W)^-1 W^T 1. The constraint is there only
to rule out a = 0, but it also rules out a true column that sums to zero. For such a column we use
|a| = 1 instead, which gives FastNCA's answer.
"""

import numpy as np

from nca_core.arrays import Floats
from nca_core.network.pattern import Pattern
from nca_core.solvers.options import MethodOptions
from nca_core.solvers.solution import Progress, Solution
from nca_core.solvers.subspace import (
    NEGLIGIBLE,
    closest_column,
    complete,
    leading_subspace,
    least_squares,
    narrow,
    separate,
    target_rows,
)

BALANCED = 0.1
"""Strengths can count as summing to 0 only if their mean is below this share of their size."""
MARGIN = 3.0
"""Bounds how far total least squares can enlarge the least-squares activities: by about 1/8."""


def solve(
    expression: Floats, pattern: Pattern, options: MethodOptions, progress: Progress = None
) -> Solution:
    basis = separate(expression, pattern.n_regulators, "ninca")
    strengths = np.empty(pattern.n_edges)
    for edges, rows in target_rows(basis, pattern):
        strengths[edges] = unit_sum_column(narrow(rows))
    solution = complete(expression, pattern, strengths)
    matrix = pattern.matrix(solution.strengths).toarray()
    solution.instruments = joint_subspace(matrix, expression)
    solution.activities = solution.projection().activities(pattern, expression)
    solution.history = np.array([np.sum((expression - matrix @ solution.activities) ** 2)])
    return solution


def unit_sum_column(rows: Floats) -> Floats:
    """A regulator's strengths up to scale, where W is `rows`."""
    closest, misfit = closest_column(rows)
    sum_within_noise = closest.mean() ** 2 <= min(misfit, BALANCED**2) * np.mean(closest**2)
    # Without misfit, the closest column is the constrained minimum and I - W^T W is singular.
    if sum_within_noise or misfit < 1e4 * NEGLIGIBLE:
        return closest
    return 1 + rows @ np.linalg.solve(np.eye(rows.shape[1]) - rows.T @ rows, rows.sum(axis=0))


def joint_subspace(strengths: Floats, expression: Floats) -> Floats:
    """The leading left singular vectors U of [A D, E], for weights D.

    The P that solves U^T A P = U^T E solves (A + dA) P = E + dE with the least |dA D|^2 + |dE|^2.
    """
    joint = np.hstack([strengths * error_weights(strengths, expression), expression])
    return leading_subspace(joint, strengths.shape[1])[0]


def error_weights(strengths: Floats, expression: Floats) -> Floats:
    """Weights that give each unit-length column of A as much error as a sample of E, in any units.

    A strength is uncertain by the noise over |p|, and only a regulator's targets are uncertain.
    Total least squares diverges as the residual nears the smallest singular value of A D, so the
    weights also keep that value at MARGIN times the residual's largest.
    """
    activities = least_squares(strengths, expression)
    n_targets = np.maximum(np.count_nonzero(strengths, axis=0), 1)
    balanced = np.linalg.norm(activities, axis=1) * np.sqrt(len(strengths) / n_targets)
    _, residual = leading_subspace(expression - strengths @ activities, 1)
    gram = strengths.T @ strengths
    np.fill_diagonal(gram, 1.0)  # A column of zeros takes no part.
    weakest = np.sqrt(max(np.linalg.eigvalsh(gram)[0], NEGLIGIBLE))
    return np.maximum(balanced, MARGIN * residual / weakest)
