"""A part of a divided network, and its place in the whole."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nca_core.arrays import Floats, Ints
from nca_core.network.pattern import Pattern
from nca_core.solvers.kernel import Loss
from nca_core.solvers.solution import Solution


@dataclass(frozen=True, eq=False)
class Part:
    """`regulators`, `genes` and `edges` are the part's numbers in the whole network."""

    pattern: Pattern
    regulators: Ints
    genes: Ints
    edges: Ints
    outside: Pattern
    """The edges from the other regulators to this part's genes."""
    outside_edges: Ints

    def others(self, whole: Solution) -> Floats:
        """What the regulators outside the part contribute to its genes."""
        return self.outside.matrix(whole.strengths[self.outside_edges]) @ whole.activities

    def share(self, whole: Solution) -> Solution:
        return Solution(whole.strengths[self.edges], whole.activities[self.regulators], np.empty(0))

    def merged(self, whole: Solution, own: Solution) -> Solution:
        """A copy of `whole` with this part's share replaced."""
        strengths, activities = whole.strengths.copy(), whole.activities.copy()
        strengths[self.edges], activities[self.regulators] = own.strengths, own.activities
        return replace(whole, strengths=strengths, activities=activities)

    def loss(self, whole: Loss) -> Loss:
        return whole._replace(
            fixed_zeros=whole.fixed_zeros[self.regulators],
            strength_low=whole.strength_low[self.edges],
            strength_high=whole.strength_high[self.edges],
        )


def make_parts(pattern: Pattern, division: Sequence[Sequence[int]] | list[Ints]) -> list[Part]:
    return [_make_part(pattern, np.unique(regulators)) for regulators in division]


def _make_part(pattern: Pattern, regulators: Ints) -> Part:
    own, genes, edges = pattern.select(regulators)
    reaches_in = np.isin(pattern.gene, genes)
    reaches_in[edges] = False
    foreign = np.flatnonzero(reaches_in)
    outside = Pattern(
        np.searchsorted(genes, pattern.gene[foreign]),
        pattern.regulator[foreign],
        pattern.sign[foreign],
        len(genes),
        pattern.n_regulators,
    )
    return Part(own, regulators, genes, edges, outside, foreign)
