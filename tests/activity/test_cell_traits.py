"""Simulated cells: traits of the cells and of their samples, and sums of unequal precision."""

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import nca_core
from nca_core.expression.counts import cell_levels, common_depth
from nca_core.expression.options import Normalisation
from nca_core.expression.sum_levels import sum_levels
from nca_core.pipeline.dataset import load_study, save_study

GENES = [f"G{number}" for number in range(600)]
NETWORK = pd.DataFrame({"source": [f"TF{n // 20}" for n in range(400)], "target": GENES[:400]})
NETWORK["weight"] = 1
ALONG = {"along": {"trait": "stage"}}


def simulated(slope=1.0, donors=4, seed=0, depth_follows=False):
    """60 cells of each donor and state. TF0 rises along `stage`, TF1 too if stimulated."""
    rng = np.random.default_rng(seed)
    levels = {"donor": [f"d{n}" for n in range(donors)], "state": ["rest", "stim"]}
    obs = pd.MultiIndex.from_product(levels.values(), names=levels).repeat(60).to_frame(index=False)
    obs["stage"] = rng.random(len(obs))
    rates = rng.lognormal(0, 1.3, 600) * rng.gamma(5, size=(len(obs), 600))
    rates[:, :20] *= 2 ** (slope * obs[["stage"]].to_numpy())
    rates[:, 20:40] *= 2 ** (slope * (obs["stage"] * (obs["state"] == "stim")).to_numpy()[:, None])
    depths = 400 * 8 ** obs["stage"].to_numpy() if depth_follows else 2000
    counts = rng.poisson(rates * (depths / rates.sum(axis=1))[:, None])
    counts = sparse.csr_matrix(counts, dtype=np.float32)
    return anndata.AnnData(counts, obs.rename(index=str), pd.DataFrame(index=GENES))


def called(table):
    return table[(table["fdr"] < 0.05) & (table["score"] > 0)].groupby("contrast")["regulator"]


def test_a_slope_is_that_of_a_plain_regression_in_each_sample():
    data = simulated()
    trends = nca_core.prepare(data, cells={"sample": "donor"}, contrasts=ALONG).trends
    depths = data.X.sum(axis=1).A1
    levels = cell_levels(sparse.csr_array(data.X), common_depth(depths)).toarray()
    own = ((data.obs["donor"] == "d2") & (depths >= common_depth(depths))).to_numpy()
    expected = pd.Series(np.polyfit(data.obs["stage"][own], levels[own], 1)[0], GENES)
    found = 2 * trends.values["all cells: along, A, d2"]
    np.testing.assert_allclose(found, expected[found.index], atol=1e-5)


def test_slopes_are_tested_across_samples_within_and_between_conditions():
    contrasts = {
        "resting": {"trait": "stage", "within": "rest"},
        "steeper": {"trait": "stage", "between": ["stim", "rest"]},
    }
    result = nca_core.fit_cells(
        simulated(), NETWORK, sample="donor", condition="state", contrasts=contrasts | ALONG
    )
    found = called(result.contrasts).agg(sorted).to_dict()
    assert found == {"resting": ["TF0"], "steeper": ["TF1"], "along": ["TF0", "TF1"]}
    course = result.trajectories.query("contrast == 'along' and regulator == 'TF0'")
    assert course["position"].corr(course["activity"]) > 0.9


def test_one_sample_is_only_ranked():
    table = nca_core.fit_cells(simulated(), NETWORK, contrasts=ALONG).contrasts
    assert table["regulator"][0] == "TF0" and table["score"][0] > 0
    assert table["fdr"].isna().all()


@pytest.mark.parametrize("sample", ["donor", None])
def test_depth_does_not_pass_for_a_trend(sample):
    data = simulated(slope=0, depth_follows=True)
    # One regulator's targets are the rarest genes, which shallow cells miss most often.
    rarest = data.var_names[np.argsort(data.X.sum(axis=0).A1)[20:80]]
    network = pd.concat([NETWORK, pd.DataFrame({"source": "RARE", "target": rarest, "weight": 1})])
    result = nca_core.fit_cells(data, network, sample=sample, contrasts=ALONG)
    assert result.leads.empty
    assert result.contrasts["difference"].abs().max() < 0.15


