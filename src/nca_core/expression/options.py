"""The options of preprocessing."""

from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, field_validator

from nca_core.options import Section


class Normalisation(Section):
    """None leaves the choice to the data."""

    loess: bool | None = None
    span: float = Field(default=0.7, ge=0.05, le=1)
    quantile: bool | None = None
    library_size: bool = True
    min_level: NonNegativeFloat | None = None


class Preprocessing(Section):
    """The keys of a dataset that say how its values become log ratios."""

    scale: Literal["auto", "linear", "log2", "log10", "ln", "counts", "tpm", "ct"] = "auto"
    ratios: bool = False
    check_samples: bool = True
    swapped: list[str] | None = None
    normalise: Normalisation = Normalisation()
    collapse: Literal["highest_mean", "mean", "median", "none"] | None = None
    average: bool = True

    @field_validator("normalise", mode="before")
    @classmethod
    def _normalise_switch(cls, given: Any) -> Any:
        off = {"loess": False, "quantile": False, "library_size": False}
        return ({} if given else off) if isinstance(given, bool) else given
