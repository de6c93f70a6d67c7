"""A figure, a table or a library, made ready for the page."""

import base64
import re
import struct
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from isal import igzip
from pydantic_core import to_json

from nca_core.io.results import read_records, read_texts
from nca_core.io.text import NUMBER
from nca_core.report.outputs import Output

MOST_ROWS = 50_000
MOST_COLUMNS = 30
MOST_BYTES = 1_500_000
"""Of one table, as packed."""
# Figures are saved at 150 dots an inch, and a screen inch has 96 pixels.
_SCREEN_SCALE = 96 / 150 * 1.15
_LONG_FRACTION = r"-?\d+\.\d{6,}(?:e[+-]?\d+)?"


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


def rounded(values: Any, digits: int = 3) -> np.ndarray:
    """To significant digits, which keeps the page small."""
    values = np.asarray(values, float)
    with np.errstate(all="ignore"):
        places = (digits - 1 - np.floor(np.log10(np.abs(values)))).clip(0, 300)
        return np.round(values * 10**places) / 10**places


def columns_of(table: pd.DataFrame) -> dict[str, list[Any]]:
    return {
        str(name): (rounded(cells) if cells.dtype.kind == "f" else cells).tolist()
        for name, cells in table.items()
    }


def entry(output: Output, folder: Path) -> dict[str, Any]:
    """What the page shows of a published file, and the files that it links."""
    path = Path(output.path)
    files = [path.with_suffix(kind) for kind in (".png", ".pdf", ".tsv")]
    if path.suffix != ".png":
        shown, files = _table(path), [path]
    elif path.match("quality/pca.png"):
        shown = {"kind": "pca", "data": packed_data(columns_of(read_records(files[-1])))}
    else:
        shown = _picture(path)
    links = [file.relative_to(folder).as_posix() for file in files if file.exists()]
    return {"title": output.title, "caption": output.caption, "files": links, **shown}


def _picture(path: Path) -> dict[str, Any]:
    content = path.read_bytes()
    width, height = (round(side * _SCREEN_SCALE) for side in struct.unpack(">II", content[16:24]))
    data = base64.b64encode(content).decode()
    return {"kind": "picture", "data": data, "width": width, "height": height}


def _table(path: Path) -> dict[str, Any]:
    """All cells stay text, so that a gene called 007 keeps its name.

    A table that is too long keeps its best ranks, if it has ranks, and else its first rows.
    """
    whole = read_texts(path)
    by_rank, order = "rank" in whole, np.arange(len(whole))
    if by_rank:
        order = np.argsort(pd.to_numeric(whole["rank"], errors="coerce").to_numpy(), kind="stable")
    n_rows = min(len(whole), MOST_ROWS)
    while True:
        shown = whole.iloc[np.sort(order[:n_rows]), :MOST_COLUMNS].astype(object)
        data = packed_data([_column(*each) for each in shown.where(pd.notna, "").items()])
        if len(data) <= MOST_BYTES:
            sizes = {"shown": shown.shape, "whole": whole.shape, "by_rank": by_rank}
            verdicts = whole["verdict"].value_counts().to_dict() if "verdict" in whole else {}
            return {"kind": "table", "data": data, "verdicts": verdicts, **sizes}
        n_rows = int(0.9 * n_rows * MOST_BYTES / len(data))


def _column(name: object, column: pd.Series) -> dict[str, Any]:
    is_number, is_long = re.compile(f"({NUMBER})?").fullmatch, re.compile(_LONG_FRACTION).fullmatch
    cells = [_short(float(cell)) if is_long(cell) else cell for cell in column.tolist()]
    numeric = all(map(is_number, cells))
    return {"name": name, "numeric": numeric, "cells": cells}


def _short(value: float) -> str:
    return f"{value:.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.4g}"
