"""Levenberg-Marquardt on the activities, with the strengths eliminated (variable projection).

For given activities P each gene's best strengths are a small least-squares solve, which leaves the
residual e_g Q_g, where Q_g projects away the activities of the gene's regulators. The Gauss-Newton
matrix of that reduced problem is H = sum_g (a_g a_g^T) kron Q_g (Kaufman 1975).
"""

import numpy as np
from scipy.linalg.lapack import dposv

from nca_core.arrays import Bools, Floats, Ints
from nca_core.compiled import compiled
from nca_core.solvers import kernel
from nca_core.solvers.objective import Loss, Observed
from nca_core.solvers.solution import Solution


@compiled
def reduced_hessian(
    gene_start: Ints,
    regulator: Ints,
    missing: Bools,
    strengths: Floats,
    activities: Floats,
    block: Ints,
) -> Floats:
    """H, with regulator r in the rows and columns of block[r], or left out if that is negative."""
    n_samples, n_blocks = activities.shape[1], block.max() + 1
    hessian = np.zeros((n_blocks * n_samples, n_blocks * n_samples))
    projector, direction = np.empty((n_samples, n_samples)), np.empty(n_samples)
    for g in range(len(gene_start) - 1):
        edges = range(gene_start[g], gene_start[g + 1])
        wanted = False
        for e in edges:
            wanted |= block[regulator[e]] >= 0
        if not wanted:
            continue
        projector[:] = 0.0
        for k in range(n_samples):
            projector[k, k] = not missing[g, k]
        for e in edges:
            profile, length, left = activities[regulator[e]], 0.0, 0.0
            for k in range(n_samples):
                direction[k] = 0.0
                for m in range(n_samples):
                    direction[k] += projector[k, m] * profile[m]
                length += profile[k] ** 2
                left += direction[k] ** 2
            if left > 1e-18 * length:
                for k in range(n_samples):
                    for m in range(n_samples):
                        projector[k, m] -= direction[k] * direction[m] / left
        for e in edges:
            for f in edges:
                row, column = block[regulator[e]] * n_samples, block[regulator[f]] * n_samples
                if row >= 0 and column >= 0:
                    weight = strengths[e] * strengths[f]
                    for k in range(n_samples):
                        for m in range(n_samples):
                            hessian[row + k, column + m] += weight * projector[k, m]
    return hessian


def levenberg_marquardt(
    data: Observed, loss: Loss, start: Solution, max_iter: int, tol: float
) -> Solution:
    """Take up to `max_iter` descending steps on a least-squares loss without bounds."""
    strengths, activities = start.strengths, start.activities
    objective = kernel.evaluate(data, loss, strengths, activities)
    gene, regulator = data.edges.gene, data.edges.regulator
    structure = (data.edges.gene_start.astype(np.int64), regulator.astype(np.int64), data.missing)
    free, blocks = ~loss.fixed_zeros.ravel(), np.arange(len(activities))
    history: list[float] = []
    damping, converged = 1e-3, False
    while len(history) < max_iter and not converged:
        hessian = reduced_hessian(*structure, strengths, activities, blocks)[np.ix_(free, free)]
        matrix = np.zeros((len(data.filled), len(activities)))
        matrix[gene, regulator] = strengths
        descent = matrix.T @ np.where(data.missing, 0.0, data.filled - matrix @ activities)
        scale = np.repeat(np.diff(data.edges.regulator_start), activities.shape[1])[free]
        while damping < 1e6:
            _, step, failed = dposv(hessian + np.diag(damping * scale), descent.ravel()[free])
            new_activities = activities.copy()
            new_activities.ravel()[free] += step
            new_strengths = kernel.best_strengths(data, loss, strengths, new_activities)
            new_objective = kernel.evaluate(data, loss, new_strengths, new_activities)
            if not failed and new_objective < objective:
                break
            damping *= 10
        else:
            break
        kernel.normalise(data.edges, new_strengths, new_activities)
        converged = tol > 0 and (
            new_objective > objective * (1 - tol) or new_objective <= kernel.EXACT * data.total
        )
        strengths, activities, objective = new_strengths, new_activities, new_objective
        damping = max(damping / 10, 1e-14)
        history.append(objective)
    return Solution(strengths, activities, np.array(history), converged)
