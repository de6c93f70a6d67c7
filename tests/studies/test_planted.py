from dataclasses import replace

import numpy as np
import pytest

from nca_core.errors import InputError
from nca_core.solvers.solution import Solution
from nca_core.studies.planted import Planting, plant


def draw(seed=0, **design):
    return plant(Planting(**design), np.random.default_rng(seed))


@pytest.mark.parametrize("seed", range(10))
def test_sparse_instances_meet_criteria_1_and_2_numerically(seed):
    strengths = draw(seed, genes=14, regulators=7).strengths
    assert np.linalg.matrix_rank(strengths) == 7
    for column in strengths.T:
        assert np.linalg.matrix_rank(strengths[column == 0]) == 6


def test_noise_and_outliers_are_added_to_the_same_truth():
    clean, noisy, spoiled = draw(), draw(noise=0.5), draw(noise=0.5, outliers=3)
    np.testing.assert_allclose(clean.expression, clean.strengths @ clean.activities)
    ratio = np.linalg.norm(noisy.expression - clean.expression) / np.linalg.norm(clean.expression)
    assert ratio == pytest.approx(0.5, rel=0.05)
    changed = np.flatnonzero((spoiled.expression != noisy.expression).any(axis=0))
    assert len(changed) == 3
    np.testing.assert_array_equal(changed, spoiled.outliers)


def test_wrong_edges_change_only_the_prior():
    right, wrong = draw(noise=0.1), draw(noise=0.1, wrong_edges=0.25)
    np.testing.assert_array_equal(wrong.expression, right.expression)
    edges = set(zip(wrong.pattern.gene, wrong.pattern.regulator, strict=True))
    assert len(edges) == right.pattern.n_edges
    assert np.mean([wrong.strengths[edge] == 0 for edge in edges]) == 0.25


def test_recovery_ignores_scale_and_sign_but_not_order():
    instance = draw()
    pattern = instance.pattern
    strengths = instance.strengths[pattern.gene, pattern.regulator]
    exact = Solution(-2 * strengths, -instance.activities / 2, np.zeros(1))
    np.testing.assert_allclose(instance.recovery(exact), 1)
    scrambled = replace(exact, strengths=strengths[::-1], activities=instance.activities[::-1])
    assert np.mean(instance.recovery(scrambled), axis=1).max() < 0.4


def test_an_impossible_design_is_refused():
    with pytest.raises(InputError, match="Use more genes"):
        draw(genes=5, regulators=8)
