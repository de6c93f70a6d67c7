"""Ridge regression of each sample's weighted values on fixed loadings, with gaps masked."""

import numpy as np
from scipy.linalg import lapack

from nca_core.arrays import Bools, Floats, Ints
from nca_core.compiled import compiled
from nca_core.network.pattern import Pattern

MOST_STEPS = 300
TOLERANCE = 1e-9


def invert(matrix: Floats, diagonal: Floats | float) -> tuple[Floats, float]:
    """The inverse and log determinant of a symmetric matrix's lower triangle plus a diagonal."""
    system = matrix.copy()
    system[np.diag_indices_from(system)] += diagonal
    factor, failed = lapack.dpotrf(system.T, clean=False, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("The matrix is not positive definite.")
    log_determinant = 2 * np.log(np.diag(factor)).sum()
    inverse = lapack.dpotri(factor, overwrite_c=True)[0].T
    _mirror(inverse)
    return inverse, log_determinant


class Ridge:
    """Minimises |z - A p|^2 + sum_r p_r^2 / variances_r for each sample z.

    The last regulator is the offset. For the others, `informed` is the share of the prior variance
    that a complete sample removes, and `null_variance` the estimate's variance if it is inactive.
    """

    def __init__(self, pattern: Pattern, loadings: Floats, variances: Floats) -> None:
        self.pattern, self.loadings, self.variances = pattern, loadings, variances
        self.matrix = pattern.matrix(loadings)
        self.gram = (self.matrix.T @ self.matrix).toarray()
        self.covariance = invert(self.gram, 1 / variances)[0]
        doubt = np.diag(self.covariance)[:-1]
        self.informed = np.maximum(1 - doubt / variances[:-1], 1e-13)
        self.null_variance = doubt * self.informed

    def cross(self, values: Floats) -> Floats:
        """A^T Z."""
        pattern = self.pattern
        return _cross(pattern.gene, pattern.regulator, self.loadings, values, pattern.n_regulators)

    def regress(self, values: Floats, gaps: Bools) -> tuple[Floats, Floats]:
        """The coefficients, and each sample's noise variance: infinite if it has no value.

        `values` has zeros in the gaps.
        """
        cross, seen = self.cross(values), np.full(values.shape[1], len(values))
        coefficients = self.covariance @ cross
        if gaps.any():
            seen -= gaps.sum(axis=0)
            gapped = seen < len(values)
            coefficients[:, gapped] = self._solve_masked(cross[:, gapped], ~gaps[:, gapped])
        total = np.einsum("gs,gs->s", values, values)
        left = np.maximum(total - np.einsum("rs,rs->s", coefficients, cross), 1e-14 * total)
        return coefficients, np.where(seen > 0, left / np.maximum(seen, 1) + 1e-200, np.inf)

    def doubt(self, gaps: Bools) -> Floats:
        """Each coefficient's posterior variance in each sample, or one column if all are complete.

        Gaps lower the data's precision by the share of the regulator's loadings that they hide.
        """
        complete = np.diag(self.covariance)[:, None]
        if not gaps.any():
            return complete
        squares, prior = self.pattern.matrix(self.loadings**2).T, 1 / self.variances[:, None]
        seen = squares @ ~gaps / np.maximum(squares.sum(axis=1), 1e-300)[:, None]
        return 1 / (prior + seen * (1 / complete - prior))

    def _solve_masked(self, residual: Floats, seen: Bools) -> Floats:
        """Conjugate gradients for all samples at once, preconditioned by the complete system."""
        solution = np.zeros_like(residual)
        direction = self.covariance @ residual
        size = (residual * direction).sum(axis=0)
        goal = TOLERANCE**2 * size
        for _ in range(MOST_STEPS):
            if not (active := size > goal).any():
                break
            fitted = self.matrix @ direction
            fitted *= seen
            image = self.cross(fitted) + direction / self.variances[:, None]
            step = active * size / np.where(active, (direction * image).sum(axis=0), 1.0)
            solution += step * direction
            residual = residual - step * image
            preconditioned = self.covariance @ residual
            before, size = size, (residual * preconditioned).sum(axis=0)
            direction = preconditioned + direction * (size / np.where(active, before, np.inf))
        return solution


@compiled
def _cross(gene: Ints, regulator: Ints, loadings: Floats, values: Floats, size: int) -> Floats:
    cross = np.zeros((size, values.shape[1]))
    for e in range(len(gene)):
        g, r, loading = gene[e], regulator[e], loadings[e]
        for k in range(values.shape[1]):
            cross[r, k] += loading * values[g, k]
    return cross


@compiled
def _mirror(matrix: Floats) -> None:
    for i in range(len(matrix)):
        for j in range(i):
            matrix[j, i] = matrix[i, j]
