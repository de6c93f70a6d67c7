from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import average_precision_score

from nca_core.links.evaluation import Experiment, evaluate, inner_splits, summarise, tune
from nca_core.links.labels import graph_of
from nca_core.links.methods import METHODS, fit_method
from nca_core.links.protocols import FOLDS, hidden_ranks, measure, query_metrics, split
from nca_core.links.simulation import simulate_links

DATA = simulate_links(0, (120, 80), 600, (16, 16))
GRAPH = graph_of(DATA.links, DATA.row_features, DATA.column_features)
INDUCTIVE = [name for name, method in METHODS.items() if method.inductive]


def tuned_scores(held, protocol, name):
    options = tune(name, inner_splits(held.training, protocol, 0)[:1], 0, {})
    ranker = fit_method(name, held.training, 0, options)
    return ranker.between(held.rows, held.columns)(np.arange(held.hidden.shape[0]))


@pytest.mark.parametrize("protocol", ["new_rows", "new_columns", "new_both"])
def test_changing_the_links_of_held_out_entities_changes_no_score(protocol):
    held, a = split(GRAPH, protocol, 0, 0), GRAPH.links.toarray()
    outside = np.logical_or.outer(
        ~GRAPH.rows.ids.isin(held.training.rows.ids),
        ~GRAPH.columns.ids.isin(held.training.columns.ids),
    )
    other = split(replace(GRAPH, links=csr_array(np.where(outside, 1 - a, a))), protocol, 0, 0)
    assert (held.hidden != other.hidden).nnz
    for name in INDUCTIVE:
        assert np.array_equal(*(tuned_scores(each, protocol, name) for each in (held, other)))


@pytest.mark.parametrize("name", [name for name in METHODS if name != "tslincrna"])
def test_changing_held_out_links_changes_no_score(name):
    held = split(GRAPH, "known", 0, 0)
    moved = csr_array(np.roll(held.hidden.toarray(), 1, axis=1))
    links = held.training.links.tocoo()
    # Rebuilt from the training pairs alone, the graph cannot know what was hidden.
    pairs = DATA.links.iloc[:0].assign(
        row_id=GRAPH.rows.ids[links.row], column_id=GRAPH.columns.ids[links.col]
    )
    blind = graph_of(pairs, DATA.row_features, DATA.column_features)
    other = replace(held, training=blind, hidden=moved)
    assert np.array_equal(*(tuned_scores(each, "known", name) for each in (held, other)))


@pytest.mark.parametrize("protocol", ["known", "new_rows", "new_columns"])
def test_the_folds_hide_every_link_once(protocol):
    folds = [split(GRAPH, protocol, 0, fold) for fold in range(FOLDS[protocol])]
    assert sum(held.hidden.nnz for held in folds) == GRAPH.links.nnz
    assert {held.hidden.nnz + held.training.links.nnz for held in folds} == {GRAPH.links.nnz}


def test_metrics_match_their_definitions():
    rng = np.random.default_rng(0)
    scores, hidden = rng.random((6, 30)), rng.random((6, 30)) < 0.3
    found = query_metrics(*hidden_ranks(scores, csr_array(hidden), rng), [5])
    hits = np.take_along_axis(hidden, np.argsort(-scores)[:, :5], axis=1).sum(axis=1)
    assert found["precision"][:, 0] == pytest.approx(hits / 5)
    assert found["recall"][:, 0] == pytest.approx(hits / hidden.sum(axis=1))
    assert found["aupr"][:, 0] == pytest.approx(list(map(average_precision_score, hidden, scores)))


def test_ties_fall_at_random():
    hidden = csr_array(np.tile(np.eye(1, 20), (500, 1)))
    _, ranks = hidden_ranks(np.zeros((500, 20)), hidden, np.random.default_rng(0))
    assert ranks.mean() == pytest.approx(10.5, abs=1)


@pytest.mark.parametrize("protocol", list(FOLDS))
def test_auto_finds_planted_links_far_better_than_popularity(protocol):
    held = split(GRAPH, protocol, 0, 0, folds=3)
    auto, popularity = (
        measure(held, fit_method(name, held.training, 0, {}), [5], 0)["recall"].mean()
        for name in ("auto", "popularity")
    )
    assert auto > 1.5 * popularity


def test_rimc_loses_less_than_imc_to_corrupted_rows():
    data = simulate_links(0)
    graph = graph_of(data.links, data.row_features, data.column_features)
    experiment = Experiment(["imc", "rimc"], ["known"], False, [0.3], {}, 0)
    summary = summarise(evaluate(graph, experiment, range(10))).query("metric == 'aupr'")
    aupr = summary.pivot(index="method", columns="corrupted", values="mean")
    losses = aupr[0.0] - aupr[0.3]
    assert losses["imc"] > max(losses["rimc"], 0)
