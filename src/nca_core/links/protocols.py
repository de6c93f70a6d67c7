"""The four ways to hold links out (Biswas et al. 2017), and the ranking that each asks for."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from nca_core.arrays import Floats, Ints
from nca_core.links.problem import Problem, Ranker, Side, batches, link_matrix

# The paper holds out a tenth, or a twentieth of each side when both are new.
FOLDS = {"known": 10, "new_rows": 10, "new_columns": 10, "new_both": 20}


@dataclass(frozen=True)
class Split:
    """A training problem, and the hidden links between `rows` and `columns`.

    A side that is None is that of the training problem. Held-out entities are not in `training`
    at all, and a method sees nothing else, so nothing made from links can leak.
    """

    training: Problem
    hidden: csr_array
    rows: Side | None = None
    columns: Side | None = None

    def rankings(self, ranker: Ranker) -> Iterator[tuple[Floats, csr_array]]:
        """Batches of (scores, hidden links), with a row for each entity that has a hidden link.

        A new column ranks the known rows; otherwise a row ranks the columns. Training links
        score minus infinity.
        """
        score_rows = ranker.between(self.rows, self.columns)
        n_rows, n_columns = self.hidden.shape
        if self.rows is None and self.columns is not None:
            scores = np.vstack([score_rows(b) for b in batches(np.arange(n_rows), n_columns)])
            queries = np.flatnonzero(self.hidden.sum(axis=0))
            yield scores.T[queries], csr_array(self.hidden.T)[queries]
            return
        for batch in batches(np.flatnonzero(self.hidden.sum(axis=1)), n_columns):
            scores = score_rows(batch)
            if self.rows is None:
                scores = np.where(self.training.links[batch].toarray() > 0, -np.inf, scores)
            yield scores, self.hidden[batch]


def split(problem: Problem, protocol: str, seed: int, repeat: int, folds: int = 0) -> Split:
    """Repeats 0 to folds - 1 are the folds of one partition; later ones start another."""
    folds = folds or FOLDS[protocol]
    rng = np.random.default_rng([seed, repeat // folds])

    def held_out(n: int) -> Ints:
        return np.sort(rng.permutation(n)[repeat % folds :: folds])

    if protocol == "known":
        rows, columns = problem.links.nonzero()
        chosen = held_out(len(rows))
        hidden = link_matrix(rows[chosen], columns[chosen], problem.links.shape)
        return Split(Problem(problem.links - hidden, problem.rows, problem.columns), hidden)
    new_rows = None if protocol == "new_columns" else held_out(len(problem.rows))
    new_columns = None if protocol == "new_rows" else held_out(len(problem.columns))
    kept_rows, asked_rows, row_side = _divide(problem.rows, new_rows)
    kept_columns, asked_columns, column_side = _divide(problem.columns, new_columns)
    hidden = problem.links[asked_rows][:, asked_columns]
    return Split(problem.take(kept_rows, kept_columns), hidden, row_side, column_side)


def _divide(side: Side, new: Ints | None) -> tuple[Ints, Ints, Side | None]:
    """The positions to train on, the positions to score, and the unseen entities."""
    every = np.arange(len(side))
    return (every, every, None) if new is None else (np.delete(every, new), new, side.take(new))


def usable(held: Split) -> bool:
    """Whether there are links both to learn from and to find."""
    return bool(held.hidden.nnz and held.training.links.nnz)
