"""The methods by name, and the grids that validation searches."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from nca_core.links import auto, baselines, imc, networks, tslincrna
from nca_core.links.graph import Graph, Ranker
from nca_core.links.options import options_of


@dataclass(frozen=True)
class LinkMethod:
    """An `inductive` method scores unseen entities."""

    run: Callable[[Graph, int, Any], Ranker]
    grid: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    inductive: bool = False
    needs_features: bool = False


_PENALTIES = {"penalty": (0.03, 0.3, 3.0)}
_RIDGES = (0.03, 0.3, 3.0, 30.0)
METHODS = {
    "auto": LinkMethod(auto.auto, inductive=True),
    "imc": LinkMethod(imc.imc, _PENALTIES, inductive=True, needs_features=True),
    "rimc": LinkMethod(imc.rimc, _PENALTIES, inductive=True, needs_features=True),
    "srimc": LinkMethod(
        imc.srimc, {"ridge": (1.0, 10.0, 100.0)}, inductive=True, needs_features=True
    ),
    "nmf": LinkMethod(baselines.nmf, {"rank": (3, 10, 30)}),
    "lrlslda": LinkMethod(networks.lrlslda, {"smoothing": (0.3, 3.0), "row_weight": (0.5, 0.9)}),
    "krwrh": LinkMethod(networks.krwrh, {"restart": (0.3, 0.7), "jump": (0.5, 0.9)}),
    "tslincrna": LinkMethod(tslincrna.tslincrna, needs_features=True),
    "kernel_ridge": LinkMethod(
        baselines.kernel_ridge, {"row_penalty": _RIDGES, "column_penalty": _RIDGES}, inductive=True
    ),
    "ease": LinkMethod(
        baselines.ease, {"penalty": (3.0, 30.0, 300.0), "popularity": (0.01, 0.1, 1.0)}
    ),
    "popularity": LinkMethod(baselines.popularity, inductive=True),
    "random": LinkMethod(baselines.random, inductive=True),
}


def fit_method(name: str, graph: Graph, seed: int, options: Mapping[str, Any]) -> Ranker:
    settings = options_of(name, options)
    return METHODS[name].run(graph, seed, settings)
