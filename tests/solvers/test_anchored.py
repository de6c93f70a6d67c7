"""The default method on planted problems. Each part of the model has a test that needs it."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse, stats

from nca_core.network.pattern import Pattern, prior_weights
from nca_core.solvers.anchored import solve as solving
from nca_core.solvers.anchored.model import AnchoredModel, offset_penalty
from nca_core.solvers.anchored.trust import HeldOutGenes
from nca_core.solvers.options import AnchoredOptions
from nca_core.solvers.solution import Estimated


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


def weak(seed, samples=8, regulators=300):
    """Noise on 4,000 genes, and a graded prior whose regulons have 5 to 400 of the first 3,000."""
    rng = np.random.default_rng(seed)
    sizes = np.geomspace(5, 400, regulators).astype(int)
    gene = np.concatenate([rng.choice(3000, size, replace=False) for size in sizes])
    regulator = np.repeat(np.arange(regulators), sizes)
    signs, confidence = rng.choice([1, 1, 1, 0, -1], len(gene)), rng.uniform(1, 3, len(gene))
    pattern = Pattern.from_edges(gene, regulator, signs, (4000, regulators), confidence)
    return np.random.default_rng(seed + 100).normal(size=(4000, samples)), pattern


def run(expression, pattern, **options):
    return solving.solve(expression, pattern, AnchoredOptions(**options))


def assert_same(one, other, samples=slice(None), tolerance=1e-7):
    for name, found, expected in zip(Estimated._fields[:3], one, other, strict=False):
        np.testing.assert_allclose(found, expected[:, samples], tolerance, tolerance, err_msg=name)


def covered(estimated, truth):
    return np.abs(estimated.activities - truth) < 1.96 * estimated.standard_errors


def test_an_edge_counts_by_its_sign_its_confidence_and_how_few_claim_its_target():
    pattern = Pattern.from_edges([0, 1, 2, 2], [0, 0, 0, 1], [-1, 0, 1, 1], (3, 2), [2, 3, 1, 1])
    np.testing.assert_allclose(prior_weights(pattern), [-2, 3, 2**-0.3, 2**-0.3])


def test_without_trust_an_activity_is_the_slope_on_the_priors_weights():
    expression, pattern = weak(0)
    expression[np.random.default_rng(0).random(4000) < 0.2, 1] = np.nan
    found = run(expression + 3, pattern)
    assert found.settings["trust"] == 0
    weights = prior_weights(pattern)
    unit = weights / pattern.root_mean_squares(weights)[pattern.regulator]
    np.testing.assert_allclose(found.strengths, unit)
    loadings = pattern.matrix(unit).toarray()
    for regulator, sample in [(0, 0), (150, 1), (299, 0), (299, 1)]:
        seen = ~np.isnan(expression[:, sample])
        line = stats.linregress(loadings[seen, regulator], expression[seen, sample])
        assert found.activities[regulator, sample] == pytest.approx(line.slope, abs=5e-4)


def test_with_trust_the_other_regulators_are_random_effects():
    expression, pattern, *_ = planted(0, noise=1)
    found = run(expression, pattern)
    model = found.model
    design = np.c_[pattern.matrix(model.strengths).toarray(), np.ones(200)]
    design *= model.gene_weights[:, None]
    assert np.ptp(model.gene_weights) > 0.01
    for regulator in range(6):
        penalties = np.append(model.penalties, offset_penalty(200))
        penalties[regulator] = 0
        right = design.T @ (expression * model.gene_weights[:, None])
        expected = np.linalg.solve(design.T @ design + np.diag(penalties), right)[regulator]
        np.testing.assert_allclose(found.activities[regulator], expected, atol=1e-9)


def test_at_equal_significance_a_slight_regulon_scores_less():
    gene = np.arange(204)
    pattern = Pattern.from_edges(gene, gene >= 4, np.ones(204), (20_000, 2))
    expression = np.zeros((20_000, 1))
    expression[:4], expression[4:204] = 4**-0.5, 200**-0.5
    small, large = run(expression, pattern).estimated.scores[:, 0]
    assert 0 < small < 0.3 * large


def test_a_held_out_gene_has_no_part_in_its_own_prediction():
    expression, pattern = weak(1)
    assert abs(HeldOutGenes(pattern, prior_weights(pattern)).correlations(expression).mean()) < 0.02


def test_trust_rises_smoothly_with_the_signal():
    noise, pattern = weak(2, regulators=100)
    activities = np.random.default_rng(0).normal(size=(100, 8))
    signal = pattern.matrix(run(noise, pattern).strengths) @ activities
    fits = [run(noise + size * signal, pattern) for size in np.linspace(0.1, 0.36, 27)]
    trust = np.array([found.settings["trust"] for found in fits])
    assert trust[0] == 0 and trust[-1] == 1
    assert (np.diff(trust) >= 0).all() and np.diff(trust).max() < 0.2
    scores = np.array([found.estimated.scores.ravel() for found in fits])
    assert np.diag(np.corrcoef(scores), 1).min() > 0.99


def test_unchanged_genes_given_as_zero_earn_no_trust():
    expression, pattern, *_ = planted(3, genes=2000, samples=8)
    large = np.abs(expression) > np.quantile(np.abs(expression), 0.9)
    assert run(expression, pattern).settings["trust"] == 1
    assert run(expression * large, pattern).settings["trust"] == 0


def test_responses_that_the_prior_lacks_undo_the_trust_more_than_a_common_control():
    expression, pattern, *_ = planted(3, genes=1000, noise=0.5)
    rng = np.random.default_rng(0)
    found = run(expression + 0.5 * rng.normal(size=(1000, 3)) @ rng.normal(size=(3, 20)), pattern)
    assert found.settings["expected_gain"] > 0.1 and found.settings["trust"] == 0
    assert run(expression[:, 1:] - expression[:, :1], pattern).settings["trust"] > 0.4


def test_one_more_sample_or_regulator_leaves_the_leaders_alone():
    expression, pattern = weak(4, 50, 401)
    leaders = run(expression, pattern).estimated.scores.argmax(axis=0)
    assert (run(expression[:, :49], pattern).estimated.scores.argmax(axis=0) == leaders[:49]).all()
    fewer, genes, _ = pattern.select(np.arange(1, 401))
    fewer = replace(fewer, gene=genes[fewer.gene], n_genes=4000)
    assert (run(expression, fewer).estimated.scores.argmax(axis=0) + 1 == leaders).mean() >= 0.9


def test_intervals_allow_for_genes_that_move_together():
    noise, pattern = weak(6, 40)
    loadings = pattern.matrix(run(noise, pattern).strengths)
    noise += loadings @ np.random.default_rng(0).normal(0, 0.1, (300, 40))
    found = run(noise, pattern)
    hits = covered(found.estimated, 0)
    assert found.settings["trust"] == 0
    assert 0.92 < hits.mean() < 0.98 and hits[-40:].mean() > 0.85


@pytest.mark.parametrize("size", [0.3, 30])
def test_an_activity_along_the_strengths_is_covered_and_does_not_widen_its_own_interval(size):
    noise, pattern = weak(7, 200)
    model = run(noise, pattern).model
    loadings = pattern.matrix(model.strengths).toarray()
    found = model.project(pattern, noise + size * loadings[:, [280]])
    assert 0.91 < covered(found, size)[280].mean() < 0.99


def test_a_few_regulators_may_all_be_active():
    expression, pattern, _, activities = planted(8, genes=600, samples=1)
    found = run(expression, pattern).estimated
    assert not covered(found, 0)[np.abs(activities) > 0.7].any()


@pytest.mark.parametrize("missing", [0.0, 0.2])
@pytest.mark.parametrize("known", [1.0, 0.5, 0.0])
def test_noiseless_data_is_recovered_in_its_own_units(known, missing):
    expression, pattern, strengths, activities = planted(1, noise=0, known=known, missing=missing)
    found = run(expression, pattern)
    turn = np.sign(pattern.regulator_sums(found.strengths * strengths))
    assert found.converged and found.relative_error(expression, pattern) < 1e-3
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
    activities, scores, errors, _ = found.estimated
    assert len(found.history) == (12 if found.settings["trust"] else 1)
    assert (np.diff(found.history) <= 1e-9).all()
    assert np.isfinite([activities, scores]).all() and (errors > 0).all()
    assert (np.sign(scores) == np.sign(activities)).all()
    np.testing.assert_allclose(pattern.regulator_sums(found.strengths**2), pattern.n_targets)


def test_many_samples_overrule_a_wrong_sign_and_copies_of_one_do_not():
    expression, pattern, strengths, _ = planted(2, samples=80, noise=1)
    wrong = (np.arange(pattern.n_edges) % 10 == 0) & (np.abs(strengths) > 0.5)
    prior = replace(pattern, sign=np.where(wrong, -pattern.sign, pattern.sign))
    assert (run(expression, prior).strengths * strengths > 0)[wrong].all()
    assert (run(expression[:, [0] * 10], prior).strengths * prior.sign > 0).all()


@pytest.mark.parametrize("graded", [True, False])
def test_learning_keeps_to_the_confidence_only_if_the_data_does(graded):
    noise, pattern = weak(9, 4, 100)
    pattern = replace(pattern, sign=np.ones(pattern.n_edges), confidence=pattern.confidence**3)
    anchors = run(noise, pattern).strengths
    truth = anchors if graded else pattern.sign
    found = run(noise + pattern.matrix(truth) @ noise[:100] * 0.7, pattern)
    slope = np.polyfit(anchors, found.strengths, 1)[0]
    assert found.settings["trust"] == 1
    assert slope > 0.8 if graded else slope < 0.2


@pytest.mark.parametrize("samples", [6, 60])
def test_learned_strengths_widen_the_intervals_enough(samples):
    expression, pattern, strengths, activities = planted(3, 1500, 50, samples, noise=1)
    loadings = pattern.matrix(strengths)
    activities[25:], before = 0, activities.copy()
    found = run(expression + loadings @ (activities - before), pattern)
    hits = covered(found.estimated, activities)
    assert found.settings["trust"] == 1
    assert 0.91 < hits[:25].mean() < 0.995 and hits[25:].mean() > 0.94


@pytest.mark.parametrize("options", [{}, {"restarts": 3}])
@pytest.mark.parametrize("most_samples", [1000, 15])
def test_order_of_rows_and_columns_does_not_matter(options, most_samples, monkeypatch):
    monkeypatch.setattr(solving, "LEARNING_SAMPLES", most_samples)
    expression, pattern, *_ = planted(4, samples=60, noise=1, known=0.5, missing=0.1)
    rng = np.random.default_rng(0)
    rows, columns = rng.permutation(200), rng.permutation(60)
    moved = pattern.on_rows(np.argsort(rows), 200, np.ones(pattern.n_edges, bool))
    shuffled = run(expression[rows][:, columns], moved, **options)
    assert shuffled.settings["trust"] > 0
    assert_same(shuffled.estimated, run(expression, pattern, **options).estimated, columns)


def test_each_sample_has_its_own_scale():
    expression, pattern, *_ = planted(5, noise=2)
    scales = np.logspace(-6, 6, 20)
    plain, scaled = run(expression, pattern), run(expression * scales, pattern)
    np.testing.assert_allclose(scaled.activities / scales, plain.activities, atol=1e-8)
    np.testing.assert_allclose(scaled.estimated.scores, plain.estimated.scores, atol=1e-8)


@pytest.mark.parametrize("value", [0.0, 1.5])
def test_constant_data_gives_finite_results(value):
    _, pattern, *_ = planted(7)
    found = run(np.full((200, 3), value), pattern).estimated
    assert np.isfinite(found[:3]).all()
    assert value or not found.activities.any()


@pytest.mark.parametrize("noise", [0.3, 30])
def test_a_regulator_without_a_value_in_a_sample_has_no_evidence_there(noise):
    expression, pattern, *_ = planted(8, noise=noise)
    expression[pattern.gene[pattern.edges_of(0)], 0] = np.nan
    expression[:, 1] = np.nan
    found = run(expression, pattern).estimated
    assert found.scores[0, 0] == 0
    assert np.isinf(found.standard_errors[0, 0]) and np.isfinite(found.standard_errors[1:, 0]).all()
    assert np.isinf(found.standard_errors[:, 1]).all()


@pytest.mark.parametrize("noise", [0.3, 30])
@pytest.mark.parametrize("layout", [sparse.csr_array, sparse.csc_matrix])
def test_sparse_input_gives_the_dense_result_in_its_own_precision(layout, noise):
    expression, pattern, *_ = planted(9, samples=130, noise=noise)
    expression = np.where(expression > 1, expression, 0).astype(np.float32)
    found = run(layout(expression), pattern)
    assert found.activities.dtype == np.float32
    assert_same(found.estimated, run(expression.astype(float), pattern).estimated, tolerance=1e-4)
    weights, baseline = found.model.matrix_form(pattern)
    linear = weights.T @ expression - np.outer(baseline, expression.sum(axis=0))
    np.testing.assert_allclose(linear, found.activities, atol=1e-4)


def test_a_saved_model_gives_its_own_samples_back_and_covers_new_ones(tmp_path):
    expression, pattern, _, activities = planted(11, samples=400, noise=0.7, missing=0.1)
    found = run(expression[:, :100], pattern)
    np.savez(tmp_path / "model.npz", **vars(found.model))
    model = AnchoredModel(**np.load(tmp_path / "model.npz"))
    assert_same(model.project(pattern, expression[:, 3:4]), found.estimated, slice(3, 4))
    new = model.project(pattern, expression[:, 100:])
    assert 0.92 < covered(new, activities[:, 100:]).mean() < 0.98


@pytest.mark.parametrize("seed", range(5))
def test_a_dozen_genes_of_unknown_signs_are_not_taken_for_noise(seed):
    expression, pattern, *_ = planted(seed, genes=12, regulators=3, samples=6, noise=0.02, known=0)
    assert run(expression, pattern).relative_error(expression, pattern) < 0.05


def test_restarts_agree_on_a_clear_problem():
    expression, pattern, *_ = planted(12)
    assert run(expression, pattern).agreement is None
    assert run(expression, pattern, restarts=4).agreement.min() > 0.99


def test_learned_strengths_leave_an_error_in_proportion_to_the_activity():
    expression, pattern, *_ = planted(0, noise=1)
    model = run(expression, pattern).model
    sample = pattern.matrix(model.strengths) @ np.eye(6)[:, :1] * 10 + expression[:, :1]
    certain = replace(model, scale_errors=np.zeros(6))
    errors, without = (each.project(pattern, sample).standard_errors for each in (model, certain))
    assert errors[0, 0] > 1.1 * without[0, 0]
