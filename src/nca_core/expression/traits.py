"""Contrasts along a trait or with survival: a slope in the design's linear model."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from nca_core.arrays import Bools, Floats, Ints
from nca_core.checks import Check
from nca_core.errors import InputError, examples, unknown
from nca_core.expression.covariates import (
    FEW_LEVELS,
    MISSING,
    amounts,
    are_labels,
    as_numbers,
    as_text,
    find_column,
    free_columns,
    kind_of,
    plain,
)
from nca_core.expression.design_options import Trait
from nca_core.expression.linear import (
    Contrast,
    Design,
    as_matrix,
    confounded,
    contrast_of,
    is_nested,
    linear_model,
)
from nca_core.expression.sheet import spelled
from nca_core.expression.survival import martingale_residuals

TRAIT_COLUMNS = ["contrast", "sample", "group", "value", "event", "label", "per"]

_NO_VALUE = (*MISSING, "-")
_EVENTS = {"1": 1, "true": 1, "yes": 1, "dead": 1, "0": 0, "false": 0, "no": 0, "alive": 0}


class Slope(NamedTuple):
    contrast: Contrast
    labels: tuple[str, str]
    """What stands for a comparison's `group` and `versus`."""
    values: pd.DataFrame
    checks: list[Check]


def trait_values(column: pd.Series, trait: Trait) -> tuple[Floats, list[Check]]:
    """Numbers, their log2 or the steps of an order; NaN without a value. And what was decided."""
    cells, name, checks = as_text(column), plain(str(column.name)), []
    given = cells[~cells.isin(_NO_VALUE) | cells.isin(trait.order)].unique().tolist()
    if trait.order:
        labels = [spelled(label, given) for label in trait.order]
        if None in labels and set(given) - set(labels):
            raise unknown(f"label of {name!r} in `order`:", trait.order[labels.index(None)], given)
        values = cells.map({label: step for step, label in enumerate(labels)}).to_numpy(float)
    else:
        values = as_numbers(cells, name).to_numpy(copy=True)
        for unit in amounts(pd.Series(given, dtype=object))[1] - {""}:
            checks.append(Check("traits", True, f"The column {name!r} is counted in {unit}."))
    unread = cells[np.isnan(values) & cells.isin(given)].unique()
    if not trait.order and len(unread) > len(given) / 2:
        raise InputError(
            f"The column {name!r} holds labels ({examples(unread)}), not numbers. List them from "
            "the lowest to the highest in `order`, or compare them as conditions."
        )
    if len(unread):
        text = f"These entries of {name!r} count as no value: {examples(map(repr, unread))}."
        checks.append(Check("traits", False, text))
    if (trait.log or trait.survival) and (values < 0).any():
        use = "have no logarithm" if trait.log else "are no follow-up times"
        raise InputError(f"The column {name!r} has values below 0, which {use}.")
    if trait.log and (values > 0).any():
        zero, logs = values == 0, np.log2(np.unique(values[values > 0]))
        lowest = logs[0] - (np.median(np.diff(logs)) if len(logs) > 1 else 1)
        values = np.log2(values, out=np.full(len(values), lowest), where=~zero)
        text = f"0 has no logarithm, so a {name!r} of 0 counts as {2**lowest:.3g}: one step of "
        checks += [Check("traits", True, f"{text}the series below its lowest.")] * int(zero.any())
    return values, checks


