"""What every method of link ranking takes and gives."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from nca_core.arrays import Floats, Ints
from nca_core.links.similarity import Blocks, View, mean_view, views_of
from nca_core.links.spectrum import Spectrum, spectrum_of

# Scores are made this many at a time, so that no step holds a whole score matrix.
BATCH_CELLS = 250_000

Matrix = Floats | csr_array


@dataclass(frozen=True, eq=False)
class Side:
    """The entities along one axis. Each feature block has a row for each id, NaN if unknown."""

    ids: pd.Index
    blocks: Blocks = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, positions: Ints) -> "Side":
        """The entities at these positions. All of them in order are this side, with its caches."""
        if np.array_equal(positions, np.arange(len(self))):
            return self
        blocks = {name: block.iloc[positions] for name, block in self.blocks.items()}
        return Side(self.ids[positions], blocks)

    def described(self) -> Ints:
        """The positions of the entities that have a feature; all, on a side without features."""
        known = [block.notna().any(axis=1) for block in self.blocks.values()]
        return np.flatnonzero(np.any(known, axis=0)) if known else np.arange(len(self))

    @cached_property
    def views(self) -> list[View]:
        return views_of(self.blocks)

    @cached_property
    def spectrum(self) -> Spectrum:
        """The eigenvectors of the mean similarity, shared by all penalties and folds."""
        return spectrum_of(mean_view(self.views), self.blocks, len(self))


@dataclass(frozen=True, eq=False)
class Problem:
    """`links` is A, rows x columns, with 1 for a known link."""

    links: csr_array
    rows: Side
    columns: Side

    def take(self, rows: Ints, columns: Ints) -> "Problem":
        return Problem(
            self.links[rows][:, columns], self.rows.take(rows), self.columns.take(columns)
        )

    def transposed(self) -> "Problem":
        return Problem(csr_array(self.links.T), self.columns, self.rows)

    def linked(self) -> tuple[Ints, Ints]:
        """The positions of the rows, and of the columns, that have a link."""
        return np.flatnonzero(self.links.sum(axis=1)), np.flatnonzero(self.links.sum(axis=0))


ScoreRows = Callable[[Ints], Floats]


@dataclass(frozen=True)
class Progress:
    """How a fit went. `weights` are those that `auto` gave its kinds of evidence."""

    history: Floats = field(default_factory=lambda: np.empty(0))
    converged: bool = True
    weights: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Ranker:
    """A fitted method.

    `between(rows, columns)` takes unseen entities, or None for those of the training data, and
    returns a function from some rows' positions to their scores in all the columns.
    """

    between: Callable[[Side | None, Side | None], ScoreRows]
    progress: Callable[[], Progress] = Progress


def transductive(score_rows: ScoreRows, converged: bool = True) -> Ranker:
    """The ranker of a method that scores only the entities it was trained on."""
    return Ranker(lambda rows, columns: score_rows, lambda: Progress(converged=converged))


def batches(positions: Ints, width: int) -> Iterator[Ints]:
    """Cut rows of `width` scores into batches of bounded size."""
    step = max(1, BATCH_CELLS // width)
    return (positions[start : start + step] for start in range(0, len(positions), step))


def link_matrix(rows: Ints, columns: Ints, shape: tuple[int, int]) -> csr_array:
    """The 0/1 matrix of these pairs. A repeated pair counts once."""
    matrix = csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)
    matrix.data[:] = 1.0
    return matrix
