"""precision@k, recall@k and the area under the precision-recall curve."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from nca_core.arrays import Floats, Ints
from nca_core.links.problem import Ranker
from nca_core.links.protocols import Split


def hidden_ranks(scores: Floats, hidden: csr_array, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """The query (row) of each hidden link, and its place from 1. Ties fall at random."""
    shuffled = rng.permuted(np.broadcast_to(np.arange(scores.shape[1]), scores.shape), axis=1)
    order = np.argsort(-np.take_along_axis(scores, shuffled, axis=1), axis=1)
    ranked = np.take_along_axis(shuffled, order, axis=1)
    queries, places = np.nonzero(np.take_along_axis(hidden.toarray(), ranked, axis=1))
    return queries, places + 1


def query_metrics(queries: Ints, ranks: Ints, cutoffs: Sequence[int]) -> dict[str, Floats]:
    """Queries x cutoffs of precision and recall (equations 52 and 53), and average precision."""
    n_hidden = np.bincount(queries)
    found = np.column_stack([np.bincount(queries, ranks <= k) for k in cutoffs])
    found_so_far = np.arange(len(ranks)) - np.searchsorted(queries, queries) + 1
    return {
        "precision": found / np.asarray(cutoffs),
        "recall": found / n_hidden[:, None],
        "aupr": (np.bincount(queries, found_so_far / ranks) / n_hidden)[:, None],
    }


def measure(held: Split, ranker: Ranker, cutoffs: Sequence[int], seed: int) -> dict[str, Floats]:
    """The metrics of every query of a split."""
    rng = np.random.default_rng(seed)
    parts = [
        query_metrics(*hidden_ranks(scores, hidden, rng), cutoffs)
        for scores, hidden in held.rankings(ranker)
    ]
    return {name: np.vstack([part[name] for part in parts]) for name in parts[0]}
