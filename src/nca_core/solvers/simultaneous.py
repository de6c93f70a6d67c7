"""ISNCA's update as published: all parts at once, against attenuated contributions of the others."""

from dataclasses import replace
from typing import Any

import numpy as np

from nca_core.arrays import Floats
from nca_core.network.pattern import Pattern
from nca_core.solvers.kernel import residual_squares
from nca_core.solvers.methods import METHODS
from nca_core.solvers.options import GncaOptions, IsncaOptions
from nca_core.solvers.parts import Part
from nca_core.solvers.problem import make_problem
from nca_core.solvers.solution import Progress, Solution

HOPELESS = 1e12
"""Give up when the squared error is this many times |E|^2."""


def update_simultaneously(
    expression: Floats,
    pattern: Pattern,
    parts: list[Part],
    options: IsncaOptions,
    inner_options: Any,
    progress: Progress = None,
) -> Solution:
    """Iterate until the error |E - AP|_F changes by less than `tol`, and return the best round.

    The history holds each round's squared error. The run has diverged if it ends on an error above
    that of no model at all.
    """
    problem, solver = make_problem(expression, pattern), METHODS[options.inner].solver
    activities = np.zeros((pattern.n_regulators, expression.shape[1]))
    best = current = Solution(np.zeros(pattern.n_edges), activities, np.empty(0))
    history: list[float] = []
    converged = False
    while len(history) < options.max_iter and not converged:
        delta = options.delta[min(len(history), len(options.delta)) - 1]
        previous = current
        for part in parts:
            remainder = expression[part.genes] - delta * part.others(previous)
            own = solver.solve(remainder, part.pattern, _options_for(part, inner_options))
            current = part.merged(current, own)
        error = float(residual_squares(problem, current.strengths, current.activities).sum())
        if error <= min(history, default=np.inf):
            best = current
        converged = bool(history) and abs(error**0.5 - history[-1] ** 0.5) < options.tol
        history.append(error)
        if progress:
            progress()
        if not error < HOPELESS * problem.total:
            break
    diverged = not converged and len(history) > 1 and not history[-1] <= problem.total
    return replace(best, history=np.array(history), converged=converged, diverged=diverged)


def _options_for(part: Part, options: Any) -> Any:
    options = replace(options, restarts=options.restarts or 1)
    if not isinstance(options, GncaOptions):
        return options
    number = {regulator: own for own, regulator in enumerate(part.regulators.tolist())}
    zeros = [(number[r], sample) for r, sample in options.fixed_zeros if r in number]
    return replace(options, fixed_zeros=zeros)
