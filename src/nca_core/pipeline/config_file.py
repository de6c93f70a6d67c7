"""Checks before a run. Snakemake's reader of configs drops a repeated key, and names no line."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from nca_core.errors import InputError, naming

DEFAULT_CONFIG = "config/config.yaml"


class _StrictLoader(yaml.SafeLoader):
    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        lines: dict[str, int] = {}
        for key, _ in node.value:
            name, line = str(key.value), key.start_mark.line + 1
            if name in lines:
                raise InputError(
                    f"The key {name!r} is on line {lines[name]} and again on line {line}. "
                    "Put its settings under one key, or rename one of the two."
                )
            lines[name] = line
        return node


def require_posix() -> None:
    """The workflow's jobs need a Unix shell and its file locks."""
    if sys.platform == "win32":
        raise InputError(
            "The workflow runs on Linux and macOS. On Windows, install nca-core inside WSL "
            "(`wsl --install` in PowerShell), and run it there."
        )


def check_config_file(path: str | Path) -> None:
    """Refuse a file that Snakemake could not read, or would read only in part."""
    if not Path(path).is_file():
        raise InputError(
            f"There is no config {path} in {Path.cwd()}. Name one with --configfile, or make a "
            "project with `nca init DIR`."
        )
    with naming(path):
        try:
            with Path(path).open(encoding="utf-8") as file:
                settings = yaml.load(file, _StrictLoader)
        except UnicodeDecodeError:
            raise InputError("This is not UTF-8 text. Save it as UTF-8.") from None
        except InputError:
            raise
        except (yaml.YAMLError, ValueError) as error:
            raise InputError(
                f"This is not valid YAML: {error}\nIndent with spaces, not tabs, and put text "
                "that holds punctuation or a backslash in single quotes."
            ) from None
        if not isinstance(settings, dict):
            raise InputError("It holds no settings. Write each as `key: value`.")


@contextmanager
def refusing_bad_config() -> Iterator[None]:
    """In a Snakefile, end as the `nca` command does: with the message alone, and status 2."""
    try:
        yield
    except InputError as error:
        print(f"nca: error: {error}", file=sys.stderr)
        raise SystemExit(2) from error
