import numpy as np
import pytest
from scipy.optimize import lsq_linear

from nca_core.network.pattern import Pattern
from nca_core.solvers import kernel
from nca_core.solvers.activity_step import CACHED_VALUES, RELAXATIONS, update_activities
from nca_core.solvers.linear import LARGE, solve_shared
from nca_core.solvers.objective import make_loss, observe, padded, whole_lanes
from nca_core.solvers.search import descend, start_from
from nca_core.solvers.strength_step import update_strengths


def instance(seed, missing=0.0):
    rng = np.random.default_rng(seed)
    pattern = Pattern.from_matrix(rng.random((60, 5)).argsort(axis=1) < rng.integers(1, 4, (60, 1)))
    expression = rng.normal(size=(60, 14))
    expression[rng.random(expression.shape) < missing] = np.nan
    return expression, pattern, rng.normal(size=pattern.n_edges), rng.normal(size=(5, 14))


def regress(design, response, ridge=0.0, bounds=None):
    """Least squares over the observed rows, with a ridge on each column's whole length."""
    seen = ~np.isnan(response)
    rows = np.vstack([design[seen], np.diag(np.sqrt(ridge) * np.linalg.norm(design, axis=0))])
    values = np.concatenate([response[seen], np.zeros(design.shape[1])])
    return lsq_linear(rows, values, bounds or (-np.inf, np.inf), method="bvls").x


@pytest.mark.parametrize("missing", [0.0, 0.15])
@pytest.mark.parametrize(("ridge", "bounds"), [(0.0, None), (0.3, None), (0.0, (-0.1, 0.2))])
def test_both_steps_match_one_solve_a_gene_and_a_sample(missing, ridge, bounds):
    expression, pattern, strengths, activities = instance(0, missing)
    data = observe(expression, pattern)
    loss = make_loss(pattern, 14, *[bounds or (-np.inf, np.inf)] * 2)._replace(ridge=ridge)

    strengths = kernel.best_strengths(data, loss, strengths, activities)
    for gene, row in enumerate(expression):
        own = pattern.gene == gene
        expected = regress(activities[pattern.regulator[own]].T, row, ridge, bounds)
        np.testing.assert_allclose(strengths[own], expected, atol=1e-6)

    activities = kernel.best_activities(data, loss, strengths)
    matrix = pattern.matrix(strengths).toarray()
    expected = np.column_stack([regress(matrix, column, ridge, bounds) for column in expression.T])
    np.testing.assert_allclose(activities, expected, atol=1e-6)


@pytest.mark.parametrize(("n_regulators", "n_samples"), [(5, 3), (13, 8), (40, 19)])
@pytest.mark.parametrize("missing", [0.0, 0.15])
def test_both_steps_match_the_regularised_normal_equations(n_regulators, n_samples, missing):
    """Genes have from one regulator to all, so that batches are full, short or too crowded."""
    rng = np.random.default_rng(0)
    degrees = rng.integers(1, n_regulators + 1, (90, 1))
    pattern = Pattern.from_matrix(rng.random((90, n_regulators)).argsort(axis=1) < degrees)
    values = np.where(
        rng.random((90, n_samples)) < missing, np.nan, rng.normal(size=(90, n_samples))
    )
    pull, anchor = rng.uniform(0.5, 2, pattern.n_edges), rng.normal(size=pattern.n_edges)
    shrink, activities = rng.uniform(1, 3, n_regulators), rng.normal(size=(n_regulators, n_samples))
    data, loss = observe(values, pattern), make_loss(pattern, n_samples)
    loss = loss._replace(regularised=True, pull=pull, anchor=anchor, shrink=shrink)

    def towards(design, response, weights, centre):
        design, response = design[~np.isnan(response)], response[~np.isnan(response)]
        gram = design.T @ design + np.diag(weights)
        return np.linalg.solve(gram, design.T @ response + weights * centre)

    strengths = kernel.best_strengths(data, loss, anchor, activities)
    for gene, row in enumerate(values):
        own = pattern.gene == gene
        expected = towards(activities[pattern.regulator[own]].T, row, pull[own], anchor[own])
        np.testing.assert_allclose(strengths[own], expected, atol=1e-8)
    matrix = pattern.matrix(strengths).toarray()
    activities = kernel.best_activities(data, loss, strengths)
    expected = np.column_stack([towards(matrix, column, shrink, 0) for column in values.T])
    np.testing.assert_allclose(activities, expected, atol=1e-8)
    misfit = np.nansum((values - matrix @ activities) ** 2)
    penalty = pull @ (strengths - anchor) ** 2 + shrink @ (activities**2).sum(axis=1)
    assert kernel.evaluate(data, loss, strengths, activities) == pytest.approx(misfit + penalty)


