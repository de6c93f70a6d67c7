"""References, the protocol `later`, the best pairs overall and their reasons."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from nca_core import InputError, fit_links
from nca_core.cli import main
from nca_core.io.results import read_records
from nca_core.links.back_test import BackTest, Forecast
from nca_core.links.blend import across_rows
from nca_core.links.evaluation import Experiment, evaluate, evaluate_later, run_experiment
from nca_core.links.labels import graph_of
from nca_core.links.methods import fit_method
from nca_core.links.protocols import later_split
from nca_core.links.simulation import simulate_links

DATA = simulate_links(0, (120, 48), 700, (8, 8), 4)
# Simulated papers in a random order, each with one link.
PAPERS = DATA.links.assign(pubmed=1000 + np.random.default_rng(0).permutation(len(DATA.links)))
RARE = PAPERS["column_id"].value_counts().index[-1]
SCREEN = pd.DataFrame({"row_id": [f"probe{n}" for n in range(400)], "column_id": RARE, "pubmed": 1})
LATER = Experiment(["auto", "popularity"], ["later"], False, [], {}, 0)


def links_of(*lines):
    return pd.DataFrame(lines, columns=["row_id", "column_id", "pubmed"])


def test_a_study_shares_its_weight_and_studies_add_up():
    screen = [(f"probe{n}", "z", "5") for n in range(50)]
    links = links_of(("a", "x", "1"), ("b", "x", "2;3"), ("b", "x", "3"), ("c", "x", None), *screen)
    graph = graph_of(links, references="pubmed")
    weights = pd.Series(graph.reported.sum(axis=1), graph.rows.ids)
    assert weights[["a", "b", "c", "probe7"]].tolist() == pytest.approx([1, 2, 1, 1 / 50])


@pytest.mark.parametrize("spelt", ["{}", "PMID:{}", "{}.0", "{:,}", "{:E}", " {} ; {}", "{},{}"])
def test_the_spelling_of_a_pubmed_id_changes_nothing(spelt):
    respelt = PAPERS.assign(pubmed=[spelt.format(each, each) for each in PAPERS["pubmed"]])
    found, expected = (graph_of(each, references="PubMed").reports for each in (respelt, PAPERS))
    pd.testing.assert_frame_equal(found, expected)


@pytest.mark.parametrize("label", [str, "study {}".format])
def test_a_screen_does_not_bend_the_lists(label):
    links = pd.concat([PAPERS, SCREEN]).assign(pubmed=lambda t: t["pubmed"].map(label))

    def share_of_lists(**given):
        by_row = fit_links(links, **given).top(5)[0]
        return (by_row["column_id"][by_row["row_id"].isin(PAPERS["row_id"])] == RARE).sum() / 120

    assert share_of_lists(references="pubmed") < 0.05 < 0.15 < share_of_lists()


def test_a_link_that_several_papers_report_counts_more():
    twins = [(f"simulated_row_{n}", twin) for n in (1, 5, 9, 13) for twin in ("once", "often")]
    more = [(*pair, f"{pair}{n}") for pair in twins for n in range(4 if "often" in pair else 1)]
    scores = fit_links(
        pd.concat([PAPERS.assign(pubmed=PAPERS["pubmed"].map(hex)), links_of(*more)]),
        references="pubmed",
    ).score()
    assert (scores["often"] > scores["once"])[["simulated_row_17", "simulated_row_2"]].all()


def test_the_papers_methods_ignore_references():
    given = pd.concat([PAPERS, SCREEN]), DATA.row_features, DATA.column_features
    plain, referenced = (
        fit_links(*given, method="rimc", max_iter=5, references=r) for r in (None, "pubmed")
    )
    pd.testing.assert_frame_equal(plain.score(), referenced.score())


def test_the_order_of_lines_changes_no_score():
    found, expected = (
        fit_links(each, references="pubmed").score() for each in (PAPERS[::-1], PAPERS)
    )
    pd.testing.assert_frame_equal(found, expected)


def test_later_trains_on_exactly_what_was_known_at_the_cut():
    late_screen = SCREEN.assign(pubmed=5000)
    held, growth = later_split(
        graph_of(pd.concat([PAPERS, late_screen]), references="pubmed"), 1400
    )
    earlier, later = PAPERS[PAPERS["pubmed"] < 1400], PAPERS[PAPERS["pubmed"] >= 1400]
    blind = graph_of(earlier, references="pubmed")
    assert held.training.rows.ids.equals(blind.rows.ids)
    assert held.training.columns.ids.equals(blind.columns.ids)
    assert (held.training.support != blind.support).nnz == 0
    findable = later["row_id"].isin(earlier["row_id"]) & later["column_id"].isin(
        earlier["column_id"]
    )
    assert held.hidden.nnz == findable.sum()
    assert growth == pytest.approx((len(later) + 1) / len(earlier))


def test_later_sees_only_the_features_that_are_said_to_be_older():
    def cuts(features, *earlier):
        experiment = Experiment(["auto"], ["later"], False, [], {}, 0, [1400], earlier)
        return evaluate_later(graph_of(PAPERS, features, references="pubmed"), experiment)[1]

    pd.testing.assert_frame_equal(cuts({"new": DATA.row_features}), cuts(None))
    assert not cuts({"old": DATA.row_features}, "old").equals(cuts(None))


def test_dates_cut_like_pubmed_ids():
    days = pd.Timestamp("2010-01-01") + pd.to_timedelta(PAPERS["pubmed"], unit="D")
    by_date = evaluate_later(graph_of(PAPERS.assign(day=days), dates="day"), LATER)[1]
    by_id = evaluate_later(graph_of(PAPERS, references="pubmed"), LATER)[1]
    pd.testing.assert_frame_equal(by_date.drop(columns="cut"), by_id.drop(columns="cut"))


@pytest.mark.parametrize("shuffled", [False, True])
def test_about_as_many_are_confirmed_as_expected(shuffled):
    links = PAPERS.copy()
    if shuffled:
        links["column_id"] = np.random.default_rng(0).integers(48, size=len(links))
    cuts = evaluate_later(graph_of(pd.concat([links, SCREEN]), references="pubmed"), LATER)[1]
    assert cuts.groupby("cut")["test_links"].nunique().tolist() == [1, 1, 1]
    auto = cuts.query("method == 'auto' and trained_on == 'every study'")
    assert 0.5 < auto["confirmed"].sum() / auto["expected"].sum() < 2
    assert (auto["confirmed"].sum() > 60) != shuffled


def test_rows_with_two_links_are_reported_apart():
    """Popularity always finds a probe's one link, and never the own links of the other rows."""
    own = [(f"row{n}", f"own{n}{side}", 2) for n in range(200) for side in "ab"]
    links = pd.concat([links_of(*own), SCREEN])
    experiment = Experiment(["popularity"], ["new_rows"], False, [], {}, 0)
    recall = evaluate(graph_of(links), experiment, [0]).query("k == 5").set_index("metric")["value"]
    assert recall["recall"] == pytest.approx(2 / 3, abs=0.15)
    assert recall["recall_two_links"] == 0


