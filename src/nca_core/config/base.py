"""What all sections of the config share."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, model_validator

from nca_core.errors import InputError, unknown


class Section(BaseModel):
    """A mapping of the config. It refuses unknown keys, and an empty one takes its defaults."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if isinstance(given, dict):
            for key in given:
                if key not in cls.model_fields:
                    raise unknown("key", key, cls.model_fields)
        return {} if given is None else given

    def plain(self) -> dict[str, Any]:
        """The settings as plain values, which Snakemake can track as `params`."""
        return self.model_dump(mode="json")


def _folder_name(name: str) -> str:
    if not (name[:1].isalnum() and all(c.isalnum() or c in "_.-" for c in name)):
        raise InputError(
            f"{name!r} becomes a folder name: start it with a letter or a digit, and use only "
            "letters, digits, '_', '.' and '-'."
        )
    return name


def _existing_file(path: str) -> str:
    expanded = Path(path).expanduser()
    if not expanded.is_file():
        raise InputError(f"There is no file {path}. Paths are relative to {Path.cwd()}.")
    if re.search(r"[{}]|<\w+>", str(expanded)):
        raise InputError(
            f"Snakemake reads braces and angle brackets in {path} as placeholders. Rename the file."
        )
    return str(expanded)


Name = Annotated[str, AfterValidator(_folder_name)]
File = Annotated[str, AfterValidator(_existing_file)]
