"""ISNCA's published update, regulators shared between parts, and recursive division."""

import numpy as np
import pandas as pd
import pytest

import nca_core
from nca_core.config.settings import load_config
from nca_core.network.criteria import check_criteria, leaves
from nca_core.network.pattern import Pattern
from nca_core.solvers import isnca
from nca_core.solvers.methods import METHODS, resolve_options
from nca_core.solvers.options import IsncaOptions
from nca_core.solvers.parts import divide_recursively
from nca_core.solvers.simultaneous import consensus
from nca_core.studies.isnca_paper.runs import AS_PUBLISHED, run_published
from nca_core.studies.isnca_paper.toy import COMPLIANT, EXAMPLE_1

UPDATES = ["sequential", "simultaneous"]
SHARED = [["A", "B", "C", "D"], ["C", "D", "E", "F"]]
NESTED = [[["A", "B"], ["C"]], [["D"], [["E"], ["F"]]]]


def planted(seed=0, noise=0.0):
    """Six regulators with five targets of their own, and thirty genes that two of them share."""
    rng = np.random.default_rng(seed)
    pairs = [np.isin(range(6), rng.choice(6, 2, replace=False)) for _ in range(30)]
    edges = np.vstack([np.repeat(np.eye(6), 5, axis=0), pairs])
    strengths = edges * rng.uniform(0.5, 1.5, edges.shape)
    activities = rng.standard_normal((6, 8))
    values = strengths @ activities + noise * rng.standard_normal((60, 8))
    genes = [f"g{number:02}" for number in range(60)]
    network = pd.DataFrame(edges, genes, list("ABCDEF"))
    return pd.DataFrame(values, genes), network, activities


def crowded(seed=0):
    """Far more regulators a gene than samples, so that the division has many parts."""
    rng = np.random.default_rng(seed)
    pattern = Pattern.from_matrix(rng.random((60, 24)) < 0.3)
    values = pattern.matrix(rng.standard_normal(pattern.n_edges)) @ rng.standard_normal((24, 3))
    return values, pattern


def assert_recovers(fit, activities):
    assert fit.relative_error < 1e-3
    assert np.abs(np.diag(np.corrcoef(fit.activities, activities)[:6, 6:])).min() > 0.9999


@pytest.mark.parametrize("inner", ["nca", "gnca_r", "robnca", "fastnca"])
def test_the_simultaneous_update_follows_equation_11(inner):
    expression, network, _ = planted(noise=0.2)
    values, edges, parts = expression.to_numpy(), network.to_numpy(), [[0, 1, 2], [3, 4, 5]]
    stated = {"restarts": 1, **AS_PUBLISHED.get(inner, {})}
    contributions, expected = [np.zeros_like(values)] * 2, []
    for delta in (0.0, 0.5, 1.0, 1.0, 1.0):
        previous, contributions = contributions, []
        for part, other in zip(parts, previous[::-1], strict=True):
            genes = edges[:, part].any(axis=1)
            own = Pattern.from_matrix(edges[genes][:, part])
            remainder, options = values - delta * other, resolve_options(inner, stated)
            fit = METHODS[inner].solver.solve(remainder[genes], own, options)
            contributions.append(np.zeros_like(values))
            contributions[-1][genes] = own.matrix(fit.strengths) @ fit.activities
        expected.append(((values - sum(contributions)) ** 2).sum())

    def history(full_rounds):
        given = {"parts": parts, "max_iter": 5, "tol": 0, "full_rounds": full_rounds}
        options = IsncaOptions(inner=inner, update="simultaneous", inner_options=stated, **given)
        return isnca.solve(values, Pattern.from_matrix(edges), options).history

    assert history(5) == pytest.approx(expected, rel=1e-4)
    assert history(3) == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("index", [0, 1, 23, 25])
def test_resumed_rounds_keep_pace_with_full_ones(index):
    """A part of one regulator is a rank-one fit, which a few sweeps solve."""
    rows = [
        run_published(COMPLIANT.instance(1, index, full_rounds), "nca", rounds=10)[0]
        for full_rounds in (3, 10)
    ]
    assert rows[0] == pytest.approx(rows[1], rel=0.01, nan_ok=True)


@pytest.mark.parametrize("update", UPDATES)
@pytest.mark.parametrize("inner", ["nca", "robnca", "fastnca"])
@pytest.mark.parametrize("parts", [SHARED, NESTED, [SHARED, ["A", "F"]]])
def test_shared_and_nested_parts_recover_planted_activities(update, inner, parts):
    expression, network, activities = planted()
    options = {"inner": inner, "parts": parts, "update": update, "refine": False, "restarts": 1}
    options["regularise"] = False
    assert_recovers(nca_core.fit(expression, network, "isnca", **options), activities)


@pytest.mark.parametrize("update", UPDATES)
def test_missing_values_are_not_read_as_zero(update):
    expression, network, activities = planted()
    gaps = expression.mask(np.random.default_rng(1).random(expression.shape) < 0.05)
    fit = nca_core.fit(gaps, network, "isnca", parts=[SHARED, ["A", "F"]], update=update)
    assert_recovers(fit, activities)


def test_the_consensus_ignores_scale_and_sign():
    rng = np.random.default_rng(0)
    strengths = rng.standard_normal(7) + 1e-3 * rng.standard_normal((3, 7))
    activities = rng.standard_normal(5) + 1e-3 * rng.standard_normal((3, 5))
    scales = np.array([[2.0], [-30.0], [0.1]])
    product = np.outer(*consensus(strengths * scales, activities / scales))
    assert product == pytest.approx(strengths.T @ activities / 3, abs=2e-5)