def test_the_number_of_processes_changes_no_result():
    experiment = Experiment(["ease"], ["known", "later"], True, [], {}, 0)
    one, two = (
        run_experiment(graph_of(PAPERS, references="pubmed"), experiment, 3, n) for n in (1, 2)
    )
    assert set(one[0]["protocol"]) == {"known", "later"}
    pd.testing.assert_frame_equal(one[0], two[0])


@pytest.mark.parametrize("method", ["auto", "kernel_ridge"])
def test_best_is_the_top_of_the_whole_matrix(monkeypatch, method):
    monkeypatch.setattr("nca_core.links.graph.BATCH_CELLS", 500)
    model = fit_links(PAPERS, DATA.row_features, DATA.column_features, method=method)
    scores = model.score().stack().drop(pd.MultiIndex.from_frame(DATA.links))
    best = model.best(30)
    assert best["score"].tolist() == scores.nlargest(30).tolist()
    assert scores[pd.MultiIndex.from_frame(best[list(DATA.links)])].tolist() == list(best["score"])
    assert ("expected" in best) == (method == "auto")


def test_less_growth_expects_fewer():
    model = fit_links(PAPERS, references="pubmed")
    doubled, tenth = model.best(50), model.best(50, growth=0.1)
    assert doubled["expected"].tolist() == pytest.approx(doubled["chance"].cumsum(), abs=0.01)
    assert tenth["expected"].iloc[-1] < doubled["expected"].iloc[-1] / 2


def test_a_reason_names_known_links_with_their_references():
    links = links_of(("a", "x", 11), ("b", "x", 12), ("b", "y", 13), ("c", "z", 14))
    model = fit_links(links, references="pubmed", column_names=pd.Series({"y": "Why"}))
    pairs = model.explain(pd.DataFrame({"row_id": ["A", "c"], "column_id": ["y", "x"]}, [7, 3]))
    assert pairs["reason"].tolist() == [
        "a is linked to x [11], similar to Why by shared links. Linked to Why: b [13], similar to "
        "a by shared links. Known links: 1 for a, 1 for Why.",
        "Known links: 1 for c, 2 for x.",
    ]
    assert pairs["references"].tolist() == ["11;13", ""]


def test_every_reference_of_a_reason_reports_the_row_or_the_column():
    model = fit_links(PAPERS, DATA.row_features, DATA.column_features, references="pubmed")
    best = model.best(100).assign(pubmed=lambda t: t["references"].str.split(";")).explode("pubmed")
    cited = best.merge(PAPERS.astype(str), on="pubmed", suffixes=("", "_cited"))
    assert len(cited) == len(best) > 300
    assert cited.eval("(row_id == row_id_cited) != (column_id == column_id_cited)").all()


