"""The public priors find what real studies are known to show."""

import pandas as pd
import pytest

import nca_core
from nca_core import InputError
from nca_core.genes.tables import look_up, symbols
from nca_core.io.r_data import read_r_table

pytestmark = pytest.mark.slow

YEAST_NAMES = {"condition": r"^(\d+_\d+_[^_]+)_r\d"}


@pytest.fixture(scope="module")
def data(real_data):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NCA_MIRROR", str(real_data / "mirror"))
        yield real_data


def rows(fit, group):
    return fit.contrasts[fit.contrasts["group"] == group].set_index("regulator")


def p53_design(data):
    sheet = data / "studies/p53_mouse/samples.tsv"
    return {"samples": sheet, "condition": ["genotype", "treatment"], "control": "wt_mock"}


def test_yeast_heat_shock_and_its_mutants(data):
    path = data / "studies/yeast_heat/complex_yeast_heatshock.tsv"
    study = nca_core.prepare(path, samples=YEAST_NAMES, control="25_0_Wildtype")
    mutants = {name: [f"37_10_{name}", "37_10_Wildtype"] for name in ("HSF1.KD", "MSN24.KO")}
    fit = nca_core.fit(study, "yeast", contrasts=mutants)
    assert fit.translation.check().ok
    for group in ("37_10_Wildtype", "37_30_Wildtype"):
        heat = rows(fit, group).loc["HSF1"]
        assert heat["lead"]
        assert heat["score"] > 0
    for strain, regulator in (("HSF1.KD", "HSF1"), ("MSN24.KO", "MSN2")):
        table = fit.contrasts[fit.contrasts["contrast"] == strain].set_index("regulator")
        assert table["score"][regulator] < 0
        assert table["fdr"][regulator] < 0.05
    with pytest.raises(InputError, match="use the prior `yeast`"):
        nca_core.fit(study, "collectri")


def test_progeny_finds_p53_and_tp53_carries_it(data):
    from nca_core.activity.pathways import carriers

    study = nca_core.prepare(data / "studies/p53_mouse/BcellGSE71176_p53.csv", **p53_design(data))
    paths, regulators = (nca_core.fit(study, prior) for prior in ("progeny", "collectri"))
    assert rows(paths, "wt_IR").index[0] == "p53"
    assert rows(paths, "wt_IR")["lead"]["p53"]
    found = carriers(
        paths.contrasts, paths.edges, paths.target_changes, regulators.contrasts, regulators.edges
    )
    assert found.query("group == 'wt_IR' and pathway == 'p53'")["regulator"].iloc[0] == "TP53"


def test_progeny_finds_tgf_beta(data):
    folder = data / "tables/tgfb_time_course"
    design = {"samples": folder / "samples.tsv", "control": "time 0", "scale": "log10"}
    fit = nca_core.fit(folder / "expression_log10.tsv.gz", "progeny", **design)
    assert {rows(fit, group).index[0] for group in ("2h", "4h", "8h", "24h", "72h")} == {"TGFb"}


def test_progeny_and_hallmark_find_hypoxia(data):
    study = nca_core.prepare(
        data / "studies/hypoxia/GSE41491.tsv.gz",
        annotation=data / "studies/hypoxia/probe_to_symbol.tsv.gz",
        samples={"time": "auto", "columns": {"cell line": r"cell line (\w+)"}},
        control="time 0",
    )
    for prior, known in (("progeny", "Hypoxia"), ("hallmark", "HYPOXIA")):
        fit = nca_core.fit(study, prior)
        assert {rows(fit, group).index[0] for group in ("4h", "8h", "24h")} == {known}


def test_progeny_finds_interferon_in_every_cell_type(data):
    cells = nca_core.fit_cells(
        data / "studies/interferon_cells/cells.h5ad",
        "progeny",
        sample="sample_id",
        type="cluster_id",
        condition="group_id",
        control="ctrl",
    )
    assert set(cells.contrasts.groupby("cell_type")["regulator"].first()) == {"JAK-STAT"}


@pytest.fixture(scope="module")
def orthologues(data):
    """Each human gene's best supported partner in each species, read without nca's tables."""
    table = read_r_table(data / "mirror/babelgene_sysdata.rda", "orthologs_df")
    best = table.sort_values("support_n", ascending=False, kind="stable")
    return best.drop_duplicates(["taxon_id", "human_symbol"])


def p53_in(data, orthologues, taxon, column):
    counts = pd.read_csv(data / "studies/p53_mouse/BcellGSE71176_p53.csv", index_col=0)
    pairs = orthologues.dropna(subset=column)
    mouse = orthologues.query("taxon_id == 10090").drop_duplicates("ensembl")
    human = counts.index.map(mouse.set_index("ensembl")["human_symbol"])
    ids = human.map(pairs[pairs["taxon_id"] == taxon].set_index("human_symbol")[column].astype(str))
    return counts.groupby(ids).sum()


@pytest.mark.parametrize("column", ["symbol", "ensembl", "entrez"])
@pytest.mark.parametrize(("species", "taxon"), [("rat", 10116), ("zebrafish", 7955)])
def test_the_p53_study_in_another_species_ids(data, orthologues, species, taxon, column):
    fit = nca_core.fit(p53_in(data, orthologues, taxon, column), "collectri", **p53_design(data))
    assert fit.translation.species == species
    assert rows(fit, "wt_IR").index[0] == "TP53"


def test_the_p53_study_in_fly_ids_needs_orthologues(data, orthologues):
    counts = p53_in(data, orthologues, 7227, "ensembl")
    with pytest.raises(InputError, match="give `orthologues`"):
        nca_core.fit(counts, "collectri", **p53_design(data))
    table = orthologues.query("taxon_id == 7227").drop_duplicates("ensembl")
    fit = nca_core.fit(counts, "collectri", orthologues=table, **p53_design(data))
    assert fit.translation.found.sum() > 1000
    assert not fit.translation.check().ok


def test_ecoli_without_iron_releases_furs_targets(data):
    ratios = nca_core.read_expression(data / "tables/perturbations/ecoli_precise/expression.tsv.gz")
    assert nca_core.fit(ratios["fur__delfur_fe2"], "ecoli").scores.iloc[:, 0].idxmin() == "Fur"


def test_airway_keeps_the_genes_whose_ids_were_retired(data):
    counts = pd.read_csv(data / "mirror/airway_rawcounts.csv", index_col=0).mean(axis=1)
    reads = counts.groupby(symbols(look_up(counts.index, "human").gene, "human")).sum()
    assert reads[["GTF2I", "TXNIP", "MARCKS"]].min() > 5000