def test_shared_regulators_keep_the_inner_methods_constraints():
    expression, network, _ = planted(noise=0.5)
    options = {"parts": SHARED, "update": "simultaneous", "max_iter": 6}
    bounds = {"strength_bounds": (0.8, 1.0)}
    fit = nca_core.fit(expression, network, "isnca", inner_options=bounds, **options)
    assert fit.strengths["strength"].between(0.8, 1.0).all()
    zeros = {"inner": "gnca_r", "inner_options": {"fixed_zeros": [("D", 2)]}}
    for parts in (SHARED, NESTED):
        fit = nca_core.fit(expression, network, "isnca", **zeros, **options | {"parts": parts})
        assert np.argwhere(fit.activities == 0).tolist() == [[3, 2]]


@pytest.mark.parametrize("seed", range(3))
def test_recursive_division_ends_in_compliant_halves(seed):
    _, pattern = crowded(seed)
    division = divide_recursively(np.arange(24), pattern, 3, subspace=False)
    assert sorted(np.concatenate(leaves(division))) == list(range(24))
    assert len(division) == 2 < len(leaves(division))
    assert all(check_criteria(pattern.select(part)[0], 3).compliant for part in leaves(division))


@pytest.mark.parametrize("seed", range(5))
def test_nesting_converges_where_the_flat_update_diverges(seed):
    """Eight parts of one regulator each, whose targets overlap and whose activities are alike."""
    rng = np.random.default_rng(seed)
    pattern = Pattern.from_matrix(rng.random((80, 8)) < 0.4)
    activities = rng.standard_normal(12) + 0.5 * rng.standard_normal((8, 12))
    values = pattern.matrix(rng.uniform(0.5, 1.5, pattern.n_edges)) @ activities

    def solve(*shape):
        parts = np.arange(8).reshape(*shape, 1).tolist()
        options = IsncaOptions(update="simultaneous", parts=parts, max_iter=20)
        return isnca.solve(values, pattern, options)

    assert solve(8).diverged
    assert solve(2, 2, 2).history[-1] < 0.1 * (values**2).sum()


def test_the_nested_sequential_update_never_raises_the_error():
    values, pattern = crowded()
    options = IsncaOptions(recursive=True, refine=False, restarts=1, max_iter=5, tol=0)
    assert (np.diff(isnca.solve(values, pattern, options).history) <= 0).all()


def test_a_part_that_is_not_compliant_is_refused_unless_it_may_be_divided():
    expression, network, _ = planted()
    network["G"] = network["F"]
    parts = [["A", "B"], [["C"], ["D", "E", "F", "G"]]]
    with pytest.raises(nca_core.InputError, match=r"(?s)part 2\.2.*recursive"):
        nca_core.fit(expression, network, "isnca", parts=parts)
    fit = nca_core.fit(expression, network, "isnca", parts=parts, recursive=True, restarts=1)
    assert fit.regulators["subnetwork"].tolist() == [1, 1, 2, 3, 3, 3, 4]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"parts": [["A", ["B"]], list("CDEF")]}, "list of parts"),
        ({"parts": [[["A"], ["B"]], list("CDE")]}, "none of the parts: F"),
        ({"parts": [[["A"], ["Z"]], list("BCDEF")]}, "lacks: Z"),
        ({"parts": []}, "none of the parts"),
        ({"recursive": "yes"}, "valid boolean"),
        ({"nested_rounds": 0}, "greater than 0"),
    ],
)
def test_bad_divisions(options, message):
    with pytest.raises(nca_core.InputError, match=message):
        nca_core.fit(*planted()[:2], "isnca", **options)


def test_the_config_reaches_both_extensions():
    expression, network, activities = planted()
    keys = {"parts": [SHARED, ["A", "F"]], "recursive": True, "update": "simultaneous"}
    entry = load_config({"methods": {"isnca": keys}}).methods["isnca"]
    assert_recovers(nca_core.fit(expression, network, **entry.arguments(1)), activities)


def test_a_subspace_inner_method_gets_parts_within_the_datas_rank():
    expression, network, _ = planted(noise=0.1)
    centred = expression.iloc[:, :4].sub(expression.iloc[:, :4].mean(axis=1), axis=0)
    fit = nca_core.fit(centred, network, "isnca", inner="fastnca", restarts=1)
    assert fit.regulators["subnetwork"].value_counts().tolist() == [3, 3]


@pytest.mark.parametrize("seed", range(12))
def test_further_starts_serve_a_subspace_inner_method(seed):
    case = EXAMPLE_1.instance(seed, 0, 1)
    solution = isnca.solve(case.values, case.pattern, IsncaOptions(inner="fastnca", restarts=20))
    assert solution.history[-1] < 1e-12 * (case.values**2).sum()


def test_sharing_regulators_cannot_raise_the_error():
    """Look-alike activities and overlapping targets, on which averaging alone swings."""
    for seed in range(10):
        rng = np.random.default_rng(seed)
        pattern = Pattern.from_matrix(rng.random((60, 10)) < 0.25)
        values = np.outer(rng.normal(size=60), np.arange(1, 7)) + rng.normal(size=(60, 6))
        parts = [list(range(7)), list(range(3, 10))]
        options = IsncaOptions(update="simultaneous", parts=parts, max_iter=40, tol=0)
        history = isnca.solve(values, pattern, options).history
        assert (np.diff(history[1:]) <= 1e-9 * history[1]).all()
