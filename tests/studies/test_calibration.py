import numpy as np
import pandas as pd
import pytest

from nca_core.io.tables import read_expression
from nca_core.network.sources import read_network
from nca_core.studies.calibration import (
    calibrate,
    large_regulons,
    planted_coverage,
    shuffled_positives,
    simulate,
)


@pytest.fixture(scope="module")
def network():
    """A random prior of 60 regulators with 40 of 800 targets each."""
    rng = np.random.default_rng(0)
    edges = [(f"R{r}", f"g{g}") for r in range(60) for g in rng.choice(800, 40, replace=False)]
    table = pd.DataFrame(edges, columns=["source", "target"])
    return table.assign(weight=rng.choice([-1.0, 1, 1, 1], len(table)))


def test_the_simulation_has_the_stated_faults(network):
    prior = large_regulons(network, 5)
    case = simulate(prior, 400, np.random.default_rng(1), withheld=0.5, inactive=0.25)
    given, true = case.network["weight"], prior.edges()["weight"]
    assert given.isna().mean() == pytest.approx(0.5, abs=0.04)
    assert (given == -true)[given.notna()].mean() == pytest.approx(0.1, abs=0.03)
    assert (~case.activities.any(axis=1)).sum() == 15
    signal = 0.75 * 0.8 * np.exp(0.5) * len(network) / len(case.expression)
    assert case.expression.to_numpy().var() == pytest.approx(1 + signal, rel=0.06)


def assert_calibrated(table):
    signed = table[table["signs_withheld"] == 0]
    assert signed["coverage"].between(0.92, 0.98).all()
    assert (table["false_positives"] < 0.08).all()
    assert (table["unexplained"] < table["unexplained_ulm"]).all()
    assert (table["power"] > table["power_ulm"]).all()
    return (signed["unexplained"] / signed["unexplained_ulm"]).tolist()


@pytest.mark.slow
def test_calibration_on_a_random_prior(network):
    pytest.importorskip("decoupler")
    assert_calibrated(calibrate(network, [30], replicates=2, least_targets=5, seed=1))


@pytest.mark.slow
def test_calibration_on_collectri(real_data):
    pytest.importorskip("decoupler")
    collectri = read_network(real_data / "mirror" / "collectri_with_references.csv")
    few, many = assert_calibrated(calibrate(collectri, [8, 100], 1, least_targets=5, seed=1))
    assert few <= 0.5 and many <= 0.25


@pytest.mark.slow
@pytest.mark.parametrize("signed", [True, False])
@pytest.mark.parametrize("name", ["yeast_tfko", "ecoli_precise"])
def test_shuffled_genes_give_5_percent(real_data, name, signed):
    folder = real_data / "tables" / "perturbations" / name
    network = read_network(folder / "network.tsv.gz")
    network = network if signed else network.drop(columns="weight")
    rates = shuffled_positives(read_expression(folder / "expression.tsv.gz"), network, seed=1)
    assert 0.03 < rates.loc[0, "below_0.05"] < 0.07


def test_a_small_network_gains_no_false_positives_from_strong_shared_responses(real_data):
    folder = real_data / "tables" / "ecoli_kao2004"
    network = read_network(folder / "connectivity.tsv")
    rates = shuffled_positives(read_expression(folder / "expression.tsv"), network, seed=1)
    assert 0.03 < rates.loc[0, "below_0.05"] < 0.07


@pytest.mark.slow
def test_an_activity_planted_on_the_noise_of_replicates_is_covered(real_data):
    arrays = read_expression(real_data / "tables/tgfb_time_course/expression_log10.tsv.gz")
    noise = arrays.diff(axis=1).iloc[:, [1, 4, 9, 12, 15, 18, 21, 24]] * np.log2(10)
    found = planted_coverage(noise, read_network(real_data / "mirror" / "collectri.csv"), seed=1)
    assert found.loc[0, ["covered", "zero_covered"]].between(0.92, 0.98).all()
