"""The test of a single sample."""

import anndata
import numpy as np
import pandas as pd
import pytest
from networks import planted
from pandas.testing import assert_frame_equal
from scipy import sparse

import nca_core


def uneven_network(rng, genes):
    """300 regulators with 1 to 200 targets."""
    sizes = np.geomspace(1, 200, 300).astype(int)
    targets = np.concatenate([rng.choice(genes, size, replace=False) for size in sizes])
    sources = np.repeat([f"R{number}" for number in range(300)], sizes)
    signs = rng.choice([-1.0, 1.0], len(targets), p=[0.2, 0.8])
    return pd.DataFrame({"source": sources, "target": targets, "weight": signs})


DRAWS = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "long tails": lambda rng, shape: rng.standard_t(2, shape),
    "skewed": lambda rng, shape: rng.lognormal(size=shape) - 1,
    "signs": lambda rng, shape: rng.choice([-1.0, 0, 1], shape, p=[0.01, 0.98, 0.01]),
    "gaps": lambda rng, shape: np.where(rng.random(shape) < 0.3, np.nan, rng.standard_t(3, shape)),
}


def noise(kind, samples):
    rng, genes = np.random.default_rng(0), [f"G{number}" for number in range(3000)]
    values = pd.DataFrame(DRAWS[kind](rng, (len(genes), samples)), genes).add_prefix("s")
    return values, uneven_network(rng, genes)


@pytest.mark.parametrize("kind", DRAWS)
def test_few_samples_of_noise_have_a_call_or_a_lead(kind):
    fit = nca_core.fit(*noise(kind, 400), ratios=True)
    called = (fit.fdr < 0.05).any()
    assert called.mean() < 0.075
    assert set(fit.leads["sample"]) == set(called.index[called])
    assert 0.03 < (fit.p_values < 0.05).to_numpy().mean() < 0.06


def test_regulators_that_all_scatter_more_are_called_less():
    values, network = noise("normal", 40)
    edges = network.pivot(index="target", columns="source", values="weight")
    shifts = (
        np.random.default_rng(1).normal(size=(300, 40)) / np.sqrt(edges.count()).values[:, None]
    )
    values += 2 * edges.reindex(values.index).fillna(0).to_numpy() @ shifts
    fit = nca_core.fit(values["s0"], network)
    # The scatter alone would put a third of them below 0.05.
    assert (fit.model.apply(values).p_values < 0.05).to_numpy().mean() < 0.2


@pytest.mark.parametrize("samples", [1, 30])
def test_a_few_regulators_may_all_be_called(samples):
    expression, network, truth = planted(8, genes=600, samples=samples, noise=0.3)
    p_values = nca_core.fit(expression, network).p_values
    assert (p_values.to_numpy()[truth.abs() > 0.7] < 0.01).all()


def test_a_regulator_or_a_sample_without_information_has_no_evidence():
    values, network = noise("normal", 3)
    values.loc[network.loc[network["source"] == "R200", "target"], "s0"] = np.nan
    values["s1"] = 0.0
    values.iloc[1:, 2] = np.nan
    fit = nca_core.fit(values, network, ratios=True)
    assert fit.p_values.at["R200", "s0"] == 1 and fit.p_values["s0"].min() < 0.05
    assert (fit.fdr[["s1", "s2"]] == 1).all(axis=None)


def test_a_sample_is_tested_alike_in_any_company_and_by_a_saved_model(tmp_path):
    values, network = noise("long tails", 20)
    values.iloc[::3, 5] = np.nan
    for name, sample in (("R290", "s5"), ("R250", "s17")):
        edges = network[network["source"] == name].set_index("target")["weight"]
        values.loc[edges.index, sample] += 4 * edges
    fit = nca_core.fit(values, network, ratios=True)
    assert {("s5", "R290"), ("s17", "R250")} <= set(map(tuple, fit.leads.to_numpy()[:, :2]))
    nca_core.save_model(fit.model, tmp_path / "model.npz")
    model = nca_core.load_model(tmp_path / "model.npz")
    assert_frame_equal(model.apply(values[::-1]).leads, fit.leads)
    assert_frame_equal(model.apply(values[["s17"]]).fdr, fit.fdr[["s17"]])
    assert_frame_equal(model.apply(values[["s5"]].dropna()).fdr, fit.fdr[["s5"]])


def test_sparse_values_are_tested_as_dense_ones():
    values, network = noise("signs", 20)
    data = anndata.AnnData(sparse.csr_matrix(values.T), values.T[[]], values[[]])
    found, expected = (nca_core.fit(v, network, ratios=True).p_values for v in (data, values))
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_editing_the_table_afterwards_changes_no_p_value():
    values, network = noise("normal", 2)
    expected = nca_core.fit(values, network).p_values
    fit = nca_core.fit(values, network)
    applied = fit.model.apply(values)
    values.iloc[:, :] = values.to_numpy()[::-1].copy()
    assert_frame_equal(fit.p_values, expected)
    assert_frame_equal(applied.p_values, expected)
