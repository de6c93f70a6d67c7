"""Simulated studies in which several features meet: layouts, late contrasts, traits and cells."""

from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import sparse

import nca_core
from nca_core import InputError
from nca_core.cli import main

GENES = [f"G{number}" for number in range(600)]
NETWORK = pd.DataFrame({"source": [f"TF{n // 25}" for n in range(300)], "target": GENES[:300]})
NETWORK["weight"] = 1
SHEET = pd.DataFrame({"library": [f"s{n}" for n in range(8)], "agent": ["mock"] * 4 + ["drug"] * 4})
SHEET["age"] = [21, 35, 30, 44, 58, 51, 66, 73]
DESIGN = {"samples": SHEET, "control": "mock"}
AGE, ALONG = {"by_age": {"trait": "age"}}, {"along": {"trait": "stage"}}


def counts(genes=600, rising=25, rise=1.5):
    rng = np.random.default_rng(0)
    logs = rng.normal(8, 1.5, (genes, 1)) + rng.normal(0, 0.15, (genes, 8))
    logs[:rising, 4:] += rise
    values = rng.poisson(2**logs * rng.uniform(0.85, 1.15, 8))
    return pd.DataFrame(values, GENES[:genes], SHEET["library"].tolist())


def cells(per_sample=50):
    """TF0 rises with the drug. TF1 rises along `stage` in the first lot, which is mostly mock."""
    rng = np.random.default_rng(0)
    sheet = SHEET.assign(lot=list("xxxyxyyy"), origin=list("abcdabcd"))
    obs = sheet.loc[sheet.index.repeat(per_sample)].reset_index(drop=True).rename(index=str)
    obs["kind"], obs["stage"] = rng.choice(["B", "T"], len(obs)), rng.random(len(obs))
    logs = rng.normal(0.5, 1.2, 600) + np.zeros((len(obs), 1))
    logs[:, :25] += (obs["agent"] == "drug").to_numpy()[:, None]
    logs[:, 25:50] += 2 * ((obs["stage"] - 0.5) * (obs["lot"] == "x")).to_numpy()[:, None]
    values = sparse.csr_matrix(rng.poisson(2**logs), dtype=np.float32)
    return anndata.AnnData(values, obs, pd.DataFrame(index=GENES))


def texts(study, name):
    return " ".join(check.text for check in study.checks if check.name == name)


@pytest.mark.parametrize(
    "lay_out",
    [
        lambda table: table.T,
        lambda table: table.reset_index(),
        lambda table: table.assign(description="a gene"),
        lambda table: table.T.reset_index().assign(remark="fine"),
    ],
)
def test_a_sheet_shows_the_layout_of_a_data_frame(lay_out):
    expected = nca_core.prepare(counts(), **DESIGN).levels
    found = nca_core.prepare(lay_out(counts()), **DESIGN).levels
    assert_frame_equal(found, expected, check_names=False)


def test_a_data_frame_of_transcripts_brings_their_genes():
    halves = pd.concat([counts().add_suffix(end, axis=0) for end in ("-1", "-2")])
    table = halves.rename_axis("transcript_id").assign(gene_id=GENES * 2).reset_index()
    found = nca_core.prepare(table, samples={"table": SHEET}, control="mock").levels
    assert_frame_equal(
        found, nca_core.prepare(2 * counts(), **DESIGN).levels, check_index_type=False
    )


@pytest.mark.parametrize("spelling", ["{}", "{}.htseq", "./runs/{}.htseq"])
def test_a_sheet_may_name_the_files(tmp_path, spelling):
    (tmp_path / "runs").mkdir()
    for number, (_, column) in enumerate(counts().items(), 21):
        column.to_csv(tmp_path / f"runs/{number}.htseq", sep="\t", header=False)
    sheet = SHEET.assign(file=list(map(spelling.format, range(21, 29))))[::-1]
    expected = nca_core.prepare(counts(), **DESIGN, average=True).log_ratios
    for files in (tmp_path / "runs/*", (tmp_path / "runs").iterdir()):
        found = nca_core.prepare(files, samples=sheet, control="mock", average=True).log_ratios
        assert_frame_equal(found, expected, check_index_type=False)


def test_an_r_object_is_prepared_with_its_own_sheet():
    study = nca_core.prepare(Path(__file__).parent / "io/r_files/dds.rds")
    assert set(study.samples["condition"]) == {"untreated", "treated"}


def test_ratios_are_normalised_where_that_is_stated():
    ratios = pd.DataFrame(np.random.default_rng(0).normal([0, 0.2, 0.4], size=(600, 3)), GENES)
    assert np.ptp(nca_core.prepare(ratios, normalise={"quantile": True}).levels.mean()) < 1e-9
    found = nca_core.prepare(ratios, normalise={"reference": ["G7"]}).levels
    np.testing.assert_allclose(found, ratios - ratios.loc["G7"])


def test_samples_and_conditions_need_not_be_text():
    sheet = pd.DataFrame({"sample": range(11, 19), "treated": SHEET["agent"] == "drug"})
    table = counts().set_axis(range(11, 19), axis=1)
    found = nca_core.fit(table, NETWORK, samples=sheet, control=False, average=False)
    assert found.scores.idxmax().to_dict() == dict.fromkeys(range(15, 19), "TF0")
    assert set(found.study.columns["condition"]) == {"True"}