@pytest.mark.parametrize("n_regulators", [20, 300])
def test_rough_sweeps_end_at_the_same_minimum(n_regulators):
    rng = np.random.default_rng(0)
    pattern = Pattern.from_matrix(rng.random((400, n_regulators)).argsort(axis=1) < 6)
    values = np.where(rng.random((400, 5)) < 0.1, np.nan, rng.normal(size=(400, 5)))
    data, ones = observe(values, pattern), np.ones(pattern.n_edges)
    loss = make_loss(pattern, 5)._replace(regularised=True, rough=True, pull=20 * ones, anchor=ones)
    loss = loss._replace(shrink=np.full(n_regulators, 3.0))
    end = descend(data, loss, start_from(data, loss, ones), max_iter=300, tol=1e-14)
    assert (np.diff(end.history) <= 0).all()
    exact = kernel.best_activities(data, loss, end.strengths)
    np.testing.assert_allclose(end.activities, exact, atol=1e-5)


def test_the_robust_objective_is_the_published_one_at_its_best_outliers():
    expression, pattern, strengths, activities = instance(1)
    residual = expression - pattern.matrix(strengths) @ activities
    norms = np.linalg.norm(residual, axis=0)
    penalty = 2 * np.median(norms)
    outliers = residual * np.maximum(0, 1 - penalty / (2 * norms))
    published = ((residual - outliers) ** 2).sum() + penalty * np.linalg.norm(
        outliers, axis=0
    ).sum()
    loss = make_loss(pattern, 14)._replace(threshold=penalty / 2)
    objective = kernel.evaluate(observe(expression, pattern), loss, strengths, activities)
    assert objective == pytest.approx(published)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("change", [{}, {"ridge": 0.1}, {"threshold": 6.0}])
def test_descent_never_rises_and_reports_its_true_objective(seed, change):
    expression, pattern, strengths, _ = instance(seed, missing=0.1)
    data, loss = observe(expression, pattern), make_loss(pattern, 14)._replace(**change)
    start = start_from(data, loss, strengths)
    end = descend(data, loss, start, max_iter=250, tol=0.0)
    assert len(end.history) == 250
    assert (np.diff(end.history) <= 1e-12 * end.history[0]).all()
    assert end.history[-1] < 0.95 * start.history[0]
    objective = kernel.evaluate(data, loss, end.strengths, end.activities)
    assert end.history[-1] == pytest.approx(objective)


