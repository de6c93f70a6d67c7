"""Readers of the tables that `write_table` wrote. Names stay text, whatever they look like."""

import csv
import gzip
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv as arrow_csv

from nca_core.io.grid import block_size
from nca_core.io.text import unescape

LABELS = {
    *("source", "target", "regulator", "gene", "gene_set", "evidence", "references"),
    *("sample", "column", "condition", "group", "reference", "cell_type"),
    *("contrast", "versus", "explained_by", "row_id", "column_id", "name"),
    *("set", "prior", "method", "study", "note", "kind"),
    *("followers", "genes", "pathway"),
}
"""The columns that hold names, in every table of records."""


def read_records(path: str | Path, index: bool = False) -> pd.DataFrame:
    """A row for each edge, regulator or the like. With `index`, the first column is the index."""
    return _read(path, LABELS.__contains__, index)


def read_numbers(path: str | Path) -> pd.DataFrame:
    """A matrix, such as genes x samples, with the first column as its index."""
    return _read(path, lambda name: False, index=True)


def read_samples(path: str | Path) -> pd.DataFrame:
    """A sample sheet: all text but the time, since its other columns may be the user's."""
    return _read(path, lambda name: name != "time", index=False)


def read_texts(path: str | Path) -> pd.DataFrame:
    """Any table, as it was written."""
    return _read(path, lambda name: True, index=False)


def _read(path: str | Path, is_text: Callable[[str], bool], index: bool) -> pd.DataFrame:
    with (gzip.open if Path(path).suffix == ".gz" else open)(
        path, "rt", encoding="utf-8", newline=""
    ) as file:
        header = next(csv.reader(file, delimiter="\t"))
    if not header:
        return pd.DataFrame()
    names = unescape(pa.array(header)).to_pylist()
    texts = [at for at, name in enumerate(names) if is_text(name) or (index and at == 0)]
    cells = _cells(path, len(names), texts)
    if dated := [at for at, kind in enumerate(cells.schema.types) if pa.types.is_temporal(kind)]:
        cells = _cells(path, len(names), texts + dated)
    table = pa.table([_restored(column) for column in cells.columns], names).to_pandas()
    for at, kind in enumerate(cells.schema.types):
        if cells[at].null_count and not pa.types.is_floating(kind):
            table.isetitem(at, table.iloc[:, at].where(table.iloc[:, at].notna(), np.nan))
    return table.iloc[:, 1:].set_axis(pd.Index(table.iloc[:, 0])) if index else table


def _cells(path: str | Path, width: int, texts: list[int]) -> pa.Table:
    names = [str(at) for at in range(width)]
    return arrow_csv.read_csv(
        str(path),
        arrow_csv.ReadOptions(
            column_names=names, skip_rows_after_names=1, block_size=block_size(width)
        ),
        arrow_csv.ParseOptions(delimiter="\t", newlines_in_values=True, ignore_empty_lines=False),
        arrow_csv.ConvertOptions(
            column_types={names[at]: pa.string() for at in texts},
            null_values=[""],
            true_values=["True"],
            false_values=["False"],
            strings_can_be_null=True,
        ),
    )


def _restored(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_null(column.type):
        return column.cast(pa.float64())
    return unescape(column) if pa.types.is_string(column.type) else column
