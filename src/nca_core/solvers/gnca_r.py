"""GNCA-r (Tran et al. 2005): NCA with a Tikhonov penalty, and activities fixed at zero.

It minimises |E - AP|_F^2 + ridge * |P|_F^2 over A with columns of unit length. The kernel has the
same penalty in the form ridge * sum_r |a_r|^2 |p_r|^2, which no rescaling of A can escape.
"""

import numpy as np

from nca_core.arrays import Floats
from nca_core.network.pattern import Pattern
from nca_core.solvers.options import GncaOptions
from nca_core.solvers.problem import make_loss, make_problem
from nca_core.solvers.search import Search
from nca_core.solvers.solution import Progress, Solution

RIDGES = np.logspace(-8, 0, 81)


def solve(
    expression: Floats, pattern: Pattern, options: GncaOptions, progress: Progress = None
) -> Solution:
    return minimise(expression, Search(pattern, options, progress), options)


def minimise(expression: Floats, search: Search, options: GncaOptions) -> Solution:
    problem = make_problem(expression, search.pattern)
    loss = make_loss(search.pattern, expression.shape[1], fixed_zeros=options.fixed_zeros)
    ridge = float(options.ridge or 0.0)
    solution = search.best(problem, loss._replace(ridge=ridge))
    if options.ridge is None and (ridge := l_curve_corner(expression, search.pattern, solution)):
        solution = search.resume(problem, loss._replace(ridge=ridge), solution)
    solution.settings["ridge"] = ridge
    return solution


def l_curve_corner(expression: Floats, pattern: Pattern, unpenalised: Solution) -> float:
    """The ridge at which log |P| against log |E - AP| bends most (Hansen 1992), for this A.

    It is zero if the fit is exact, or if the curve bends most where it begins: then the activity
    step is well conditioned.
    """
    matrix = pattern.matrix(unpenalised.strengths)
    values = np.where(np.isnan(expression), matrix @ unpenalised.activities, expression)
    floor = unpenalised.history[-1]
    if floor <= 1e-12 * np.vdot(values, values):
        return 0.0
    lengths = np.sqrt(pattern.regulator_sums(unpenalised.strengths**2)).clip(1e-100)
    spectrum, basis = np.linalg.eigh((matrix.T @ matrix).toarray() / np.outer(lengths, lengths))
    seen = spectrum > 1e-12
    spectrum = spectrum[seen]
    power = ((basis[:, seen].T @ (matrix.T @ values / lengths[:, None])) ** 2).sum(axis=1)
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