def test_a_gene_that_is_off_at_one_end_of_a_trait_is_kept():
    table = counts()
    table.iloc[0, :4] = 0
    assert "G0" in nca_core.prepare(table, samples=SHEET, contrasts=AGE).levels.index


@pytest.mark.parametrize(
    ("source", "keys", "contrasts"),
    [
        (counts, {"samples": SHEET}, {"drug": ["drug", "mock"]}),
        (lambda: anndata.AnnData(counts().T, SHEET.set_index("library")), {}, AGE),
        (cells, {"cells": {"sample": "library", "type": "kind"}}, AGE | ALONG),
        (cells, {"cells": {"sample": "origin"}}, {"drug": ["drug", "mock"]}),
    ],
)
def test_contrasts_may_come_with_the_fit(source, keys, contrasts):
    late = nca_core.fit(nca_core.prepare(source(), **keys), NETWORK, contrasts=contrasts)
    early = nca_core.fit(source(), NETWORK, contrasts=contrasts, **keys)
    assert_frame_equal(late.contrasts, early.contrasts)
    assert late.study.checks == early.study.checks


@pytest.mark.parametrize(("genes", "rising", "rise"), [(40, 28, 1.2), (600, 420, 2), (90, 65, -2)])
def test_a_panel_is_levelled_by_the_genes_that_stay(genes, rising, rise):
    study = nca_core.prepare(counts(genes, rising, rise), **DESIGN, average=True)
    assert abs(study.log_ratios["drug"].reindex(GENES[rising:]).mean()) < 0.1
    assert "about level" in texts(study, "normalisation")


def test_a_panel_whose_steady_genes_cannot_be_told_gets_a_warning():
    shares = (table := counts(90, 65, 2)) / table.sum() * 1e6
    for values in (shares, counts(90, 84, 2)):
        assert "name the reference" in texts(nca_core.prepare(values, **DESIGN), "normalisation")
    assert not texts(nca_core.prepare(counts(90, 9, -1.5), **DESIGN), "normalisation")


@pytest.mark.parametrize("scale", ["auto", "log2"])
def test_zeros_far_below_all_logs_are_missing(scale):
    logs = np.log2(counts()) + 15
    gaps = np.random.default_rng(0).random(logs.shape) < 0.03
    found, expected = (
        nca_core.prepare(logs.mask(gaps, filler), **DESIGN, scale=scale) for filler in (0, np.nan)
    )
    assert_frame_equal(found.levels, expected.levels)


def test_a_scale_that_cannot_apply_is_refused():
    with pytest.raises(InputError, match="`scale` cannot apply"):
        nca_core.fit_cells(cells(), NETWORK, type="kind", scale="log10")
    with pytest.raises(InputError, match="`scale: log10` needs a design"):
        nca_core.fit(anndata.AnnData(np.log10(counts().T)), NETWORK, scale="log10")


def test_cells_of_a_dense_panel_are_no_replicates():
    data = cells()
    assert data.X.nnz > 0.6 * np.prod(data.shape)
    assert nca_core.fit(data, NETWORK, contrasts=ALONG).contrasts["p_value"].isna().all()


def test_cells_take_a_sheet_and_objects_for_their_samples():
    data, keys = cells(), {"type": "kind", "condition": "agent", "control": "mock"}
    expected = nca_core.fit_cells(data[50:].copy(), NETWORK, sample="library", **keys)
    parts = {name: data[data.obs["library"] == name].copy() for name in SHEET["library"]}
    for part in parts.values():
        part.obs = part.obs[["kind"]]
    found = nca_core.fit_cells(parts, NETWORK, samples=SHEET[1:], **keys)
    assert_frame_equal(found.contrasts, expected.contrasts)
    assert_frame_equal(found.markers, expected.markers)
    longer = {f"{name}_blood": part for name, part in list(parts.items())[1:]}
    found = nca_core.fit_cells(longer, NETWORK, samples=SHEET[1:], **keys)
    assert_frame_equal(found.contrasts, expected.contrasts)


def test_a_stated_adjustment_keeps_the_parts_of_a_split_sample_paired():
    study = nca_core.prepare(cells(), cells={"sample": "origin"}, control="mock", adjust=["lot"])
    assert all(part in texts(study, "blocks") for part in ("origin (4 donors)", "lot (2 levels)"))
    with pytest.raises(InputError, match="'stage' differs between the cells of one sample"):
        nca_core.prepare(cells(), cells={"sample": "origin"}, control="mock", adjust=["stage"])


def test_slopes_of_cells_are_adjusted_between_conditions():
    contrasts = {"steeper": {"trait": "stage", "between": ["mock", "drug"]}}
    plain, adjusted = (
        nca_core.fit_cells(cells(150), NETWORK, sample="library", contrasts=contrasts, adjust=own)
        .contrasts.set_index("regulator")
        .loc["TF1", "difference"]
        for own in (None, ["lot"])
    )
    assert plain > 0.6
    assert abs(adjusted) < 0.2


