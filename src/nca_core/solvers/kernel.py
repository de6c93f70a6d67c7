"""The compiled alternating kernel. It minimises

    sum_k huber(sqrt(|e_k - A p_k|^2 + sum_r shrink_r p_rk^2))
        + sum_edges pull (a - anchor)^2 + ridge * sum_r |a_r|^2 |p_r|^2

over the strengths A (genes x regulators, on a fixed pattern) and the activities P (regulators x
samples), within box bounds, where e_k is sample k's observed expression and huber(x) is x^2 up to
the threshold t and 2 t x - t^2 beyond it.

The private functions take activities that are `padded`, as the values are.
"""

import numpy as np

from nca_core.arrays import Floats
from nca_core.compiled import compiled
from nca_core.solvers.activity_step import normal_equations, update_activities
from nca_core.solvers.lanes import LANES, load, spread, store
from nca_core.solvers.linear import TINY
from nca_core.solvers.objective import Edges, Loss, Observed, aligned, padded
from nca_core.solvers.strength_step import update_strengths

EXACT = 1e-22
"""An objective below this share of |E|^2 is an exact fit."""
LEAST_DAMPING = 1e-12
State = tuple[Floats, Floats, Floats, int]
"""Strengths, activities, the activities before, and the run of sweeps that descended."""


def best_strengths(data: Observed, loss: Loss, strengths: Floats, activities: Floats) -> Floats:
    """Minimise over A, starting from `strengths`. No sample counts as outlying."""
    best, wide = strengths.copy(), padded(activities)
    update_strengths(data, loss, wide, np.ones(wide.shape[1]), best, LEAST_DAMPING)
    return best


def best_activities(data: Observed, loss: Loss, strengths: Floats) -> Floats:
    """Minimise over P."""
    wide = aligned(len(loss.shrink), data.values.shape[1])
    update_activities(data, loss, strengths, wide, LEAST_DAMPING, True)
    return wide[:, : len(data.sample_totals)].copy()


def residual_squares(data: Observed, strengths: Floats, activities: Floats) -> Floats:
    """Each sample's sum of squared residuals over its observed genes."""
    return _residual_squares(data, strengths, padded(activities))[: activities.shape[1]]


def gram_and_cross(data: Observed, strengths: Floats) -> tuple[Floats, Floats]:
    """A^T A and A^T E."""
    system = normal_equations(data, strengths)
    upper, cross = system[:, : len(system)], system[:, -data.values.shape[1] :]
    return upper + np.triu(upper, 1).T, cross[:, : len(data.sample_totals)]


def evaluate(data: Observed, loss: Loss, strengths: Floats, activities: Floats) -> float:
    wide = padded(activities)
    return _objective(data, loss, strengths, wide, _residual_squares(data, strengths, wide))[0]


@compiled
def _residual_squares(data: Observed, strengths: Floats, activities: Floats) -> Floats:
    values, missing, has_gaps = data.values, data.missing, data.gene_has_gaps
    regulator, start, by_degree = data.edges.regulator, data.edges.gene_start, data.edges.by_degree
    squares, lanes, one = np.zeros(values.shape[1]), np.empty(LANES), np.uint64(1)
    for g in by_degree:
        for k in range(0, values.shape[1], LANES):
            residual, e = load(values, (g, k)), np.uint64(start[g])
            while e < start[g + 1]:
                residual = residual - spread(strengths[e]) * load(activities, (regulator[e], k))
                e += one
            if has_gaps[g]:
                store(lanes, (0,), residual)
                for lane in range(min(LANES, missing.shape[1] - k)):
                    squares[k + lane] += 0.0 if missing[g, k + lane] else lanes[lane] ** 2
            else:
                store(squares, (k,), load(squares, (k,)) + residual * residual)
    return squares


