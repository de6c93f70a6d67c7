"""ROBNCA (Noor et al. 2013): NCA that resists outlying samples.

It minimises |E - AP - O|_F^2 + penalty * sum_k |o_k| over A, P and the outliers O. The best o_k is
the residual r_k times max(0, 1 - penalty / (2 |r_k|)). Substituting it leaves Huber's loss of |r_k|
with the threshold penalty / 2, which the kernel minimises.
"""

import numpy as np

from nca_core.arrays import Floats
from nca_core.network.pattern import Pattern
from nca_core.solvers.kernel import Problem, residual_squares
from nca_core.solvers.options import RobncaOptions
from nca_core.solvers.problem import make_loss, make_problem
from nca_core.solvers.search import Search, start_from
from nca_core.solvers.solution import Progress, Solution

MAD_TO_SD = 1.4826


def solve(
    expression: Floats, pattern: Pattern, options: RobncaOptions, progress: Progress = None
) -> Solution:
    return minimise(expression, Search(pattern, options, progress), options)


def minimise(expression: Floats, search: Search, options: RobncaOptions) -> Solution:
    pattern = search.pattern
    problem, loss = make_problem(expression, pattern), make_loss(pattern, expression.shape[1])

    # Start from a fit in which no sample is longer than the median one, so that none dominates.
    lengths = np.linalg.norm(problem.values, axis=0)
    typical = np.median(lengths[lengths > 0])
    tamed = make_problem(expression * (typical / np.maximum(lengths, typical)), pattern)
    first = search.best(tamed, loss)
    start = start_from(problem, loss, first.strengths)
    start.agreement = first.agreement

    if options.penalty is None:
        threshold = max(_outlying_norm(problem, start), 1e-6 * typical)
    else:
        threshold = options.penalty / 2
    solution = search.resume(problem, loss._replace(threshold=float(threshold)), start)
    solution.outliers = np.flatnonzero(_residual_norms(problem, solution) > threshold)
    solution.settings["penalty"] = 2 * float(threshold)
    return solution


def _residual_norms(problem: Problem, solution: Solution) -> Floats:
    return np.sqrt(residual_squares(problem, solution.strengths, solution.activities))


def _outlying_norm(problem: Problem, solution: Solution) -> float:
    """Three robust standard deviations above the median residual norm.

    Few samples can understate the spread, so it is at least that of Gaussian noise.
    """
    norms = _residual_norms(problem, solution)[problem.values.any(axis=0)]
    median = np.median(norms)
    freedom = max(len(problem.values) - len(problem.n_targets), 1)
    spread = max(MAD_TO_SD * np.median(np.abs(norms - median)), median / np.sqrt(2 * freedom))
    return float(median + 3 * spread)
