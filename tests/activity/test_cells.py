"""Single cells, simulated: from counts to contrasts, markers and each cell's activities."""

from dataclasses import replace

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import nca_core
from nca_core import InputError
from nca_core.expression.counts import cell_levels, common_depth
from nca_core.expression.options import Normalisation, StudyOptions
from nca_core.expression.pseudobulk import sum_cells
from nca_core.expression.steps import Steps
from nca_core.expression.sum_levels import sum_levels
from nca_core.io.cells import open_cells
from nca_core.io.results import read_records

GENES = [f"G{number}" for number in range(600)]
NETWORK = pd.DataFrame({"source": [f"TF{n // 20}" for n in range(400)], "target": GENES[:400]})
NETWORK["weight"] = 1
COLUMNS = {"sample": "library", "type": "kind", "condition": "state", "control": "rest"}


def simulated(effect=3.0, depths=(2000, 2000), seed=0):
    """3 donors x 2 states x 2 kinds. TF0 marks kind B, and TF1 responds in kind A alone."""
    rng = np.random.default_rng(seed)
    levels = {"donor": ["d1", "d2", "d3"], "state": ["rest", "stim"], "kind": ["A", "B"]}
    obs = pd.MultiIndex.from_product(levels.values(), names=levels).repeat(25).to_frame(index=False)
    obs["library"] = obs["donor"] + "_" + obs["state"]
    rates = rng.lognormal(0, 1.3, 600) * rng.gamma(5, size=(len(obs), 600))
    rates[obs["kind"] == "B", :20] *= effect
    rates[(obs["kind"] == "A") & (obs["state"] == "stim"), 20:40] *= effect
    rates *= (np.where(obs["state"] == "rest", *depths) / rates.sum(axis=1))[:, None]
    counts = sparse.csr_matrix(rng.poisson(rates), dtype=np.float32)
    obsm = {"X_umap": rng.normal(size=(len(obs), 2))}
    return anndata.AnnData(counts, obs.rename(index=str), pd.DataFrame(index=GENES), obsm=obsm)


def logged(counts):
    return (sparse.diags(1e4 / counts.sum(axis=1).A1) @ counts).log1p().astype(np.float32)


def calls(table):
    called = table[(table["fdr"] < 0.01) & (table["score"] > 0)]
    return set(zip(called["cell_type"], called["regulator"], strict=True))


def test_planted_regulators_are_found_in_their_types():
    data = simulated()
    result = nca_core.fit_cells(data, NETWORK, **COLUMNS)
    assert calls(result.contrasts) == {("A", "TF1")}
    assert result.markers.groupby("cell_type")["regulator"].first()["B"] == "TF0"
    means = result.activities()["TF1"].groupby([data.obs["kind"], data.obs["state"]]).mean()
    assert means["A", "stim"] - means.drop(("A", "stim")).max() > 0.5


@pytest.mark.parametrize("seed", range(3))
def test_depth_alone_gives_no_call_and_moves_no_activity(seed):
    data = simulated(effect=1, depths=(500, 1500), seed=seed)
    result = nca_core.fit_cells(data, NETWORK, **COLUMNS)
    assert result.contrasts["fdr"].min() > 0.05
    depths = pd.Series(data.X.sum(axis=1).A1, data.obs_names)
    for activities in (result.activities(), nca_core.fit(data, NETWORK).activities.T):
        assert activities.corrwith(depths).abs().median() < 0.1
        assert activities.mean().abs().max() < 1e-4


@pytest.mark.parametrize(("method", "trust"), [("anchored", 0), ("anchored", 0.5), ("nca", None)])
def test_cells_get_the_activities_that_the_model_gives_any_sample(method, trust):
    data = simulated()
    result = nca_core.fit_cells(data, NETWORK, method, **COLUMNS, min_cells=1)
    model = result.fit.model
    if trust is not None:
        parameters = replace(model.parameters, trust=trust, penalties=np.ones(20))
        model = result.fit.model = replace(model, parameters=parameters)
    depth = common_depth(data.X.sum(axis=1).A1)
    levels = pd.DataFrame(cell_levels(sparse.csr_array(data.X), depth).toarray(), None, GENES)
    expected = model.apply((levels - levels.mean()).T, ratios=True).activities.T
    np.testing.assert_allclose(result.activities(), expected, atol=1e-4)


def test_rare_genes_are_no_lower_in_small_sums():
    rng = np.random.default_rng(0)
    means = np.repeat([10, 1000], 2000)
    sums = pd.DataFrame(rng.poisson(np.outer(means, [0.3, 0.3, 3, 3])))
    rare = sum_levels(sums, Normalisation())[0].loc[:1999].mean()
    assert np.ptp(rare) < 0.06
    plain = np.log2(sums / [0.3, 0.3, 3, 3] + 1).loc[:1999].mean()
    assert np.ptp(plain) > 0.2


