"""PosNCA: all strengths from one convex program.

    minimise |C^T A|^2   subject to   sign * strength >= 1 on every edge, and A = 0 elsewhere

Any other positive bound only rescales A. To keep the program sparse, a column's term is written
with the singular values s and left singular vectors L of its rows W, and free variables z:

    |a|^2 - |W^T a|^2 = min_z |a - L diag(s) z|^2 + sum_j (1 - s_j^2) z_j^2
"""

import numpy as np
from scipy import sparse

from nca_core.arrays import Floats
from nca_core.network.pattern import Pattern
from nca_core.solvers.options import MethodOptions
from nca_core.solvers.solution import Progress, Solution
from nca_core.solvers.subspace import NEGLIGIBLE, complete, required_signs, separate, target_rows

TOLERANCE = 1e-10
OBJECTIVE_SCALE = 1e6
"""Lifts the small penalties of almost noiseless data above Clarabel's own regularisation, 1e-8."""


def solve(
    expression: Floats, pattern: Pattern, options: MethodOptions, progress: Progress = None
) -> Solution:
    basis = separate(expression, pattern.n_regulators, "posnca")
    signs = required_signs(pattern)
    blocks, penalties = [], []
    for edges, rows in target_rows(basis, pattern):
        left, values, _ = np.linalg.svd(rows * signs[edges, None], full_matrices=False)
        blocks.append(left * values)
        penalties.append(np.maximum(1 - values**2, NEGLIGIBLE))
    sizes, converged = _minimise(sparse.block_diag(blocks, "csc"), np.concatenate(penalties))
    signs[pattern.by_regulator] *= sizes
    solution = complete(expression, pattern, signs)
    solution.converged = converged
    return solution


def _minimise(blocks: sparse.csc_array, penalties: Floats) -> tuple[Floats, bool]:
    """The a >= 1 that minimises |a - blocks z|^2 + sum(penalties z^2), and if it was reached."""
    import cvxpy as cp

    shortfall, z = cp.Variable(blocks.shape[0]), cp.Variable(blocks.shape[1])
    objective = cp.sum_squares(shortfall) + penalties @ cp.square(z)
    program = cp.Problem(cp.Minimize(OBJECTIVE_SCALE * objective), [blocks @ z + shortfall >= 1])
    program.solve(solver=cp.CLARABEL, tol_gap_abs=TOLERANCE, tol_gap_rel=TOLERANCE)
    return np.maximum(blocks @ z.value, 1), program.status == cp.OPTIMAL
