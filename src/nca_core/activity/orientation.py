"""Fixing the scale and the sign that E = AP leaves free for each regulator."""

import numpy as np

from nca_core.arrays import Floats
from nca_core.network.pattern import Pattern
from nca_core.solvers.options import Bounds, interval
from nca_core.solvers.solution import Solution


def standardise(
    solution: Solution,
    pattern: Pattern,
    strength_bounds: Bounds | None = None,
    activity_bounds: Bounds | None = None,
) -> None:
    """Scale strengths to unit root mean square and turn them to the prior's signs, in place.

    A regulator without signs is turned to activate on the whole. One that the change would carry
    outside its bounds is only scaled or, failing that, left as it is.
    """
    strengths, activities = solution.strengths, solution.activities
    size = pattern.root_mean_squares(strengths)
    size[size == 0] = 1.0
    factor = np.ones_like(size)
    for wanted in (size, size * pattern.orientation(strengths)):
        stray = _outside(strengths / wanted[pattern.regulator], strength_bounds)
        allowed = pattern.regulator_sums(stray) == 0
        allowed &= ~_outside(activities * wanted[:, None], activity_bounds).any(axis=1)
        factor[allowed] = wanted[allowed]
    solution.strengths = strengths / factor[pattern.regulator]
    solution.activities = activities * factor[:, None]


def _outside(values: Floats, bounds: Bounds | None) -> Floats:
    low, high = interval(bounds)
    return ((values < low) | (values > high)).astype(float)
