"""Datasets through the workflow, by config alone."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from pandas.testing import assert_frame_equal

from nca_core import prepare
from nca_core.config.datasets import Dataset
from nca_core.io.results import read_numbers, read_records
from nca_core.pipeline.dataset import prepare_dataset

EXAMPLES = Path(__file__).parents[2] / "config/examples"


@pytest.fixture
def example(real_data, tmp_path, monkeypatch):
    """Load an example config, with its data where it expects them."""
    (tmp_path / "data").symlink_to(real_data / "tables")
    monkeypatch.chdir(tmp_path)
    mirror = {"mirror": str(real_data / "mirror")}
    return lambda name: yaml.safe_load((EXAMPLES / f"{name}.yaml").read_text()) | mirror


@pytest.mark.slow
def test_planted_activities_are_recovered(run_workflow, tmp_path):
    config = {
        "datasets": {"toy": {"simulate": {}}},
        "priors": {"planted": {"simulated": "toy"}},
        "methods": {"anchored": {}},
    }
    folder = "results/analysis/toy"
    run_workflow(config, f"{folder}/simulated/recovery.tsv", f"{folder}/quality/pca.png")
    recovery = read_records(tmp_path / folder / "simulated/recovery.tsv").iloc[0]
    assert recovery["fitted"] == 20
    assert recovery["median_correlation"] > 0.95
    steps = read_records(tmp_path / folder / "steps.tsv")
    kept = len(read_records(tmp_path / folder / "filtered.tsv"))
    assert steps["rows"].iloc[0] - steps["removed"].sum() == kept > 0


@pytest.mark.slow
@pytest.mark.parametrize("method", ["anchored", "nca"])
def test_only_a_filtered_method_needs_replicates(run_workflow, tmp_path, method):
    (tmp_path / "levels.csv").write_text("gene,wt,ko\nA,8.5,10.5\nB,9.5,9.5\n")
    (tmp_path / "samples.csv").write_text("sample,condition\nwt,wt\nko,ko\n")
    (tmp_path / "prior.csv").write_text("source,target\nT,A\nT,B\n")
    config = {
        "datasets": {"mine": {"table": "levels.csv", "samples": "samples.csv", "control": "wt"}},
        "priors": {"own": {"table": "prior.csv"}},
        "methods": {method: {}},
    }
    target = "results/analysis/mine/filtered.tsv"
    fitted = f"results/analysis/mine/own/{method}/scores.tsv"
    process = run_workflow(config, target, fitted, check=method == "anchored")
    if method == "anchored":
        assert read_records(tmp_path / target).to_numpy().tolist() == [["A", 2]]
    else:
        assert process.returncode != 0
        assert "No group has replicates" in process.stderr


@pytest.mark.slow
def test_gse55942_by_accession(example, run_workflow):
    target = "results/kras_suppression/hct116/log_ratios.tsv"
    run_workflow(example("gse55942"), target)
    ratios = read_numbers(target)
    # DUSP6 reports KRAS signalling: it falls with KRAS, unless a KRAS ORF rescues it.
    dusp6 = ratios.loc["DUSP6"]
    assert dusp6["LacZ ORF KRAS suppression"] < -1 < dusp6["KRAS ORF KRAS suppression"]


@pytest.mark.slow
def test_tp53_ranks_first_four_hours_after_irradiation(example, run_workflow):
    folders = [f"results/p53/molt4/{prior}/anchored" for prior in ("tfacts_signed", "collectri")]
    run_workflow(example("p53"), *(f"{folder}/scores.tsv" for folder in folders))
    for folder in folders:
        n_targets = read_numbers(f"{folder}/regulators.tsv")["n_targets"]
        scores = read_numbers(f"{folder}/scores.tsv")["4h"]
        assert scores.reindex(n_targets.index[n_targets >= 5]).idxmax() == "TP53"


def test_a_datasets_keys_are_the_arguments_of_prepare(example, real_data, monkeypatch):
    monkeypatch.setenv("NCA_MIRROR", str(real_data / "mirror"))
    study = prepare(**example("gse55942")["datasets"]["hct116"], average=True)
    assert study.log_ratios.at["DUSP6", "LacZ ORF KRAS suppression"] < -1


def test_tgfb_log10_gives_the_published_ratios(example):
    settings = Dataset(**example("tgfb")["datasets"]["a549"], normalise=False)
    ratios = prepare_dataset(settings, {"expression": settings.table}, ".").log_ratios
    expected = read_numbers("data/tgfb_time_course/log2_ratios.tsv.gz")
    assert_frame_equal(ratios, expected.loc[ratios.index], atol=1e-4, check_index_type=False)
    assert len(ratios) == len(expected)


def test_kao_ratios_with_their_sheet_of_times(real_data):
    folder = real_data / "tables/ecoli_kao2004"
    settings = Dataset(table=str(folder / "expression.tsv"), samples=str(folder / "samples.tsv"))
    result = prepare_dataset(settings, {"expression": settings.table}, ".").tables()
    assert result["columns"]["column"].tolist()[:4] == ["5min", "0.25h", "0.5h", "1h"]
    raw = pd.read_csv(settings.table, sep="\t", index_col=0)
    assert np.allclose(result["log_ratios"]["5min"], raw[["t.5", "t.5.1"]].mean(axis=1))
