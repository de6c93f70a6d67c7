"""`fit_links`: from labelled links and features to a model that scores every pair."""

from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from nca_core.arrays import Floats
from nca_core.errors import InputError, examples
from nca_core.links.candidates import top_candidates
from nca_core.links.labels import Features, problem_of, unseen
from nca_core.links.methods import METHODS, method_named
from nca_core.links.problem import Problem, Ranker, batches


@dataclass(frozen=True)
class LinkModel:
    """A fitted method. Scores rank pairs; they are not probabilities of a true link."""

    method: str
    _problem: Problem = field(repr=False)
    _ranker: Ranker = field(repr=False)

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
        rows, columns = self._problem.rows, self._problem.columns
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
        score_rows = self._ranker.between(new_rows, new_columns)
        scores = np.empty((len(rows), len(columns)))
        for batch in batches(np.arange(len(rows)), len(columns)):
            scores[batch] = score_rows(batch)
        return pd.DataFrame(scores, rows.ids, columns.ids, copy=False)

    def top(self, k: int = 20, keep_known: bool = False) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The k best columns of each row, and the k best rows of each column.

        Both tables have row_id, column_id, rank, score and known. Known links are left out unless
        `keep_known` is set. The whole score matrix is never held.
        """
        if not isinstance(k, Integral) or k < 1:
            raise InputError(f"The number of candidates must be a whole number from 1, not {k!r}.")
        return top_candidates(self._problem, self._ranker.between(None, None), k, keep_known)


def fit_links(
    links: pd.DataFrame,
    row_features: Features = None,
    column_features: Features = None,
    *,
    method: str = "auto",
    seed: int = 0,
    **options: Any,
) -> LinkModel:
    """Learn which pairs are likely links.

    The first two columns of `links` are a row id and a column id. Features are a DataFrame indexed
    by id, or a dict of them; NaN is unknown. Entities with only links, or only features, are kept.
    `options` are `rank`, `max_iter`, `tol` and each method's own, which docs/links.md lists.
    """
    chosen = method_named(method)
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"seed must be a whole number from 0, not {seed!r}.")
    problem = problem_of(links, row_features, column_features)
    given = {name: value for name, value in options.items() if value is not None}
    return LinkModel(method, problem, chosen.fit(problem, seed, given))
