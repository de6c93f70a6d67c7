"""The two tests that a regulator must pass: against other genes, and against the replicates."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, special

from nca_core.activity.regulons import Regulons
from nca_core.arrays import Bools, Floats, Ints, has_gaps
from nca_core.expression.linear import Contrast
from nca_core.expression.statistics import benjamini_hochberg, moderate_variances
from nca_core.threads import one_blas_thread

LEVEL = 0.05
"""A regulator is called at an FDR below this."""
LARGEST_GENE = 8
"""No gene's statistic counts for more than this many standard deviations."""
MOST_BORROWED_DF = 10
"""Regulators share their samples and targets, so together they are worth few more replicates."""
FEW_REGULATORS = 20
"""The scatter of this many regulators counts half: few may well all be active."""
_TREND_RIDGE = 20
_BLOCK = 16


class Tested(NamedTuple):
    """Regulators x contrasts."""

    estimate: Floats
    error: Floats
    quantile: Floats
    """The number of errors to either end of a 95% interval."""
    z: Floats
    """The normal deviate with the test's p-value and the estimate's sign."""


class Evidence(NamedTuple):
    """The test against other genes, for regulators x columns. Each column is a sample or contrast.

    A regulator without a measured target has NaN.
    """

    t: Floats
    """The slope of the genes' statistics on the regulator's weights, over `error`."""
    error: Floats
    """The slope's standard deviation when the genes are shuffled."""
    z: Floats
    """The normal deviate with the tail that t has when the genes are shuffled."""
    regulons: list[Regulons]
    """For each column, the regulons among its measured genes."""


@one_blas_thread()
def against_other_genes(
    changes: Any, errors: Floats | None, regulons: Regulons, direction: Floats, trust: float = 0.0
) -> Evidence:
    """Regress the genes' statistics on each regulator's weights, and compare with shuffled genes.

    `changes` and their `errors` are genes x columns. An unsigned regulator may also pass by the
    size of its targets' changes, in the `direction` of its activity; the two chances share one
    p-value. With `trust` in a model that has learned its strengths, `direction` holds that
    model's t-values, and they take the place of the slopes' as far as it is trusted.
    """
    t, error, z = np.empty((3, *direction.shape[::-1]))
    among, unsigned = list[Regulons](), regulons.unsigned
    for columns, seen, values in _runs(changes):
        regulons = regulons.among(seen)
        among += [regulons] * len(values)
        statistics = _gene_statistics(values, None if errors is None else errors[seen, columns].T)
        own_t, own_error = regulons.regress(statistics)
        if trust:
            own_t += trust * (direction[:, columns].T - own_t)
        found = np.array([own_t, own_error, regulons.deviates(own_t, statistics)])
        if unsigned.any():
            sizes, either_way = np.abs(statistics), regulons.of_unsigned
            size_t, size_error = either_way.regress(sizes)
            by_size = np.array([size_t, size_error, either_way.deviates(size_t, sizes)])
            sign = np.sign(direction[unsigned, columns].T)
            found[:, :, unsigned] = _better(found[:, :, unsigned], by_size, sign)
        t[columns], error[columns], z[columns] = found
    return Evidence(t.T, error.T, z.T, among)


