import numpy as np
from networks import random_pattern
from scipy.linalg import null_space

from nca_core.network.criteria import check_criteria
from nca_core.network.pattern import Pattern
from nca_core.solvers import identifiability
from nca_core.solvers.identifiability import Verdict, identify


def determined_by_full_jacobian(pattern, n_samples, rng):
    strengths = rng.normal(size=pattern.n_edges)
    activities = rng.normal(size=(pattern.n_regulators, n_samples))
    by_strength = np.zeros((pattern.n_genes, n_samples, pattern.n_edges))
    by_strength[pattern.gene, :, np.arange(pattern.n_edges)] = activities[pattern.regulator]
    by_activity = np.kron(pattern.matrix(strengths).toarray(), np.eye(n_samples))
    null = null_space(np.hstack([by_activity, by_strength.reshape(len(by_activity), -1)]), 1e-10)
    moves = null[: activities.size].reshape(*activities.shape, -1)
    pairs = zip(activities, moves, strict=True)
    return [np.linalg.matrix_rank(np.column_stack(pair), tol=1e-7) == 1 for pair in pairs]


def cases(count):
    rng = np.random.default_rng(0)
    for _ in range(count):
        pattern, n_samples = (
            Pattern.from_matrix(random_pattern(rng, 14, 7)),
            int(rng.integers(2, 7)),
        )
        verdicts = identify(pattern, n_samples, check_criteria(pattern, n_samples).confounded)
        yield verdicts, np.array(determined_by_full_jacobian(pattern, n_samples, rng))


def test_verdicts_agree_with_the_full_jacobian():
    for verdicts, truth in cases(500):
        assert ((verdicts == Verdict.DETERMINED) == truth).all()
        assert Verdict.NOT_SHOWN not in verdicts


def test_the_cheap_test_errs_only_towards_not_shown(monkeypatch):
    monkeypatch.setattr(identifiability, "MOST_UNKNOWNS", 0)
    not_shown = 0
    for verdicts, truth in cases(500):
        assert truth[verdicts == Verdict.DETERMINED].all()
        assert not truth[verdicts == Verdict.UNDETERMINED].any()
        not_shown += (verdicts == Verdict.NOT_SHOWN).sum()
    assert not_shown > 0


def test_trying_fewer_samples_first_changes_no_verdict():
    """No gene has one regulator alone, so the cheap test settles nothing."""
    rng, shortcuts = np.random.default_rng(0), set()
    for _ in range(30):
        degrees = rng.integers(2, rng.integers(3, 7), (rng.integers(12, 50), 1))
        pattern = Pattern.from_matrix(rng.random((len(degrees), 10)).argsort(axis=1) < degrees)
        verdicts = identify(pattern, 8, check_criteria(pattern, 8).confounded)
        truth = determined_by_full_jacobian(pattern, 8, rng)
        assert (verdicts == Verdict.DETERMINED).tolist() == truth
        shortcuts.add((identifiability._fewer_suffice(pattern, 8, np.ones(10, bool)), all(truth)))
    assert shortcuts == {(True, True), (False, True), (False, False)}


def test_a_regulator_is_separable_if_the_others_lose_rank_without_it():
    rng = np.random.default_rng(0)
    for _ in range(200):
        edges = random_pattern(rng, 9, 8)
        signs = edges * rng.choice([-1.0, 1.0, 1.0], edges.shape)
        rank, columns = np.linalg.matrix_rank(signs), range(signs.shape[1])
        expected = [np.linalg.matrix_rank(np.delete(signs, r, axis=1)) < rank for r in columns]
        assert identifiability.separable(Pattern.from_matrix(signs, True)).tolist() == expected
