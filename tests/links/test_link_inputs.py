import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from nca_core import InputError
from nca_core.cli import main
from nca_core.config.links import LinkSet
from nca_core.io.results import read_records
from nca_core.links.claims import link_claims
from nca_core.links.evaluation import IMC_FAMILY, Experiment, evaluate, summarise
from nca_core.links.files import read_links
from nca_core.links.labels import graph_of
from nca_core.links.name_rules import gene_rules, match_names
from nca_core.links.reduction import from_pairs, from_similarity, from_text
from nca_core.links.simulation import simulate_links
from nca_core.plots.links import protocol_figure


def test_gene_names_match_by_the_first_rule_that_finds_them():
    genes = pd.DataFrame({"id": ["E1", "E2", "E3"], "name": ["PAX8-AS1", "EGFR", "PVT1"]})
    synonyms = pd.DataFrame({"id": ["E1", "E3", "E3", "E2"], "name": ["X", "X", "OLD", "ERBB"]})
    expected = {"pax8\u2010as1": "E1", "old": "E3", "lncRNA-PVT1": "E3", "E3.2": "E3"}
    lost = {name: name for name in ("X", "ERBB", "lncRNA-EGFR")}
    rules = gene_rules(genes.assign(coding=[False, True, False]), synonyms)
    found = match_names(expected | lost, rules).set_index("name")
    assert found["id"].to_dict() == expected | lost
    assert found.loc["X", "rule"] == "ambiguous by synonym: E1 E3"


def test_an_isoform_joins_its_gene_and_unmatched_spellings_join_each_other():
    genes = pd.DataFrame({"id": ["E1", "E2"], "name": ["NEAT1", "TP53"], "coding": [False, True]})
    names = ["NEAT1_2", "NEAT12", "TP53a", "ATB", "lncRNA-ATB"]
    found = match_names(names, gene_rules(genes, genes[:0])).set_index("name")["id"]
    assert found[names].tolist() == ["E1", "NEAT12", "TP53a", "ATB", "ATB"]


@pytest.mark.parametrize("rank", [3, 20])
def test_pairs_give_the_leading_singular_vectors(rank):
    members = np.random.default_rng(0).random((30, 25)) < 0.3
    pairs = pd.DataFrame(np.argwhere(members)).map("{:02}".format)
    vectors, values, _ = np.linalg.svd(members * 1.0)
    expected = np.abs(vectors[:, :rank] * values[:rank])
    assert from_pairs(pairs, rank).abs().to_numpy() == pytest.approx(expected, abs=1e-8)


def test_text_and_similarity_keep_like_entities_close():
    text = pd.DataFrame([["a", "lung tumour"], ["b", "the lung"], ["c", "heart failure"]])
    block = from_text(text, 5)
    assert block.loc["a"] @ block.loc["b"] > 0.3 > abs(block.loc["a"] @ block.loc["c"])
    similarity = block @ block.T
    reduced = from_similarity(similarity.iloc[:, ::-1], 5)
    assert (reduced @ reduced.T).to_numpy() == pytest.approx((similarity @ similarity).to_numpy())
    with pytest.raises(InputError, match="each id once"):
        from_similarity(similarity[:2], 5)


@pytest.mark.parametrize("header", ["", "lncRNA,Disease\n", "this,that\n"])
def test_a_link_list_keeps_every_link_with_or_without_a_header(tmp_path, header):
    (tmp_path / "links.csv").write_text(header + "a,x\nb,x\nNA,007\n")
    expected = [["a", "x"], ["b", "x"], ["NA", "007"]]
    assert read_links(tmp_path / "links.csv").to_numpy().tolist() == expected


@pytest.mark.parametrize("text", ["row,column,label\na,x,1\nb,x,0\n", "id,x,y\na,1,0\nb,0,0\n"])
def test_listed_non_links_and_matrices_are_refused(tmp_path, text):
    (tmp_path / "links.csv").write_text(text)
    with pytest.raises(InputError, match="linked pairs only"):
        read_links(tmp_path / "links.csv")


@pytest.fixture
def own_files(tmp_path):
    data = simulate_links(0, (40, 24), 160, (8, 8), 4)
    data.links.to_csv(tmp_path / "links.csv", index=False)
    data.row_features.to_csv(tmp_path / "rows.csv")
    data.column_features.T.corr().to_csv(tmp_path / "columns.csv")
    ids = data.row_features.index
    names = pd.Series(ids.str.replace("simulated_row_", "Row "), ids, name="name")
    names.to_csv(tmp_path / "names.csv")
    (tmp_path / "sites.csv").write_text("id,site\nRow 1,a\nRow 2,a\nRow 2,b\n")
    return data