def beyond_scatter(z: Floats, trust: float = 0.0) -> Floats:
    """The z of regulators x columns without replicates, lowered where all of them scatter more.

    Real genes move in groups, so even two replicates set regulators further apart than shuffled
    genes do. The median shows by how much, as in genomic control (Devlin and Roeder 1999). But a
    broad response raises it too, so only its square root counts. A model with `trust` has allowed
    for those groups itself.
    """
    squares, count = np.sort(z.T**2, axis=1), (~np.isnan(z)).sum(axis=0)
    median = squares[np.arange(len(count)), (count - 1) // 2]
    inflation = np.fmax(median / special.chdtri(1, 0.5), 1) ** (count / (count + FEW_REGULATORS))
    return z / inflation ** ((1 - trust) / 4)


def two_sided(z: Floats) -> Floats:
    return special.erfc(np.abs(z) / np.sqrt(2))


def weighted_fdr(p_values: Floats, support: Floats) -> Floats:
    """Benjamini and Hochberg's rates in each column of regulators x columns.

    `support`, how much the prior knows of each regulator, is its share of the false discoveries
    (Genovese, Roeder and Wasserman 2006). Regulators without a p-value count as tests, so that
    leaving some out cannot lower a rate.
    """
    weighted = np.fmin(p_values.T * (support.mean() / support), 1)
    return np.maximum(np.array([benjamini_hochberg(row) for row in weighted]).T, p_values)


def against_replicates(
    activities: Floats, contrasts: Sequence[Contrast], n_targets: Ints
) -> Tested:
    """A moderated t-test of regulators x samples. Variances borrow from regulons of like size."""
    tested = Tested(*np.full((4, len(activities), len(contrasts)), np.nan))
    fitted = None
    for at, (model, weights) in enumerate(contrasts):
        if model is not fitted:
            fitted, means = model, model.unit_means(activities)
            squares = model.squared_residuals(means)
        tested.estimate[:, at] = estimate = means @ weights
        if not model.df:
            continue
        variance, own_df = model.own_variance(means, weights, squares)
        unit = _usual_variance(variance, n_targets)
        moderated, dfs = moderate_variances(
            variance / unit, np.full(len(unit), own_df), MOST_BORROWED_DF
        )
        error, df = np.sqrt(moderated * unit), dfs.max()
        t = estimate / np.maximum(error, 1e-12 * np.abs(estimate) + 1e-300)
        tested.error[:, at], tested.quantile[:, at] = error, special.stdtrit(df, 0.975)
        tail = special.stdtr(df, -np.abs(t))
        far = np.sqrt(df * np.log1p(t**2 / df))  # Where the tail is too small for a float.
        tested.z[:, at] = np.sign(t) * np.where(tail > 1e-300, -special.ndtri(tail), far)
    return tested


def _usual_variance(variance: Floats, n_targets: Ints) -> Floats:
    """The trend of the variance with a regulon's size, up to a factor.

    Independent genes give 1 / n. Real ones move together, so large regulons vary more than that.
    A parabola in log n shows how much, and a ridge keeps it flat where regulators are few.
    """
    if not (usable := variance > 0).any():
        return 1 / n_targets
    size = np.log(n_targets) - np.log(n_targets[usable]).mean()
    terms = np.column_stack([size, size**2 - (size[usable] ** 2).mean()])
    seen, excess = terms[usable], np.log(variance[usable] * n_targets[usable])
    slopes = np.linalg.solve(seen.T @ seen + _TREND_RIDGE * np.eye(2), seen.T @ excess)
    return np.exp(terms @ slopes) / n_targets


def _runs(changes: Any) -> Iterator[tuple[slice, Bools, Floats]]:
    """A few neighbouring columns with the same gaps: their place, genes, and columns x genes."""
    changes = changes.tocsc() if sparse.issparse(changes) else changes
    for start in range(0, changes.shape[1], _BLOCK):
        block = changes[:, start : start + _BLOCK]
        values = np.ascontiguousarray(
            (block.toarray() if sparse.issparse(block) else block).T, float
        )
        if not has_gaps(values):
            yield slice(start, start + len(values)), np.ones(values.shape[1], bool), values
            continue
        seen = ~np.isnan(values)
        edges = np.flatnonzero((seen[1:] != seen[:-1]).any(axis=1)) + 1
        for first, end in pairwise([0, *edges, len(values)]):
            own = values[first:end] if seen[first].all() else values[first:end, seen[first]]
            yield slice(start + first, start + end), seen[first].copy(), own


def _gene_statistics(differences: Floats, errors: Floats | None) -> Floats:
    """Halfway between a gene's log ratio and its moderated t-value, in log2 units.

    Log ratios alone favour noisy genes, and t-values alone genes that barely change. The arrays
    are columns x genes.
    """
    statistics = np.empty(differences.shape)
    for at, row in enumerate(differences if differences.size else ()):
        if errors is not None and (usable := errors[at] > 0).any():
            roots = np.sqrt(errors[at])
            row = row / np.where(usable, roots / roots[usable].mean(), 1)
        centred = np.subtract(row, row.sum() / len(row), out=statistics[at])
        squares = centred**2
        squares *= len(row) / (LARGEST_GENE**2 * (centred @ centred) + 1e-200)
        squares += 1
        centred /= np.sqrt(squares, out=squares)
    return statistics


def _better(by_sign: Floats, by_size: Floats, sign: Floats) -> Floats:
    """The t, error and z of the stronger of two tests for this sign, with its p-value doubled."""
    (t, error, z), (size_t, size_error, size_z) = by_sign, by_size
    chosen = size_z > z * sign
    tail = special.log_ndtr(-np.where(chosen, size_z, z * sign)) + np.log(2)
    z = -special.ndtri_exp(np.minimum(tail, -np.log(2))) * sign
    return np.array([np.where(chosen, size_t * sign, t), np.where(chosen, size_error, error), z])
