"""ISNCA (Jayavelu, Aasgaard and Bar 2015): any network, fitted through its compliant parts.

Each part is fitted to its genes' expression less what the other parts contribute.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nca_core.arrays import Floats
from nca_core.network.division import divide
from nca_core.network.pattern import Pattern
from nca_core.solvers import kernel
from nca_core.solvers.kernel import Loss, Problem
from nca_core.solvers.methods import METHODS, resolve_options
from nca_core.solvers.options import IsncaOptions
from nca_core.solvers.parts import Part, make_parts
from nca_core.solvers.problem import make_loss, make_problem
from nca_core.solvers.search import Search, descend
from nca_core.solvers.simultaneous import update_simultaneously
from nca_core.solvers.solution import Progress, Solution

ROUNDS_BEFORE_REFINEMENT = 10
SWEEPS_A_VISIT = 5


def solve(
    expression: Floats, pattern: Pattern, options: IsncaOptions, progress: Progress = None
) -> Solution:
    inner, n_samples = METHODS[options.inner], expression.shape[1]
    division = options.parts or divide(pattern, n_samples, inner.family == "subspace")
    parts = make_parts(pattern, division)
    inner_options = resolve_options(options.inner, {"seed": options.seed, **options.inner_options})
    if options.update == "simultaneous":
        solution = update_simultaneously(
            expression, pattern, parts, options, inner_options, progress
        )
    elif inner.family == "alternating":
        search = InTurn(pattern, options, progress, parts, inner_options)
        solution = inner.solver.minimise(expression, search, inner_options)
    else:
        search = InTurn(pattern, options, progress, parts, inner_options)
        loss = make_loss(pattern, n_samples)
        if inner.keeps_signs:
            low = np.where(pattern.sign < 0, -np.inf, 0.0)
            high = np.where(pattern.sign < 0, 0.0, np.inf)
            loss = loss._replace(bounded=True, strength_low=low, strength_high=high)
        nothing = Solution(np.zeros(pattern.n_edges), np.zeros(loss.fixed_zeros.shape), np.empty(0))
        solution = search.descend(make_problem(expression, pattern), loss, nothing)
    solution.parts = [part.regulators for part in parts]
    return solution


@dataclass(frozen=True)
class InTurn(Search):
    """Descent by updating the parts in turn, then all together.

    This is block coordinate descent on the inner method's objective over the whole network. An
    update that would raise that objective is discarded.
    """

    options: IsncaOptions
    parts: list[Part]
    inner_options: Any

    def descend(self, problem: Problem, loss: Loss, start: Solution) -> Solution:
        max_iter, tol, refine = self.options.max_iter, self.options.tol, self.options.refine
        rounds = min(ROUNDS_BEFORE_REFINEMENT, (max_iter + 1) // 2) if refine else max_iter
        current, history, converged = start, [], False
        objective, _ = kernel.evaluate(problem, loss, start.strengths, start.activities)
        while len(history) < rounds and not converged:
            before = objective
            for part in self.parts:
                trial = part.merged(current, self._update(part, problem, loss, current))
                value, _ = kernel.evaluate(problem, loss, trial.strengths, trial.activities)
                if value <= objective or not (history or start.activities.any()):
                    current, objective = trial, value
            history.append(objective)
            exact = objective <= kernel.EXACT * problem.total
            converged = tol > 0 and (exact or objective >= before * (1 - tol))
            if self.progress:
                self.progress()
        if refine and len(history) < max_iter:
            current = descend(problem, loss, current, max_iter - len(history), tol, self.progress)
            history, converged = [*history, *current.history], current.converged
        return replace(current, history=np.array(history), converged=converged)

    def _update(self, part: Part, problem: Problem, loss: Loss, current: Solution) -> Solution:
        remainder = problem.values[part.genes] - part.others(current)
        remainder[problem.missing[part.genes]] = np.nan
        inner = METHODS[self.options.inner]
        if inner.family == "subspace":
            return inner.solver.solve(remainder, part.pattern, self.inner_options)
        own = make_problem(remainder, part.pattern)
        return descend(own, part.loss(loss), part.share(current), SWEEPS_A_VISIT, self.options.tol)