@pytest.mark.parametrize(
    ("patients", "df"), [(list("ppppqqqq"), 1), (["p", "p", "q", "q", "r", "r", None, None], 4)]
)
def test_the_slopes_of_one_patient_count_once(patients, df):
    data = cells()
    data.obs = data.obs[["library", "stage"]].rename(columns={"library": "donor"})
    data.obs["patient"] = np.repeat(patients, 50)
    study = nca_core.prepare(data, cells={"sample": "donor"}, contrasts=ALONG)
    assert study.blind().parts[0].plan.contrasts[0].model.df == df


def test_a_rare_type_does_not_stop_the_others():
    data = cells()
    data = data[(data.obs["kind"] == "T") | data.obs["library"].isin(["s0", "s7"])].copy()
    data.obs["dead"] = data.obs["library"].isin(["s2", "s4", "s5"])
    keys = {"sample": "library", "type": "kind", "control": "mock"}
    outcome = {"outcome": {"survival": ["age", "dead"]}}
    found = nca_core.fit_cells(data, NETWORK, **keys, contrasts=outcome)
    made = found.contrasts.groupby("cell_type")["contrast"].agg(set).to_dict()
    assert made == {"B": {"drug_vs_control"}, "T": {"drug_vs_control", "outcome"}}
    assert "outcome is left out in B" in texts(found, "cell types")
    found = nca_core.fit_cells(data, NETWORK, **keys, adjust={"age": "number"})
    assert set(found.contrasts["cell_type"]) == {"T"}
    assert "in B: The design is confounded" in texts(found.study, "cell types")
    data.obs["dead"] = False
    with pytest.raises(InputError, match="none of the samples has an event"):
        nca_core.fit_cells(data, NETWORK, **keys, contrasts=outcome)


def test_reference_genes_level_the_sums_of_cells():
    keys = {"cells": {"sample": "library"}, "control": "mock", "normalise": {"reference": "G0"}}
    assert np.ptp(nca_core.prepare(cells(), **keys).levels.loc["G0"]) < 1e-9


def test_models_and_checks_take_studies_and_files(tmp_path):
    NETWORK.to_csv(prior := tmp_path / "prior.csv", index=False)
    found = nca_core.fit(counts(), prior, **DESIGN)
    found.study.log_ratios.to_csv(tmp_path / "ratios.csv")
    for given in (found.study, tmp_path / "ratios.csv"):
        np.testing.assert_allclose(found.model.apply(given).activities, found.activities, atol=1e-9)
    assert nca_core.check_network(prior, 8).compliant
    assert nca_core.validate_prior(found.study, prior).check().ok


def test_the_command_line_describes_a_trait_fully(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sheet = SHEET.assign(days=[9, 5, 7, 3, 8, 2, 6, 4], fate=["lost", "relapse"] * 4)
    sheet.to_csv("sheet.csv", index=False)
    counts().to_csv("counts.csv")
    NETWORK.to_csv("prior.csv", index=False)
    flags = "--trait age --survival days fate --event relapse --between drug mock -o out"
    assert not main(f"fit counts.csv prior.csv --samples sheet.csv {flags}".split())
    found = pd.read_table("out/contrasts.tsv")
    assert set(found["versus"]) == {"age in mock", "survival in mock"}


@pytest.mark.slow
def test_a_trait_leaves_the_datasets_without_it_as_they_are(run_workflow, tmp_path):
    logs, data = np.log2(counts()), cells()
    logs.sub(logs.mean(axis=1), axis=0).to_csv(tmp_path / "centred.csv")
    SHEET.to_csv(tmp_path / "cohort.csv", index=False)
    SHEET.set_axis(["sample", "treatment", "n"], axis=1).to_csv(tmp_path / "arms.csv", index=False)
    NETWORK.to_csv(tmp_path / "prior.csv", index=False)
    data.obs = data.obs[["library", "kind"]]
    data.write_h5ad(tmp_path / "cells.h5ad")
    summed = {"table": "cells.h5ad", "cells": {"sample": "library", "type": "kind"}}
    by_arm = {"samples": {"table": "arms.csv", "condition": "treatment"}, "control": "mock"}
    datasets = {
        "cohort": {"table": "centred.csv", "samples": "cohort.csv"},
        "ratios": {"table": "centred.csv", "samples": "arms.csv"},
        "types": summed,
        "arms": summed | by_arm,
    }
    run_workflow({"datasets": datasets, "priors": {"p": {"table": "prior.csv"}}, "contrasts": AGE})

    def read(dataset, name):
        return pd.read_table(tmp_path / f"results/analysis/{dataset}/p/anchored/{name}.tsv")

    assert read("cohort", "contrasts")["regulator"][0] == "TF0"
    assert list(read("cohort", "activities"))[1:] == list(SHEET["library"])
    assert set(read("ratios", "activities")) == {"regulator", "mock", "drug"}
    assert read("types", "contrasts").empty
    assert set(read("arms", "contrasts")["contrast"]) == {"drug_vs_control"}
