"""What is needed to repeat a result: its settings, versions and input checksums."""

import hashlib
import json
import os
import platform
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

PACKAGES = ("nca-core", "numpy", "scipy", "pandas", "numba", "cvxpy", "scikit-learn", "snakemake")


def provenance(settings: Mapping[str, Any], inputs: Iterable[str | Path]) -> str:
    """The record, as JSON. Seeds are among the settings."""
    record = {
        "settings": settings,
        "inputs": {str(path): {"sha256": checksum(path)} for path in inputs},
        "versions": {"python": platform.python_version()} | {p: version(p) for p in PACKAGES},
    }
    return json.dumps(record, indent=2) + "\n"


def checksum(path: str | Path) -> str:
    """The SHA-256 of a file. For a folder, that of the names and checksums of all its files."""
    if Path(path).is_dir():
        files = {file.relative_to(path).as_posix(): checksum(file) for file in files_in(path)}
        return hashlib.sha256(json.dumps(files).encode()).hexdigest()
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_in(path: str | Path) -> list[Path]:
    """The file itself, or those at any depth of a folder, in order."""
    walk = os.walk(path, followlinks=True)
    paths = [Path(path), *(Path(folder, name) for folder, _, names in walk for name in names)]
    return sorted(filter(Path.is_file, paths))
