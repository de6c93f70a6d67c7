"""ISNCA's update as published: all parts at once, against attenuated contributions of the others.

In round k + 1, part i is fitted to E - delta_k * sum of a_r p_r over the regulators r outside it. A
part that is itself divided is fitted by rounds of its own, one level down.
"""

from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from nca_core.arrays import Floats, Ints
from nca_core.network.criteria import Division
from nca_core.network.pattern import Pattern
from nca_core.solvers.kernel import residual_squares
from nca_core.solvers.methods import METHODS
from nca_core.solvers.objective import Loss, Observed, observe
from nca_core.solvers.options import OPEN, GncaOptions, IsncaOptions
from nca_core.solvers.parts import make_part, regulators_of, renumbered
from nca_core.solvers.search import Search, revisit
from nca_core.solvers.solution import Progress, Solution

HOPELESS = 1e12
"""Give up when the squared error is this many times |E|^2."""


@dataclass(frozen=True)
class _Recording(Search):
    """A search that keeps each loss that it descends on. The last is the method's own."""

    losses: list[Loss] = field(default_factory=list)

    def descend(self, data: Observed, loss: Loss, start: Solution) -> Solution:
        self.losses.append(loss)
        return super().descend(data, loss, start)


class Compliant:
    """A part that the inner method fits."""

    def __init__(self, pattern: Pattern, inner: str, options: Any) -> None:
        self.method, self.options = METHODS[inner], options
        self.search = _Recording(pattern, options, None)
        self.current: Solution

    def restart(self, start: Solution) -> None:
        self.current = start

    def fit(self, data: Observed, afresh: bool) -> Solution:
        """Run the method in full, or resume its last fit with the weights that it chose then."""
        if self.method.family == "subspace":
            self.current = self.method.solver.solve(
                data.expression, self.search.pattern, self.options
            )
        elif afresh:
            self.search.losses.clear()
            self.current = self.method.solver.minimise(self.options, data.expression, self.search)
        else:
            self.current = revisit(data, self.search.losses[-1], self.current, self.options.tol)
        return self.current


class Divided:
    """A divided network. `current` is its latest fit, and `members` hold their own fits.

    `inner` holds the inner method's options.
    """

    def __init__(
        self,
        expression: Floats,
        pattern: Pattern,
        division: Division,
        options: IsncaOptions,
        inner: Any,
    ) -> None:
        self.pattern, self.options, self.inner = pattern, options, inner
        self.data = observe(expression, pattern)
        self.parts = [make_part(expression, pattern, regulators_of(member)) for member in division]
        self.members: list[Divided | Compliant] = []
        for part, member in zip(self.parts, division, strict=True):
            own = _options_for(part.regulators, inner)
            if isinstance(within := renumbered(member, part.regulators), list):
                self.members.append(
                    Divided(expression[part.genes], part.pattern, within, options, own)
                )
            else:
                self.members.append(Compliant(part.pattern, options.inner, own))
        self.current = self._nothing()

    def fit(self, data: Observed, afresh: bool) -> Solution:
        """The rounds that a divided part takes within one round of its parent.

        They visit its parts in turn. Updated at once, those swing against each other whenever the
        parent changes the expression, and never reach the local solution that it waits for.
        """
        for count in range(self.options.nested_rounds):
            for part, member in zip(self.parts, self.members, strict=True):
                own = member.fit(part.remainder(data, self.current), afresh and count == 0)
                self.current = part.merged(self.current, own)
        return self.current

    def restart(self, start: Solution) -> None:
        self.current = start
        for part, member in zip(self.parts, self.members, strict=True):
            member.restart(part.share(start))

    def _nothing(self) -> Solution:
        activities = np.zeros((self.pattern.n_regulators, len(self.data.sample_totals)))
        return Solution(np.zeros(self.pattern.n_edges), activities, np.empty(0))


