"""Normalisation between samples. Matrices are rows x samples, and NaN is a missing value."""

import numpy as np

from nca_core.arrays import Floats
from nca_core.errors import InputError
from nca_core.expression.lowess import Lowess


def cyclic_loess(values: Floats, span: float = 0.7, cycles: int = 3) -> Floats:
    """Remove each sample's intensity-dependent departure from the mean sample, on a log scale.

    The fast cyclic loess of Ballman et al. (2004), Bioinformatics 20:2778.
    """
    samples = np.array(values.T, order="C")
    if len(samples) < 2:
        return samples.T
    observed = ~np.isnan(samples)
    n_observed = observed.sum(axis=0)
    rows = np.flatnonzero(n_observed)
    for _ in range(cycles):
        mean = np.nansum(samples, axis=0) / np.maximum(n_observed, 1)
        rows = rows[np.argsort(mean[rows])]
        level = mean[rows]
        shared = Lowess(level, span)
        for sample, present in zip(samples, observed, strict=True):
            if np.count_nonzero(present) == len(rows):
                own, own_level, smoother = rows, level, shared
            else:
                own = rows[present[rows]]
                own_level = mean[own]
                smoother = Lowess(own_level, span)
            ordered = sample[own]
            sample[own] = ordered - smoother.smooth(ordered - own_level)
    return samples.T


def quantile_normalise(values: Floats) -> Floats:
    """Give every sample the mean distribution (Bolstad et al. 2003, Bioinformatics 19:185).

    Tied values take their mean rank. A sample with missing values is stretched over all quantiles,
    so it changes no other sample's ranks.
    """
    samples = np.array(values.T, order="C")
    quantiles = np.linspace(0, 1, len(values))
    target = np.zeros(len(values))
    for sample in samples:
        rows = np.flatnonzero(~np.isnan(sample))
        rows = rows[np.argsort(sample[rows])]
        ordered = sample[rows]
        target += np.interp(quantiles, np.linspace(0, 1, len(rows)), ordered) / len(samples)
        sample[rows] = _mean_ranks(ordered) / (len(rows) - 1)
    for sample in samples:
        rows = np.flatnonzero(~np.isnan(sample))
        position = sample[rows] * (len(target) - 1)
        below = np.minimum(position.astype(np.int64), len(target) - 2)
        sample[rows] = target[below] + (position - below) * np.diff(target)[below]
    return samples.T


def _mean_ranks(ordered: Floats) -> Floats:
    starts = np.flatnonzero(np.diff(ordered, prepend=-np.inf))
    lengths = np.diff(starts, append=len(ordered))
    return np.repeat(starts + (lengths - 1) / 2, lengths)


def size_factors(counts: Floats) -> Floats:
    """Each library's relative size: its median ratio to the geometric mean library.

    Anders and Huber (2010), Genome Biol 11:R106. Unlike a total, a few highly expressed genes
    that change do not move it.
    """
    detected = (counts > 0).all(axis=1)
    if not detected.any():
        raise InputError(
            "No gene is detected in every sample, so library sizes cannot be compared. Leave out "
            "failed libraries, and sum single cells into one column for each sample."
        )
    # Sample by sample, which needs no second copy of a large table.
    mean = sum(np.log(sample[detected]) for sample in counts.T) / counts.shape[1]
    return np.exp([np.median(np.log(sample[detected]) - mean) for sample in counts.T])
