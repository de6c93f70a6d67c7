"""The `studies` section. A study runs when its key is present."""

from typing import Any

from pydantic import field_validator

from nca_core.config.base import Section


class Studies(Section):
    @field_validator("*", mode="before")
    @classmethod
    def _bare_key_takes_defaults(cls, given: Any) -> Any:
        return {} if given is None else given
