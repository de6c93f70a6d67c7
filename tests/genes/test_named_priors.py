"""Priors by name, which share the gene tables' cache and loopback host."""

import pandas as pd
import pytest

import nca_core
from nca_core import InputError
from nca_core.cli import main
from nca_core.io.catalogue import cache_folder, catalogue, parts_of
from nca_core.io.results import read_records
from nca_core.network.evidence import LAYERS
from nca_core.network.prior import as_prior
from nca_core.solvers.anchored.solve import curated_standing

COLLECTRI = b"source,target,weight,PMID\nTP53,MDM2,1,11;12;13\nTP53,CCN2,-1,\nBMAL1,IL6,1,14\n"
PUBLISHED = (
    b"source,target,weight,resources,references,sign_decision\n"
    b"TP53,MDM2,1,A;B,CollecTRI:11;CollecTRI:12,PMID\n"
    b"TP53,CCN2,1,A,CollecTRI:13,default activation\n"
)


def test_a_source_is_downloaded_once_and_graded_by_its_references(host):
    host.serve("collectri", COLLECTRI)
    network = nca_core.load_prior("CollecTRI")
    pd.testing.assert_frame_equal(nca_core.load_prior("collectri"), network)
    assert len(host.asked) == 1
    confidence = network.set_index("target")["confidence"]
    assert confidence["MDM2"] > confidence["CCN2"] == confidence["IL6"] == 1


def test_the_mirror_comes_before_the_address_and_a_damaged_cache_is_replaced(host):
    host.serve("collectri", COLLECTRI)
    network = nca_core.load_prior("collectri", mirror=host.folder)
    assert not host.asked
    nca_core.load_prior("collectri")
    for path in cache_folder().iterdir():
        path.write_bytes(path.read_bytes()[:60])
    pd.testing.assert_frame_equal(nca_core.load_prior("collectri"), network)


def test_the_publishers_file_is_the_second_address(host, caplog):
    other = host.folder / catalogue()["collectri"]["other_file"]
    other.write_bytes(b"<html>Sign in</html>")
    with pytest.raises(InputError, match="web page"):
        nca_core.load_prior("collectri")
    other.write_bytes(PUBLISHED)
    network = nca_core.load_prior("collectri").set_index("target")
    assert network["weight"].isna().to_dict() == {"CCN2": True, "MDM2": False}
    assert network["references"]["MDM2"] == "11;12"
    assert "another file than the pinned one" in caplog.text
    host.asked.clear()
    nca_core.load_prior("collectri")
    assert not host.asked


def test_a_pinned_source_with_other_bytes_is_refused(host):
    (host.folder / catalogue()["trrust"]["file"]).write_text("A\tx\tRepression\t1\n")
    with pytest.raises(InputError, match="wrong checksum"):
        nca_core.load_prior("trrust")


def test_a_file_comes_before_a_name(host, tmp_path, monkeypatch, capsys):
    host.serve("collectri", COLLECTRI)
    monkeypatch.chdir(tmp_path)
    assert main(["check", "collectri", "--samples", "4"]) == 0
    (tmp_path / "collectri").write_text("source,target\nA,x\n")
    assert main(["check", "collectri", "--samples", "4"]) == 0
    assert main(["check", "colectri", "--samples", "4"]) == 2
    out, error = capsys.readouterr()
    assert out.index("3 edges") < out.index("1 edges")
    assert "no file colectri" in error
    assert "Did you mean 'collectri'" in error


def test_integrated_joins_its_layers_under_one_name_for_each_gene(host, caplog, r_file):
    assert set(LAYERS) < set(parts_of("integrated"))
    host.serve("collectri", COLLECTRI)
    host.serve("dorothea", r_file(tf=["ARNTL"], confidence=["B"], target=["IL6"], mor=[1.0]))
    for name in LAYERS.keys() - {"collectri", "dorothea"}:
        host.serve(name, b"TP53_1_CHIP\tCTGF\tIL8\tIL6\nJUN\tIL6\tCTGF\tNEW\n")
    network = nca_core.load_prior("integrated").set_index(["source", "target"])
    assert "non-commercial" in caplog.text
    assert network.index.levels[1].tolist() == ["CCN2", "CXCL8", "IL6", "MDM2", "NEW"]
    assert network["evidence"]["TP53", "CCN2"] == "ChIP-seq;co-expression;curated"
    assert network["evidence"]["BMAL1", "IL6"] == "DoRothEA;curated"


