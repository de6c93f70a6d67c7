"""The `priors` section."""

from typing import Annotated, Literal, Self

from pydantic import StringConstraints, model_validator

from nca_core.config.base import File, Name
from nca_core.errors import InputError
from nca_core.options import Section


class PriorSource(Section):
    """A network from sources.tsv, from the user's table, or planted in a simulated dataset."""

    source: Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True)] | None = None
    table: File | None = None
    simulated: Name | None = None

    worksheet: str | None = None
    columns: dict[Literal["source", "target", "weight"], str] = {}

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if sum(origin is not None for origin in (self.source, self.table, self.simulated)) != 1:
            raise InputError("Give exactly one of `source`, `table` and `simulated`.")
        return self
