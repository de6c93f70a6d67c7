"""One study gives the same tables through every interface, however its parts are named."""

import anndata
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from threadpoolctl import threadpool_limits

import nca_core
from nca_core.activity import fitting
from nca_core.cli import main
from nca_core.io.output import write_table

DESIGN = {"condition": "agent", "control": "mock", "adjust": ["origin"]}


def simulated(seed=0):
    """Counts of 4 origins x 3 agents. The drug raises TF0, and some genes have no reads."""
    rng = np.random.default_rng(seed)
    genes = [f"G{number}" for number in range(1200)]
    network = pd.DataFrame({"source": [f"TF{n // 25}" for n in range(500)], "target": genes[:500]})
    network["weight"] = rng.choice([-1, 1], 500)
    sheet = pd.DataFrame({"id": [f"s{n}" for n in range(12)], "origin": np.repeat(list("wxyz"), 3)})
    sheet["agent"] = ["mock", "drug", "other"] * 4
    logs = rng.normal(7, 2, (1200, 1)) + rng.normal(0, 0.3, (1200, 4)).repeat(3, axis=1)
    logs[:25] += np.outer(network["weight"][:25], sheet["agent"] == "drug")
    logs[1100:] = -6
    counts = rng.poisson(2 ** (logs + rng.normal(0, 0.1, logs.shape)) * rng.uniform(0.5, 2, 12))
    return pd.DataFrame(counts, genes, sheet["id"].tolist()), network, sheet


def every_interface(folder, run_workflow, counts, sheet, network, design):
    """Hold the library and the command against the workflow, and return the library's fit."""
    dataset = {"table": counts, "samples": {"table": sheet, "condition": design["condition"]}}
    dataset |= {"control": design["control"], "adjust": design["adjust"]}
    prior = {"source" if network == "collectri" else "table": network}
    config = {"seed": 0, "datasets": {"d": dataset}, "priors": {"p": prior}}
    run_workflow(config, "results/analysis/d/p/anchored/contrasts.tsv")
    workflow = folder / "results/analysis/d/p/anchored"

    line = ["fit", counts, network, "--samples", sheet, "--condition", design["condition"]]
    line += ["--control", design["control"], "--adjust", *design["adjust"], "--validate"]
    by_group = {"activities", "scores", "uncertainty", "drivers"}
    for name, flags, others in (("groups", ["--average"], set()), ("samples", [], by_group)):
        assert main([*line, *flags, "-o", str(folder / name)]) == 0
        for path in workflow.glob("*.tsv"):
            if path.stem not in others:
                assert (folder / name / path.name).read_text() == path.read_text(), path.name

    table, rows = pd.read_csv(counts, index_col=0), pd.read_csv(sheet)
    data = anndata.AnnData(table.T.astype(np.float32))
    data.obs = rows.set_index(rows.columns[0]).loc[data.obs_names]
    for found in (
        nca_core.fit(nca_core.prepare(counts, samples=sheet, **design), network),
        nca_core.fit(data, network, **design),
        nca_core.fit(data, network, samples=rows, **design),
        nca_core.fit(table, network, samples=rows, **design),
    ):
        for name in ("contrasts", "leads", "replicate_activities", "regulators"):
            write_table(getattr(found, name), folder / "library.tsv")
            assert (folder / "library.tsv").read_text() == (workflow / f"{name}.tsv").read_text()
    return found


@pytest.mark.slow
def test_raw_counts_give_the_same_files_everywhere(run_workflow, tmp_path):
    paths = [str(tmp_path / f"{name}.csv") for name in ("counts", "network", "sheet")]
    for table, path in zip(simulated(), paths, strict=True):
        table.to_csv(path, index=path == paths[0])
    found = every_interface(tmp_path, run_workflow, paths[0], paths[2], paths[1], DESIGN)
    assert found.leads[["group", "regulator"]].to_numpy().tolist() == [["drug", "TF0"]]


@pytest.mark.slow
def test_the_airway_files_give_one_table(real_data, run_workflow, tmp_path, monkeypatch):
    monkeypatch.setenv("NCA_MIRROR", str(real_data / "mirror"))
    files = (str(real_data / f"mirror/airway_{name}.csv") for name in ("rawcounts", "metadata"))
    design = {"condition": "dex", "control": "control", "adjust": ["celltype"]}
    found = every_interface(tmp_path, run_workflow, *files, "collectri", design)
    assert found.leads["regulator"][0] == "NR3C1"


