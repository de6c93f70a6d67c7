"""The kernel's two steps, over the strengths and over the activities, each in place.

Every step solves its normal equations G x = b as (G + D) x = b + D x_old, where D is `damping`
times the diagonal of G. That cannot raise the objective, moves no minimum, and leaves undetermined
directions as they were.

Activities are `padded`, as the values are.
"""

import numpy as np

from nca_core.arrays import Bools, Floats, Ints
from nca_core.compiled import compiled
from nca_core.solvers.lanes import LANES, dot, load, spread, store
from nca_core.solvers.linear import TINY, descend_in_box, relax_shared, solve_each, solve_shared
from nca_core.solvers.objective import Indices, Loss, Observed, whole_lanes

PASSES, FINAL_PASSES = 50, 2000
"""The most passes of a descent within bounds: in a sweep, and for a step that stands alone."""
CROWDED = 24
"""Genes with more regulators are too few of a size to fill the lanes, and are solved singly."""
MOST_ELIMINATED, RELAXATIONS = 32, 2
"""With more regulators a sample than this, elimination costs many times those few passes."""


@compiled
def update_strengths(
    data: Observed,
    loss: Loss,
    activities: Floats,
    weights: Floats,
    strengths: Floats,
    damping: float,
) -> None:
    """One small solve a gene, on a slice of P diag(weights) P^T; a lane for each of eight genes."""
    values, missing, has_gaps = data.values, data.missing, data.gene_has_gaps
    gene, regulator, slots = data.edges.gene, data.edges.regulator, data.edges.slots
    batch_start, width, gaps = data.edges.batch_start, values.shape[1], data.sample_has_gaps.any()
    pull, anchor, low, high = loss.pull, loss.anchor, loss.strength_low, loss.strength_high
    weighted = np.empty_like(activities)
    for r in range(len(activities)):
        for k in range(0, width, LANES):
            store(weighted, (r, k), load(activities, (r, k)) * load(weights, (k,)))
    gram = np.empty((len(activities), len(activities)))
    held, diagonal = np.empty(len(gram)), np.empty(len(gram))
    for r in range(len(gram)):
        for other in range(r + 1):
            gram[r, other] = dot(weighted, r, activities, other)
        held[r] = damping * gram[r, r] + TINY
        diagonal[r] = (1 + loss.ridge) * gram[r, r] + held[r]
    right = np.empty(len(gene))
    for e in range(len(gene)):
        r = regulator[e]
        right[e] = dot(values, gene[e], weighted, r) + held[r] * strengths[e]

    systems = np.empty((0, 0, LANES))
    for batch in range(len(batch_start) - 1):
        top = np.uint64(batch_start[batch])
        size = np.uint64(batch_start[batch + 1]) - top
        if size == 1 and not (gaps or loss.bounded):
            for lane in range(LANES):
                e = slots[top, lane]
                strengths[e] = (right[e] + pull[e] * anchor[e]) / (diagonal[regulator[e]] + pull[e])
            continue
        if size > CROWDED and not loss.bounded:
            for lane in range(LANES):
                own = slice(np.int64(slots[top, lane]), np.int64(slots[top, lane] + size))
                if lane == 0 or slots[top, lane] != slots[top, lane - 1]:
                    gap = missing[gene[slots[top, lane]]]
                    given = (regulator[own], right[own], pull[own], anchor[own], gap)
                    _solve_gene(gram, diagonal, weighted, activities, *given, strengths[own])
            continue
        if len(systems) != size + 1:
            systems = np.ones((np.int64(size) + 1, np.int64(size) + 1, LANES))
        for i in range(size):
            for lane in range(LANES):
                e = slots[top + i, lane]
                systems[size, i, lane] = right[e] + pull[e] * anchor[e]
                systems[i, i, lane] = diagonal[regulator[e]] + pull[e]
            for j in range(i):
                for lane in range(LANES):
                    e, f = slots[top + i, lane], slots[top + j, lane]
                    systems[i, j, lane] = gram[regulator[e], regulator[f]]
        for lane in range(LANES if gaps else 0):
            g = gene[slots[top, lane]]
            for k in range(missing.shape[1] if has_gaps[g] else 0):
                if missing[g, k]:
                    for i in range(size):
                        share = weighted[regulator[slots[top + i, lane]], k]
                        for j in range(i + np.uint64(1)):
                            other = regulator[slots[top + j, lane]]
                            systems[i, j, lane] -= share * activities[other, k]
        if loss.bounded:
            for lane in range(LANES):
                own = slice(np.int64(slots[top, lane]), np.int64(slots[top, lane] + size))
                descend_in_box(systems, lane, strengths[own], low[own], high[own], PASSES)
        else:
            solve_each(systems)
        for i in range(size):
            for lane in range(LANES):
                strengths[slots[top + i, lane]] = systems[size, i, lane]


