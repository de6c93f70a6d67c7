"""Levels for sums of cells, which differ in size far more than bulk libraries do."""

import numpy as np
import pandas as pd

from nca_core.arrays import Floats
from nca_core.errors import InputError
from nca_core.expression.options import Normalisation

LEAST_TOTAL = 20
"""A gene is expressed if the sums that are compared have so many of its molecules together."""
BETWEEN_SAMPLES = 0.1
"""The variance of a gene's log2 level between samples, however many cells they have."""
_SIZING_GENES = 2000


def sum_levels(sums: pd.DataFrame, options: Normalisation) -> tuple[pd.DataFrame, Floats]:
    """Log2 levels of the expressed genes, and each sum's relative precision.

    The log of a small count is biased. So, as in `cell_levels`, a level adds up the chances to see
    the gene in subsamples, and its expected value does not follow a sum's size. Genes are chosen
    by their total, which favours none of the sums.
    """
    least = LEAST_TOTAL if options.min_level is None else options.min_level
    sums = sums[sums.sum(axis=1) >= least]
    if sums.empty:
        raise InputError(f"No gene has {least:g} molecules in all.")
    counts = sums.to_numpy(float)
    sizes = _sizes(counts) if options.library_size else np.ones(counts.shape[1])
    levels, noise = _levels(counts, sizes)
    precision = 1 / (BETWEEN_SAMPLES + noise / sizes)
    return pd.DataFrame(levels, sums.index, sums.columns), precision / precision.mean()


def _levels(counts: Floats, sizes: Floats) -> tuple[Floats, float]:
    """The levels, and the variance that counting gives them in a sum of size 1.

    The largest subsample is the smallest sum, but at least half of the median one, so that a few
    cells do not blur the rest. For a subsample larger than itself, a sum gives the chance at the
    gene's overall rate, corrected to first order by whether the gene is seen in it.
    """
    rate = counts.sum(axis=1, keepdims=True) / sizes.sum()
    levels, slope = np.zeros(counts.shape), np.zeros_like(rate)
    largest = max(sizes.min(), np.median(sizes) / 2)
    for size in largest / 4.0 ** np.arange(int(np.log(counts.max() + 1) / np.log(4)) + 4):
        seen = -np.expm1(counts * np.log1p(-np.minimum(size / sizes, 1 - 1e-12)))
        if (small := sizes < size).any():
            own = sizes[small]
            surprise = seen[:, small] + np.expm1(-own * rate)
            gain = size / own * np.exp((own - size) * rate)
            seen[:, small] = gain * surprise - np.expm1(-size * rate)
        levels += 2 * seen
        slope += 2 * size * np.exp(-size * rate)
    return levels, float(np.mean(rate * slope**2))


def _sizes(counts: Floats) -> Floats:
    """The sizes at which the best counted genes have the same mean level in every sum.

    A few abundant genes move a total, and small sums have too many zeros for a median of ratios.
    """
    totals = counts.sum(axis=1)
    best = counts[totals >= np.sort(totals)[-_SIZING_GENES:][0]]
    sizes = np.maximum(best.sum(axis=0), 1)
    for _ in range(4):
        levels = _levels(best, sizes)[0]
        means, slope = levels.mean(axis=0), np.mean(1 - 2 ** -levels.clip(min=0))
        sizes *= 2 ** np.clip((means - means.mean()) / slope, -2, 2)
    return sizes
