import numpy as np
import pandas as pd
import pytest
from networks import TOY_2, labelled, random_pattern

import nca_core
from nca_core.network import matching
from nca_core.network.criteria import check_criteria
from nca_core.network.pattern import Pattern
from nca_core.network.sources import read_network


def rank(matrix):
    return np.linalg.matrix_rank(matrix) if matrix.size else 0


def numeric_faults(matrix, rng):
    """Criteria 1 and 2 from the ranks of random strengths."""
    strengths = matrix * rng.uniform(1, 2, matrix.shape)
    count = matrix.shape[1]
    without = [np.delete(strengths, r, axis=1) for r in range(count)]
    dependent = [rank(rest) == rank(strengths) for rest in without]
    hides = [rank(rest[matrix[:, r] == 0]) < count - 1 for r, rest in enumerate(without)]
    return dependent, hides


def numerically_compliant(matrix, n_samples, rng):
    return not np.any(numeric_faults(matrix, rng)) and matrix.sum(axis=1).max() <= n_samples


@pytest.mark.slow
@pytest.mark.parametrize("allowance", [0, np.inf], ids=["compiled", "interpreted"])
def test_criteria_agree_with_numeric_ranks(allowance, monkeypatch):
    monkeypatch.setattr(matching, "_edges_to_interpret", allowance)
    rng = np.random.default_rng(0)
    compliant = 0
    for _ in range(3000):
        matrix, n_samples = random_pattern(rng, 14), rng.integers(1, 6)
        found = check_criteria(Pattern.from_matrix(matrix), n_samples)
        dependent, hides = numeric_faults(matrix, rng)
        assert found.dependent.tolist() == dependent
        assert found.hides_others.tolist() == hides
        assert found.compliant == numerically_compliant(matrix, n_samples, rng)
        compliant += found.compliant
    assert 500 < compliant < 2500


def test_rank_is_generic_not_that_of_the_zeros_and_ones():
    matrix = np.array([[1, 1], [1, 1]])
    assert nca_core.check_network(labelled(matrix), 5).criterion_1 == []


def test_the_two_forms_of_criterion_3():
    network = labelled(TOY_2)
    assert nca_core.check_network(network, 3).compliant
    assert nca_core.check_network(network, 2).criterion_3 == ["TF1", "TF3", "TF4"]
    assert not nca_core.check_network(network, 3, subspace=True).compliant
    assert nca_core.check_network(network, 4, subspace=True).compliant


def test_offenders_and_causes_are_named():
    edges = {"BIG": "abcd", "SUB": "ab", "TWIN1": "e", "TWIN2": "e"}
    network = pd.DataFrame([(s, t) for s in edges for t in edges[s]], columns=["source", "target"])
    check = nca_core.check_network(network, 5)
    assert check.criterion_1 == ["TWIN1", "TWIN2"]
    assert check.regulators["note"].to_dict() == {
        "BIG": "",
        "SUB": "all its targets are also targets of BIG",
        "TWIN1": "identical targets to TWIN2",
        "TWIN2": "identical targets to TWIN1",
    }
    assert set(nca_core.prune_network(network, 5)["source"]) == {"BIG", "TWIN2"}


@pytest.mark.slow
@pytest.mark.parametrize("subspace", [False, True])
def test_division_is_first_fit_and_pruning_is_compliant(subspace):
    rng = np.random.default_rng(1)
    for _ in range(150):
        matrix, n_samples = random_pattern(rng, 14, 10), int(rng.integers(1, 5))
        network = labelled(matrix)
        expected = []
        for name in network.sum().sort_values(ascending=False, kind="stable").index:
            for part in expected:
                fits = numerically_compliant(network[[*part, name]].to_numpy(), n_samples, rng)
                if fits and not (subspace and len(part) == n_samples):
                    part.append(name)
                    break
            else:
                expected.append([name])
        parts = nca_core.divide_network(network, n_samples, subspace)
        assert list(map(set, parts)) == list(map(set, expected))
        kept = nca_core.prune_network(network, n_samples, subspace, seed=0)["source"].unique()
        assert numerically_compliant(network[kept].to_numpy(), n_samples, rng)
        assert len(kept) <= n_samples or not subspace


@pytest.mark.parametrize("n_samples", [0, -1, 2.5, "3"])
def test_a_bad_number_of_samples_is_refused(n_samples):
    with pytest.raises(nca_core.InputError, match="number of samples"):
        nca_core.check_network(labelled(TOY_2), n_samples)


@pytest.mark.parametrize(
    ("file", "n_samples", "most"),
    [
        ("Catalogues_2012-08-09_UTF8.txt", 17, 7),
        ("collectri.csv", 17, 26),
        ("collectri.csv", 430, 14),
    ],
)
def test_real_priors_divide_into_few_parts(real_data, file, n_samples, most):
    network = read_network(real_data / "mirror" / file)
    parts = nca_core.divide_network(network, n_samples)
    assert len(parts) <= most
    assert sorted(name for part in parts for name in part) == sorted(network["source"].unique())
    for part in parts:
        assert nca_core.check_network(network[network["source"].isin(part)], n_samples).compliant
