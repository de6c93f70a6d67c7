"""The compiled alternating kernel. It minimises

    sum_k huber(|e_k - A p_k|) + ridge * sum_r |a_r|^2 |p_r|^2

over the strengths A (genes x regulators, on a fixed pattern) and the activities P (regulators x
samples), within box bounds, where e_k is sample k's observed expression and huber(x) is x^2 up to
the threshold t and 2 t x - t^2 beyond it.

Every step solves its normal equations G x = b as (G + D) x = b + D x_old with a small diagonal D.
That cannot raise the objective, moves no minimum, and leaves undetermined directions as they were.
"""

from typing import NamedTuple

import numpy as np

from nca_core.arrays import Bools, Floats, Ints
from nca_core.compiled import compiled

TINY = 1e-200
EXACT = 1e-22
"""An objective below this share of |E|^2 is an exact fit."""


class Problem(NamedTuple):
    """The data. `values` is genes x samples, with zeros where `missing`."""

    values: Floats
    missing: Bools
    gene_has_gaps: Bools
    sample_has_gaps: Bools
    gene_start: Ints
    regulator: Ints
    n_targets: Ints
    sample_totals: Floats
    total: float
    """The sums of squares of each sample, and of all."""


class Loss(NamedTuple):
    """The objective's weights and constraints. Strengths have bounds edge by edge."""

    ridge: float
    threshold: float
    fixed_zeros: Bools
    bounded: bool
    strength_low: Floats
    strength_high: Floats
    activity_low: float
    activity_high: float
    damping: float = 1e-12
    """D as a share of the diagonal of G."""


@compiled
def cholesky(matrix: Floats, size: int) -> None:
    """Overwrite the lower triangle of matrix[:size, :size] with its Cholesky factor."""
    for i in range(size):
        for j in range(i + 1):
            total = matrix[i, j]
            for k in range(j):
                total -= matrix[i, k] * matrix[j, k]
            if j < i:
                matrix[i, j] = total / matrix[j, j]
            else:
                matrix[i, i] = np.sqrt(max(total, 1e-15 * matrix[i, i], TINY))


@compiled
def solve_factored(factor: Floats, vector: Floats, size: int) -> None:
    """Overwrite vector[:size] with the solution of (factor factor^T) x = vector."""
    for i in range(size):
        total = vector[i]
        for k in range(i):
            total -= factor[i, k] * vector[k]
        vector[i] = total / factor[i, i]
    for i in range(size - 1, -1, -1):
        vector[i] /= factor[i, i]
        for k in range(i):
            vector[k] -= factor[i, k] * vector[i]


@compiled
def _descend_in_box(
    matrix: Floats, vector: Floats, size: int, x: Floats, low: Floats, high: Floats, first: int
) -> None:
    """Coordinate descent on x^T matrix x / 2 - vector^T x, over x[first:first + size] in bounds."""
    for _ in range(50):
        moved = 0.0
        for i in range(size):
            slope, at = vector[i], first + i
            for j in range(size):
                slope -= matrix[i, j] * x[first + j]
            best = min(max(x[at] + slope / matrix[i, i], low[at]), high[at])
            moved = max(moved, abs(best - x[at]) - 1e-12 * abs(best))
            x[at] = best
        if moved <= 0.0:
            return


@compiled
def update_strengths(
    problem: Problem, loss: Loss, activities: Floats, weights: Floats, strengths: Floats
) -> None:
    """Minimise over A in place: one small solve a gene, on a slice of P diag(weights) P^T."""
    values, start, regulator = problem.values, problem.gene_start, problem.regulator
    missing, has_gaps = problem.missing, problem.gene_has_gaps
    n_genes, n_samples = values.shape
    weighted = np.empty_like(activities)
    for r in range(len(activities)):
        for k in range(n_samples):
            weighted[r, k] = activities[r, k] * weights[k]
    gram = weighted @ activities.T
    most = 1
    for g in range(n_genes):
        most = max(most, start[g + 1] - start[g])
    system, vector = np.empty((most, most)), np.empty(most)
    low, high = loss.strength_low, loss.strength_high
    for g in range(n_genes):
        first, size = start[g], start[g + 1] - start[g]
        for i in range(size):
            r = regulator[first + i]
            total = 0.0
            for k in range(n_samples):
                total += values[g, k] * weighted[r, k]
            damping = loss.damping * gram[r, r] + TINY
            vector[i] = total + damping * strengths[first + i]
            for j in range(size):
                system[i, j] = gram[r, regulator[first + j]]
            system[i, i] += damping + loss.ridge * gram[r, r]
        if has_gaps[g]:
            for k in range(n_samples):
                if missing[g, k]:
                    for i in range(size):
                        share = weighted[regulator[first + i], k]
                        for j in range(size):
                            system[i, j] -= share * activities[regulator[first + j], k]
        if loss.bounded:
            _descend_in_box(system, vector, size, strengths, low, high, first)
        elif size == 1:
            strengths[first] = vector[0] / system[0, 0]
        else:
            cholesky(system, size)
            solve_factored(system, vector, size)
            for i in range(size):
                strengths[first + i] = vector[i]


