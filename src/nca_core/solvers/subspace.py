"""FastNCA, and what PosNCA, nnNCA and NINCA share with it: the subspace, and the activities.

The leading left singular vectors U (genes x regulators) of the expression span the strengths A, so
each column a of A should vanish under a basis C of U's orthogonal complement. C is never formed:

    |C^T a|^2 = |a|^2 - |W^T a|^2

where W holds the rows of U at that regulator's targets, the only places where a is not zero.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg.lapack import dsyevr

from nca_core.arrays import Floats, Ints
from nca_core.errors import InputError
from nca_core.network.pattern import Pattern
from nca_core.solvers.options import MethodOptions
from nca_core.solvers.solution import Progress, Solution

RANK_TOLERANCE = 1e-7
"""A singular value below this share of the largest is rounding, even in single precision."""
GRAM_TOLERANCE = 1e-3
"""Down to this share, E^T E gives singular vectors that are orthogonal to about 1e-10."""
NEGLIGIBLE = 1e-14
"""A value of |C^T a|^2 / |a|^2 below this is rounding."""


def solve(
    expression: Floats, pattern: Pattern, options: MethodOptions, progress: Progress = None
) -> Solution:
    """FastNCA (Chang et al. 2008): each regulator's strengths in closed form.

    Split U into W and the other rows W_r. The last right singular vector v of W_r is the direction
    that the other regulators leave free, and the strengths are W v. U has orthonormal columns, so
    W_r^T W_r = I - W^T W and v is also the first right singular vector of W. W_r is never read.
    """
    return complete(expression, pattern, closest_strengths(expression, pattern))


def closest_strengths(expression: Floats, pattern: Pattern) -> Floats:
    basis = separate(expression, pattern.n_regulators, "fastnca")
    strengths = np.empty(pattern.n_edges)
    for edges, rows in target_rows(basis, pattern):
        strengths[edges], _ = closest_column(rows)
    return strengths


def leading_subspace(matrix: Floats, size: int) -> tuple[Floats, Floats]:
    """The first `size` left singular vectors and singular values."""
    if len(matrix) > 4 * matrix.shape[1]:
        squares, right = np.linalg.eigh(matrix.T @ matrix)
        if squares[-size] > GRAM_TOLERANCE**2 * squares[-1]:
            values = np.sqrt(squares[::-1][:size])
            return matrix @ (right[:, ::-1][:, :size] / values), values
    left, values, _ = np.linalg.svd(matrix, full_matrices=False)
    return left[:, :size], values[:size]


def separate(expression: Floats, n_regulators: int, method: str) -> Floats:
    """U, the signal subspace. `method` is the name to give in an error."""
    n_samples = expression.shape[1]
    if n_samples < n_regulators:
        raise InputError(
            f"Too few samples: {method} needs at least as many samples as regulators, but there "
            f"are {n_samples} samples for {n_regulators} regulators. Use the method anchored, or "
            f"isnca with inner={method}, which divides the network into small enough parts."
        )
    if np.isnan(expression.sum()):
        missing = np.isnan(expression)
        raise InputError(
            f"{method} cannot use missing values, and the expression has {missing.sum()} in "
            f"{missing.any(axis=1).sum()} genes. Use the method anchored or nca, which skip them."
        )
    basis, values = leading_subspace(expression, n_regulators)
    rank = np.count_nonzero(values > RANK_TOLERANCE * values[0])
    if rank < n_regulators:
        raise InputError(
            f"The expression is rank-deficient: its {n_samples} samples have rank {rank}, and "
            f"{method} needs rank {n_regulators}, one for each regulator. Repeated samples, a "
            "control of zeros and centring all lower the rank. Use the method anchored or nca."
        )
    return basis


def target_rows(basis: Floats, pattern: Pattern) -> Iterator[tuple[Ints, Floats]]:
    """Each regulator's edges, and W: the rows of the basis at its targets."""
    for regulator in range(pattern.n_regulators):
        edges = pattern.edges_of(regulator)
        yield edges, basis[pattern.gene[edges]]


def required_signs(pattern: Pattern) -> Floats:
    """The sign that PosNCA and nnNCA hold each strength to: the prior's, or else positive."""
    return np.where(pattern.sign < 0, -1.0, 1.0)


def narrow(rows: Floats) -> Floats:
    """A matrix with the same W W^T as the rows, and no more columns than rows."""
    if len(rows) >= rows.shape[1]:
        return rows
    return rows @ np.linalg.qr(rows.T).Q


def closest_column(rows: Floats) -> tuple[Floats, float]:
    """The a that minimises |C^T a|^2 / |a|^2, and that minimum."""
    wide = len(rows) <= rows.shape[1]
    gram = rows @ rows.T if wide else rows.T @ rows
    values, vectors, *_ = dsyevr(gram, range="I", il=len(gram), iu=len(gram))
    return vectors[:, 0] if wide else rows @ vectors[:, 0], 1.0 - values[0]


def least_squares(strengths: Floats, expression: Floats) -> Floats:
    """P = A^+ E, for a dense A whose columns are of like size."""
    activities, *_ = np.linalg.lstsq(strengths.T @ strengths, strengths.T @ expression)
    return np.asarray(activities, float)


def complete(expression: Floats, pattern: Pattern, strengths: Floats) -> Solution:
    """Scale each regulator's strengths to unit length, and add the activities."""
    lengths = np.sqrt(pattern.regulator_sums(strengths**2))
    strengths = strengths / np.where(lengths > 0, lengths, 1.0)[pattern.regulator]
    matrix = np.zeros((pattern.n_genes, pattern.n_regulators))
    matrix[pattern.gene, pattern.regulator] = strengths
    activities = least_squares(matrix, expression)
    residual = matrix @ activities
    residual -= expression
    return Solution(strengths, activities, np.array([np.vdot(residual, residual)]))
