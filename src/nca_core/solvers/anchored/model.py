"""The anchored model, and the activities that it gives to any sample.

A sample's log ratios are y = A p + c + noise. Each regulator's activity is the weighted least
squares coefficient of its own strengths, while the other regulators count as random effects of
variance 1 / penalty. Without trust their variance is zero, and this is a regression on one
regulator at a time. Either way an activity is linear in y and is not shrunk.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse, special

from nca_core.arrays import Bools, Floats
from nca_core.network.loadings import Loadings
from nca_core.network.pattern import Pattern
from nca_core.solvers.solution import Estimated

BLOCK_SAMPLES = 48
FEW_GENES = 30
"""The offset c is halved at this many genes, where it could pass for a regulator."""
FEW_REGULATORS = 20
"""The scatter of this many regulators counts half: few may well all be active."""
TAIL = 0.07
"""The share of regulators beyond the quantile at which their scatter is read."""


@dataclass(frozen=True)
class AnchoredModel:
    """Plain arrays: `np.savez(path, **vars(model))` and `AnchoredModel(**np.load(path))`."""

    strengths: Floats
    standing: Floats
    """For each regulator, the factor below 1 on its score: small for a slight regulon."""
    trust: float
    penalties: Floats
    gene_weights: Floats
    """The reciprocal of each gene's noise."""
    optimism: Floats
    """For each regulator, the factor on its variance for strengths learned from the same noise."""
    scale_errors: Floats
    """For each regulator, the relative error of the size of its strengths, and so of its unit."""

    def project(self, pattern: Pattern, expression: Any) -> Estimated:
        """Estimate each sample by itself. `expression` is genes x samples, dense or sparse."""
        shape = (pattern.n_regulators, expression.shape[1])
        kind = np.result_type(expression.dtype, np.float32)
        result = Estimated(*(np.empty(shape, kind) for _ in range(3)))
        regression = _Regression(self, pattern)
        for samples, values, seen in blocks(expression):
            for whole, part in zip(result[:3], regression.estimate(values, seen), strict=True):
                whole[:, samples] = part
        return result

    def matrix_form(self, pattern: Pattern) -> tuple[Any, Floats]:
        """W (genes x regulators) and b, so that a complete sample y has activities y W - b sum(y).

        Without trust, W is as sparse as the prior.
        """
        regression = _Regression(self, pattern)
        if self.trust:
            alone = blocks(sparse.eye_array(pattern.n_genes))
            weights = [regression.regress(values, seen)[0].T for _, values, seen in alone]
            return np.vstack(weights), np.zeros(pattern.n_regulators)
        sums, squares = (total[:, 0] for total in regression._totals)
        count = pattern.n_genes + regression.offset_penalty
        information = squares - sums**2 / count
        scale = 1 / np.where(information > 0, information, np.inf)
        return pattern.matrix(self.strengths * scale[pattern.regulator]), sums * scale / count


def blocks(expression: Any) -> Iterator[tuple[slice, Floats, Bools]]:
    """A few samples at a time: their place, dense values with 0 in the gaps, and what is seen."""
    expression = expression.tocsc() if sparse.issparse(expression) else expression
    for start in range(0, expression.shape[1], BLOCK_SAMPLES):
        block = expression[:, (samples := slice(start, start + BLOCK_SAMPLES))]
        values = np.asarray(block.toarray() if sparse.issparse(block) else block, float)
        values = values if values.flags.f_contiguous else np.ascontiguousarray(values)
        gaps = np.isnan(values)
        yield samples, np.where(gaps, 0.0, values) if gaps.any() else values, ~gaps


def offset_penalty(n_genes: int) -> float:
    return FEW_GENES**2 / n_genes


