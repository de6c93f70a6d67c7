import numpy as np
import pandas as pd
import pytest
from networks import correlations, planted

import nca_core
from nca_core import InputError
from nca_core.solvers.methods import CLASSICAL, METHODS


def with_edges(network, *edges):
    return pd.concat([network, pd.DataFrame(edges, columns=network.columns)], ignore_index=True)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_gives_oriented_activities_and_unit_strengths(method):
    expression, network, truth = planted(noise=0.05)
    fit = nca_core.fit(expression, network, method)
    assert correlations(fit.activities, truth).min() > 0.99
    assert fit.regulators[["identifiable", "oriented"]].all(axis=None)
    squares = (fit.strengths["strength"] ** 2).groupby(fit.strengths["source"]).mean()
    np.testing.assert_allclose(squares, 1)
    matrix = fit.strengths.pivot(index="target", columns="source", values="strength").fillna(0)
    residual = expression - matrix @ fit.activities
    expected = np.linalg.norm(residual) / np.linalg.norm(expression)
    assert fit.relative_error == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("method", ["anchored", "nca", "isnca", "fastnca"])
def test_order_letter_case_and_form_of_the_input_do_not_matter(method):
    expression, network, _ = planted(noise=0.5)
    clean = nca_core.fit(expression, network, method).activities
    shuffled = expression.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=1)
    matrix = network.pivot(index="target", columns="source", values="weight").fillna(0)
    for data, prior in (
        (shuffled, network.sample(frac=1, random_state=2)),
        (expression.rename(index=lambda gene: f" {gene.lower()}"), matrix),
    ):
        again = nca_core.fit(data, prior, method).activities[clean.columns]
        pd.testing.assert_frame_equal(again, clean, atol=1e-4)


@pytest.mark.parametrize("method", ["anchored", "nca", "gnca_r", "robnca", "isnca"])
def test_tol_zero_runs_exactly_max_iter(method):
    expression, network, _ = planted(noise=0.3)
    fit = nca_core.fit(expression, network, method, tol=0, max_iter=37, restarts=1)
    assert len(fit.history) == 37


def test_every_regulator_of_the_input_is_accounted_for():
    expression, network, _ = planted(noise=0.1)
    network.loc[network["source"] == "TF3", "weight"] = np.nan
    extra = [("LOST", "nowhere", 1), ("G1", "G1", 1), ("TWIN1", "G2", 1), ("TWIN2", "G2", 1)]
    fit = nca_core.fit(expression, with_edges(network, *extra))
    table = fit.regulators
    assert table.loc["LOST", "note"] == "not fitted: no measured target"
    assert "own transcript" in table.loc["G1", "note"]
    assert "identical targets to TWIN2" in table.loc["TWIN1", "note"]
    assert table.loc["TWIN1", "group"] == "TWIN1, TWIN2"
    assert not table.loc["TWIN1", "identifiable"]
    assert table.index[table["fitted"] & ~table["oriented"]].tolist() == ["TF3"]
    assert table.index[table["fitted"]].tolist() == fit.activities.index.tolist()


def test_a_self_edge_is_no_evidence():
    expression, network, _ = planted(noise=0.3)
    expression.loc["TF1"] = np.linspace(-3, 3, 12)
    without = nca_core.fit(expression, network).scores
    looped = nca_core.fit(expression, with_edges(network, ("TF1", "tf1", 1))).scores
    pd.testing.assert_frame_equal(looped, without)


@pytest.mark.parametrize("method", CLASSICAL)
def test_an_incompliant_network_is_refused_with_the_ways_out_or_pruned(method):
    expression, network, _ = planted(noise=0.1)
    inside = network[network["source"] == "TF1"].head(2).assign(source="SUB")
    network = pd.concat([network, inside])
    with pytest.raises(InputError, match=r"(?s)criterion 2.*TF1.*isnca.*prune"):
        nca_core.fit(expression, network, method)
    table = nca_core.fit(expression, network, method, prune=True).regulators
    assert table.loc["SUB", "note"] == "not fitted: pruned to meet the NCA criteria"
    assert table["fitted"].sum() == 6


def test_an_activity_without_any_measured_target_is_missing_not_zero():
    expression, network, _ = planted(noise=0.1)
    expression.loc[network.loc[network["source"] == "TF2", "target"], "s3"] = np.nan
    activities = nca_core.fit(expression, network, "nca").activities
    assert np.isnan(activities.at["TF2", "s3"])
    assert activities.isna().to_numpy().sum() == 1


def test_repeated_samples_add_no_identifiability():
    expression, network, _ = planted(samples=2)
    repeated = pd.concat([expression.add_suffix(f"_{copy}") for copy in range(5)], axis=1)
    table = nca_core.fit(repeated, network, "nca").regulators
    assert table["note"].str.contains("activities of rank 2").all()


