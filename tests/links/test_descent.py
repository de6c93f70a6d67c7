import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.sparse import csr_array

from nca_core.links.descent import factorise, seeded_start


def dense_objective(a, x, y, w, h, robust, penalty):
    parts = a - x @ w @ h.T @ y.T, w, h
    sizes = [np.linalg.norm(p, axis=1).sum() if robust else np.sum(p**2) / 2 for p in parts]
    return sizes[0] + penalty * (sizes[1] + sizes[2])


def solve(a, x, y, rank, robust, penalty, max_iter, seed=0):
    start = seeded_start(csr_array(a), x, y, rank, seed)
    options = {"robust": robust, "penalties": (penalty, penalty), "max_iter": max_iter, "tol": 0}
    return factorise(csr_array(a), x, y, start, **options)


def planted(seed, signed=False):
    rng = np.random.default_rng(seed)
    draw = rng.standard_normal if signed else rng.random
    x, y = draw((60, 8)), draw((40, 6))
    return x @ rng.random((8, 2)) @ rng.random((2, 6)) @ y.T, x, y


@pytest.mark.slow
@pytest.mark.parametrize("robust", [False, True])
@pytest.mark.parametrize("seed", range(8))
def test_the_stated_objective_never_rises_for_signed_singular_features(robust, seed):
    rng = np.random.default_rng(seed)
    a = (rng.random((30, 20)) < 0.2) * 1.0
    a[0] = 0
    x = rng.normal(size=(30, 4)) @ rng.normal(size=(4, 9))
    y = np.column_stack([rng.normal(size=(20, 5)), np.ones(20), np.zeros(20)])
    w, h, progress = solve(a, x, y, 5, robust, 0.1, 40, seed)
    assert len(progress.history) == 40
    assert np.diff(progress.history).max() <= 1e-9 * progress.history[0]
    assert progress.history[-1] < progress.history[0]
    assert min(w.min(), h.min()) >= 0
    assert progress.history[-1] == pytest.approx(dense_objective(a, x, y, w, h, robust, 0.1), 1e-5)


@pytest.mark.parametrize("robust", [False, True])
@pytest.mark.parametrize("signed", [False, True])
def test_a_planted_model_is_recovered(robust, signed):
    a, x, y = planted(1, signed)
    w, h, _ = solve(a, x, y, 3, robust, 1e-4, 500)
    assert np.linalg.norm(a - x @ w @ h.T @ y.T) < 0.01 * np.linalg.norm(a)


@pytest.mark.slow
@pytest.mark.parametrize("robust", [False, True])
def test_a_general_optimiser_cannot_improve_the_result(robust):
    a, x, y = planted(2, signed=True)
    a += np.random.default_rng(0).normal(size=a.shape)
    w, h, progress = solve(a, x, y, 2, robust, 0.5, 5000)

    def objective(flat):
        return dense_objective(a, x, y, *np.split(flat.reshape(-1, 2), [8]), robust, 0.5)

    best = minimize(objective, np.vstack([w, h]).ravel(), bounds=[(0, None)] * 28)
    assert best.fun > progress.history[-1] * (1 - 1e-5)


def test_rimc_beats_imc_with_outlying_rows():
    clean, x, y = planted(3, signed=True)
    a = clean.copy()
    a[:8] = 40 * np.random.default_rng(0).normal(size=(8, 40))
    errors = {}
    for robust in (False, True):
        w, h, _ = solve(a, x, y, 2, robust, 1e-3, 200)
        errors[robust] = np.linalg.norm((clean - x @ w @ h.T @ y.T)[8:])
    assert errors[True] < errors[False] / 10
