"""Weights for the kinds of evidence, learnt from links that the evidence has not seen.

A row's hidden link falls on column j with probability softmax_j(sum_k w_k asinh(e_kj / c_k)),
where c_k is the typical size of evidence k. Each row counts once. The likelihood is concave, and
Newton's method finds its maximum over w >= 0, so that more evidence never lowers a score.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import nnls

from nca_core.arrays import Bools, Floats, Ints
from nca_core.links.evidence import Evidence
from nca_core.links.problem import Progress

Singles = NDArray[np.float32]


@dataclass(frozen=True)
class Trial:
    """Validation rows: `values` is evidence x rows x columns, and the others rows x columns."""

    names: list[str]
    values: Singles
    hidden: Floats
    known: Bools


def trial(evidence: Evidence, positions: Ints, hidden: Floats, known: Bools) -> Trial:
    values = np.empty((len(evidence), *hidden.shape), np.float32)
    for layer, score_rows in zip(values, evidence.values(), strict=True):
        layer[:] = score_rows(positions)
    return Trial(list(evidence), values, hidden / hidden.sum(axis=1, keepdims=True), known)


@dataclass(frozen=True)
class Blend:
    sizes: dict[str, float]
    progress: Progress

    def of(self, evidence: Evidence, positions: Ints, width: int) -> Floats:
        total = np.zeros((len(positions), width))
        for name, weight in self.progress.weights.items():
            if weight > 0:
                total += weight * np.arcsinh(evidence[name](positions) / self.sizes[name])
        return total


def fit_blend(given: Iterable[Trial], max_iter: int, tol: float) -> Blend:
    """Maximise the likelihood, with a unit Gaussian prior around equal weights that sum to 1."""
    trials = list(given)
    names, n_rows = trials[0].names, sum(len(each.hidden) for each in trials)
    sizes = sum(np.abs(each.values).mean(axis=2).sum(axis=1) for each in trials) / n_rows
    sizes = np.maximum(sizes, 1e-6)
    target = np.zeros(len(names))
    for each in trials:
        np.divide(each.values, sizes[:, None, None], out=each.values)
        np.arcsinh(each.values, out=each.values)
        target += each.values[:, each.hidden > 0] @ each.hidden[each.hidden > 0]
    weights = prior = np.full(len(names), 1 / len(names))

    def loss(at: Floats) -> tuple[float, list[Singles]]:
        totals, chances = zip(*(_softmax(each, at) for each in trials), strict=True)
        return float(sum(totals) - target @ at + np.sum((at - prior) ** 2) / 2), list(chances)

    value, chances = loss(weights)
    history: list[float] = []
    converged = False
    while len(history) < max_iter and not converged:
        expected, curvature = (
            sum(part) for part in zip(*map(_moments, trials, chances), strict=True)
        )
        root = cholesky(curvature + np.eye(len(names)))
        slope = solve_triangular(root, expected - target + weights - prior, trans="T")
        goal = nnls(root, root @ weights - slope, maxiter=100 * len(names))[0]
        before = value
        for step in 0.5 ** np.arange(10):
            attempt = weights + step * (goal - weights)
            new_value, new_chances = loss(attempt)
            if new_value < value:
                weights, value, chances = attempt, new_value, new_chances
                break
        history.append(value / n_rows)
        converged = tol > 0 and before - value <= tol * before
    progress = Progress(
        np.array(history), converged, dict(zip(names, weights.tolist(), strict=True))
    )
    return Blend(dict(zip(names, sizes.tolist(), strict=True)), progress)


def _softmax(each: Trial, weights: Floats) -> tuple[float, Singles]:
    """The rows' summed log normalisers, and each candidate's probability."""
    scores = np.tensordot(weights.astype(np.float32), each.values, 1)
    scores[each.known] = -np.inf
    peaks = scores.max(axis=1, keepdims=True)
    chances = np.exp(scores - peaks)
    totals = chances.sum(axis=1, keepdims=True)
    return float(np.sum(peaks + np.log(totals), dtype=float)), chances / totals


def _moments(each: Trial, chances: Singles) -> tuple[Floats, Floats]:
    """The evidence's mean and covariance under the probabilities, summed over the rows."""
    means = np.einsum("kij,ij->ki", each.values, chances)
    centred = each.values - means[:, :, None]
    centred *= np.sqrt(chances)
    flat = centred.reshape(len(means), -1)
    return means.sum(axis=1, dtype=float), (flat @ flat.T).astype(float)
