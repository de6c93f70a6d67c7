"""Non-negative inductive factorisation by majorisation and coordinate descent.

For A (M x N), X (M x m) and Y (N x n) of any sign and rank, find W, H >= 0 that minimise

    squared:  |A - X W H^T Y^T|_F^2 / 2 + l1 |W|_F^2 / 2 + l2 |H|_F^2 / 2
    robust:   |A - X W H^T Y^T|_2,1     + l1 |W|_2,1     + l2 |H|_2,1

(Biswas et al. 2017, equations 1 and 7). The robust loss lies under a squared loss with row weights
D = 1 / |residual row|, and touches it at the current point. With H fixed, that is a quadratic in
W with the Hessian X^T D X (x) H^T Y^T Y H, on which every coordinate step descends. A residual
row's norm comes from Gram matrices and the links, so the residual is never formed.
"""

import numpy as np

from nca_core.arrays import Floats, Ints
from nca_core.compiled import compiled
from nca_core.links.graph import Matrix, Progress
from nca_core.links.similarity import unit_rows

# A residual norm r counts as sqrt(r^2 + e^2), with e this share of A's typical row norm, so that
# a row which fits exactly keeps a finite weight.
SMOOTHING = 1e-5
SWEEPS = 3


def seeded_start(a: Matrix, x: Matrix, y: Matrix, rank: int, seed: int) -> tuple[Floats, Floats]:
    """Uniform noise for non-negative data. Otherwise each component starts as one row of A.

    With signed data, noise is uncorrelated with A, and the descent falls to the zero model.
    """
    rng = np.random.default_rng(seed)
    if min(a.min(), x.min(), y.min()) >= 0:
        return rng.random((x.shape[1], rank)), rng.random((y.shape[1], rank))
    chosen = _draw_rows((a * a).sum(axis=1), rank, rng)
    w, h = (
        (_dense(profiles).clip(min=0) * rng.uniform(0.5, 1.5, profiles.shape)).T
        for profiles in (x[chosen], a[chosen] @ y)
    )
    return w, h


def factorise(
    a: Matrix,
    x: Matrix,
    y: Matrix,
    start: tuple[Floats, Floats],
    *,
    robust: bool,
    penalties: tuple[float, float],
    max_iter: int,
    tol: float,
) -> tuple[Floats, Floats, Progress]:
    """Descend from `start` until an iteration gains less than `tol` of the objective."""
    w, h = _at_best_scale(a, x, y, *start)
    a_squares = (a * a).sum(axis=1)
    floor = SMOOTHING**2 * max(a_squares.mean(), 1e-200)
    x_gram, y_gram = _dense(x.T @ x), _dense(y.T @ y)
    u = x @ w

    def residuals() -> tuple[Floats, Floats, Floats]:
        """The residual rows' squared norms, A V and V^T V, for V = Y H."""
        av, v_gram = a @ (y @ h), h.T @ y_gram @ h
        squares = a_squares + np.einsum("ik,ik->i", u, u @ v_gram - 2 * av)
        return np.maximum(squares, 0.0), av, v_gram

    def objective(squares: Floats) -> float:
        loss = np.sqrt(squares + floor).sum() if robust else squares.sum() / 2
        return float(loss + penalties[0] * _size(w, robust) + penalties[1] * _size(h, robust))

    squares, av, v_gram = residuals()
    history = [objective(squares)]
    converged = False
    rng = np.random.default_rng(0)
    while len(history) <= max_iter and not converged:
        weights = (squares + floor)[:, None] ** -0.5 if robust else np.ones((len(u), 1))
        if robust:
            weighted = x * np.sqrt(weights)
            x_gram = _dense(weighted.T @ weighted)
        _descend(w, x_gram, v_gram, x.T @ (weights * av), penalties[0], robust)
        u = x @ w
        _descend(h, y_gram, w.T @ x_gram @ w, y.T @ (a.T @ (weights * u)), penalties[1], robust)
        scale = _balance(w, h, penalties, robust)
        w, u, h = w * scale, u * scale, h / scale
        squares, av, v_gram = residuals()
        gain = history[-1] - objective(squares)
        converged = tol > 0 and gain <= tol * history[-1]
        idle = ~w.any(axis=0)
        if idle.any() and gain > 0 and not converged:
            # A component at zero has no gradient. Point its H at the residual of a badly fitted
            # row: with its W still zero the model is the same, and the penalty costs little.
            rows = _draw_rows(squares, idle.sum(), rng)
            seeds = np.zeros_like(h)
            seeds[:, idle] = unit_rows((a[rows] @ y - u[rows] @ h.T @ y_gram).clip(min=0)).T
            cost = penalties[1] * (_size(h + seeds, robust) - _size(h, robust))
            h += seeds * (1.0 if cost <= gain / 10 else gain / 10 / cost)
            squares, av, v_gram = residuals()
        history.append(objective(squares))
    return w, h, Progress(np.array(history[1:]), converged)


