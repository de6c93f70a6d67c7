import anndata
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import sparse

import nca_core
from nca_core.activity.leads import lead_table
from nca_core.activity.regulons import Regulons
from nca_core.io.output import write_table
from nca_core.io.results import read_records

GENES = pd.Index([f"G{number}" for number in range(3000)])
SIGNS = pd.Series(np.random.default_rng(0).choice([-1.0, 1.0], len(GENES)), GENES)
SHEET = pd.DataFrame({"sample": list("abcdefgh"), "condition": list("AAAABBBB")})


def network_of(**regulons):
    """These regulators, each with a range of genes, among 60 that have 40 random ones."""
    rng = np.random.default_rng(1)
    targets = {f"R{number}": rng.choice(GENES, 40, replace=False) for number in range(60)}
    targets |= {name: GENES[slice(*span)] for name, span in regulons.items()}
    edges = [(name, gene, SIGNS[gene]) for name, genes in targets.items() for gene in genes]
    return pd.DataFrame(edges, columns=["source", "target", "weight"])


def response(network, seed=0, **activities):
    """Eight samples, in the last four of which these regulators are active."""
    effects = network["weight"] * network["source"].map(activities).fillna(0)
    change = effects.groupby(network["target"]).sum().reindex(GENES, fill_value=0)
    rng = np.random.default_rng(seed)
    # As in real data, most of the response is not in the prior.
    change, noise = change + rng.normal(0, 0.7, len(GENES)), rng.normal(0, 0.3, (len(GENES), 8))
    return pd.DataFrame(noise + np.outer(change, [0] * 4 + [1] * 4), GENES, list("abcdefgh"))


def compared(values, network, method="anchored", **options):
    return nca_core.fit(values, network, method, samples=SHEET, control="A", **options)


def alone(values, network, method="anchored"):
    return nca_core.fit(values[["h"]], network, method)


def findings(fit):
    return fit.leads[["regulator", "indistinguishable", "followers"]].to_numpy().tolist()


@pytest.mark.parametrize("run", [compared, alone])
@pytest.mark.parametrize("seed", range(3))
def test_the_causes_lead_and_their_echoes_follow(run, seed):
    network = network_of(UP=(0, 60), ECHO=(30, 90), DOWN=(200, 260), PART=(200, 225))
    fit = run(response(network, seed, UP=2, DOWN=-1.2), network)
    assert findings(fit) == [["UP", "", "ECHO"], ["DOWN", "", "PART"]]
    assert np.sign(fit.leads["score"]).tolist() == [1, -1]
    assert fit.leads["lead_rank"].tolist() == [1, 2] and (fit.leads["fdr"] < 0.05).all()


@pytest.mark.parametrize("run", [compared, alone])
@pytest.mark.parametrize("second", [1.5, -1.5])
def test_two_active_regulators_that_share_targets_both_lead(run, second):
    network = network_of(ONE=(0, 80), TWO=(45, 125))
    leads = run(response(network, ONE=2, TWO=second), network).leads
    assert leads["regulator"].tolist() == ["ONE", "TWO"]


@pytest.mark.parametrize("run", [compared, alone])
def test_regulators_with_nearly_the_same_targets_are_one_finding(run):
    network = network_of(A=(0, 60), B=(0, 60), C=(2, 62), HALF=(30, 90))
    [(lead, tied, followers)] = findings(run(response(network, A=1.5), network))
    assert (sorted([lead, *tied.split(";")]), followers) == (["A", "B", "C"], "HALF")


def test_a_gene_that_is_measured_names_the_finding_before_its_complex():
    network = network_of(COMPLEX=(0, 60), G2999=(2, 60))
    assert findings(alone(response(network, COMPLEX=2), network)) == [["G2999", "COMPLEX", ""]]


def test_echoes_rarely_lead_although_the_prior_has_the_strengths_wrong():
    network = network_of(UP=(0, 60), **{f"ECHO{at}": (at, at + 60) for at in range(15, 40, 5)})
    count = 0
    for seed in range(12):
        rng = np.random.default_rng(seed)
        strengths = rng.lognormal(0, 0.8, len(network)) * (rng.random(len(network)) > 0.3)
        true = network.assign(weight=network["weight"] * strengths)
        count += len(alone(response(true, seed, UP=4), network).leads)
    assert 12 <= count <= 13


def test_a_well_known_hub_gives_way_to_the_small_regulator_within_it():
    network = network_of(SMALL=(0, 14), HUB=(0, 60), OTHER=(500, 1500), THIRD=(1500, 2900))
    assert findings(alone(response(network, SMALL=4), network)) == [["SMALL", "", "HUB"]]


@pytest.mark.parametrize("as_counts", [False, True])
def test_a_silent_regulator_gives_its_evidence_to_one_that_is_expressed(as_counts):
    network = network_of(SILENT=(0, 60), HEIR=(20, 80))
    values = response(network, SILENT=1.5)
    values.loc["HEIR"] = values.loc["G2999"]
    values = values.add(np.resize(np.linspace(6, 11, 7), len(values)), axis=0)
    values = (2**values).round() if as_counts else values
    values.loc["SILENT"] = 0.0
    fit = compared(values, network)
    assert findings(fit) == [["HEIR", "", "SILENT"]]
    expressed = fit.contrasts.set_index("regulator")["expressed"]
    assert expressed[["SILENT", "HEIR", "R0"]].tolist() == [False, True, pd.NA]
    assert findings(compared(values.drop("SILENT"), network))[0][0] == "SILENT"


def test_a_silent_regulator_follows_a_lead_that_lends_it_little():
    network = network_of(SILENT=(0, 60), HEIR=(55, 115))
    values = response(network, SILENT=1.5, HEIR=1.5)
    values.loc["HEIR"], values.loc["SILENT"] = values.loc["G2999"], 0.0
    assert findings(compared(values, network)) == [["HEIR", "", "SILENT"]]


