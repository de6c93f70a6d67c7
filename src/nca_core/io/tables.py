"""The user's own tables: CSV, TSV or a workbook, gzipped or not."""

import logging
import re
from collections.abc import Collection
from pathlib import Path

import pandas as pd
import pyarrow.compute as pc

from nca_core import limits
from nca_core.io.geo import is_series_matrix, parse_series_matrix
from nca_core.io.grid import Grid, find_grid
from nca_core.io.matrix import SUMMARY_ROW, check_unique, read_matrix
from nca_core.io.measurements import read_measurements
from nca_core.io.numbers import is_numeral
from nca_core.io.text import header_key
from nca_core.io.unpack import read_bytes

logger = logging.getLogger(__name__)


def read_expression(
    path: str | Path,
    sheet: str | None = None,
    id_column: str | None = None,
    statistic: str | None = None,
    samples: bool = False,
) -> pd.DataFrame:
    """Read a table of genes x samples, with text ids and column names. NaN is a missing value.

    Repeated ids are kept. Columns that are no samples, such as text, lengths and p-values, are left
    out with a warning. A file of bare numbers gets "1", "2", ... as ids and as names. GCT files and
    GEO series matrices work too.

    A table of test results gives a column for each comparison: its log fold change, or the
    `statistic` named. With `samples`, it gives the samples' own columns if it has any.

    `attrs["gene_names"]` maps the ids to the names beside them, if the file has such a column.
    """
    data = read_bytes(path)
    if is_series_matrix(data):
        return parse_series_matrix(data, path).values
    return read_measurements(
        find_grid(data, path, sheet, matrix=True), id_column, statistic, samples
    )


def read_features(path: str | Path) -> pd.DataFrame:
    """Read a matrix in which every column of numbers counts, whatever it is called."""
    return read_matrix(find_grid(read_bytes(path), path, matrix=True))


def read_table(
    path: str | Path,
    sheet: str | None = None,
    columns: Collection[str] = (),
    header: bool | None = True,
) -> pd.DataFrame:
    """Read a table with every cell as text, trimmed. An empty cell is "".

    `columns` are the names that the caller looks for. They help to find the header, and a column
    that differs from one only in case, spaces or punctuation takes its spelling. With
    `header=False` the first row is data, and with `header=None` it is data unless it holds one of
    `columns`. A column with no name is called by its number, from "1".
    """
    grid = find_grid(read_bytes(path), path, sheet, columns)
    has_header = grid.named if header is None else header
    return text_table(grid if has_header else grid.without_header(), columns)


def text_table(grid: Grid, columns: Collection[str] = ()) -> pd.DataFrame:
    """The cells of a table as text; see `read_table`."""
    cells = grid.cells(limits.TEXT_CELLS, pad=True)
    headless = grid.start == grid.top
    header = [""] * len(grid.header) if headless else grid.header
    used = [
        at for at, name in enumerate(header) if name or pc.any(pc.not_equal(cells[at], "")).as_py()
    ]
    # Without a header, columns are known by position: an empty one between others stays.
    kept = [(header[at], cells[at]) for at in (range(used[0], used[-1] + 1) if headless else used)]
    spellings = {header_key(name): name for name in columns}
    names = [
        spellings.get(header_key(name), name) or str(at + 1) for at, (name, _) in enumerate(kept)
    ]
    check_unique(names, grid.name)
    table = pd.DataFrame({name: c.to_pandas() for name, (_, c) in zip(names, kept, strict=True)})
    label, *rest = table.iloc[-1]
    if (
        len(table) > 1
        and re.match(SUMMARY_ROW, label)
        and all(not cell or is_numeral(cell) for cell in rest)
    ):
        logger.warning("%s: left out the summary row %s.", grid.name, label)
        table = table.iloc[:-1]
    if len(table) > 1 and not "".join(table.iloc[0]).strip("-"):  # A rule, or a row of no units.
        table = table.iloc[1:].reset_index(drop=True)
    return table