def _at_best_scale(a: Matrix, x: Matrix, y: Matrix, w: Floats, h: Floats) -> tuple[Floats, Floats]:
    """Copies whose model has the size that fits A best. From far above it, W would drop to zero."""
    u, v = x @ w, y @ h
    model = np.sum((u.T @ u) * (v.T @ v))
    scale = np.sqrt(abs(np.sum(u * (a @ v))) / model) if model else 1.0
    return np.ascontiguousarray(w * scale), np.ascontiguousarray(h * scale)


def _draw_rows(squares: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Rows drawn in proportion to their norms, all of them before any is drawn again."""
    return np.resize(np.argsort(-np.sqrt(squares) / rng.exponential(size=len(squares))), count)


def _dense(matrix: Matrix) -> Floats:
    return matrix if isinstance(matrix, np.ndarray) else np.ascontiguousarray(matrix.toarray())


def _size(factor: Floats, robust: bool) -> float:
    squares = (factor**2).sum(axis=1)
    return float(np.sqrt(squares).sum() if robust else squares.sum() / 2)


def _balance(w: Floats, h: Floats, penalties: tuple[float, float], robust: bool) -> float:
    """The s for which s W and H / s, the same model, have the least penalty."""
    of_w, of_h = penalties[0] * _size(w, robust), penalties[1] * _size(h, robust)
    return (of_h / of_w) ** (0.5 if robust else 0.25) if of_w and of_h else 1.0


@compiled
def _descend(w: Floats, g: Floats, b: Floats, c: Floats, penalty: float, robust: bool) -> None:
    """Lower tr(W^T G W B) / 2 - tr(W^T C) + the penalty over W >= 0, in place, a row at a time."""
    m, rank = w.shape
    wb = np.zeros((m, rank))
    for i in range(m):
        _times(w[i], b, wb[i])
    pull, slope = np.empty(rank), np.empty(rank)
    for _ in range(SWEEPS):
        for i in range(m):
            _times(g[i], wb, slope)
            for k in range(rank):
                slope[k] -= c[i, k]
                pull[k] = max(g[i, i] * wb[i, k] - slope[k], 0.0)
            ridge = penalty
            if robust:
                # Zero is this row's optimum unless the pull on it outweighs the penalty.
                force = np.sqrt(_inner(pull, pull))
                if force <= penalty:
                    for k in range(rank):
                        w[i, k] = wb[i, k] = 0.0
                    continue
                if _inner(w[i], w[i]) == 0.0:
                    # The reweighted penalty could never leave zero: step along the pull first.
                    _times(pull, b, wb[i])
                    curvature = max(g[i, i] * _inner(pull, wb[i]), 1e-300)
                    step = force * (force - penalty) / curvature
                    for k in range(rank):
                        w[i, k] = step * pull[k]
                        slope[k] += step * g[i, i] * wb[i, k]
                ridge = penalty / max(np.sqrt(_inner(w[i], w[i])), 1e-150)
            for k in range(rank):
                curvature = g[i, i] * b[k, k] + ridge
                if curvature > 0.0:
                    change = max(-(slope[k] + ridge * w[i, k]) / curvature, -w[i, k])
                    if change != 0.0:
                        w[i, k] += change
                        for other in range(rank):
                            slope[other] += change * g[i, i] * b[k, other]
            _times(w[i], b, wb[i])


@compiled
def _times(vector: Floats, matrix: Floats, out: Floats) -> None:
    """out = vector @ matrix, skipping the vector's many zeros."""
    for k in range(len(out)):
        out[k] = 0.0
    for j in range(len(vector)):
        entry = vector[j]
        if entry != 0.0:
            for k in range(len(out)):
                out[k] += entry * matrix[j, k]


@compiled
def _inner(first: Floats, second: Floats) -> float:
    total = 0.0
    for k in range(len(first)):
        total += first[k] * second[k]
    return total
