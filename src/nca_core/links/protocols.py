"""Five ways to hold links out, the ranking that each asks for, and how well a method does it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, diags_array

from nca_core.arrays import Floats, Ints
from nca_core.links.graph import Graph, Ranker, Side, batches, link_matrix
from nca_core.links.reports import progress_of_literature, weighed

# The paper (Biswas et al. 2017) holds out a tenth, or a twentieth of each side when both are new.
FOLDS = {"known": 10, "new_rows": 10, "new_columns": 10, "new_both": 20}
# Unless cuts are named, `later` trains on these shares of the literature.
LATER_SHARES = (0.5, 0.65, 0.8)


@dataclass(frozen=True)
class Split:
    """A training graph, and the hidden links between `rows` and `columns`.

    A side that is None is that of the training graph. Held-out entities are not in `training`
    at all, and a method sees nothing else, so nothing made from links can leak.
    """

    training: Graph
    hidden: csr_array
    rows: Side | None = None
    columns: Side | None = None

    def known_links(self) -> Floats:
        """The number of links of each entity that ranks: in training, or hidden if it is unseen."""
        if self.rows is None and self.columns is None:
            return self.training.links.sum(axis=1)[self.hidden.sum(axis=1) > 0]
        counts = self.hidden.sum(axis=0 if self.rows is None else 1)
        return counts[counts > 0]

    def rankings(self, ranker: Ranker) -> Iterator[tuple[Floats, csr_array]]:
        """Batches of (scores, hidden links), with a row for each entity that has a hidden link.

        A new column ranks the known rows; otherwise a row ranks the columns. Training links,
        and the pairs that they imply, score minus infinity.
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
                scores = np.where(self.training.settled[batch].toarray() > 0, -np.inf, scores)
            yield scores, self.hidden[batch]


def split(graph: Graph, protocol: str, seed: int, repeat: int, folds: int = 0) -> Split:
    """Repeats 0 to folds - 1 are the folds of one partition; later ones start another."""
    folds = folds or FOLDS[protocol]
    rng = np.random.default_rng([seed, repeat // folds])

    def held_out(n: int) -> Ints:
        return np.sort(rng.permutation(n)[repeat % folds :: folds])

    if protocol == "known":
        rows, columns = graph.links.nonzero()
        chosen = held_out(len(rows))
        hidden = link_matrix(rows[chosen], columns[chosen], graph.links.shape)
        return Split(graph.with_links(graph.links - hidden), hidden)
    new_rows = None if protocol == "new_columns" else held_out(len(graph.rows))
    new_columns = None if protocol == "new_rows" else held_out(len(graph.columns))
    kept_rows, asked_rows, row_side = _divide(graph.rows, new_rows)
    kept_columns, asked_columns, column_side = _divide(graph.columns, new_columns)
    hidden = graph.links[asked_rows][:, asked_columns]
    return Split(graph.take(kept_rows, kept_columns), hidden, row_side, column_side)


def _divide(side: Side, new: Ints | None) -> tuple[Ints, Ints, Side | None]:
    """The positions to train on, the positions to score, and the unseen entities."""
    every = np.arange(len(side))
    return (every, every, None) if new is None else (np.delete(every, new), new, side.take(new))


def later_cuts(graph: Graph, shares: Sequence[float] = LATER_SHARES) -> list[float]:
    """The times of the first reports after these shares of the literature."""
    if not graph.dated or (reports := graph.reports) is None:
        return []
    progress = progress_of_literature(reports)
    return sorted({reports["time"][progress > share].min() for share in shares})


def later_split(graph: Graph, cut: float, end: float = np.inf) -> tuple[Split, float]:
    """Train on the reports before the cut, and find those up to `end`. Also the growth till then.

    The training data holds only the entities that were linked by then, and only what earlier
    reports say of a study's size. The links to find are new ones between entities that were known
    from a study other than a screen, so that methods trained without screens can take the same
    test. A link that an earlier one to a narrower column implies is not new. A report without
    a time takes no part.
    """
    assert graph.reports is not None
    times = graph.reports["time"]
    reports = weighed(graph.reports[times < cut])
    earlier = graph.with_reports(reports)
    later = graph.with_reports(graph.reports[(times >= cut) & (times < end)])
    hidden = new_among_known(without_screens(earlier), earlier.news_in(later.links))
    rows, columns = earlier.linked()
    growth = later.reported.sum() / max(graph.reports["weight"][times < cut].sum(), 1e-9)
    return Split(earlier.take(rows, columns), hidden[rows][:, columns]), growth


def with_and_without_screens(held: Split) -> Iterator[tuple[str, Graph, Split]]:
    """Training data and their tests. Even without screens, a screen's link is no candidate."""
    yield "every study", held.training, held
    rest = without_screens(held.training)
    if 2 <= rest.links.nnz < held.training.links.nnz:
        rows, columns = rest.linked()
        test = Split(held.training.take(rows, columns), held.hidden[rows][:, columns])
        yield "no screens", rest.take(rows, columns), test


def without_screens(graph: Graph) -> Graph:
    reports = graph.reports
    return graph if reports is None else graph.with_reports(reports[~reports["screen"]])


def new_among_known(training: Graph, links: csr_array) -> csr_array:
    """Those of the links that are news to training, between entities that have a link in it."""
    rows, columns = (diags_array(1.0 * (training.links.sum(axis=a) > 0)) for a in (1, 0))
    return csr_array(rows @ training.news_in(links) @ columns)


def usable(held: Split) -> bool:
    """Whether there are links both to learn from and to find."""
    return bool(held.hidden.nnz and held.training.links.nnz)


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
