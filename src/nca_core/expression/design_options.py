"""The options of sample sheets, of contrasts and of the gene filter."""

import re
from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from nca_core.errors import InputError
from nca_core.options import Section


class SamplePatterns(Section):
    """How to read conditions and times from a series' metadata, or from a table's column names."""

    condition: str | list[str] | dict[str, str] | None = None
    time: str | None = None
    columns: dict[str, str] = {}
    fields: list[str] = []
    ignore: list[str] = []
    known: dict[str, tuple[str, str | None]] = {}

    @field_validator("condition", "time", "columns")
    @classmethod
    def _regular_expressions(cls, given: Any) -> Any:
        patterns = given.values() if isinstance(given, dict) else given or ()
        for pattern in [given] if isinstance(given, str) else patterns:
            try:
                re.compile(pattern)
            except re.error as error:
                raise InputError(f"{pattern!r} is not a regular expression: {error}.") from None
        return given

    @model_validator(mode="after")
    def _has_a_pattern(self) -> Self:
        if self.condition is None and self.time is None:
            raise InputError("Give a sample sheet's path, or patterns for `condition` or `time`.")
        return self


class GeneFilter(Section):
    methods: Literal["classical", "all", "none"] = "classical"
    test: Literal["ordinary", "moderated", "none"] = "ordinary"
    p: float = Field(default=0.05, gt=0, le=1)
    fdr: bool | None = None
    fold_change: float = Field(default=1.5, ge=1)
    min_times: PositiveInt | None = None


class Trait(Section):
    """A contrast along a column of the sheet, or with survival: the columns of time and event."""

    trait: str | None = None
    log: bool = False
    order: list[str] = []
    survival: tuple[str, str] | None = None
    event: str | None = None
    within: str | None = None
    between: tuple[str, str] | None = None

    @field_validator("order", "event", mode="before")
    @classmethod
    def _as_in_a_sheet(cls, given: Any) -> Any:
        if isinstance(given, list | tuple):
            return [str(label) for label in given]
        return str(given) if isinstance(given, bool) else given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.trait is None) == (self.survival is None):
            raise InputError("Give `trait: COLUMN`, or else `survival: [TIME, EVENT]`.")
        if self.log + bool(self.order) + bool(self.survival) > 1:
            raise InputError("Give only one of `log`, `order` and `survival`.")
        if self.event is not None and not self.survival:
            raise InputError("`event` goes with `survival`.")
        if self.within is not None and self.between:
            raise InputError("Give `within` or `between`, not both.")
        for labels in (self.order, self.between or ()):
            if labels and not 1 < len(set(labels)) == len(labels):
                raise InputError(f"{list(labels)} must be two or more different labels.")
        return self

    @property
    def columns(self) -> tuple[str, ...]:
        return self.survival or (str(self.trait),)

    @property
    def conditions(self) -> list[str]:
        return list(self.between or ()) if self.within is None else [self.within]

    @property
    def name(self) -> str:
        return "survival" if self.trait is None else self.trait

    @property
    def per(self) -> str:
        """What one unit of the slope is."""
        unit = "doubling" if self.log else "step" if self.order else "unit"
        return f"per {'event' if self.survival else unit}"


def trait_of(contrast: Any) -> Trait | None:
    """A contrast that is a mapping is a trait's."""
    is_trait = isinstance(contrast, Mapping)
    return Trait.validated(contrast, "The contrast is misdescribed") if is_trait else None


def terms_of(sides: Any) -> list[str]:
    """The two conditions of a difference, the four of an interaction, or those of a trait."""
    if trait := trait_of(sides):
        return trait.conditions

    def is_pair(value: Any) -> bool:
        return isinstance(value, list | tuple) and len(value) == 2

    if is_pair(sides):
        terms = [*sides[0], *sides[1]] if all(map(is_pair, sides)) else sides
        if all(isinstance(term, str | int | float) for term in terms):
            return [str(term) for term in terms]
    raise InputError(
        "A contrast is a pair of conditions, [A, B], or of pairs, [[A, B], [C, D]], or a mapping "
        f"such as {{trait: age}}; not {sides!r}."
    )
