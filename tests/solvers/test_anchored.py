"""The default method on planted problems."""

import numpy as np
import pytest
from scipy import sparse

from nca_core.network.pattern import Pattern
from nca_core.solvers.anchored import parallel, scaling
from nca_core.solvers.anchored.model import AnchoredModel, project
from nca_core.solvers.anchored.solve import solve
from nca_core.solvers.options import AnchoredOptions

RESULTS = ("activities", "scores", "standard_errors", "p_values")


def planted(seed, genes=200, regulators=6, samples=20, noise=0.3, known=1.0, missing=0.0):
    """Expression, its pattern with a share of known signs, and the true A and P."""
    rng = np.random.default_rng(seed)
    edges = rng.random((genes, regulators)) < 1 / regulators
    edges[np.arange(genes), np.arange(genes) % regulators] = True
    strengths = edges * rng.lognormal(0, 0.5, edges.shape) * rng.choice([-1, 1], edges.shape)
    strengths /= np.sqrt((strengths**2).sum(axis=0) / edges.sum(axis=0))
    activities = rng.normal(size=(regulators, samples))
    expression = strengths @ activities + noise * rng.normal(size=(genes, samples))
    expression[rng.random(expression.shape) < missing] = np.nan
    gene, regulator = np.nonzero(edges)
    signs = np.sign(strengths[edges]) * (rng.random(len(gene)) < known)
    pattern = Pattern.from_edges(gene, regulator, signs, edges.shape)
    return expression, pattern, strengths[edges], activities


def run(expression, pattern, **options):
    return solve(expression, pattern, AnchoredOptions(**options))


def assert_same(one, other, samples=slice(None), tolerance=1e-7):
    for name in RESULTS:
        expected = getattr(other, name)[:, samples]
        np.testing.assert_allclose(getattr(one, name), expected, tolerance, tolerance, err_msg=name)


@pytest.mark.parametrize("missing", [0.0, 0.2])
@pytest.mark.parametrize("known", [1.0, 0.5, 0.0])
def test_noiseless_data_is_recovered_in_its_own_units(known, missing):
    expression, pattern, strengths, activities = planted(1, noise=0, known=known, missing=missing)
    found = run(expression, pattern)
    turn = np.sign(pattern.regulator_sums(found.strengths * strengths))
    assert found.converged and found.error < 1e-3
    assert known == 0 or (turn == 1).all()
    np.testing.assert_allclose(found.activities * turn[:, None], activities, atol=0.01)
    np.testing.assert_allclose(found.strengths * turn[pattern.regulator], strengths, atol=0.01)


@pytest.mark.parametrize("seed", range(25))
def test_any_small_problem_descends_and_gives_consistent_numbers(seed):
    rng = np.random.default_rng(seed)
    shape = (rng.choice([8, 60]), rng.choice([1, 2, 7]), rng.choice([1, 2, 9, 70]))
    mess = (rng.choice([0, 0.5, 20]), rng.choice([0, 0.5, 1]), rng.choice([0, 0.3]))
    expression, pattern, *_ = planted(seed, *shape, *mess)
    found = run(expression, pattern, tol=0, max_iter=12)
    assert len(found.history) == 12 and (np.diff(found.history) <= 0).all()
    assert all(np.isfinite(getattr(found, name)).all() for name in RESULTS)
    assert ((found.p_values >= 0) & (found.p_values <= 1)).all()
    np.testing.assert_allclose(pattern.regulator_sums(found.strengths**2), pattern.n_targets)
    residual = expression - pattern.matrix(found.strengths) @ found.activities
    error = np.sqrt(np.nansum(residual**2) / np.nansum(expression**2))
    assert found.error == pytest.approx(error, abs=1e-9)


def test_many_samples_overrule_a_wrong_sign_and_one_does_not():
    expression, pattern, strengths, _ = planted(2, samples=80, noise=1)
    wrong = (np.arange(pattern.n_edges) % 10 == 0) & (np.abs(strengths) > 0.5)
    signs = np.where(wrong, -pattern.sign, pattern.sign)
    prior = Pattern(pattern.gene, pattern.regulator, signs, pattern.n_genes, pattern.n_regulators)
    assert (run(expression, prior).strengths * strengths > 0)[wrong].all()
    assert (run(expression[:, :1], prior).strengths * signs > 0).mean() > 0.9


def test_repeating_samples_is_no_further_evidence_for_strengths():
    expression, pattern, *_ = planted(3, genes=2000, samples=4, noise=1)
    jitter = 0.05 * np.random.default_rng(0).normal(size=(2000, 40))
    once, often = run(expression, pattern), run(np.tile(expression, 10) + jitter, pattern)
    assert np.median(often.model.strength_errors / once.model.strength_errors) > 0.8


@pytest.mark.parametrize("options", [{}, {"restarts": 3}])
@pytest.mark.parametrize("most_samples", [1000, 15])
def test_order_of_rows_and_columns_does_not_matter(options, most_samples, monkeypatch):
    monkeypatch.setattr(scaling, "MOST_SAMPLES", most_samples)
    expression, pattern, *_ = planted(4, samples=60, noise=2, known=0.5, missing=0.1)
    rng = np.random.default_rng(0)
    rows, columns = rng.permutation(200), rng.permutation(60)
    moved = Pattern.from_edges(
        np.argsort(rows)[pattern.gene], pattern.regulator, pattern.sign, (200, 6)
    )
    shuffled = run(expression[rows][:, columns], moved, **options)
    assert_same(shuffled, run(expression, pattern, **options), columns)


