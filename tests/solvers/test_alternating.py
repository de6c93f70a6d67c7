import numpy as np
import pandas as pd
import pytest
from networks import TOY_1, TOY_2, TOY_PARTS, correlations, labelled, planted

import nca_core
from nca_core.io.tables import read_expression
from nca_core.network.pattern import Pattern
from nca_core.network.sources import read_network
from nca_core.solvers.alternating import l_curve_corner
from nca_core.solvers.methods import CLASSICAL
from nca_core.solvers.objective import observe
from nca_core.solvers.solution import Solution


@pytest.mark.parametrize("method", ["nca", "gnca_r", "robnca", "isnca"])
def test_planted_activities_are_recovered_through_missing_values(method):
    expression, network, truth = planted()
    holes = np.random.default_rng(0).random(expression.shape) < 0.1
    fit = nca_core.fit(expression.mask(holes), network, method)
    assert fit.relative_error < 1e-6
    assert correlations(fit.activities, truth).min() > 0.99999


def test_bounds_hold_in_the_result():
    expression, network, _ = planted(noise=0.3)
    free = nca_core.fit(expression, network, "nca")
    fit = nca_core.fit(
        expression, network, "nca", strength_bounds=(-1, 1), activity_bounds=(-1, None)
    )
    assert free.activities.min(axis=None) < -1.5
    assert fit.activities.min(axis=None) >= -1
    assert fit.strengths["strength"].abs().max() <= 1
    assert free.relative_error < fit.relative_error < 0.6


def test_fixed_zeros_hold_for_the_named_regulator_and_sample():
    expression, network, _ = planted(noise=0.3)
    zeros = [("tf2", "s10"), ("TF5", "s1")]
    for options in (
        {"method": "gnca_r", "fixed_zeros": zeros},
        {"method": "isnca", "inner": "gnca_r", "inner_options": {"fixed_zeros": zeros}},
    ):
        activities = nca_core.fit(expression, network, **options).activities
        assert activities.at["TF2", "s10"] == activities.at["TF5", "s1"] == 0
        assert (activities == 0).to_numpy().sum() == 2


def test_the_ridge_shrinks_and_no_rescaling_escapes_it():
    expression, network, _ = planted(noise=0.3)
    plain = nca_core.fit(expression, network, "gnca_r", ridge=0).activities
    shrunk = nca_core.fit(expression, network, "gnca_r", ridge=1).activities
    assert np.linalg.norm(shrunk) / np.linalg.norm(plain) == pytest.approx(0.5, abs=0.05)


def test_the_l_curve_regularises_only_an_ill_conditioned_fit():
    expression, network, _ = planted(noise=0.3)
    assert nca_core.fit(expression, network, "gnca_r", held_out=False).settings["ridge"] == 0

    # Two nearly proportional columns of strengths: least squares gives them large opposite values.
    rng = np.random.default_rng(0)
    strengths = np.column_stack([np.ones(50), 1 + 1e-3 * rng.normal(size=50)])
    values = strengths @ rng.normal(size=(2, 10)) + 0.3 * rng.normal(size=(50, 10))
    activities, squares = np.linalg.lstsq(strengths, values)[:2]
    pattern = Pattern.from_matrix(strengths)
    plain = Solution(strengths.ravel(), activities, np.array([squares.sum()]))
    weak, strong = np.linalg.eigvalsh(strengths.T @ strengths / 50)
    assert weak < l_curve_corner(observe(values, pattern), pattern, plain) < strong / 10


@pytest.mark.parametrize("scale", [1e-3, 1.0, 1e3])
def test_robnca_flags_an_outlying_sample_at_any_scale(scale):
    expression, network, _ = planted(noise=0.1)
    expression["s4"] += np.random.default_rng(0).normal(0, 5, len(expression))
    assert nca_core.fit(expression * scale, network, "robnca", ratios=True).outliers == ["s4"]


def toy_fit(matrix, n_samples, seed):
    rng, network = np.random.default_rng(seed), labelled(matrix)
    strengths = network * rng.normal(size=matrix.shape)
    expression = strengths @ rng.normal(size=(matrix.shape[1], n_samples))
    return nca_core.fit(expression, network, "isnca", parts=TOY_PARTS[matrix.shape[1]])


@pytest.mark.parametrize("matrix", [TOY_1, TOY_2])
def test_isnca_solves_every_toy_instance(matrix):
    assert max(toy_fit(matrix, 3, seed).relative_error for seed in range(100)) < 1e-9


def test_tf4_needs_four_samples():
    assert toy_fit(TOY_2, 3, 0).regulators["identifiable"].tolist() == [True, True, True, False]
    assert toy_fit(TOY_2, 4, 0).regulators["identifiable"].all()


@pytest.mark.parametrize("inner", CLASSICAL)
def test_isnca_keeps_every_regulator_and_never_rises(inner):
    expression, network, _ = planted(regulators=9, samples=4, noise=0.2)
    twin = network[network["source"] == "TF1"].assign(source="TWIN")
    fit = nca_core.fit(expression, pd.concat([network, twin]), "isnca", inner=inner, restarts=2)
    assert len(fit.activities) == 10
    assert fit.regulators["subnetwork"].nunique() > 1
    assert (np.diff(fit.history) <= 1e-12 * fit.history[0]).all()
    assert fit.relative_error < 0.2


@pytest.mark.slow
def test_real_data_reach_their_known_minima(real_data):
    kao, mirror = real_data / "tables/ecoli_kao2004", real_data / "mirror"
    for expression, network, error in (
        (kao / "expression.tsv", kao / "connectivity.tsv", 0.355),
        (mirror / "subnet1_data.tsv", mirror / "subnet1_top.tsv", 0.7825),
    ):
        fit = nca_core.fit(read_expression(expression), read_network(network), "nca")
        assert fit.relative_error <= error
