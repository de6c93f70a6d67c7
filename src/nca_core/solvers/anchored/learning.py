"""Learning the strengths by variational Bayes, for data that the prior explains well.

y = A p + c + noise, with p ~ N(0, signal), noise ~ N(0, noise), and each strength ~ N(its prior
mean, 1). An edge of unknown sign has half the mean and the same mean square.
"""

from typing import NamedTuple

import numpy as np

from nca_core.arrays import Bools, Floats, Ints
from nca_core.compiled import compiled
from nca_core.network.pattern import Pattern
from nca_core.solvers.anchored.model import offset_penalty
from nca_core.solvers.anchored.regression import invert
from nca_core.solvers.options import AnchoredOptions
from nca_core.solvers.solution import Progress
from nca_core.threads import one_blas_thread

TINY = 150
"""Few targets can all pass for noise from one start, so they get this over their number."""


class Learned(NamedTuple):
    strengths: Floats
    variances: Floats
    """Those of the strengths."""
    activities: Floats
    echo: Floats
    """The share of an activity that returns through strengths which lean towards its noise."""
    residuals: Floats
    """Targets x samples, with 0 in the gaps."""
    freedom: Floats
    """Samples x samples: the covariance of the residuals that independent noise would leave."""
    ratio: float
    """The variance of the activities over that of the noise."""
    history: Floats
    """The exponential of the negative evidence bound for each value: a variance, never rising."""
    converged: bool


