"""The `methods` section. A key is a method's name, or a label for an entry that has `method`."""

from typing import Any, Self

from pydantic import model_validator

from nca_core.config.base import Name
from nca_core.errors import InputError, unknown
from nca_core.options import Section
from nca_core.solvers.methods import METHODS, resolve_options

_OWN_KEYS = ("method", "datasets", "priors", "prune")


class MethodEntry(Section):
    """Every key but the first four is an option of the method."""

    method: str
    datasets: list[Name] | None = None
    priors: list[Name] | None = None
    prune: bool = False
    options: dict[str, Any] = {}

    @model_validator(mode="after")
    def _valid_options(self) -> Self:
        if self.method in METHODS:
            valid = [*METHODS[self.method].options.model_fields, *_OWN_KEYS]
            for key in self.options.keys() - valid:
                raise unknown("key", key, valid)
        resolve_options(self.method, self.options)
        if self.prune and METHODS[self.method].family == "general":
            raise InputError(f"{self.method} keeps every regulator, so it does not prune.")
        return self

    def arguments(self, seed: int) -> dict[str, Any]:
        """The keyword arguments of `fit`."""
        stated = resolve_options(self.method, self.options).model_dump(exclude_unset=True)
        return {"method": self.method, "prune": self.prune, "seed": seed, **stated}


def method_entries(given: Any) -> Any:
    """The section as it may be written (a name, a list or a mapping), in MethodEntry's terms."""
    if isinstance(given, str):
        given = [given]
    if isinstance(given, list) and all(isinstance(name, str) for name in given):
        given = dict.fromkeys(given)
    if not isinstance(given, dict):
        return given
    return {label: _entry(label, {} if keys is None else keys) for label, keys in given.items()}


def _entry(label: Any, keys: Any) -> Any:
    if not isinstance(keys, dict):
        return keys
    own = {key: value for key, value in keys.items() if key in _OWN_KEYS}
    options = {key: value for key, value in keys.items() if key not in _OWN_KEYS}
    return own | {"method": str(own.get("method", label)).lower(), "options": options}
