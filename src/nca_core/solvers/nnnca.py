"""nnNCA: PosNCA's program, solved one regulator at a time.

With each prior sign moved into its row of W, a column solves

    minimise |a|^2 - |W^T a|^2   subject to a >= 1

(any other positive bound only rescales it). That objective is the minimum over z of
|a - W z|^2 + z^T R z with R = I - W^T W, and for a given z the best a is max(W z, 1). What remains,

    minimise |max(1 - W z, 0)|^2 + z^T R z,

has no constraint, one unknown for each regulator, and a finite number of quadratic pieces, so
Newton's method ends at the exact minimum.
"""

import numpy as np

from nca_core.arrays import Floats
from nca_core.network.pattern import Pattern
from nca_core.solvers.options import MethodOptions
from nca_core.solvers.solution import Progress, Solution
from nca_core.solvers.subspace import (
    NEGLIGIBLE,
    complete,
    narrow,
    required_signs,
    separate,
    target_rows,
)

STEP_LENGTHS = 0.5 ** np.arange(40)


def solve(
    expression: Floats, pattern: Pattern, options: MethodOptions, progress: Progress = None
) -> Solution:
    basis = separate(expression, pattern.n_regulators, "nnnca")
    strengths = required_signs(pattern)
    for edges, rows in target_rows(basis, pattern):
        strengths[edges] *= positive_column(narrow(rows * strengths[edges, None]))
    return complete(expression, pattern, strengths)


def positive_column(rows: Floats) -> Floats:
    """The a >= 1 that minimises |a|^2 - |W^T a|^2, where W is `rows`."""
    penalty = (1 + NEGLIGIBLE) * np.eye(rows.shape[1]) - rows.T @ rows

    def objective(z: Floats) -> float:
        shortfall = np.maximum(1 - rows @ z, 0)
        return float(shortfall @ shortfall + z @ penalty @ z)

    z = rows.sum(axis=0)
    value = objective(z)
    while True:
        at_bound = rows @ z < 1
        held = rows[at_bound]
        goal = np.linalg.solve(penalty + held.T @ held, held.sum(axis=0))
        if np.array_equal(rows @ goal < 1, at_bound):
            return np.maximum(rows @ goal, 1)
        for length in STEP_LENGTHS:
            trial = z + length * (goal - z)
            if (trial_value := objective(trial)) < value:
                z, value = trial, trial_value
                break
        else:
            return np.maximum(rows @ z, 1)
