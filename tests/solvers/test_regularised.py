"""ISNCA's default penalties, GNCA-r's ridge, and what a classical fit does not determine."""

import numpy as np
import pandas as pd
import pytest
from networks import TOY_2, correlations, labelled, planted

import nca_core
from nca_core.solvers.methods import CLASSICAL
from nca_core.solvers.penalties import _errors_without_network


def time_course(seed=0):
    """Simulated: each gene drifts in a way that no regulator explains, and TF1 alone is active."""
    rng, times = np.random.default_rng(seed), np.linspace(0.2, 1, 7)
    _, network, _ = planted(seed, genes=400, regulators=30)
    signs = network.pivot(index="target", columns="source", values="weight").fillna(0)
    drift = rng.normal(size=(400, 2)) @ np.array([times, np.sin(3 * times)])
    values = np.outer(signs["TF1"], 1.5 * times) + 0.6 * drift + 0.1 * rng.normal(size=(400, 7))
    return pd.DataFrame(values, signs.index).add_prefix("t"), network


def flips(one, other):
    return (np.sign(one) != np.sign(other)).to_numpy().mean()


@pytest.mark.parametrize("seed", range(3))
def test_the_default_finds_the_active_regulator_among_drifting_genes(seed):
    data = time_course(seed)
    fit, again = (nca_core.fit(*data, "isnca", seed=s) for s in (0, 1))
    assert (fit.scores.iloc[:, 2:].idxmax() == "TF1").all()
    assert flips(fit.activities, again.activities) == 0
    assert fit.regulators["determined"].all()
    assert (np.diff(fit.history) <= 0).all()

    free = nca_core.fit(*data, "isnca", regularise=False)
    assert free.relative_error < fit.relative_error / 2
    assert "pull" not in free.settings
    assert free.regulators["determined"].mean() < 0.5


def test_the_penalties_follow_the_noise_and_vanish_without_it():
    fits = [nca_core.fit(*planted(noise=noise)[:2], "isnca") for noise in (0, 0.03, 0.3)]
    assert fits[0].settings == {}
    assert fits[0].relative_error < 1e-9
    assert fits[1].settings["pull"] < fits[2].settings["pull"] / 10
    assert fits[1].relative_error < 0.025


def test_strengths_are_still_learned_where_the_model_is_true():
    expression, network, truth = planted(noise=0.3, samples=20)
    fit = nca_core.fit(expression, network.drop(columns="weight"), "isnca")
    assert np.abs(correlations(fit.activities, truth)).min() > 0.99


def test_the_units_of_the_data_change_only_those_of_the_activities():
    expression, network = time_course()
    fit, tenth = (nca_core.fit(expression * unit, network, "isnca") for unit in (1, 0.1))
    np.testing.assert_allclose(fit.activities, 10 * tenth.activities, atol=1e-4)


def test_confident_edges_count_for_more():
    """Half of TF1's targets rise and half fall."""
    expression, network = time_course()
    own = network.index[network["source"] == "TF1"]
    network.loc[own[::2], "weight"] *= -1
    for trusted, sign in ((own[1::2], 1), (own[::2], -1)):
        confidence = np.where(network.index.isin(trusted), 3.0, 1.0)
        fit = nca_core.fit(expression, network.assign(confidence=confidence), "isnca")
        assert sign * fit.scores.at["TF1", "t6"] > 1


def test_one_sample_is_not_taken_for_noiseless():
    expression, network = time_course()
    fit = nca_core.fit(expression[["t6"]], network, "isnca")
    assert fit.scores["t6"].idxmax() == "TF1"
    assert fit.relative_error > 0.5


def test_the_prediction_without_a_network_leaves_each_gene_out():
    values = np.random.default_rng(0).normal(size=(12, 4)).cumsum(axis=1)
    ridge = np.mean(np.linalg.svd(values, compute_uv=False) ** 2) * 10
    *_, errors = _errors_without_network(values)
    for gene, sample in np.ndindex(values.shape):
        others = np.delete(values, gene, axis=0)
        design = np.delete(others, sample, axis=1)
        gram = design.T @ design + ridge * np.eye(3)
        predicted = np.delete(values[gene], sample) @ np.linalg.solve(
            gram, design.T @ others[:, sample]
        )
        assert errors[gene, sample] == pytest.approx((values[gene, sample] - predicted) ** 2)


