"""A prior's weights among the genes that a sample or a comparison has measured."""

from functools import cached_property

import numpy as np
from scipy import sparse

from nca_core.activity.shuffling import WeightCounts, normal_deviates
from nca_core.arrays import Bools, Floats
from nca_core.network.loadings import Loadings


class _Weights:
    """What the regulons share, whichever genes are measured."""

    def __init__(self, by_gene: sparse.csr_array, unsigned: Bools) -> None:
        self.by_gene, self.unsigned = by_gene, unsigned
        self.loadings = Loadings(by_gene)
        self.squares = self.with_values(by_gene.data**2).T

    def with_values(self, values: Floats) -> sparse.csr_array:
        layout = self.by_gene
        return sparse.csr_array((values, layout.indices, layout.indptr), layout.shape)

    @cached_property
    def counts(self) -> WeightCounts:
        return WeightCounts(self.by_gene)

    @cached_property
    def by_regulator(self) -> sparse.csc_array:
        return self.by_gene.tocsc()

    @cached_property
    def n_targets(self) -> Floats:
        regulator, squares = self.by_gene.indices, self.squares.data
        sums = [np.bincount(regulator, w, len(self.unsigned)) for w in (squares, squares**2)]
        return sums[0] ** 2 / sums[1]

    @cached_property
    def of_unsigned(self) -> "_Weights":
        return _Weights(self.by_gene[:, self.unsigned], np.zeros(self.unsigned.sum(), bool))

    @cached_property
    def sizes(self) -> "_Weights":
        return _Weights(self.with_values(np.abs(self.by_gene.data)), self.unsigned)


class Regulons:
    """Weights of genes x regulators, for the regression on one regulator at a time."""

    def __init__(self, weights: _Weights, seen: Bools) -> None:
        self._weights, self.seen, self.unsigned = weights, seen, weights.unsigned
        self._likeness: dict[int, Floats] = {}

    @classmethod
    def of(cls, weights: sparse.csr_array, unsigned: Bools) -> "Regulons":
        """The targets of an `unsigned` regulator may go either way."""
        return cls(_Weights(weights, unsigned), np.ones(weights.shape[0], bool))

    def among(self, seen: Bools) -> "Regulons":
        return self if np.array_equal(seen, self.seen) else Regulons(self._weights, seen)

    @property
    def n_targets(self) -> Floats:
        """The number of equal weights that would be as evenly spread as each regulator's."""
        return self._weights.n_targets

    @cached_property
    def of_unsigned(self) -> "Regulons":
        return Regulons(self._weights.of_unsigned, self.seen)

    @cached_property
    def sizes(self) -> "Regulons":
        """The same without signs."""
        return Regulons(self._weights.sizes, self.seen)

    def regress(self, values: Floats) -> tuple[Floats, Floats]:
        """For columns x seen genes: the slopes over their errors with shuffled genes, and those."""
        sums, lengths = self._moments
        if values.shape[1] < 2:
            nothing = np.full((len(values), len(sums)), np.nan)
            return nothing, np.zeros_like(nothing)
        whole = values
        if not self.seen.all():
            whole = np.zeros((len(values), len(self.seen)))
            whole[:, self.seen] = values
        means = values.mean(axis=1)
        squares = np.maximum(np.vecdot(values, values) - values.shape[1] * means**2, 0)
        sizes = np.sqrt(squares / (values.shape[1] - 1))[:, None]
        products = self._weights.loadings.sums(whole.T).T - np.outer(means, sums)
        return products / lengths / np.where(sizes > 0, sizes, np.inf), sizes / lengths

    def deviates(self, t: Floats, values: Floats) -> Floats:
        """The normal deviates with the tails that these t-values have if `values` are shuffled."""
        counts, length = self._weights.counts.among(self.seen)
        z, varied = t * 0, (values != values[:, :1]).any(axis=1)
        if varied.any():
            rows = slice(None) if varied.all() else varied
            sums = np.where(np.isnan(t), 0, t * length)
            z[rows] += normal_deviates(sums[rows], counts, values[rows])
        return z

    def likeness(self, regulator: int) -> Floats:
        """The correlation of each regulator's weights with this one's, over the seen genes."""
        if regulator not in self._likeness:
            own, (sums, lengths) = self._weights.by_regulator, self._moments
            edges = slice(*own.indptr[regulator : regulator + 2])
            targets = own.indices[edges]
            products = (own.data[edges] * self.seen[targets]) @ self._weights.by_gene[targets]
            products -= sums * (sums[regulator] / self.seen.sum())
            self._likeness[regulator] = products / (lengths * lengths[regulator])
        return self._likeness[regulator]

    @cached_property
    def _moments(self) -> tuple[Floats, Floats]:
        """Each regulator's summed weights, and their length about their mean, or NaN for none."""
        seen = self.seen.astype(float)
        sums = self._weights.loadings.sums(seen)
        spread = self._weights.squares @ seen - sums**2 / max(seen.sum(), 1)
        return sums, np.sqrt(np.where(spread > 1e-9, spread, np.nan))
