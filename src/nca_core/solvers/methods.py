"""The table of methods. A solver's module is imported only when it runs."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Any, Literal

from nca_core.errors import unknown
from nca_core.solvers.options import INNER, AnchoredOptions, IsncaOptions, MethodOptions


@dataclass(frozen=True)
class Method:
    """`module` has solve(expression, pattern, options, progress=None) -> Solution."""

    module: str
    options: type[MethodOptions]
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
    "nca": Method("nca_core.solvers.alternating", INNER["nca"], "alternating"),
    "gnca_r": Method("nca_core.solvers.alternating", INNER["gnca_r"], "alternating"),
    "robnca": Method("nca_core.solvers.alternating", INNER["robnca"], "alternating"),
    "fastnca": Method("nca_core.solvers.subspace", MethodOptions, "subspace"),
    "posnca": Method("nca_core.solvers.posnca", MethodOptions, "subspace", keeps_signs=True),
    "nnnca": Method("nca_core.solvers.nnnca", MethodOptions, "subspace", keeps_signs=True),
    "ninca": Method("nca_core.solvers.ninca", MethodOptions, "subspace"),
    "isnca": Method("nca_core.solvers.isnca", IsncaOptions, "general"),
}
CLASSICAL = list(INNER)


def resolve_options(method: str, given: Mapping[str, Any]) -> Any:
    """The method's options, from those that were given and its defaults."""
    if not isinstance(method, str) or method not in METHODS:
        raise unknown("method", method, METHODS)
    kind = METHODS[method].options
    stated = {k: v for k, v in given.items() if v is not None or k not in kind.model_fields}
    return kind.validated(stated, f"The options of {method}")
