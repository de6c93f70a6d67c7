"""General baselines: chance, popularity, NMF, EASE and two-step kernel ridge."""

import warnings

import numpy as np
from scipy.linalg import inv
from scipy.sparse import csr_array

from nca_core.arrays import Floats
from nca_core.errors import InputError
from nca_core.links.graph import Graph, Ranker, ScoreRows, Side, transductive
from nca_core.links.options import Ease, LinkOptions, Nmf, TwoStep

# EASE inverts a square matrix of the shorter side, and auto holds a number for each column pair.
MAX_SHORTER_SIDE = 10_000
MAX_COLUMN_PAIRS = 200_000_000


def random(graph: Graph, seed: int, settings: LinkOptions) -> Ranker:
    """Uniform scores. Each row has its own generator, so batches change nothing."""

    def between(rows: Side | None, columns: Side | None) -> ScoreRows:
        width = len(columns or graph.columns)
        return lambda positions: np.array(
            [np.random.default_rng([seed, position]).random(width) for position in positions]
        )

    return Ranker(between)


def popularity(graph: Graph, seed: int, settings: LinkOptions) -> Ranker:
    """(1 + the row's links) x (1 + the column's links). An unseen entity has none."""

    def between(rows: Side | None, columns: Side | None) -> ScoreRows:
        of_rows = np.zeros(len(rows)) if rows else graph.links.sum(axis=1)
        of_columns = np.zeros(len(columns)) if columns else graph.links.sum(axis=0)
        return lambda positions: np.outer(1 + of_rows[positions], 1 + of_columns)

    return Ranker(between)


def nmf(graph: Graph, seed: int, settings: Nmf) -> Ranker:
    """A = W H^T with W, H >= 0, from the links alone."""
    from sklearn.decomposition import non_negative_factorization
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        left, right, n_iter = non_negative_factorization(
            graph.links,
            n_components=min(settings.rank, *graph.links.shape),
            init="random",
            max_iter=settings.max_iter,
            tol=settings.tol,
            random_state=seed,
        )
    return transductive(lambda positions: left[positions] @ right, n_iter < settings.max_iter)


def ease(graph: Graph, seed: int, settings: Ease) -> Ranker:
    """Regress each column on all the others (Steck 2019), and add popularity."""
    check_size(graph.links, "ease")
    regressed = regress_columns(graph.links, settings.penalty)
    share = settings.popularity * graph.links.mean(axis=0)
    return transductive(lambda positions: regressed(positions) + share)


def check_size(links: csr_array, method: str) -> None:
    together = min(links.shape[1] ** 2, np.sum(links.sum(axis=1) ** 2))
    if min(links.shape) > MAX_SHORTER_SIDE or together > MAX_COLUMN_PAIRS:
        raise InputError(
            f"{method} takes up to {MAX_SHORTER_SIDE:,} entities on the shorter side, and "
            f"{MAX_COLUMN_PAIRS:,} pairs of columns that share a row. These links are "
            f"{links.shape[0]:,} x {links.shape[1]:,}. The methods imc, rimc and srimc take more."
        )


def regress_columns(links: csr_array, penalty: float, most: int = MAX_SHORTER_SIDE) -> ScoreRows:
    """A B, for the B with a zero diagonal that minimises |A - A B|^2 + penalty |B|^2.

    With the hat matrix G = (A^T A + penalty I)^-1 A^T A, that is (A G - A diag G) / (1 - diag G).
    The inverse is taken on the shorter side. If that is longer than `most`, each column is
    regressed on only that many, the best linked.
    """
    n_rows, n_columns = links.shape
    if n_rows < n_columns and n_rows <= most:
        solved = np.ascontiguousarray((links.T @ _ridge_inverse(links @ links.T, penalty)).T)
        solved *= penalty / (1 - (links * solved).sum(axis=0))
        return lambda positions: links[positions].toarray() - solved[positions]
    chosen = np.sort(np.argsort(-links.sum(axis=0), kind="stable")[:most])
    inputs = links[:, chosen]
    inverse = _ridge_inverse(inputs.T @ inputs, penalty)
    weights = np.ascontiguousarray((links.T @ inputs @ inverse).T)
    weights[:, chosen] = np.eye(len(chosen)) - inverse / inverse.diagonal()
    return lambda positions: inputs[positions] @ weights


def _ridge_inverse(gram: csr_array, penalty: float) -> Floats:
    square = gram.toarray()
    square[np.diag_indices_from(square)] += penalty
    return inv(square, overwrite_a=True, check_finite=False)


def kernel_ridge(graph: Graph, seed: int, settings: TwoStep) -> Ranker:
    """k (K + l1 I)^-1 A (G + l2 I)^-1 g, for the two sides' kernels (Stock et al. 2018)."""
    core = graph.rows.spectrum.vectors.T @ (graph.links @ graph.columns.spectrum.vectors)

    def coordinates(training: Side, new: Side | None, penalty: float) -> Floats:
        spectrum = training.spectrum
        if new is None:
            return spectrum.vectors * (spectrum.values / (spectrum.values + penalty))
        return spectrum.project(training.compared(new), np.arange(len(new))) / (
            spectrum.values + penalty
        )

    def between(rows: Side | None, columns: Side | None) -> ScoreRows:
        left = coordinates(graph.rows, rows, settings.row_penalty)
        right = core @ coordinates(graph.columns, columns, settings.column_penalty).T
        return lambda positions: left[positions] @ right

    return Ranker(between)