@pytest.mark.parametrize("n_samples", [3, 9])
@pytest.mark.parametrize("n_regulators", [45, 400])
def test_the_strength_step_weighs_samples_however_it_solves(n_regulators, n_samples):
    """In lanes, singly and by samples; with a table of all the activities' products and without."""
    rng = np.random.default_rng(1)
    degrees = rng.integers(1, 46, (120, 1))
    pattern = Pattern.from_matrix(rng.random((120, n_regulators)).argsort(axis=1) < degrees)
    values = rng.normal(size=(120, n_samples))
    values[rng.random(values.shape) < 0.2] = np.nan
    pull, anchor, old = rng.uniform(0.5, 2, (3, pattern.n_edges))
    activities, weights = rng.normal(size=(n_regulators, n_samples)), rng.uniform(0.1, 1, 16)
    loss = make_loss(pattern, n_samples)._replace(regularised=True, pull=pull, anchor=anchor)
    strengths, damping, ridge = old.copy(), 0.05, 0.2
    given = (observe(values, pattern), loss._replace(ridge=ridge), padded(activities), weights)
    update_strengths(*given, strengths, damping)
    for gene, row in enumerate(values):
        own = pattern.gene == gene
        profiles = activities[pattern.regulator[own]]
        squares, seen = profiles**2 @ weights[:n_samples], weights[:n_samples] * ~np.isnan(row)
        matrix = profiles * seen @ profiles.T + np.diag((ridge + damping) * squares + pull[own])
        right = profiles * seen @ np.nan_to_num(row) + (pull * anchor)[own]
        expected = np.linalg.solve(matrix, right + damping * squares * old[own])
        np.testing.assert_allclose(strengths[own], expected, atol=1e-10)


def test_the_normal_equations_are_whole_across_blocks_of_genes():
    rng = np.random.default_rng(0)
    pattern = Pattern.from_matrix(rng.random((3 * CACHED_VALUES // 40 + 7, 9)) < 0.2)
    values, strengths = rng.normal(size=(pattern.n_genes, 37)), rng.normal(size=pattern.n_edges)
    gram, cross = kernel.gram_and_cross(observe(values, pattern), strengths)
    matrix = pattern.matrix(strengths).toarray()
    np.testing.assert_allclose(np.c_[gram, cross], matrix.T @ np.c_[matrix, values], atol=1e-9)


@pytest.mark.parametrize("last_pivot", [1.0, -1e-20])
def test_a_large_system_is_solved_even_if_rounding_leaves_it_indefinite(last_pivot):
    rng, size = np.random.default_rng(0), whole_lanes(LARGE + 1)
    matrix, solutions = np.cov(rng.normal(size=(size, 2 * size))), rng.normal(size=(size, 8))
    matrix[-1], matrix[:, -1], solutions[-1] = 0.0, 0.0, 0.0
    matrix[-1, -1] = last_pivot
    system = np.c_[np.triu(matrix), matrix @ solutions]
    solve_shared(system, size)
    np.testing.assert_allclose(system[:, size:], solutions, atol=1e-10)


@pytest.mark.parametrize("fixed_zeros", [(), [(7, 1)]])
def test_a_rough_step_is_gauss_seidel_on_the_filled_values(fixed_zeros):
    rng = np.random.default_rng(0)
    pattern = Pattern.from_matrix(rng.random((400, 300)).argsort(axis=1) < 6)
    values = np.where(rng.random((400, 5)) < 0.1, np.nan, rng.normal(size=(400, 5)))
    strengths, old = rng.normal(size=pattern.n_edges), rng.normal(size=(300, 5))
    loss = make_loss(pattern, 5, fixed_zeros=fixed_zeros)._replace(rough=True, ridge=0.2)
    data, new = observe(values, pattern), padded(old)
    squares = update_activities(
        data, loss._replace(shrink=np.ones(300)), strengths, new, 0.1, False
    )

    matrix = pattern.matrix(strengths).toarray()
    sizes = (matrix**2).sum(axis=0)
    gram = matrix.T @ matrix + np.diag(0.3 * sizes + 1)
    right = matrix.T @ np.where(data.missing, matrix @ old, values) + 0.1 * sizes[:, None] * old
    expected, free = old, ~loss.fixed_zeros.any(axis=0)
    for _ in range(RELAXATIONS):
        expected = np.linalg.solve(np.tril(gram), right - np.triu(gram, 1) @ expected)
    np.testing.assert_allclose(new[:, :5][:, free], expected[:, free], atol=1e-10)
    left = np.nansum((values - matrix @ expected) ** 2, axis=0)
    np.testing.assert_allclose(squares[:5], np.where(free, left, np.nan))
    assert not new[:, :5][loss.fixed_zeros].any()
