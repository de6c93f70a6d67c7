"""The one validator of options: of methods, of preprocessing, of link ranking and of the config."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from nca_core.errors import InputError, unknown


class Section(BaseModel):
    """A mapping of options. It refuses unknown keys, and an empty one takes its defaults."""

    # A model is built when first used, so that a job pays only for those that it needs.
    model_config = ConfigDict(
        frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if isinstance(given, dict):
            for key in given:
                if key not in cls.model_fields:
                    raise unknown("key", key, cls.model_fields)
        return {} if given is None else given

    @classmethod
    def validated(cls, given: Mapping[str, Any], heading: str) -> Self:
        """These options, or an InputError that names every bad key and value under `heading`."""
        try:
            return cls.model_validate(dict(given))
        except ValidationError as error:
            problems = "".join(f"\n  {_describe(problem)}" for problem in error.errors())
            raise InputError(f"{heading}:{problems}") from None

    def plain(self) -> dict[str, Any]:
        """The settings as plain values, which Snakemake can track as `params`."""
        return self.model_dump(mode="json")


def _describe(problem: ErrorDetails) -> str:
    place = ".".join(str(step) for step in problem["loc"] if step != "[key]")
    context = problem.get("ctx", {})
    if problem["type"] == "value_error":
        cause = context["error"]
    elif problem["type"] == "literal_error":
        valid = [word.strip("'") for word in context["expected"].replace(" or ", ", ").split(", ")]
        cause = unknown("value", problem["input"], valid)
    elif problem["type"] == "missing":
        cause = "This key is required."
    else:
        cause = f"{problem['msg']}, not {problem['input']!r}."
    return f"{place}: {cause}" if place else str(cause)
