"""The options of preprocessing, and of simulated expression."""

from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveInt, field_validator

from nca_core.errors import InputError
from nca_core.options import Section
from nca_core.times import column_hours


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


class Simulation(Section):
    """A time course of each condition, and one untreated control for all."""

    genes: int = Field(default=1500, ge=100, le=100_000)
    regulators: int = Field(default=20, ge=2, le=2000)
    conditions: list[str] = Field(default=["A", "B"], min_length=1)
    times: list[str] = Field(default=["30min", "1h", "2h", "4h", "8h", "24h"], min_length=1)
    replicates: PositiveInt = 2
    controls: PositiveInt = 2
    noise: NonNegativeFloat = 0.15

    @field_validator("times")
    @classmethod
    def _later_than_zero(cls, times: list[str]) -> list[str]:
        if not all(hours > 0 for hours in column_hours(times, None)):
            raise InputError("Every time must be later than 0, which is the control's.")
        return times
