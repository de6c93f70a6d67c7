"""The kernel's step over the activities, in place.

It solves the normal equations G x = b as (G + D) x = b + D x_old, where D is `damping` times the
diagonal of G. That cannot raise the objective, moves no minimum, and leaves undetermined directions
as they were.

Activities are `padded`, as the values are.
"""

import numpy as np

from nca_core.arrays import Bools, Floats, Ints
from nca_core.compiled import compiled
from nca_core.solvers.lanes import LANES, load, spread, store
from nca_core.solvers.linear import (
    FINAL_PASSES,
    PASSES,
    TINY,
    descend_in_box,
    leave_out,
    solve_each,
    solve_shared,
)
from nca_core.solvers.objective import Loss, Observed, aligned, padded, whole_lanes

MOST_ELIMINATED, RELAXATIONS = 32, 2
"""With more regulators a sample than this, elimination costs many times those few passes."""
CACHED_VALUES = 100_000
"""The genes are taken in blocks of this many values, which stay in the processor's cache."""


@compiled
def normal_equations(data: Observed, strengths: Floats) -> Floats:
    """The upper triangle of A^T A, padded, and beside it A^T E."""
    gene, regulator, start, by_regulator, regulator_start, by_degree, _, _ = data.edges
    values, n_regulators = data.values, len(regulator_start) - 1
    first, width = whole_lanes(n_regulators), values.shape[1]
    system, done = aligned(n_regulators, first + width), regulator_start.copy()
    block = CACHED_VALUES // width + 1
    for limit in range(block, len(values) + block, block):
        for r in range(n_regulators):
            begin, end = np.uint64(done[r]), np.uint64(regulator_start[r + 1])
            if limit < len(values):
                while done[r] < end and gene[by_regulator[done[r]]] < limit:
                    done[r] += 1
                end = np.uint64(done[r])
            square = 0.0
            for k in range(0, width if end > begin else 0, 3 * LANES):
                m, n = min(k + LANES, width - LANES), min(k + 2 * LANES, width - LANES)
                one, two = load(system, (r, first + k)), load(system, (r, first + m))
                three, square = load(system, (r, first + n)), 0.0
                for at in range(begin, end):
                    strength, g = strengths[by_regulator[at]], gene[by_regulator[at]]
                    square += strength * strength
                    one = one + spread(strength) * load(values, (g, k))
                    two = two + spread(strength) * load(values, (g, m))
                    three = three + spread(strength) * load(values, (g, n))
                store(system, (r, first + k), one)
                store(system, (r, first + m), two)
                store(system, (r, first + n), three)
            system[r, r] += square
    for crowded in by_degree[::-1]:
        begin, end = np.uint64(start[crowded]), np.uint64(start[crowded + 1])
        if end - begin < 2:
            break
        for one in range(begin, end - np.uint64(1)):
            for other in range(one + np.uint64(1), end):
                system[regulator[one], regulator[other]] += strengths[one] * strengths[other]
    return system


@compiled
def update_activities(
    data: Observed, loss: Loss, strengths: Floats, activities: Floats, damping: float, final: bool
) -> Floats:
    """Returns each sample's squared residual where that comes for free, or else NaN."""
    if (
        final
        or not loss.rough
        or loss.bounded
        or len(activities) <= MOST_ELIMINATED * activities.shape[1]
    ):
        return _eliminate(data, loss, strengths, activities, damping, final)
    if not loss.fixed_zeros.any():
        return _relax(data, loss, strengths, activities, damping)
    exact = padded(activities)
    _eliminate(data, loss, strengths, exact, damping, final)
    squares = _relax(data, loss, strengths, activities, damping)
    for k in range(loss.fixed_zeros.shape[1]):
        for r in range(len(exact) if loss.fixed_zeros[:, k].any() else 0):
            activities[r, k], squares[k] = exact[r, k], np.nan
    return squares


@compiled
def _relax(
    data: Observed, loss: Loss, strengths: Floats, activities: Floats, damping: float
) -> Floats:
    """Some Gauss-Seidel passes, with each gap at its fitted value.

    They work on the residuals, and so cost a few products an edge, without A^T A.
    """
    gene, regulator, _, order, start, _, _, _ = data.edges
    residuals, old, missing = padded(data.values), padded(activities), data.missing
    width, squares = old.shape[1], np.zeros(old.shape[1])
    for e in range(len(gene)):
        for k in range(0, width, LANES):
            fitted = spread(strengths[e]) * load(old, (regulator[e], k))
            store(residuals, (gene[e], k), load(residuals, (gene[e], k)) - fitted)
    _clear_gaps(residuals, missing)
    targets, ordered = np.empty_like(gene), np.empty_like(strengths)
    for at, e in enumerate(order):
        targets[at], ordered[at] = gene[e], strengths[e]
    for _ in range(RELAXATIONS):
        for r in range(len(old)):
            own = range(np.uint64(start[r]), np.uint64(start[r + 1]))
            for k in range(0, width, LANES):
                square, slope, now = 0.0, spread(0.0), load(activities, (r, k))
                for at in own:
                    square += ordered[at] * ordered[at]
                    slope = slope + spread(ordered[at]) * load(residuals, (targets[at], k))
                held, penalty = damping * square + TINY, loss.ridge * square + loss.shrink[r]
                slope = slope + spread(held) * (load(old, (r, k)) - now) - spread(penalty) * now
                step = slope / spread(square + held + penalty)
                store(activities, (r, k), now + step)
                for at in own:
                    left = load(residuals, (targets[at], k)) - spread(ordered[at]) * step
                    store(residuals, (targets[at], k), left)
    _clear_gaps(residuals, missing)
    for g in range(len(residuals)):
        for k in range(0, width, LANES):
            left = load(residuals, (g, k))
            store(squares, (k,), load(squares, (k,)) + left * left)
    return squares


