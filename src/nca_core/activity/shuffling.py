"""The tail of a weighted sum of genes drawn at random, without drawing any.

Gene statistics have long tails, so a regulator with a few heavy targets reaches a large sum by
chance far more often than the normal law says. The saddlepoint approximation gives the true rate.
With k the cumulant function of one gene, a sum has K(u) = sum_j k(u w_j). At the u where K' is the
observed sum, its normal deviate is r + log(v / r) / r, with r^2 = 2 (u K' - K) and v^2 = u^2 K''
(Barndorff-Nielsen's r*). Weights and u lie on one geometric grid, and so do their products.
"""

import numpy as np
from scipy import sparse

from nca_core.arrays import Floats

_RATIO, _WEIGHTS, _TILTS, _BINS = 1.25, 28, 28, 128
_SIZES = _RATIO ** -np.arange(_WEIGHTS)
_TILT = 0.5 * _RATIO ** np.arange(_TILTS)
_PRODUCTS = 0.5 * _RATIO ** np.arange(1 - _WEIGHTS, _TILTS)
_PLACE = np.arange(_TILTS) - np.arange(_WEIGHTS)[:, None] + _WEIGHTS - 1


def weight_counts(weights: sparse.csr_array) -> Floats:
    """Regulators x sign x size: how many of its weights, at unit length, are near each size."""
    regulator, count = weights.indices, weights.shape[1]
    squares = weights.data**2
    squares /= np.bincount(regulator, squares, count)[regulator]
    size = np.rint(np.log(squares + 1e-300) / (-2 * np.log(_RATIO))).clip(0, _WEIGHTS - 1)
    place = (2 * regulator + (weights.data < 0)) * _WEIGHTS + size.astype(np.int64)
    return np.bincount(place, squares, count * 2 * _WEIGHTS).reshape(count, 2, _WEIGHTS) / _SIZES**2


def normal_deviates(sums: Floats, counts: Floats, genes: Floats) -> Floats:
    """For each regulator's sum, in its standard deviations, the z with the same tail."""
    tables = _cumulants(genes)[:, :, _PLACE] * _SIZES[:, None] ** np.arange(3)[:, None, None, None]
    # The lower tail of a sum is the upper tail of the sum with its weights negated.
    counts = np.where(sums[:, None, None] < 0, counts[:, ::-1], counts).reshape(len(sums), -1)
    value, slope, curvature = counts @ tables.reshape(3, 2 * _WEIGHTS, _TILTS)
    size, rows = np.abs(sums), np.arange(len(sums))[:, None]
    around = (slope < size[:, None]).sum(axis=1).clip(1, _TILTS - 1)[:, None] + [-1, 0]
    value, slope, curvature = (each[rows, around] for each in (value, slope, curvature))
    root = np.sqrt(np.maximum(2 * (_TILT[around] * slope - value), 1e-12))
    # At the largest sum possible K'' vanishes, and the tail is Chernoff's bound.
    width = np.maximum(_TILT[around] * np.sqrt(curvature), np.minimum(root, 0.4))
    deviate = np.maximum(root + np.log(width / root) / root, root / 4)
    step = np.maximum(slope[:, 1] - slope[:, 0], 1e-12)
    between = deviate[:, 0] + ((size - slope[:, 0]) / step).clip(0, 1) * np.diff(deviate)[:, 0]
    return np.sign(sums) * between * np.minimum(size / np.maximum(slope[:, 0], 1e-12), 1)


def _cumulants(genes: Floats) -> Floats:
    """k, k' and k'' x sign x product, of the standardised genes and of their negatives."""
    place = ((genes - genes.min()) * ((_BINS - 1) / np.ptp(genes))).astype(np.int64)
    number = np.bincount(place)
    share = number[number > 0] / len(genes)
    level = np.bincount(place, genes)[number > 0] / number[number > 0]
    level -= share @ level
    level = np.array([level, -level])[:, None] / np.sqrt(share @ level**2)
    top = level.max(axis=2)
    tilted = share * np.exp(_PRODUCTS[:, None] * (level - top[:, :, None]))
    total = tilted.sum(axis=2)
    mean = (tilted * level).sum(axis=2) / total
    spread = (tilted * (level - mean[:, :, None]) ** 2).sum(axis=2) / total
    return np.array([np.log(total) + _PRODUCTS * top, mean, spread])