@compiled
def normal_equations(problem: Problem, strengths: Floats) -> tuple[Floats, Floats]:
    """A^T A and A^T E."""
    values, start, regulator = problem.values, problem.gene_start, problem.regulator
    n_regulators, n_samples = len(problem.n_targets), values.shape[1]
    gram, cross = np.zeros((n_regulators, n_regulators)), np.zeros((n_regulators, n_samples))
    for g in range(len(values)):
        for e in range(start[g], start[g + 1]):
            r, strength = regulator[e], strengths[e]
            for k in range(n_samples):
                cross[r, k] += strength * values[g, k]
            for f in range(start[g], start[g + 1]):
                gram[r, regulator[f]] += strength * strengths[f]
    return gram, cross


@compiled
def update_activities(
    problem: Problem, loss: Loss, strengths: Floats, activities: Floats
) -> Floats:
    """Minimise over P in place. Samples without gaps or constraints share one system.

    Returns by how much each sample's squared residual is below |e_k|^2, which the shared system
    gives for free; it is NaN for the other samples.
    """
    n_regulators, n_samples = activities.shape
    gram, cross = normal_equations(problem, strengths)
    best, added = cross.copy(), np.empty(n_regulators)
    special = problem.sample_has_gaps.copy()
    for r in range(n_regulators):
        damping = loss.damping * gram[r, r] + TINY
        added[r] = damping + loss.ridge * gram[r, r]
        gram[r, r] += added[r]
        for k in range(n_samples):
            best[r, k] += damping * activities[r, k]
            special[k] |= loss.fixed_zeros[r, k] | loss.bounded
    right = best.copy()
    if not special.all():
        _solve_columns(gram.copy(), best)
    explained = np.zeros(n_samples)
    for k in range(n_samples):
        if special[k]:
            vector, own = right[:, k].copy(), activities[:, k].copy()
            own = _solve_sample(problem, loss, strengths, k, gram.copy(), vector, own)
            explained[k] = np.nan
            for r in range(n_regulators):
                best[r, k] = own[r]
    for r in range(n_regulators):
        for k in range(n_samples):
            activities[r, k] = best[r, k]
            explained[k] += best[r, k] * (2 * cross[r, k] - right[r, k] + added[r] * best[r, k])
    return explained


@compiled
def _solve_columns(matrix: Floats, columns: Floats) -> None:
    """Overwrite `matrix` with its factor, and `columns` with the solution of matrix X = columns."""
    size, width = columns.shape
    cholesky(matrix, size)
    row = np.empty(width)
    for step in range(2 * size):
        forward = step < size
        i = step if forward else 2 * size - 1 - step
        for k in range(width):
            row[k] = columns[i, k]
        for j in range(i) if forward else range(i + 1, size):
            entry = matrix[i, j] if forward else matrix[j, i]
            if entry != 0.0:
                for k in range(width):
                    row[k] -= entry * columns[j, k]
        for k in range(width):
            columns[i, k] = row[k] / matrix[i, i]


@compiled
def _solve_sample(
    problem: Problem,
    loss: Loss,
    strengths: Floats,
    sample: int,
    system: Floats,
    vector: Floats,
    current: Floats,
) -> Floats:
    """One sample's activities, once its gaps and constraints have changed the shared system."""
    start, regulator, size = problem.gene_start, problem.regulator, len(vector)
    for g in range(len(problem.values)):
        if problem.missing[g, sample]:
            for e in range(start[g], start[g + 1]):
                for f in range(start[g], start[g + 1]):
                    system[regulator[e], regulator[f]] -= strengths[e] * strengths[f]
    for r in range(size):
        if loss.fixed_zeros[r, sample]:
            system[r, :], system[:, r] = 0.0, 0.0
            system[r, r], vector[r] = 1.0, 0.0
    if loss.bounded:
        low, high = np.full(size, loss.activity_low), np.full(size, loss.activity_high)
        _descend_in_box(system, vector, size, current, low, high, 0)
        return current
    cholesky(system, size)
    solve_factored(system, vector, size)
    return vector


