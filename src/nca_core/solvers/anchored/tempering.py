"""From the posterior to the model that is used: the fit counts only as far as it can be trusted.

A real prior explains a few percent of real data, and the rest is not the independent noise that
the likelihood assumes. Taken at its word, the likelihood then moves strengths towards whatever is
co-expressed, and divides credit between overlapping regulators by their least reliable targets.
"""

import numpy as np

from nca_core.arrays import Floats
from nca_core.network.pattern import Pattern
from nca_core.solvers.anchored.hidden import hidden_responses
from nca_core.solvers.anchored.learning import Run
from nca_core.solvers.anchored.model import AnchoredModel, ridge_of
from nca_core.solvers.anchored.parallel import product
from nca_core.solvers.anchored.regression import Ridge
from nca_core.solvers.anchored.trust import Assessment
from nca_core.solvers.anchored.uncertainty import Evidence, error_factors, strength_variances

LEAST_TRUST = 1e-3
"""Below this, less trust would change the activities' shrinkage by no more than `gain` undoes."""


def temper(
    pattern: Pattern, run: Run, assessment: Assessment, gene_scale: Floats
) -> tuple[AnchoredModel, Ridge]:
    """The model in the units of the data, and its regression."""
    learner, state = run.learner, run.state
    trust, belief = assessment.trust, assessment.belief
    edges = learner.pattern.regulator < pattern.n_regulators
    gene, regulator = learner.pattern.gene[edges], pattern.regulator
    prior_mean, prior_variance = (part[edges] for part in learner.prior)

    # The data's weight against the prior. An edge of unknown sign has little else to go by.
    weight = np.where(pattern.sign == 0, max(belief, trust), trust)
    data_share = weight / state.strengths.variance[edges]
    prior_share = (1 - weight) / prior_variance
    variance = 1 / (data_share + prior_share)
    learned = state.strengths.mean[edges]
    learned = learned * pattern.orientation(learned)[regulator]
    mean = variance * (data_share * learned + prior_share * prior_mean)
    unit = _size(pattern, gene_scale[gene] * mean)
    strengths = gene_scale[gene] * mean / unit[regulator]

    # With little trust, the more targets a prior lists, the less is expected of each, and weak
    # strengths, such as those of unknown sign, do not count against a regulator.
    sizes = np.sqrt(pattern.n_targets / pattern.n_targets.mean()) * _size(pattern, mean) ** 2
    variances = max(trust, LEAST_TRUST) * state.variance * sizes ** (trust - 1)
    # What is unknown of a gene's strengths adds to its noise.
    quiet = (1 + np.bincount(gene, variance * variances[regulator])) ** -0.5
    weights, variances = quiet / gene_scale, variances * unit**2

    ridge = ridge_of(pattern, strengths, weights, variances)
    values = learner.values * quiet[:, None]
    values[learner.gaps] = 0.0
    coefficients, noise = ridge.regress(values, learner.gaps)
    coefficients = coefficients[:-1] / np.sqrt(noise)
    doubt = np.diag(state.covariance)[:-1]
    evidence = Evidence(
        belief=belief,
        gain=_gain(ridge, coefficients),
        optimism=max(float(np.median(state.noise / noise)), 1.0),
        reliability=1 - doubt / state.variance,
        echo=doubt * pattern.regulator_sums(weight * variance),
        learned=pattern.regulator_sums(1 - variance / prior_variance) / pattern.n_targets,
    )
    errors = np.sqrt(strength_variances(pattern, evidence, variance, prior_variance))
    errors *= gene_scale[gene] / unit[regulator]
    spreads = error_factors(pattern, evidence, ridge, coefficients, unit, strengths, errors)
    factors = hidden_responses(learner, coefficients / np.sqrt(ridge.null_variance)[:, None], trust)
    model = AnchoredModel(strengths, errors, weights, variances, evidence.gain, *spreads, factors)
    return model, ridge


def _size(pattern: Pattern, strengths: Floats) -> Floats:
    return pattern.root_mean_squares(strengths) + 1e-12


def _gain(ridge: Ridge, coefficients: Floats) -> float:
    """The multiple of the regulators' coefficients that fits the data best, and at least 1."""
    shared = ridge.gram[-1, :-1] @ coefficients
    offset = ridge.gram[-1, -1] + 1 / ridge.variances[-1]
    fitted = (
        np.vdot(coefficients, product(ridge.gram[:-1, :-1], coefficients))
        - shared @ shared / offset
    )
    penalty = (coefficients**2).sum(axis=1) @ (1 / ridge.variances[:-1])
    return float(1 + penalty / fitted) if fitted > 0 else 1.0
