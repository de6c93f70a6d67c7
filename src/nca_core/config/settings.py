"""The whole config, and its validation."""

from collections.abc import Mapping
from typing import Any

from pydantic import NonNegativeInt, ValidationError
from pydantic_core import ErrorDetails

from nca_core.config.base import Name, Section
from nca_core.config.datasets import Dataset
from nca_core.config.links import LinkSet
from nca_core.config.priors import PriorSource
from nca_core.config.sources import LocalSources
from nca_core.config.studies import Studies
from nca_core.errors import InputError, unknown


class Config(Section):
    name: Name = "analysis"
    seed: NonNegativeInt = 1
    mirror: str | None = None
    sources: LocalSources = {}
    datasets: dict[Name, Dataset] = {}
    priors: dict[Name, PriorSource] = {}
    links: dict[Name, LinkSet] = {}
    studies: Studies = Studies()


def load_config(given: Mapping[str, Any]) -> Config:
    """Validate a config, or raise an InputError that names every bad key and value."""
    try:
        return Config.model_validate(dict(given))
    except ValidationError as error:
        problems = "".join(f"\n  {_describe(problem)}" for problem in error.errors())
        raise InputError(f"The config is not valid:{problems}") from None


def _describe(problem: ErrorDetails) -> str:
    place = ".".join(str(step) for step in problem["loc"] if step != "[key]") or "top level"
    context = problem.get("ctx", {})
    if problem["type"] == "value_error":
        return f"{place}: {context['error']}"
    if problem["type"] == "literal_error":
        valid = [word.strip("'") for word in context["expected"].replace(" or ", ", ").split(", ")]
        return f"{place}: {unknown('value', problem['input'], valid)}"
    if problem["type"] == "missing":
        return f"{place}: This key is required."
    return f"{place}: {problem['msg']}, not {problem['input']!r}."
