"""Weighted least squares of many rows on one design, with or without missing values."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from nca_core.arrays import Floats, Ints

_ZERO = 1e-8
_VALUES_AT_ONCE = 500_000
_FEW_LEVELS = 32
"""Up to so many levels, a dense product is faster than a sparse one."""


class RowFits(NamedTuple):
    """Estimates and their variances per unit of noise (rows x comparisons); each row's noise."""

    estimates: Floats
    unscaled: Floats
    variance: Floats
    df: Floats


class Units:
    """The independent units. Samples that share one are averaged, each by its precision."""

    def __init__(self, of_sample: Ints, precision: Floats) -> None:
        self.of_sample, self.first = of_sample, np.unique(of_sample, return_index=True)[1]
        self.precision = np.bincount(of_sample, precision) / np.bincount(of_sample)
        self._members = _sums_by(of_sample, precision).T

    def means(self, values: Floats) -> Floats:
        """Rows x samples as rows x units. Units are numbered in the order of their samples."""
        if len(self.first) == len(self.of_sample):
            return values
        if not (missing := np.isnan(values)).any():
            return values @ self._members / self._members.sum(axis=0)
        with np.errstate(invalid="ignore"):
            return (np.where(missing, 0, values) @ self._members) / (~missing @ self._members)


@dataclass(frozen=True, eq=False)
class LinearModel:
    """A mean for each `level` of one factor, and a slope on each of `terms`.

    The means are taken out first, so the cost does not grow with the number of levels. A unit whose
    `precision` is 0 is left out.
    """

    units: Units
    level: Ints
    terms: Floats
    precision: Floats
    of_trait: bool = False

    @cached_property
    def _sums(self) -> sparse.csr_array:
        return _sums_by(self.level, self.precision)

    @cached_property
    def _sizes(self) -> Floats:
        return self._sums.sum(axis=1)

    @cached_property
    def _within(self) -> tuple[Floats, Floats, Floats, Floats]:
        """The terms' means in each level, and the SVD of what varies within levels."""
        means = _over(self._sums @ self.terms, self._sizes[:, None])
        return means, *_svd((self.terms - means[self.level]) * np.sqrt(self.precision)[:, None])

    @cached_property
    def _basis(self) -> Floats:
        """Columns that span the terms within levels, orthonormal under the precisions."""
        return _over(self._within[1], np.sqrt(self.precision)[:, None])

    @property
    def df(self) -> int:
        used = np.count_nonzero(self.precision) - np.count_nonzero(self._sizes)
        return int(used) - self._basis.shape[1]

    def unit_means(self, values: Floats) -> Floats:
        return self.units.means(values)

    def unit_weights(self, on_levels: Floats, on_terms: Floats) -> Floats | None:
        """The weights on units that best estimate this sum of coefficients, if any can."""
        means, _, sizes, directions = self._within
        along = directions @ (imbalance := on_terms - on_levels @ means)
        if np.abs(along @ directions - imbalance).max(initial=0) > 1e-6:
            return None
        weights = _over(on_levels, self._sizes)[self.level] + self._basis @ (along / sizes)
        weights *= self.precision
        return np.where(np.abs(weights) > _ZERO * np.abs(weights).max(), weights, 0.0)

    def unscaled(self, weights: Floats) -> Floats:
        """The variance of each weighted sum of the units, per unit of noise."""
        return _over(1.0, self.precision) @ weights**2

    def residuals(self, values: Floats) -> Floats:
        """Of rows x units, without missing values."""
        basis, root = self._basis, np.sqrt(self._sizes)
        if few := len(root) <= _FEW_LEVELS:
            basis = np.hstack([_over(np.eye(len(root)), root)[self.level], basis])
        along = values @ (basis * self.precision[:, None])
        fitted = np.matmul(along, basis.T, out=np.empty_like(values, float))
        if not few:
            fitted += _over(values @ self._sums.T, self._sizes).take(self.level, axis=1)
        return np.subtract(values, fitted, out=fitted)

    def squared_residuals(self, values: Floats) -> Floats:
        residuals = self.residuals(values)
        return np.square(residuals, out=residuals)

    def own_variance(
        self, values: Floats, weights: Floats, squares: Floats
    ) -> tuple[Floats, float]:
        """The variance of each row's contrast, from the units in it alone, and its df.

        Each unit's squared residual counts by its squared weight, with the degrees of freedom of
        Bell and McCaffrey. For two groups that is Welch's variance, and for pairs the paired
        t-test's. The whole model's residual `squares` serve a contrast that draws on all units,
        and one without replicates of its own, which takes the other groups' variance.

        A few units can carry a trait's slope, and have small residuals by chance. So its variance
        is at least the pooled one, which is the slope's when the trait is permuted.
        """
        used, shares, model = weights != 0, _over(weights**2, self.precision), self
        total = shares.sum()
        least = squares @ self.precision * total / self.df if self.of_trait else 0.0
        if used.sum() < np.count_nonzero(self.precision):
            level = np.unique(self.level[used], return_inverse=True)[1]
            own = LinearModel(self.units, level, self.terms[used], self.precision[used])
            if own.df:
                model, shares, squares = own, shares[used], own.squared_residuals(values[:, used])
            else:
                shares = np.sign(self.precision)
        basis, part = model._within[1], _over(model.precision, model._sizes[model.level])
        free = 1 - part - np.einsum("ij,ij->i", basis, basis)
        shares = _over(shares, np.where(free > _ZERO, free, 0))
        shares *= total / (shares @ free)
        spread = (
            shares**2 @ (2 * free - 1)
            + (np.bincount(model.level, shares * part) ** 2).sum()
            + 2 * ((_sums_by(model.level, shares * np.sqrt(part)) @ basis) ** 2).sum()
            + (((basis.T * shares) @ basis) ** 2).sum()
        )
        return np.maximum(squares @ (shares * model.precision), least), total**2 / spread


