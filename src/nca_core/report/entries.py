"""A figure, a table or a view of its own, made ready for the page."""

import base64
import re
import struct
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nca_core.io.results import read_texts
from nca_core.io.text import NUMBER
from nca_core.plots.tables import as_text
from nca_core.report import links
from nca_core.report.outputs import Output
from nca_core.report.packing import packed_data

MOST_ROWS = 50_000
MOST_COLUMNS = 30
MOST_BYTES = 1_500_000
"""Of one table, as packed."""
VIEWS: dict[str, Callable[[Output], tuple[str, Any]]] = {"links": links.view}
"""Each gives safe HTML, and the data for the function of its name in the script of its name."""
# Figures are saved at 150 dots an inch, and a screen inch has 96 pixels.
_SCREEN_SCALE = 96 / 150 * 1.15
_LONG_FRACTION = r"-?\d+\.\d{6,}(?:e[+-]?\d+)?"

Entry = dict[str, Any]


def published_entry(output: Output, file: str) -> Entry:
    """`file` is its path as the page gives it, or empty if it does not stay."""
    path = Path(output.path)
    about = {"title": output.title, "caption": output.caption, "file": file}
    if output.view:
        html, data = VIEWS[output.view](output)
        return about | {
            "kind": "view",
            "view": output.view,
            "html": html,
            "data": packed_data(data),
        }
    if path.suffix != ".png":
        return table_entry(read_texts(path), output.title, output.caption, file)
    content = path.read_bytes()
    width, height = (round(side * _SCREEN_SCALE) for side in struct.unpack(">II", content[16:24]))
    data = base64.b64encode(content).decode()
    return about | {"kind": "picture", "data": data, "width": width, "height": height}


def table_entry(whole: pd.DataFrame, title: str, caption: str, file: str) -> Entry:
    """All cells stay text, so that a gene called 007 keeps its name.

    A table that is too long keeps its best ranks, if it has ranks, and else its first rows.
    """
    by_rank, order = "rank" in whole, np.arange(len(whole))
    if by_rank:
        order = np.argsort(pd.to_numeric(whole["rank"], errors="coerce").to_numpy(), kind="stable")
    n_rows = min(len(whole), MOST_ROWS)
    while True:
        shown = whole.iloc[np.sort(order[:n_rows]), :MOST_COLUMNS]
        data = packed_data([_column(*each) for each in shown.items()])
        if len(data) <= MOST_BYTES:
            about = {"title": title, "caption": caption, "file": file, "kind": "table"}
            sizes = {"shown": shown.shape, "whole": whole.shape, "by_rank": by_rank}
            return about | sizes | {"data": data}
        n_rows = int(0.9 * n_rows * MOST_BYTES / len(data))


def _column(name: object, column: pd.Series) -> dict[str, Any]:
    is_number, is_long = re.compile(f"({NUMBER})?").fullmatch, re.compile(_LONG_FRACTION).fullmatch
    cells = [_short(float(cell)) if is_long(cell) else cell for cell in as_text(column).tolist()]
    return {"name": str(name), "numeric": all(map(is_number, cells)), "cells": cells}


def _short(value: float) -> str:
    return f"{value:.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.4g}"
