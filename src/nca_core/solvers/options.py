"""Each method's options, with their defaults and their valid ranges."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Protocol, Self

from pydantic import (
    AfterValidator,
    AllowInfNan,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    StrictBool,
    model_validator,
)

from nca_core.errors import InputError, unknown
from nca_core.options import Section

Limit = Annotated[float, AllowInfNan()] | None
Interval = tuple[float, float]
OPEN = (-math.inf, math.inf)


def _interval(bounds: tuple[Limit, Limit] | None) -> Interval:
    """Bounds with their open ends as infinities."""
    low, high = bounds or (None, None)
    return -math.inf if low is None else low, math.inf if high is None else high


def _rising(bounds: tuple[Limit, Limit]) -> tuple[Limit, Limit]:
    low, high = _interval(bounds)
    if not low < high:
        raise InputError(f"It must be a pair (lower, upper) in rising order, not {bounds!r}.")
    return bounds


Bounds = Annotated[tuple[Limit, Limit], AfterValidator(_rising)]


def _is_list(value: object) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str | Mapping)


def is_divided(part: Any) -> bool:
    """Whether a part lists parts rather than regulators."""
    return any(map(_is_list, part))


def _division(parts: Any) -> list[Any]:
    if not (_is_list(parts) and all(map(_is_list, parts))):
        raise InputError(
            f"It must be a list of parts, each a list of regulators or a list of parts: {parts!r}."
        )
    return [_division(part) if is_divided(part) else list(part) for part in parts]


class Numbering(Protocol):
    """Turns the regulators and samples that options name into a solver's numbers."""

    def zeros(self, pairs: Any) -> list[tuple[int, int]]: ...

    def parts(self, options: "IsncaOptions") -> Any: ...


class MethodOptions(Section):
    """What every method accepts. The non-iterative methods have no use for any of it."""

    seed: NonNegativeInt = 0
    max_iter: PositiveInt = 2000
    tol: NonNegativeFloat = 1e-7
    """Stop when an iteration lowers the objective by less than this share. 0 never stops early."""
    restarts: PositiveInt | None = None
    """The number of starts. None takes up to 20, and fewer for a large problem."""

    def bounds(self) -> tuple[Interval, Interval]:
        """Those of the strengths, and of the activities."""
        return OPEN, OPEN

    def zeros(self) -> list[tuple[Any, Any]]:
        """The regulators and samples whose activity is fixed at zero."""
        return []

    def numbered(self, numbering: Numbering) -> Self:
        """The same options, with numbers for the names of regulators and samples."""
        return self


class AnchoredOptions(MethodOptions):
    """The anchored method has no weights to tune: the data sets them."""

    max_iter: PositiveInt = 500
    tol: NonNegativeFloat = 1e-2


class NcaOptions(MethodOptions):
    strength_bounds: Bounds | None = None
    activity_bounds: Bounds | None = None

    def bounds(self) -> tuple[Interval, Interval]:
        return _interval(self.strength_bounds), _interval(self.activity_bounds)


class GncaOptions(MethodOptions):
    ridge: NonNegativeFloat | None = None
    """The weight of the penalty. None takes the corner of the L-curve."""
    held_out: StrictBool = True
    """Raise that to what held-out values ask. The L-curve alone often picks zero."""
    fixed_zeros: list[tuple[Any, Any]] = []
    """(regulator, sample) pairs whose activity is zero: names for `fit`, numbers for a solver."""

    def zeros(self) -> list[tuple[Any, Any]]:
        return self.fixed_zeros

    def numbered(self, numbering: Numbering) -> Self:
        return self.model_copy(update={"fixed_zeros": numbering.zeros(self.fixed_zeros)})


class RobncaOptions(MethodOptions):
    penalty: PositiveFloat | None = None
    """The weight of the outliers' norms. None takes it from the spread of the residuals."""


INNER: dict[str, type[MethodOptions]] = {
    "nca": NcaOptions,
    "gnca_r": GncaOptions,
    "robnca": RobncaOptions,
    **dict.fromkeys(("fastnca", "posnca", "nnnca", "ninca"), MethodOptions),
}
"""The classical methods, each of which can serve inside ISNCA."""
FULL_ROUNDS = 3


class IsncaOptions(MethodOptions):
    max_iter: PositiveInt = 500
    tol: NonNegativeFloat = 1e-4
    regularise: StrictBool = True
    """Hold the sequential update of an alternating method to the prior, as held-out values ask."""
    inner: str = "nca"
    inner_options: dict[str, Any] = {}
    parts: Annotated[list[Any], BeforeValidator(_division)] | None = None
    """Lists of regulators: names for `fit`, numbers for a solver. None divides automatically.

    A regulator may be in several parts, and a part may itself be a list of parts.
    """
    recursive: StrictBool = False
    """Divide the network, or each given part, in two and again until the pieces are compliant."""
    nested_rounds: PositiveInt = 2
    """The rounds that a divided part takes within one round of its parent."""
    update: Literal["sequential", "simultaneous"] = "sequential"
    delta: list[NonNegativeFloat] = Field(default=[0.5, 1.0], min_length=1)
    """The simultaneous update's attenuation in each round. The last value repeats."""
    full_rounds: PositiveInt = FULL_ROUNDS
    """The simultaneous rounds that run the inner method afresh. Later ones resume its last fit."""
    refine: StrictBool = True
    """End the sequential update with a joint refinement."""

    @model_validator(mode="after")
    def _valid_inner(self) -> Self:
        if self.inner not in INNER:
            raise unknown("classical method as inner:", self.inner, INNER)
        self.inner_settings()
        return self

    def inner_settings(self) -> MethodOptions:
        given = {name: value for name, value in self.inner_options.items() if value is not None}
        return INNER[self.inner].validated({"seed": self.seed, **given}, "inner_options")

    def bounds(self) -> tuple[Interval, Interval]:
        return self.inner_settings().bounds()

    def zeros(self) -> list[tuple[Any, Any]]:
        return self.inner_settings().zeros()

    def numbered(self, numbering: Numbering) -> Self:
        inner = vars(self.inner_settings().numbered(numbering))
        return self.model_copy(update={"inner_options": inner, "parts": numbering.parts(self)})
