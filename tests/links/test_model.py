import tracemalloc

import numpy as np
import pandas as pd
import pytest

from nca_core import InputError, fit_links
from nca_core.links import graph
from nca_core.links.methods import METHODS
from nca_core.links.options import OPTIONS
from nca_core.links.simulation import simulate_links

DATA = simulate_links(0, (60, 32), 240, (8, 8), 4)
LINKS, ROWS, COLUMNS = DATA.links, DATA.row_features, DATA.column_features
ITERATIVE = ["auto", "imc", "rimc", "srimc"]


def test_the_config_knows_every_method():
    assert set(OPTIONS) == set(METHODS)


@pytest.mark.parametrize("method", ITERATIVE)
def test_history_descends_for_exactly_max_iter_on_signed_features(method):
    signed = ROWS - ROWS.mean(), COLUMNS - COLUMNS.mean()
    history = fit_links(LINKS, *signed, method=method, rank=4, max_iter=12, tol=0).history
    assert len(history) == 12
    assert np.diff(history).max() <= 1e-9 * history[0]
    assert history[-1] < history[0]


@pytest.mark.parametrize("method", ["imc", "rimc", "srimc", "kernel_ridge"])
def test_an_unseen_entity_scores_like_a_known_one_with_its_features(method):
    model = fit_links(LINKS, ROWS, COLUMNS, method=method)
    rows, columns = ROWS.iloc[[5, 2], ::-1], COLUMNS.iloc[[7, 1, 3]]
    expected = model.score().loc[rows.index, columns.index]
    pd.testing.assert_frame_equal(model.score(rows, columns), expected, check_names=False)


def test_an_unseen_entity_s_scores_do_not_depend_on_its_company():
    model = fit_links(LINKS, ROWS, COLUMNS)
    for few, many in [
        ((ROWS[:1], None), (ROWS[:9], None)),
        ((None, COLUMNS[:1]), (None, COLUMNS[:9])),
        ((ROWS[:1], COLUMNS[:1]), (ROWS[:9], COLUMNS[:9])),
    ]:
        alone = model.score(*few)
        pd.testing.assert_frame_equal(alone, model.score(*many).loc[alone.index, alone.columns])


@pytest.mark.parametrize("method", ["auto", "rimc"])
def test_order_repeats_and_letter_case_change_nothing(method):
    messy = pd.concat([LINKS, LINKS[:9]]).sample(frac=1, random_state=0)
    messy["row_id"] = messy["row_id"].str.upper() + " "
    found = fit_links(messy, ROWS[::-1], COLUMNS[::-1], method=method).score()
    pd.testing.assert_frame_equal(found, fit_links(LINKS, ROWS, COLUMNS, method=method).score())


@pytest.mark.parametrize("method", [name for name in METHODS if name != "tslincrna"])
def test_entities_with_only_links_or_only_features_are_kept(method):
    rows = pd.concat([ROWS[10:], ROWS[:1].set_axis(["unlinked"])])
    rows.iloc[0, 0] = np.nan
    scores = fit_links(LINKS, rows, COLUMNS[3:], method=method).score()
    assert set(scores.index) == {*LINKS["row_id"], *rows.index}
    assert np.isfinite(scores).all(axis=None)
    assert scores.loc["unlinked"].nunique() > 1 or method in ("nmf", "lrlslda")


def test_auto_needs_no_features_and_few_links():
    assert fit_links(LINKS).weights.index[0].startswith("links")
    tiny = fit_links(pd.DataFrame([[1, 1], [2, 1]]))
    assert np.isfinite(tiny.score()).all(axis=None)
    assert tiny.top()[0].empty


def test_an_unlinked_column_does_not_flood_the_candidates():
    columns = pd.concat([COLUMNS, COLUMNS.mean().to_frame("unlinked").T])
    by_row, _ = fit_links(LINKS, ROWS, columns).top(1)
    assert (by_row["column_id"] == "unlinked").mean() < 0.1


