"""What is needed to repeat a result: its settings, versions and input checksums."""

import hashlib
import json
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
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
