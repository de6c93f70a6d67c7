"""What the Snakemake workflow needs from the library, besides the science."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]

BUNDLE = _PACKAGE / "bundle" if (_PACKAGE / "bundle").is_dir() else _PACKAGE.parents[1]
"""Where the workflow's files are: inside the package in a wheel, or else in the checkout."""
