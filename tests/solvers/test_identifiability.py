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
