"""Weights for the predictors, learnt from links that the predictors have not seen.

A pair's score is sum_k w_k asinh(e_k / c_k), where c_k is the typical size of predictor k. In
`within_rows`, a row's hidden link falls on a column with the softmax of these scores. In
`across_rows`, a logistic regression then makes rows comparable. Both likelihoods are concave, and
Newton's method finds the maximum over w >= 0, so that more evidence never lowers a score.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import lsq_linear, nnls
from scipy.special import expit

from nca_core.arrays import Bools, Floats, Ints
from nca_core.links.graph import Progress
from nca_core.links.options import LinkOptions
from nca_core.links.predictors import OF_ROWS, Predictors, add_to, dense

Singles = NDArray[np.float32]
# Rows with hidden links have many links, so a row's own totals are read on a finer scale than their
# mean there: nearly as logarithms.
ROW_SCALE = 0.1
# Above 0, so that the order within a row survives where nothing can be predicted.
LEAST_SLOPE = 0.01
_CELLS_IN_CACHE = 1 << 15


@dataclass(frozen=True)
class Trial:
    """Validation rows. `values` is predictors x rows x columns, and `hidden` rows x columns.

    `counts` says for how many pairs each one stands: 0 for one that is no candidate, and more
    than 1 in a sample of the rows. The hidden links are a share `exposure` of all that is known.
    """

    values: Singles
    hidden: Singles
    counts: Singles
    exposure: float = 1.0


def stacked(predictors: Predictors, positions: Ints, width: int) -> Singles:
    values = np.empty((len(predictors), len(positions), width), np.float32)
    for layer, predictor in zip(values, predictors.values(), strict=True):
        layer[:] = dense(predictor(positions))
    return values


@dataclass(frozen=True)
class Blend:
    sizes: dict[str, float]
    progress: Progress
    intercept: float = 0.0

    def of(self, predictors: Predictors, positions: Ints, width: int, kind: type) -> Floats:
        total: Floats = np.full((len(positions), width), self.intercept, kind)
        for name, weight in self.progress.weights.items():
            if weight > 0:
                values = predictors[name](positions)
                squash(
                    values if isinstance(values, np.ndarray) else values.data,
                    self.sizes[name],
                    weight,
                )
                add_to(total, values)
        return total


def squash(values: NDArray[np.floating], size: float, weight: float = 1.0) -> None:
    """weight asinh(values / size), in place. NumPy's own arcsinh is not vectorised."""
    flat = values.ravel(order="K")
    for start in range(0, len(flat), _CELLS_IN_CACHE):
        part = flat[start : start + _CELLS_IN_CACHE]
        part *= 1 / size
        np.maximum(part, -30, out=part)
        root = part * part
        root += 1
        part += np.sqrt(root, out=root)
        np.log(part, out=part)
        part *= weight


def within_rows(
    names: list[str], trials: list[Trial], settings: LinkOptions, price: float = 0
) -> Blend:
    """Weights that rank the columns of a row. A row counts once, or less if its links are weak.

    A predictor is dropped if it adds less than `price` to the log likelihood. The trials' values
    are left squashed.
    """
    sizes = _squashed(names, trials)
    asked = [
        Trial(
            each.values.compress(rows, axis=1),
            each.hidden[rows] / np.maximum(sums[rows, None], 1),
            np.sign(each.counts[rows]),
        )
        for each in trials
        if (rows := (sums := each.hidden.sum(axis=1)) > 0).any()
    ]
    start = np.full(len(names), 1 / len(names))
    weights, root, progress = _newton(_softmax, asked, start, np.ones(len(names), bool), settings)
    weights = _pruned(weights, root, price)
    progress = replace(progress, weights=dict(zip(names, weights.tolist(), strict=True)))
    return Blend(dict(zip(names, sizes.tolist(), strict=True)), progress)


def across_rows(blend: Blend, trials: list[Trial]) -> Blend:
    """The blend as the log odds of a pair to be found when as much again is reported.

    The order within a row stays. The predictors that are the same throughout a row
    get their weights now. They are learnt from links by their support, so that a screen teaches
    little. A last slope and intercept then give the odds of any link.
    """
    names = np.array(list(blend.progress.weights))
    of_rows = [name for name in OF_ROWS if name in names]
    within = np.array(list(blend.progress.weights.values())) * ~np.isin(names, of_rows)
    mixing = np.vstack([within, names == np.array(of_rows)[:, None]])
    trials = [
        replace(t, values=np.tensordot(mixing.astype(np.float32), t.values, 1)) for t in trials
    ]
    first = _logistic_fit(trials, np.append(1, np.full(len(of_rows), 1 / len(of_rows))))[None, :-1]
    first[0, 0] = max(first[0, 0], LEAST_SLOPE)
    trials = [
        replace(
            t, values=np.tensordot(first.astype(np.float32), t.values, 1), hidden=np.ceil(t.hidden)
        )
        for t in trials
    ]
    slope, intercept = _logistic_fit(trials, np.ones(1))
    weights = max(slope, LEAST_SLOPE) * (first @ mixing)[0]
    progress = replace(
        blend.progress, weights=dict(zip(blend.sizes, weights.tolist(), strict=True))
    )
    return Blend(blend.sizes, progress, intercept)


