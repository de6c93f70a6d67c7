"""The kernel's step over the strengths, in place: one small solve a gene, eight genes at a time.

A gene's normal equations are (P W P^T + D) a = P W e + c. P holds its regulators' activities, W the
samples' weights (zero at a gap), and the diagonal D and the vector c its penalties. These include
`damping` times the diagonal of P W P^T, as a pull to the old strengths. That cannot raise the
objective, moves no minimum, and leaves undetermined directions as they were.

Activities are `padded`, as the values are.
"""

import numpy as np

from nca_core.arrays import Bools, Floats
from nca_core.compiled import compiled
from nca_core.solvers.lanes import EACH, LANES, dots, load, pick, place, spread, store
from nca_core.solvers.linear import (
    PASSES,
    TINY,
    descend_in_box,
    leave_out,
    solve_each,
    solve_shared,
)
from nca_core.solvers.objective import Indices, Loss, Observed, aligned, whole_lanes

CROWDED = 24
"""Genes with more regulators are too few of a size to fill the lanes, and are solved singly."""


@compiled
def update_strengths(
    data: Observed,
    loss: Loss,
    activities: Floats,
    weights: Floats,
    strengths: Floats,
    damping: float,
) -> None:
    values, missing, has_gaps = data.values, data.missing, data.gene_has_gaps
    gene, regulator, slots = data.edges.gene, data.edges.regulator, data.edges.slots
    batch_start, n_samples = data.edges.batch_start, missing.shape[1]
    gaps = data.sample_has_gaps.any()
    pull, anchor, low, high = loss.pull, loss.anchor, loss.strength_low, loss.strength_high
    weighted, squares, gram = _products(activities, weights, len(gene))
    systems = np.empty((0, 0, LANES))
    for batch in range(len(batch_start) - 1):
        top = np.int64(batch_start[batch])
        size = np.int64(batch_start[batch + 1]) - top
        genes = pick(gene, (pick(slots, (top, EACH)),))
        # Beyond CROWDED, the solve by samples has to beat one that leaves no lane idle.
        if (
            loss.regularised
            and not loss.bounded
            and size > n_samples * (4 if size > CROWDED else 1)
        ):
            rows = slots[top : top + size]
            _solve_by_samples(data, loss, activities, weights, squares, rows, strengths, damping)
            continue
        singly = size > CROWDED and not loss.bounded
        if len(systems) != size + 1:
            systems = _systems(size)
        for i in range(size):
            edges = pick(slots, (top + i, EACH))
            own = pick(regulator, (edges,))
            square = pick(squares, (own,))
            held = spread(damping) * square + spread(TINY)
            right = dots(values, (genes, 0), weighted, (own, 0)) + held * pick(strengths, (edges,))
            diagonal = spread(1 + loss.ridge) * square + held
            if loss.regularised:
                right = right + pick(pull, (edges,)) * pick(anchor, (edges,))
                diagonal = diagonal + pick(pull, (edges,))
            store(systems, (size, i, 0), right)
            store(systems, (i, i, 0), diagonal)
            for j in range(0 if singly else i):
                others = pick(regulator, (pick(slots, (top + j, EACH)),))
                if len(gram):
                    store(systems, (i, j, 0), pick(gram, (own, others)))
                else:
                    store(systems, (i, j, 0), dots(weighted, (own, 0), activities, (others, 0)))
        if singly:
            for lane in range(LANES):
                mine = slice(np.int64(slots[top, lane]), np.int64(slots[top, lane]) + size)
                if lane == 0 or slots[top, lane] != slots[top, lane - 1]:
                    given = (regulator[mine], missing[genes[lane]], strengths[mine])
                    _solve_singly(systems, lane, gram, weighted, activities, *given)
            continue
        for lane in range(LANES if gaps else 0):
            g = gene[slots[top, lane]]
            for k in range(n_samples if has_gaps[g] else 0):
                if missing[g, k]:
                    for i in range(size):
                        share = weighted[regulator[slots[top + i, lane]], k]
                        for j in range(i + 1):
                            other = regulator[slots[top + j, lane]]
                            systems[i, j, lane] -= share * activities[other, k]
        if loss.bounded:
            for lane in range(LANES):
                mine = slice(np.int64(slots[top, lane]), np.int64(slots[top, lane]) + size)
                descend_in_box(systems, lane, strengths[mine], low[mine], high[mine], PASSES)
        elif size == 1:
            store(systems, (1, 0, 0), load(systems, (1, 0, 0)) / load(systems, (0, 0, 0)))
        else:
            solve_each(systems)
        for i in range(size):
            place(strengths, (pick(slots, (top + i, EACH)),), load(systems, (size, i, 0)))


