import numpy as np
import pandas as pd
import pytest
from networks import planted
from numpy.testing import assert_allclose

import nca_core
from nca_core.cli import main
from nca_core.io.results import read_numbers, read_records
from nca_core.io.tables import read_expression
from nca_core.network.sources import read_network

pytestmark = pytest.mark.slow


def test_isnca_keeps_every_measured_tfacts_regulator_on_the_tgf_beta_ratios(
    real_data, run_workflow, tmp_path
):
    table = real_data / "tables/tgfb_time_course/log2_ratios.tsv.gz"
    run_workflow(
        {
            "name": "run",
            "mirror": str(real_data / "mirror"),
            "datasets": {"tgfb": {"table": str(table)}},
            "priors": {"tfacts": {"source": "tfacts"}},
            "methods": {"isnca": {}},
        }
    )
    folder = tmp_path / "results/run/tgfb/tfacts/isnca"
    network = read_network(real_data / "mirror/Catalogues_2012-08-09_UTF8.txt")
    measured = network["target"].str.upper().isin(read_expression(table).index.str.upper())
    activities = read_numbers(folder / "activities.tsv")
    assert set(activities.index) >= set(network.loc[measured, "source"])  # Former symbols add some.
    assert (np.diff(read_records(folder / "history.tsv")["objective"]) <= 0).all()
    for figure in ("heatmap", "profiles", "convergence"):
        assert (folder / f"figures/{figure}.pdf").stat().st_size > 1000


def test_the_library_the_command_and_the_workflow_give_one_answer(run_workflow, tmp_path):
    expression, network, _ = planted(genes=400, regulators=12, samples=12, noise=0.3)
    (0.2 * expression + 8).to_csv(tmp_path / "levels.csv", index_label="gene")
    network.to_csv(tmp_path / "network.csv", index=False)
    sheet = pd.DataFrame({"line": np.repeat(["wt", "ko"], 6), "run": expression.columns})
    sheet = sheet.assign(agent=np.repeat(["mock", "drug"] * 2, 3), day_of=list("xyz") * 4)
    sheet.to_csv(tmp_path / "sheet.csv", index=False)
    dataset = {
        "table": "levels.csv",
        "scale": "log2",
        "samples": {"table": "sheet.csv", "condition": ["line", "agent"]},
        "control": {"wt_drug": "wt_mock", "ko_drug": "ko_mock"},
        "adjust": ["day_of"],
    }
    terms = ["ko_drug", "ko_mock", "wt_drug", "wt_mock"]
    contrasts = {"both": [terms[:2], terms[2:]], "untreated": ["ko_mock", "wt_mock"]}
    config = {"name": "run", "seed": 0, "datasets": {"d": dataset}, "contrasts": contrasts}
    config["priors"] = {"p": {"table": "network.csv"}}
    folder = tmp_path / "results/run/d/p/anchored"
    target = "results/run/d/p/anchored/contrasts.tsv"
    run_workflow(config, target)
    written = read_records(folder / "contrasts.tsv")

    options = {"condition": ["line", "agent"], "adjust": ["day_of"], "control": dataset["control"]}
    library = nca_core.fit(0.2 * expression, network, samples=sheet, contrasts=contrasts, **options)
    numbers = ["difference", "p_value", "fdr", "score"]
    assert written["regulator"].tolist() == library.contrasts["regulator"].tolist()
    assert_allclose(written[numbers], library.contrasts[numbers], rtol=1e-2, atol=1e-4)

    inputs = [str(tmp_path / name) for name in ("results/run/d/replicates.tsv", "network.csv")]
    line = ["--samples", str(tmp_path / "results/run/d/samples.tsv"), "--interaction", *terms]
    assert main(["fit", *inputs, *line, "-o", str(tmp_path / "out")]) == 0
    command = read_records(tmp_path / "out/contrasts.tsv")
    assert_allclose(command[numbers], written[numbers][: len(command)], rtol=1e-4)

    uncertainty = read_records(folder / "uncertainty.tsv").rename(columns={"sample": "group"})
    both = uncertainty.merge(written, on=["group", "regulator"], suffixes=("", "_tested"))
    assert len(both) == len(uncertainty) == 24
    for column in ("p_value", "fdr", "lower", "upper"):
        assert_allclose(both[column], both[f"{column}_tested"])

    config["datasets"]["again"], contrasts["typo"] = dataset, ["ko_durg", "ko_mock"]
    assert "Did you mean 'ko_drug'" in run_workflow(config, target, check=False).stderr


def test_real_paired_libraries_call_nr3c1_and_nothing_after_a_shuffle(real_data, monkeypatch):
    monkeypatch.setenv("NCA_MIRROR", str(real_data / "mirror"))
    counts = read_expression(real_data / "mirror/airway_rawcounts.csv")
    counts = counts[(counts >= 10).sum(axis=1) >= 4]
    levels, network = np.log2(counts / counts.sum() * 2e7 + 1), nca_core.load_prior("collectri")
    design = {"control": "control", "adjust": ["celltype"]}
    design["samples"] = pd.read_csv(real_data / "mirror/airway_metadata.csv")
    table = nca_core.fit(levels, network, **design).contrasts
    assert "NR3C1" in table.query("score > 0")[:5].query("fdr < 0.05")["regulator"].tolist()
    shuffles = (np.random.default_rng(seed).permutation(levels.index) for seed in range(5))
    tables = (nca_core.fit(levels.set_axis(ids), network, **design).contrasts for ids in shuffles)
    assert sum((table["fdr"] < 0.05).sum() for table in tables) <= 5
