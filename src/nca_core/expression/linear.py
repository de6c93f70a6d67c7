"""The linear model of a design: a mean for each group, and a term for each adjusted column."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from nca_core.arrays import Floats, Ints
from nca_core.errors import InputError, examples
from nca_core.expression.covariates import adjusted_columns, is_subject

_ZERO = 1e-8
_VALUES_AT_ONCE = 4_000_000
_PAIRING_COST = 4
"""Donors are no blocks if so few are paired that the variance would grow by more than this."""


class RowFits(NamedTuple):
    """Estimates and their variances per unit of noise (rows x comparisons); each row's noise."""

    estimates: Floats
    unscaled: Floats
    variance: Floats
    df: Floats


@dataclass(frozen=True, eq=False)
class LinearModel:
    """`matrix` has a row for each independent unit, and the groups as its first columns.

    `unit` numbers each sample's unit. Samples of one donor in one group share it, and are averaged.
    """

    matrix: Floats
    unit: Ints

    @cached_property
    def _factors(self) -> tuple[Floats, Floats, Floats]:
        return _svd(self.matrix)

    @property
    def df(self) -> int:
        return len(self.matrix) - self._factors[0].shape[1]

    def unit_weights(self, group_weights: Floats) -> Floats | None:
        """The weights on units that estimate a contrast of groups, if any can."""
        basis, sizes, directions = self._factors
        wanted = np.zeros(self.matrix.shape[1])
        wanted[: len(group_weights)] = group_weights
        along = directions @ wanted
        if np.abs(along @ directions - wanted).max() > 1e-6:
            return None
        weights = basis @ (along / sizes)
        return np.where(np.abs(weights) > _ZERO * np.abs(weights).max(), weights, 0.0)

    def unit_means(self, values: Floats) -> Floats:
        """Rows x samples as rows x units."""
        if len(self.unit) == len(self.matrix):
            return values
        members = sparse.csr_array((np.ones(len(self.unit)), (range(len(self.unit)), self.unit)))
        with np.errstate(invalid="ignore"):
            return (np.nan_to_num(values) @ members) / (~np.isnan(values) @ members)

    def fit_rows(self, values: Floats, weights: Floats) -> RowFits:
        """Least squares on each row's observed values. `weights` is units x contrasts."""
        basis = self._factors[0]
        along, step = basis.T @ weights, max(_VALUES_AT_ONCE // len(self.unit), 1)
        chunks = (self.unit_means(values[at : at + step]) for at in range(0, len(values), step))
        fits = [_least_squares(chunk, basis, along) for chunk in chunks]
        return RowFits(*(np.concatenate(parts) for parts in zip(*fits, strict=True)))

    def own_variance(self, values: Floats, weights: Floats) -> tuple[Floats, float]:
        """The variance of each row's contrast, from the units in it alone, and its df.

        Each unit's squared residual counts by its squared weight, with the degrees of freedom of
        Bell and McCaffrey. For two groups that is Welch's variance, and for pairs the paired
        t-test's. Only a contrast without replicates of its own takes the other groups' variance.
        """
        used, shares = weights != 0, weights**2
        basis = _svd(self.matrix[used])[0]
        if basis.shape[1] == used.sum():
            used, shares, basis = np.ones_like(used), np.ones_like(shares), self._factors[0]
        free = 1 - (basis**2).sum(axis=1)
        shares = np.divide(shares[used], free, out=np.zeros_like(free), where=free > _ZERO)
        shares *= weights @ weights / (shares @ free)
        spread = shares**2 @ (2 * free - 1) + (((basis.T * shares) @ basis) ** 2).sum()
        own = values[:, used]
        return (own - own @ basis @ basis.T) ** 2 @ shares, (weights @ weights) ** 2 / spread


class Contrast(NamedTuple):
    model: LinearModel
    weights: Floats
    """On the model's units."""


class Design:
    """The models of a parsed sheet. `groups` is the order of the weights on groups."""

    def __init__(self, sheet: pd.DataFrame) -> None:
        self.group, self.groups = pd.factorize(sheet["group"])
        self.columns = adjusted_columns(sheet)
        levels = self.columns.select_dtypes("category").nunique().sort_values(kind="stable")
        self._factors = list(levels.index[::-1])
        self._subject = next((name for name in levels.index if is_subject(name)), None)
        self._terms = {name: term_matrix(column) for name, column in self.columns.items()}
        self._models: dict[str | None, LinearModel] = {}

    def model(self, between: str | None = None) -> LinearModel:
        """The whole model, or that whose replicates are the levels of the column `between`."""
        if between not in self._models:
            kept = [
                term
                for name, term in self._terms.items()
                if between is None or not self._is_within(name, between)
            ]
            matrix = np.hstack([np.eye(len(self.groups))[self.group], *kept])
            unit = np.arange(len(matrix))
            if name := between or self._subject:
                level = self.columns[name].cat.codes.to_numpy(np.int64)
                unit = pd.factorize(level * len(self.groups) + self.group)[0]
                matrix = pd.DataFrame(matrix).groupby(unit).mean().to_numpy()
            self._models[between] = LinearModel(matrix, unit)
        return self._models[between]

    def contrast(self, group_weights: Floats) -> Contrast:
        """Compare within blocks; or between donors, if each side has donors of its own."""
        whole = self.model()
        within = whole.unit_weights(group_weights)
        for name in self._factors if within is None else filter(None, [self._subject]):
            model = self.model(name)
            between = model.unit_weights(group_weights)
            if between is None or model.matrix[:, np.flatnonzero(group_weights)].sum(0).max() < 2:
                continue
            if (
                within is None
                or whole.df == 0 < model.df
                or (within @ within > _PAIRING_COST * (between @ between))
            ):
                return Contrast(model, between)
        if within is None:
            raise self._confounded(group_weights)
        return Contrast(whole, within)

    def without_blocks(self, values: Floats) -> Floats:
        """Rows x samples, less what the adjusted columns explain within groups."""
        # Donors who each belong to one group are its replicates, so their differences stay.
        crossed = [term for name, term in self._terms.items() if not self._is_nested(name)]
        if not crossed:
            return values
        terms = np.hstack(crossed)
        inside = terms - pd.DataFrame(terms).groupby(self.group).transform("mean").to_numpy()
        basis, sizes, directions = _svd(inside)
        return values - (values @ basis / sizes) @ directions @ (terms - terms.mean(axis=0)).T

    def _is_within(self, name: str, other: str) -> bool:
        """Whether each level of a factor lies in one level of the other."""
        return name in self._factors and is_nested(self.columns[name], self.columns[other])

    def _is_nested(self, name: str) -> bool:
        return name in self._factors and is_nested(self.columns[name], self.group)

    def _confounded(self, group_weights: Floats) -> InputError:
        groups, unit = np.eye(len(self.groups))[self.group], np.arange(len(self.group))
        alone = [
            name
            for name, term in self._terms.items()
            if LinearModel(np.hstack([groups, term]), unit).unit_weights(group_weights) is None
        ]
        names = " and ".join(map(repr, alone or self._terms))
        return InputError(
            f"The design is confounded: the difference between the conditions "
            f"{examples(self.groups[group_weights != 0])} cannot be told from that of the column "
            f"{names}, which changes with them. Compare groups that share it. To ignore it, "
            "list only the other columns in `adjust`, or none: `adjust: []`."
        )


def is_nested(inner: pd.Series, outer: pd.Series | Ints) -> bool:
    """Whether each level of `inner` goes with one level of `outer`."""
    return len(set(zip(inner, outer, strict=True))) == inner.nunique()


def term_matrix(column: pd.Series) -> Floats:
    """A factor's indicators or a covariate's scaled values. The formula holds no user's text."""
    from formulaic import model_matrix

    if isinstance(column.dtype, pd.CategoricalDtype):
        return np.array(model_matrix("0 + C(x)", pd.DataFrame({"x": column.cat.codes})), float)
    return np.array(model_matrix("0 + scale(x)", pd.DataFrame({"x": column})), float)


def _svd(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """The singular vectors and values that are not zero."""
    used = matrix.any(axis=0)
    basis, sizes, right = np.linalg.svd(matrix[:, used], full_matrices=False)
    kept = sizes > _ZERO
    directions = np.zeros((kept.sum(), len(used)))
    directions[:, used] = right[kept]
    return basis[:, kept], sizes[kept], directions


def _least_squares(values: Floats, basis: Floats, along: Floats) -> RowFits:
    """In an orthonormal basis B the coefficients are (B'B)^-1 B'y, and the contrasts `along` them.

    B'B is I for a whole row, and I - V S^2 V' if the rows of B that it lacks are U S V'. A
    direction with S = 1 has no data, and a contrast that needs it is NaN.
    """
    missing = np.isnan(values)
    gaps = missing.sum(axis=1)
    # Any value of the row serves as its origin, and keeps the sums of squares small.
    values = values - values[np.arange(len(values)), missing.argmin(axis=1), None]
    values[missing] = 0.0
    products, total = values @ basis, np.einsum("ij,ij->i", values, values)
    estimates, explained = products @ along, np.einsum("ij,ij->i", products, products)
    unscaled = np.tile((along**2).sum(axis=0), (len(values), 1))
    df = basis.shape[0] - basis.shape[1] - gaps.astype(float)
    for count in np.unique(gaps[gaps > 0]):
        alike = np.flatnonzero(gaps == count)
        size = len(alike) * count * max(along.shape)
        for rows in np.array_split(alike, min(size // _VALUES_AT_ONCE + 1, len(alike))):
            places = np.nonzero(missing[rows])[1].reshape(len(rows), count)
            patterns, which = np.unique(places, axis=0, return_inverse=True)
            _, sizes, directions = np.linalg.svd(basis[patterns], full_matrices=False)
            sizes, directions = sizes[which], directions[which]
            lost = sizes**2 > 1 - _ZERO
            gain = np.divide(sizes**2, 1 - sizes**2, out=np.zeros_like(sizes), where=~lost)
            seen, asked = np.einsum("rkp,rp->rk", directions, products[rows]), directions @ along
            unknown = np.einsum("rk,rkc->rc", lost, asked**2) > _ZERO
            added = np.einsum("rk,rkc->rc", gain * seen, asked)
            estimates[rows] += np.where(unknown, np.nan, added)
            unscaled[rows] += np.einsum("rk,rkc->rc", gain, asked**2)
            explained[rows] += (gain * seen**2).sum(axis=1)
            df[rows] += lost.sum(axis=1)
    squares = np.where(total - explained > 1e-13 * total, total - explained, 0.0)
    return RowFits(estimates, unscaled, squares / np.where(df > 0, df, np.nan), df)