def test_a_broader_link_is_marked_and_a_narrower_one_settles_the_pair():
    links = links_of(
        ("a", "cancer", 1), ("b", "sclc", 2), ("c", "lung", 3), ("c", "cancer", 4), ("d", "flu", 5)
    )
    parents = pd.DataFrame([["sclc", "lung"], ["lung", "unlisted"], ["unlisted", "cancer"]])
    model = fit_links(links, column_parents=parents)
    best = model.best().set_index(["row_id", "column_id"])
    assert best["follows_from"][lambda marks: marks != ""].to_dict() == {
        ("a", "lung"): "broader: cancer",
        ("a", "sclc"): "broader: cancer",
        ("c", "sclc"): "broader: lung",
    }
    for table in (best.reset_index(), *model.top()):
        assert table.query("row_id == 'b'")["column_id"].tolist() == ["flu"]
    kept = model.candidates(keep_known=True)["candidates_by_row"].query("row_id == 'b' and known")
    assert dict(zip(kept["column_id"], kept["follows_from"], strict=True)) == {
        "sclc": "",
        "lung": "narrower: sclc",
        "cancer": "narrower: sclc",
    }


def test_links_that_only_imply_each_other_are_refused():
    circle = pd.DataFrame([["x", "y"], ["y", "x"]])
    with pytest.raises(InputError, match="runs in a circle"):
        fit_links(links_of(("a", "x", 1), ("a", "y", 2)), column_parents=circle).best()


def test_later_neither_offers_nor_counts_a_pair_that_was_implied_at_the_cut():
    early = [("a", "sclc", 1), ("b", "lung", 2), ("c", "flu", 3)]
    links = links_of(*early, ("a", "lung", 8), ("b", "sclc", 9), ("c", "lung", 9))
    graph = graph_of(links, references="pubmed", column_parents=pd.DataFrame([["sclc", "lung"]]))
    held = later_split(graph, 5)[0]
    assert list(graph.columns.ids) == ["flu", "lung", "sclc"]
    assert held.hidden.toarray().tolist() == [[0, 0, 0], [0, 0, 1], [0, 1, 0]]
    assert len(Forecast.of(held, fit_method("popularity", held.training, 0, {})).best) == 9 - 4


def test_the_back_test_is_the_protocol_later():
    own = fit_links(PAPERS, DATA.row_features, references="pubmed").back_test
    cuts = evaluate_later(graph_of(PAPERS, references="pubmed"), LATER)[1].set_index("method")
    assert own["confirmed"].tolist() == cuts.loc["auto", "confirmed"].tolist()
    assert own["expected"].tolist() == cuts.loc["auto", "expected"].round(1).tolist()
    assert own["by_popularity"].tolist() == cuts.loc["popularity", "confirmed"].tolist()
    assert fit_links(PAPERS).back_test.empty


def test_a_correction_knows_nothing_from_after_its_cut():
    changed = PAPERS.assign(column_id=PAPERS["column_id"].mask(PAPERS["pubmed"] >= 1400, RARE))
    one, other = (
        BackTest(graph_of(each, references="pubmed"), "auto", {}, 0) for each in (PAPERS, changed)
    )
    assert one.correction(1400) == pytest.approx(other.correction(1400))
    assert one.correction() > other.correction() + 0.1


@pytest.mark.parametrize("bias", [-1.5, 1.5])
def test_the_correction_undoes_a_planted_bias(monkeypatch, bias):
    sound = fit_links(PAPERS, references="pubmed").best()

    def biased(blend, trials):
        blend = across_rows(blend, trials)
        return replace(blend, intercept=blend.intercept + bias)

    monkeypatch.setattr("nca_core.links.auto.across_rows", biased)
    best = fit_links(PAPERS, references="pubmed").best()
    assert (best["score"] - sound["score"]).mean() == pytest.approx(bias, abs=1e-3)
    assert best["chance"].sum() == pytest.approx(sound["chance"].sum(), rel=0.05)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"references": "pmid"}, "one column 'pmid'.*They have row_id, column_id, pubmed"),
        ({"dates": "day"}, "neither a year nor.*01/02/2016"),
        ({"column_parents": pd.DataFrame([["p", "q"]])}, "No term of column_parents"),
    ],
)
def test_bad_references_dates_and_parents_are_named(given, message):
    with pytest.raises(InputError, match=message):
        fit_links(PAPERS.assign(day="01/02/2016"), **given)


@pytest.mark.parametrize(("header", "column"), [(True, "pubmed"), (False, "3")])
def test_nca_rank_gives_the_library_s_list(tmp_path, monkeypatch, header, column):
    monkeypatch.chdir(tmp_path)
    PAPERS.to_csv("links.csv", index=False, header=header)
    assert main(f"rank links.csv --references {column} --best 9 -o out".split()) == 0
    expected = fit_links(PAPERS, references="pubmed").best(9).drop(columns="follows_from")
    pd.testing.assert_frame_equal(read_records("out/candidates.tsv")[list(expected)], expected)
