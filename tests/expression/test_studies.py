"""Public studies run from their files as published, and keep all their samples."""

import numpy as np
import pytest

import nca_core
from nca_core.io.results import read_numbers, read_records, read_samples

pytestmark = pytest.mark.slow

STUDIES = {
    "airway": {
        "table": "data/mirror/airway_rawcounts.csv",
        "samples": {"table": "data/mirror/airway_metadata.csv", "condition": "dex"},
        "control": "control",
        "adjust": ["celltype"],
    },
    "p53": {
        "table": "data/studies/p53_mouse/BcellGSE71176_p53.csv",
        "samples": {
            "table": "data/studies/p53_mouse/samples.tsv",
            "condition": ["genotype", "treatment"],
        },
        "control": "wt_mock",
    },
    "t_cells": {
        "table": "data/studies/t_cells_salmon/salmon.merged.gene_counts.tsv.gz",
        "samples": {"condition": "(.*)_REP"},
        "control": "Naive",
    },
    "hypoxia": {
        "table": "data/studies/hypoxia/GSE41491.tsv.gz",
        "annotation": "data/studies/hypoxia/probe_to_symbol.tsv.gz",
        "samples": {"time": "auto"},
        "control": "time 0",
    },
}


@pytest.fixture
def run(real_data, run_workflow, tmp_path):
    """Run one dataset up to a file in its folder, and return the folder."""
    (tmp_path / "data").symlink_to(real_data)

    def run(dataset, target):
        config = {"datasets": {"study": dataset}, "priors": {"prior": {"source": "collectri"}}}
        run_workflow(config | {"mirror": "data/mirror"}, f"results/analysis/study/{target}")
        return tmp_path / "results/analysis/study"

    return run


@pytest.mark.parametrize(
    ("study", "n_samples", "group", "regulator"),
    [
        ("airway", 8, "treated", "NR3C1"),
        ("p53", 12, "wt_IR", "TP53"),
        ("t_cells", 19, "d8_Tem", "E2F1"),
        ("hypoxia", 24, "24h", "HIF1A"),
    ],
)
def test_the_known_regulator_rises(run, study, n_samples, group, regulator):
    folder = run(STUDIES[study], "prior/anchored/contrasts.tsv")
    assert len(read_samples(folder / "samples.tsv")) == n_samples
    contrasts = read_records(folder / "prior/anchored/contrasts.tsv")
    rising = contrasts[(contrasts["group"] == group) & (contrasts["difference"] > 0)]
    assert regulator in rising["regulator"].head(10).tolist()


def test_replicates_agree_once_their_dye_swaps_are_turned(run):
    series = {
        "geo": "data/studies/dye_swap/GSE12059_series_matrix.txt.gz",
        "collapse": "none",
        "samples": {"condition": "(wild type|mutant)", "fields": ["title"]},
        "average": False,
    }
    arrays = read_numbers(run(series, "log_ratios.tsv") / "log_ratios.tsv")
    assert arrays.shape[1] == 12
    assert arrays.corr().min(axis=None) > 0.7


@pytest.mark.parametrize("given", [str, nca_core.read_expression])
def test_a_series_given_as_a_table_has_its_dye_swaps_turned(real_data, given):
    series = real_data / "studies/dye_swap/GSE12059_series_matrix.txt.gz"
    arrays = nca_core.prepare(given(series), collapse="none").log_ratios
    assert arrays.shape[1] == 12
    assert arrays.corr().min(axis=None) > 0.7


def test_fit_refuses_the_log_cpm_of_untreated_samples(real_data):
    counts = nca_core.read_expression(real_data / "mirror/airway_rawcounts.csv").iloc[:, 0:6:2]
    network = nca_core.read_network(real_data / "mirror/collectri.csv")
    for least in (0, 1, 30):
        kept = counts[counts.sum(axis=1) >= least]
        with pytest.raises(nca_core.InputError, match="not look like log ratios"):
            nca_core.fit(np.log2((kept + 0.5) / kept.sum() * 1e6), network)
