import numpy as np
import pytest
from networks import planted

import nca_core


def test_contributions_add_up_to_the_least_squares_activity():
    expression, network, _ = planted(noise=0.3)
    fit = nca_core.fit(expression, network, "nca", tol=1e-12)
    drivers = fit.drivers("tf2", "s5")
    activity = fit.activities.at["TF2", "s5"]
    assert drivers["contribution"].sum() == pytest.approx(activity, rel=1e-4)
    assert (drivers["contribution"] * np.sign(activity)).is_monotonic_decreasing
    peaks = fit.drivers().groupby("regulator")["sample"].first()
    assert peaks.to_dict() == fit.scores.abs().idxmax(axis=1).to_dict()


@pytest.mark.parametrize("method", ["anchored", "nca"])
def test_the_data_contradicts_wrong_signs_and_supplies_unknown_ones(method):
    expression, network, _ = planted(samples=30, noise=0.1)
    true_sign = network.set_index(["source", "target"])["weight"].copy()
    network.loc[:4, "weight"] *= -1
    network.loc[5:9, "weight"] = np.nan
    edges = nca_core.fit(expression, network, method).edges.set_index(["source", "target"])
    edges = edges.loc[true_sign.index]
    assert edges["sign"][:10].tolist() == ["contradicted"] * 5 + ["supplied"] * 5
    assert (edges["sign"][10:] == "consistent").all()
    assert (np.sign(edges["strength"]) == true_sign).all()


def test_intervals_and_fdr_follow_from_the_errors_and_p_values():
    from scipy.stats import false_discovery_control

    expression, network, _ = planted(noise=1.0)
    fit = nca_core.fit(expression, network)
    np.testing.assert_allclose(fit.fdr, false_discovery_control(fit.p_values, axis=0), atol=1e-6)
    row = fit.uncertainty.set_index(["regulator", "sample"]).loc[("TF3", "s7")]
    assert row["activity"] == fit.activities.at["TF3", "s7"]
    assert row["lower"] < row["activity"] < row["upper"]
    with pytest.raises(nca_core.InputError, match="Only the anchored"):
        _ = nca_core.fit(expression, network, "nca").uncertainty


def test_starts_agree_only_where_the_fit_is_determined():
    expression, network, _ = planted(noise=0.1)
    assert nca_core.fit(expression, network, "nca").regulators["agreement"].min() > 0.99
    crowded, network, _ = planted(samples=2, noise=0.1)
    assert (
        nca_core.fit(crowded, network, "nca", tol=0, max_iter=1).regulators["agreement"].min()
        < 0.99
    )


def test_the_true_prior_beats_shuffled_ones_and_a_random_prior_does_not():
    expression, network, _ = planted(noise=0.5)
    true = nca_core.validate_prior(expression, network)
    assert true.explained > 0.5 > true.explained_best_shuffle
    assert true.p_value < 1e-3
    unrelated = [
        nca_core.validate_prior(expression, planted(seed)[1]).p_value for seed in range(1, 7)
    ]
    assert np.median(unrelated) > 0.1
