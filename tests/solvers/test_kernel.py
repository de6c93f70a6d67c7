import numpy as np
import pytest
from scipy.optimize import lsq_linear

from nca_core.network.pattern import Pattern
from nca_core.solvers import kernel
from nca_core.solvers.objective import make_loss, observe
from nca_core.solvers.search import descend, start_from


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
