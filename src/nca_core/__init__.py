"""Network Component Analysis and inductive matrix completion."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nca_core.errors import InputError

if TYPE_CHECKING:
    from nca_core.activity.cells import fit_cells
    from nca_core.activity.fit import fit
    from nca_core.activity.saved import load_model, save_model
    from nca_core.activity.validation import validate_prior
    from nca_core.expression.prepare import prepare
    from nca_core.io.geo import read_series_matrix
    from nca_core.io.tables import read_expression
    from nca_core.links.model import fit_links
    from nca_core.network.check import check_network, divide_network, prune_network
    from nca_core.network.evidence import merge_priors
    from nca_core.network.sources import load_prior, read_network

# Resolved on first use, so that a job imports only the libraries that it needs.
_HOMES = {
    "check_network": "network.check",
    "divide_network": "network.check",
    "fit": "activity.fit",
    "fit_cells": "activity.cells",
    "fit_links": "links.model",
    "load_model": "activity.saved",
    "load_prior": "network.sources",
    "merge_priors": "network.evidence",
    "prepare": "expression.prepare",
    "prune_network": "network.check",
    "read_expression": "io.tables",
    "read_network": "network.sources",
    "read_series_matrix": "io.geo",
    "save_model": "activity.saved",
    "validate_prior": "activity.validation",
}

__all__ = [
    "InputError",
    "check_network",
    "divide_network",
    "fit",
    "fit_cells",
    "fit_links",
    "load_model",
    "load_prior",
    "merge_priors",
    "prepare",
    "prune_network",
    "read_expression",
    "read_network",
    "read_series_matrix",
    "save_model",
    "validate_prior",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'nca_core' has no attribute {name!r}")
    return getattr(import_module(f"nca_core.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
