import numpy as np
import pandas as pd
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


def test_the_long_table_has_the_numbers_of_the_matrices():
    expression, network, _ = planted(noise=1.0)
    fit = nca_core.fit(expression, network)
    row = fit.uncertainty.set_index(["regulator", "sample"]).loc[("TF3", "s7")]
    assert row["activity"] == fit.activities.at["TF3", "s7"]
    assert row["p_value"] == fit.p_values.at["TF3", "s7"] <= row["fdr"] == fit.fdr.at["TF3", "s7"]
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
    assert true.check().ok
    assert not nca_core.validate_prior(expression, planted(1)[1]).check().ok


def test_a_prior_without_signs_is_validated_although_half_of_its_edges_repress():
    expression, network, _ = planted(noise=0.5)
    assert nca_core.validate_prior(expression, network.drop(columns="weight")).check().ok


def test_drivers_carry_the_evidence_and_add_up_to_an_activity_that_rests_on_the_prior():
    expression, network, _ = planted(genes=3000, samples=1, noise=1)
    network = network.assign(confidence=network.index % 3 + 1, evidence=network["target"] + " seen")
    fit = nca_core.fit(expression.iloc[::-1] - expression.mean(), network)
    drivers = fit.drivers("TF2")
    assert drivers["contribution"].sum() == pytest.approx(fit.activities.iat[1, 0], rel=0.01)
    given = drivers.merge(network.query("source == 'TF2'"), on="target")
    assert given["evidence_x"].equals(given["evidence_y"])
    assert (given["confidence_x"] == given["confidence_y"]).all()
    leading = fit.drivers(most=3).query("regulator == 'TF2'")
    assert leading["target"].tolist() == drivers["target"][:3].tolist()
    assert set(fit.edges["sign"]) == {"undecided"}


def test_overlaps_and_groups_name_the_regulators_that_share_targets():
    expression, network, _ = planted(samples=1, noise=1)
    own = network.query("source == 'TF1'")
    twins = [own.assign(source="twin", weight=1.0), own[:1].assign(source="slight")]
    fit = nca_core.fit(expression, pd.concat([network, own.assign(source="copy"), *twins]))
    first = fit.overlaps.query("regulator == 'TF1'").iloc[0]
    assert (first["other"], first["shared"]) == ("copy", len(own))
    assert first["similarity"] == pytest.approx(1)
    assert fit.regulators["group"][["TF1", "slight"]].tolist() == ["copy, TF1, twin", ""]
