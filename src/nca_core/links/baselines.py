"""General baselines: chance, popularity, NMF, EASE and two-step kernel ridge."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.linalg import inv
from scipy.sparse import csr_array

from nca_core.arrays import Floats, Ints
from nca_core.errors import InputError
from nca_core.links.problem import Problem, Ranker, ScoreRows, Side, transductive

# EASE inverts a square matrix of the shorter side, and auto holds a number for each column pair.
MAX_SHORTER_SIDE = 10_000
MAX_COLUMN_PAIRS = 200_000_000


@dataclass(frozen=True)
class NoSettings:
    pass


def random(problem: Problem, seed: int, settings: NoSettings) -> Ranker:
    """Uniform scores. Each row has its own generator, so batches change nothing."""

    def between(rows: Side | None, columns: Side | None) -> ScoreRows:
        width = len(columns or problem.columns)
        return lambda positions: np.array(
            [np.random.default_rng([seed, position]).random(width) for position in positions]
        )

    return Ranker(between)


def popularity(problem: Problem, seed: int, settings: NoSettings) -> Ranker:
    """(1 + the row's links) x (1 + the column's links). An unseen entity has none."""

    def between(rows: Side | None, columns: Side | None) -> ScoreRows:
        of_rows = np.zeros(len(rows)) if rows else problem.links.sum(axis=1)
        of_columns = np.zeros(len(columns)) if columns else problem.links.sum(axis=0)
        return lambda positions: np.outer(1 + of_rows[positions], 1 + of_columns)

    return Ranker(between)


@dataclass(frozen=True)
class Nmf:
    rank: int = 100
    max_iter: int = 200
    tol: float = 1e-3


def nmf(problem: Problem, seed: int, settings: Nmf) -> Ranker:
    """A = W H^T with W, H >= 0, from the links alone."""
    from sklearn.decomposition import non_negative_factorization
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        left, right, n_iter = non_negative_factorization(
            problem.links,
            n_components=min(settings.rank, *problem.links.shape),
            init="random",
            max_iter=settings.max_iter,
            tol=settings.tol,
            random_state=seed,
        )
    return transductive(lambda positions: left[positions] @ right, n_iter < settings.max_iter)


@dataclass(frozen=True)
class Ease:
    """`popularity` weighs each column's share of the rows, which ranks for rows with few links."""

    penalty: float = 30.0
    popularity: float = 0.1


def ease(problem: Problem, seed: int, settings: Ease) -> Ranker:
    """Regress each column on all the others (Steck 2019), and add popularity."""
    check_size(problem.links, "ease")
    regressed = regress_columns(problem.links, settings.penalty)
    share = settings.popularity * problem.links.mean(axis=0)
    return transductive(lambda positions: regressed(positions) + share)


def check_size(links: csr_array, method: str) -> None:
    together = min(links.shape[1] ** 2, np.sum(links.sum(axis=1) ** 2))
    if min(links.shape) > MAX_SHORTER_SIDE or together > MAX_COLUMN_PAIRS:
        raise InputError(
            f"{method} takes up to {MAX_SHORTER_SIDE:,} entities on the shorter side, and "
            f"{MAX_COLUMN_PAIRS:,} pairs of columns that share a row. These links are "
            f"{links.shape[0]:,} x {links.shape[1]:,}. The methods imc, rimc and srimc take more."
        )


def regress_columns(links: csr_array, penalty: float) -> ScoreRows:
    """A B, for the B with a zero diagonal that minimises |A - A B|^2 + penalty |B|^2.

    With the hat matrix G = (A^T A + penalty I)^-1 A^T A, that is (A G - A diag G) / (1 - diag G).
    The inverse is taken on the shorter side.
    """
    wide = links.shape[0] < links.shape[1]
    gram = (links @ links.T if wide else links.T @ links).toarray()
    inverse = inv(gram + penalty * np.eye(len(gram)), overwrite_a=True, check_finite=False)
    if wide:
        solved = (links.T @ inverse).T
        leverage = (links * solved).sum(axis=0)
    else:
        leverage = 1 - penalty * inverse.diagonal()

    def score_rows(positions: Ints) -> Floats:
        own = links[positions]
        shrinkage = penalty * (solved[positions] if wide else own @ inverse)
        return own.toarray() - shrinkage / (1 - leverage)

    return score_rows


@dataclass(frozen=True)
class TwoStep:
    row_penalty: float = 1.0
    column_penalty: float = 1.0


def kernel_ridge(problem: Problem, seed: int, settings: TwoStep) -> Ranker:
    """k (K + l1 I)^-1 A (G + l2 I)^-1 g, for the two sides' kernels (Stock et al. 2018)."""
    core = problem.rows.spectrum.vectors.T @ (problem.links @ problem.columns.spectrum.vectors)

    def coordinates(training: Side, new: Side | None, penalty: float) -> Floats:
        spectrum = training.spectrum
        if new is None:
            return spectrum.vectors * (spectrum.values / (spectrum.values + penalty))
        return spectrum.project(new.blocks, len(new)) / (spectrum.values + penalty)

    def between(rows: Side | None, columns: Side | None) -> ScoreRows:
        left = coordinates(problem.rows, rows, settings.row_penalty)
        right = core @ coordinates(problem.columns, columns, settings.column_penalty).T
        return lambda positions: left[positions] @ right

    return Ranker(between)
