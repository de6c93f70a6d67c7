"""Ridge regression of many samples on the same sparse loadings, with gaps masked."""

import numpy as np
from scipy import linalg, sparse

from nca_core.arrays import Bools, Floats

MOST_STEPS = 300
TOLERANCE = 1e-9


def invert(matrix: Floats) -> tuple[Floats, float]:
    """The inverse and the log determinant of a positive definite matrix."""
    factor = linalg.cholesky(matrix, check_finite=False)
    upper = linalg.lapack.dpotri(factor)[0]
    return upper + np.triu(upper, 1).T, 2 * np.log(np.diag(factor)).sum()


class Ridge:
    """Minimises |y - A p - shift c|^2 + sum(penalties * (p, c)^2) for each sample y.

    The offset c comes last among the penalties and the coefficients.
    """

    def __init__(self, loadings: sparse.csr_array, penalties: Floats, shift: Floats) -> None:
        self.matrix = sparse.hstack([loadings, sparse.csr_array(shift)], "csr")
        self.penalties = penalties[:, None]
        self.covariance = invert((self.matrix.T @ self.matrix).toarray() + np.diag(penalties))[0]

    def regress(self, values: Floats, seen: Bools) -> tuple[Floats, Floats]:
        """The coefficients, and each sample's minimum. `values` has zeros where it is not seen."""
        cross = self.matrix.T @ values
        coefficients = self.covariance @ cross
        if (gapped := ~seen.all(axis=0)).any():
            coefficients[:, gapped] = self._solve_masked(cross[:, gapped], seen[:, gapped])
        total = np.einsum("gs,gs->s", values, values)
        left = total - np.einsum("rs,rs->s", coefficients, cross)
        return coefficients, np.maximum(left, 1e-14 * total)

    def information(self, seen: Bools) -> Floats:
        """The precision that the data adds to each coefficient's penalty, in each sample.

        Gaps lower it by the share of the squared loadings that they hide.
        """
        complete = 1 / np.diag(self.covariance)[:, None] - self.penalties
        if seen.all():
            return complete
        squares = (self.matrix**2).T
        return complete * (squares @ seen) / np.maximum(squares.sum(axis=1), 1e-300)[:, None]

    def _solve_masked(self, residual: Floats, seen: Bools) -> Floats:
        """Conjugate gradients for all samples at once, preconditioned by the complete system."""
        solution = np.zeros_like(residual)
        direction = self.covariance @ residual
        size = (residual * direction).sum(axis=0)
        goal = TOLERANCE**2 * size
        for _ in range(MOST_STEPS):
            if not (active := size > goal).any():
                break
            image = self.matrix.T @ (seen * (self.matrix @ direction)) + self.penalties * direction
            step = active * size / np.where(active, (direction * image).sum(axis=0), 1.0)
            solution += step * direction
            residual = residual - step * image
            preconditioned = self.covariance @ residual
            before, size = size, (residual * preconditioned).sum(axis=0)
            direction = preconditioned + direction * (size / np.where(active, before, np.inf))
        return solution