@compiled
def _objective(
    data: Observed, loss: Loss, strengths: Floats, activities: Floats, squares: Floats
) -> tuple[float, Floats]:
    """The objective, and the sample weights whose squared loss majorises it at this point."""
    weights, objective = np.ones_like(squares), 0.0
    for k in range(len(squares)):
        square = squares[k]
        for r in range(len(activities) if loss.regularised else 0):
            square += loss.shrink[r] * activities[r, k] ** 2
        if square > loss.threshold**2:
            weights[k] = loss.threshold / np.sqrt(square)
            square = loss.threshold * (2 * np.sqrt(square) - loss.threshold)
        objective += square
    for e in range(len(strengths) if loss.regularised else 0):
        objective += loss.pull[e] * (strengths[e] - loss.anchor[e]) ** 2
    if loss.ridge:
        sizes = _strength_squares(data.edges, strengths)
        for r in range(len(activities)):
            for k in range(len(squares)):
                objective += loss.ridge * sizes[r] * activities[r, k] ** 2
    return objective, weights


@compiled
def _strength_squares(edges: Edges, strengths: Floats) -> Floats:
    order, start = edges.by_regulator, edges.regulator_start
    squares = np.empty(len(start) - 1)
    for r in range(len(squares)):
        square = 0.0
        for at in range(np.uint64(start[r]), np.uint64(start[r + 1])):
            square += strengths[order[at]] ** 2
        squares[r] = square
    return squares


@compiled
def normalise(edges: Edges, strengths: Floats, activities: Floats) -> None:
    """Scale each regulator's strengths to unit root mean square in place, keeping A P."""
    scale, regulator = _strength_squares(edges, strengths), edges.regulator
    for r in range(len(scale)):
        n_targets = edges.regulator_start[r + 1] - edges.regulator_start[r]
        size = np.sqrt(scale[r] / n_targets) if scale[r] > TINY else 1.0
        scale[r] = 1 / size
        for k in range(activities.shape[1]):
            activities[r, k] *= size
    for e in range(len(strengths)):
        strengths[e] *= scale[regulator[e]]


@compiled
def alternate(
    data: Observed, loss: Loss, state: State, max_iter: int, tol: float, caution: float
) -> tuple[State, Floats, bool]:
    """Returns the state, the objective after each sweep, and whether it converged.

    Each sweep starts from activities carried further along their last step, by Nesterov's
    schedule. A sweep that fails to descend is discarded and ends the run, so the objective never
    rises. The damping is `caution` times the share of |E|^2 that the first state leaves.
    """
    strengths, activities, before, streak = state[0], padded(state[1]), padded(state[2]), state[3]
    squares = _residual_squares(data, strengths, activities)
    objective, weights = _objective(data, loss, strengths, activities, squares)
    damping = LEAST_DAMPING + caution * min(objective / max(data.total, TINY), 1.0)
    history, n_samples = np.empty(max_iter), len(data.sample_totals)
    done, converged = 0, False
    while done < max_iter and not converged:
        momentum = spread(streak / (streak + 3.0))
        new_strengths, new_activities = strengths.copy(), aligned(*activities.shape)
        for r in range(len(activities)):
            for k in range(0, activities.shape[1], LANES):
                now = load(activities, (r, k))
                store(new_activities, (r, k), now + momentum * (now - load(before, (r, k))))
            for k in range(n_samples if loss.bounded else 0):
                within = min(max(new_activities[r, k], loss.activity_low), loss.activity_high)
                new_activities[r, k] = within
        update_strengths(data, loss, new_activities, weights, new_strengths, damping)
        if not (loss.bounded or loss.regularised):
            normalise(data.edges, new_strengths, new_activities)
        squares = update_activities(data, loss, new_strengths, new_activities, damping, np.False_)
        if np.isnan(squares.sum()):
            squares = _residual_squares(data, new_strengths, new_activities)
        new_objective, new_weights = _objective(data, loss, new_strengths, new_activities, squares)
        stalled = not new_objective < objective * (1 - tol)
        if new_objective <= objective:
            before, strengths, activities = activities, new_strengths, new_activities
            objective, weights = new_objective, new_weights
        history[done], done = objective, done + 1
        converged = tol > 0 and ((stalled and streak == 0) or objective <= EXACT * data.total)
        streak = 0 if stalled or converged else streak + 1
    activities, before = activities[:, :n_samples].copy(), before[:, :n_samples].copy()
    return (strengths, activities, before, streak), history[:done], converged