def test_nca_rank_lists_named_new_candidates(tmp_path, monkeypatch, own_files):
    monkeypatch.chdir(tmp_path)
    features = "--row-features rows.csv --column-features columns.csv"
    assert main(f"rank links.csv {features} --row-names names.csv --top 3 -o out".split()) == 0
    by_row = read_records("out/candidates_by_row.tsv")
    assert len(by_row) == 40 * 3
    assert by_row["row_name"][0] == "Row 1"
    assert by_row.merge(own_files.links).empty
    assert main(["rank", "links.csv", "--row-features", "columns.csv", "-o", "bad"]) == 2
    assert not (tmp_path / "bad").exists()


@pytest.mark.slow
def test_the_workflow_ranks_and_evaluates_a_user_s_set(tmp_path, run_workflow, own_files):
    link_set = {
        "table": "links.csv",
        "row_names": "names.csv",
        "row_features": {"levels": {"table": "rows.csv"}, "sites": {"pairs": "sites.csv"}},
        "column_features": {"alike": {"similarity": "columns.csv", "rank": 5}},
        "keep_known": True,
        "evaluation": {"repeats": 2, "methods": ["auto", "imc"], "protocols": ["known"]},
    }
    run_workflow({"links": {"mine": link_set}}, "--until", "rank_links", "evaluate_links")
    folder = tmp_path / "results/analysis/links/mine"
    assert read_records(folder / "candidates_by_column.tsv")["known"].any()
    sites = read_records(folder / "data/row_features/sites.tsv")
    assert sites["id"].tolist() == ["simulated_row_1", "simulated_row_2"]
    assert set(read_records(folder / "evaluation/metrics.tsv")["k"]) == {0, *range(5, 101, 5)}
    assert set(read_records(folder / "evaluation/claims.tsv")["verdict"]) == {"not run"}


def test_a_tested_claim_names_a_panel_that_is_drawn():
    data = simulate_links(0, (40, 24), 160, (8, 8), 4)
    graph, methods = graph_of(data.links, data.row_features, data.column_features), IMC_FAMILY
    quick = {name: {"rank": 2, "max_iter": 2} for name in methods}
    summary = summarise(
        evaluate(graph, Experiment(methods, ["new_rows"], False, [], quick, 0), [0, 1])
    )
    claims = link_claims(summary, "simulated", "links/mine")
    assert claims["caveat"].str.contains("own matrices").all()
    (claim,) = claims.query("figure != ''").itertuples()
    assert (claim.claim[:8], claim.figure) == ("Figure 2", "links/mine/new_rows.png")
    panels = protocol_figure(summary, "new_rows", "simulated")[0].axes
    assert {axes.get_title("left"): axes.get_ylabel() for axes in panels}[claim.panel] == "recall@k"


@pytest.mark.parametrize("name", ["evidence.tsv", "candidates_by_row.tsv"])
def test_nca_rank_replaces_only_its_own_files(tmp_path, monkeypatch, own_files, capsys, name):
    monkeypatch.chdir(tmp_path)
    text = (tmp_path / "links.csv").read_text()
    (tmp_path / name).write_text(text)
    for links, message in [(name, "replace the input"), ("links.csv", "nca did not write")]:
        assert main(["rank", links, "-o", "."]) == 2
        assert message in capsys.readouterr().err
    assert (tmp_path / name).read_text() == text
    assert not (tmp_path / "candidates.tsv").exists()
    (tmp_path / name).unlink()
    assert [main(["rank", "links.csv", "--top", top, "-o", "."]) for top in "12"] == [0, 0]
    assert len(read_records("candidates_by_row.tsv")) == 2 * 40


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"options": {"rimc": {"rnak": -3}}}, "Did you mean 'rank'"),
        ({"options": {"rimc": {"rank": -3}}}, "rank: Input should be greater than 0"),
        ({"options": {"rmic": {}}}, "Did you mean 'rimc'"),
        ({"references": "pubmed"}, "A source brings its own"),
        ({"evaluation": {"protocols": ["later"]}}, "needs the links' references or dates"),
        ({"evaluation": {"earlier_features": ["x"]}}, "Unknown feature table 'x'"),
    ],
)
def test_the_config_refuses_bad_settings(given, message):
    with pytest.raises(InputError, match=message):
        LinkSet.validated({"source": "simulated"} | given, "links")


def test_checking_the_options_imports_nothing_heavy():
    code = "import sys, nca_core.config.links; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.slow
def test_the_workflow_follows_the_content_of_the_links(tmp_path, run_workflow, own_files):
    config = {"links": {"mine": {"table": "links.csv", "references": "pubmed", "top": 1}}}
    for n_links in (150, 40):
        links = own_files.links[:n_links].assign(pubmed=range(n_links))
        links.to_csv(tmp_path / "links.csv", index=False)
        os.utime(tmp_path / "links.csv", (0, 0))
        run_workflow(config, "--until", "rank_links")
        by_row = read_records(tmp_path / "results/analysis/links/mine/candidates_by_row.tsv")
        assert set(by_row["row_id"]) == set(links["row_id"])
        assert by_row["references"].notna().any()
