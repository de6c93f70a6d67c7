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
from nca_core.network.criteria import Division, divide, leaves
from nca_core.network.pattern import Pattern
from nca_core.solvers import kernel
from nca_core.solvers.alternating import minimise
from nca_core.solvers.methods import METHODS
from nca_core.solvers.objective import Loss, Observed, make_loss, observe
from nca_core.solvers.options import IsncaOptions, is_divided
from nca_core.solvers.parts import Part, divide_recursively, make_part
from nca_core.solvers.penalties import (
    Regularisation,
    choose_regularisation,
    is_noiseless,
    may_be_noiseless,
)
from nca_core.solvers.search import SECOND_ORDER_UNKNOWNS, Search, descend, revisit
from nca_core.solvers.simultaneous import Linked
from nca_core.solvers.solution import Progress, Solution
from nca_core.solvers.subspace import RANK_TOLERANCE

ROUNDS_BEFORE_REFINEMENT = 10
FINE_TOLERANCE = 1e-5
"""The share of `tol` for a small fit, which a slow stretch must not end before its second-order
steps, and for a regularised one, whose objective is mostly misfit that no step can lower."""
SUBSPACE_STARTS = 5


def solve(
    expression: Floats, pattern: Pattern, options: IsncaOptions, progress: Progress = None
) -> Solution:
    inner, inner_options = METHODS[options.inner], options.inner_settings()
    division = _division(expression, pattern, options)
    if options.update == "simultaneous":
        solution = Linked(expression, pattern, division, options, inner_options).solve(progress)
    else:
        parts = _visits(expression, pattern, division, options.nested_rounds)
        search = InTurn(pattern, options, progress, parts, inner_options)
        solve_in_turn = _alternate if inner.family == "alternating" else _project
        solution = solve_in_turn(expression, search)
    solution.parts = leaves(division)
    return solution


def _alternate(expression: Floats, search: "InTurn") -> Solution:
    """With an alternating inner method. Only noiseless data is left without regularisation."""
    data, pattern, options = observe(expression, search.pattern), search.pattern, search.options
    if not options.regularise or may_be_noiseless(data, pattern):
        plain = minimise(search.inner_options, expression, search)
        if not options.regularise or is_noiseless(data, pattern, plain):
            return plain
    chosen = choose_regularisation(data, pattern, search.progress)
    solution = minimise(search.inner_options, expression, replace(search, regularisation=chosen))
    squares = pattern.regulator_sums(solution.strengths**2)
    solution.ridge = solution.ridge + chosen.shrink / squares.clip(1e-100)
    solution.settings |= vars(chosen)
    return solution


def _project(expression: Floats, search: "InTurn") -> Solution:
    """With a subspace inner method."""
    pattern = search.pattern
    loss = make_loss(pattern, expression.shape[1])
    if METHODS[search.options.inner].keeps_signs:
        low = np.where(pattern.sign < 0, -np.inf, 0.0)
        high = np.where(pattern.sign < 0, 0.0, np.inf)
        loss = loss._replace(bounded=True, strength_low=low, strength_high=high)
    return search.best(observe(expression, pattern), loss)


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
    regularisation: Regularisation | None = None

    def best(self, data: Observed, loss: Loss) -> Solution:
        return super().best(data, self._regularised(data, loss))

    def resume(self, data: Observed, loss: Loss, start: Solution) -> Solution:
        return super().resume(data, self._regularised(data, loss), start)

    def _regularised(self, data: Observed, loss: Loss) -> Loss:
        return self.regularisation.on(loss, data, self.pattern) if self.regularisation else loss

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
            if loss.regularised or current.activities.size <= SECOND_ORDER_UNKNOWNS:
                tol *= FINE_TOLERANCE
            current = descend(data, loss, current, max_iter - len(history), tol, self.progress)
            history, converged = [*history, *current.history], current.converged
        return replace(
            current, history=np.array(history), converged=converged, held_by_prior=loss.regularised
        )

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
