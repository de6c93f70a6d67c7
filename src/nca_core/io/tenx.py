"""Cell Ranger's matrices: a .mtx file with its features and barcodes, or the same in HDF5."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from isal import igzip, isal_zlib
from pyarrow import csv
from scipy import sparse

from nca_core import limits
from nca_core.errors import InputError
from nca_core.io.cell_files import UNPACKING_ERRORS, unpacked
from nca_core.io.h5ad import Cells, cells_of
from nca_core.io.layout import find_separator
from nca_core.io.unpack import as_utf8, read_bytes
from nca_core.limits import Limit

STORED_VALUES = Limit(2_000_000_000, "values other than zero in a matrix of cells")
_FEATURE_COLUMNS = ["gene_symbols", "feature_types"]
_BLOCK = 1 << 20


def read_mtx(matrix: Path, features: Path, barcodes: Path) -> Cells:
    names, (ids, *described) = _columns(barcodes, "\t")[0], _columns(features)
    try:
        with unpacked(matrix, igzip.open) as stream:
            counts = _entries(stream, matrix, len(ids), len(names))
    except InputError:
        raise
    except pa.ArrowInvalid as error:
        raise InputError(f"{matrix} has a line that is not three numbers: {error}") from None
    except (*UNPACKING_ERRORS, isal_zlib.IsalError, ValueError) as error:  # type: ignore[misc]
        reason = getattr(error, "strerror", None) or "it is cut off or damaged. Get it again"
        raise InputError(f"Cannot read {matrix}: {reason}.") from None
    var = pd.DataFrame(dict(zip(_FEATURE_COLUMNS, described, strict=False)), ids)
    return cells_of(pd.DataFrame(index=names), var, counts, None, {}, {}, [])


def _columns(path: Path, separator: str | None = None) -> list[np.ndarray]:
    """The columns of a file with no header, as text."""
    data = as_utf8(read_bytes(path), path).rstrip() + b"\n"
    try:
        table = csv.read_csv(
            pa.py_buffer(data),
            csv.ReadOptions(autogenerate_column_names=True, use_threads=False),
            csv.ParseOptions(delimiter=separator or find_separator(data, str(path))),
            csv.ConvertOptions(column_types={f"f{at}": pa.string() for at in range(3)}),
        )
    except pa.ArrowInvalid as error:
        raise InputError(f"{path} is not a list as Cell Ranger writes it: {error}") from None
    return [pc.utf8_trim_whitespace(column).to_numpy() for column in table.columns[:3]]


def _entries(stream: Any, path: Path, n_genes: int, n_cells: int) -> sparse.csr_array:
    """Cells x genes, from the lines "gene cell count" of a Matrix Market file."""
    banner = stream.readline(_BLOCK).lower().split()
    if banner[:3] + banner[4:] != [b"%%matrixmarket", b"matrix", b"coordinate", b"general"]:
        raise InputError(f"{path} does not begin as Cell Ranger's Matrix Market files do.")
    lines = (stream.readline(_BLOCK) for _ in range(1000))
    sizes = next((line for line in lines if line.strip() and not line.startswith(b"%")), b"")
    n_rows, n_columns, length = map(int, sizes.split())
    STORED_VALUES.check(length, path)
    if (n_rows, n_columns) not in ((n_genes, n_cells), (n_cells, n_genes)):
        raise InputError(
            f"{path} has {n_rows} rows and {n_columns} columns, but the files beside it name "
            f"{n_genes} features and {n_cells} barcodes. They must be of one run, with no header."
        )
    rows, columns, values = (np.empty(length, kind) for kind in ("i4", "i4", "f4"))
    # Counts may be fractions, or written as 1e+05.
    types = {"row": pa.int32(), "column": pa.int32(), "value": pa.float32()}
    at = 0
    while block := stream.read(_BLOCK) + stream.readline(_BLOCK):
        if block.isspace():
            continue
        table = csv.read_csv(
            pa.py_buffer(block),
            csv.ReadOptions(column_names=list(types), use_threads=False, block_size=4 * _BLOCK),
            csv.ParseOptions(delimiter="\t" if b"\t" in block[:99] else " ", quote_char=False),
            csv.ConvertOptions(column_types=types, null_values=[]),
        )
        # A last line without its end may have lost digits.
        if at + len(table) > length or not block.endswith(b"\n"):
            raise ValueError
        for whole, part in zip((rows, columns, values), table.columns, strict=True):
            whole[at : at + len(table)] = part.to_numpy()
        at += len(table)
    if at != length:
        raise ValueError
    genes, cells = (rows, columns) if n_rows == n_genes else (columns, rows)
    genes -= 1
    if length and (cells[1:] >= cells[:-1]).all() and 1 <= cells[0] <= cells[-1] <= n_cells:
        starts = np.searchsorted(cells, np.arange(1, n_cells + 2, dtype=np.int32))
        return _checked(values, genes, starts, n_genes)
    return sparse.coo_array((values, (cells - 1, genes)), (n_cells, n_genes)).tocsr()


def is_tenx(file: Any) -> bool:
    return bool(_matrix_groups(file))


def _matrix_groups(file: Any) -> list[Any]:
    """One called "matrix" or, before Cell Ranger 3, one for each genome."""
    groups = [file[key] for key in file if hasattr(file[key], "keys")]
    return [group for group in groups if "barcodes" in group and "indptr" in group]


def read_h5(file: Any) -> Cells:
    """The cells of an open HDF5 file."""
    group, *others = _matrix_groups(file)
    if others:
        raise InputError(f"{file.filename} holds several genomes. Give the folder of one of them.")
    old = "features" not in group
    keys = (
        ["genes", "gene_names"]
        if old
        else [f"features/{it}" for it in ("id", "name", "feature_type")]
    )
    for key in ("barcodes", "indptr", *keys):
        limits.LINES.check(group[key].size, file.filename)
        limits.FILE_BYTES.check(group[key].nbytes, file.filename)
    for key in ("data", "indices"):
        STORED_VALUES.check(group[key].size, file.filename)
    names, ids, *described = (_texts(group[key]) for key in ("barcodes", *keys))
    values, genes = _numbers(group["data"], "f4"), _numbers(group["indices"], "i4")
    counts = _checked(values, genes, group["indptr"][:], int(group["shape"][0]))
    var = pd.DataFrame(dict(zip(_FEATURE_COLUMNS, described, strict=False)), ids)
    return cells_of(pd.DataFrame(index=names), var, counts, None, {}, {}, [])


def _texts(dataset: Any) -> np.ndarray:
    return np.array([text.decode() for text in dataset[:].tolist()], object)


def _numbers(dataset: Any, kind: str) -> np.ndarray:
    """HDF5's own zlib takes most of the time, so ISA-L unpacks Cell Ranger's chunks instead."""
    layout, values = dataset.id.get_create_plist(), np.empty(len(dataset), kind)
    filters = [layout.get_filter(at)[0] for at in range(layout.get_nfilters())]
    if filters != [2, 1] or dataset.dtype not in ("<i4", "<i8"):  # Shuffled bytes, then deflated.
        dataset.read_direct(values)
        return values
    (step,), width = dataset.chunks, dataset.dtype.itemsize
    chunk = np.empty((step, 4), np.uint8)
    for start in range(0, len(values), step):
        skipped, packed = dataset.id.read_direct_chunk((start,))
        part = values[start : start + step]
        if not skipped:
            content = isal_zlib.decompressobj().decompress(packed, step * width + 1)
            planes = np.frombuffer(content, np.uint8).reshape(width, step)
        if skipped or planes[4:].any():
            part[:] = dataset.astype(kind)[start : start + step]
            continue
        for at in range(4):
            chunk[:, at] = planes[at]
        part[:] = chunk.view("<i4")[: len(part), 0]
    return values


def _checked(values: np.ndarray, genes: np.ndarray, starts: np.ndarray, n_genes: int) -> Any:
    if starts[-1] != len(values):
        raise ValueError("its values are not as many as it says")
    counts = sparse.csr_array((values, genes, starts.astype(np.int32)), (len(starts) - 1, n_genes))
    counts.check_format()
    return counts
