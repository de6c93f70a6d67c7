"""Generic rank by bipartite matching of regulators to genes, and the tests built on it.

A set of columns has full rank for almost all strengths if and only if each regulator can be matched
to a target of its own. Regulator r has the targets `targets[start[r]:start[r + 1]]`.
"""

from typing import NamedTuple

import numpy as np

from nca_core.arrays import Bools, Ints
from nca_core.compiled import compiled

NOBODY = -1


class Scratch(NamedTuple):
    """Work arrays. An entry counts only while its stamp is current, so none is ever cleared."""

    clock: Ints
    owner: Ints
    owner_stamp: Ints
    match: Ints
    parent: Ints
    visit_stamp: Ints
    queue: Ints
    dependent: Bools


def make_scratch(n_genes: int, n_regulators: int) -> Scratch:
    genes, regulators = np.zeros((2, n_genes), np.int64), np.zeros((4, n_regulators), np.int64)
    return Scratch(
        np.zeros(1, np.int64),
        genes[0],
        genes[1],
        regulators[0],
        regulators[1],
        regulators[2],
        regulators[3],
        np.zeros(n_regulators, bool),
    )


@compiled
def rank_deficit(start: Ints, targets: Ints, members: Ints, removed: int, scratch: Scratch) -> int:
    """How far `members` fall short of full rank without regulator `removed` and its targets.

    Marks in `scratch.dependent` every regulator that takes part in a dependency.
    """
    clock, owner, owner_stamp, match, parent, visit_stamp, queue, dependent = scratch
    clock[0] += 1
    epoch, deficit = clock[0], 0
    if removed != NOBODY:
        for e in range(start[removed], start[removed + 1]):
            owner[targets[e]], owner_stamp[targets[e]] = NOBODY, epoch
    for root in members:
        if root == removed:
            continue
        # Search breadth first for a free gene, through the regulators that hold the taken ones.
        clock[0] += 1
        queue[0], visit_stamp[root], parent[root] = root, clock[0], NOBODY
        head, tail, free = 0, 1, NOBODY
        while head < tail and free == NOBODY:
            for e in range(start[queue[head]], start[queue[head] + 1]):
                gene = targets[e]
                if owner_stamp[gene] != epoch:
                    free = gene
                    break
                holder = owner[gene]
                if holder != NOBODY and visit_stamp[holder] != clock[0]:
                    queue[tail], visit_stamp[holder], parent[holder] = holder, clock[0], queue[head]
                    tail += 1
            head += 1
        if free == NOBODY:
            deficit += 1
            for place in range(tail):
                dependent[queue[place]] = True
            continue
        regulator = queue[head - 1]
        while regulator != NOBODY:
            owner[free], owner_stamp[free] = regulator, epoch
            match[regulator], free = free, match[regulator]
            regulator = parent[regulator]
    return deficit


@compiled
def remove_each(start: Ints, targets: Ints, members: Ints, scratch: Scratch) -> tuple[Bools, Ints]:
    """Criterion 2: whose removal costs the others rank, and by whose removal each one loses it."""
    breaks, hidden_by = np.zeros(len(start) - 1, np.bool_), np.full(len(start) - 1, NOBODY)
    dependent = scratch.dependent
    for removed in members:
        if rank_deficit(start, targets, members, removed, scratch):
            breaks[removed] = True
            for regulator in members:
                if dependent[regulator] and hidden_by[regulator] == NOBODY:
                    hidden_by[regulator] = removed
                dependent[regulator] = False
    return breaks, hidden_by


@compiled
def fill_part(
    start: Ints, targets: Ints, candidates: Ints, per_gene: int, most: int, scratch: Scratch
) -> Ints:
    """Take, in order, each candidate that leaves the part compliant.

    No gene gets more than `per_gene` regulators, and the part no more than `most`.
    """
    load = np.zeros(len(scratch.owner), np.int64)
    members, size = np.empty_like(candidates), 0
    for candidate in candidates:
        if size == most:
            break
        fits, has_own_gene = True, False
        for e in range(start[candidate], start[candidate + 1]):
            fits &= load[targets[e]] < per_gene
            has_own_gene |= load[targets[e]] == 0
        members[size] = candidate
        trial = members[: size + 1]
        # With a gene of its own, the candidate can be matched whoever else is removed.
        for removed in trial[size:] if has_own_gene else trial:
            fits = fits and rank_deficit(start, targets, trial, removed, scratch) == 0
        if fits:
            size += 1
            for e in range(start[candidate], start[candidate + 1]):
                load[targets[e]] += 1
    return members[:size]
