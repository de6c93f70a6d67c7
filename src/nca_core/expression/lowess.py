"""Robust locally weighted regression (Cleveland 1979, J Am Stat Assoc 74:829), in linear time."""

import numpy as np

from nca_core.arrays import Floats, Ints

_BINS = 2000
_ANCHOR_GAP = 0.01
_ROBUST_ROUNDS = 3


class Lowess:
    """A smoother for any number of responses y over one ascending x.

    A line is fitted at anchors about 1% of x's range apart, to the nearest `span` of the points
    under tricube weights, and the fits are interpolated. Three more rounds give outliers less
    weight. Points are summed in narrow bins of x first, so that a round costs a few passes over y
    instead of one pass for each anchor.
    """

    def __init__(self, x: Floats, span: float) -> None:
        self._x = x
        self._range = (x[-1] - x[0]) or 1.0
        self._anchors = x[_anchor_positions(x, _ANCHOR_GAP * self._range)]
        edges = x[0] + self._range * np.arange(_BINS) / _BINS
        self._bin_starts = np.unique(np.searchsorted(x, edges).clip(max=len(x) - 1))
        centres = self._bin_sums(x) / np.diff(self._bin_starts, append=len(x))
        self._powers = (centres - x[0]) ** np.arange(3)[:, None]
        radius = _window_radius(x, self._anchors, max(2, min(len(x), int(span * len(x) + 1e-7))))
        self._kernel = _tricube(centres, self._anchors, np.maximum(radius, self._range / _BINS))

    def smooth(self, y: Floats) -> Floats:
        fitted = self._fit(y, np.ones(len(y)))
        for _ in range(_ROBUST_ROUNDS):
            residual = np.abs(y - fitted)
            limit = 6 * _median(residual)
            if limit <= 1e-7 * residual.mean():
                break
            closeness = np.maximum(1 - (residual / limit) ** 2, 0)
            fitted = self._fit(y, closeness * closeness)
        return fitted

    def _bin_sums(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self._bin_starts)

    def _fit(self, y: Floats, weight: Floats) -> Floats:
        """Weighted least squares at each anchor, from the sums of w, wx, wx^2, wy and wxy."""
        terms = [
            self._powers * self._bin_sums(weight),
            self._powers[:2] * self._bin_sums(weight * y),
        ]
        total, *sums = np.vstack(terms) @ self._kernel.T
        mean_x, mean_xx, mean_y, mean_xy = np.array(sums) / np.where(total > 0, total, 1)
        spread = mean_xx - mean_x**2
        # Where the window's points nearly coincide, a slope would be noise.
        slope = (mean_xy - mean_x * mean_y) / np.where(
            spread > 1e-6 * self._range**2, spread, np.inf
        )
        level = mean_y + slope * (self._anchors - self._x[0] - mean_x)
        return np.interp(self._x, self._anchors, level)


def _anchor_positions(x: Floats, gap: float) -> Ints:
    """From each anchor, the next is the last point within `gap`, or else the next larger one."""
    positions = [0]
    while (here := x[positions[-1]]) < x[-1]:
        positions.append(
            max(x.searchsorted(here, "right"), x.searchsorted(here + gap, "right") - 1)
        )
    return np.array(positions)


def _tricube(x: Floats, anchors: Floats, radius: Floats) -> Floats:
    """Anchors x points: (1 - d^3)^3, where d is the distance in radii, at most 1."""
    distance = np.abs(x - anchors[:, None])
    distance *= 1 / radius[:, None]
    np.minimum(distance, 1, out=distance)
    weight = distance * distance
    weight *= distance
    nearness = np.subtract(1, weight, out=distance)
    np.multiply(nearness, nearness, out=weight)
    weight *= nearness
    return weight


def _window_radius(x: Floats, anchors: Floats, size: int) -> Floats:
    """The distance from each anchor to the farthest of its `size` nearest points."""
    first = np.searchsorted(x[:-size] + x[size:], 2 * anchors)
    return np.maximum(anchors - x[first], x[first + size - 1] - anchors)


def _median(values: Floats) -> float:
    """As numpy.median, with one partition instead of its three."""
    middle = len(values) // 2
    parted = np.partition(values, middle)
    return parted[middle] if len(values) % 2 else (parted[:middle].max() + parted[middle]) / 2