class Linked(Divided):
    """The whole network, whose parts are updated at once."""

    best: Solution

    @cached_property
    def history(self) -> list[float]:
        """Each round's squared error."""
        return []

    @cached_property
    def shared(self) -> dict[int, list[tuple[Divided | Compliant, Ints, int]]]:
        copies = np.bincount(np.concatenate([part.regulators for part in self.parts]))
        return {r: self._places(r) for r in np.flatnonzero(copies > 1).tolist()}

    @cached_property
    def averaged(self) -> list[int]:
        """Rescaling could break bounds, so under them the last part's fit stands for all."""
        return list(self.shared) if self.inner.bounds() == (OPEN, OPEN) else []

    def solve(self, progress: Progress = None) -> Solution:
        """Iterate until the error |E - AP|_F changes by less than `tol`, and return the best round.

        The run has diverged if it ends on an error above that of no model at all.
        """
        data, options, history = self.data, self.options, self.history
        while len(history) < options.max_iter and not self._ended():
            current = self._round(len(history))
            error = self._error(current)
            if self.shared and len(history) > 1 and not error <= history[-1]:
                current = self._round_in_turn(len(history))
                error = self._error(current)
            self.current = current
            if not history or error <= min(history):
                self.best = current
            history.append(error)
            if progress:
                progress()
        converged = self._converged()
        diverged = not converged and len(history) > 1 and not history[-1] <= data.total
        return replace(self.best, history=np.array(history), converged=converged, diverged=diverged)

    def branch(self, options: IsncaOptions) -> "Linked":
        """A copy that goes on from these rounds under other options."""
        fixed = [self.data, self.pattern, self.inner, *self.parts]
        fixed += [part.pattern for part in self.parts]
        other = deepcopy(self, {id(item): item for item in fixed})
        other.options = options
        return other

    def _converged(self) -> bool:
        last = self.history[-2:]
        return len(last) == 2 and abs(last[1] ** 0.5 - last[0] ** 0.5) < self.options.tol

    def _ended(self) -> bool:
        hopeless = bool(self.history) and not self.history[-1] < HOPELESS * self.data.total
        return hopeless or self._converged()

    def copies(self, regulator: int) -> tuple[Floats, Floats]:
        """A shared regulator's strengths and its activities, with a row for each part's fit."""
        places = self.shared[regulator]
        return (
            np.array([member.current.strengths[edges] for member, edges, _ in places]),
            np.array([member.current.activities[row] for member, _, row in places]),
        )

    def _round(self, done: int) -> Solution:
        options, new = self.options, self._nothing()
        for part, member in zip(self.parts, self.members, strict=True):
            remainder = part.remainder(self.data, self.current, self._delta(done))
            own = member.fit(remainder, afresh=done < options.full_rounds)
            new.strengths[part.edges] = own.strengths
            new.activities[part.regulators] = own.activities
        for r in self.averaged:
            new.strengths[self.pattern.edges_of(r)], new.activities[r] = consensus(*self.copies(r))
        return new

    def _round_in_turn(self, done: int) -> Solution:
        """In place of a round that raised the error, as averaging shared regulators can."""
        current = self.current
        for part, member in zip(self.parts, self.members, strict=True):
            member.restart(part.share(current))
            remainder = part.remainder(self.data, current, self._delta(done))
            current = part.merged(current, member.fit(remainder, afresh=False))
        return current

    def _delta(self, done: int) -> float:
        return self.options.delta[min(done, len(self.options.delta)) - 1]

    def _error(self, fit: Solution) -> float:
        return float(residual_squares(self.data, fit.strengths, fit.activities).sum())

    def _places(self, regulator: int) -> list[tuple[Divided | Compliant, Ints, int]]:
        """Each member that fits this regulator, with its edges and its row there."""
        return [
            (member, part.pattern.edges_of(row), row)
            for part, member in zip(self.parts, self.members, strict=True)
            for row in np.flatnonzero(part.regulators == regulator).tolist()
        ]


def consensus(strengths: Floats, activities: Floats) -> tuple[Floats, Floats]:
    """The mean of several fits of one regulator, each first put in the first one's scale and sign.

    With a_i = c_i a + d_i, this a p is the mean of the products a_i p_i up to terms of second order
    in their disagreement.
    """
    lengths = np.sqrt(np.einsum("ij,ij->i", strengths, strengths)).clip(1e-100)
    scales = np.copysign(lengths / lengths[0], strengths @ strengths[0])
    return (1 / scales) @ strengths / len(scales), scales @ activities / len(scales)


def _options_for(regulators: Ints, options: Any) -> Any:
    options = options.model_copy(update={"restarts": options.restarts or 1})
    if not isinstance(options, GncaOptions):
        return options
    number = {regulator: own for own, regulator in enumerate(regulators.tolist())}
    zeros = [(number[r], sample) for r, sample in options.fixed_zeros if r in number]
    return options.model_copy(update={"fixed_zeros": zeros})
