from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from nca_core import InputError
from nca_core.names import natural_key
from nca_core.network.prior import encode_ids, tidy_network


def edges(*rows):
    return pd.DataFrame(list(rows), columns=["source", "target", "weight"])


def as_rows(network):
    return network.fillna({"weight": 0, "target": "-"}).to_numpy().tolist()


def test_repeats_merge_to_the_same_network_in_any_order():
    rows = [("A", "X", 1), ("a ", "x", -2), ("A", "Y", np.nan), ("A", " y", -0.5), ("A", "X", 1)]
    for order in permutations(rows):
        assert as_rows(tidy_network(edges(*order))) == [["A", "X", 0], ["A", "Y", -0.5]]


def test_a_matrix_of_zeros_and_ones_is_unsigned_and_any_other_is_signed():
    matrix = pd.DataFrame({"A": [1, 0], "B": [1, 1]}, index=["X", "Y"])
    assert tidy_network(matrix)["weight"].isna().all()
    assert tidy_network(matrix * [1, -1])["weight"].tolist() == [1, -1, -1]


def test_a_regulator_without_edges_survives_tidying_twice():
    matrix = pd.DataFrame({"A": [1, -1], "B": [0, 0]}, index=["X", "Y"])
    once = tidy_network(matrix)
    assert as_rows(once) == [["A", "X", 1], ["A", "Y", -1], ["B", "-", 0]]
    pd.testing.assert_frame_equal(tidy_network(once), once)


def test_numeric_ids_become_text_and_regulators_sort_naturally():
    network = pd.DataFrame({"Source": ["E2F10", "E2F2"], "TARGET": [7157.0, 1.0]})
    assert as_rows(tidy_network(network)) == [["E2F2", "1", 0], ["E2F10", "7157", 0]]


@pytest.mark.parametrize("seed", range(5))
def test_ids_are_numbered_as_a_plain_sort_would(seed):
    rng = np.random.default_rng(seed)
    ids = ["".join(rng.choice(list("aAb-019 "), rng.integers(5))) for _ in range(300)]
    numbers, labels = encode_ids(pd.Index(ids), natural=True)
    keys = sorted(sorted({name.strip().lower() for name in ids} - {""}), key=natural_key)
    assert labels.tolist() == [min(n.strip() for n in ids if n.strip().lower() == k) for k in keys]
    assert [[*keys, ""][at] for at in numbers] == [name.strip().lower() for name in ids]


@pytest.mark.parametrize(
    ("network", "cause"),
    [
        (edges(), "no edges"),
        (edges(("A", "X", "strong")), "must be numbers"),
        (pd.DataFrame({"tf": ["A"], "gene": ["X"]}), "source and target"),
        (np.eye(2), "DataFrame"),
    ],
)
def test_bad_networks_are_refused(network, cause):
    with pytest.raises(InputError, match=cause):
        tidy_network(network)


def test_a_repeated_edge_keeps_its_best_confidence_and_all_that_is_said_of_it():
    network = edges(("A", "X", 1), ("A", "X", 1), ("A", "Y", 1), ("A", "Z", 1)).assign(
        confidence=[" b", "2.5", "E", None], references=["2;1", "3; 2", None, "7"]
    )
    tidy = tidy_network(network)
    assert tidy["confidence"].tolist() == [2.5, 0.25, 0.25]
    assert tidy["references"].fillna("none").tolist() == ["1;2;3", "none", "7"]
    pd.testing.assert_frame_equal(tidy_network(network[::-1]), tidy)


@pytest.mark.parametrize("confidence", [0, -1.0, np.inf, "high"])
def test_a_confidence_that_is_not_positive_is_refused(confidence):
    with pytest.raises(InputError, match=f"positive number or a letter.*not {confidence}"):
        tidy_network(edges(("A", "X", 1)).assign(confidence=confidence))
