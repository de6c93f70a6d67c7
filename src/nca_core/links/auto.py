"""The default method: popularity, the links' structure and the features, weighed by validation.

Each question has its own weights, learnt when it is first asked by posing that same question
inside the training data: on folds of the links for known entities, and by leaving each entity
out in turn for unseen ones.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logsumexp

from nca_core.arrays import Floats, Ints
from nca_core.errors import InputError
from nca_core.links.baselines import check_size
from nca_core.links.blend import Blend, Trial, fit_blend, trial
from nca_core.links.evidence import (
    Evidence,
    from_both,
    from_links,
    from_similar_columns,
    from_similar_rows,
)
from nca_core.links.problem import Problem, Ranker, ScoreRows, Side, batches
from nca_core.links.protocols import FOLDS, split, usable
from nca_core.links.smoothers import Borrowers, Lenders

# Validation stops at this many rows or scores. That is plenty for a few dozen weights.
VALIDATION_ROWS = 1000
VALIDATION_CELLS = 1_000_000
# The search for neighbours compares every two entities of a side.
MAX_ENTITIES = 100_000


@dataclass(frozen=True)
class Auto:
    max_iter: int = 50
    tol: float = 1e-4


def auto(problem: Problem, seed: int, settings: Auto) -> Ranker:
    """Scores are natural logarithms, and a difference of 1 is e times the chance of a link."""
    if problem.links.nnz < 2:
        raise InputError("auto needs at least 2 links, as it validates on some of them.")
    check_size(problem.links, "auto")
    if max(problem.links.shape) > MAX_ENTITIES:
        raise InputError(f"auto takes up to {MAX_ENTITIES:,} entities a side; rimc takes more.")
    rows, columns = map(Lenders, (problem.rows, problem.columns), problem.linked())
    by_row = _RowRanking(problem, rows, columns, seed, settings)
    by_column = _RowRanking(problem.transposed(), columns, rows, seed, settings)

    def between(new_rows: Side | None, new_columns: Side | None) -> ScoreRows:
        if new_rows and new_columns:
            return by_row.for_new_pairs(new_rows, new_columns)
        if new_rows:
            return by_row.for_new_rows(new_rows)
        if new_columns:
            score_columns = by_column.for_new_rows(new_columns)
            every = batches(np.arange(len(new_columns)), len(problem.rows))
            scores = np.vstack([score_columns(batch) for batch in every]).T
            return lambda positions: scores[positions]
        return by_row.for_known_rows()

    return Ranker(between, lambda: by_row.known_blend.progress)


@dataclass(frozen=True)
class _RowRanking:
    """Ranks the columns for each row. The transposed problem ranks the rows for a new column."""

    problem: Problem
    rows: Lenders
    columns: Lenders
    seed: int
    settings: Auto

    def for_known_rows(self) -> ScoreRows:
        """The log of: the column's chance to be the row's next link x (1 + the row's links)."""
        links, blend = self.problem.links, self.known_blend
        evidence = self._known_evidence(links)

        def score_rows(positions: Ints) -> Floats:
            scores = blend.of(evidence, positions, links.shape[1])
            known = links[positions].toarray() > 0
            candidates = ~known | known.all(axis=1, keepdims=True)
            total = logsumexp(np.where(candidates, scores, -np.inf), axis=1, keepdims=True)
            return scores - total + np.log1p(known.sum(axis=1, keepdims=True))

        return score_rows

    def for_new_rows(self, rows: Side) -> ScoreRows:
        """The log of the column's chance to be a link of the row."""
        evidence = self._new_row_evidence(self.rows.unseen(rows), leaving_out=False)

        def score_rows(positions: Ints) -> Floats:
            scores = self._new_row_blend.of(evidence, positions, len(self.problem.columns))
            return scores - logsumexp(scores, axis=1, keepdims=True)

        return score_rows

    def for_new_pairs(self, rows: Side, columns: Side) -> ScoreRows:
        """Not normalised, so that a score does not depend on which other columns are asked for."""
        lent = self._lent(self.problem.links)
        evidence = from_both(lent, self.rows.unseen(rows), self.columns.unseen(columns))
        return lambda positions: self._new_pair_blend.of(evidence, positions, len(columns))

    @cached_property
    def known_blend(self) -> Blend:
        return fit_blend(self._link_folds(), self.settings.max_iter, self.settings.tol)

    @cached_property
    def _new_row_blend(self) -> Blend:
        return self._left_out_blend(self._new_row_evidence(self.rows.known, leaving_out=True))

    @cached_property
    def _new_pair_blend(self) -> Blend:
        lent = self._lent(self.problem.links)
        return self._left_out_blend(from_both(lent, self.rows.known, self.columns.known))

    def _known_evidence(self, links: csr_array) -> Evidence:
        given = self._lent(links), self.rows.known, self.columns.known
        unlinked = links.sum(axis=0) == 0
        return (
            from_similar_rows(*given, lambda positions: unlinked)
            | from_similar_columns(*given)
            | from_both(*given)
            | from_links(links)
        )

    def _new_row_evidence(self, rows: Borrowers, leaving_out: bool) -> Evidence:
        links = self.problem.links
        given, degrees = (self._lent(links), rows, self.columns.known), links.sum(axis=0)
        return from_both(*given) | from_similar_rows(
            *given, lambda positions: degrees == (links[positions].toarray() if leaving_out else 0)
        )

    def _lent(self, links: csr_array) -> csr_array:
        return links[self.rows.positions][:, self.columns.positions]

    def _link_folds(self) -> Iterator[Trial]:
        wanted = self._validation_rows()
        for fold in range(FOLDS["known"]):
            held = split(self.problem, "known", self.seed, fold)
            if wanted and usable(held):
                links, queries = held.training.links, self._some_rows(held.hidden, wanted)
                evidence = self._known_evidence(links)
                for batch in batches(queries, links.shape[1]):
                    known = links[batch].toarray() > 0
                    yield trial(evidence, batch, held.hidden[batch].toarray(), known)
                wanted -= len(queries)

    def _left_out_blend(self, evidence: Evidence) -> Blend:
        links, trials = self.problem.links, []
        for batch in batches(self._some_rows(links, self._validation_rows()), links.shape[1]):
            hidden = links[batch].toarray()
            trials.append(trial(evidence, batch, hidden, np.zeros(hidden.shape, bool)))
        return fit_blend(trials, self.settings.max_iter, self.settings.tol)

    def _validation_rows(self) -> int:
        return int(np.clip(VALIDATION_CELLS // len(self.problem.columns), 50, VALIDATION_ROWS))

    def _some_rows(self, links: csr_array, count: int) -> Ints:
        linked = np.flatnonzero(links.sum(axis=1))
        return np.random.default_rng(self.seed).permutation(linked)[:count]