@pytest.mark.slow
def test_the_workflow_merges_priors_as_the_library_does(host, run_workflow, tmp_path):
    host.serve("collectri", COLLECTRI)
    (tmp_path / "own.csv").write_text("source,target,weight\nTP53,MDM2,1\nTP53,IL6,-1\n")
    weights = {"own": 2, "collectri": 1}
    config = {
        "sources": {"collectri": str(host.files["collectri"])},
        "priors": {"own": {"table": "own.csv"}, "both": {"merge": weights}},
    }
    run_workflow(config, merged := "results/analysis/priors/both.tsv")
    parts = {
        "own": pd.read_csv(tmp_path / "own.csv"),
        "collectri": nca_core.load_prior("collectri"),
    }
    expected = nca_core.merge_priors(parts, weights)
    pd.testing.assert_frame_equal(read_records(tmp_path / merged).iloc[:, :5], expected.iloc[:, :5])
    config["priors"]["both"]["merge"] = ["own", "both"]
    assert "part of priors.both.merge" in run_workflow(config, "-n", check=False).stderr


def test_an_edge_goes_to_the_regulator_that_its_paper_meant(host):
    host.serve(
        "collectri",
        b"source,target,weight,PMID\nTTF1,TG,-1,1\nTTF1,DIO2,1,2\nNKX2-1,TG,1,3\n"
        b"SF1,STAR,1,4\nSF1,U2AF2,1,5\nNR5A1,STAR,1,4\n",
    )
    network = nca_core.load_prior("collectri")[["source", "target", "weight", "references"]]
    assert network.to_numpy().tolist() == [
        ["NKX2-1", "DIO2", 1, "2"],
        ["NKX2-1", "TG", 1, "1;3"],
        ["NR5A1", "STAR", 1, "4"],
        ["SF1", "U2AF2", 1, "5"],
    ]


def test_integrated_holds_a_regulator_once_although_a_layer_drops_its_hyphen(host, r_file):
    host.serve("collectri", COLLECTRI + b"NKX2-1,IL6,1,15\n")
    host.serve("dorothea", r_file(tf=["ARNTL"], confidence=["B"], target=["IL6"], mor=[1.0]))
    for name in LAYERS.keys() - {"collectri", "dorothea"}:
        host.serve(name, b"NKX21_ARCHS4\tCTGF\tIL8\tIL6\nJUN\tIL6\tCTGF\tNEW\n")
    network = nca_core.load_prior("integrated")
    assert set(network["source"]) == {"BMAL1", "JUN", "NKX2-1", "TP53"}
    prior = as_prior(network)
    standing = pd.Series(curated_standing(prior), prior.regulators)
    assert standing["TP53"] > standing["BMAL1"] > standing["JUN"] == 0


@pytest.mark.slow
def test_a_priors_kind_and_weights_survive_the_workflows_file(host, run_workflow, tmp_path):
    host.serve("progeny", b'"","EGFR","p53"\n"MDM2",0,9.5\n"EGFR",-1.25,0.5\n')
    (tmp_path / "own.csv").write_text("source,target\nstress,MDM2\n")
    config = {
        "sources": {"progeny": str(host.files["progeny"])},
        "priors": {"paths": {"source": "progeny"}, "own": {"table": "own.csv", "kind": "gene set"}},
    }
    files = [f"results/analysis/priors/{name}.tsv" for name in config["priors"]]
    run_workflow(config, *files, cores=1)
    paths, own = (read_records(tmp_path / file) for file in files)
    assert (as_prior(paths).kind, as_prior(own).kind) == ("pathway", "gene set")
    assert paths["weight"].tolist() == [-1.25, 0.5, 9.5]
