"""From several starts to the best minimum of one of the kernel's objectives."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np

from nca_core.arrays import Floats
from nca_core.errors import InputError
from nca_core.network.pattern import Pattern
from nca_core.solvers import kernel, subspace
from nca_core.solvers.identifiability import MOST_UNKNOWNS
from nca_core.solvers.objective import Loss, Observed, observe
from nca_core.solvers.options import MethodOptions
from nca_core.solvers.penalties import may_be_noiseless
from nca_core.solvers.second_order import levenberg_marquardt
from nca_core.solvers.solution import Progress, Solution

STAGE = 100
"""Sweeps between two reports of progress, and before the second-order steps."""
SECOND_ORDER_UNKNOWNS = 150
"""The most activities for which a second-order step is worth its cubic cost."""
CAUTION = 0.1
SWEEPS_A_VISIT = 5
MOST_STARTS = 20
LEVELLED_STARTS = 3
RIVALS, FAILED, STEADY = 3, 2, 0.9
"""Another seed might have returned any of the next RIVALS ends, unless its objective is FAILED
times the best. A regulator is steady if its concordance with each of them is at least STEADY."""
WORK_FOR_STARTS = 1e8
"""By default, the starts together cost about this many multiplications a sweep."""


@dataclass(frozen=True)
class Search:
    pattern: Pattern
    options: MethodOptions
    progress: Progress

    def best(self, data: Observed, loss: Loss) -> Solution:
        """Descend from each start, until one fits exactly, and return the lowest."""
        solutions = []
        for start in chain(self._starts(data, loss), self._levelled_starts(data, loss)):
            solutions.append(self.descend(data, loss, start))
            if solutions[-1].history[-1] <= 100 * kernel.EXACT * data.total:
                break
        best, *others = sorted(solutions, key=lambda solution: solution.history[-1])
        if others:
            best.agreement = np.median([similarity(best, other) for other in others], axis=0)
        for other in others[:RIVALS]:
            if other.history[-1] <= FAILED * best.history[-1]:
                best.steady = best.steady & (self._concordance(best, other) >= STEADY)
        return best

    def descend(self, data: Observed, loss: Loss, start: Solution) -> Solution:
        return descend(data, loss, start, self.options.max_iter, self.options.tol, self.progress)

    def resume(self, data: Observed, loss: Loss, start: Solution) -> Solution:
        """Descend on another loss from the result of `best`."""
        return replace(
            self.descend(data, loss, start), agreement=start.agreement, steady=start.steady
        )

    def _concordance(self, *pair: Solution) -> Floats:
        """1 for the same activities as they would be reported, and less if size or sign differ."""
        pattern = self.pattern
        one, other = (
            s.activities
            * (pattern.root_mean_squares(s.strengths) * pattern.orientation(s.strengths))[:, None]
            for s in pair
        )
        return 1 - ((one - other) ** 2).sum(axis=1) / (one**2 + other**2 + 1e-300).sum(axis=1)

    def _levelled_starts(self, data: Observed, loss: Loss) -> Iterator[Solution]:
        """For data that should fit exactly and did not: fits with every gene at the same length.

        Descent stalls if activities differ a thousandfold, as the weak regulators serve to patch
        the error of the strong. Scaling a gene changes only its strengths in an exact fit.
        """
        pattern = self.pattern
        if self.options.restarts == 1 or not (loss.is_plain and may_be_noiseless(data, pattern)):
            return
        lengths = np.linalg.norm(data.values, axis=1).clip(1e-9 * np.sqrt(data.total))
        level = observe(data.expression / lengths[:, None], pattern)
        for start in islice(self._starts(level, loss), LEVELLED_STARTS):
            end = descend(level, loss, start, 3 * STAGE, 1e-7, self.progress, MOST_UNKNOWNS)
            yield start_from(data, loss, end.strengths * lengths[pattern.gene])

    def _starts(self, data: Observed, loss: Loss) -> Iterator[Solution]:
        """The prior's signs and FastNCA's answer, the better one first, then random strengths."""
        pattern, n_samples = self.pattern, data.filled.shape[1]
        sweep = 3 * pattern.n_edges * n_samples + pattern.n_regulators**3 / 3
        count = self.options.restarts or int(np.clip(WORK_FOR_STARTS / sweep, 1, MOST_STARTS))
        signs = loss.anchor if loss.regularised else np.where(pattern.sign == 0, 1.0, pattern.sign)
        informed = [start_from(data, loss, signs)]
        if pattern.n_regulators <= n_samples:
            with suppress(InputError):
                estimate = subspace.closest_strengths(data.filled, pattern)
                estimate = estimate * pattern.orientation(estimate)[pattern.regulator]
                informed.append(start_from(data, loss, estimate))
        yield from sorted(informed, key=lambda start: start.history[-1])[:count]
        rng = np.random.default_rng(self.options.seed)
        for _ in range(count - len(informed)):
            yield start_from(data, loss, rng.standard_normal(pattern.n_edges))


def start_from(data: Observed, loss: Loss, strengths: Floats) -> Solution:
    """These strengths, within their bounds, and the best activities for them."""
    strengths = strengths.copy()
    kernel.normalise(data.edges, strengths, np.zeros(loss.fixed_zeros.shape))
    strengths = np.clip(strengths, loss.strength_low, loss.strength_high)
    activities = kernel.best_activities(data, loss, strengths)
    objective = kernel.evaluate(data, loss, strengths, activities)
    return Solution(strengths, activities, np.array([objective]), converged=False)


def descend(
    data: Observed,
    loss: Loss,
    start: Solution,
    max_iter: int,
    tol: float,
    progress: Progress = None,
    most_unknowns: int = SECOND_ORDER_UNKNOWNS,
) -> Solution:
    """Sweep to convergence. A small least-squares fit that is slow takes second-order steps.

    Sweeps are damped in proportion to the unexplained share of the data. Undamped, look-alike
    regulators chase the noise with huge activities that cancel, and end at a higher error.
    """
    second_order = loss.is_plain and start.activities.size <= most_unknowns
    state = (start.strengths, start.activities, start.activities, 0)
    history: list[float] = []
    converged, caution = False, 0.0 if loss.regularised else CAUTION
    while len(history) < max_iter and not converged:
        budget = min(STAGE, max_iter - len(history))
        state, objectives, converged = kernel.alternate(data, loss, state, budget, tol, caution)
        history += objectives.tolist()
        if second_order and not converged and len(history) < max_iter:
            second_order = False
            reached = Solution(state[0], state[1], objectives)
            budget = min(STAGE, max_iter - len(history))
            reached = levenberg_marquardt(data, loss, reached, budget, tol)
            state = (reached.strengths, reached.activities, reached.activities, 0)
            history += reached.history.tolist()
            converged = reached.converged
        if progress:
            progress()
    return Solution(state[0], state[1], np.array(history), converged)


def revisit(data: Observed, loss: Loss, start: Solution, tol: float) -> Solution:
    """The few sweeps that a part of a divided network takes in each round."""
    state = (start.strengths, start.activities, start.activities, 0)
    state, history, converged = kernel.alternate(data, loss, state, SWEEPS_A_VISIT, tol, CAUTION)
    return Solution(state[0], state[1], history, converged)


def similarity(one: Solution, other: Solution) -> Floats:
    """For each regulator, the absolute cosine between its activities in two solutions."""
    lengths = np.linalg.norm(one.activities, axis=1) * np.linalg.norm(other.activities, axis=1)
    return np.abs((one.activities * other.activities).sum(axis=1)) / np.maximum(lengths, 1e-300)
