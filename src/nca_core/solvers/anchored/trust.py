"""Whether learning the strengths will pay, judged by predicting genes that are held out."""

import numpy as np

from nca_core.arrays import Floats
from nca_core.network.loadings import Loadings
from nca_core.network.pattern import Pattern, prior_weights

TRUST_RANGE = (0.04, 0.08)
"""Trust rises from 0 to 1 as the expected gain passes through this range."""
STRUCTURE_RANGE = (0.2, 0.35)
"""It falls back to 0 as the structure that learning leaves passes through this one."""
BENEFIT_OF_DOUBT = 5
"""So many targets are taken as explained. It matters only where too few can be held out."""


class HeldOutGenes:
    """Predicts each target from the other targets of its regulators, one regulator at a time."""

    def __init__(self, pattern: Pattern, strengths: Floats) -> None:
        self.loadings, squares = Loadings(pattern.matrix(strengths)), strengths**2
        self.shrinkage = 1 / (pattern.regulator_sums(squares) * (1 + 2 / pattern.n_targets))
        self.leverage = (pattern.matrix(squares) @ self.shrinkage)[self.loadings.targets]

    def correlations(self, values: Floats) -> Floats:
        """For each sample, the correlation of its targets' values with their predictions."""
        values = values.take(self.loadings.targets, axis=0)
        values = values - np.einsum("gs->s", values) / len(values)
        activities = self.loadings.transposed @ values * self.shrinkage[:, None]
        predicted = self.loadings.matrix @ activities - self.leverage[:, None] * values
        predicted -= np.einsum("gs->s", predicted) / len(values)
        sizes = np.einsum("gs,gs->s", values, values) * np.einsum("gs,gs->s", predicted, predicted)
        return np.einsum("gs,gs->s", values, predicted) / np.sqrt(sizes + 1e-200)


class Judge:
    """How much of the variance of held-out targets a network explains, with or without signs."""

    def __init__(self, pattern: Pattern, strengths: Floats) -> None:
        self.signed, self.unknown = (
            HeldOutGenes(pattern, strengths),
            float(np.mean(pattern.sign == 0)),
        )
        self.unsigned = HeldOutGenes(pattern, strengths**2) if self.unknown else None

    def judge(self, values: Floats) -> tuple[float, float]:
        """The share explained, and the sum of the correlations behind it, which is near normal."""
        signed, paired = self.signed.correlations(values).mean(), 0.0
        if self.unsigned is not None and values.shape[1] > 1:
            # In the product of a gene's values in two samples, the signs of its strengths cancel.
            scaled = values / np.sqrt((values**2).mean(axis=1, keepdims=True) + 0.1)
            paired = self.unsigned.correlations(scaled * np.roll(scaled, 1, axis=1)).mean()
        explained = max(signed, 0.0) ** 2
        explained += self.unknown * max(paired - explained, 0.0)
        return float(explained), float(signed + self.unknown * paired)


def expected_gain(values: Floats, pattern: Pattern) -> float:
    """The share of held-out variance that the network explains, times what can be learned of it.

    `values` are standardised, without gaps. A gene's strengths are learned from its other samples,
    of which alike ones count once, and those where it is missing or given as 0 not at all. It has
    as many strengths to learn as it has regulators.
    """
    if values.shape[1] < 2:
        return 0.0
    targets = np.diff(pattern.gene_start) > 0
    n_targets, products = targets.sum(), values.T @ values
    unlike = np.trace(products) ** 2 / (products**2).sum()
    others = unlike * np.mean(values.compress(targets, axis=0) != 0) - 1
    if others <= 0:
        return 0.0
    # Confidence says whether an edge exists, and learning may find any strength for it.
    strengths = prior_weights(pattern) / pattern.confidence
    explained = Judge(pattern, strengths).judge(values)[0] + BENEFIT_OF_DOUBT / n_targets
    return float(min(explained, 1.0) * others / (others + pattern.n_edges / n_targets))


def unexplained_structure(residuals: Floats, expected: Floats) -> float:
    """How far the residuals of different samples agree, beyond their `expected` covariance.

    Agreement means responses that the prior lacks, which learned strengths would be bent to follow.
    What all samples share, such as their control's noise, counts little, as do tiny residuals.
    """
    n_genes, n_samples = residuals.shape
    centring = np.eye(n_samples) - 1 / n_samples

    def shape(covariance: Floats) -> Floats:
        sizes = np.sqrt(np.diag(covariance)) + 1e-100
        centred = centring @ (covariance / np.outer(sizes, sizes)) @ centring
        return centred / (np.trace(centred) + 1e-100)

    excess = (n_samples - 1) * ((shape(residuals.T @ residuals) - shape(expected)) ** 2).sum()
    left = np.mean(residuals**2)
    return float(np.sqrt(max(excess - 2 * n_samples / n_genes, 0.0)) * left / (left + 0.02))
