"""ISNCA (Jayavelu, Aasgaard and Bar 2015): any network, fitted through its compliant parts.

Each part is fitted to its genes' expression less what the regulators outside it contribute. Parts
may share regulators, and a part may itself be divided.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

import numpy as np

from nca_core.arrays import Floats, Ints
from nca_core.network.criteria import divide
from nca_core.network.pattern import Pattern
from nca_core.solvers import kernel
from nca_core.solvers.methods import METHODS
from nca_core.solvers.objective import Loss, Observed, make_loss, observe
from nca_core.solvers.options import IsncaOptions, is_divided
from nca_core.solvers.parts import Division, Part, divide_recursively, leaves, make_part
from nca_core.solvers.search import SECOND_ORDER_UNKNOWNS, Search, descend, revisit
from nca_core.solvers.simultaneous import Linked
from nca_core.solvers.solution import Progress, Solution
from nca_core.solvers.subspace import RANK_TOLERANCE

ROUNDS_BEFORE_REFINEMENT = 10
SMALL_FIT_TOLERANCE = 1e-5
SUBSPACE_STARTS = 5


def solve(
    expression: Floats, pattern: Pattern, options: IsncaOptions, progress: Progress = None
) -> Solution:
    inner, n_samples = METHODS[options.inner], expression.shape[1]
    division = _division(expression, pattern, options)
    inner_options = options.inner_settings()
    if options.update == "simultaneous":
        linked = Linked(expression, pattern, division, options, inner_options)
        solution = linked.solve(progress)
    elif inner.family == "alternating":
        parts = _visits(expression, pattern, division, options.nested_rounds)
        search = InTurn(pattern, options, progress, parts, inner_options)
        solution = inner.solver.minimise(inner_options, expression, search)
    else:
        parts = _visits(expression, pattern, division, options.nested_rounds)
        search = InTurn(pattern, options, progress, parts, inner_options)
        loss = make_loss(pattern, n_samples)
        if inner.keeps_signs:
            low = np.where(pattern.sign < 0, -np.inf, 0.0)
            high = np.where(pattern.sign < 0, 0.0, np.inf)
            loss = loss._replace(bounded=True, strength_low=low, strength_high=high)
        solution = search.best(observe(expression, pattern), loss)
    solution.parts = leaves(division)
    return solution


def _division(expression: Floats, pattern: Pattern, options: IsncaOptions) -> Division:
    """For a subspace method, repeated, centred or empty samples count only as their rank."""
    subspace, n_samples = METHODS[options.inner].family == "subspace", expression.shape[1]
    if subspace:
        spectrum = np.linalg.svd(np.nan_to_num(expression), compute_uv=False)
        n_samples = max(int((spectrum > RANK_TOLERANCE * spectrum[0]).sum()), 1)
    if options.parts is None and not options.recursive:
        return [*divide(pattern, n_samples, subspace)]
    division = _as_arrays(options.parts or np.flatnonzero(pattern.n_targets))
    if options.recursive:
        division = divide_recursively(division, pattern, n_samples, subspace)
    return division if isinstance(division, list) else [division]


def _as_arrays(member: Any) -> "Ints | Division":
    return [_as_arrays(inner) for inner in member] if is_divided(member) else np.unique(member)


def _visits(
    expression: Floats, pattern: Pattern, division: Division, nested_rounds: int
) -> list[Part]:
    """The parts in the order of one round, in which a divided part takes several of its own."""
    visits: list[Part] = []
    for member in division:
        if isinstance(member, list):
            visits += _visits(expression, pattern, member, nested_rounds) * nested_rounds
        else:
            visits.append(make_part(expression, pattern, member))
    return visits


@dataclass(frozen=True)
class InTurn(Search):
    """Descent by updating the parts in turn, then all together.

    This is block coordinate descent on the inner method's objective over the whole network. An
    update that would raise that objective is discarded.
    """

    options: IsncaOptions
    parts: list[Part]
    inner_options: Any

    def descend(self, data: Observed, loss: Loss, start: Solution) -> Solution:
        max_iter, tol, refine = self.options.max_iter, self.options.tol, self.options.refine
        rounds = min(ROUNDS_BEFORE_REFINEMENT, (max_iter + 1) // 2) if refine else max_iter
        history: list[float] = []
        current, converged = start, False
        objective = kernel.evaluate(data, loss, start.strengths, start.activities)
        while len(history) < rounds and not converged:
            before = objective
            for part in self.parts:
                trial = part.merged(current, self._update(part, data, loss, current))
                value = kernel.evaluate(data, loss, trial.strengths, trial.activities)
                if value <= objective or not (history or start.activities.any()):
                    current, objective = trial, value
            history.append(objective)
            exact = objective <= kernel.EXACT * data.total
            converged = tol > 0 and (exact or objective >= before * (1 - tol))
            if self.progress:
                self.progress()
        if refine and len(history) < max_iter:
            if current.activities.size <= SECOND_ORDER_UNKNOWNS:
                # A slow stretch must not end a small fit before its second-order steps.
                tol *= SMALL_FIT_TOLERANCE
            current = descend(data, loss, current, max_iter - len(history), tol, self.progress)
            history, converged = [*history, *current.history], current.converged
        return replace(current, history=np.array(history), converged=converged)

    def _starts(self, data: Observed, loss: Loss) -> Iterator[Solution]:
        """A subspace method needs no start, so its first is empty. The convex ones are costly."""
        starts, inner = super()._starts(data, loss), METHODS[self.options.inner]
        if inner.family != "subspace":
            return starts
        activities = np.zeros(loss.fixed_zeros.shape)
        nothing = Solution(np.zeros(self.pattern.n_edges), activities, np.empty(0))
        count = self.options.restarts or (1 if inner.keeps_signs else SUBSPACE_STARTS)
        return islice(chain([nothing], starts), count)

    def _update(self, part: Part, data: Observed, loss: Loss, current: Solution) -> Solution:
        remainder, inner = part.remainder(data, current), METHODS[self.options.inner]
        if inner.family == "subspace":
            return inner.solver.solve(remainder.expression, part.pattern, self.inner_options)
        own = loss.of(part.regulators, part.edges)
        return revisit(remainder, own, part.share(current), self.options.tol)
