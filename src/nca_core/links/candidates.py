"""The best candidates of every row and every column, in one pass over batches of scores."""

import numpy as np
import pandas as pd

from nca_core.arrays import Floats, Ints
from nca_core.links.problem import Problem, ScoreRows, batches
from nca_core.names import match_key


def top_candidates(
    problem: Problem, score_rows: ScoreRows, k: int, keep_known: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Tables by row and by column. Equal scores share the best of their ranks."""
    n_rows, n_columns = problem.links.shape
    of_rows = []
    leaders, leading = np.empty((n_columns, 0), np.int64), np.empty((n_columns, 0))
    for batch in batches(np.arange(n_rows), n_columns):
        scores = score_rows(batch)
        if not keep_known:
            scores = np.where(problem.links[batch].toarray() > 0, -np.inf, scores)
        of_rows.append(_best(np.broadcast_to(np.arange(n_columns), scores.shape), scores, k))
        entrants = np.hstack([leaders, np.broadcast_to(batch, scores.T.shape)])
        leaders, leading = _best(entrants, np.hstack([leading, scores.T]), k)
    rows, columns, ranks, values = _listed(*map(np.vstack, zip(*of_rows, strict=True)))
    by_row = _table(problem, rows, columns, ranks, values)
    columns, rows, ranks, values = _listed(leaders, leading)
    return by_row, _table(problem, rows, columns, ranks, values)


def _best(candidates: Ints, scores: Floats, k: int) -> tuple[Ints, Floats]:
    """Each row's k best, in no order."""
    count = min(k, scores.shape[1])
    best = np.argpartition(scores, -count, axis=1)[:, -count:]
    return np.take_along_axis(candidates, best, axis=1), np.take_along_axis(scores, best, axis=1)


def _listed(candidates: Ints, scores: Floats) -> tuple[Ints, Ints, Ints, Floats]:
    """Query, candidate, rank and score, best first, without the pairs that were left out."""
    order = np.lexsort((candidates, -scores))
    candidates = np.take_along_axis(candidates, order, axis=1)
    scores = np.take_along_axis(scores, order, axis=1)
    drops = np.hstack([np.ones((len(scores), 1), bool), scores[:, 1:] < scores[:, :-1]])
    ranks = np.maximum.accumulate(drops * np.arange(1, scores.shape[1] + 1), axis=1)
    listed = scores > -np.inf
    return np.nonzero(listed)[0], candidates[listed], ranks[listed], scores[listed]


def _table(
    problem: Problem, rows: Ints, columns: Ints, ranks: Ints, scores: Floats
) -> pd.DataFrame:
    known = problem.links[rows, columns] > 0 if len(rows) else np.empty(0, bool)
    return pd.DataFrame(
        {
            "row_id": problem.rows.ids[rows],
            "column_id": problem.columns.ids[columns],
            "rank": ranks,
            "score": scores,
            "known": known,
        }
    )


def with_names(candidates: pd.DataFrame, names: dict[str, pd.Series]) -> pd.DataFrame:
    """Add row_name or column_name beside the ids. `names` maps "row" or "column" to names by id."""
    named = candidates.copy()
    for axis, of_ids in names.items():
        ids = candidates[f"{axis}_id"]
        lookup = dict(zip(match_key(of_ids.index), of_ids, strict=True))
        found = {
            label: lookup.get(key) or label
            for label, key in zip(ids.unique(), match_key(ids.unique()), strict=True)
        }
        named.insert(list(named).index(f"{axis}_id") + 1, f"{axis}_name", ids.map(found))
    return named