@compiled
def _solve_gene(
    gram: Floats,
    diagonal: Floats,
    weighted: Floats,
    activities: Floats,
    regulators: Indices,
    right: Floats,
    pull: Floats,
    anchor: Floats,
    missing: Bools,
    strengths: Floats,
) -> None:
    size, first = len(regulators), whole_lanes(len(regulators))
    system = np.zeros((size, first + LANES))
    for i, r in enumerate(regulators):
        for j in range(i + 1, size):
            system[i, j] = gram[regulators[j], r]
        system[i, i], system[i, first] = diagonal[r] + pull[i], right[i] + pull[i] * anchor[i]
        for k in range(len(missing)):
            for j in range(i, size if missing[k] else i):
                system[i, j] -= weighted[r, k] * activities[regulators[j], k]
    solve_shared(system, first)
    for i in range(size):
        strengths[i] = system[i, first]


@compiled
def normal_equations(data: Observed, strengths: Floats) -> Floats:
    """The upper triangle of A^T A, padded, and beside it A^T E."""
    gene, regulator, start, by_regulator, regulator_start, by_degree, _, _ = data.edges
    values, n_regulators = data.values, len(regulator_start) - 1
    first, width = whole_lanes(n_regulators), values.shape[1]
    system = np.zeros((n_regulators, first + width))
    for r in range(n_regulators):
        square, cross = 0.0, spread(0.0)
        for at in range(np.uint64(regulator_start[r]), np.uint64(regulator_start[r + 1])):
            strength, g = strengths[by_regulator[at]], gene[by_regulator[at]]
            square += strength**2
            if width == LANES:
                cross = cross + spread(strength) * load(values, (g, 0))
        system[r, r] = square
        store(system, (r, first), cross)
    # Longer rows go by gene, and backwards, to find the strength step's last ones in the cache.
    for e in range(len(gene) - 1 if width > LANES else -1, -1, -1):
        g, r, factor = gene[e], regulator[e], spread(strengths[e])
        for k in range(0, width, LANES):
            more = factor * load(values, (g, k))
            store(system, (r, first + k), load(system, (r, first + k)) + more)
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
    """Samples without gaps or constraints share one system, and the others have their own.

    Returns each sample's squared residual where that comes for free, or else NaN.
    """
    (n_regulators, width), n_samples = activities.shape, len(data.sample_totals)
    system, first = normal_equations(data, strengths), whole_lanes(n_regulators)
    rough = loss.rough and not final
    if rough:
        _fill_gaps(data, strengths, activities, system[:, first:])
    special = data.sample_has_gaps & (not rough) | loss.bounded
    added, reach = np.empty(n_regulators), np.empty_like(activities)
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
    relaxed = rough and n_regulators > MOST_ELIMINATED * width
    if relaxed:
        relax_shared(system, first, activities, RELAXATIONS)
    elif len(samples) < n_samples:
        solve_shared(system, first)
    for r in range(n_regulators):
        for k in range(0, width, LANES):
            best = load(system, (r, first + k))
            explained = best * (load(reach, (r, k)) + spread(added[r]) * best)
            store(squares, (k,), load(squares, (k,)) - explained)
            store(activities, (r, k), best)
    for k in range(n_samples):
        squares[k] += data.sample_totals[k]
        inexact = relaxed or special[k] or data.sample_has_gaps[k]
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
                    systems[r, :r, lane], systems[r:, r, lane], systems[r, r, lane] = 0.0, 0.0, 1.0
            if loss.bounded:
                descend_in_box(systems, lane, activities[:, k].copy(), low, high, passes)
        if not loss.bounded:
            solve_each(systems)
        for lane, k in enumerate(batch):
            for r in range(size):
                activities[r, k] = systems[size, r, lane]
