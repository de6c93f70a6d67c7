from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.stats import hypergeom, spearmanr

from nca_core import fit_links
from nca_core.links import similarity as similarities
from nca_core.links.baselines import regress_columns
from nca_core.links.blend import squash
from nca_core.links.labels import graph_of
from nca_core.links.methods import fit_method
from nca_core.links.predictors import Spreader, dense
from nca_core.links.simulation import simulate_links
from nca_core.links.smoothers import Lenders

DATA = simulate_links(0, (40, 24), 160, (8, 8), 4)
GRAPH = graph_of(DATA.links, DATA.row_features, DATA.column_features)
A = GRAPH.links.toarray()


def scores(method, **options):
    return fit_method(method, GRAPH, 0, options).between(None, None)(np.arange(len(A)))


def similarity(side):
    every = np.arange(len(side))
    return side.compared(side)(every, every)


def profiles(a):
    return np.exp(-((a[:, None] - a) ** 2).sum(axis=2) / a.sum(axis=1).mean())


@pytest.mark.parametrize("a", [A, A.T])
def test_ease_is_each_column_regressed_on_the_others(a):
    found = regress_columns(csr_array(a), 2.0)(np.arange(len(a)))
    for column in range(a.shape[1]):
        rest = np.delete(a, column, axis=1)
        weights = np.linalg.solve(rest.T @ rest + 2 * np.eye(rest.shape[1]), rest.T @ a[:, column])
        assert found[:, column] == pytest.approx(rest @ weights, abs=1e-9)


@pytest.mark.parametrize(("landmarks", "error"), [(1000, 1e-3), (36, 0.15)])
def test_kernel_ridge_matches_its_formula(monkeypatch, landmarks, error):
    monkeypatch.setattr(similarities, "LANDMARKS", landmarks)
    k, g = (1 + similarity(side) for side in (GRAPH.rows, GRAPH.columns))
    expected = k @ np.linalg.solve(k + np.eye(40), A) @ np.linalg.solve(g + np.eye(24), g)
    model = fit_links(DATA.links, DATA.row_features, DATA.column_features, method="kernel_ridge")
    assert np.linalg.norm(model.score() - expected) < error * np.linalg.norm(expected)


def test_lrlslda_matches_its_formula():
    def smoothed(s, a):
        laplacian = np.eye(len(s)) - s / np.sqrt(np.outer(s.sum(1), s.sum(1)))
        return np.linalg.solve(np.eye(len(s)) + laplacian, a)

    correlation = spearmanr(GRAPH.rows.tables["features"], axis=1).statistic.clip(min=0)
    of_columns = 1 / (1 + np.exp(-15 * profiles(A.T) + np.log(9999)))
    expected = smoothed((profiles(A) + correlation) / 2, A) + smoothed(of_columns, A.T).T
    assert scores("lrlslda") == pytest.approx(expected / 2)


def test_krwrh_is_where_the_walk_settles():
    def moves(side, a):
        within, degrees = similarity(side) + profiles(a), a.sum(1, keepdims=True)
        within *= np.where(degrees > 0, 0.5, 1) / within.sum(1, keepdims=True)
        return within, 0.5 * a / np.maximum(degrees, 1)

    walk = np.block([[*moves(GRAPH.rows, A)], [*moves(GRAPH.columns, A.T)[::-1]]])
    row = A.sum(1).argmax()
    at = start = np.concatenate([np.eye(40)[row], A[row] / A[row].sum()]) / 2
    for _ in range(50):
        at = 0.3 * at @ walk + 0.7 * start
    assert scores("krwrh")[row] == pytest.approx(at[40:])


def test_tslincrna_scores_enrichment_and_tissues():
    rising, tissues = np.arange(5.0, 10.0), list("abcde")
    genes = pd.DataFrame([rising] * 3 + [rising[::-1]] * 7, list("ABCDEFGHIJ"), tissues)
    rows = pd.DataFrame([rising, [0, 9, 0, 0, 0]], ["broad", "specific"], tissues)
    found = fit_links(
        pd.DataFrame([["broad", "x"], ["specific", "y"]]),
        rows,
        method="tslincrna",
        gene_expression=genes,
        column_genes=pd.DataFrame([["x", "A"], ["x", "B"], ["y", "J"]]),
        column_tissues=pd.DataFrame([["y", "b"]]),
    ).score()
    assert found.loc["broad"].tolist() == pytest.approx([-np.log10(hypergeom.sf(1, 10, 2, 3)), 0])
    assert found.loc["specific"].tolist() == [0, 1]


def test_no_smoother_lends_an_entity_its_own_links():
    every = np.arange(len(A))
    for smoother in Lenders(GRAPH.rows, every, 1000).known.every.values():
        weights = smoother.sparse + smoother.left @ smoother.right.T
        assert np.abs(weights.diagonal()).max() < 1e-9 < np.abs(weights).max()


def test_ease_on_few_inputs_regresses_on_the_best_linked_columns():
    found = regress_columns(csr_array(A), 2.0, most=6)(np.arange(len(A)))
    inputs = np.argsort(-A.sum(axis=0), kind="stable")[:6]
    for column in range(A.shape[1]):
        rest = A[:, inputs[inputs != column]]
        weights = np.linalg.solve(rest.T @ rest + 2 * np.eye(rest.shape[1]), rest.T @ A[:, column])
        assert found[:, column] == pytest.approx(rest @ weights, abs=1e-9)


def test_spreading_is_the_product_of_the_three_matrices():
    sides = [
        Lenders(side, np.arange(len(side)), 1000).known for side in (GRAPH.rows, GRAPH.columns)
    ]
    spreader, some = Spreader(GRAPH.links, *sides), np.array([3, 0, 17])
    for rows, columns in product(*([side.own, *side.every.values()] for side in sides)):
        left, right = (each.sparse + each.left @ each.right.T for each in (rows, columns))
        found = dense(spreader.spread(rows, columns)(some))
        assert found == pytest.approx((left @ A @ right.T)[some], abs=1e-9)


def test_the_search_by_districts_finds_most_true_neighbours(monkeypatch):
    data = simulate_links(0, (900, 24), 2000, (24, 8), 12, noise=0.1)
    side = graph_of(data.links, data.row_features).rows

    def neighbours():
        return Lenders(side, np.arange(900), 128).known.overall["wide neighbours"].sparse

    exact = neighbours()
    monkeypatch.setattr("nca_core.links.smoothers.SEARCHED", 200)
    assert (exact * neighbours().sign()).sum() > 0.95 * exact.sum()


def test_squashing_is_the_inverse_hyperbolic_sine():
    values = np.linspace(-40, 900, 70_000).reshape(100, -1).T
    expected = 0.5 * np.arcsinh(values / 2)
    squash(values, 2.0, 0.5)
    np.testing.assert_allclose(values, expected)
