"""`fit_links`: from labelled links and features to a model that scores every pair."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nca_core.arrays import Floats
from nca_core.errors import InputError, examples, require_number
from nca_core.links.back_test import COLUMNS, BackTest, chances
from nca_core.links.candidates import best_pairs
from nca_core.links.data import AXES, LinkData
from nca_core.links.files import read_parents
from nca_core.links.graph import Graph, Ranker, ScoreRows, batches
from nca_core.links.labels import (
    Features,
    feature_tables,
    named,
    plain_links,
    positions_in,
    unseen,
)
from nca_core.links.lookup import lookup_of
from nca_core.links.methods import METHODS, fit_method
from nca_core.links.reasons import Reasons

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class LinkModel:
    """A fitted method. Scores rank pairs; they are not probabilities of a true link."""

    method: str
    _graph: Graph = field(repr=False)
    _ranker: Ranker = field(repr=False)
    _data: LinkData = field(repr=False)
    _past: BackTest = field(repr=False)

    @property
    def matches(self) -> pd.DataFrame:
        """What became of each name that was looked up in an ontology, and by which rule."""
        return self._data.matches

    @cached_property
    def back_test(self) -> pd.DataFrame:
        """How many of the best 200 pairs, ranked from earlier reports alone, were reported later.

        There is a line for each of three cuts. The table is empty without PubMed ids or dates, and
        for a method that needs features, which may hold later knowledge.
        """
        if METHODS[self.method].needs_features:
            return pd.DataFrame(columns=COLUMNS)
        return self._past.table()

    @property
    def history(self) -> Floats:
        """The objective after each iteration. It is empty for a method that does not iterate."""
        return self._ranker.progress().history

    @property
    def converged(self) -> bool:
        return self._ranker.progress().converged

    @property
    def weights(self) -> pd.Series:
        """What `auto` relied on to rank known entities: the weight of each kind of evidence."""
        weights = pd.Series(self._ranker.progress().weights, name="weight", dtype=float)
        return weights.rename_axis("evidence").sort_values(ascending=False, kind="stable")

    def score(
        self, row_features: Features = None, column_features: Features = None
    ) -> pd.DataFrame:
        """Rows x columns. Unseen entities' features replace the training rows, columns or both."""
        rows, columns = self._graph.rows, self._graph.columns
        if not METHODS[self.method].inductive and (
            row_features is not None or column_features is not None
        ):
            able = [name for name, method in METHODS.items() if method.inductive]
            raise InputError(f"{self.method} scores no unseen entity. Use {examples(able, 9)}.")
        new_rows = None if row_features is None else unseen(row_features, rows, "row")
        new_columns = (
            None if column_features is None else unseen(column_features, columns, "column")
        )
        rows, columns = new_rows or rows, new_columns or columns
        unseen_side = new_rows or new_columns
        score_rows = self._ranker.between(new_rows, new_columns) if unseen_side else self._known
        scores = np.empty((len(rows), len(columns)))
        for batch in batches(np.arange(len(rows)), len(columns)):
            scores[batch] = score_rows(batch)
        return pd.DataFrame(scores, rows.ids, columns.ids, copy=False)

    def top(self, k: int = 20, keep_known: bool = False) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The k best columns of each row, and the k best rows of each column.

        Both tables have row_id, column_id, rank, score and known. Known links, and the pairs that
        a link to a narrower column implies, are left out unless `keep_known` is set.
        The whole score matrix is never held.
        """
        require_number("The number of candidates", k, 1, whole=True)
        by_row, by_column, _ = best_pairs(self._graph, self._known, k, 1, keep_known)
        return self._labelled(by_row), self._labelled(by_column)

    def best(self, n: int = 200, growth: float = 1.0) -> pd.DataFrame:
        """The n best new pairs of all, with their reasons.

        For `auto`, `chance` estimates that a pair is reported while the literature grows by the
        share `growth` (1 is a doubling). `expected` sums it down the list.
        """
        return self._overall(self._best_pairs(1, n, False, growth)[2], growth)

    def candidates(
        self, k: int = 20, n: int = 200, keep_known: bool = False, growth: float = 1.0
    ) -> dict[str, pd.DataFrame]:
        """The tables of `best` and `top`, all with reasons, by the names of their files."""
        require_number("The number of candidates", k, 1, whole=True)
        by_row, by_column, best = self._best_pairs(k, n, keep_known, growth)
        return {
            "candidates": self._overall(best, growth),
            "candidates_by_row": self._explained(by_row, growth),
            "candidates_by_column": self._explained(by_column, growth),
        }

    def results(
        self, k: int = 20, n: int = 200, keep_known: bool = False
    ) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
        """The tables that `nca rank` writes, by name, and the data that its page searches."""
        tables = self.candidates(k, n, keep_known)
        tables |= {"evidence": self.weights.to_frame(), "back_test": self.back_test}
        lookup = lookup_of(self._data, self._reasons, tables) | {"method": self.method}
        return tables | {"matches": self.matches}, lookup

    def report(self, path: str | Path, k: int = 20, n: int = 200) -> Path:
        """Write one HTML page that finds the known links and the candidates of any entity."""
        return import_module("nca_core.report.links_page").write_report(self.results(k, n)[1], path)

    def explain(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """Add follows_from, reason and references to any table with row_id and column_id."""
        rows = positions_in(self._graph.rows, pairs, "row")
        columns = positions_in(self._graph.columns, pairs, "column")
        return pairs.assign(**self._reasons.of(rows, columns).set_axis(pairs.index))

    @cached_property
    def _known(self) -> ScoreRows:
        return self._ranker.between(None, None)

    @cached_property
    def _correction(self) -> float:
        return self._past.correction()

    @cached_property
    def _reasons(self) -> Reasons:
        names = (
            named(self._graph.rows, self._data.names.get("row")),
            named(self._graph.columns, self._data.names.get("column")),
        )
        return Reasons(self._graph, names, self._ranker.progress().weights)

    def _best_pairs(
        self, k: int, n: int, keep_known: bool, growth: float
    ) -> tuple[pd.DataFrame, ...]:
        require_number("The number of best pairs", n, 1, whole=True)
        require_number("growth", growth, 0.001)
        return best_pairs(self._graph, self._known, k, n, keep_known)

    def _labelled(self, pairs: pd.DataFrame) -> pd.DataFrame:
        table: dict[str, Any] = {}
        for axis, side in [("row", self._graph.rows), ("column", self._graph.columns)]:
            table[f"{axis}_id"] = side.ids[pairs[axis]]
            if axis in self._data.names:
                table[f"{axis}_name"] = named(side, self._data.names[axis])[pairs[axis]]
        ends = pairs["row"].to_numpy(), pairs["column"].to_numpy()
        known = self._graph.settled[ends] > 0 if len(pairs) else np.empty(0, bool)
        return pd.DataFrame(table).assign(rank=pairs["rank"], score=pairs["score"], known=known)

    def _explained(self, pairs: pd.DataFrame, growth: float) -> pd.DataFrame:
        table = self._labelled(pairs)
        if self._ranker.log_odds:
            found = chances(table["score"].to_numpy(), growth, self._correction)
            table["chance"] = np.where(table["known"], np.nan, found.round(6))
        return table.join(self._reasons.of(pairs["row"].to_numpy(), pairs["column"].to_numpy()))

    def _overall(self, pairs: pd.DataFrame, growth: float) -> pd.DataFrame:
        table = self._explained(pairs, growth).drop(columns="known")
        if "chance" in table:
            table.insert(
                list(table).index("chance") + 1, "expected", table["chance"].cumsum().round(2)
            )
        return table


def fit_links(
    links: pd.DataFrame,
    row_features: Features = None,
    column_features: Features = None,
    *,
    references: str | None = None,
    dates: str | None = None,
    row_names: pd.Series | None = None,
    column_names: pd.Series | None = None,
    column_parents: pd.DataFrame | str | Path | None = None,
    method: str = "auto",
    seed: int = 0,
    **options: Any,
) -> LinkModel:
    """Learn which pairs are likely links.

    The first two columns of `links` are a row id and a column id. Features are a DataFrame indexed
    by id, or a dict of them; NaN is unknown. Entities with only links, or only features, are kept.

    `references` names the column with each link's studies, such as PubMed ids. With it, `auto`
    counts a link from a screen less and one from several papers more. `dates` names a column of
    years or dates, which PubMed ids make needless. The names are readable names by id, and
    an id's further names are its synonyms. `column_parents` pairs each column, such as a disease,
    with the broader ones, or is the path of such a table or of an .obo ontology. An ontology also
    merges the names of one disease. A pair that a link to a narrower column implies is not new.
    `options` are `rank`, `max_iter`, `tol` and each method's own, which docs/links.md lists.
    """
    features = map(feature_tables, (row_features, column_features), AXES)
    data = LinkData(plain_links(links, references, dates), dict(zip(AXES, features, strict=True)))
    for axis, names in zip(AXES, (row_names, column_names), strict=True):
        if names is not None:
            data.names[axis] = pd.Series(names, dtype=object)
    if isinstance(column_parents, str | Path):
        data.add_parents(read_parents(column_parents, data.links["column_id"].unique()))
    else:
        data.column_parents = column_parents
    return fit_link_data(data, method, options, seed)


def fit_link_data(data: LinkData, method: str, options: Mapping[str, Any], seed: int) -> LinkModel:
    require_number("seed", seed, 0, whole=True)
    given = {name: value for name, value in options.items() if value is not None}
    given |= data.tslincrna if method == "tslincrna" else {}
    graph = data.graph()
    for text in data.warnings:
        logger.warning("%s", text)
    ranker = fit_method(method, graph, seed, given)
    return LinkModel(method, graph, ranker, data, BackTest(graph, method, given, seed))
