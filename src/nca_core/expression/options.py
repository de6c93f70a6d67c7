"""The options of preprocessing."""

from pydantic import Field, NonNegativeFloat

from nca_core.options import Section


class Normalisation(Section):
    """None leaves the choice to the data."""

    loess: bool | None = None
    span: float = Field(default=0.7, ge=0.05, le=1)
    quantile: bool | None = None
    library_size: bool = True
    min_level: NonNegativeFloat | None = None