class Slopes:
    """Makes the trait contrasts of a parsed sheet."""

    def __init__(self, sheet: pd.DataFrame, design: Design) -> None:
        self.sheet, self.design = sheet, design

    def slope(self, name: str, trait: Trait, sides: list[Bools]) -> Slope:
        """`sides` marks the samples of the slope, or of each of two slopes to compare."""
        purpose = f"contrasts.{name}"
        headers = [find_column(column, self.sheet, purpose) for column in trait.columns]
        values, checks = trait_values(self.sheet[headers[0]], trait)
        event = _events(self.sheet[headers[1]], trait) if trait.survival else np.zeros(len(values))
        asked = np.any(sides, axis=0)
        used = asked & ~np.isnan(values + event)
        sides = [side & used for side in sides]
        if any(len(np.unique(values[side])) < 2 for side in sides):
            raise InputError(f"{purpose}: the samples have no two different {trait.columns[0]!r}.")
        if trait.survival and not all(event[side].any() for side in sides):
            raise InputError(f"{purpose}: none of the samples has an event.")
        level = pd.factorize(np.where(used, values, np.nan))[0] + 1
        self._refuse_hidden_donors(level, used, values, headers)
        held = self._held(level, used)
        x = values
        if trait.survival:
            x = self._residuals(values, event == 1, used, held, headers)
        contrast = self._contrast(x, level, sides, held, headers)
        if contrast is None:
            others = [header for header in self.design.columns if header not in headers]
            raise confounded(f"the effect of {trait.name!r}", others or ["condition"])

        text = f"{name} is a slope {trait.per} of {trait.name!r}, on {used.sum()} samples"
        if trait.survival:
            text = (
                f"{name} is tested on {used.sum()} samples, {event[used].sum():.0f} with an event"
            )
        if (units := np.count_nonzero(contrast.model.precision)) < used.sum():
            text += f", which count as {units}"
        text += ", within each group" * bool(held and not trait.conditions)
        text += f"; {(asked & ~used).sum()} without a value are left out" * int(any(asked & ~used))
        names = [f"{trait.name} in {label}" for label in trait.conditions] or [trait.name]
        table = {
            "contrast": name,
            "sample": self.sheet["sample"].to_numpy(),
            "group": np.where(sides[0], names[0], names[-1]),
            "value": values,
            "event": event if trait.survival else np.nan,
            "label": as_text(self.sheet[headers[0]]).to_numpy() if trait.order or trait.log else "",
            "per": trait.per.removeprefix("per "),
        }
        checks.insert(0, Check("traits", True, text + "."))
        labels = (names[0], names[1] if trait.between else trait.per)
        return Slope(contrast, labels, pd.DataFrame(table)[used], checks)

    def _held(self, level: Ints, used: Bools) -> list[Ints]:
        """The groups, or else the conditions or times, if the trait varies within them."""
        for name in ("group", "condition", "time"):
            codes = pd.factorize(self.sheet[name])[0] + 1
            if np.ptp(codes[used]) and not is_nested(codes[used], level[used]):
                return [codes]
        return []

    def _contrast(
        self, x: Floats, level: Ints, sides: list[Bools], held: list[Ints], headers: list[str]
    ) -> Contrast | None:
        design, used = self.design, np.any(sides, axis=0)
        scale = x[used].std() or 1.0
        own = [np.where(side, x - x[side].mean(), 0) / scale for side in sides]
        fixed = [*held, sides[0].astype(np.int64)] if len(sides) > 1 else held
        design.tested += own

        def estimate(between: str | None) -> Contrast | None:
            apart = [used.astype(np.int64)] if between else [level, *fixed]
            units = design.units(between or design.donor, *apart)
            terms = [
                term for header, term in design.terms(between).items() if header not in headers
            ]
            model = replace(linear_model(units, [*own, *fixed, *terms], used)[0], of_trait=True)
            found = contrast_of(model, np.array([1.0, -1.0][: len(own)]))
            if found is None or (between and not model.df):
                return None
            return Contrast(model, found.weights / scale)

        return design.within_or_between(estimate)

    def _residuals(
        self, time: Floats, event: Bools, used: Bools, held: list[Ints], headers: list[str]
    ) -> Floats:
        """A donor enters Cox's model once. So does a block whose samples share their fate."""
        design, fate = self.design, pd.factorize(np.where(used, time + 1j * event, 0))[0]
        shared = [n for n in design.factors if is_nested(design.columns[n][used], fate[used])]
        if design.donor and design.donor not in shared:
            raise InputError(f"Samples of one {plain(design.donor)!r} differ in their survival.")
        donor = design.donor or next(iter(shared), None)
        units = design.units(donor, used.astype(np.int64))
        terms = [term for header, term in design.terms(donor).items() if header not in headers]
        matrix = np.hstack([np.empty((len(time), 0)), *map(as_matrix, [*held, *terms])])
        kept, residuals = used[units.first], np.zeros(len(units.first))
        rows, covariates = units.first[kept], units.means(matrix.T).T[kept]
        residuals[kept] = martingale_residuals(time[rows], event[rows], covariates)
        return residuals[units.of_sample]

    @cached_property
    def _repeating(self) -> dict[str, Ints]:
        """The codes of columns that may name individuals, of which nothing says so."""
        found = {}
        numbers = [header for header in self.sheet if kind_of(header) == "number"]
        for header in () if self.design.donor else [*free_columns(self.sheet), *numbers]:
            cells = as_text(self.sheet[header])
            codes = pd.factorize(cells.mask(cells.isin(_NO_VALUE)))[0]
            codes[codes < 0] = codes.max() + 1 + np.arange((codes < 0).sum())
            levels, values = codes.max() + 1, amounts(cells)[0]
            if (
                max(len(codes) / FEW_LEVELS, 4) <= levels <= len(codes) - 3
                and not is_nested(self.design.group, codes)
                and (are_labels(cells, self.sheet["group"]) or (values % 1 == 0).all())
            ):
                found[header] = codes
        return found

    def _refuse_hidden_donors(
        self, level: Ints, used: Bools, values: Floats, headers: list[str]
    ) -> None:
        factors = [self.design.columns[name][used] for name in self.design.factors]
        if any(is_nested(factor, level[used]) for factor in factors):
            return
        for header, codes in self._repeating.items():
            if header in headers or not is_nested(codes[used], level[used]):
                continue
            ranks = amounts(as_text(self.sheet[header]))[0][used].rank().to_numpy()
            steps = np.diff(ranks[np.argsort(values[used], kind="stable")])
            is_copy = is_nested(level[used], codes[used]) and (all(steps >= 0) or all(steps <= 0))
            if len(np.unique(codes[used])) < used.sum() and not is_copy:
                name = plain(header)
                raise InputError(
                    f"Samples with the same {name!r} always have the same {plain(headers[0])!r}. "
                    f"If they are of one individual, they must count once: `adjust: {{{name}: "
                    f"donor}}`. If they are independent, add `ignore: [{name}]` to `samples`."
                )


def _events(column: pd.Series, trait: Trait) -> Floats:
    cells, name = as_text(column), plain(str(column.name))
    given = cells[~cells.isin(_NO_VALUE)].unique().tolist()
    if trait.event is not None:
        if (label := spelled(trait.event, given)) is None:
            raise unknown(f"`event` in {name!r}:", trait.event, given)
        return cells.map({other: other == label for other in given}).to_numpy(float)
    known = {label: _EVENTS.get(label.casefold().removesuffix(".0")) for label in given}
    if None in known.values():
        raise InputError(
            f"The column {name!r} holds {examples(sorted(given))}. Say which of them is the event, "
            f"as in `event: {max(given)}`. The others then count as censored."
        )
    return cells.map(known).to_numpy(float)