def _pruned(weights: Floats, root: Floats, price: float) -> Floats:
    """Drop predictors one by one and refit the rest, in the loss's quadratic approximation."""
    target, loss = root @ weights, 0.0
    while len(used := np.flatnonzero(weights)) > 1:
        subsets = [used[used != each] for each in used]
        fits = [nnls(root[:, kept], target, maxiter=100 * len(used)) for kept in subsets]
        best = int(np.argmin([residual for _, residual in fits]))
        if fits[best][1] ** 2 / 2 - loss >= price:
            break
        weights, loss = np.zeros(len(weights)), fits[best][1] ** 2 / 2
        weights[subsets[best]] = fits[best][0]
    return weights


def _squashed(names: list[str], trials: list[Trial]) -> Floats:
    """Squash the values in place. Their typical sizes are those in the rows with hidden links."""
    shares = [np.minimum(each.hidden.sum(axis=1), 1) for each in trials]
    sums = (np.abs(t.values).mean(axis=2) @ share for t, share in zip(trials, shares, strict=True))
    sizes = np.maximum(sum(sums) / np.concatenate(shares).sum(), 1e-6)
    sizes[np.isin(names, OF_ROWS)] *= ROW_SCALE
    for each in trials:
        for layer, size in zip(each.values, sizes.tolist(), strict=True):
            squash(layer, size)
    return sizes


# A trial's loss at some weights, and a function that gives its gradient and Hessian there.
Loss = tuple[float, Callable[[], tuple[Floats, Floats]]]


def _softmax(each: Trial, weights: Floats) -> Loss:
    scores = np.tensordot(weights.astype(np.float32), each.values, 1)
    scores -= np.where(each.counts > 0, scores, -np.inf).max(axis=1, keepdims=True)
    chances = np.exp(np.minimum(scores, 0)) * each.counts
    totals, shares = chances.sum(axis=1, keepdims=True), each.hidden.sum(axis=1, keepdims=True)

    def derivatives() -> tuple[Floats, Floats]:
        means = np.einsum("kij,ij->ki", each.values, chances / totals)
        centred = each.values - means[:, :, None]
        slope = -np.tensordot(centred, each.hidden, 2)
        centred *= np.sqrt(chances * shares / totals)
        flat = centred.reshape(len(means), -1)
        return slope, flat @ flat.T

    return float(np.sum(each.hidden * (np.log(totals) - scores), dtype=float)), derivatives


def _logistic(each: Trial, weights: Floats) -> Loss:
    """The last weight is the intercept."""
    flat, hidden, counts = (
        each.values.reshape(len(each.values), -1),
        each.hidden.ravel(),
        each.counts.ravel(),
    )
    scores = weights[:-1].astype(np.float32) @ flat + np.float32(
        weights[-1] + np.log(each.exposure)
    )

    def derivatives() -> tuple[Floats, Floats]:
        chances = expit(scores)
        roots, residuals = np.sqrt(counts * chances * (1 - chances)), counts * (chances - hidden)
        scaled = np.empty((len(weights), len(scores)), np.float32)
        np.multiply(flat, roots, out=scaled[:-1])
        scaled[-1] = roots
        return np.append(flat @ residuals, residuals.sum()), (scaled @ scaled.T).astype(float)

    losses = np.maximum(scores, 0) + np.log1p(np.exp(-np.abs(scores))) - hidden * scores
    return float(np.sum(counts * losses, dtype=float)), derivatives


def _logistic_fit(trials: list[Trial], start: Floats) -> Floats:
    found = sum(np.vdot(each.counts, each.hidden) for each in trials)
    odds = (np.exp(np.tensordot(start.astype(np.float32), each.values, 1)) for each in trials)
    expected = sum(t.exposure * np.vdot(t.counts, odd) for t, odd in zip(trials, odds, strict=True))
    start = np.append(start, np.log(found / expected))
    return _newton(_logistic, trials, start, np.arange(len(start)) < len(start) - 1, LinkOptions())[
        0
    ]


def _newton(
    loss: Callable[[Trial, Floats], Loss],
    trials: list[Trial],
    start: Floats,
    bounded: Bools,
    settings: LinkOptions,
) -> tuple[Floats, Floats, Progress]:
    """The best weights, and the Cholesky factor of the Hessian near them.

    The `bounded` weights stay at or above 0, and have a unit Gaussian prior around `start`.
    """
    precision = np.where(bounded, 1.0, 0.01)
    n_hidden = sum(float(np.vdot(each.counts, each.hidden)) for each in trials)

    def evaluate(at: Floats) -> tuple[float, tuple[Callable[[], tuple[Floats, Floats]], ...]]:
        values, derivatives = zip(*(loss(each, at) for each in trials), strict=True)
        return float(sum(values) + precision @ (at - start) ** 2 / 2), derivatives

    weights, (value, derivatives) = start, evaluate(start)
    history: list[float] = []
    converged = False
    while len(history) < settings.max_iter and not converged:
        slope, curvature = (
            np.sum(parts, axis=0, dtype=float)
            for parts in zip(*(each() for each in derivatives), strict=True)
        )
        # The second term covers the rounding of single precision.
        root = cholesky(curvature + np.diag(precision + 1e-5 * curvature.diagonal()))
        slope = solve_triangular(root, slope + precision * (weights - start), trans="T")
        lowest = np.where(bounded, 0, -np.inf)
        goal = lsq_linear(root, root @ weights - slope, (lowest, np.inf), "bvls").x
        before = value
        for step in 0.5 ** np.arange(10):
            attempt = weights + step * (np.maximum(goal, lowest) - weights)
            new_value, new_derivatives = evaluate(attempt)
            if new_value < value:
                weights, value, derivatives = attempt, new_value, new_derivatives
                break
        history.append(value / n_hidden)
        converged = settings.tol > 0 and before - value <= settings.tol * before
    return weights, root, Progress(np.array(history), converged)
