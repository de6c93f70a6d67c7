"""A part of a divided network, its place in the whole, and divisions within divisions."""

from dataclasses import dataclass, replace

import numpy as np

from nca_core.arrays import Bools, Floats, Ints
from nca_core.compiled import compiled
from nca_core.network.criteria import Division, divide, leaves
from nca_core.network.pattern import Pattern
from nca_core.solvers.lanes import LANES, load, spread, store
from nca_core.solvers.objective import Observed, observe, padded
from nca_core.solvers.solution import Solution


@dataclass(frozen=True, eq=False)
class Part:
    """`regulators`, `genes` and `edges` are the part's numbers in the whole network."""

    pattern: Pattern
    regulators: Ints
    genes: Ints
    edges: Ints
    foreign: Ints
    """The edges from other regulators to its genes. Its rows: edge, regulator, gene in the part."""
    observed: Observed

    def remainder(self, data: Observed, whole: Solution, delta: float = 1.0) -> Observed:
        """Its genes' values, less `delta` times what the regulators outside it contribute."""
        values, own = data.values.take(self.genes, axis=0), self.observed
        totals = np.zeros(len(own.sample_totals))
        gaps = own.gene_has_gaps, own.missing
        total = _subtract(
            values, *gaps, self.foreign, whole.strengths, whole.activities, delta, totals
        )
        return Observed(values, totals, total, *own[3:])

    def share(self, whole: Solution) -> Solution:
        return Solution(whole.strengths[self.edges], whole.activities[self.regulators], np.empty(0))

    def merged(self, whole: Solution, own: Solution) -> Solution:
        """A copy of `whole` with this part's share replaced."""
        strengths, activities = whole.strengths.copy(), whole.activities.copy()
        strengths[self.edges], activities[self.regulators] = own.strengths, own.activities
        return replace(whole, strengths=strengths, activities=activities)


@compiled
def _subtract(
    values: Floats,
    has_gaps: Bools,
    missing: Bools,
    foreign: Ints,
    strengths: Floats,
    activities: Floats,
    delta: float,
    totals: Floats,
) -> float:
    """Changes `values` in place, and fills in their samples' sums of squares."""
    wide, squares = padded(activities), np.zeros(values.shape[1])
    for at in range(foreign.shape[1]):
        weight, r, g = spread(delta * strengths[foreign[0, at]]), foreign[1, at], foreign[2, at]
        for k in range(0, values.shape[1], LANES):
            store(values, (g, k), load(values, (g, k)) - weight * load(wide, (r, k)))
    for g in range(len(values)):
        for k in range(len(totals) if has_gaps[g] else 0):
            values[g, k] *= not missing[g, k]
        for k in range(0, values.shape[1], LANES):
            store(squares, (k,), load(squares, (k,)) + load(values, (g, k)) * load(values, (g, k)))
    for k in range(len(totals)):
        totals[k] = squares[k]
    return totals.sum()


def make_part(expression: Floats, pattern: Pattern, regulators: Ints) -> Part:
    own, genes, edges = pattern.select(regulators)
    inside = np.zeros(pattern.n_genes, bool)
    inside[genes] = True
    reaches_in = inside[pattern.gene]
    reaches_in[edges] = False
    foreign = np.flatnonzero(reaches_in)
    rows = [foreign, pattern.regulator[foreign], np.searchsorted(genes, pattern.gene[foreign])]
    return Part(own, regulators, genes, edges, np.array(rows), observe(expression[genes], own))


def regulators_of(member: "Ints | Division") -> Ints:
    return np.unique(np.concatenate(leaves(member)))


def renumbered(member: "Ints | Division", regulators: Ints) -> "Ints | Division":
    """The same member, with each regulator numbered by its place among `regulators`."""
    if isinstance(member, np.ndarray):
        return np.searchsorted(regulators, member)
    return [renumbered(inner, regulators) for inner in member]


def divide_recursively(
    member: "Ints | Division", pattern: Pattern, n_samples: int, subspace: bool
) -> "Ints | Division":
    """Divide each part that is not compliant in two, and those again, until all are compliant."""
    if not isinstance(member, np.ndarray):
        return [divide_recursively(inner, pattern, n_samples, subspace) for inner in member]
    compliant = divide(pattern.select(member)[0], n_samples, subspace)
    return _in_halves([member[part] for part in compliant])


def _in_halves(parts: list[Ints]) -> "Ints | Division":
    if len(parts) == 1:
        return parts[0]
    middle = len(parts) // 2
    return [_in_halves(parts[:middle]), _in_halves(parts[middle:])]
