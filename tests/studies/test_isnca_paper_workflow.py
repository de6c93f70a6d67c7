"""config/paper.yaml, rehearsed on a simulated series of GSE13009's shape served from loopback."""

import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from nca_core.config.datasets import Simulation
from nca_core.io.results import read_numbers, read_records
from nca_core.studies.simulated_series import simulate_series

PAPER = Path(__file__).parents[2] / "config/paper.yaml"
TIMES = "10min 15min 20min 30min 45min 1h 1.5h 2h 3h 4h 6h 8h 12h 24h 36h 48h 72h"
PRIORS = ("tfacts", "htridb")
STUDY = "results/paper/studies/isnca_paper"


@pytest.fixture
def config(tmp_path, monkeypatch):
    """The paper's config with few replicates. Its GEO is a folder on loopback."""
    rng, genes = np.random.default_rng(0), [f"SIM{number}" for number in range(600)]
    wide = rng.random((200, 10)) < 0.15
    target, source = np.nonzero(np.hstack([wide, wide & (rng.random(wide.shape) < 0.5)]))
    network = pd.DataFrame({"source": [f"TF{r}" for r in source], "target": np.take(genes, target)})
    # The priors know the first 100 genes by their former symbols.
    former = {gene: f"OLD{number}" for number, gene in enumerate(genes[:100])}
    network.replace({"target": former}).to_csv(tmp_path / "network.csv", index=False)
    table = {"#tax_id": 9606, "GeneID": range(1, 601), "Symbol": genes}
    table |= {"Synonyms": [former.get(gene, "-") for gene in genes], "dbXrefs": "-"}
    table |= {"Symbol_from_nomenclature_authority": genes}
    pd.DataFrame(table).to_csv(tmp_path / "genes.tsv", sep="\t", index=False)
    (tmp_path / "orthologues.csv").write_text(
        "Gene stable ID,Gene name,Human gene stable ID,Human gene name,"
        '"Human orthology confidence [0 low, 1 high]"\n'
        "ENSMUSG00000000001,Sim0,ENSG00000000001,SIM0,1\n"
    )
    sets = (["set", "", *rng.choice(genes, 30)] for _ in range(5))
    (tmp_path / "sets.gmt").write_text(
        "".join(f"{n}" + "\t".join(s) + "\n" for n, s in enumerate(sets))
    )
    series = simulate_series(
        Simulation(conditions=["EGF", "HRG"], times=TIMES.split(), controls=1),
        seed=1,
        network=network.assign(weight=1.0),
        genes=genes,
        accessions=[f"GSM{number}" for number in range(325937, 326006)],
        title="simulated MCF7_{condition}_{time}_{replicate}",
        characteristics=False,
    )
    geo = tmp_path / "geo"
    matrix = geo / "series/GSE13nnn/GSE13009/matrix/GSE13009_series_matrix.txt.gz"
    series.write_series(matrix, "GSE13009", "GPL571")
    series.write_platform(geo / "platforms/GPLnnn/GPL571/annot/GPL571.annot.gz", "GPL571")

    given = yaml.safe_load(PAPER.read_text())
    given["sources"] = dict.fromkeys(("tfacts", "htridb"), "network.csv") | {"go_bp": "sets.gmt"}
    given["sources"] |= {"human_genes": "genes.tsv", "orthologues": "orthologues.csv"}
    given["studies"]["isnca_paper"] |= {"instances": 3, "configurations": 3}
    handler = partial(SimpleHTTPRequestHandler, directory=geo)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        for name in ("NCA_GEO_URL", "NCA_SOURCES_URL"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{server.server_port}")
        monkeypatch.delenv("NCA_MIRROR", raising=False)
        monkeypatch.delenv("NCA_OFFLINE")
        yield given
        server.shutdown()


def most_targets(study):
    sizes = read_records(study / "mcf7/tfacts/table1.tsv").set_index(["condition", "count"])
    return sizes.at[("EGF", "targets"), "isnca_max"]


@pytest.mark.slow
def test_the_rehearsal_tests_every_claim_and_reruns_only_what_changed(
    config, run_workflow, tmp_path
):
    def pending():
        process = run_workflow(config, f"{STUDY}/claims.tsv", "--dry-run")
        outputs = " ".join(re.findall(r"(?m)^ +output: (.*)", process.stdout + process.stderr))
        return {Path(path).stem for path in outputs.replace(",", " ").split()}

    run_workflow(config, f"{STUDY}/claims.tsv")
    claims = read_records(tmp_path / STUDY / "claims.tsv")
    assert claims["our_value"].notna().all()
    assert set(claims["data"]) == {
        "simulated toy network",
        *(f"mcf7 (simulated), {c} with {p}" for c in ("EGF", "HRG") for p in PRIORS),
        *PRIORS,
    }
    assert "a third" in claims["claim"][claims["data"] == "htridb"].item()
    assert claims["caveat"].str.contains("GSE13009, was not used").any()
    shown = claims["figure"][~claims["data"].isin(PRIORS)]
    assert all((tmp_path / "results/paper" / path).is_file() for path in shown)
    # A configuration has only responding genes, but more than the symbols alone could match.
    network = read_records(tmp_path / "results/paper/priors/tfacts.tsv")
    passes = read_numbers(tmp_path / "results/paper/mcf7/passes.tsv")
    passing = passes.index[passes["EGF"]]
    targets = passing.str.removeprefix("SIM").astype(int) < 200
    assert passing.isin(network["target"]).sum() < most_targets(tmp_path / STUDY) <= targets.sum()
    figures = list((tmp_path / STUDY).rglob("*.png"))
    assert len(figures) == 9
    assert all(png.with_suffix(kind).exists() for png in figures for kind in (".pdf", ".tsv"))

    assert pending() == set()
    config["studies"]["isnca_paper"]["schedules"] = {"rounds": 10}
    assert pending() == {"figure5", "shared_regulators", "table4", "claims"}

    whole = (tmp_path / STUDY / "mcf7/tfacts/figure4.tsv").read_text()
    config["studies"]["isnca_paper"]["chunk_size"] = 2
    run_workflow(config, f"{STUDY}/mcf7/tfacts/figure4.tsv")
    assert len(list((tmp_path / STUDY).rglob("fits_*.tsv"))) == 2
    assert (tmp_path / STUDY / "mcf7/tfacts/figure4.tsv").read_text() == whole
