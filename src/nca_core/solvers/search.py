"""From several starts to the best minimum of one of the kernel's objectives."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from nca_core.arrays import Floats
from nca_core.errors import InputError
from nca_core.network.pattern import Pattern
from nca_core.solvers import kernel, subspace
from nca_core.solvers.kernel import Loss, Problem
from nca_core.solvers.options import MethodOptions
from nca_core.solvers.second_order import levenberg_marquardt
from nca_core.solvers.solution import Progress, Solution

STAGE = 100
"""Sweeps between two reports of progress, and before the second-order steps."""
SECOND_ORDER_UNKNOWNS = 150
"""The most activities for which a second-order step is worth its cubic cost."""
DAMPING = 0.1
MOST_STARTS = 20
WORK_FOR_STARTS = 1e8
"""By default, the starts together cost about this many multiplications a sweep."""


@dataclass(frozen=True)
class Search:
    pattern: Pattern
    options: MethodOptions
    progress: Progress

    def best(self, problem: Problem, loss: Loss) -> Solution:
        """Descend from each start, until one fits exactly, and return the lowest."""
        solutions = []
        for start in self._starts(problem, loss):
            solutions.append(self.descend(problem, loss, start))
            if solutions[-1].history[-1] <= 100 * kernel.EXACT * problem.total:
                break
        best, *others = sorted(solutions, key=lambda solution: solution.history[-1])
        if others:
            best.agreement = np.median([similarity(best, other) for other in others], axis=0)
        return best

    def descend(self, problem: Problem, loss: Loss, start: Solution) -> Solution:
        return descend(problem, loss, start, self.options.max_iter, self.options.tol, self.progress)

    def resume(self, problem: Problem, loss: Loss, start: Solution) -> Solution:
        """Descend on another loss from the result of `best`."""
        return replace(self.descend(problem, loss, start), agreement=start.agreement)

    def _starts(self, problem: Problem, loss: Loss) -> Iterator[Solution]:
        """The prior's signs and FastNCA's answer, the better one first, then random strengths."""
        pattern, n_samples = self.pattern, problem.values.shape[1]
        sweep = 3 * pattern.n_edges * n_samples + pattern.n_regulators**3 / 3
        count = self.options.restarts or int(np.clip(WORK_FOR_STARTS / sweep, 1, MOST_STARTS))
        signs = np.where(pattern.sign == 0, 1.0, pattern.sign)
        informed = [start_from(problem, loss, signs)]
        if pattern.n_regulators <= n_samples:
            with suppress(InputError):
                estimate = subspace.solve(problem.values, pattern, self.options).strengths
                estimate = estimate * pattern.orientation(estimate)[pattern.regulator]
                informed.append(start_from(problem, loss, estimate))
        yield from sorted(informed, key=lambda start: start.history[-1])[:count]
        rng = np.random.default_rng(self.options.seed)
        for _ in range(count - len(informed)):
            yield start_from(problem, loss, rng.standard_normal(pattern.n_edges))


def start_from(problem: Problem, loss: Loss, strengths: Floats) -> Solution:
    """These strengths, within their bounds, and the best activities for them."""
    strengths, activities = strengths.copy(), np.zeros(loss.fixed_zeros.shape)
    kernel.normalise(problem, strengths, activities)
    strengths = np.clip(strengths, loss.strength_low, loss.strength_high)
    kernel.update_activities(problem, loss, strengths, activities)
    objective, _ = kernel.evaluate(problem, loss, strengths, activities)
    return Solution(strengths, activities, np.array([objective]), converged=False)


def descend(
    problem: Problem,
    loss: Loss,
    start: Solution,
    max_iter: int,
    tol: float,
    progress: Progress = None,
) -> Solution:
    """Sweep to convergence. A small least-squares fit that is slow takes second-order steps.

    Sweeps are damped in proportion to the unexplained share of the data. Undamped, look-alike
    regulators chase the noise with huge activities that cancel, and end at a higher error.
    """
    least_squares = not (loss.bounded or loss.ridge or loss.threshold < np.inf)
    second_order = least_squares and start.activities.size <= SECOND_ORDER_UNKNOWNS
    state = (start.strengths, start.activities, start.activities, 0)
    history: list[float] = []
    converged = False
    while len(history) < max_iter and not converged:
        budget = min(STAGE, max_iter - len(history))
        misfit = history[-1] if history else kernel.evaluate(problem, loss, *state[:2])[0]
        damping = loss.damping + DAMPING * min(misfit / max(problem.total, kernel.TINY), 1.0)
        cautious = loss._replace(damping=damping)
        state, objectives, converged = kernel.alternate(
            problem, cautious, state, budget, float(tol)
        )
        history += objectives.tolist()
        if second_order and not converged:
            second_order = False
            reached = Solution(state[0], state[1], objectives)
            budget = min(STAGE, max_iter - len(history))
            reached = levenberg_marquardt(problem, loss, reached, budget, tol)
            state = (reached.strengths, reached.activities, reached.activities, 0)
            history += reached.history.tolist()
            converged = reached.converged
        if progress:
            progress()
    return Solution(state[0], state[1], np.array(history), converged)


def similarity(one: Solution, other: Solution) -> Floats:
    """For each regulator, the absolute cosine between its activities in two solutions."""
    lengths = np.linalg.norm(one.activities, axis=1) * np.linalg.norm(other.activities, axis=1)
    return np.abs((one.activities * other.activities).sum(axis=1)) / np.maximum(lengths, 1e-300)
