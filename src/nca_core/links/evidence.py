"""The kinds of evidence for a link that `auto` weighs. None of them looks at the link itself."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
from scipy.sparse import csr_array, diags_array

from nca_core.arrays import Bools, Floats, Ints
from nca_core.links.baselines import regress_columns
from nca_core.links.problem import ScoreRows
from nca_core.links.smoothers import Borrowers, Smoother

Evidence = dict[str, ScoreRows]

# Links between similar rows and similar columns, as (the rows' smoother, the columns').
CROSSINGS = [
    ("mean", "smooth ridge"),
    ("mean", "wide neighbours"),
    ("sharp ridge", "sharp ridge"),
    ("sharp ridge", "smooth ridge"),
    ("smooth ridge", "smooth ridge"),
    ("near neighbours", "near neighbours"),
    ("wide neighbours", "wide neighbours"),
]


def from_similar_rows(
    lent: csr_array, rows: Borrowers, columns: Borrowers, unlinked: Callable[[Ints], Bools]
) -> Evidence:
    """Do similar rows link to this column? Their plain mean is the column's popularity.

    `lent` holds the links between the lenders. A column without links has not been seen to lack
    them: where `unlinked` says so, similar columns stand in for it.
    """

    def evidence(smoother: Smoother, positions: Ints) -> Floats:
        borrowed, empty = smoother.of(positions, lent), unlinked(positions)
        values = columns.own.across(borrowed)
        return np.where(empty, columns.stand_in.across(borrowed), values) if empty.any() else values

    return {f"rows: {name}": partial(evidence, smoother) for name, smoother in rows.every.items()}


def from_similar_columns(lent: csr_array, rows: Borrowers, columns: Borrowers) -> Evidence:
    """Does this row link to similar columns? Similar rows stand in for a row without links."""

    def evidence(smoother: Smoother, positions: Ints) -> Floats:
        own = rows.own.of(positions, lent)
        empty = ~own.any(axis=1)
        if empty.any():
            own[empty] = rows.stand_in.of(positions[empty], lent)
        return smoother.across(own)

    return {
        f"columns: {name}": partial(evidence, smoother)
        for name, smoother in columns.every.items()
        if name != "mean"
    }


def from_both(lent: csr_array, rows: Borrowers, columns: Borrowers) -> Evidence:
    """Do similar rows link to similar columns?"""

    def evidence(of_rows: str, of_columns: str, positions: Ints) -> Floats:
        return columns.overall[of_columns].across(rows.overall[of_rows].of(positions, lent))

    return {f"both: {pair[0]}, {pair[1]}": partial(evidence, *pair) for pair in CROSSINGS}


def from_links(links: csr_array) -> Evidence:
    """Do this row's columns go together with this column in other rows?"""
    per_row = diags_array(1 / np.maximum(links.sum(axis=1), 1))
    per_column = diags_array(1 / np.maximum(links.sum(axis=0), 1))
    mean_degree = links.nnz / min(links.shape)

    def walk() -> ScoreRows:
        return _through(links, per_column @ links.T @ per_row @ links)

    def cosine() -> ScoreRows:
        scaled = links @ per_column.sqrt()
        return _through(links, (scaled.T @ scaled).power(3))

    return {
        "links: sharp EASE": _on_first_use(partial(regress_columns, links, 0.3 * mean_degree)),
        "links: smooth EASE": _on_first_use(partial(regress_columns, links, 3 * mean_degree)),
        "links: random walk": _on_first_use(walk),
        "links: nearest columns": _on_first_use(cosine),
    }


def _through(links: csr_array, affinity: csr_array) -> ScoreRows:
    between_others = csr_array(affinity - diags_array(affinity.diagonal()))
    return lambda positions: (links[positions] @ between_others).toarray()


def _on_first_use(build: Callable[[], ScoreRows]) -> ScoreRows:
    """Evidence that validation gave no weight is never computed."""
    built = cache(build)
    return lambda positions: built()(positions)