def test_gnca_r_has_a_ridge_where_the_l_curve_has_no_corner():
    expression, network = time_course()
    data = expression + 0.4 * np.random.default_rng(1).normal(size=expression.shape), network
    published, fit = (nca_core.fit(*data, "gnca_r", held_out=on) for on in (False, True))
    assert fit.settings["ridge"] > 0.05 > 1e-3 > published.settings["ridge"]
    assert fit.activities.abs().max(axis=None) < published.activities.abs().max(axis=None)
    assert fit.regulators["determined"].sum() > published.regulators["determined"].sum()
    assert nca_core.fit(*planted()[:2], "gnca_r").settings["ridge"] == 0


@pytest.mark.parametrize(
    "options",
    [{}, {"regularise": False}, {"inner": "fastnca"}, {"update": "simultaneous", "max_iter": 20}],
)
def test_twins_are_marked_and_get_no_score(options, caplog):
    expression, network, _ = planted(noise=0.2)
    network = pd.concat([network, network[network["source"] == "TF1"].assign(source="TWIN")])
    fit = nca_core.fit(expression, network, "isnca", **options)
    lost = ~fit.regulators["determined"]
    assert lost[["TF1", "TWIN"]].all()
    assert not lost.all()
    assert (fit.regulators["note"][lost] != "").all()
    assert "does not determine" in caplog.text
    for scores in (fit.scores, fit.model.apply(expression).scores):
        assert scores.isna().all(axis=1).equals(lost)


def test_a_regulator_that_needs_another_sample_gets_no_score():
    rng, network = np.random.default_rng(0), labelled(TOY_2)
    expression = network * rng.normal(size=TOY_2.shape) @ rng.normal(size=(4, 3))
    assert nca_core.fit(expression, network, "nca").scores[0].isna().tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize(
    "options",
    [
        *({"method": method} for method in [*CLASSICAL, "isnca"]),
        {"method": "nca", "activity_bounds": (-1, None)},
        *({"method": "isnca", "inner": inner} for inner in ("gnca_r", "robnca", "ninca")),
        {"method": "isnca", "regularise": False},
        {"method": "isnca", "update": "simultaneous", "max_iter": 4},
    ],
    ids=str,
)
def test_a_saved_model_gives_the_fitted_data_its_activities(options, tmp_path):
    expression, network, _ = planted(noise=0.8, samples=4 if options["method"] == "isnca" else 9)
    fit = nca_core.fit(expression, network, **options)
    nca_core.save_model(fit.model, tmp_path / "model.npz")
    applied = nca_core.load_model(tmp_path / "model.npz").apply(expression)
    np.testing.assert_allclose(applied.activities, fit.activities, atol=1e-9)
    np.testing.assert_allclose(applied.scores, fit.scores, atol=1e-7)


@pytest.mark.parametrize("seed", range(3))
def test_activities_a_thousandfold_apart_are_all_recovered(seed):
    rng = np.random.default_rng(seed)
    network = labelled(rng.random((300, 30)).argsort(axis=1) < rng.integers(1, 4, (300, 1))) * 1
    truth = pd.DataFrame(
        rng.normal(size=(30, 8)) * np.logspace(0, -3, 30)[:, None], network.columns
    )
    fit = nca_core.fit(network * rng.normal(size=network.shape) @ truth, network, "isnca")
    assert fit.relative_error < 1e-9
    assert np.abs(correlations(fit.activities, truth)).min() > 0.9999


@pytest.mark.slow
def test_smad3_leads_the_tgf_beta_course_whatever_the_seed(real_data, monkeypatch):
    monkeypatch.setenv("NCA_MIRROR", str(real_data / "mirror"))
    ratios = nca_core.read_expression(real_data / "tables/tgfb_time_course/log2_ratios.tsv.gz")
    network = nca_core.load_prior("tfacts_signed")
    for genes in (ratios, ratios[(ratios.abs() > np.log2(1.5)).sum(axis=1) > 2]):
        fit, again = (nca_core.fit(genes, network, "isnca", seed=seed) for seed in (0, 1))
        assert fit.scores.rank(ascending=False, pct=True).loc["SMAD3"].max() <= 0.1
        assert flips(fit.activities, again.activities) <= 0.02