def test_each_sample_has_its_own_scale():
    expression, pattern, *_ = planted(5, noise=2)
    scales = np.logspace(-6, 6, 20)
    plain, scaled = run(expression, pattern), run(expression * scales, pattern)
    np.testing.assert_allclose(scaled.activities / scales, plain.activities, atol=1e-8)
    np.testing.assert_allclose(scaled.scores, plain.scores, atol=1e-8)


def test_genes_without_an_edge_set_the_baseline():
    expression, pattern, *_ = planted(6, noise=1)
    wide = Pattern(pattern.gene, pattern.regulator, pattern.sign, 20_200, 6)
    values = np.vstack([expression, np.zeros((20_000, 20))])
    values[-1, 0] = np.nan
    shifted, plain = run(values + 2, wide), run(expression, pattern)
    np.testing.assert_allclose(shifted.activities, plain.activities, atol=0.01)


@pytest.mark.parametrize("value", [0.0, 1.5])
def test_constant_data_gives_finite_results(value):
    _, pattern, *_ = planted(7)
    found = run(np.full((200, 3), value), pattern)
    assert all(np.isfinite(getattr(found, name)).all() for name in RESULTS)
    assert value or (not found.activities.any() and (found.p_values == 1).all())


def test_a_regulator_without_a_value_in_a_sample_has_no_evidence_there():
    expression, pattern, *_ = planted(8)
    expression[pattern.gene[pattern.edges_of(0)], 0] = np.nan
    expression[:, 1] = np.nan
    found = run(expression, pattern)
    assert found.scores[0, 0] == 0 and found.p_values[0, 0] == 1
    assert found.standard_errors[0, 0] > 5 * found.standard_errors[0, 2]
    assert (found.p_values[:, 1] == 1).all() and np.isinf(found.standard_errors[:, 1]).all()


@pytest.mark.parametrize("layout", [sparse.csr_array, sparse.csc_matrix])
def test_sparse_input_gives_the_dense_result_in_its_own_precision(layout, monkeypatch):
    monkeypatch.setattr(scaling, "MOST_SAMPLES", 100)
    expression, pattern, *_ = planted(9, samples=300)
    expression = np.where(expression > 1, expression, 0).astype(np.float32)
    found = run(layout(expression), pattern)
    assert found.activities.dtype == np.float32
    assert_same(found, run(expression.astype(float), pattern), tolerance=1e-5)


def test_two_threads_give_the_result_of_one(monkeypatch):
    expression, pattern, *_ = planted(10, regulators=40, samples=300, missing=0.05)
    monkeypatch.setattr(parallel, "LEAST_SHARED_COST", 0)
    results = []
    for count in (1, 2):
        monkeypatch.setattr(parallel, "thread_count", lambda count=count: count)
        results.append(run(expression, pattern))
    assert_same(*results)


@pytest.mark.parametrize("name", ["OMP_NUM_THREADS", "NUMBA_NUM_THREADS"])
def test_the_environment_limits_the_threads(name, monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", "")
    monkeypatch.setenv("NUMBA_NUM_THREADS", "")
    assert parallel.thread_count() == 8
    monkeypatch.setenv(name, "3")
    assert parallel.thread_count() == 3


def test_a_saved_model_gives_its_own_samples_back_and_covers_new_ones(tmp_path):
    expression, pattern, _, activities = planted(11, samples=400, noise=0.7, missing=0.1)
    found = run(expression[:, :100], pattern)
    np.savez(tmp_path / "model.npz", **vars(found.model))
    model = AnchoredModel(**np.load(tmp_path / "model.npz"))
    assert_same(project(model, pattern, expression[:, 3:4]), found, slice(3, 4))
    new = project(model, pattern, expression[:, 100:])
    covered = np.abs(new.activities - activities[:, 100:]) < 1.96 * new.standard_errors
    assert 0.92 < covered.mean() < 0.98


@pytest.mark.parametrize("seed", range(5))
def test_a_dozen_genes_of_unknown_signs_are_not_taken_for_noise(seed):
    expression, pattern, *_ = planted(seed, genes=12, regulators=3, samples=6, noise=0.02, known=0)
    assert run(expression, pattern).error < 0.05


def test_restarts_agree_on_a_clear_problem():
    expression, pattern, *_ = planted(12)
    assert run(expression, pattern).agreement is None
    assert run(expression, pattern, restarts=4).agreement.min() > 0.99


def collection(own_response):
    """Each sample shifts one regulator's targets, beside a response that all samples share."""
    rng = np.random.default_rng(13)
    genes, perturbed = np.arange(2000), np.arange(120) % 40
    pattern = Pattern.from_edges(genes, genes % 40, np.ones(2000), (2000, 40))
    shared = 0.3 * rng.normal(size=2000) + 0.4 * (pattern.regulator < 10)
    expression = rng.normal(size=(2000, 120)) + np.outer(shared, rng.normal(size=120))
    expression += own_response * (pattern.regulator[:, None] == perturbed)
    return run(expression, pattern), perturbed


def test_scores_discount_a_shared_response_in_a_varied_collection():
    found, perturbed = collection(own_response=0.7)
    by_score = (found.scores.argmax(axis=0) == perturbed).mean()
    assert by_score > (found.activities.argmax(axis=0) == perturbed).mean() + 0.05


def test_scores_keep_a_shared_response_that_is_all_there_is():
    assert not collection(own_response=0)[0].model.factors.any()


def test_a_weak_fit_that_beats_shuffled_genes_sets_unknown_signs():
    expression, pattern, strengths, _ = planted(14, genes=600, samples=100, noise=3.5, known=0.5)
    found = run(expression, pattern)
    assert found.settings["trust"] < 0.01
    assert (found.strengths * strengths > 0)[pattern.sign == 0].mean() > 0.85
