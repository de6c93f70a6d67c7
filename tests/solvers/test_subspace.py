"""The subspace methods against planted solutions and against the equations as published."""

import tracemalloc

import numpy as np
import pytest
from scipy import linalg, optimize

from nca_core.errors import InputError
from nca_core.network.pattern import Pattern
from nca_core.solvers.methods import METHODS
from nca_core.solvers.ninca import error_weights
from nca_core.solvers.options import MethodOptions
from nca_core.solvers.subspace import leading_subspace
from nca_core.studies.planted import Planting, absolute_correlations, plant

SUBSPACE = [name for name, method in METHODS.items() if method.family == "subspace"]
# More targets than regulators, and fewer.
SHAPES = [(120, 6, 15), (40, 12, 14)]


def solve(method, expression, pattern):
    return METHODS[method].solver.solve(expression, pattern, MethodOptions())


def draw(seed=0, shape=SHAPES[0], **design):
    return plant(Planting(*shape, **design), np.random.default_rng(seed))


def columns(pattern):
    return [
        (edges, pattern.gene[edges]) for edges in map(pattern.edges_of, range(pattern.n_regulators))
    ]


def assert_parallel(found, expected, tolerance=1e-8):
    expected = expected / np.linalg.norm(expected) * np.sign(found @ expected)
    np.testing.assert_allclose(found, expected, atol=tolerance)


@pytest.mark.parametrize("shape", [(200, 10), (12, 10), (6, 10)])
@pytest.mark.parametrize("smallest", [0.5, 1e-6])
def test_leading_subspace_is_the_svds_at_any_conditioning(shape, smallest):
    rng = np.random.default_rng(0)
    left, right = (np.linalg.qr(rng.standard_normal((size, 5))).Q for size in shape)
    values = np.geomspace(1, smallest, 5)
    basis, found = leading_subspace(left * values @ right.T, 5)
    np.testing.assert_allclose(found, values, rtol=1e-8)
    np.testing.assert_allclose(np.abs(basis.T @ left), np.eye(5), atol=1e-8)


@pytest.mark.parametrize("shape", SHAPES)
def test_fastnca_follows_equations_23_and_24(shape):
    instance = draw(shape=shape, noise=0.2)
    solution = solve("fastnca", instance.expression, instance.pattern)
    signal = np.linalg.svd(instance.expression).U[:, : shape[1]]
    for edges, targets in columns(instance.pattern):
        free = np.linalg.svd(np.delete(signal, targets, axis=0)).Vh[-1]
        projected = np.outer(free, free) @ signal[targets].T
        assert_parallel(solution.strengths[edges], np.linalg.svd(projected).Vh[0])


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("noise", [0.01, 0.3, 2.0])
@pytest.mark.parametrize("wrong_edges", [0.0, 0.2])
def test_nnnca_solves_the_program_with_an_explicit_null_space(shape, noise, wrong_edges):
    instance = draw(shape=shape, noise=noise, wrong_edges=wrong_edges)
    solution = solve("nnnca", instance.expression, instance.pattern)
    null_space = np.linalg.svd(instance.expression).U[:, shape[1] :]
    for edges, targets in columns(instance.pattern):
        signs = instance.pattern.sign[edges]
        system = null_space[targets].T * signs
        sizes = 1 + optimize.nnls(system, -system.sum(axis=1))[0]
        assert_parallel(solution.strengths[edges], signs * sizes)


@pytest.mark.parametrize("shape", SHAPES)
def test_ninca_solves_the_program_with_an_explicit_null_space(shape):
    instance = draw(shape=shape, noise=0.2, repressing=0.0)
    solution = solve("ninca", instance.expression, instance.pattern)
    null_space = np.linalg.svd(instance.expression).U[:, shape[1] :]
    for edges, targets in columns(instance.pattern):
        form = null_space[targets] @ null_space[targets].T
        assert_parallel(solution.strengths[edges], linalg.solve(form, np.ones(len(edges))))


def test_ninca_activities_are_total_least_squares():
    instance = draw(noise=0.5)
    expression, pattern = instance.expression, instance.pattern
    solution = solve("ninca", expression, pattern)
    strengths, size = pattern.matrix(solution.strengths).toarray(), pattern.n_regulators
    ordinary = np.linalg.lstsq(strengths, expression)[0]
    weights = error_weights(strengths, expression)
    right = np.linalg.svd(np.hstack([strengths * weights, expression])).Vh.T
    total = -right[:size, size:] @ np.linalg.inv(right[size:, size:])
    np.testing.assert_allclose(solution.activities, weights[:, None] * total, atol=1e-8)
    assert not np.allclose(solution.activities, ordinary, atol=1e-3)


@pytest.mark.parametrize("flaw", [{"outliers": 2}, {"wrong_edges": 0.5}, {"noise": 5.0}])
def test_total_least_squares_does_not_diverge_when_the_model_is_poor(flaw):
    instance = draw(**flaw)
    error = solve("ninca", instance.expression, instance.pattern).history[0]
    assert error < np.sum(instance.expression**2)


