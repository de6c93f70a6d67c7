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
_ORDER, _AT_TILT, _SIGN, _AT_SIZE = np.indices((3, _TILTS, 2, _WEIGHTS)).reshape(4, 3, _TILTS, -1)
_PLACE = (2 * _ORDER + _SIGN) * len(_PRODUCTS) + _AT_TILT - _AT_SIZE + _WEIGHTS - 1
_POWERS = _SIZES[_AT_SIZE] ** _ORDER
"""With these, the cumulants of one gene give derivative x tilt x (sign, size) of one weight."""
_NEAR = 9
"""Nearly every sum is reached by one of this many first tilts."""


class WeightCounts:
    """How many of each regulator's weights, at unit length, are near each size."""

    def __init__(self, weights: sparse.csr_array) -> None:
        regulator, self._weights = weights.indices, weights
        squares = weights.data**2
        squares /= np.bincount(regulator, squares, weights.shape[1])[regulator]
        size = np.log(np.maximum(squares, _SIZES[-1] ** 2))
        size *= -0.5 / np.log(_RATIO)
        self._place = np.rint(size, out=size).astype(np.intp)
        self._place += (2 * regulator + (weights.data < 0)) * _WEIGHTS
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
    found = np.empty((len(genes), 4, 2, len(counts)))
    for at, cumulants in enumerate(_cumulants(genes)):
        tables = cumulants.take(_PLACE) * _POWERS
        own, size = either.take(rows[at], axis=0), sizes[at]
        found[at] = _around(size, tables[:, :_NEAR], own)
        if (far := found[at, 2, 1] < size).any():
            found[at][:, :, far] = _around(size[far], tables, own[far])
    return np.sign(sums) * _interpolated(sizes, *found.transpose(1, 2, 0, 3))


def _around(size: Floats, tables: Floats, counts: Floats) -> Floats:
    """u, K, K' and K'' x the two tilts around each sum x regulators."""
    every = (tables.reshape(-1, counts.shape[1]) @ counts.T).reshape(3, -1)
    slopes = every[1].reshape(-1, len(size))
    around = (slopes[1:-1] < size).sum(axis=0, dtype=np.uint8) + np.array([[0], [1]])
    found = every.take(around * len(size) + np.arange(len(size)), axis=1)
    return np.concatenate([_TILT.take(around)[None], found])


def _interpolated(
    size: Floats, tilt: Floats, value: Floats, slope: Floats, curvature: Floats
) -> Floats:
    """r* between its values at two tilts."""
    root = np.sqrt(np.maximum(2 * (tilt * slope - value), 1e-12))
    # At the largest sum possible K'' vanishes, and the tail is Chernoff's bound.
    width = np.maximum(tilt * np.sqrt(curvature), np.minimum(root, 0.4))
    low, high = np.maximum(root + np.log(width / root) / root, root / 4)
    share = (size - slope[0]) / np.maximum(slope[1] - slope[0], 1e-12)
    between = low + np.minimum(np.maximum(share, 0), 1) * (high - low)
    return between * np.minimum(size / np.maximum(slope[0], 1e-12), 1)


def _cumulants(genes: Floats) -> Floats:
    """Samples x (k, k' and k'') x sign x product, of the standardised genes and their negatives."""
    share, level = np.empty((2, len(genes), _BINS))
    lowest = genes.min(axis=1)
    for at, scale in enumerate((_BINS - 1) / (genes.max(axis=1) - lowest)):
        place = ((genes[at] - lowest[at]) * scale).astype(np.intp)
        share[at], level[at] = (np.bincount(place, w, _BINS) for w in (None, genes[at]))
    # An empty bin has no share, and any level within the range will do.
    level = np.where(share > 0, level / np.maximum(share, 1), lowest[:, None])
    share /= genes.shape[1]
    level -= np.vecdot(share, level)[:, None]
    level /= np.sqrt(np.vecdot(share, level**2))[:, None]
    level = np.stack([level, -level], axis=1)
    top = level.max(axis=2, keepdims=True)
    below = level - top
    tilted = _PRODUCTS[:, None] * below[:, :, None]
    # Tiny exponentials are slow to compute, and add nothing.
    np.exp(np.maximum(tilted, -300, out=tilted), out=tilted)
    moments = share[:, None, :, None] * np.stack([np.ones_like(below), below, below**2], axis=3)
    total, first, second = np.moveaxis(tilted @ moments, 3, 0)
    mean = first / total
    spread = np.maximum(second / total - mean**2, 0)
    return np.stack([np.log(total) + _PRODUCTS * top, mean + top, spread], axis=1)
