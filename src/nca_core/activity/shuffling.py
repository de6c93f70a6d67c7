"""The tail of a weighted sum of genes drawn at random, without drawing any.

Gene statistics have long tails, so a regulator with a few heavy targets reaches a large sum by
chance far more often than the normal law says. The saddlepoint approximation gives the true rate.
With k the cumulant function of one gene, a sum has K(u) = sum_j k(u w_j). At the u where K' is the
observed sum, its normal deviate is r + log(v / r) / r, with r^2 = 2 (u K' - K) and v^2 = u^2 K''
(Barndorff-Nielsen's r*). Weights and u lie on one geometric grid, and so do their products.
"""

import numpy as np
from scipy import sparse

from nca_core.arrays import Bools, Floats, Ints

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
    tables = _cumulants(genes).reshape(len(genes), -1).take(_PLACE, axis=1)
    tables *= _POWERS
    # Single precision gives a z to six digits here. Far out, u K' - K would lose more of them.
    found = _around(sizes, tables[:, :, :_NEAR].astype(np.float32), either, rows)
    if (far := found[2, 1] < sizes).any():
        # Each sample's far sums come first, and near ones fill up its row.
        places = np.argsort(~far, axis=1, stable=True)[:, : far.sum(axis=1).max()]
        at = np.arange(len(far))[:, None], places
        found[:, :, far] = _around(sizes[at], tables, either, rows[at])[:, :, far[at]]
    return np.sign(sums) * _interpolated(sizes, *found)


def _around(sizes: Floats, tables: Floats, counts: Floats, rows: Ints) -> Floats:
    """u, K, K' and K'' x the two tilts around each sum x samples x the `rows` of `counts`."""
    (n_samples, n_sums), counts = sizes.shape, counts.astype(tables.dtype, copy=False)
    n_tilts, samples = tables.shape[2], np.arange(n_samples)[:, None]
    every = np.empty((n_samples, 3 * n_tilts, n_sums), tables.dtype)
    for at, table in enumerate(tables.reshape(n_samples, 3 * n_tilts, -1)):
        np.matmul(table, counts.take(rows[at], axis=0).T, out=every[at])
    passed = every[:, n_tilts + 1 : 2 * n_tilts - 1] < sizes.astype(tables.dtype)[:, None]
    around = passed.sum(axis=1, dtype=np.uint8) + np.arange(2)[:, None, None]
    places = (3 * n_tilts * samples + around) * n_sums + np.arange(n_sums)
    found = (every.ravel()[order * n_tilts * n_sums :].take(places) for order in range(3))
    return np.array([_TILT.take(around), *found])


def _interpolated(
    size: Floats, tilt: Floats, value: Floats, slope: Floats, curvature: Floats
) -> Floats:
    """r* between its values at two tilts."""
    root = np.sqrt((2 * (tilt * slope - value)).clip(1e-12, np.inf))
    # At the largest sum possible K'' vanishes, and the tail is Chernoff's bound.
    width = np.maximum(tilt * np.sqrt(curvature), root.clip(0, 0.4))
    low, high = np.maximum(root + np.log(width / root) / root, root * 0.25)
    share = (size - slope[0]) / (slope[1] - slope[0]).clip(1e-12, np.inf)
    between = low + share.clip(0, 1) * (high - low)
    return between * (size / slope[0].clip(1e-12, np.inf)).clip(0, 1)


def _cumulants(genes: Floats) -> Floats:
    """Samples x (k, k' and k'') x sign x product, of the standardised genes and their negatives."""
    # One pass counts a bin's genes, in the real part, and sums them, in the imaginary one.
    bins, entries = np.zeros((len(genes), _BINS), complex), np.ones(genes.shape[1], complex)
    lowest = np.empty(len(genes))
    for at, row in enumerate(genes):
        lowest[at], entries.imag = row.min(), row
        place = row - lowest[at]
        place *= (_BINS - 1) / (row.max() - lowest[at])
        np.add.at(bins[at], place.astype(np.intp), entries)
    share, level = bins.real.copy(), bins.imag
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
    np.exp(tilted.clip(-300, 0, out=tilted), out=tilted)
    moments = share[:, None, :, None] * np.stack([np.ones_like(below), below, below**2], axis=3)
    total, first, second = np.moveaxis(tilted @ moments, 3, 0)
    mean = first / total
    spread = np.maximum(second / total - mean**2, 0)
    return np.stack([np.log(total) + _PRODUCTS * top, mean + top, spread], axis=1)
