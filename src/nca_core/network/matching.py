"""Generic rank by bipartite matching of regulators to genes, and the tests built on it.

A set of columns has full rank for almost all strengths if and only if each regulator can be matched
to a target of its own. The criteria ask this of thousands of nearly equal networks, so one matching
is kept and repaired.

Numba can compile these functions, and `kernel` has it do so. A default fit tests just one network,
which takes the interpreter less time than it takes to load Numba, let alone to compile.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from nca_core.arrays import Bools, Ints
from nca_core.network.pattern import Pattern

NOBODY = -1
_edges_to_interpret = 250_000
"""What is left of this process's allowance, which costs about as much as loading the kernel."""


class Matching(NamedTuple):
    """Regulator r has the targets `targets[start[r]:start[r + 1]]`."""

    start: Ints
    targets: Ints
    owner: Ints
    """Each gene's regulator."""
    waiting: Ints
    """The members without a gene; `counters[1]` says how many."""
    counters: Ints
    """A clock, and that number. A gene or regulator is marked while its stamp shows the clock."""
    gene_stamp: Ints
    search: Ints
    """Four rows of work space: each regulator's gene, stamp and parent, and the queue."""
    dependent: Bools


def make_matching(pattern: Pattern, everyone: bool) -> Matching:
    """A matching that has every regulator as a member, or none."""
    count = pattern.n_regulators
    return Matching(
        pattern.regulator_start,
        pattern.gene[pattern.by_regulator],
        np.full(pattern.n_genes, NOBODY),
        np.arange(count),
        np.array([0, count * everyone]),
        np.zeros(pattern.n_genes, np.int64),
        np.zeros((4, count), np.int64),
        np.zeros(count, bool),
    )


def find_faults(pattern: Pattern) -> tuple[Bools, Bools, Ints]:
    """`rank_faults`, interpreted until that has cost enough to be worth compiling."""
    global _edges_to_interpret
    _edges_to_interpret -= pattern.n_edges + 20 * pattern.n_regulators
    matching = make_matching(pattern, everyone=True)
    if _edges_to_interpret < 0:
        return kernel(rank_faults)(matching)
    as_lists = (array.tolist() for array in matching[:-1])
    return rank_faults(Matching._make([*as_lists, matching.dependent]))


@cache
def kernel(function: Callable[..., Any]) -> Any:
    """A function of this module, compiled."""
    from nca_core.compiled import compiled

    _share_helpers()
    return compiled(function)


@cache
def _share_helpers() -> None:
    from numba.extending import register_jitable

    for helper in (rank_deficit, _dismiss):
        register_jitable(helper)


def rank_deficit(matching: Matching, removed: int) -> int:
    """How far the members fall short of full rank without regulator `removed` and its targets.

    Marks in `matching.dependent` every regulator that takes part in a dependency.
    """
    start, targets, owner, waiting, counters, gene_stamp, search, dependent = matching
    match, stamp, parent, queue = search[0], search[1], search[2], search[3]
    banned = clock = counters[0] + 1
    n_waiting, still_waiting, deficit = counters[1], 0, 0
    if removed != NOBODY:
        for e in range(start[removed], start[removed + 1]):
            gene = targets[e]
            gene_stamp[gene] = banned
            if owner[gene] != NOBODY:
                waiting[n_waiting], owner[gene] = owner[gene], NOBODY
                n_waiting += 1
    for place in range(n_waiting):
        # Search breadth first for a free gene, through the regulators that hold the taken ones.
        root, clock = waiting[place], clock + 1
        queue[0], stamp[root], parent[root] = root, clock, NOBODY
        head, tail, free = 0, int(root != removed), NOBODY
        while head < tail and free == NOBODY:
            for e in range(start[queue[head]], start[queue[head] + 1]):
                holder = owner[targets[e]]
                if holder == NOBODY and gene_stamp[targets[e]] != banned:
                    free = targets[e]
                    break
                if holder != NOBODY and stamp[holder] != clock and stamp[holder] != banned:
                    queue[tail], stamp[holder], parent[holder] = holder, clock, queue[head]
                    tail += 1
            head += 1
        if free == NOBODY:
            waiting[still_waiting] = root
            still_waiting += 1
            deficit += root != removed
            # No later search can reach a free gene through these, so none enters them again.
            for visited in range(tail):
                dependent[queue[visited]], stamp[queue[visited]] = True, banned
            continue
        regulator = queue[head - 1]
        while regulator != NOBODY:
            owner[free] = regulator
            match[regulator], free = free, match[regulator]
            regulator = parent[regulator]
    counters[0], counters[1] = clock, still_waiting
    return deficit


def rank_faults(matching: Matching) -> tuple[Bools, Bools, Ints]:
    """Who is dependent, whose removal costs the rest rank, and by whose removal each loses it."""
    dependent, count = matching.dependent, len(matching.dependent)
    rank_deficit(matching, NOBODY)
    dependent_in_whole = dependent.copy()
    breaks, hidden_by = np.zeros(count, np.bool_), np.full(count, NOBODY)
    for removed in range(count):
        dependent[:] = False
        if rank_deficit(matching, removed):
            breaks[removed] = True
            for regulator in np.nonzero(dependent)[0]:
                if hidden_by[regulator] == NOBODY:
                    hidden_by[regulator] = removed
    return dependent_in_whole, breaks, hidden_by


def fill_part(matching: Matching, candidates: Ints, per_gene: int, most: int) -> Ints:
    """Take into an empty matching, in order, each candidate that leaves it compliant.

    No gene gets more than `per_gene` regulators, and the part no more than `most`.
    """
    start, targets, owner, waiting, counters, _, _, _ = matching
    load = np.zeros(len(owner), np.int64)
    members, size = np.empty_like(candidates), 0
    for candidate in candidates:
        own = targets[start[candidate] : start[candidate + 1]]
        has_room, has_own_gene = size < most, False
        for gene in own:
            has_room &= load[gene] < per_gene
            has_own_gene |= load[gene] == 0
        if not has_room:
            continue
        members[size] = waiting[counters[1]] = candidate
        counters[1] += 1
        # With a gene of its own, the candidate can be matched whoever else is removed.
        fits = True
        for place in range(size if has_own_gene else 0, size + 1):
            fits = fits and rank_deficit(matching, members[place]) == 0
        if fits:
            size += 1
            for gene in own:
                load[gene] += 1
        else:
            _dismiss(matching, candidate)
    return members[:size]


def _dismiss(matching: Matching, regulator: int) -> None:
    start, targets, owner, waiting, counters, _, _, _ = matching
    for e in range(start[regulator], start[regulator + 1]):
        if owner[targets[e]] == regulator:
            owner[targets[e]] = NOBODY
    for place in range(counters[1]):
        if waiting[place] == regulator:
            counters[1] -= 1
            waiting[place] = waiting[counters[1]]
            return