@pytest.mark.parametrize("column_sum", [0.0, 1e-9, 1e-3])
@pytest.mark.parametrize(("noise", "least"), [(0.0, 1 - 1e-9), (0.1, 0.99)])
def test_ninca_recovers_columns_that_sum_to_zero(column_sum, noise, least):
    instance = draw(repressing=0.5)
    pattern = instance.pattern
    strengths = instance.strengths[pattern.gene, pattern.regulator]
    excess = (pattern.regulator_sums(strengths) - column_sum) / pattern.n_targets
    expression = pattern.matrix(strengths - excess[pattern.regulator]) @ instance.activities
    expression += noise * np.random.default_rng(1).standard_normal(expression.shape)
    activities = solve("ninca", expression, pattern).activities
    assert absolute_correlations(activities, instance.activities).min() > least


@pytest.mark.parametrize("noise", [0.0, 1e-6, 0.01, 0.5])
@pytest.mark.parametrize("seed", range(4))
def test_posnca_and_nnnca_agree(noise, seed):
    instance = draw(seed, SHAPES[seed % 2], noise=noise)
    whole = solve("posnca", instance.expression, instance.pattern)
    by_column = solve("nnnca", instance.expression, instance.pattern)
    assert whole.converged
    np.testing.assert_allclose(whole.strengths, by_column.strengths, atol=1e-5)


@pytest.mark.parametrize("method", ["posnca", "nnnca"])
def test_strengths_keep_the_prior_sign_or_are_positive(method):
    instance = draw(noise=0.2)
    true = instance.pattern
    signs = np.random.default_rng(1).choice([-1.0, 0.0, 1.0], true.n_edges)
    prior = Pattern(true.gene, true.regulator, signs, true.n_genes, true.n_regulators)
    strengths = solve(method, instance.expression, prior).strengths
    np.testing.assert_array_equal(np.sign(strengths), np.where(signs == 0, 1, signs))


@pytest.mark.parametrize("method", SUBSPACE)
class TestEveryMethod:
    @pytest.mark.parametrize(
        "strengths",
        [[[2.0]], [[1.0], [-3.0]], [[1.0, 0.0], [0.0, -2.0]], [[1, 0], [0, 1], [1e-4, -1e3]]],
    )
    def test_recovers_the_smallest_networks(self, method, strengths):
        strengths = np.array(strengths, float)
        activities = np.random.default_rng(0).standard_normal((strengths.shape[1], 3))
        solution = solve(method, strengths @ activities, Pattern.from_matrix(strengths, True))
        assert absolute_correlations(solution.activities, activities).min() > 0.9999

    @pytest.mark.parametrize("unit", [1e-9, 1e9])
    def test_units_only_scale_the_activities(self, method, unit):
        instance = draw(noise=0.3)
        plain = solve(method, instance.expression, instance.pattern)
        scaled = solve(method, unit * instance.expression, instance.pattern)
        np.testing.assert_allclose(abs(scaled.activities) / unit, abs(plain.activities), atol=1e-5)

    def test_history_is_the_squared_error(self, method):
        instance = draw(noise=0.3)
        solution = solve(method, instance.expression, instance.pattern)
        fitted = instance.pattern.matrix(solution.strengths) @ solution.activities
        np.testing.assert_allclose(solution.history, [np.sum((instance.expression - fitted) ** 2)])

    def test_a_regulator_with_silent_targets_has_no_activity(self, method):
        instance = draw(noise=0.1, regulators_per_gene=1)
        expression = instance.expression * (instance.strengths[:, [0]] == 0)
        activities = solve(method, expression, instance.pattern).activities
        np.testing.assert_allclose(activities[0], 0, atol=1e-9)
        assert absolute_correlations(activities, instance.activities)[1:].min() > 0.99

    @pytest.mark.parametrize(
        ("spoil", "cause"),
        [
            (lambda values: values[:, :5], "5 samples for 6 regulators.*isnca"),
            (lambda values: np.tile(values[:, :4], 3), "rank 4.*anchored or nca"),
            (lambda values: values[:, :6] - values[:, :6].mean(axis=1)[:, None], "rank 5"),
            (lambda values: 0 * values, "rank 0"),
            (lambda values: np.where(values > 3, np.nan, values), "missing.*anchored or nca"),
        ],
    )
    def test_refusals_name_the_cause_and_another_method(self, method, spoil, cause):
        instance = draw(noise=0.1)
        with pytest.raises(InputError, match=cause):
            solve(method, spoil(instance.expression), instance.pattern)


@pytest.mark.parametrize("method", ["fastnca", "nnnca", "ninca"])
def test_memory_is_linear_in_genes_even_for_huge_regulons(method):
    instance = draw(shape=(20_000, 4, 6), noise=0.1)
    solve(method, instance.expression, instance.pattern)
    tracemalloc.start()
    solve(method, instance.expression, instance.pattern)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10 * instance.expression.nbytes