class _Regression:
    def __init__(self, model: AnchoredModel, pattern: Pattern) -> None:
        self.model, self.offset_penalty = model, offset_penalty(pattern.n_genes)
        matrix = pattern.matrix(model.strengths)
        self.n_genes, self.loadings = pattern.n_genes, Loadings(matrix)
        self.squares = pattern.matrix(model.strengths**2)
        self._overlaps: dict[int, Floats] = {}
        if model.trust:
            from nca_core.solvers.anchored.regression import Ridge

            weights = model.gene_weights[:, None]
            penalties = np.append(model.penalties, self.offset_penalty)
            self.ridge = Ridge(matrix * weights, penalties, weights)

    def estimate(self, values: Floats, seen: Bools) -> tuple[Floats, Floats, Floats]:
        model = self.model
        activities, information, left = self.regress(values, seen)
        count = np.maximum((len(seen) if seen.all() else seen.sum(axis=0)) - 1, 1)
        noise = model.optimism[:, None] * left / count + 1e-200
        z = activities * np.sqrt(information / noise)
        variance = noise * self._inflation(z, count) ** (1 - model.trust)
        with np.errstate(divide="ignore"):
            variance = variance / information
        errors = np.sqrt(variance + (model.scale_errors[:, None] * activities) ** 2)
        return activities, z * model.standing[:, None], errors

    def regress(self, values: Floats, seen: Bools) -> tuple[Floats, Floats, Floats]:
        """The activities, their precision at unit noise, and each sample's residual squares."""
        if self.model.trust:
            weighted = values * self.model.gene_weights[:, None]
            coefficients, left = self.ridge.regress(weighted, seen)
            information = self.ridge.information(seen)
            cross = (coefficients * (information + self.ridge.penalties))[:-1]
            information = np.maximum(information[:-1], 0.0)
        else:
            complete = seen.all()
            sums, squares = self._totals if complete else self._sums(seen.astype(float))
            count = (len(seen) if complete else seen.sum(axis=0)) + self.offset_penalty
            offset = np.einsum("gs->s", values) / count
            cross = self.loadings.sums(values) - sums * offset
            information = squares - sums**2 / count
            left = np.maximum(np.einsum("gs,gs->s", values, values) - count * offset**2, 0.0)
        return cross / np.where(information > 0, information, np.inf), information, left

    def _sums(self, seen: Floats) -> tuple[Floats, Floats]:
        return self.loadings.sums(seen), self.squares.T @ seen

    @cached_property
    def _totals(self) -> tuple[Floats, Floats]:
        return self._sums(np.ones((self.n_genes, 1)))

    @cached_property
    def _regulons(self) -> sparse.csr_array:
        return self.loadings.transposed.tocsr()

    def _overlap(self, leaders: list[int]) -> Floats:
        """Regulators x leaders: the products of their strengths. Many samples have one leader."""
        if new := list(set(leaders) - set(self._overlaps)):
            products = self._regulons[new] @ self.loadings.matrix
            self._overlaps.update(zip(new, products.toarray(), strict=True))
        return np.array([self._overlaps[leader] for leader in leaders]).T

    def _inflation(self, z: Floats, count: Floats) -> Floats:
        """The variance of each z over the 1 that independent genes would give it.

        Real genes move in groups, so inactive regulators scatter more, and large ones most. The
        sample's own regulators show how much. The leading one is judged by the scatter that is
        left without its own echo in those that share its targets.
        """
        (sums, squares), samples = self._totals, np.arange(z.shape[1])
        size = (1 + sums**2 / squares) ** (1 / 3)
        size /= size.mean()

        def scatter(values: Floats) -> Floats:
            # Sorting rows is several times faster than np.quantile's selection.
            squares, place = np.sort(np.square(values.T, order="C")), (1 - TAIL) * (len(z) - 1)
            low, high = squares[:, int(place)], squares[:, int(np.ceil(place))]
            variance = (low + place % 1 * (high - low)) / special.chdtri(1, TAIL)
            return np.maximum(variance, 1.0) ** (len(z) / (len(z) + FEW_REGULATORS)) - 1

        inflation = 1 + size * scatter(z)
        leader = np.abs(z).argmax(axis=0)
        total = self.n_genes + self.offset_penalty
        overlap = self._overlap(leader.tolist())
        lengths = np.sqrt(squares - sums**2 / total)
        overlap = (overlap - sums * sums[leader].T / total) / (lengths * lengths[leader].T)
        rest = np.maximum(1 - z[leader, samples] ** 2 / count, 1e-12)
        alone = scatter((z - overlap * z[leader, samples]) / np.sqrt(rest))
        inflation[leader, samples] = rest * (1 + size[leader, 0] * alone)
        return inflation
