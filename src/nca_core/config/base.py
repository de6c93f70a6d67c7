"""The kinds of value that all sections of the config share."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator

from nca_core.errors import InputError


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