def test_samples_have_the_same_leads_alone_as_together(monkeypatch):
    monkeypatch.setattr("nca_core.activity.leads._BLOCK", 4)
    network = network_of(UP=(0, 60), TWIN=(2, 62), ECHO=(30, 90), DOWN=(200, 260), PART=(200, 225))
    causes = [{"UP": 2, "DOWN": -1.2}, {}, {"PART": 3}, {"UP": 1, "R1": 2, "R2": -2, "DOWN": 2}] * 2
    values = pd.DataFrame({at: response(network, at, **own)["h"] for at, own in enumerate(causes)})
    values.iloc[::7, 3] = np.nan
    model = nca_core.fit(values[[0]], network).model
    each = [model.apply(values[[name]]).leads for name in values]
    assert len({len(found) for found in each}) > 2
    apart = pd.concat([found for found in each if len(found)], ignore_index=True)
    assert_frame_equal(model.apply(values).leads, apart)


def test_a_regulators_own_transcript_changes_no_score_fdr_or_lead():
    network = network_of(UP=(0, 60))
    values = response(network, UP=1)
    values.loc["R1"], values.loc["none"] = values.loc["G2999"], [0.1, 0, 0.2, 0, 6, 6.1, 6, 6.2]
    swapped = values.rename({"R1": "none", "none": "R1"})
    quiet, loud = (compared(v, network).contrasts for v in (values, swapped))
    assert_frame_equal(*(t.drop(columns=["own_change", "own_fdr"]) for t in (quiet, loud)))
    assert loud.loc[loud["own_fdr"] < 0.05, "regulator"].tolist() == ["R1"]
    assert not (quiet["own_fdr"] < 0.05).any()


def test_a_regulator_known_only_by_coexpression_follows_a_curated_one():
    network = network_of(MODULE=(0, 60), CURATED=(15, 75))
    network["evidence"] = np.where(network["source"] == "MODULE", "co-expression", "curated")
    values = response(network, MODULE=1.2, CURATED=0.8)
    assert alone(values, network).leads.at[0, "regulator"] == "CURATED"
    assert alone(values, network.drop(columns="evidence")).leads.at[0, "regulator"] == "MODULE"


def test_unsigned_regulators_follow_whichever_way_a_method_turns_them():
    network = network_of(UP=(0, 60), ECHO=(25, 85), MORE=(40, 100))
    values = response(network, UP=2)
    unsigned = network[["source", "target"]]
    for fit in (compared(values, unsigned, "isnca"), nca_core.fit(values, unsigned, "isnca")):
        last = fit.leads if fit.contrasts is not None else fit.leads.query("sample == 'h'")
        assert last["regulator"].tolist() == ["UP"]


def test_a_comparison_without_replicates_has_the_leads_of_its_log_ratios():
    network = network_of(UP=(0, 60), ECHO=(30, 90), DOWN=(200, 260))
    values = response(network, UP=2, DOWN=-1.2)
    fit = nca_core.fit(values[["a", "h"]], network, samples=SHEET.iloc[[0, 7]], control="A")
    assert findings(fit) == findings(nca_core.fit(values["h"] - values["a"], network)) != []
    assert fit.leads["fdr"].isna().all()


def test_no_difference_gives_an_empty_table_with_its_columns():
    network = network_of()
    for fit, first in ((compared, "contrast"), (alone, "sample")):
        leads = fit(response(network), network).leads
        assert leads.empty and leads.columns[0] == first and "followers" in leads


def test_orders_change_no_lead_and_a_saved_table_gives_them_back(tmp_path):
    network = network_of(A=(0, 60), B=(0, 60), ECHO=(30, 90), NA=(200, 260), PART=(200, 225))
    values = response(network, A=2, NA=-1.2)
    fit = compared(values, network)
    assert_frame_equal(compared(values.iloc[::-1, ::-1], network[::-1]).leads, fit.leads)
    write_table(fit.contrasts, tmp_path / "contrasts.tsv")
    again = lead_table(read_records(tmp_path / "contrasts.tsv"))
    assert_frame_equal(again, fit.leads, check_dtype=False, rtol=1e-3)


def test_likeness_is_the_correlation_over_the_measured_genes():
    rng = np.random.default_rng(0)
    weights, seen = (
        (rng.random((200, 8)) < 0.3) * rng.lognormal(size=(200, 8)),
        rng.random(200) < 0.7,
    )
    regulons = Regulons.of(sparse.csr_array(weights), np.zeros(8, bool)).among(seen)
    np.testing.assert_allclose(regulons.likeness(3), np.corrcoef(weights[seen].T)[3])


def test_each_cell_type_is_led_only_by_regulators_that_are_higher_in_it():
    network = network_of(UP=(0, 60), DOWN=(200, 260))
    rates = 2 ** response(network, UP=1.5, DOWN=-1.5).T.to_numpy().repeat(20, axis=0)
    obs = pd.DataFrame(
        {"type": np.repeat(["a", "b"], 80), "donor": np.tile(np.arange(4).repeat(20), 2)}
    )
    counts = np.random.default_rng(0).poisson(rates).astype(np.float32)
    cells = anndata.AnnData(counts, obs.rename(index=str), pd.DataFrame(index=GENES))
    fit = nca_core.fit_cells(cells, network, sample="donor", type="type").fit
    assert fit.leads[["cell_type", "regulator"]].to_numpy().tolist() == [["a", "DOWN"], ["b", "UP"]]
    assert fit.marker_changes.mul(SIGNS, axis=0).loc[GENES[:60], "b"].mean() > 1
