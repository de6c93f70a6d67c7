"""The best candidates of every row, of every column and overall, in one pass over the scores."""

import numpy as np
import pandas as pd

from nca_core.arrays import Floats, Ints
from nca_core.links.graph import Graph, ScoreRows, batches

# The rows, columns and scores of some pairs.
Pairs = tuple[Ints, Ints, Floats]


def best_pairs(
    graph: Graph, score_rows: ScoreRows, each: int, overall: int, keep_known: bool
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Tables by row, by column and overall: row and column as positions, rank and score.

    Equal scores share the best of their ranks. The overall list never has a settled pair.
    """
    n_rows, n_columns = graph.shape
    of_rows, of_columns, of_all = {}, _Leaders(each, n_columns), _Leaders(overall, 1)
    # In a random order, few pairs pass the bar that the leaders so far have set.
    parts = list(batches(np.arange(n_rows), n_columns))
    for at in np.random.default_rng(0).permutation(len(parts)):
        batch = parts[at]
        scores = score_rows(batch)
        known = graph.settled[batch].nonzero()
        hidden, scores[known] = scores[known], -np.inf
        of_all.offer(batch, scores)
        if keep_known:
            scores[known] = hidden
        of_columns.offer(batch, scores)
        best = np.argpartition(scores, -min(each, n_columns), axis=1)[:, -each:]
        values = np.take_along_axis(scores, best, axis=1)
        rows = batch.repeat(best.shape[1])
        of_rows[at] = _table(*_ranked((rows, best.ravel(), values.ravel()), rows, each))
    return (
        pd.concat([of_rows[at] for at in sorted(of_rows)], ignore_index=True),
        of_columns.table(),
        of_all.table(),
    )


class _Leaders:
    """The k best pairs so far in each column, or with one group in all columns together."""

    def __init__(self, k: int, n_groups: int) -> None:
        self.k, self.bars = k, np.full(n_groups, -np.inf, np.float32)
        self.pairs: list[Pairs] = []

    def offer(self, batch: Ints, scores: Floats) -> None:
        groups = scores.reshape(-1, len(self.bars))
        if not self.pairs and len(groups) > self.k:
            self.bars = np.nextafter(np.partition(groups, -self.k, axis=0)[-self.k], -np.inf)
        rows, columns = np.divmod(np.flatnonzero(groups > self.bars), scores.shape[1])
        self.pairs.append((batch[rows], columns, scores[rows, columns]))
        if sum(len(part[0]) for part in self.pairs) > 2 * self.k * len(self.bars):
            self._thin()

    def table(self) -> pd.DataFrame:
        return _table(*self._thin())

    def _thin(self) -> tuple[Pairs, Ints]:
        pairs = _joined(self.pairs)
        pairs, ranks = _ranked(pairs, pairs[1] % len(self.bars), self.k)
        counts = np.bincount(pairs[1] % len(self.bars), minlength=len(self.bars))
        self.bars = self.bars.astype(pairs[2].dtype)
        self.bars[counts == self.k] = pairs[2][counts.cumsum()[counts == self.k] - 1]
        self.pairs = [pairs]
        return pairs, ranks


def _joined(parts: list[Pairs]) -> Pairs:
    rows, columns, scores = map(np.concatenate, zip(*parts, strict=True))
    return rows, columns, scores


def _ranked(pairs: Pairs, groups: Ints, k: int) -> tuple[Pairs, Ints]:
    """Each group's k best pairs in order, and their ranks."""
    rows, columns, scores = pairs
    order = np.lexsort((rows << 32 | columns, -scores, groups))
    groups, ordered = groups[order], scores[order]
    starts = np.searchsorted(groups, groups)
    places = np.arange(len(order))
    drops = (places == starts) | (ordered != np.roll(ordered, 1))
    ranks = np.maximum.accumulate(places * drops) - starts + 1
    kept = (places - starts < k) & (ordered > -np.inf)
    return (rows[order[kept]], columns[order[kept]], ordered[kept]), ranks[kept]


def _table(pairs: Pairs, ranks: Ints) -> pd.DataFrame:
    rows, columns, scores = pairs
    return pd.DataFrame(
        {"row": rows, "column": columns, "rank": ranks, "score": scores.astype(float)}
    )