@compiled
def _products(activities: Floats, weights: Floats, n_edges: int) -> tuple[Floats, Floats, Floats]:
    """P W, the diagonal of P W P^T, and its lower triangle unless that outweighs the network."""
    count, width = activities.shape
    weighted = aligned(count, width)
    for r in range(count):
        for k in range(0, width, LANES):
            store(weighted, (r, k), load(activities, (r, k)) * load(weights, (k,)))
    gram = aligned(count if count**2 <= 2 * LANES * n_edges else 0, count)
    squares, block = np.empty(whole_lanes(count)), np.empty(LANES, np.uint32)
    for first in range(0, count, LANES):
        for lane in range(LANES):
            block[lane] = min(first + lane, count - 1)
        own = pick(block, (EACH,))
        store(squares, (first,), dots(weighted, (own, 0), activities, (own, 0)))
        for r in range(first + 1, len(gram)):
            store(gram, (r, first), dots(weighted, (r, 0), activities, (own, 0)))
    return weighted, squares, gram


@compiled
def _systems(size: int) -> Floats:
    return aligned((size + 1) ** 2, LANES).reshape(size + 1, size + 1, LANES)


@compiled
def _solve_singly(
    systems: Floats,
    lane: int,
    gram: Floats,
    weighted: Floats,
    activities: Floats,
    regulators: Indices,
    missing: Bools,
    strengths: Floats,
) -> None:
    """One gene, whose diagonal and right-hand side are in that lane of `systems`."""
    size, first = len(regulators), whole_lanes(len(regulators))
    system, block = aligned(size, first + LANES), np.empty(LANES, np.uint32)
    for at in range(0, size, LANES):
        for n in range(LANES):
            block[n] = regulators[min(at + n, size - 1)]
        others = pick(block, (EACH,))
        for i in range(min(at + LANES, size)):
            if len(gram):
                store(system, (i, at), pick(gram, (others, regulators[i])))
            else:
                store(system, (i, at), dots(weighted, (regulators[i], 0), activities, (others, 0)))
    for i, r in enumerate(regulators):
        system[i, i], system[i, first] = systems[i, i, lane], systems[size, i, lane]
        for k in range(len(missing)):
            for j in range(i, size if missing[k] else i):
                system[i, j] -= weighted[r, k] * activities[regulators[j], k]
    solve_shared(system, first)
    for i in range(size):
        strengths[i] = system[i, first]


@compiled
def _solve_by_samples(
    data: Observed,
    loss: Loss,
    activities: Floats,
    weights: Floats,
    squares: Floats,
    slots: Indices,
    strengths: Floats,
    damping: float,
) -> None:
    """A batch of genes with more regulators than samples, by systems of the samples' size.

    With u = D^-1 c, a = u + D^-1 P y, where (W^-1 + P^T D^-1 P) y = e - P^T u (Woodbury).
    """
    regulator, pull, anchor, missing = data.edges.regulator, loss.pull, loss.anchor, data.missing
    n, genes = missing.shape[1], pick(data.edges.gene, (pick(slots, (0, EACH)),))
    systems, profile = _systems(n), aligned(n, LANES)
    scaled, starts = aligned(len(slots), n * LANES), aligned(len(slots), LANES)
    for k in range(n):
        store(systems, (k, k, 0), spread(1 / weights[k]))
        store(systems, (n, k, 0), pick(data.values, (genes, k)))
    for i in range(len(slots)):
        edges = pick(slots, (i, EACH))
        own, pulls = pick(regulator, (edges,)), pick(pull, (edges,))
        square = pick(squares, (own,))
        held = spread(damping) * square + spread(TINY)
        inverse = spread(1.0) / (spread(loss.ridge) * square + held + pulls)
        start = (held * pick(strengths, (edges,)) + pulls * pick(anchor, (edges,))) * inverse
        store(starts, (i, 0), start)
        for k in range(n):
            activity = pick(activities, (own, k))
            share = inverse * activity
            store(profile, (k, 0), activity)
            store(scaled, (i, k * LANES), share)
            store(systems, (n, k, 0), load(systems, (n, k, 0)) - start * activity)
            for m in range(k + 1):
                store(systems, (k, m, 0), load(systems, (k, m, 0)) + share * load(profile, (m, 0)))
    for lane, g in enumerate(genes):
        for k in range(n):
            if missing[g, k]:
                leave_out(systems, lane, k)
    solve_each(systems)
    for i in range(len(slots)):
        best = load(starts, (i, 0))
        for k in range(n):
            best = best + load(scaled, (i, k * LANES)) * load(systems, (n, k, 0))
        place(strengths, (pick(slots, (i, EACH)),), best)
