"""The options of sample sheets, of contrasts and of the gene filter."""

import re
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


def terms_of(sides: Any) -> list[str]:
    """The two conditions of a difference, or the four of an interaction."""

    def is_pair(value: Any) -> bool:
        return isinstance(value, list | tuple) and len(value) == 2

    if is_pair(sides):
        terms = [*sides[0], *sides[1]] if all(map(is_pair, sides)) else sides
        if all(isinstance(term, str | int | float) for term in terms):
            return [str(term) for term in terms]
    raise InputError(
        f"A contrast is a pair of conditions, [A, B], or of pairs, [[A, B], [C, D]]; not {sides!r}."
    )
