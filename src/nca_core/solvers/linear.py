"""Compiled solvers of the kernel's normal equations, which are symmetric and positive definite."""

import numpy as np

from nca_core.arrays import Floats
from nca_core.compiled import compiled
from nca_core.solvers.lanes import LANES, load, spread, store

TINY = 1e-200
LEAST_PIVOT = 1e-15
"""Rounding can leave a pivot below this share of its diagonal entry, or negative."""
PASSES, FINAL_PASSES = 50, 2000
"""The most passes of a descent within bounds: in a sweep, and for a step that stands alone."""
LARGE = 300
"""A larger matrix outgrows the cache, and is factored faster by LAPACK, which works in blocks."""


@compiled
def solve_each(systems: Floats) -> None:
    """Solve one system in each lane, by L D L^T.

    `systems` is (n + 1) x (n + 1) x LANES. It holds each matrix's lower triangle, and below it the
    right-hand side as a last row, which the solution replaces.
    """
    size = len(systems) - 1
    for i in range(size + 1):
        for j in range(i):
            entry = load(systems, (i, j, 0))
            for k in range(j):
                entry = entry - load(systems, (i, k, 0)) * load(systems, (j, k, 0))
            store(systems, (i, j, 0), entry)
        diagonal = pivot = load(systems, (i, i, 0))
        for j in range(i):
            entry = load(systems, (i, j, 0))
            factor = entry * load(systems, (j, j, 0))
            store(systems, (i, j, 0), factor)
            pivot = pivot - factor * entry
        if i < size:
            least = max(spread(LEAST_PIVOT) * diagonal, spread(TINY))
            store(systems, (i, i, 0), spread(1.0) / max(pivot, least))
    for i in range(size - 1, 0, -1):
        known = load(systems, (size, i, 0))
        for j in range(i):
            rest = load(systems, (size, j, 0)) - load(systems, (i, j, 0)) * known
            store(systems, (size, j, 0), rest)


@compiled
def leave_out(systems: Floats, lane: int, unknown: int) -> None:
    """Hold one unknown of one lane at zero."""
    for other in range(len(systems)):
        systems[max(other, unknown), min(other, unknown), lane] = other == unknown


@compiled
def descend_in_box(
    systems: Floats, lane: int, x: Floats, low: Floats, high: Floats, passes: int
) -> None:
    """As `solve_each` for one lane, within bounds, by coordinate descent that starts from x."""
    size = len(x)
    for i in range(size):
        systems[size, i, lane], systems[i, size, lane] = x[i], systems[size, i, lane]
    for _ in range(passes):
        moved = 0.0
        for i in range(size):
            slope, now = systems[i, size, lane], systems[size, i, lane]
            for j in range(size):
                slope -= systems[max(i, j), min(i, j), lane] * systems[size, j, lane]
            best = min(max(now + slope / systems[i, i, lane], low[i]), high[i])
            moved = max(moved, abs(best - now) - 1e-12 * abs(best))
            systems[size, i, lane] = best
        if moved <= 0.0:
            return


@compiled
def solve_shared(system: Floats, first: int) -> None:
    """Solve one matrix for many right-hand sides, by elimination that skips its zeros.

    `system` holds the matrix's upper triangle, and from column `first` on the right-hand sides,
    which the solutions replace. `first` and the number of columns are multiples of LANES.
    """
    size, last = len(system), system.shape[1] - LANES
    inverse, factors, rows = np.empty(size), np.empty(size), np.empty(size, np.uint64)
    factored = size > LARGE and _factor(system)
    for step in range(2 * size):
        forward, count = step < size, 0
        i = step if forward else 2 * size - 1 - step
        for j in range(i) if forward else range(i + 1, size):
            factors[count] = system[j, i] * inverse[j] if forward else system[i, j]
            rows[count], count = j, count + (factors[count] != 0.0)
        diagonal, scale = system[i, i], spread(1.0 if forward else inverse[i])
        for k in range(i - i % LANES if forward and not factored else first, last + 1, 3 * LANES):
            m, n = min(k + LANES, last), min(k + 2 * LANES, last)
            one, two, three = load(system, (i, k)), load(system, (i, m)), load(system, (i, n))
            for at in range(count):  # Three sums, so that none waits for the last product.
                factor, row = spread(factors[at]), rows[at]
                one = one - factor * load(system, (row, k))
                two = two - factor * load(system, (row, m))
                three = three - factor * load(system, (row, n))
            store(system, (i, k), one * scale)
            store(system, (i, m), two * scale)
            store(system, (i, n), three * scale)
        if forward:
            inverse[i] = 1 / max(system[i, i], LEAST_PIVOT * diagonal, TINY)


@compiled
def _factor(system: Floats) -> bool:
    """Leave the triangle as elimination would, unless rounding makes a pivot negative."""
    size = len(system)
    try:
        lower = np.linalg.cholesky(system[:, :size].T)
    except Exception:
        return False
    for i in range(size):
        for j in range(i, size):
            system[i, j] = lower[j, i] * lower[i, i]
    return True