@pytest.mark.parametrize("prefix", ["", "similarity to "])
def test_a_similarity_matrix_is_recognised(prefix):
    similarity = np.exp(ROWS.T.corr() - 1).add_prefix(prefix)
    known = ROWS.index[5:]
    model = fit_links(LINKS[LINKS["row_id"].isin(known)], similarity.loc[known, prefix + known])
    assert model.weights.index.str.contains("given").any()
    best = model.score(similarity[:5]).idxmax(axis=1)
    assert (COLUMNS.index.get_indexer(best) % 4 == np.arange(5) % 4).sum() >= 4


def test_a_new_row_that_resembles_nothing_scores_lower():
    similarity = np.exp(5 * (ROWS.T.corr() - 1))
    new = pd.DataFrame([similarity.iloc[0], similarity.iloc[0] / 50], ["alike", "remote"])
    totals = np.exp(fit_links(LINKS, similarity).score(new)).sum(axis=1)
    assert totals["alike"] > 1.05 * totals["remote"]


@pytest.mark.parametrize("keep_known", [False, True])
def test_top_agrees_with_the_whole_matrix(monkeypatch, keep_known):
    monkeypatch.setattr(graph, "BATCH_CELLS", 200)
    model = fit_links(LINKS, ROWS, COLUMNS, method="kernel_ridge")
    pairs = model.score().stack().rename_axis(list(LINKS)).reset_index(name="score")
    pairs["known"] = pairs.merge(LINKS, how="left", indicator=True)["_merge"] == "both"
    pairs = pairs[keep_known | ~pairs["known"]]
    for found, axis in zip(model.top(3, keep_known), LINKS, strict=True):
        best = pairs.sort_values([axis, "score"], ascending=[True, False]).groupby(axis).head(3)
        pd.testing.assert_frame_equal(found[list(best)], best.reset_index(drop=True))
        assert found["rank"].tolist() == (found.groupby(axis).cumcount() + 1).tolist()


def test_top_never_holds_the_score_matrix():
    model = fit_links(pd.DataFrame({"row": range(4000), "column": range(4000)}), method="random")
    tracemalloc.start()
    model.top(5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4000 * 4000 * 8 / 4


@pytest.mark.parametrize(
    ("tables", "options", "message"),
    [
        ((LINKS[:0], ROWS), {}, "no links"),
        ((LINKS[["row_id"]],), {}, "first two columns"),
        ((LINKS.replace("simulated_column_1", ""),), {}, "lack their second id"),
        ((LINKS, COLUMNS, ROWS), {}, "swapped"),
        ((LINKS, ROWS.T), {}, "transposed"),
        ((LINKS, ROWS.reset_index()), {}, "text in id"),
        ((LINKS, ROWS.assign(x=np.inf)), {}, "infinite"),
        ((LINKS, pd.concat([ROWS, ROWS[:1] + 1])), {}, "same id: simulated_row_1"),
        ((LINKS, ROWS), {"method": "imc"}, "need features"),
        ((LINKS,), {"method": "rmic"}, "Did you mean 'rimc'"),
        ((LINKS,), {"method": "ease", "penalty": -1}, "penalty: Input should be greater"),
        ((LINKS,), {"method": "nmf", "rank": 0}, "rank: Input should be greater"),
        ((LINKS,), {"method": "tslincrna"}, "needs gene_expression"),
        ((LINKS,), {"ranks": 3}, "Unknown key"),
        ((pd.DataFrame({"a": range(10_001), "b": range(10_001)}),), {}, "shorter side"),
    ],
)
def test_bad_input_is_named(tables, options, message):
    with pytest.raises(InputError, match=message):
        fit_links(*tables, **options)


def test_unseen_entities_that_cannot_be_scored_are_refused():
    with pytest.raises(InputError, match="scores no unseen"):
        fit_links(LINKS, ROWS, method="ease").score(ROWS)
    with pytest.raises(InputError, match="lack the features feature_1"):
        fit_links(LINKS, ROWS).score(ROWS.iloc[:, 1:])


@pytest.mark.parametrize("method", ["imc", "rimc", "srimc"])
def test_many_signed_features_do_not_collapse_the_scores(method):
    data = simulate_links(0, (200, 120), 500, (100, 200))
    signed = (table - table.mean() for table in (data.row_features, data.column_features))
    scores = fit_links(data.links, *signed, method=method, max_iter=10).score().stack()
    assert scores[pd.MultiIndex.from_frame(data.links)].mean() > scores.quantile(0.9) > 0
