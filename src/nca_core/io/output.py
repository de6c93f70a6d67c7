"""Writing results: whole files or none, with text that stays text."""

import csv
import gzip
import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby, pairwise
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from nca_core.io.cells import escape, unescape
from nca_core.io.grid import block_size

_CELLS_AT_ONCE = 1 << 18


@contextmanager
def whole_file(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path that takes the name `path` only if the block succeeds."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_table(table: pd.DataFrame, path: str | Path) -> None:
    """Write a TSV. A named index becomes the first column; an unnamed one is left out.

    Numbers take the fewest digits that read back exactly. Text that a spreadsheet would run as a
    formula gets an apostrophe, which this package's readers remove. A .gz name means gzip.
    """
    if table.index.name is not None:
        table = table.reset_index(allow_duplicates=True)
    step = max(_CELLS_AT_ONCE // max(table.shape[1], 1), 1)
    runs = [_run(table.iloc[:, columns]) for columns in _runs(table)]
    with (
        whole_file(path) as scratch,
        scratch.open("wb") as file,
        gzip.GzipFile("", "wb", 1, file, mtime=0) if scratch.suffix == ".gz" else file as out,
    ):
        out.write("\t".join(_texts(pd.Series(table.columns)).to_pylist()).encode() + b"\n")
        for start in range(0, len(table) if runs else 0, step):
            fields = [_fields(run[start : start + step]) for run in runs]
            lines = pc.binary_join_element_wise(*fields, "\t")
            out.write(_joined(lines, len(lines), "\n")[0].as_buffer())
            out.write(b"\n")


def _runs(table: pd.DataFrame) -> list[slice]:
    """Neighbouring numeric columns of one type are formatted together, and others one by one."""
    kinds = [dtype.name if _is_plain_number(dtype) else at for at, dtype in enumerate(table.dtypes)]
    ends = np.cumsum([0, *(len(list(run)) for _, run in groupby(kinds))])
    return [slice(start, end) for start, end in pairwise(ends)]


def _is_plain_number(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "fiu"


def _run(columns: pd.DataFrame) -> np.ndarray | pa.Array:
    numeric = _is_plain_number(columns.dtypes.iloc[0])
    return columns.to_numpy() if numeric else _texts(columns.iloc[:, 0])


def _fields(run: np.ndarray | pa.Array) -> pa.Array:
    """Each row's part of a line."""
    if isinstance(run, pa.Array):
        return run
    flat = run.ravel()
    cells = pc.cast(pa.array(flat, from_pandas=True), pa.string()).fill_null("")
    if run.dtype.kind == "f":
        # Arrow writes 1.0 as 1, which would read back as an integer.
        whole = pa.array((flat == np.floor(flat)) & (np.abs(flat) < 1e10))
        pointed = pc.binary_join_element_wise(cells.filter(whole), "0", ".")
        cells = pc.replace_with_mask(cells, whole, pointed) if len(pointed) else cells
    return _joined(cells, run.shape[1], "\t")


def _joined(cells: pa.Array, size: int, separator: str) -> pa.Array:
    offsets = np.arange(0, len(cells) + 1, size, dtype=np.int32)
    return pc.binary_join(pa.ListArray.from_arrays(offsets, cells), separator)


def _texts(column: pd.Series) -> pa.Array:
    codes, distinct = pd.factorize(column.astype(str).where(column.notna().to_numpy(), ""))
    texts = escape(pa.array(distinct.to_numpy(), pa.string()))
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(texts, '["\t\r\n]'), quoted, texts).take(codes)


def read_result(
    path: str | Path, text: tuple[str, ...] | Literal["all"] = (), index: bool = False
) -> pd.DataFrame:
    """Read back a table from `write_table`.

    The columns in `text` stay text even if they look like numbers. With `index`, so does the first
    column, which becomes the index.
    """
    with (gzip.open if Path(path).suffix == ".gz" else open)(
        path, "rt", encoding="utf-8", newline=""
    ) as file:
        header = next(csv.reader(file, delimiter="\t"))
    if not header:
        return pd.DataFrame()
    names = unescape(pa.array(header)).to_pylist()
    kept = set(names if text == "all" else text)
    texts = [at for at, name in enumerate(names) if name in kept or (index and at == 0)]
    cells = _read(path, len(names), texts)
    if dated := [at for at, kind in enumerate(cells.schema.types) if pa.types.is_temporal(kind)]:
        cells = _read(path, len(names), texts + dated)
    table = pa.table([_restored(column) for column in cells.columns], names).to_pandas()
    for at, kind in enumerate(cells.schema.types):
        if cells[at].null_count and not pa.types.is_floating(kind):
            table.isetitem(at, table.iloc[:, at].where(table.iloc[:, at].notna(), np.nan))
    return table.iloc[:, 1:].set_axis(pd.Index(table.iloc[:, 0])) if index else table


def _read(path: str | Path, width: int, texts: list[int]) -> pa.Table:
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
