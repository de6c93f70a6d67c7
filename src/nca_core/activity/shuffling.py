"""The tail of a weighted sum of genes drawn at random, without drawing any.

Gene statistics have long tails, so a regulator with a few heavy targets reaches a large sum by
chance far more often than the normal law says. The saddlepoint approximation gives the true rate.
With k the cumulant function of one gene, a sum has K(u) = sum_j k(u w_j). At the u where K' is the
observed sum, its normal deviate is r + log(v / r) / r, with r^2 = 2 (u K' - K) and v^2 = u^2 K''
(Barndorff-Nielsen's r*). Weights and u lie on one geometric grid, and so do their products.
"""

import numpy as np
from scipy import sparse

from nca_core.arrays import Bools, Floats

_RATIO, _WEIGHTS, _TILTS, _BINS = 1.25, 28, 28, 128
_SIZES = _RATIO ** -np.arange(_WEIGHTS)
_TILT = 0.5 * _RATIO ** np.arange(_TILTS)
_PRODUCTS = 0.5 * _RATIO ** np.arange(1 - _WEIGHTS, _TILTS)
_PLACE = np.arange(_TILTS) - np.arange(_WEIGHTS)[:, None] + _WEIGHTS - 1
_POWERS = _SIZES[:, None] ** np.arange(3)[:, None, None, None]
_NEAR = 9
"""Nearly every sum is reached by one of this many first tilts."""


class WeightCounts:
    """How many of each regulator's weights, at unit length, are near each size."""

    def __init__(self, weights: sparse.csr_array) -> None:
        regulator, self._weights = weights.indices, weights
        squares = weights.data**2
        squares /= np.bincount(regulator, squares, weights.shape[1])[regulator]
        size = np.rint(np.log(squares + 1e-300) / (-2 * np.log(_RATIO))).clip(0, _WEIGHTS - 1)
        self._place = (2 * regulator + (weights.data < 0)) * _WEIGHTS + size.astype(np.int64)
        self._squares = squares
        self._all = self._count(squares)

    def among(self, seen: Bools) -> tuple[Floats, Floats]:
        """Regulators x sign x size for these genes, and the length that their weights have."""
        if seen.all():
            return self._all, np.ones(len(self._all))
        counts = self._count(self._squares * np.repeat(seen, np.diff(self._weights.indptr)))
        return counts, np.sqrt(counts.sum(axis=1) @ _SIZES**2)

    def _count(self, squares: Floats) -> Floats:
        counts = np.bincount(self._place, squares, self._weights.shape[1] * 2 * _WEIGHTS)
        return counts.reshape(-1, 2, _WEIGHTS) / _SIZES**2


def normal_deviates(sums: Floats, counts: Floats, genes: Floats) -> Floats:
    """For samples x regulators of sums, in the genes' standard deviations, the z of each tail.

    `genes` is samples x genes, and no row of it is constant.
    """
    # The lower tail of a sum is the upper tail of the sum with its weights negated.
    either = np.concatenate([counts, counts[:, ::-1]]).reshape(2 * len(counts), -1)
    rows, sizes = np.arange(len(counts)) + len(counts) * (sums < 0), np.abs(sums)
    deviates = np.empty(sums.shape)
    for at, sample in enumerate(genes):
        tables = (_cumulants(sample)[:, :, _PLACE] * _POWERS).reshape(3, -1, _TILTS).swapaxes(1, 2)
        own, size = either.take(rows[at], axis=0), sizes[at]
        found = (tables[:, :_NEAR].reshape(3 * _NEAR, -1) @ own.T).reshape(3, _NEAR, -1)
        deviates[at] = _interpolated(size, found)
        if (far := found[1, -1] < size).any():
            deviates[at, far] = _interpolated(size[far], tables @ own[far].T)
    return np.sign(sums) * deviates


def _interpolated(size: Floats, found: Floats) -> Floats:
    """r* between the two tilts around each sum. `found` is K, K' and K'' x tilts x regulators."""
    above = (found[1, 1:-1] < size).sum(axis=0) + 1
    around = np.array([above - 1, above])
    value, slope, curvature = found.reshape(3, -1).take(
        around * len(size) + np.arange(len(size)), axis=1
    )
    tilt = _TILT.take(around)
    root = np.sqrt(np.maximum(2 * (tilt * slope - value), 1e-12))
    # At the largest sum possible K'' vanishes, and the tail is Chernoff's bound.
    width = np.maximum(tilt * np.sqrt(curvature), np.minimum(root, 0.4))
    low, high = np.maximum(root + np.log(width / root) / root, root / 4)
    share = (size - slope[0]) / np.maximum(slope[1] - slope[0], 1e-12)
    between = low + np.minimum(np.maximum(share, 0), 1) * (high - low)
    return between * np.minimum(size / np.maximum(slope[0], 1e-12), 1)


def _cumulants(genes: Floats) -> Floats:
    """k, k' and k'' x sign x product, of the standardised genes and of their negatives."""
    lowest = genes.min()
    place = ((genes - lowest) * ((_BINS - 1) / (genes.max() - lowest))).astype(np.int64)
    number = np.bincount(place)
    share = number[number > 0] / len(genes)
    level = np.bincount(place, genes)[number > 0] / number[number > 0]
    level -= share @ level
    level = np.array([level, -level]) / np.sqrt(share @ level**2)
    top = level.max(axis=1, keepdims=True)
    below = level - top
    # Tiny exponentials are slow to compute, and add nothing.
    tilted = np.exp(np.maximum(_PRODUCTS[:, None] * below[:, None], -300))
    moments = share * np.array([np.ones_like(below), below, below**2])
    total, first, second = (tilted @ moments.transpose(1, 2, 0)).transpose(2, 0, 1)
    mean = first / total
    spread = np.maximum(second / total - mean**2, 0)
    return np.array([np.log(total) + _PRODUCTS * top, mean + top, spread])
