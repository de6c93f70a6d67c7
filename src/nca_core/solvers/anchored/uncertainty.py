"""Widening the ridge's variances, since its strengths were fitted to the same samples."""

from typing import NamedTuple

import numpy as np

from nca_core.arrays import Floats
from nca_core.network.pattern import Pattern
from nca_core.solvers.anchored.regression import Ridge


class Evidence(NamedTuple):
    """What the fit says of its own quality. Arrays have a value for each regulator."""

    belief: float
    """At 1, errors count all that the model says of the other regulators and of the strengths.
    At 0, they are the scatter between genes alone."""
    gain: float
    """The factor on the ridge's coefficients."""
    optimism: float
    """The noise's variance over the fitted samples' residual variance."""
    reliability: Floats
    """The share of an activity's prior variance that one sample removes."""
    echo: Floats
    """The share of an estimate that returns through strengths which lean towards its noise."""
    learned: Floats
    """The share of the strengths' prior variance that the data removed."""


def strength_variances(
    pattern: Pattern, evidence: Evidence, variance: Floats, prior_variance: Floats
) -> Floats:
    """The variational variances take the activities' errors for information; these do not."""
    reliability = np.maximum(evidence.reliability, 0.5)[pattern.regulator]
    return np.minimum(variance / reliability**2, prior_variance)


def error_factors(
    pattern: Pattern,
    evidence: Evidence,
    ridge: Ridge,
    coefficients: Floats,
    unit: Floats,
    strengths: Floats,
    strength_errors: Floats,
) -> tuple[Floats, Floats, Floats]:
    """The model's `inflation`, `widening` and `scale_errors`.

    `coefficients` are the fitted samples', over their noise. `unit` is the size of each
    regulator's strengths before they were scaled.
    """
    belief, echo = evidence.belief, np.minimum(evidence.echo, 0.9)
    noise, overlap = _null_variances(ridge, coefficients, unit**2)
    # Learned strengths also pick out the largest component of an inactive regulator's noise,
    # which stands at the edge of Marchenko and Pastur's law. Where the ridge does not damp it, the
    # echo then builds up. Its powers come from simulations (10-150 targets, 2-400 samples).
    selection = (1 + evidence.learned * np.sqrt(echo)) ** 2
    null = (noise + belief * overlap) * selection / (1 - echo * evidence.reliability**4) ** 3
    doubt = np.diag(ridge.covariance)[:-1]
    inflation = null / ridge.null_variance

    posterior = evidence.gain * evidence.optimism / (1 - echo) ** 2
    posterior /= np.maximum(evidence.reliability, 0.5)
    widening = belief * posterior + (1 - belief) * evidence.gain**2 * null / doubt

    bias = np.sqrt(1 + pattern.regulator_sums(strength_errors**2) / pattern.n_targets) - 1
    scatter = pattern.regulator_sums((strength_errors * strengths) ** 2) / pattern.n_targets**2
    return inflation, widening, belief * np.sqrt(bias**2 + scatter)


def _null_variances(ridge: Ridge, coefficients: Floats, shape: Floats) -> tuple[Floats, Floats]:
    """An inactive regulator's coefficient's variance from noise, and from the others' activity.

    With the ridge's covariance V and prior variances T, the coefficients are (I - V / T) p plus
    noise. The variance of p is the multiple of `shape` that gives them the spread that they have.
    """
    covariance, prior = ridge.covariance[:-1], ridge.variances
    borrowed = (covariance / prior) ** 2
    np.fill_diagonal(borrowed, 0.0)
    noise = np.maximum(
        ridge.null_variance - borrowed[:, :-1] @ prior[:-1], 1e-6 * ridge.null_variance
    )
    overlap = borrowed[:, :-1] @ shape
    excess = ((coefficients**2).mean(axis=1) / noise - 1).sum()
    spread = excess / ((overlap + ridge.informed**2 * shape) / noise).sum()
    return noise, max(spread, 0.0) * overlap
