"""The options of sample sheets and of the gene filter."""

import re
from typing import Any, Literal, Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from nca_core.errors import InputError
from nca_core.options import Section


class SamplePatterns(Section):
    """How to read conditions and times from a series' metadata, or from a table's column names."""

    condition: str | dict[str, str] | None = None
    time: str | None = None
    fields: list[str] = []
    known: dict[str, tuple[str, str | None]] = {}

    @field_validator("condition", "time")
    @classmethod
    def _regular_expressions(cls, given: Any) -> Any:
        for pattern in given.values() if isinstance(given, dict) else [given or ""]:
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
