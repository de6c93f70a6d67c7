"""A figure or a table, made ready for the page."""

import base64
import re
import struct
from dataclasses import dataclass
from pathlib import Path

from nca_core.io.cells import NUMBER
from nca_core.io.results import read_texts

MOST_ROWS = 200
MOST_COLUMNS = 30
# Figures are saved at 150 dots an inch, and a screen inch has 96 pixels.
_SCREEN_SCALE = 96 / 150 * 1.15
_LONG_FRACTION = re.compile(r"-?\d+\.\d{6,}(e[+-]?\d+)?")


@dataclass(frozen=True)
class Picture:
    address: str
    width: int
    height: int


@dataclass(frozen=True)
class Table:
    """The cells that are shown, and the size of the whole table."""

    header: list[str]
    numeric: list[bool]
    rows: list[list[str]]
    n_rows: int
    n_columns: int


def picture(path: Path) -> Picture:
    content = path.read_bytes()
    width, height = (round(side * _SCREEN_SCALE) for side in struct.unpack(">II", content[16:24]))
    return Picture(f"data:image/png;base64,{base64.b64encode(content).decode()}", width, height)


def table(path: Path) -> Table:
    """All cells are read as text, so that a gene called 007 keeps its name."""
    whole = read_texts(path)
    shown = whole.iloc[:MOST_ROWS, :MOST_COLUMNS].fillna("").to_numpy()
    return Table(
        header=list(whole.columns[:MOST_COLUMNS]),
        numeric=[all(re.fullmatch(f"({NUMBER})?", cell) for cell in column) for column in shown.T],
        rows=[[_rounded(cell) for cell in row] for row in shown],
        n_rows=whole.shape[0],
        n_columns=whole.shape[1],
    )


def _rounded(cell: str) -> str:
    if not _LONG_FRACTION.fullmatch(cell):
        return cell
    value = float(cell)
    return f"{value:.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.4g}"
