"""The two tests that a regulator must pass: against other genes, and against the replicates."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from nca_core.arrays import Floats
from nca_core.expression.differential import GeneTests
from nca_core.expression.linear import Contrast
from nca_core.expression.statistics import moderate_variances


class Tested(NamedTuple):
    """Regulators x contrasts. An estimate over its error follows Student's t under the null."""

    estimate: Floats
    error: Floats
    df: Floats

    def t(self) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(self.estimate == 0, 0 * self.error, self.estimate / self.error)

    def z(self) -> Floats:
        """The normal deviate with the same p-value, which stays finite however small that is."""
        t = self.t()
        size = np.minimum(np.abs(t), 1e100)
        tail = special.stdtr(self.df, -size)
        with np.errstate(invalid="ignore"):
            far = np.sqrt((self.df - 0.5) * np.log1p(size**2 / self.df))
        return np.sign(t) * np.where(tail > 1e-300, -special.ndtri(tail), far)

    def interval(self) -> tuple[Floats, Floats]:
        distinct, which = np.unique(self.df, return_inverse=True)
        margin = special.stdtrit(distinct, 0.975)[which] * self.error
        return self.estimate - margin, self.estimate + margin


def gene_statistics(genes: GeneTests) -> Floats:
    """Each gene's moderated t-value, brought back to log2 units by the typical standard error.

    Without replicates that is its difference.
    """
    statistics = genes.differences.copy(order="K")
    for column, errors in zip(statistics.T, genes.errors.T, strict=True):
        if (usable := errors > 0).any():
            column[usable] *= np.median(errors[usable]) / errors[usable]
    return statistics


def against_other_genes(statistics: Floats, weights: sparse.csr_array) -> Tested:
    """Regress the genes' statistics (genes x contrasts) on each regulator's weights by itself."""
    seen = ~np.isnan(statistics)
    count = seen.sum(axis=0)
    values = np.where(seen, statistics, 0.0)
    values -= seen * (values.sum(axis=0) / count)
    observed = seen[:, :1] if seen.all() else seen
    spread = (weights**2).T @ observed - (weights.T @ observed) ** 2 / count
    spread[spread < 1e-9] = np.nan
    slope = weights.T @ values / spread
    df = np.broadcast_to(np.maximum(count - 2.0, 1), slope.shape)
    noise = np.maximum(np.einsum("gc,gc->c", values, values) - slope**2 * spread, 0) / df
    return Tested(slope, np.sqrt(noise / spread), df)


def against_replicates(activities: Floats, contrasts: Sequence[Contrast], unit: Floats) -> Tested:
    """A moderated t-test of regulators x samples. `unit` is each one's relative variance."""
    tested = Tested(*np.full((3, len(activities), len(contrasts)), np.nan))
    means = {model: model.unit_means(activities) for model in {model for model, _ in contrasts}}
    for at, (model, weights) in enumerate(contrasts):
        used = weights != 0
        tested.estimate[:, at] = means[model][:, used] @ weights[used]
        if model.df:
            variance, df = model.own_variance(means[model], weights)
            variance, df = moderate_variances(variance / unit, np.full(len(unit), df))
            tested.error[:, at], tested.df[:, at] = np.sqrt(variance * unit), df
    return tested