@compiled
def residual_squares(problem: Problem, strengths: Floats, activities: Floats) -> Floats:
    """Each sample's sum of squared residuals over its observed genes."""
    values, start, regulator = problem.values, problem.gene_start, problem.regulator
    missing, has_gaps = problem.missing, problem.gene_has_gaps
    n_samples = values.shape[1]
    squares, residual = np.zeros(n_samples), np.empty(n_samples)
    for g in range(len(values)):
        for k in range(n_samples):
            residual[k] = values[g, k]
        for e in range(start[g], start[g + 1]):
            r, strength = regulator[e], strengths[e]
            for k in range(n_samples):
                residual[k] -= strength * activities[r, k]
        if has_gaps[g]:
            for k in range(n_samples):
                if missing[g, k]:
                    residual[k] = 0.0
        for k in range(n_samples):
            squares[k] += residual[k] * residual[k]
    return squares


@compiled
def evaluate(
    problem: Problem, loss: Loss, strengths: Floats, activities: Floats
) -> tuple[float, Floats]:
    """The objective, and the sample weights whose squared loss majorises it at this point."""
    squares = residual_squares(problem, strengths, activities)
    return _objective(problem, loss, strengths, activities, squares)


@compiled
def _objective(
    problem: Problem, loss: Loss, strengths: Floats, activities: Floats, squares: Floats
) -> tuple[float, Floats]:
    weights, objective = np.ones_like(squares), 0.0
    for k in range(len(squares)):
        norm = np.sqrt(squares[k])
        if norm > loss.threshold:
            weights[k] = loss.threshold / norm
            objective += loss.threshold * (2 * norm - loss.threshold)
        else:
            objective += squares[k]
    if loss.ridge:
        sizes = _strength_squares(problem, strengths)
        for r in range(len(activities)):
            for k in range(len(squares)):
                objective += loss.ridge * sizes[r] * activities[r, k] ** 2
    return objective, weights


@compiled
def _strength_squares(problem: Problem, strengths: Floats) -> Floats:
    squares, regulator = np.zeros(len(problem.n_targets)), problem.regulator
    for e in range(len(strengths)):
        squares[regulator[e]] += strengths[e] ** 2
    return squares


@compiled
def normalise(problem: Problem, strengths: Floats, activities: Floats) -> None:
    """Scale each regulator's strengths to unit root mean square in place, keeping A P."""
    scale, regulator = _strength_squares(problem, strengths), problem.regulator
    for r in range(len(scale)):
        scale[r] = np.sqrt(scale[r] / problem.n_targets[r]) if scale[r] > TINY else 1.0
        for k in range(activities.shape[1]):
            activities[r, k] *= scale[r]
    for e in range(len(strengths)):
        strengths[e] /= scale[regulator[e]]


@compiled
def alternate(
    problem: Problem,
    loss: Loss,
    state: tuple[Floats, Floats, Floats, int],
    max_iter: int,
    tol: float,
) -> tuple[tuple[Floats, Floats, Floats, int], Floats, bool]:
    """Sweep from a state: strengths, activities, the activities before, and the run of successes.

    Each sweep starts from activities carried further along their last step, by Nesterov's
    schedule. A sweep that fails to descend is discarded and ends the run, so the objective never
    rises. Returns the state, the objective after each sweep, and whether it converged.
    """
    strengths, activities, before, streak = state
    objective, weights = evaluate(problem, loss, strengths, activities)
    history = np.empty(max_iter)
    for iteration in range(max_iter):
        momentum = streak / (streak + 3.0)
        new_strengths, new_activities = strengths.copy(), np.empty_like(activities)
        for r in range(len(activities)):
            for k in range(activities.shape[1]):
                ahead = activities[r, k] + momentum * (activities[r, k] - before[r, k])
                new_activities[r, k] = min(max(ahead, loss.activity_low), loss.activity_high)
        update_strengths(problem, loss, new_activities, weights, new_strengths)
        if not loss.bounded:
            normalise(problem, new_strengths, new_activities)
        squares = update_activities(problem, loss, new_strengths, new_activities)
        accurate = True
        for k in range(len(squares)):
            squares[k] = problem.sample_totals[k] - squares[k]
            accurate &= squares[k] >= 1e-4 * problem.sample_totals[k]
        if not accurate:
            squares = residual_squares(problem, new_strengths, new_activities)
        new_objective, new_weights = _objective(
            problem, loss, new_strengths, new_activities, squares
        )
        stalled = not new_objective < objective * (1 - tol)
        if new_objective <= objective:
            before, strengths, activities = activities, new_strengths, new_activities
            objective, weights = new_objective, new_weights
        history[iteration] = objective
        if tol > 0 and ((stalled and streak == 0) or objective <= EXACT * problem.total):
            return (strengths, activities, before, 0), history[: iteration + 1], True
        streak = 0 if stalled else streak + 1
    return (strengths, activities, before, streak), history, False
