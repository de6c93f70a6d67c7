"""The linear model of a design: a mean for each group, and a term for each adjusted column."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from nca_core.arrays import Bools, Floats, Ints
from nca_core.errors import InputError, examples
from nca_core.expression.covariates import adjusted_columns, kind_of, plain
from nca_core.expression.least_squares import LinearModel, Units

_PAIRING_COST = 4
"""Donors are no blocks if so few are paired that the variance would grow by more than this."""


class Contrast(NamedTuple):
    model: LinearModel
    weights: Floats
    """On the model's units."""


class Design:
    """The models of a parsed sheet. `groups` is the order of the weights on groups.

    Each of `columns` is a factor's whole-number codes, or a covariate's floats.
    """

    def __init__(self, sheet: pd.DataFrame) -> None:
        self.group, self.groups = pd.factorize(sheet["group"])
        self.columns = adjusted_columns(sheet)
        factors = [name for name, column in self.columns.items() if is_factor(column)]
        self.factors = sorted(factors, key=lambda name: -self.columns[name].max())
        self.donor = next((name for name in self.factors[::-1] if kind_of(name) == "donor"), None)
        self.precision = _precision(sheet)
        self.tested: list[Floats] = []
        """The traits whose slopes are tested, centred."""
        self._units: dict[bytes, Units] = {}
        self._models: dict[str | None, tuple[LinearModel, bool]] = {}

    def units(self, name: str | None, *apart: Ints) -> Units:
        """The levels of a factor, divided by those of `apart`. Without a factor, the samples."""
        unit = crossed(self.columns[name], *apart) if name else np.arange(len(self.group))
        if (key := unit.tobytes()) not in self._units:
            self._units[key] = Units(unit, self.precision)
        return self._units[key]

    def terms(self, between: str | None = None) -> dict[str, np.ndarray]:
        """The columns to adjust for, if the replicates are the levels of the factor `between`."""
        return {
            name: column
            for name, column in self.columns.items()
            if not (between and name in self.factors and is_nested(column, self.columns[between]))
        }

    def model(self, between: str | None = None) -> LinearModel:
        """The whole model, or that whose replicates are the levels of the column `between`."""
        if between not in self._models:
            units = self.units(between or self.donor, self.group)
            model, absorbed = linear_model(units, [self.group, *self.terms(between).values()])
            self._models[between] = model, absorbed == 0
        return self._models[between][0]

    def contrast(self, group_weights: Floats) -> Contrast:
        def estimate(between: str | None) -> Contrast | None:
            model = self.model(between)
            sizes = np.bincount(self.group[model.units.first])
            if between and sizes[group_weights != 0].max() < 2:
                return None
            return contrast_of(model, group_weights, on_levels=self._models[between][1])

        if found := self.within_or_between(estimate):
            return found
        alone = [
            name
            for name, column in self.columns.items()
            if not contrast_of(self._with_groups(column), group_weights, on_levels=True)
        ]
        groups = examples(self.groups[group_weights != 0])
        raise confounded(f"the difference between the conditions {groups}", alone or self.columns)

    def within_or_between(
        self, estimate: Callable[[str | None], Contrast | None]
    ) -> Contrast | None:
        """Compare within blocks; or between donors, if each side has donors of its own."""
        within = estimate(None)
        pairing = [self.donor] if self.donor else self.factors[:1]
        for name in pairing if within else self.factors:
            if (between := estimate(name)) and (
                within is None
                or within.model.df == 0 < between.model.df
                or within.model.unscaled(within.weights)
                > _PAIRING_COST * between.model.unscaled(between.weights)
            ):
                return between
        return within

    def without_blocks(self, values: Floats) -> Floats:
        """Rows x samples, less what the adjusted columns explain beside groups and traits."""
        # Donors who each belong to one group are its replicates, so their differences stay.
        tested = [pd.factorize(trait)[0] for trait in self.tested]
        tested += [self.group] * (len(self.groups) > 1)
        terms = [
            column
            for column in self.columns.values()
            if not (is_factor(column) and any(is_nested(column, own) for own in tested))
        ]
        if not terms:
            return values
        model = linear_model(self.units(None), terms)[0]
        kept = np.column_stack([as_matrix(self.group), *self.tested])
        root = np.sqrt(self.precision)
        basis, sizes, directions = np.linalg.svd(
            (model.residuals(kept.T) * root).T, full_matrices=False
        )
        own = sizes > 1e-8
        rest = values - (values * root) @ (basis[:, own] / sizes[own]) @ directions[own] @ kept.T
        effects = rest - model.residuals(rest)
        # What could be either the groups' or the blocks', such as the mean, stays too.
        shared = kept @ directions[~own].T
        return values - effects + effects @ shared @ np.linalg.pinv(shared, 1e-8)

    def _with_groups(self, column: np.ndarray) -> LinearModel:
        return LinearModel(self.units(None), self.group, as_matrix(column), self.precision)


