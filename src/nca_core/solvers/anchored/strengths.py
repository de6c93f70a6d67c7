"""The strength step: each gene's Gaussian posterior, by the kernel's small Cholesky solve."""

from typing import NamedTuple

import numpy as np

from nca_core.arrays import Floats, Ints
from nca_core.compiled import compiled
from nca_core.network.pattern import Pattern
from nca_core.solvers.anchored.parallel import in_threads, shares
from nca_core.solvers.kernel import cholesky, solve_factored


class Strengths(NamedTuple):
    """A distribution over A, and what the activity step needs of it."""

    mean: Floats
    variance: Floats
    gram: Floats
    """The expectation of A^T A; only its lower triangle is used."""
    cross: Floats
    """The expectation of A^T Z."""
    divergence: float
    """Kullback and Leibler's, from the prior."""


def update_strengths(
    pattern: Pattern, values: Floats, prior: tuple[Floats, Floats], weighted: Floats, moment: Floats
) -> Strengths:
    """The posterior of A, given its prior means and variances and the activities.

    With the samples' precision W, `weighted` is E[P] W and `moment` is E[P W P^T], of which
    only the lower triangle is read.
    """
    mean, variance = np.empty(pattern.n_edges), np.empty(pattern.n_edges)
    count = len(shares(pattern.n_genes, pattern.n_edges * (values.shape[1] + len(moment))))
    shared = (pattern.gene_start, pattern.regulator, values, *prior, weighted, moment)
    parts = in_threads(lambda i: _solve_genes(i, count, *shared, mean, variance), range(count))
    gram, cross, divergence = (sum(rest, first) for first, *rest in zip(*parts, strict=True))
    return Strengths(mean, variance, gram, cross, divergence)


@compiled
def _solve_genes(
    first_gene: int,
    step: int,
    start: Ints,
    regulator: Ints,
    values: Floats,
    prior_mean: Floats,
    prior_variance: Floats,
    weighted: Floats,
    moment: Floats,
    mean: Floats,
    variance: Floats,
) -> tuple[Floats, Floats, float]:
    """Fill `mean` and `variance` for every step-th gene, and return those genes' sums.

    Only the lower triangle of the Gram matrix is filled.
    """
    n_genes, n_samples = values.shape
    gram, cross, divergence = np.zeros(moment.shape), np.zeros(weighted.shape), 0.0
    most = 1
    for g in range(n_genes):
        most = max(most, start[g + 1] - start[g])
    system, root, vector = np.empty((most, most)), np.empty((most, most)), np.empty(most)
    for g in range(first_gene, n_genes, step):
        first, size = start[g], start[g + 1] - start[g]
        for i in range(size):
            e, r = first + i, regulator[first + i]
            total = prior_mean[e] / prior_variance[e]
            for k in range(n_samples):
                total += values[g, k] * weighted[r, k]
            vector[i] = total
            for j in range(i + 1):
                system[i, j] = moment[r, regulator[first + j]]
            system[i, i] += 1 / prior_variance[e]
        cholesky(system, size)
        solve_factored(system, vector, size)
        _invert_factor(system, root, size)
        for i in range(size):
            e, r, strength = first + i, regulator[first + i], vector[i]
            covariance = 0.0
            for j in range(i + 1):
                covariance = _dot(root, i, root, j, i, size)
                gram[r, regulator[first + j]] += strength * vector[j] + covariance
            mean[e], variance[e] = strength, covariance
            distance = ((strength - prior_mean[e]) ** 2 + covariance) / prior_variance[e]
            divergence += (distance - 1 + np.log(prior_variance[e] * system[i, i] ** 2)) / 2
            for k in range(n_samples):
                cross[r, k] += strength * values[g, k]
    return gram, cross, divergence


@compiled
def _invert_factor(factor: Floats, root: Floats, size: int) -> None:
    """Fill the upper triangle of `root` with the transposed inverse of a Cholesky factor."""
    for i in range(size):
        root[i, i] = reciprocal = 1 / factor[i, i]
        for j in range(i):
            root[j, i] = -_dot(factor, i, root, j, j, i) * reciprocal


@compiled
def _dot(one: Floats, row: int, other: Floats, other_row: int, first: int, stop: int) -> float:
    total = 0.0
    # Unsigned indices cannot wrap around, which lets the loop be vectorised.
    for k in range(np.uint64(first), np.uint64(stop)):
        total += one[row, k] * other[other_row, k]
    return total
