"""Our reading of two baselines that spread links over similarity networks: LRLSLDA and K-RWRH."""

import numpy as np
from scipy.linalg import solve
from scipy.sparse import csr_array

from nca_core.arrays import Floats
from nca_core.errors import InputError
from nca_core.links.graph import Graph, Ranker, Side, transductive
from nca_core.links.options import Krwrh, Lrlslda
from nca_core.links.similarity import spearman_rows

# Both methods hold dense entity x entity matrices.
MAX_ENTITIES = 12_000


def lrlslda(graph: Graph, seed: int, settings: Lrlslda) -> Ranker:
    """Laplacian regularised least squares on each side, averaged (Chen and Yan 2013).

    Rows are alike by their links and by the Spearman correlation of the table named `expression`,
    or of all features if there is none. Columns are alike by their links alone.
    """
    _check_size(graph, "lrlslda")
    links, tables = graph.links, graph.rows.tables
    of_rows = _interaction_profiles(links)
    if tables:
        used = [tables["expression"]] if "expression" in tables else tables.values()
        ranks = spearman_rows(np.hstack([table.to_numpy() for table in used]))
        of_rows = (of_rows + (ranks @ ranks.T).clip(min=0)) / 2
    of_columns = 1 / (1 + 9999 * np.exp(-15 * _interaction_profiles(links.T)))
    scores = settings.row_weight * _smooth(of_rows, links, settings.smoothing)
    scores += (1 - settings.row_weight) * _smooth(of_columns, links.T, settings.smoothing).T
    return transductive(lambda positions: scores[positions])


def _smooth(similarity: Floats, links: csr_array, smoothing: float) -> Floats:
    """(I + smoothing L)^-1 A, for the normalised Laplacian L."""
    scale = similarity.sum(axis=1) ** -0.5
    system = -smoothing * scale[:, None] * similarity * scale
    system[np.diag_indices_from(system)] += 1 + smoothing
    return solve(system, links.toarray(), assume_a="pos", overwrite_a=True, check_finite=False)


def krwrh(graph: Graph, seed: int, settings: Krwrh) -> Ranker:
    """A random walk with restart over both similarity networks and the links (Ganegoda 2015).

    Half of a row's walkers restart at the row and half at its known columns. Its scores are the
    walk's steady state on the columns, solved exactly.
    """
    _check_size(graph, "krwrh")
    links = graph.links
    row_steps, to_columns = _steps(graph.rows, links, settings.jump)
    column_steps, to_rows = _steps(graph.columns, links.T, settings.jump)
    steps = np.block(
        [[row_steps, settings.jump * to_columns], [settings.jump * to_rows, column_steps]]
    )
    steps *= settings.restart - 1
    steps[np.diag_indices_from(steps)] += 1
    n_rows, n_columns = links.shape
    arrivals = settings.restart * np.eye(n_rows + n_columns, n_columns, -n_rows)
    visits = solve(steps, arrivals, overwrite_a=True, check_finite=False)
    scores = (visits[:n_rows] + to_columns @ visits[n_rows:]) / 2
    return transductive(lambda positions: scores[positions])


def _steps(side: Side, links: csr_array, jump: float) -> tuple[Floats, Floats]:
    """The chance of each step within a side, and where a jump to the other side lands."""
    every = np.arange(len(side))
    similarity = side.compared(side)(every, every)
    similarity += _interaction_profiles(links)
    degrees = links.sum(axis=1)[:, None]
    within = similarity / similarity.sum(axis=1, keepdims=True) * (1 - jump * (degrees > 0))
    return within, links.toarray() / np.maximum(degrees, 1)


def _interaction_profiles(links: csr_array) -> Floats:
    """exp(-|a_i - a_j|^2 / mean |a|^2) between the rows."""
    degrees = links.sum(axis=1)
    return np.exp((2 * (links @ links.T).toarray() - degrees[:, None] - degrees) / degrees.mean())


def _check_size(graph: Graph, method: str) -> None:
    if sum(graph.links.shape) > MAX_ENTITIES:
        raise InputError(
            f"{method} takes up to {MAX_ENTITIES:,} rows and columns in all, not "
            f"{sum(graph.links.shape):,}. The methods auto, imc, rimc and srimc take more."
        )