def linear_model(
    units: Units, columns: list[np.ndarray], used: Bools | None = None
) -> tuple[LinearModel, int | None]:
    """The model of these columns, and which of them gives its levels. The rest stay in order."""
    whole = [at for at, c in enumerate(columns) if is_factor(c) and is_nested(units.of_sample, c)]
    largest = max(whole, key=lambda at: columns[at].max(), default=None)
    level = np.zeros_like(units.first) if largest is None else columns[largest][units.first]
    others = [as_matrix(column) for at, column in enumerate(columns) if at != largest]
    terms = units.means(np.hstack([np.empty((len(units.of_sample), 0)), *others]).T).T
    precision = units.precision if used is None else units.precision * used[units.first]
    return LinearModel(units, level, terms, precision), largest


def contrast_of(model: LinearModel, wanted: Floats, on_levels: bool = False) -> Contrast | None:
    """The estimate of a weighted sum of the levels' means, or else of the first terms' slopes."""
    levels, terms = np.zeros(model.level.max() + 1), np.zeros(model.terms.shape[1])
    (levels if on_levels else terms)[: len(wanted)] = wanted
    weights = model.unit_weights(levels, terms)
    return None if weights is None else Contrast(model, weights)


def confounded(effect: str, columns: Iterable[str]) -> InputError:
    names = " with ".join(repr(plain(name)) for name in columns)
    return InputError(
        f"The design is confounded: {effect} cannot be told from that of the column {names}, which "
        "changes with it. Compare samples that share it. To go on regardless, list it in `ignore` "
        "instead of `adjust`."
    )


def is_factor(column: np.ndarray) -> bool:
    return column.dtype.kind == "i"


def as_matrix(column: np.ndarray) -> Floats:
    """A factor's indicators, or a covariate's values."""
    return np.eye(column.max() + 1)[column] if is_factor(column) else column[:, None]


def crossed(codes: Ints, *others: Ints) -> Ints:
    """A number for each combination of the factors' levels."""
    for other in others:
        codes = pd.factorize(codes * (other.max() + 1) + other)[0]
    return codes


def is_nested(inner: Ints, outer: Ints) -> bool:
    """Whether each level of `inner` goes with one level of `outer`."""
    return bool(crossed(inner, outer).max() + 1 == len(np.unique(inner)))


def _precision(sheet: pd.DataFrame) -> Floats:
    if "precision" not in sheet:
        return np.ones(len(sheet))
    weights = pd.to_numeric(sheet["precision"], errors="coerce").to_numpy(float, na_value=np.nan)
    if (bad := ~(np.isfinite(weights) & (weights > 0))).any():
        raise InputError(
            "The column `precision` weighs the samples, so it needs a number above 0 for "
            f"{examples(sheet['sample'][bad])}. If it means something else, list it in `ignore`."
        )
    return weights / weights.mean()