def fit_rows(values: Floats, weights: Mapping[LinearModel, Floats]) -> dict[LinearModel, RowFits]:
    """Fit each model to each row's observed values. Its `weights` are units x contrasts.

    Models of the same units share one pass over the values.
    """
    fits = {
        model: RowFits(*np.empty((2, own.shape[1], len(values))).mT, *np.empty((2, len(values))))
        for model, own in weights.items()
    }
    for units in dict.fromkeys(model.units for model in weights):
        fitters = [_Fitter(m, weights[m], fits[m]) for m in weights if m.units is units]
        models = [fitter.model for fitter in fitters]
        # Each model's sums are those of all units, less the few that it leaves out.
        factors = {model.level.tobytes(): model.level for model in models}
        factor = [list(factors).index(model.level.tobytes()) for model in models]
        blocks = [_sums_by(model.level, model.precision - units.precision) for model in models]
        blocks += [_sums_by(level, units.precision) for level in factors.values()]
        (levels := sparse.vstack(blocks, format="csr")).eliminate_zeros()
        bases = np.hstack([model._basis * model.precision[:, None] for model in models])
        precisions = np.column_stack([model.precision for model in models])
        level_ends = np.cumsum([block.shape[0] for block in blocks])
        basis_ends = np.cumsum([model._basis.shape[1] for model in models])
        step = max(_VALUES_AT_ONCE // len(units.of_sample), 1)
        for at in range(0, len(values), step):
            chunk = units.means(values[at : at + step])
            missing = np.isnan(chunk)
            # Any value of the row serves as its origin, and keeps the sums of squares small.
            chunk = chunk - chunk[np.arange(len(chunk)), missing.argmin(axis=1), None]
            if len(gapped := np.flatnonzero(missing.any(axis=1))):
                chunk[missing] = 0.0
            sums = np.hsplit((levels @ chunk.T).T, level_ends)
            sums = [own + sums[len(models) + at] for own, at in zip(sums, factor, strict=False)]
            products = np.hsplit(chunk @ bases, basis_ends)
            totals = (np.square(chunk, out=chunk) @ precisions).T
            for fitter, *parts in zip(fitters, sums, products, totals, strict=False):
                fitter.whole(slice(at, at + step), *parts)
                for rows in fitter.batches(gapped):
                    fitter.with_gaps(at + rows, ~missing[rows], *(part[rows] for part in parts))
    return fits


class _Fitter:
    """Fills `fits` from rows' weighted `sums` by level, `products` with the basis and squares."""

    def __init__(self, model: LinearModel, weights: Floats, fits: RowFits) -> None:
        self.model, self.fits, self.unscaled = model, fits, model.unscaled(weights)
        on_levels = _sums_by(model.level, np.ones(len(weights))) @ weights
        self.on_levels = on_levels * (np.abs(on_levels) > _ZERO * np.abs(weights).max(axis=0))
        self.on_basis = model._basis.T @ weights

    def whole(self, rows: slice, sums: Floats, products: Floats, total: Floats) -> None:
        means = sums * _over(1.0, self.model._sizes)
        explained = np.einsum("ij,ij->i", means, sums) + np.einsum("ij,ij->i", products, products)
        estimates = means @ self.on_levels + products @ self.on_basis
        self._store(rows, estimates, self.unscaled, total, explained, self.model.df)

    def batches(self, rows: Ints) -> list[Ints]:
        size = (self.model._basis.shape[1] + 1) * max(len(self.model.level), len(self.unscaled))
        step = max(_VALUES_AT_ONCE // size, 1)
        return [rows[at : at + step] for at in range(0, len(rows), step)]

    def with_gaps(
        self, rows: Ints, seen: Floats, sums: Floats, products: Floats, total: Floats
    ) -> None:
        """Centre the basis on what each row has of each level, and solve that small system.

        A level or a direction may be left without data. A contrast that needs it is NaN.
        """
        model, basis = self.model, self.model._basis
        sizes = seen @ model._sums.T
        inverse, kept = _over(1.0, sizes), basis[:, None] * seen.T[:, :, None]
        by_level = model._sums @ kept.reshape(len(basis), -1)
        by_level = by_level.reshape(*sizes.T.shape, basis.shape[1]).transpose(1, 2, 0)
        centres = by_level * inverse[:, None]
        gram = kept.transpose(1, 2, 0) @ (basis * model.precision[:, None]) - centres @ by_level.mT
        left, directions = np.linalg.eigh(gram)
        lost = left < _ZERO
        gain = _over(1.0, np.where(lost, 0, left))[:, None]
        found = (products[:, None] - sums[:, None] @ centres.mT) @ directions
        asked = directions.mT @ (self.on_basis - centres @ self.on_levels)
        estimates = (sums * inverse) @ self.on_levels + ((gain * found) @ asked)[:, 0]
        unscaled = inverse @ self.on_levels**2 + (gain @ asked**2)[:, 0]
        needed = (sizes == 0) @ self.on_levels**2 + (lost[:, None] @ asked**2)[:, 0]
        estimates[needed > _ZERO * self.unscaled] = np.nan
        explained = (sums**2 * inverse).sum(axis=1) + (gain * found**2).sum(axis=(1, 2))
        df = seen @ np.sign(model.precision) - (sizes > 0).sum(axis=1) - (~lost).sum(axis=1)
        self._store(rows, estimates, unscaled, total, explained, df)

    def _store(
        self,
        rows: slice | Ints,
        estimates: Floats,
        unscaled: Floats,
        total: Floats,
        explained: Floats,
        df: Floats | int,
    ) -> None:
        squares = np.where(total - explained > 1e-13 * total, total - explained, 0.0)
        found = (estimates, unscaled, squares / np.where(df > 0, df, np.nan), df)
        for whole, part in zip(self.fits, found, strict=True):
            whole[rows] = part


def _sums_by(numbers: Ints, weights: Floats) -> sparse.csr_array:
    """The matrix that takes the weighted sum of the entries of each number."""
    return sparse.csr_array((weights, (numbers, np.arange(len(numbers)))))


def _over(top: Floats | float, bottom: Floats) -> Floats:
    """A quotient that is 0 where there is nothing to divide by."""
    return top / np.where(bottom > 0, bottom, np.inf)


def _svd(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """The singular vectors and values that are not zero."""
    used = matrix.any(axis=0)
    basis, sizes, right = np.linalg.svd(matrix[:, used], full_matrices=False)
    kept = sizes > _ZERO
    directions = np.zeros((kept.sum(), matrix.shape[1]))
    directions[:, used] = right[kept]
    return basis[:, kept], sizes[kept], directions
