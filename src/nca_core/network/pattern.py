"""A network without labels: which regulator acts on which gene, and with what prior sign."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from nca_core.arrays import Bools, Floats, Ints

CLAIM_POWER = 0.3


@dataclass(frozen=True, eq=False)
class Pattern:
    """The edges of a genes x regulators matrix, sorted by gene and then by regulator.

    Strengths are vectors with one value for each edge, in this order. `sign` is +1, -1, or 0 for
    unknown. `confidence` is positive, and 1 unless it is given.
    """

    gene: Ints
    regulator: Ints
    sign: Floats
    n_genes: int
    n_regulators: int
    confidence: Floats = field(default_factory=lambda: np.empty(0))
    origin: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    """Each edge's row in the table that it came from, which may say more about it."""
    defined: bool = False
    """Whether the edges define the sets, as those of pathways do, and are not just what is known.

    A small set is then as well known as a large one, and there are no strengths to learn.
    """

    def __post_init__(self) -> None:
        if not len(self.confidence):
            object.__setattr__(self, "confidence", np.ones(self.n_edges))
        if not len(self.origin):
            object.__setattr__(self, "origin", np.arange(self.n_edges))

    @classmethod
    def from_edges(
        cls,
        gene: ArrayLike,
        regulator: ArrayLike,
        sign: ArrayLike,
        shape: tuple[int, int],
        confidence: ArrayLike = (),
        origin: ArrayLike = (),
    ) -> "Pattern":
        """Build from edges in any order. Repeated ones stay, side by side."""
        gene, regulator = np.asarray(gene, np.int64), np.asarray(regulator, np.int64)
        extra = np.asarray(confidence, float), np.asarray(origin, np.int64)
        given = cls(gene, regulator, np.asarray(sign, float), *shape, *extra)
        # Sorting numbers that end in their own position is several times faster than argsort.
        bits = len(gene).bit_length()
        order = np.sort((gene * shape[1] + regulator) << bits | np.arange(len(gene)))
        order &= (1 << bits) - 1
        return given._of_edges(order, gene[order], regulator[order], shape)

    @classmethod
    def from_matrix(cls, matrix: ArrayLike, signed: bool = False) -> "Pattern":
        """Build from the non-zero entries of a genes x regulators matrix."""
        values = np.asarray(matrix, float)
        gene, regulator = np.nonzero(values)
        sign = np.sign(values[gene, regulator]) * signed
        return cls.from_edges(gene, regulator, sign, (values.shape[0], values.shape[1]))

    @property
    def n_edges(self) -> int:
        return len(self.gene)

    @cached_property
    def gene_start(self) -> Ints:
        """Gene g has the edges gene_start[g]:gene_start[g + 1]."""
        return np.bincount(self.gene + 1, minlength=self.n_genes + 1).cumsum()

    @cached_property
    def n_targets(self) -> Ints:
        return np.bincount(self.regulator, minlength=self.n_regulators)

    @cached_property
    def by_regulator(self) -> Ints:
        """Edge numbers, sorted by regulator and then by gene."""
        return np.argsort(self.regulator.astype(np.min_scalar_type(self.n_regulators)), stable=True)

    @cached_property
    def regulator_start(self) -> Ints:
        """Regulator r has the edges by_regulator[regulator_start[r]:regulator_start[r + 1]]."""
        return np.concatenate([[0], np.cumsum(self.n_targets)])

    def edges_of(self, regulator: int) -> Ints:
        start = self.regulator_start
        return self.by_regulator[start[regulator] : start[regulator + 1]]

    def matrix(self, strengths: Floats) -> sparse.csr_array:
        """The sparse genes x regulators matrix A."""
        shape = (self.n_genes, self.n_regulators)
        return sparse.csr_array((strengths, self.regulator, self.gene_start), shape=shape)

    def regulator_sums(self, values: Floats) -> Floats:
        """Sum a value over each regulator's edges."""
        return np.bincount(self.regulator, values, self.n_regulators).astype(float, copy=False)

    def root_mean_squares(self, strengths: Floats) -> Floats:
        """The size of each regulator's strengths."""
        return np.sqrt(self.regulator_sums(strengths**2) / self.n_targets)

    def sign_votes(self, strengths: Floats) -> Floats:
        """How far each regulator's strengths agree with its prior signs; 0 if it has none."""
        return self.regulator_sums(self.sign * strengths)

    def orientation(self, strengths: Floats) -> Floats:
        """For each regulator, the +1 or -1 that turns it to its signs, or else to activation."""
        votes = self.sign_votes(strengths)
        return np.where(np.where(votes == 0, self.regulator_sums(strengths), votes) < 0, -1.0, 1.0)

    def select(self, regulators: ArrayLike) -> tuple["Pattern", Ints, Ints]:
        """The sub-network of some regulators and their targets, each kept in ascending order.

        Returns it with the numbers that its genes and its edges have in this network.
        """
        chosen = np.zeros(self.n_regulators, bool)
        chosen[np.asarray(regulators, np.int64)] = True
        edges = np.flatnonzero(chosen[self.regulator])
        genes, gene = np.unique(self.gene[edges], return_inverse=True)
        regulator = (np.cumsum(chosen) - 1)[self.regulator[edges]]
        return self._of_edges(edges, gene, regulator, (len(genes), int(chosen.sum()))), genes, edges

    def on_rows(self, rows: Ints, n_rows: int, kept: Bools) -> "Pattern":
        """The kept edges, with gene g moved to rows[g], and without the regulators that have none.

        The genes of kept edges must have distinct rows.
        """
        genes = np.argsort(rows)
        counts = np.diff(self.gene_start)[genes]
        edges = np.repeat(self.gene_start[genes] - (np.cumsum(counts) - counts), counts)
        edges += np.arange(self.n_edges)
        edges = edges[kept[edges]]
        regulator = self.regulator[edges]
        stays = np.bincount(regulator, minlength=self.n_regulators) > 0
        if not stays.all():
            regulator = (np.cumsum(stays) - 1)[regulator]
        return self._of_edges(edges, rows[self.gene[edges]], regulator, (n_rows, int(stays.sum())))

    def _of_edges(
        self, edges: Ints, gene: Ints, regulator: Ints, shape: tuple[int, int]
    ) -> "Pattern":
        extra = self.confidence[edges], self.origin[edges]
        return Pattern(gene, regulator, self.sign[edges], *shape, *extra, self.defined)


def prior_weights(pattern: Pattern) -> Floats:
    """What each edge counts for its regulator, by the prior alone.

    An unknown sign counts as activation, and a target counts less the more regulators claim it.
    """
    claims = np.diff(pattern.gene_start)
    shares = np.arange(claims.max(initial=0) + 1).clip(1) ** -CLAIM_POWER
    weights = shares[claims][pattern.gene] * pattern.confidence
    return np.copysign(weights, pattern.sign + 0.5, out=weights)
