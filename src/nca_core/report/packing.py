"""Data and libraries, packed to travel inside the page."""

import base64
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from isal import igzip
from pydantic_core import to_json

Columns = dict[str, list[Any]]
DIGITS = 3
"""Significant ones. The page shows all of them, so that no number is rounded twice."""


def packed(content: bytes) -> str:
    """Compressed text that no HTML parser can mistake for markup. The page's script unpacks it."""
    return base64.b64encode(igzip.compress(content, 2, mtime=0)).decode()


def packed_data(data: Any) -> str:
    return packed(to_json(data, inf_nan_mode="null"))


def library_file(package: str, path: str) -> bytes:
    """A file from an installed package, which is not imported, since that would take long."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"The report needs the package {package}.")
    return (Path(spec.origin).parent / path).read_bytes()


def rounded(values: Any) -> np.ndarray:
    """To `DIGITS`, but never to tens, which keeps the page small."""
    values = np.asarray(values, float)
    with np.errstate(all="ignore"):
        places = (DIGITS - 1 - np.floor(np.log10(np.abs(values)))).clip(0, 300)
        return np.round(values * 10**places) / 10**places


def columns_of(table: pd.DataFrame, exact: bool = False) -> Columns:
    return {str(name): _cells(cells, exact) for name, cells in table.items()}


def _cells(cells: pd.Series, exact: bool) -> list[Any]:
    if cells.dtype.kind == "f" and not exact:
        return rounded(cells).tolist()
    return cells.to_numpy(object, na_value=None).tolist() if cells.hasnans else cells.tolist()
