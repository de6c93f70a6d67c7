"""FastNCA (Chang et al. 2008): each regulator's strengths in closed form.

Split the signal subspace U into W_c, the rows of a regulator's targets, and W_r, the rest. The last
right singular vector v of W_r is the direction that the other regulators leave free. Projecting W_c
on it gives the rank-one matrix W_c v v^T, so the strengths are W_c v.

U has orthonormal columns, so W_r^T W_r = I - W_c^T W_c and v is also the first right singular
vector of W_c. The remaining rows are therefore never read.
"""

import numpy as np

from nca_core.arrays import Floats
from nca_core.network.pattern import Pattern
from nca_core.solvers.options import Options
from nca_core.solvers.solution import Progress, Solution
from nca_core.solvers.subspace import closest_column, complete, separate, target_rows


def solve(
    expression: Floats, pattern: Pattern, options: Options, progress: Progress = None
) -> Solution:
    basis = separate(expression, pattern.n_regulators, "fastnca")
    strengths = np.empty(pattern.n_edges)
    for edges, rows in target_rows(basis, pattern):
        strengths[edges], _ = closest_column(rows)
    return complete(expression, pattern, strengths)