def test_a_trait_of_the_samples_is_tested_on_their_sums():
    data = simulated(slope=0, donors=8)
    data.obs["age"] = data.obs["donor"].str[1:].astype(int) * 7.5 + 20
    counts = data.X.toarray()
    counts[:, 40:60] = np.random.default_rng(0).binomial(
        counts[:, 40:60].astype(int), data.obs[["age"]] / 80
    )
    data.X = sparse.csr_matrix(counts)
    result = nca_core.fit_cells(data, NETWORK, sample="donor", contrasts={"old": {"trait": "age"}})
    assert called(result.contrasts).agg(list).to_dict() == {"old": ["TF2"]}


def test_a_saved_study_gives_the_same_fit(tmp_path):
    design = {"condition": "state", "control": "rest", "contrasts": ALONG}
    study = nca_core.prepare(simulated(), cells={"sample": "donor"}, **design)
    save_study(study, tmp_path / "study.zip")
    found, expected = (
        nca_core.fit(s, NETWORK) for s in (load_study(tmp_path / "study.zip"), study)
    )
    pd.testing.assert_frame_equal(found.contrasts, expected.contrasts, check_exact=True)
    assert set(found.contrasts["contrast"]) == {"stim_vs_control", "along"}


def sums(sizes, seed):
    """One row of counts for each sum of so many cells. In group B, TF0 rises by a fifth."""
    rng = np.random.default_rng(seed)
    rates = rng.lognormal(-2, 1.5, 600) * rng.lognormal(0, 0.1, (len(sizes), 600))
    obs = pd.DataFrame({"state": list("AAAABBBBCCCC")}).rename(index=str).assign(donor=range(12))
    rates[4:8, :20] *= 1.2
    counts = rng.poisson(rates * 500)
    counts = np.random.default_rng(0).binomial(counts, np.array(sizes)[:, None] / 500)
    return anndata.AnnData(
        sparse.csr_matrix(counts, dtype=np.float32), obs, pd.DataFrame(index=GENES)
    )


@pytest.mark.parametrize(("small", "kept"), [(11, 0.9), (0, 0.8)], ids=["elsewhere", "control"])
def test_one_tiny_sum_costs_little_power(small, kept):
    def evidence(sizes, seed):
        options = {"sample": "donor", "condition": "state", "control": "A", "adjust": []}
        table = nca_core.fit_cells(sums(sizes, seed), NETWORK, min_cells=1, **options).contrasts
        return table.query("group == 'B' and regulator == 'TF0'")["score"].item()

    unequal = np.where(np.arange(12) == small, 10, 500)
    assert sum(evidence(unequal, s) for s in range(3)) > kept * sum(
        evidence([500] * 12, s) for s in range(3)
    )


def test_rare_genes_are_no_lower_in_a_tiny_sum():
    rates = np.repeat([0.01, 0.1, 1, 10], 3000)
    counts = np.random.default_rng(0).poisson(np.outer(rates, [10, 500, 500, 500, 500]))
    levels, precision = sum_levels(pd.DataFrame(counts), Normalisation(min_level=0))
    assert np.ptp(levels.groupby(rates).mean().to_numpy(), axis=1).max() < 0.2
    assert precision[0] < precision[1:].min() / 5


def test_gata1_rises_along_the_erythroid_branch(real_data, monkeypatch):
    monkeypatch.setenv("NCA_MIRROR", str(real_data / "mirror"))
    path, along = real_data / "studies/marrow_cells/cells.h5ad", {"red": {"trait": "pseudotime_2"}}
    table = nca_core.fit_cells(path, "collectri", contrasts=along).contrasts
    assert "GATA1" in table.query("score > 0")["regulator"][:5].tolist()
    markers = nca_core.fit_cells(path, "collectri", type="celltype").markers
    assert markers.groupby("cell_type")["regulator"].first()["Erythrocyte"] == "GATA1"
