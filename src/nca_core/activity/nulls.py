"""The two tests that a regulator must pass: against other genes, and against the replicates."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from nca_core.activity.shuffling import normal_deviates, weight_counts
from nca_core.arrays import Bools, Floats, Ints
from nca_core.expression.differential import GeneTests
from nca_core.expression.linear import Contrast
from nca_core.expression.statistics import moderate_variances

LARGEST_GENE = 8
"""No gene's statistic counts for more than this many standard deviations."""
MOST_BORROWED_DF = 10
"""Regulators share their samples and targets, so together they are worth few more replicates."""
_TREND_RIDGE = 20
_Slopes = tuple[Floats, Floats, Floats]


class Tested(NamedTuple):
    """Regulators x contrasts."""

    estimate: Floats
    error: Floats
    quantile: Floats
    """The number of errors to either end of a 95% interval."""
    z: Floats
    """The normal deviate with the test's p-value and the estimate's sign."""


def against_other_genes(
    genes: GeneTests, weights: sparse.csr_array, unsigned: Bools, direction: Floats
) -> Tested:
    """Regress the genes' statistics on each regulator's weights, and compare with shuffled genes.

    The targets of an `unsigned` regulator may go either way. It may also pass by the size of their
    changes, in the `direction` of its activity; the two chances share one p-value.
    """
    tested = Tested(*np.full((4, *direction.shape), np.nan))
    seen = np.zeros(len(genes.differences), bool)
    for at, (differences, errors) in enumerate(
        zip(genes.differences.T, genes.errors.T, strict=True)
    ):
        if at == 0 or (seen == np.isnan(differences)).any():
            seen = ~np.isnan(differences)
            own = weights if seen.all() else weights[seen]
            signed, either_way = _Regulons(own), _Regulons(own[:, unsigned])
        rows = slice(None) if seen.all() else seen
        statistics = _gene_statistics(differences[rows], errors[rows])
        slope, error, z = signed.regress(statistics)
        if unsigned.any():
            by_sign = slope[unsigned], error[unsigned], z[unsigned]
            by_size = either_way.regress(np.abs(statistics))
            better = _better(by_sign, by_size, np.sign(direction[unsigned, at]))
            slope[unsigned], error[unsigned], z[unsigned] = better
        for whole, part in zip(tested, (slope, error, special.ndtri(0.975), z), strict=True):
            whole[:, at] = part
    return tested


def against_replicates(
    activities: Floats, contrasts: Sequence[Contrast], n_targets: Ints
) -> Tested:
    """A moderated t-test of regulators x samples. Variances borrow from regulons of like size."""
    tested = Tested(*np.full((4, len(activities), len(contrasts)), np.nan))
    means = {model: model.unit_means(activities) for model in {model for model, _ in contrasts}}
    squares = {model: model.squared_residuals(values) for model, values in means.items()}
    for at, (model, weights) in enumerate(contrasts):
        tested.estimate[:, at] = estimate = means[model] @ weights
        if not model.df:
            continue
        variance, own_df = model.own_variance(means[model], weights, squares[model])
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


def _gene_statistics(differences: Floats, errors: Floats) -> Floats:
    """Halfway between a gene's log ratio and its moderated t-value, in log2 units.

    Log ratios alone favour noisy genes, and t-values alone genes that barely change.
    """
    statistics = differences
    if (usable := errors > 0).any():
        roots = np.sqrt(errors)
        statistics = differences / np.where(usable, roots / roots[usable].mean(), 1)
    if not len(statistics):
        return statistics
    limit = LARGEST_GENE * statistics.std() + 1e-300
    statistics = statistics - statistics.mean()
    return statistics / np.sqrt(1 + (statistics / limit) ** 2)


def _better(by_sign: _Slopes, by_size: _Slopes, sign: Floats) -> _Slopes:
    """The stronger of two tests for a change of this sign, with its p-value doubled."""
    (slope, error, z), (size, size_error, size_z) = by_sign, by_size
    chosen = size_z > z * sign
    tail = special.log_ndtr(-np.where(chosen, size_z, z * sign)) + np.log(2)
    z = -special.ndtri_exp(np.minimum(tail, -np.log(2))) * sign
    return np.where(chosen, size * sign, slope), np.where(chosen, size_error, error), z


class _Regulons:
    """Weights of genes x regulators, for the regression on one regulator at a time."""

    def __init__(self, weights: sparse.csr_array) -> None:
        self.weights, self.counts = weights.T.tocsr(), weight_counts(weights)
        spread = (weights**2).sum(axis=0) - weights.sum(axis=0) ** 2 / max(weights.shape[0], 1)
        self.spread = np.where(spread > 1e-9, spread, np.nan)

    def regress(self, values: Floats) -> _Slopes:
        """The slopes, their standard deviations when the genes are shuffled, and their z."""
        if len(values) < 2 or not np.ptp(values):
            return 0 * self.spread, 0 * self.spread, 0 * self.spread
        slope = self.weights @ (values - values.mean()) / self.spread
        error = values.std(ddof=1) / np.sqrt(self.spread)
        return slope, error, normal_deviates(slope / error, self.counts, values)
