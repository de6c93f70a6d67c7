"""Compiled solvers of the kernel's normal equations, which are symmetric and positive definite."""

import numpy as np

from nca_core.arrays import Floats
from nca_core.compiled import compiled
from nca_core.solvers.lanes import LANES, load, spread, store

TINY = 1e-200
LEAST_PIVOT = 1e-15
"""Rounding can leave a pivot below this share of its diagonal entry, or negative."""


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
    size = len(system)
    inverse, factors, rows = np.empty(size), np.empty(size + 3), np.zeros(size + 3, np.uint64)
    for step in range(2 * size):
        forward, count = step < size, 0
        i = step if forward else 2 * size - 1 - step
        for j in range(i) if forward else range(i + 1, size):
            factors[count] = system[j, i] * inverse[j] if forward else system[i, j]
            rows[count], count = j, count + (factors[count] != 0.0)
        for n in range(count, count + 3):
            factors[n], rows[n] = 0.0, i
        diagonal, scale = system[i, i], spread(1.0 if forward else inverse[i])
        for at in range(i - i % LANES if forward else first, system.shape[1], LANES):
            one, two, three = load(system, (i, at)), spread(0.0), spread(0.0)
            for n in range(0, count, 3):  # Three sums, so that none waits for the last product.
                one = one - spread(factors[n]) * load(system, (rows[n], at))
                two = two - spread(factors[n + 1]) * load(system, (rows[n + 1], at))
                three = three - spread(factors[n + 2]) * load(system, (rows[n + 2], at))
            store(system, (i, at), (one + two + three) * scale)
        if forward:
            inverse[i] = 1 / max(system[i, i], LEAST_PIVOT * diagonal, TINY)


@compiled
def relax_shared(system: Floats, first: int, x: Floats, passes: int) -> None:
    """As `solve_shared`, but only some Gauss-Seidel passes towards the solutions, from x."""
    for k in range(0, x.shape[1], LANES):
        now, earlier = x[:, k : k + LANES].copy(), np.empty((len(x), LANES))
        for _ in range(passes):
            earlier[:] = 0.0
            for i in range(len(x)):
                rest = load(system, (i, first + k)) - load(earlier, (i, 0))
                for j in range(i + 1, len(x)):
                    rest = rest - spread(system[i, j]) * load(now, (j, 0))
                best = rest * spread(1 / system[i, i])
                store(now, (i, 0), best)
                for j in range(i + 1, len(x)):
                    store(earlier, (j, 0), load(earlier, (j, 0)) + spread(system[i, j]) * best)
        for i in range(len(x)):
            store(system, (i, first + k), load(now, (i, 0)))