def learn_from_starts(
    values: Floats,
    seen: Bools,
    pattern: Pattern,
    anchors: Floats,
    options: AnchoredOptions,
    progress: Progress,
) -> tuple[Learned, Floats | None]:
    """The best run, and each regulator's median similarity to its activities in the others."""
    rng, size = np.random.default_rng(options.seed), pattern.n_regulators
    runs = []
    with one_blas_thread():
        for start in range(options.restarts or min(max(TINY // pattern.n_genes, 1), 10)):
            mixing = rng.normal(0, size**-0.5, (size, size)) if start else np.eye(size)
            runs.append(learn(values, seen, pattern, anchors, mixing, options, progress))
    runs.sort(key=lambda run: run.history[-1])
    best, *others = (r.activities / np.linalg.norm(r.activities, axis=1)[:, None] for r in runs)
    cosines = [np.abs((best * other).sum(axis=1)) for other in others]
    return runs[0], np.median(cosines, axis=0) if others else None


def learn(
    values: Floats,
    seen: Bools,
    pattern: Pattern,
    anchors: Floats,
    mixing: Floats,
    options: AnchoredOptions,
    progress: Progress,
) -> Learned:
    """`values` has the targets alone, standardised. `mixing` turns the first activities."""
    (n_genes, n_samples), n_regulators = values.shape, pattern.n_regulators
    unknown, n_seen = pattern.sign == 0, seen.sum()
    signs = np.where(unknown, 1.0, pattern.sign)
    mean_share, prior_variance = np.where(unknown, 0.5, 1.0), np.where(unknown, 1.75, 1.0)
    prior_mean = mean_share * (signs + anchors) / 2
    signal, noise = 0.5 * n_genes / pattern.n_edges, 0.5
    filled, shift, pull = values, np.zeros(n_samples), offset_penalty(n_genes)
    loadings = pattern.matrix(prior_mean)
    gram = (loadings.T @ loadings).toarray()
    history: list[float] = []
    while len(history) < options.max_iter:
        covariance, log_determinant = invert(gram + noise / signal * np.eye(n_regulators))
        activities = covariance @ (loadings.T @ filled)
        activities = activities if history else mixing @ activities
        moments = activities @ activities.T + n_samples * noise * covariance

        strengths, variances, spread, log_determinants = _update_strengths(
            pattern.gene_start, pattern.regulator, filled, activities, moments,
            prior_mean, noise / prior_variance,
        )  # fmt: skip
        loadings, variances = pattern.matrix(strengths), noise * variances
        gram = (loadings.T @ loadings).toarray() + noise * spread
        fitted, gaps = loadings @ activities, values.size - n_seen
        left = np.vdot(filled, filled - 2 * fitted) + np.vdot(gram, moments)
        left += gaps * noise + pull * shift @ shift
        entropy = (n_samples * n_regulators + pattern.n_edges + gaps) * np.log(noise)
        entropy -= n_samples * log_determinant + log_determinants

        noise, signal = max(left / values.size, 1e-10), np.trace(moments) / activities.size
        prior_mean = mean_share * _blend(strengths, signs, anchors, mean_share, prior_variance)
        shift = ((values - fitted) * seen).sum(0) / (seen.sum(0) + pull)
        filled = np.where(seen, values - shift, fitted)

        cost = (((strengths - prior_mean) ** 2 + variances) / prior_variance - 1).sum()
        cost += np.log(prior_variance).sum() - entropy
        cost += values.size * np.log(noise) + activities.size * np.log(signal)
        history.append(float(np.exp(cost / n_seen)))
        if progress:
            progress()
        if converged := len(history) > 1 and abs(1 - history[-1] / history[-2]) < options.tol / 10:
            break
    echo = np.diag(covariance) * pattern.regulator_sums(variances)
    freedom = np.eye(n_samples) - activities.T @ spread @ activities / n_genes
    fields = strengths, variances, activities, echo, filled - fitted, freedom, signal / noise
    return Learned(*fields, np.array(history), converged)


def _blend(
    strengths: Floats, signs: Floats, anchors: Floats, share: Floats, variance: Floats
) -> Floats:
    """The point between the bare signs and the prior's weights that is nearest the strengths."""
    step = share * (anchors - signs) / variance
    along = step @ (strengths - share * signs) / (step @ (step * variance) + 1e-12)
    return signs + np.clip(along, 0, 1) * (anchors - signs)


@compiled
def _update_strengths(
    gene_start: Ints,
    regulator: Ints,
    values: Floats,
    activities: Floats,
    moments: Floats,
    prior_mean: Floats,
    pull: Floats,
) -> tuple[Floats, Floats, Floats, float]:
    """Each gene's posterior, by one small solve. `pull` is the noise over the prior's variance.

    Returns the strengths and, in units of the noise, their variances, their covariances summed
    over the genes, and the summed log determinants of their precisions.
    """
    strengths, variances = np.empty(len(regulator)), np.empty(len(regulator))
    spread, log_determinant = np.zeros_like(moments), 0.0
    for gene in range(len(values)):
        edges = slice(gene_start[gene], gene_start[gene + 1])
        own = regulator[edges]
        precision = np.diag(pull[edges])
        right = pull[edges] * prior_mean[edges]
        for i in range(len(own)):
            for sample in range(values.shape[1]):
                right[i] += values[gene, sample] * activities[own[i], sample]
            for j in range(len(own)):
                precision[i, j] += moments[own[i], own[j]]
        log_determinant += _invert_small(precision)
        for i in range(len(own)):
            strengths[edges.start + i], variances[edges.start + i] = 0.0, precision[i, i]
            for j in range(len(own)):
                strengths[edges.start + i] += precision[i, j] * right[j]
                spread[own[i], own[j]] += precision[i, j]
    return strengths, variances, spread, log_determinant


@compiled
def _invert_small(matrix: Floats) -> float:
    """Gauss-Jordan in place, for a positive definite matrix. Returns its log determinant."""
    log_determinant = 0.0
    for k in range(len(matrix)):
        pivot, matrix[k, k] = matrix[k, k], 1.0
        log_determinant += np.log(pivot)
        for j in range(len(matrix)):
            matrix[k, j] /= pivot
        for i in range(len(matrix)):
            if i != k:
                factor, matrix[i, k] = matrix[i, k], 0.0
                for j in range(len(matrix)):
                    matrix[i, j] -= factor * matrix[k, j]
    return log_determinant
