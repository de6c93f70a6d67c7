"""The default method: popularity, the links' structure and the features, weighed by validation.

Each question has its own weights, learnt when it is first asked by posing that same question
inside the training data. For known entities, later reports are predicted from earlier ones, or
folds of the links from the rest. For unseen ones, each entity is left out in turn.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logsumexp

from nca_core.arrays import Floats, Ints
from nca_core.errors import InputError
from nca_core.links.baselines import check_size
from nca_core.links.blend import Blend, Trial, across_rows, stacked, within_rows
from nca_core.links.graph import Graph, Ranker, ScoreRows, Side, batches
from nca_core.links.options import LinkOptions
from nca_core.links.predictors import Predictors, Spreader, from_attention, from_links
from nca_core.links.protocols import FOLDS, new_among_known, split, usable
from nca_core.links.reports import progress_of_literature
from nca_core.links.smoothers import Borrowers, Lenders

# Validation stops at this many rows with hidden links, or at this many scores. That is plenty
# for a few dozen weights.
VALIDATION_ROWS = 1000
VALIDATION_CELLS = 1_000_000
# Validation in time: train up to the first share of the literature, and test up to the second.
PERIODS = [(0.8, 1.0), (0.65, 0.9), (0.5, 0.75)]
# A report fades by a factor of e while this share of the literature appears.
MEMORY = 0.4
# With fewer later links than this, folds of the links are used as well.
FEW_LINKS = 50
# A ridge costs its rank for each pair. The rank falls as the pairs grow, down to the least.
RANK_TIMES_PAIRS = 2e9
LEAST_RANK = 128
# Each predictor takes a pass over all pairs. Toward this many, it must earn what Akaike's criterion
# asks of a parameter.
MANY_PAIRS = 1e7
MAX_ENTITIES = 100_000


def auto(graph: Graph, seed: int, settings: LinkOptions) -> Ranker:
    """Scores are natural logarithms, and a difference of 1 is e times the odds of a link."""
    if graph.links.nnz < 2:
        raise InputError("auto needs at least 2 links, as it validates on some of them.")
    check_size(graph.links, "auto")
    if max(graph.shape) > MAX_ENTITIES:
        raise InputError(f"auto takes up to {MAX_ENTITIES:,} entities a side; rimc takes more.")
    rows, columns = lenders_of(graph)
    by_row = _RowRanking(graph, rows, columns, seed, settings)
    by_column = _RowRanking(graph.transposed(), columns, rows, seed, settings)

    def between(new_rows: Side | None, new_columns: Side | None) -> ScoreRows:
        if new_rows and new_columns:
            return by_row.for_new_pairs(new_rows, new_columns)
        if new_rows:
            return by_row.for_new_rows(new_rows)
        if new_columns:
            score_columns = by_column.for_new_rows(new_columns)
            every = batches(np.arange(len(new_columns)), len(graph.rows))
            scores = np.vstack([score_columns(batch) for batch in every]).T
            return lambda positions: scores[positions]
        return by_row.for_known_rows()

    return Ranker(between, lambda: by_row.known_blend.progress, log_odds=True)


def lenders_of(graph: Graph) -> tuple[Lenders, Lenders]:
    rank = max(LEAST_RANK, round(RANK_TIMES_PAIRS / np.prod(graph.shape)))
    rows, columns = graph.linked()
    return Lenders(graph.rows, rows, rank), Lenders(graph.columns, columns, rank)


@dataclass(frozen=True)
class _Fold:
    """`hidden` holds the support of the links to find. See `Trial` for `exposure`.

    In a fold in time, an entity without links is no candidate: that it is listed at all would
    give away that it gets one.
    """

    training: Graph
    hidden: csr_array
    exposure: float
    in_time: bool


@dataclass(frozen=True)
class _RowRanking:
    """Ranks the columns for each row. The transposed graph ranks the rows for a new column."""

    graph: Graph
    rows: Lenders
    columns: Lenders
    seed: int
    settings: LinkOptions

    def for_known_rows(self) -> ScoreRows:
        """The log odds that the pair is reported while the literature doubles."""
        blend, predictors = self.known_blend, self._known_predictors(self.graph)
        return lambda positions: blend.of(predictors, positions, self.graph.shape[1], np.float32)

    def for_new_rows(self, rows: Side) -> ScoreRows:
        """The log of the column's share of the row's links x how many the row should have."""
        predictors = self._new_row_predictors(self.rows.unseen(rows), None)
        blend, slope = self._new_row_blend

        def score_rows(positions: Ints) -> Floats:
            scores = blend.of(predictors, positions, self.graph.shape[1], float)
            return scores - (1 - slope) * logsumexp(scores, axis=1, keepdims=True)

        return score_rows

    def for_new_pairs(self, rows: Side, columns: Side) -> ScoreRows:
        """Not normalised, so that a score does not depend on which other columns are asked for."""
        unseen = self.rows.unseen(rows), self.columns.unseen(columns)
        predictors = self._spreader(self.graph.support, *unseen).from_features()
        return lambda positions: self._new_pair_blend.of(predictors, positions, len(columns), float)

    @cached_property
    def known_blend(self) -> Blend:
        trials: list[Trial] = []
        wanted = self._validation_rows()
        for fold in self._folds():
            quota = self._validation_rows() // len(PERIODS) if fold.in_time else wanted
            predictors = self._known_predictors(fold.training)
            trials += self._trials(fold, predictors, quota)
            wanted -= min(quota, int(np.count_nonzero(fold.hidden.sum(axis=1))))
            if wanted <= 0:
                break
        if not trials:
            raise InputError("Every link follows from another: column_parents runs in a circle.")
        price = min(1.0, np.prod(self.graph.shape) / MANY_PAIRS)
        blend = within_rows(list(predictors), trials, self.settings, price)
        return across_rows(blend, trials)

    @cached_property
    def _new_row_blend(self) -> tuple[Blend, float]:
        """The weights, and the power with which a row's links grow with its total evidence."""
        predictors = self._new_row_predictors(self.rows.known, self.graph.links)
        blend, trials, rows = self._left_out_blend(predictors)
        weights = np.array(list(blend.progress.weights.values()), np.float32)
        scores = (np.tensordot(weights, each.values, 1) for each in trials)
        totals = np.concatenate([logsumexp(each, axis=1) for each in scores])
        totals -= totals.mean()
        slope = totals @ np.log(self.graph.support.sum(axis=1)[rows]) / (totals @ totals + 1e-3)
        return blend, float(np.clip(slope, 0, 1))

    @cached_property
    def _new_pair_blend(self) -> Blend:
        spreader = self._spreader(self.graph.support, self.rows.known, self.columns.known)
        return self._left_out_blend(spreader.from_features())[0]

    def _spreader(self, links: csr_array, rows: Borrowers, columns: Borrowers) -> Spreader:
        return Spreader(links[self.rows.positions][:, self.columns.positions], rows, columns)

    def _known_predictors(self, graph: Graph) -> Predictors:
        """A fold's links are scaled up to the whole, so that its weights suit the whole."""
        scale = self.graph.support.sum() / graph.support.sum()
        recent = _faded(graph)
        links, lately = ((scale * each.support).astype(np.float32) for each in (graph, recent))
        reported = recent.reported * (self.graph.reported.sum() / graph.reported.sum())
        spreader = self._spreader(links, self.rows.known.with_common_mean(), self.columns.known)
        return (
            spreader.from_similar_rows(graph.links.sum(axis=0))
            | spreader.from_similar_columns()
            | spreader.from_both()
            | from_links(lately)
            | from_attention(lately, None if graph.reports is None else reported)
        )

    def _new_row_predictors(self, rows: Borrowers, own: csr_array | None) -> Predictors:
        spreader = self._spreader(self.graph.support, rows, self.columns.known)
        return spreader.from_both() | spreader.from_similar_rows(self.graph.links.sum(axis=0), own)

    def _folds(self) -> Iterator[_Fold]:
        graph, total, found = self.graph, self.graph.reported.sum(), 0
        if graph.dated and (reports := graph.reports) is not None:
            progress = progress_of_literature(reports).round(9)
            for start, end in PERIODS:
                training = graph.with_reports(reports[progress <= start])
                later = graph.with_reports(reports[(progress > start) & (progress <= end)])
                hidden = later.support.multiply(new_among_known(training, later.links))
                if hidden.nnz:
                    found += hidden.nnz
                    yield _Fold(training, hidden, later.reported.sum() / total, True)
        for fold in range(FOLDS["known"] if found < FEW_LINKS else 0):
            held = split(graph, "known", self.seed, fold)
            held = replace(held, hidden=held.training.news_in(held.hidden))
            if usable(held):
                exposure = 1 - held.training.reported.sum() / total
                yield _Fold(held.training, graph.support.multiply(held.hidden), exposure, False)

    def _trials(self, fold: _Fold, predictors: Predictors, quota: int) -> Iterator[Trial]:
        """Samples of the rows with hidden links and of the others, each standing for its like."""
        links, rng = fold.training.links, np.random.default_rng(self.seed)
        settled = fold.training.settled
        support, found = fold.training.support.sum(axis=1), fold.hidden.sum(axis=1)
        rows = (links.sum(axis=1) > 0) | (not fold.in_time)
        columns = (links.sum(axis=0) > 0) | (not fold.in_time)
        chances = _inclusion(found * (1 + support), quota)
        chances += _inclusion(
            rows * (found == 0) * (0.1 + support), min(quota, int(np.count_nonzero(found))) // 2 + 5
        )
        for batch in batches(np.flatnonzero(rng.random(len(rows)) < chances), links.shape[1]):
            counts = ((settled[batch].toarray() == 0) & columns) / chances[batch, None]
            hidden = np.minimum(fold.hidden[batch].toarray(), 1)
            values = stacked(predictors, batch, links.shape[1])
            yield Trial(values, hidden.astype(np.float32), counts.astype(np.float32), fold.exposure)

    def _left_out_blend(self, predictors: Predictors) -> tuple[Blend, list[Trial], Ints]:
        """Also the trials and their rows, among which one that only screens report is rare."""
        support, trials = self.graph.support, []
        chances = _inclusion(np.minimum(support.sum(axis=1), 1), self._validation_rows())
        chosen = np.flatnonzero(np.random.default_rng(self.seed).random(len(chances)) < chances)
        for batch in batches(chosen, support.shape[1]):
            hidden = (support[batch].toarray() / chances[batch, None]).astype(np.float32)
            values = stacked(predictors, batch, support.shape[1])
            trials.append(Trial(values, hidden, np.ones_like(hidden)))
        return within_rows(list(predictors), trials, self.settings), trials, chosen

    def _validation_rows(self) -> int:
        return int(np.clip(VALIDATION_CELLS // self.graph.shape[1], 50, VALIDATION_ROWS))


def _faded(graph: Graph) -> Graph:
    """The graph in which a report counts for less the more has been reported since."""
    if not graph.dated or (reports := graph.reports) is None:
        return graph
    fading = np.exp((progress_of_literature(reports) - 1) / MEMORY)
    return replace(graph, reports=reports.assign(weight=reports["weight"] * fading))


def _inclusion(sizes: Floats, count: int) -> Floats:
    """Chances of being drawn that follow the sizes, are at most 1, and sum to about `count`."""
    ordered = np.sort(sizes[sizes > 0])[::-1]
    if len(ordered) <= count:
        return (sizes > 0).astype(float)
    scales = (count - np.arange(count)) / ordered[::-1].cumsum()[::-1][:count]
    return np.minimum(sizes * scales.max(), 1)
