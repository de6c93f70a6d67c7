"""Which samples the strengths are learned from, and the scale of each gene and sample."""

from typing import Any

import numpy as np

from nca_core.arrays import Floats, Ints
from nca_core.solvers.anchored.parallel import in_threads

MOST_SAMPLES = 1000
BLOCK_VALUES = 5_000_000
PRIOR_SAMPLES = 4
"""A gene's variance is shrunk to the usual one as if that had been seen in this many samples."""


def learning_samples(expression: Any) -> Ints | slice:
    """All samples or, of very many, a spread from the smallest sum of values to the largest.

    Genes count by their own totals, so that ties are rare and no order of rows or columns matters.
    """
    n_genes, n_samples = expression.shape
    if n_samples <= MOST_SAMPLES:
        return slice(None)
    step = max(BLOCK_VALUES // n_genes, 1)
    blocks = [slice(start, start + step) for start in range(0, n_samples, step)]
    totals = np.sum(in_threads(lambda at: _row_sums(expression[:, at], None), blocks), axis=0)
    weights = np.sqrt(np.abs(totals) + 1)
    keys = np.concatenate(in_threads(lambda at: _row_sums(expression[:, at].T, weights), blocks))
    ranks = ((np.arange(MOST_SAMPLES) + 0.5) * n_samples / MOST_SAMPLES).astype(np.int64)
    return np.sort(np.argsort(keys, kind="stable")[ranks])


def _row_sums(block: Any, weights: Floats | None) -> Floats:
    """Weighted sums over the values that are not missing."""
    weights = np.ones(block.shape[1]) if weights is None else weights
    sums = block @ weights
    return np.nan_to_num(block) @ weights if np.isnan(sums).any() else sums


def standardise(values: Floats, n_regulators: Ints) -> tuple[Floats, Floats]:
    """Divide by a scale for each gene and for each sample. Samples of zeros are left out.

    A gene's variance counts only as far as its number of regulators does not explain it, and is
    averaged with the median gene's, so that a silent or zero-filled gene gains little weight.
    Returns the scaled values, with NaN where they were missing, and the genes' scales.
    """
    seen = ~np.isnan(values)
    sizes = np.abs(values)
    np.copyto(sizes, 0.0, where=~seen)
    if not (varies := sizes.any(axis=0)).all():
        values, seen, sizes = values[:, varies], seen[:, varies], sizes[:, varies]
    if not varies.any():
        return np.zeros((len(values), 1)), np.ones(len(values))
    per_gene, per_sample = seen.sum(axis=1), seen.sum(axis=0)
    variance = expected = np.ones(len(values))
    for _ in range(2):
        sample_scale = (variance * expected) ** -0.5 @ sizes / per_sample
        variance = (sizes @ (1 / sample_scale) / np.maximum(per_gene, 1)) ** 2
        expected = _trend(variance, n_regulators, per_gene)
        variance = (per_gene * variance / expected + PRIOR_SAMPLES) / (per_gene + PRIOR_SAMPLES)
    gene_scale = np.sqrt((variance / np.median(variance) + 1) / 2)
    sizes /= sample_scale
    sample_scale *= np.sqrt(gene_scale**-2 @ np.square(sizes, out=sizes) / per_sample)
    scaled = np.divide(values, gene_scale[:, None], out=sizes)
    scaled /= sample_scale
    return scaled, gene_scale


def _trend(variance: Floats, n_regulators: Ints, counts: Ints) -> Floats:
    """The line through the genes' variances that rises with their number of regulators."""
    mean, usual = np.average(variance, weights=counts), np.average(n_regulators, weights=counts)
    excess = n_regulators - usual
    slope = (counts * excess) @ variance / ((counts * excess) @ excess + 1e-9)
    return mean + np.clip(slope, 0, mean / usual) * excess
