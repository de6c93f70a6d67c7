"""What every method of link ranking takes and gives."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from nca_core.arrays import Floats, Ints
from nca_core.links.similarity import (
    Compare,
    Spectrum,
    Tables,
    View,
    mean_view,
    spectrum_of,
    views_of,
)

# Scores are made this many at a time, so that no step holds a whole score matrix.
BATCH_CELLS = 500_000

Matrix = Floats | csr_array


@dataclass(frozen=True, eq=False)
class Side:
    """The entities along one axis. Each feature table has a row for each id, NaN if unknown."""

    ids: pd.Index
    tables: Tables = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, positions: Ints) -> "Side":
        """The entities at these positions. All of them in order are this side, with its caches."""
        if np.array_equal(positions, np.arange(len(self))):
            return self
        tables = {name: table.iloc[positions] for name, table in self.tables.items()}
        return Side(self.ids[positions], tables)

    def described(self) -> Ints:
        """The positions of the entities that have a feature; all, on a side without features."""
        known = [table.notna().any(axis=1) for table in self.tables.values()]
        return np.flatnonzero(np.any(known, axis=0)) if known else np.arange(len(self))

    @cached_property
    def views(self) -> list[View]:
        return views_of(self.tables)

    def compared(self, others: "Side") -> Compare:
        """The mean similarity of other entities, or of these, to these."""
        return mean_view(self.views).of(others.tables)

    @cached_property
    def spectrum(self) -> Spectrum:
        """The eigenvectors of the mean similarity, shared by all penalties and folds."""
        return spectrum_of(self.compared(self), len(self))


@dataclass(frozen=True, eq=False)
class Graph:
    """`links` is A, rows x columns, with 1 for a known link. `reports` says who found them.

    `broader` marks, for each column, all the columns that it is a kind of.
    """

    links: csr_array
    rows: Side
    columns: Side
    reports: pd.DataFrame | None = None
    broader: csr_array | None = None

    def take(self, rows: Ints, columns: Ints) -> "Graph":
        reports = self.reports
        if reports is not None:
            reports = reports.assign(
                row=pd.Index(rows).get_indexer(reports["row"]),
                column=pd.Index(columns).get_indexer(reports["column"]),
            ).query("row >= 0 and column >= 0")
        links = self.links[rows][:, columns]
        broader = None if self.broader is None else self.broader[columns][:, columns]
        return Graph(links, self.rows.take(rows), self.columns.take(columns), reports, broader)

    def transposed(self) -> "Graph":
        swap = {"row": "column", "column": "row"}
        reports = None if self.reports is None else self.reports.rename(columns=swap)
        return Graph(csr_array(self.links.T), self.columns, self.rows, reports)

    def with_links(self, links: csr_array) -> "Graph":
        """The same entities with other links. A link that goes takes its reports along."""
        reports = self.reports
        if reports is not None and len(reports):
            reports = reports[links[reports["row"].to_numpy(), reports["column"].to_numpy()] > 0]
        return replace(self, links=links, reports=reports)

    def with_reports(self, reports: pd.DataFrame) -> "Graph":
        """The same entities with the links that these reports give."""
        links = link_matrix(reports["row"].to_numpy(), reports["column"].to_numpy(), self.shape)
        return replace(self, links=links, reports=reports)

    @property
    def shape(self) -> tuple[int, int]:
        return self.links.shape

    @property
    def dated(self) -> bool:
        return self.reports is not None and self.reports["time"].nunique() > 1

    @cached_property
    def settled(self) -> csr_array:
        """1 for a pair that is no news: a link, or one that a link to a narrower column implies."""
        if self.broader is None:
            return self.links
        return csr_array(self.links + self.links @ self.broader).sign()

    def news_in(self, links: csr_array) -> csr_array:
        """Those of other links between these entities that are not settled here."""
        return csr_array(links - links * self.settled)

    @cached_property
    def reported(self) -> csr_array:
        """The summed weight of each link's reports, and 1 for a link without any."""
        if self.reports is None:
            return self.links
        pairs = self.reports["row"], self.reports["column"]
        sums = csr_array((self.reports["weight"].to_numpy(float), pairs), shape=self.shape)
        return sums + (self.links - (sums > 0))

    @cached_property
    def support(self) -> csr_array:
        """Near 0 for a link from a large screen, 1 from one usual study, and near 2 from many."""
        support = self.reported.copy()
        support.data = 2 * support.data / (1 + support.data)
        return support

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
    With `log_odds`, a known pair's score is its log odds to be reported as the literature doubles.
    """

    between: Callable[[Side | None, Side | None], ScoreRows]
    progress: Callable[[], Progress] = Progress
    log_odds: bool = False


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