@pytest.mark.parametrize("seed", range(4))
def test_names_and_orders_change_no_number(seed):
    counts, network, sheet = simulated(seed)
    expected = nca_core.fit(counts, network, samples=sheet, **DESIGN).contrasts
    rng = np.random.default_rng(seed)
    condition, block = rng.permutation(["T stage", "M", "uric_acid", "Pos", "dose", "run"])[:2]
    labels = dict(zip(["mock", "drug", "other"], rng.permutation(["18M", "WT", "+"]), strict=True))
    samples = dict(zip(counts.columns, rng.permutation(counts.columns) + "_Chrom", strict=True))
    genes = dict(zip(counts.index, map("x{}".format, rng.permutation(1200)), strict=True))
    sheet = sheet.replace({"agent": labels, "id": samples}).sample(frac=1, random_state=seed)
    found = nca_core.fit(
        counts.rename(index=genes, columns=samples).sample(frac=1, random_state=seed).iloc[:, ::-1],
        network.assign(target=network["target"].map(genes)).sample(frac=1, random_state=seed),
        samples=sheet.rename(columns={"agent": condition, "origin": block}),
        condition=condition,
        control=labels["mock"],
        adjust=[block],
    ).contrasts
    found["group"] = found["group"].map({new: old for old, new in labels.items()})
    found, expected = (
        table.drop(columns=["contrast", "versus"]).set_index(["group", "regulator"]).sort_index()
        for table in (found, expected)
    )
    assert_frame_equal(found, expected, atol=1e-9)


def test_the_number_of_threads_changes_no_bit():
    counts, network, sheet = simulated()
    logs = np.log2(pd.concat([counts[:1100].add_suffix(f"{n}" * n, axis=0) for n in range(12)]) + 9)
    logs += np.random.default_rng(0).normal(0, 0.2, logs.shape)

    def tables(threads):
        with threadpool_limits(threads):
            found = nca_core.fit(logs, network, samples=sheet, **DESIGN)
            return found.study.levels, found.contrasts, found.fdr

    for one, several in zip(tables(1), tables(2), strict=True):
        assert_frame_equal(one, several, check_exact=True)


def test_the_type_of_id_changes_no_number(real_data, monkeypatch):
    monkeypatch.setenv("NCA_MIRROR", str(real_data / "mirror"))
    counts = nca_core.read_expression(real_data / "mirror/airway_rawcounts.csv")
    genes = pd.read_csv(real_data / "mirror/Homo_sapiens.gene_info.2019.gz", sep="\t", dtype=str)
    genes["ensembl"] = genes["dbXrefs"].str.extract(r"(ENSG\d+)")
    genes = genes[genes["ensembl"].isin(counts.index) & genes["type_of_gene"].eq("protein-coding")]
    genes = genes.drop_duplicates("ensembl", keep=False)
    design = {"samples": real_data / "mirror/airway_metadata.csv", "control": "control"}
    by_ensembl, by_entrez = (
        nca_core.fit(counts.loc[genes["ensembl"]].set_axis(genes[ids]), "collectri", **design)
        for ids in ("ensembl", "GeneID")
    )
    assert_frame_equal(by_entrez.contrasts, by_ensembl.contrasts)


@pytest.mark.parametrize("method", ["anchored", "isnca"])
def test_one_solve_serves_the_activities_and_the_tests(method, monkeypatch):
    solutions, solve = [], fitting.solve_aligned
    monkeypatch.setattr(
        fitting, "solve_aligned", lambda *given: solutions.append(solve(*given)) or solutions[-1]
    )
    counts, network, sheet = simulated()
    found = nca_core.fit(counts, network, method, samples=sheet, **DESIGN)
    assert len(solutions) == 1
    assert found.settings == solutions[0].settings
    assert found.summary.set_index("item").at["samples", "value"] == "12"


def test_a_second_fit_behind_the_tests_is_reported():
    counts, network, sheet = simulated()
    found = nca_core.fit(counts, network, "isnca", samples=sheet, average=True, **DESIGN)
    facts = found.summary.set_index("item")["value"]
    assert (facts["samples"], facts["fit for the contrasts: samples"]) == ("2", "12")


def test_ratios_without_a_control_are_averaged_by_their_sheet():
    ratios = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 4)), columns=list("abcd"))
    sheet = pd.DataFrame({"sample": list("abcd"), "treatment": list("xxyy")})
    found = nca_core.prepare(ratios, samples=sheet, average=True).log_ratios
    np.testing.assert_allclose(found["y"], ratios[["c", "d"]].mean(axis=1))


def test_a_prepared_study_takes_its_contrasts_later():
    counts, network, sheet = simulated()
    contrasts = {"drug": ["drug", "mock"]}
    study = nca_core.prepare(counts, samples=sheet, condition="agent", adjust="origin")
    assert list(study.levels.columns) == list(counts.columns)
    assert "read as counts" in " ".join(check.text for check in study.checks)
    expected = nca_core.fit(counts, network, samples=sheet, adjust="origin", contrasts=contrasts)
    assert_frame_equal(
        nca_core.fit(study, network, contrasts=contrasts).contrasts, expected.contrasts
    )
    assert set(nca_core.fit(study, network).contrasts["versus"]) == {"mock"}
    with pytest.raises(nca_core.InputError, match="Give scale to `prepare`"):
        nca_core.fit(study, network, scale="tpm")