@pytest.mark.parametrize("depth", [64, 100, 1000])
def test_the_expected_level_is_the_same_at_any_depth(depth):
    counts = np.arange(depth + 1)
    rows = sparse.csr_array(np.column_stack([counts, depth - counts]), dtype=np.float32)
    levels = cell_levels(rows, 64.0).toarray()[:, 0]
    for share in (0.001, 0.03, 0.4):
        expected = 2 * sum(1 - np.exp(-share * size) for size in (64, 16, 4))
        assert stats.binom.pmf(counts, depth, share) @ levels == pytest.approx(expected, rel=0.01)


def in_layer(data):
    data.layers["counts"], data.X = data.X, logged(data.X)
    return data


def in_raw(data):
    data.X = logged(data.X)
    data.raw = data
    data = data[:, ::10].copy()
    data.X = stats.zscore(data.X.toarray() + np.eye(*data.shape))
    return data


def under_ids(data):
    data.var = pd.DataFrame({"feature_name": GENES}, [f"ENSG{n:011}" for n in range(600)])
    return data


def stored_as(convert):
    return lambda data: anndata.AnnData(convert(data.X), data.obs, data.var)


SAVED = [in_layer, in_raw, under_ids, lambda data: data[::-1, ::-1].copy()]
SAVED += map(stored_as, [sparse.csc_matrix, lambda x: x.toarray().astype(int), logged])


@pytest.mark.slow
@pytest.mark.parametrize("change", SAVED)
def test_the_usual_ways_to_save_cells_give_one_result(change, tmp_path, monkeypatch):
    clean = nca_core.fit_cells(simulated(), NETWORK, **COLUMNS)
    expected, fitted = clean.activities(), nca_core.fit(simulated(), NETWORK).activities
    monkeypatch.setattr("nca_core.io.h5ad.CHUNK_CELLS", 77)
    (data := change(simulated())).write_h5ad(tmp_path / "cells.h5ad", compression="gzip")
    result = nca_core.fit_cells(tmp_path / "cells.h5ad", NETWORK, **COLUMNS)
    pd.testing.assert_frame_equal(result.contrasts, clean.contrasts, atol=1e-6)
    np.testing.assert_allclose(result.activities().loc[expected.index], expected, atol=1e-4)
    found = nca_core.fit(data, NETWORK).activities
    np.testing.assert_allclose(found[fitted.columns], fitted, atol=1e-3)


def test_sums_are_those_of_a_plain_table_and_small_ones_are_listed():
    data = simulated()[20:].copy()
    data.obs.loc[data.obs_names[-3:], "kind"] = np.nan
    with open_cells(data) as cells:
        steps = Steps(0)
        summed = sum_cells(
            cells, StudyOptions(cells={"sample": "library", "type": "kind"}), False, steps
        )
    expected = data.to_df().groupby(data.obs["kind"] + ": " + data.obs["library"]).sum().T
    pd.testing.assert_frame_equal(summed.totals, expected.drop(columns="A: d1_rest").astype(float))
    warnings = " ".join(check.text for check in steps.checks if not check.ok)
    assert "3 cells have no kind" in warnings and "A: d1_rest (5)" in warnings


def test_a_donor_with_both_conditions_is_split_and_paired():
    data = simulated()
    expected = nca_core.fit_cells(data, NETWORK, **COLUMNS, adjust="donor").contrasts
    data.obs = data.obs.drop(columns="library").rename(columns={"donor": "ind"})
    found = nca_core.fit_cells(data, NETWORK, **COLUMNS | {"sample": "ind"}).contrasts
    pd.testing.assert_frame_equal(found, expected)


def test_a_batch_that_is_the_condition_is_named_and_not_adjusted_for(caplog):
    data = simulated()
    data.obs["batch"] = data.obs["state"].map({"rest": 0, "stim": 1})
    assert calls(nca_core.fit_cells(data, NETWORK, **COLUMNS).contrasts) == {("A", "TF1")}
    assert "a 'batch' of its own" in caplog.text
    with pytest.raises(InputError, match="confounded"):
        nca_core.fit_cells(data, NETWORK, **COLUMNS, adjust="batch")