def test_repeated_genes_are_averaged_and_dates_are_named():
    expression, network, _ = planted(noise=0.3)
    doubled = pd.concat([expression + 1, expression - 1, expression[:1].rename({"G1": "1-Mar"})])
    fit = nca_core.fit(doubled, network, "nca")
    pd.testing.assert_frame_equal(
        fit.activities, nca_core.fit(expression, network, "nca").activities
    )
    assert "dates: 1-Mar" in fit.notes[0]
    assert "averaged" in fit.notes[1]


@pytest.mark.parametrize("method", ["anchored", "nca"])
def test_labels_of_other_types_give_the_same_activities(method):
    expression, network, _ = planted(noise=0.3)
    clean = nca_core.fit(expression, network, method).activities
    odd = expression.set_axis(np.arange(1.0, 121))
    odd.columns = pd.MultiIndex.from_product([["a", "b"], range(6)])
    numbered = network.assign(target=network["target"].str[1:].astype(int))
    fit = nca_core.fit(odd, numbered.rename(columns={"weight": "mor"}), method)
    np.testing.assert_allclose(fit.activities, clean, atol=1e-3)
    assert fit.activities.columns.equals(odd.columns)


def test_a_series_is_one_sample():
    expression, network, _ = planted(noise=0.3)
    pd.testing.assert_frame_equal(
        nca_core.fit(expression["s1"], network).scores,
        nca_core.fit(expression[["s1"]], network).scores,
    )


def test_unlabelled_matrices_have_no_self_edges():
    expression, network, _ = planted(noise=0.3)
    matrix = network.pivot(index="target", columns="source", values="weight").loc[expression.index]
    fit = nca_core.fit(pd.DataFrame(expression.to_numpy()), pd.DataFrame(matrix.to_numpy()))
    assert len(fit.strengths) == len(network)


def test_levels_are_refused_unless_they_are_replicates_or_called_ratios():
    expression, network, _ = planted(noise=0.2)
    levels = expression.add(np.linspace(4, 16, len(expression)), axis=0)
    sheet = pd.DataFrame({"sample": levels.columns, "condition": list("AB") * 6})
    with pytest.raises(InputError, match="ratios=True"):
        nca_core.fit(levels, network)
    assert nca_core.fit(levels, network, ratios=True).activities.shape == (6, 12)
    assert len(nca_core.fit(levels, network, samples=sheet, control="A").contrasts) == 6


def swap(network):
    return network.rename(columns={"source": "target", "target": "source"})


def with_regulator_rows(expression):
    return pd.concat([expression, expression[:6].rename(index=lambda g: g.replace("G", "TF"))])


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda e, n: (e.T, n), "transposed"),
        (lambda e, n: (e, swap(n)), "swapped"),
        (lambda e, n: (with_regulator_rows(e), swap(n)), "swapped"),
        (lambda e, n: (e.rename(index=lambda g: f"ENS{g}"), n), "Only 0 of.*another species"),
        (lambda e, n: (e.reset_index(), n), "only numbers"),
        (lambda e, n: (e.mask(e > 2, -np.inf), n), "infinite"),
        (lambda e, n: (1000 * 2**e, n), "intensities"),
        (lambda e, n: (e.assign(s2=np.nan), n), "no values: s2"),
        (lambda e, n: (e.rename(columns={"s2": "s1"}), n), "repeat: s1"),
        (lambda e, n: (e[:0], n), "0 genes"),
        (lambda e, n: (e.to_numpy(), n), "DataFrame"),
    ],
)
def test_bad_input_names_its_cause(spoil, cause):
    with pytest.raises(InputError, match=cause):
        nca_core.fit(*spoil(*planted()[:2]))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "robcna"}, "mean 'robnca'"),
        ({"method": "nca", "maxiter": 3}, "mean 'max_iter'"),
        ({"method": "nca", "restarts": 0}, "restarts: .* greater than 0"),
        ({"method": "nca", "strength_bounds": (1, 0)}, "rising order"),
        ({"method": "isnca", "inner": "anchored"}, "classical"),
        ({"method": "isnca", "parts": [["TF1"]]}, "none of the parts: TF2"),
        ({"method": "isnca", "parts": [["TF9"]]}, "lacks: TF9"),
        ({"method": "gnca_r", "fixed_zeros": [("TF1", "s99")]}, "s99"),
        ({"max_iter": -1}, "max_iter: .* greater than 0"),
    ],
)
def test_bad_options_name_their_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        nca_core.fit(*planted()[:2], **options)
