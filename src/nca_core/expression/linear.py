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
_VALUES_AT_ONCE = 500_000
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
    """Each independent unit's group, and its row of the adjusted columns' `terms`.

    `unit` numbers each sample's unit. Samples of one donor in one group share it, and are averaged.
    """

    group: Ints
    terms: Floats
    unit: Ints

    @cached_property
    def matrix(self) -> Floats:
        return np.hstack([np.eye(self.group.max() + 1)[self.group], self.terms])

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.group)

    @cached_property
    def _within(self) -> tuple[Floats, Floats, Floats, Floats]:
        """The terms' means in each group, and the SVD of what varies within groups."""
        means = _means_by(self.group, self.terms)
        return means, *_svd(self.terms - means[self.group])

    @cached_property
    def _basis(self) -> Floats:
        """Orthonormal columns that span `matrix`. Those of the groups come first."""
        groups = self.matrix[:, : len(self.sizes)]
        return np.hstack([groups / np.sqrt(self.sizes), self._within[1]])

    @property
    def df(self) -> int:
        return len(self.group) - self._basis.shape[1]

    def unit_weights(self, group_weights: Floats) -> Floats | None:
        """The weights on units that estimate a contrast of groups, if any can."""
        means, basis, sizes, directions = self._within
        imbalance = group_weights @ means
        along = directions @ imbalance
        if np.abs(along @ directions - imbalance).max(initial=0) > 1e-6:
            return None
        weights = (group_weights / self.sizes)[self.group] - basis @ (along / sizes)
        return np.where(np.abs(weights) > _ZERO * np.abs(weights).max(), weights, 0.0)

    def term_effects(self, values: Floats) -> Floats:
        """What the terms add to each row of rows x units, apart from their mean."""
        _, basis, sizes, directions = self._within
        return (values @ basis / sizes) @ directions @ (self.terms - self.terms.mean(axis=0)).T

    def unit_means(self, values: Floats) -> Floats:
        """Rows x samples as rows x units."""
        if len(self.unit) == len(self.group):
            return values
        members = sparse.csr_array((np.ones(len(self.unit)), (range(len(self.unit)), self.unit)))
        with np.errstate(invalid="ignore"):
            return (np.nan_to_num(values) @ members) / (~np.isnan(values) @ members)

    def fit_rows(self, values: Floats, weights: Floats, columns: Ints | None = None) -> RowFits:
        """Least squares on each row's observed values. `weights` is units x contrasts."""
        basis, groups = self._basis, sparse.csr_array(self._basis[:, : len(self.sizes)].T)
        along, step = basis.T @ weights, max(_VALUES_AT_ONCE // len(self.unit), 1)
        fits = RowFits(
            *np.empty((2, weights.shape[1], len(values))).mT, *np.empty((2, len(values)))
        )
        for at in range(0, len(values), step):
            rows = slice(at, at + step)
            chunk = values[rows] if columns is None else values[rows].take(columns, axis=1)
            parts = _least_squares(self.unit_means(chunk), groups, basis, along)
            for whole, part in zip(fits, parts, strict=True):
                whole[rows] = part
        return fits

    def squared_residuals(self, values: Floats) -> Floats:
        return (values - values @ self._basis @ self._basis.T) ** 2

    def own_variance(
        self, values: Floats, weights: Floats, squares: Floats
    ) -> tuple[Floats, float]:
        """The variance of each row's contrast, from the units in it alone, and its df.

        Each unit's squared residual counts by its squared weight, with the degrees of freedom of
        Bell and McCaffrey. For two groups that is Welch's variance, and for pairs the paired
        t-test's. The whole model's residual `squares` serve a contrast that draws on all units,
        and one without replicates of its own, which takes the other groups' variance.
        """
        used, shares, model = weights != 0, weights**2, self
        if not used.all():
            present = np.unique(self.group[used], return_inverse=True)[1]
            own = LinearModel(present, self.terms[used], np.arange(len(present)))
            if own.df:
                model, shares, squares = own, shares[used], own.squared_residuals(values[:, used])
            else:
                shares = np.ones_like(shares)
        basis = model._basis
        free = 1 - np.einsum("ij,ij->i", basis, basis)
        shares = np.divide(shares, free, out=np.zeros_like(free), where=free > _ZERO)
        shares *= weights @ weights / (shares @ free)
        scaled = basis * np.sqrt(shares)[:, None]
        spread = shares**2 @ (2 * free - 1) + ((scaled.T @ scaled) ** 2).sum()
        return squares @ shares, (weights @ weights) ** 2 / spread


class Contrast(NamedTuple):
    model: LinearModel
    weights: Floats
    """On the model's units."""


class Design:
    """The models of a parsed sheet. `groups` is the order of the weights on groups."""

    def __init__(self, sheet: pd.DataFrame) -> None:
        self.group, self.groups = pd.factorize(sheet["group"])
        self._samples = np.arange(len(sheet))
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
            terms, unit = np.hstack([np.empty((len(self.group), 0)), *kept]), self._samples
            if name := between or self._subject:
                level = self.columns[name].cat.codes.to_numpy(np.int64)
                unit = pd.factorize(level * len(self.groups) + self.group)[0]
            group = self.group[np.unique(unit, return_index=True)[1]]
            self._models[between] = LinearModel(group, _means_by(unit, terms), unit)
        return self._models[between]

    def contrast(self, group_weights: Floats) -> Contrast:
        """Compare within blocks; or between donors, if each side has donors of its own."""
        whole = self.model()
        within = whole.unit_weights(group_weights)
        for name in self._factors if within is None else filter(None, [self._subject]):
            model = self.model(name)
            between = model.unit_weights(group_weights)
            if between is None or model.sizes[group_weights != 0].max() < 2:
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
        return values - LinearModel(self.group, np.hstack(crossed), self._samples).term_effects(
            values
        )

    def _is_within(self, name: str, other: str) -> bool:
        """Whether each level of a factor lies in one level of the other."""
        return name in self._factors and is_nested(self.columns[name], self.columns[other])

    def _is_nested(self, name: str) -> bool:
        return name in self._factors and is_nested(self.columns[name], self.group)

    def _confounded(self, group_weights: Floats) -> InputError:
        alone = [
            name
            for name, term in self._terms.items()
            if LinearModel(self.group, term, self._samples).unit_weights(group_weights) is None
        ]
        names = " with ".join(map(repr, alone or self._terms))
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


def _means_by(numbers: Ints, rows: Floats) -> Floats:
    sums = np.zeros((numbers.max() + 1, rows.shape[1]))
    np.add.at(sums, numbers, rows)
    return sums / np.bincount(numbers)[:, None]


def _svd(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """The singular vectors and values that are not zero."""
    used = matrix.any(axis=0)
    basis, sizes, right = np.linalg.svd(matrix[:, used], full_matrices=False)
    kept = sizes > _ZERO
    directions = np.zeros((kept.sum(), matrix.shape[1]))
    directions[:, used] = right[kept]
    return basis[:, kept], sizes[kept], directions


def _least_squares(
    values: Floats, groups: sparse.csr_array, basis: Floats, along: Floats
) -> RowFits:
    """In an orthonormal basis B the coefficients are (B'B)^-1 B'y, and the contrasts `along` them.

    B'B is I for a whole row, and I - V S^2 V' if the rows of B that it lacks are U S V'. A
    direction with S = 1 has no data, and a contrast that needs it is NaN. `groups` is the first
    rows of B', which are sparse.
    """
    missing = np.isnan(values)
    gaps = np.count_nonzero(missing, axis=1) if missing.any() else np.zeros(len(values), int)
    # Any value of the row serves as its origin, and keeps the sums of squares small.
    values = values - values[np.arange(len(values)), missing.argmin(axis=1), None]
    if gaps.any():
        values[missing] = 0.0
    products = np.hstack([(groups @ values.T).T, values @ basis[:, groups.shape[0] :]])
    total = np.einsum("ij,ij->i", values, values)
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