@compiled
def _clear_gaps(residuals: Floats, missing: Bools) -> None:
    for g in range(len(residuals)):
        for k in range(missing.shape[1]):
            residuals[g, k] *= not missing[g, k]


@compiled
def _eliminate(
    data: Observed, loss: Loss, strengths: Floats, activities: Floats, damping: float, final: bool
) -> Floats:
    """Samples without gaps or constraints share one system, and the others have their own."""
    (n_regulators, width), n_samples = activities.shape, len(data.sample_totals)
    system, first = normal_equations(data, strengths), whole_lanes(n_regulators)
    rough = loss.rough and not final
    if rough:
        _fill_gaps(data, strengths, activities, system[:, first:])
    special = data.sample_has_gaps & (not rough) | loss.bounded
    added, reach = np.empty(n_regulators), aligned(n_regulators, width)
    for r in range(n_regulators):
        held = damping * system[r, r] + TINY
        added[r] = held + loss.ridge * system[r, r] + loss.shrink[r]
        system[r, r] += added[r]
        for k in range(0, width, LANES):
            cross, carried = load(system, (r, first + k)), spread(held) * load(activities, (r, k))
            store(system, (r, first + k), cross + carried)
            store(reach, (r, k), cross - carried)
        for k in range(n_samples):
            special[k] |= loss.fixed_zeros[r, k]
    samples, apart = np.flatnonzero(special), activities
    if len(samples):
        apart = activities.copy()
        _solve_samples(data, loss, strengths, system, samples, apart, final)
    squares = np.zeros(width)
    if len(samples) < n_samples:
        solve_shared(system, first)
    for r in range(n_regulators):
        for k in range(0, width, LANES):
            best = load(system, (r, first + k))
            explained = best * (load(reach, (r, k)) + spread(added[r]) * best)
            store(squares, (k,), load(squares, (k,)) - explained)
            store(activities, (r, k), best)
    for k in range(n_samples):
        squares[k] += data.sample_totals[k]
        inexact = special[k] or data.sample_has_gaps[k]
        if inexact or squares[k] < 1e-4 * data.sample_totals[k]:
            squares[k] = np.nan
    for sample in samples:
        for r in range(n_regulators):
            activities[r, sample] = apart[r, sample]
    return squares


@compiled
def _fill_gaps(data: Observed, strengths: Floats, activities: Floats, cross: Floats) -> None:
    missing, regulator, start = data.missing, data.edges.regulator, data.edges.gene_start
    for g in np.flatnonzero(data.gene_has_gaps):
        for k in range(missing.shape[1]):
            if missing[g, k]:
                fitted = 0.0
                for e in range(start[g], start[g + 1]):
                    fitted += strengths[e] * activities[regulator[e], k]
                for e in range(start[g], start[g + 1]):
                    cross[regulator[e], k] += strengths[e] * fitted


@compiled
def _solve_samples(
    data: Observed,
    loss: Loss,
    strengths: Floats,
    shared: Floats,
    samples: Ints,
    activities: Floats,
    final: bool,
) -> None:
    """The activities of samples whose gaps and constraints change the shared system."""
    regulator, start, size = data.edges.regulator, data.edges.gene_start, len(shared)
    masked = data.missing[:0] if loss.rough and not final else data.missing
    passes = FINAL_PASSES if final else PASSES
    low, high = np.full(size, loss.activity_low), np.full(size, loss.activity_high)
    systems = np.ones((size + 1, size + 1, LANES))
    for done in range(0, len(samples), LANES):
        batch = samples[done : done + LANES]
        for i in range(size):
            for j in range(i + 1):
                store(systems, (i, j, 0), spread(shared[j, i]))
        for lane, k in enumerate(batch):
            for g in range(len(masked)):
                for e in range(start[g], start[g + 1] if masked[g, k] else start[g]):
                    for f in range(start[g], e + 1):
                        systems[regulator[e], regulator[f], lane] -= strengths[e] * strengths[f]
            for r in range(size):
                systems[size, r, lane] = shared[r, whole_lanes(size) + k]
                if loss.fixed_zeros[r, k]:
                    leave_out(systems, lane, r)
            if loss.bounded:
                descend_in_box(systems, lane, activities[:, k].copy(), low, high, passes)
        if not loss.bounded:
            solve_each(systems)
        for lane, k in enumerate(batch):
            for r in range(size):
                activities[r, k] = systems[size, r, lane]
