"""Each method's options, with their defaults and their valid ranges."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from nca_core.errors import InputError, require_number, unknown

Bounds = tuple[float | None, float | None]


def _is_list(value: object) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str | Mapping)


def _require_bounds(name: str, bounds: Any) -> None:
    pair = _is_list(bounds) and len(bounds) == 2
    if pair and all(limit is None or isinstance(limit, Real) for limit in bounds):
        low, high = interval(bounds)
        if low < high:
            return
    raise InputError(f"{name} must be a pair (lower, upper) in rising order, not {bounds!r}.")


def interval(bounds: Bounds | None) -> tuple[float, float]:
    """Bounds with their open ends as infinities."""
    low, high = (None, None) if bounds is None else bounds
    return -math.inf if low is None else float(low), math.inf if high is None else float(high)


@dataclass(frozen=True)
class Options:
    """What every method accepts. The non-iterative methods have no use for any of it."""

    seed: int = 0
    max_iter: int = 2000
    tol: float = 1e-7
    """Stop when an iteration lowers the objective by less than this share. 0 never stops early."""
    restarts: int | None = None
    """The number of starts. None takes up to 20, and fewer for a large problem."""

    def __post_init__(self) -> None:
        require_number("seed", self.seed, 0, whole=True)
        require_number("max_iter", self.max_iter, 1, whole=True)
        require_number("tol", self.tol, 0)
        if self.restarts is not None:
            require_number("restarts", self.restarts, 1, whole=True)


@dataclass(frozen=True)
class NcaOptions(Options):
    strength_bounds: Bounds | None = None
    activity_bounds: Bounds | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("strength_bounds", "activity_bounds"):
            if getattr(self, name) is not None:
                _require_bounds(name, getattr(self, name))


@dataclass(frozen=True)
class GncaOptions(Options):
    ridge: float | None = None
    """The weight of the penalty. None takes the corner of the L-curve."""
    fixed_zeros: Sequence[Sequence[Any]] = ()
    """(regulator, sample) pairs whose activity is zero: names for `fit`, numbers for a solver."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.ridge is not None:
            require_number("ridge", self.ridge, 0)
        pairs = self.fixed_zeros
        if not (_is_list(pairs) and all(_is_list(pair) and len(pair) == 2 for pair in pairs)):
            raise InputError(f"fixed_zeros must list (regulator, sample) pairs, not {pairs!r}.")


@dataclass(frozen=True)
class RobncaOptions(Options):
    penalty: float | None = None
    """The weight of the outliers' norms. None takes it from the spread of the residuals."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.penalty is not None:
            require_number("penalty", self.penalty, 1e-300)


def is_divided(part: Any) -> bool:
    """Whether a part lists parts rather than regulators."""
    return any(map(_is_list, part))


def _is_division(parts: Any) -> bool:
    return _is_list(parts) and all(
        _is_list(part) and (not is_divided(part) or _is_division(part)) for part in parts
    )


@dataclass(frozen=True)
class IsncaOptions(Options):
    max_iter: int = 500
    tol: float = 1e-4
    inner: str = "nca"
    inner_options: Mapping[str, Any] = field(default_factory=dict)
    parts: Sequence[Sequence[Any]] | None = None
    """Lists of regulators: names for `fit`, numbers for a solver. None divides automatically.

    A regulator may be in several parts, and a part may itself be a list of parts.
    """
    recursive: bool = False
    """Divide the network, or each given part, in two and again until the pieces are compliant."""
    nested_rounds: int = 2
    """The rounds that a divided part takes within one round of its parent."""
    update: str = "sequential"
    delta: Sequence[float] = (0.5, 1.0)
    """The simultaneous update's attenuation in each round. The last value repeats."""
    full_rounds: int = 3
    """The simultaneous rounds that run the inner method afresh. Later ones resume its last fit."""
    refine: bool = True
    """End the sequential update with a joint refinement."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.update not in ("sequential", "simultaneous"):
            raise unknown("update", self.update, ("sequential", "simultaneous"))
        if not (_is_list(self.delta) and len(self.delta)):
            raise InputError(f"delta must list the attenuation by round, not {self.delta!r}.")
        for value in self.delta:
            require_number("delta", value, 0)
        if self.parts is not None and not _is_division(self.parts):
            raise InputError(
                "parts must be a list of parts, each a list of regulators or a list of parts, "
                f"not {self.parts!r}."
            )
        for name in ("nested_rounds", "full_rounds"):
            require_number(name, getattr(self, name), 1, whole=True)
        for name in ("recursive", "refine"):
            if not isinstance(getattr(self, name), bool):
                raise InputError(f"{name} must be true or false, not {getattr(self, name)!r}.")
        if not isinstance(self.inner_options, Mapping):
            raise InputError(f"inner_options must be a mapping, not {self.inner_options!r}.")