def test_dense_log_levels_are_relative_to_their_average():
    rng = np.random.default_rng(0)
    levels = rng.normal(8, 2, 600) + 4 * (np.arange(600) < 20) + rng.normal(0, 0.3, (8, 600))
    data = anndata.AnnData(levels, var=pd.DataFrame(index=GENES))
    assert nca_core.fit(data, NETWORK).activities.abs().max(axis=None) < 0.4
    data.X = 2**levels
    with pytest.raises(InputError, match="not look like log ratios"):
        nca_core.fit(data, NETWORK)


def test_cells_are_never_replicates():
    result = nca_core.fit_cells(simulated(), NETWORK, **COLUMNS | {"sample": None})
    assert result.contrasts[["p_value", "fdr"]].isna().all(axis=None)
    assert result.contrasts["regulator"].iloc[0] == "TF1"


def test_a_type_without_its_control_is_skipped_by_name(caplog):
    data = simulated()
    data = data[(data.obs["kind"] == "A") | (data.obs["state"] == "stim")]
    result = nca_core.fit_cells(data, NETWORK, **COLUMNS)
    assert set(result.contrasts["cell_type"]) == {"A"} and "not compared in B" in caplog.text
    assert set(result.markers["cell_type"]) == {"A", "B"}


def test_an_empty_droplet_gets_no_activities():
    data = simulated()
    data.X = sparse.diags(np.arange(data.n_obs) > 0, dtype=np.float32) @ data.X
    missing = nca_core.fit_cells(data, NETWORK, type="kind").activities().isna()
    assert missing.iloc[0].all() and not missing.iloc[1:].any(axis=None)


def test_bad_cells_are_refused(tmp_path):
    data, path = simulated(), tmp_path / "cells.h5ad"
    data.obs["barcode"] = data.obs_names
    for wrong, message in [({"type": "kinds"}, "mean 'kind'"), ({"sample": "barcode"}, "10 cells")]:
        with pytest.raises(InputError, match=message):
            nca_core.fit_cells(data, NETWORK, **COLUMNS | wrong)
    data.write_h5ad(path)
    with pytest.raises(InputError, match="replace the input"):
        nca_core.fit_cells(path, NETWORK, **COLUMNS).write_h5ad(path)
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InputError, match=r"cells\.h5ad is not a readable"):
        nca_core.fit_cells(path, NETWORK, **COLUMNS)
    data.X = stats.zscore(data.X.toarray(), axis=1)
    with pytest.raises(InputError, match="no counts"):
        nca_core.fit_cells(data, NETWORK, **COLUMNS)


@pytest.mark.slow
def test_the_workflow_gives_the_librarys_numbers(tmp_path, run_workflow):
    data = under_ids(simulated())
    data.write_h5ad(tmp_path / "cells.h5ad")
    stored_as(logged)(data).write_h5ad(tmp_path / "plain.h5ad")
    NETWORK.to_csv(tmp_path / "network.csv", index=False)
    cells = {"sample": "library", "type": "kind"}
    design = {"samples": {"condition": "state"}, "control": "rest"}
    datasets = {
        "states": {"table": "cells.h5ad", "cells": cells | {"jobs": 2}} | design,
        "kinds": {"table": "plain.h5ad", "cells": cells},
    }
    run_workflow({"datasets": datasets, "priors": {"p": {"table": "network.csv"}}})
    for name, columns in {"kinds": cells, "states": COLUMNS}.items():
        folder = tmp_path / "results" / "analysis" / name / "p" / "anchored"
        expected = nca_core.fit_cells(data, NETWORK, **columns)
        written = anndata.read_h5ad(folder / "activities.h5ad")
        np.testing.assert_allclose(written.X, expected.activities(), atol=1e-4)
        markers = read_records(folder / "markers.tsv")
        np.testing.assert_allclose(markers["score"], expected.markers["score"], atol=1e-3)
    contrasts = read_records(folder / "contrasts.tsv")
    np.testing.assert_allclose(contrasts["score"], expected.contrasts["score"], atol=1e-3)
    pd.testing.assert_frame_equal(written.obs, data.obs)
    np.testing.assert_array_equal(written.obsm["X_umap"], data.obsm["X_umap"])


@pytest.mark.slow
def test_interferon_in_blood_cells(real_data):
    path = real_data / "studies" / "interferon_cells" / "cells.h5ad"
    network = nca_core.read_network(real_data / "mirror" / "collectri_with_references.csv")
    columns = {"sample": "sample_id", "type": "cluster_id", "condition": "group_id"}
    first = nca_core.fit_cells(path, network, **columns).contrasts.groupby("cell_type").head(6)
    known = first["regulator"].isin(["STAT1", "STAT2", "IRF9", "IRF1", "IRF7"])
    assert (known.groupby(first["cell_type"]).sum() >= 2).sum() == 5
