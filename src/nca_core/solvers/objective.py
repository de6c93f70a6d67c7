"""What the kernel minimises: the observed values on a pattern, and the loss."""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from nca_core.arrays import Bools, Floats
from nca_core.compiled import compiled
from nca_core.network.pattern import Pattern
from nca_core.solvers.lanes import LANES
from nca_core.solvers.options import OPEN, Interval

Indices = NDArray[np.uint32]
"""Unsigned, which spares compiled code the test for a negative index."""


class Edges(NamedTuple):
    """A pattern's arrays, and its genes in batches: LANES genes with equally many regulators.

    Batch b has the rows batch_start[b]:batch_start[b + 1] of `slots`. Its row i holds each gene's
    i-th edge. A batch that is short of genes repeats its last.
    """

    gene: Indices
    regulator: Indices
    gene_start: Indices
    by_regulator: Indices
    regulator_start: Indices
    by_degree: Indices
    batch_start: Indices
    slots: Indices


class Observed(NamedTuple):
    """Genes x samples. `values` has zeros where `missing`, and in its `padded` columns."""

    values: Floats
    sample_totals: Floats
    total: float
    """The sums of squares of each sample, and of all."""
    missing: Bools
    gene_has_gaps: Bools
    sample_has_gaps: Bools
    edges: Edges

    @property
    def filled(self) -> Floats:
        """The values without their padding."""
        return self.values[:, : len(self.sample_totals)]

    @property
    def expression(self) -> Floats:
        return np.where(self.missing, np.nan, self.filled)


class Loss(NamedTuple):
    """The weights and constraints of the objective that `kernel` states."""

    fixed_zeros: Bools
    shrink: Floats
    """These two are by regulator, and the next four by edge."""
    pull: Floats
    anchor: Floats
    strength_low: Floats
    strength_high: Floats
    activity_low: float
    activity_high: float
    bounded: bool
    regularised: bool = False
    """Whether `shrink` and `pull` are other than zero."""
    rough: bool = False
    """Whether a sweep's activity step need only descend. It then takes a gap for its fitted value,
    and does not solve a large system exactly."""
    ridge: float = 0.0
    threshold: float = np.inf

    @property
    def is_plain(self) -> bool:
        """Least squares, with no bound or penalty."""
        return not (self.bounded or self.regularised or self.ridge or self.threshold < np.inf)

    def of(self, regulators: NDArray[np.integer], edges: NDArray[np.integer]) -> "Loss":
        """The same loss for a sub-network."""
        own = [field[regulators] for field in self[:2]] + [field[edges] for field in self[2:6]]
        return Loss._make([*own, *self[6:]])


_EDGES: WeakKeyDictionary[Pattern, Edges] = WeakKeyDictionary()


def observe(expression: Floats, pattern: Pattern) -> Observed:
    """`expression` is genes x samples, with NaN for a missing value."""
    missing = np.ascontiguousarray(np.isnan(expression))
    by_gene, by_sample = np.asarray(missing.any(axis=1)), np.asarray(missing.any(axis=0))
    filled = np.where(missing, 0.0, expression) if by_sample.any() else expression
    values = padded(np.require(filled, float, ("C", "W")))
    totals = np.einsum("gk,gk->k", values, values)[: missing.shape[1]]
    if pattern not in _EDGES:
        _EDGES[pattern] = _edges(pattern)
    return Observed(
        values, totals, float(totals.sum()), missing, by_gene, by_sample, _EDGES[pattern]
    )


def _edges(pattern: Pattern) -> Edges:
    degree = np.diff(pattern.gene_start)
    by_degree = np.argsort(degree, kind="stable")
    slots, sizes = [], [0]
    for size in np.unique(degree[degree > 0]).tolist():
        firsts = pattern.gene_start[:-1][degree == size]
        firsts = firsts.take(np.arange(whole_lanes(len(firsts))), mode="clip").reshape(-1, 1, LANES)
        slots.append((firsts + np.arange(size)[:, None]).reshape(-1, LANES))
        sizes += [size] * len(firsts)
    by_gene = (pattern.gene, pattern.regulator, pattern.gene_start)
    by_regulator = (pattern.by_regulator, pattern.regulator_start)
    batches = (by_degree, np.cumsum(sizes), np.concatenate(slots))
    return Edges(*(array.astype(np.uint32) for array in (*by_gene, *by_regulator, *batches)))


@compiled
def padded(matrix: Floats) -> Floats:
    """A copy with columns of zeros added, up to a multiple of LANES."""
    n_rows, n_columns = matrix.shape
    wide = aligned(n_rows, n_columns)
    for i in range(n_rows):
        for k in range(n_columns):
            wide[i, k] = matrix[i, k]
    return wide


@compiled
def aligned(n_rows: int, n_columns: int) -> Floats:
    """Zeros, in rows of whole lanes. No lanes straddle two cache lines, which would slow them."""
    width = whole_lanes(n_columns)
    memory = np.zeros(n_rows * width + LANES)
    first = -np.int64(memory.ctypes.data // 8) % LANES
    return memory[first : first + n_rows * width].reshape(n_rows, width)


@compiled
def whole_lanes(count: int) -> int:
    return (count + LANES - 1) // LANES * LANES


def make_loss(
    pattern: Pattern,
    n_samples: int,
    strength_bounds: Interval = OPEN,
    activity_bounds: Interval = OPEN,
    fixed_zeros: Sequence[Sequence[int]] = (),
) -> Loss:
    """Least squares under these constraints."""
    fixed = np.zeros((pattern.n_regulators, n_samples), bool)
    for regulator, sample in fixed_zeros:
        fixed[regulator, sample] = True
    pull, anchor, low, high = (np.full(pattern.n_edges, x) for x in (0.0, 0.0, *strength_bounds))
    bounded = (strength_bounds, activity_bounds) != (OPEN, OPEN)
    return Loss(fixed, np.zeros(len(fixed)), pull, anchor, low, high, *activity_bounds, bounded)
