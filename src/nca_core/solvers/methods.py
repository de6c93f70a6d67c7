"""The table of methods. A solver's module is imported only when it runs."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from importlib import import_module
from types import ModuleType
from typing import Any, Literal

from nca_core.errors import InputError, unknown
from nca_core.solvers.anchored.options import AnchoredOptions
from nca_core.solvers.options import GncaOptions, IsncaOptions, NcaOptions, Options, RobncaOptions


@dataclass(frozen=True)
class Method:
    """`module` has solve(expression, pattern, options, progress=None) -> Solution."""

    module: str
    options: type[Any]
    family: Literal["alternating", "subspace", "general"]
    """Alternating and subspace methods need a compliant network, each by its own criterion 3."""
    keeps_signs: bool = False
    """Whether each strength is held to its prior sign, or to positive if that is unknown."""
    uses_all_genes: bool = False
    """Whether it takes every gene, as background, and no regulator's edge to its own transcript."""
    free_strengths: bool = True
    """Whether the data alone sets the strengths, so that it must also determine the activities."""
    has_intervals: bool = False
    """Whether its estimates have standard errors and p-values."""

    @property
    def solver(self) -> ModuleType:
        return import_module(self.module)


METHODS = {
    "anchored": Method(
        "nca_core.solvers.anchored.solve",
        AnchoredOptions,
        "general",
        uses_all_genes=True,
        free_strengths=False,
        has_intervals=True,
    ),
    "nca": Method("nca_core.solvers.nca", NcaOptions, "alternating"),
    "gnca_r": Method("nca_core.solvers.gnca_r", GncaOptions, "alternating"),
    "robnca": Method("nca_core.solvers.robnca", RobncaOptions, "alternating"),
    "fastnca": Method("nca_core.solvers.fastnca", Options, "subspace"),
    "posnca": Method("nca_core.solvers.posnca", Options, "subspace", keeps_signs=True),
    "nnnca": Method("nca_core.solvers.nnnca", Options, "subspace", keeps_signs=True),
    "ninca": Method("nca_core.solvers.ninca", Options, "subspace"),
    "isnca": Method("nca_core.solvers.isnca", IsncaOptions, "general"),
}
CLASSICAL = [name for name, method in METHODS.items() if method.family != "general"]


def resolve_options(method: str, given: Mapping[str, Any]) -> Any:
    """The method's options, from those that were given and its defaults."""
    if not isinstance(method, str) or method not in METHODS:
        raise unknown("method", method, METHODS)
    valid = [option.name for option in fields(METHODS[method].options)]
    for name in given:
        if name not in valid:
            raise unknown(f"option of {method}", name, valid)
    options = METHODS[method].options(**{k: v for k, v in given.items() if v is not None})
    if isinstance(options, IsncaOptions):
        if options.inner in METHODS.keys() - CLASSICAL:
            raise InputError(f"inner must be a classical method: {', '.join(CLASSICAL)}.")
        resolve_options(options.inner, options.inner_options)
    return options
