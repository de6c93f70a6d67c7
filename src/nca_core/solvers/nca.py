"""NCA (Liao et al. 2003): minimise |E - AP|_F^2, with optional box bounds on A and on P."""

from nca_core.arrays import Floats
from nca_core.network.pattern import Pattern
from nca_core.solvers.options import NcaOptions
from nca_core.solvers.problem import make_loss, make_problem
from nca_core.solvers.search import Search
from nca_core.solvers.solution import Progress, Solution


def solve(
    expression: Floats, pattern: Pattern, options: NcaOptions, progress: Progress = None
) -> Solution:
    return minimise(expression, Search(pattern, options, progress), options)


def minimise(expression: Floats, search: Search, options: NcaOptions) -> Solution:
    bounds = (options.strength_bounds, options.activity_bounds)
    loss = make_loss(search.pattern, expression.shape[1], *bounds)
    return search.best(make_problem(expression, search.pattern), loss)
