"""The methods by name, with their settings and the grids that validation searches."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any

import numpy as np

from nca_core.errors import InputError, unknown
from nca_core.links import auto, baselines, imc, networks, tslincrna
from nca_core.links.problem import Problem, Ranker

# Every method accepts these, and one that has no use for them ignores them.
COMMON_OPTIONS = ("rank", "max_iter", "tol")
_SHARES = ("row_weight", "restart", "jump", "correlation", "specificity")
_MAY_BE_ZERO = ("tol", "popularity", "row_weight", "specificity")


@dataclass(frozen=True)
class Method:
    """An `inductive` method scores unseen entities."""

    run: Callable[[Problem, int, Any], Ranker]
    settings: type
    grid: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    inductive: bool = False

    def fit(self, problem: Problem, seed: int, options: Mapping[str, Any]) -> Ranker:
        defaults = {each.name: each.default for each in fields(self.settings)}
        for name, value in options.items():
            if name in defaults:
                _check_option(name, value, defaults[name])
            elif name not in COMMON_OPTIONS:
                raise unknown("option", name, defaults)
        own = {name: value for name, value in options.items() if name in defaults}
        return self.run(problem, seed, self.settings(**own))


_PENALTIES = {"penalty": (0.03, 0.3, 3.0)}
_RIDGES = (0.03, 0.3, 3.0, 30.0)
METHODS = {
    "auto": Method(auto.auto, auto.Auto, inductive=True),
    "imc": Method(imc.imc, imc.Inductive, _PENALTIES, inductive=True),
    "rimc": Method(imc.rimc, imc.Inductive, _PENALTIES, inductive=True),
    "srimc": Method(imc.srimc, imc.Stable, {"ridge": (1.0, 10.0, 100.0)}, inductive=True),
    "nmf": Method(baselines.nmf, baselines.Nmf, {"rank": (3, 10, 30)}),
    "lrlslda": Method(
        networks.lrlslda, networks.Lrlslda, {"smoothing": (0.3, 3.0), "row_weight": (0.5, 0.9)}
    ),
    "krwrh": Method(networks.krwrh, networks.Krwrh, {"restart": (0.3, 0.7), "jump": (0.5, 0.9)}),
    "tslincrna": Method(tslincrna.tslincrna, tslincrna.TsLincRna),
    "kernel_ridge": Method(
        baselines.kernel_ridge,
        baselines.TwoStep,
        {"row_penalty": _RIDGES, "column_penalty": _RIDGES},
        inductive=True,
    ),
    "ease": Method(
        baselines.ease,
        baselines.Ease,
        {"penalty": (3.0, 30.0, 300.0), "popularity": (0.01, 0.1, 1.0)},
    ),
    "popularity": Method(baselines.popularity, baselines.NoSettings, inductive=True),
    "random": Method(baselines.random, baselines.NoSettings, inductive=True),
}


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise unknown("method", name, METHODS)
    return METHODS[name]


def _check_option(name: str, value: Any, default: Any) -> None:
    if isinstance(default, bool):
        valid, expected = isinstance(value, bool), "true or false"
    elif isinstance(default, int):
        valid, expected = isinstance(value, Integral) and int(value) >= 1, "a whole number from 1"
    elif isinstance(default, float):
        most = 1.0 if name in _SHARES else np.finfo(float).max
        valid = isinstance(value, Real) and 0 <= float(value) <= most
        valid = valid and (value != 0 or name in _MAY_BE_ZERO)
        expected = f"a number {'from' if name in _MAY_BE_ZERO else 'above'} 0"
        expected += ", up to 1" if name in _SHARES else ""
    else:
        return
    if not valid:
        raise InputError(f"{name} must be {expected}, not {value!r}.")
