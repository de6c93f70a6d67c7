"""The kinds of evidence for a link that `auto` weighs. None of them looks at the link itself.

A predictor maps some rows' positions to their values in all columns: as an array, a sparse array,
or one row or column that holds for all. Nothing is computed before it is first asked for, so a
predictor to which validation gave no weight costs nothing.
"""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
from scipy.sparse import csr_array, diags_array

from nca_core.arrays import Floats, Ints
from nca_core.links.baselines import regress_columns
from nca_core.links.graph import Matrix
from nca_core.links.smoothers import Borrowers, Smoother

Predictor = Callable[[Ints], Matrix]
Predictors = dict[str, Predictor]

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
# The predictors that are the same throughout a row.
OF_ROWS = ("attention: links of the row", "attention: reports on the row")
# EASE regresses each column on at most this many, so that its time is not cubic.
EASE_INPUTS = 1000


class Spreader:
    """Spreads the links A between the lenders to R A C^T, for smoothers R and C of the two sides.

    It works in the precision of `links`.
    """

    def __init__(self, links: csr_array, rows: Borrowers, columns: Borrowers) -> None:
        self.links, self.rows, self.columns = links, rows, columns
        self._products: dict[tuple[int, bool], Floats] = {}

    def from_similar_rows(self, degrees: Floats, own: csr_array | None = None) -> Predictors:
        """Do similar rows link to this column? Their plain mean is the column's popularity.

        A column without links has not been seen to lack them, so similar columns stand in for it.
        A row's `own` links, which it is about to be asked for, do not count among the `degrees`.
        """
        spare = np.flatnonzero(degrees <= (0 if own is None else 1))
        stand_in = self.columns.stand_in.take(spare)

        def predictor(smoother: Smoother) -> Predictor:
            usual, instead = (
                self.spread(smoother, self.columns.own),
                self.spread(smoother, stand_in),
            )

            def values(positions: Ints) -> Matrix:
                found = dense(usual(positions))
                expected = dense(instead(positions))
                if own is not None:
                    unlinked = degrees[spare] == own[positions][:, spare].toarray()
                    expected = np.where(unlinked, expected, found[:, spare])
                found[:, spare] = expected
                return found

            return values if len(spare) else usual

        return {f"rows: {name}": _lazy(predictor, each) for name, each in self.rows.every.items()}

    def from_similar_columns(self) -> Predictors:
        """Does this row link to similar columns? Similar rows stand in for a row without links."""
        unlinked = self.rows.own.sparse @ self.links.sum(axis=1) == 0

        def predictor(smoother: Smoother) -> Predictor:
            usual = self.spread(self.rows.own, smoother)
            instead = _lazy(self.spread, self.rows.stand_in, smoother)

            def values(positions: Ints) -> Matrix:
                found, empty = usual(positions), unlinked[positions]
                if empty.any():
                    found = dense(found)
                    found[empty] = dense(instead(positions[empty]))
                return found

            return values

        return {
            f"columns: {name}": _lazy(predictor, each)
            for name, each in self.columns.every.items()
            if name != "mean"
        }

    def from_both(self) -> Predictors:
        """Do similar rows link to similar columns?"""
        rows, columns = self.rows.overall, self.columns.overall
        return {
            f"both: {first}, {second}": _lazy(self.spread, rows[first], columns[second])
            for first, second in CROSSINGS
            if first in rows and second in columns
        }

    def from_features(self) -> Predictors:
        """All that is left when both sides are new. Features that never vary leave a constant."""
        means = self.rows.overall["mean"], self.columns.overall["mean"]
        return self.from_both() or {"both: mean, mean": self.spread(*means)}

    def spread(self, rows: Smoother, columns: Smoother) -> Predictor:
        """(S + L R^T) A (T + M N^T)^T = S A T^T + L (T A^T R)^T + (S + L R^T) A N M^T."""
        links, kind = self.links, self.links.dtype
        if kind == np.float32:
            rows, columns = rows.single, columns.single
        near, across, back = rows.sparse, columns.sparse, columns.back
        summed_rows, summed_columns = (
            self._times(rows.right, True),
            self._times(columns.right, False),
        )
        core = summed_rows.T @ columns.right.astype(kind)
        right = np.hstack([across @ summed_rows, columns.left])

        def values(positions: Ints) -> Matrix:
            weights = near[positions]
            borrowed = weights @ links
            if borrowed.nnz * back.nnz > borrowed.shape[0] * np.prod(back.shape) / 2:
                found = (across @ borrowed.T.toarray(order="C")).T
            else:
                found = borrowed @ back
            if not right.shape[1]:
                return found
            own = rows.left[positions]
            total = np.hstack([own, weights @ summed_columns + own @ core]) @ right.T
            return add_to(total, found)

        if near.shape[0] == 1:
            common = values(np.zeros(1, np.int64))
            return lambda positions: common.copy()
        return values

    def _times(self, basis: Floats, of_rows: bool) -> Floats:
        """A^T R or A N. All ridges of one view have the same basis."""
        key = id(basis), of_rows
        if key not in self._products:
            links = self.links.T if of_rows else self.links
            self._products[key] = links @ basis.astype(links.dtype)
        return self._products[key]


def from_links(links: csr_array) -> Predictors:
    """Do this row's columns go together with this column in other rows?"""
    per_row = diags_array(1 / np.maximum(links.sum(axis=1), 1))
    per_column = diags_array(1 / np.maximum(links.sum(axis=0), 1))
    mean_degree = float(links.sum()) / min(links.shape)

    def walk() -> Predictor:
        return _through(links, per_column @ links.T @ per_row @ links)

    def cosine() -> Predictor:
        scaled = links @ per_column.sqrt()
        return _through(links, (scaled.T @ scaled).power(3))

    return {
        "links: sharp EASE": _lazy(regress_columns, links, 0.3 * mean_degree, EASE_INPUTS),
        "links: smooth EASE": _lazy(regress_columns, links, 3 * mean_degree, EASE_INPUTS),
        "links: random walk": _lazy(walk),
        "links: nearest columns": _lazy(cosine),
    }


def from_attention(links: csr_array, reported: csr_array | None) -> Predictors:
    """How many links has the row, and how many reports are there on the row and on the column?"""
    sums = {OF_ROWS[0]: links.sum(axis=1)[:, None]}
    if reported is not None:
        sums[OF_ROWS[1]] = reported.sum(axis=1)[:, None]
        sums["attention: reports on the column"] = reported.sum(axis=0)[None]

    def values(totals: Floats, positions: Ints) -> Floats:
        return totals[positions] if len(totals) > 1 else totals.copy()

    return {name: partial(values, totals) for name, totals in sums.items()}


def dense(values: Matrix) -> Floats:
    return values if isinstance(values, np.ndarray) else values.toarray()


def add_to(total: Floats, values: Matrix) -> Floats:
    if isinstance(values, np.ndarray):
        total += values
    else:
        total[np.repeat(np.arange(len(total)), np.diff(values.indptr)), values.indices] += (
            values.data
        )
    return total


def _through(links: csr_array, affinity: csr_array) -> Predictor:
    between_others = csr_array(affinity - diags_array(affinity.diagonal()))
    return lambda positions: links[positions] @ between_others


def _lazy(build: Callable[..., Predictor], *arguments: object) -> Predictor:
    built = cache(partial(build, *arguments))
    return lambda positions: built()(positions)
