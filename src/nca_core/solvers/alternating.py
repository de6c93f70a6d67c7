"""NCA, GNCA-r and ROBNCA: three objectives for the one kernel."""

from functools import singledispatch

import numpy as np

from nca_core.arrays import Floats
from nca_core.network.pattern import Pattern
from nca_core.solvers.kernel import gram_and_cross, residual_squares
from nca_core.solvers.objective import Observed, make_loss, observe
from nca_core.solvers.options import GncaOptions, MethodOptions, RobncaOptions
from nca_core.solvers.penalties import choose_ridge, is_noiseless
from nca_core.solvers.search import Search, start_from
from nca_core.solvers.solution import Progress, Solution

RIDGES = np.logspace(-8, 0, 81)
MAD_TO_SD = 1.4826


def solve(
    expression: Floats, pattern: Pattern, options: MethodOptions, progress: Progress = None
) -> Solution:
    return minimise(options, expression, Search(pattern, options, progress))


@singledispatch
def minimise(options: MethodOptions, expression: Floats, search: Search) -> Solution:
    """NCA (Liao et al. 2003): |E - AP|_F^2, with optional box bounds on A and on P."""
    loss = make_loss(search.pattern, expression.shape[1], *options.bounds())
    return search.best(observe(expression, search.pattern), loss)


@minimise.register
def _gnca_r(options: GncaOptions, expression: Floats, search: Search) -> Solution:
    """GNCA-r (Tran et al. 2005): NCA with a Tikhonov penalty, and activities fixed at zero.

    It minimises |E - AP|_F^2 + ridge * |P|_F^2 over A with columns of unit length. The kernel has
    the same penalty in the form ridge * sum_r |a_r|^2 |p_r|^2, which no rescaling of A can escape.
    """
    data = observe(expression, search.pattern)
    loss = make_loss(search.pattern, expression.shape[1], fixed_zeros=options.fixed_zeros)
    ridge = float(options.ridge or 0.0)
    solution = search.best(data, loss._replace(ridge=ridge))
    if options.ridge is None and not solution.held_by_prior:
        ridge = l_curve_corner(data, search.pattern, solution)
        if options.held_out and not is_noiseless(data, search.pattern, solution):
            ridge = max(ridge, choose_ridge(data, search.pattern, loss, search.progress))
            solution = search.best(data, loss._replace(ridge=ridge))
        elif ridge:
            solution = search.resume(data, loss._replace(ridge=ridge), solution)
    solution.settings["ridge"] = ridge
    solution.ridge = solution.ridge + ridge
    return solution


def l_curve_corner(data: Observed, pattern: Pattern, unpenalised: Solution) -> float:
    """The ridge at which log |P| against log |E - AP| bends most (Hansen 1992), for this A.

    It is zero if the fit is exact, or if the curve bends most where it begins: then the activity
    step is well conditioned.
    """
    floor, strengths = unpenalised.history[-1], unpenalised.strengths
    if data.sample_has_gaps.any():
        fitted = pattern.matrix(strengths) @ unpenalised.activities
        data = observe(np.where(data.missing, fitted, data.filled), pattern)
    if floor <= 1e-12 * data.total:
        return 0.0
    gram, cross = gram_and_cross(data, strengths)
    lengths = np.sqrt(gram.diagonal()).clip(1e-100)
    spectrum, basis = np.linalg.eigh(gram / np.outer(lengths, lengths))
    seen = spectrum > 1e-12
    spectrum = spectrum[seen]
    power = ((basis[:, seen].T @ (cross / lengths[:, None])) ** 2).sum(axis=1)
    if not power.any():
        return 0.0
    shifted = spectrum + RIDGES[:, None]
    size = (power / shifted**2).sum(axis=1)
    slope = 2 * (power / shifted**3).sum(axis=1)  # minus the derivative of size by the ridge
    misfit = floor + RIDGES**2 * (power / spectrum / shifted**2).sum(axis=1)
    bend = size * misfit - RIDGES * slope * (misfit + RIDGES * size)
    curvature = size * misfit * bend / slope / (misfit**2 + (RIDGES * size) ** 2) ** 1.5
    corner = np.argmax(curvature)
    return float(RIDGES[corner]) if curvature[corner] > max(1.01 * curvature[0], 0.0) else 0.0


@minimise.register
def _robnca(options: RobncaOptions, expression: Floats, search: Search) -> Solution:
    """ROBNCA (Noor et al. 2013): NCA that resists outlying samples.

    It minimises |E - AP - O|_F^2 + penalty * sum_k |o_k| over A, P and the outliers O. The best o_k
    is the residual r_k times max(0, 1 - penalty / (2 |r_k|)). Substituting it leaves Huber's loss
    of |r_k| with the threshold penalty / 2, which the kernel minimises.
    """
    pattern = search.pattern
    data, loss = observe(expression, pattern), make_loss(pattern, expression.shape[1])

    # Start from a fit in which no sample is longer than the median one, so that none dominates.
    lengths = np.linalg.norm(data.filled, axis=0)
    typical = np.median(lengths[lengths > 0])
    tamed = observe(expression * (typical / np.maximum(lengths, typical)), pattern)
    first = search.best(tamed, loss)
    start = start_from(data, loss, first.strengths)
    start.agreement, start.steady = first.agreement, first.steady

    if options.penalty is None:
        threshold = max(_outlying_norm(data, start), 1e-6 * typical)
    else:
        threshold = options.penalty / 2
    solution = search.resume(data, loss._replace(threshold=float(threshold)), start)
    solution.outliers = np.flatnonzero(_residual_norms(data, solution) > threshold)
    solution.settings["penalty"] = 2 * float(threshold)
    return solution


def _residual_norms(data: Observed, solution: Solution) -> Floats:
    return np.sqrt(residual_squares(data, solution.strengths, solution.activities))


def _outlying_norm(data: Observed, solution: Solution) -> float:
    """Three robust standard deviations above the median residual norm.

    Few samples can understate the spread, so it is at least that of Gaussian noise.
    """
    norms = _residual_norms(data, solution)[data.filled.any(axis=0)]
    median = np.median(norms)
    freedom = max(len(data.filled) - len(solution.activities), 1)
    spread = max(MAD_TO_SD * np.median(np.abs(norms - median)), median / np.sqrt(2 * freedom))
    return float(median + 3 * spread)
