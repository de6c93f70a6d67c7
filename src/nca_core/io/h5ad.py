"""AnnData in memory or in an .h5ad file or a .zarr folder, read a few cells at a time."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from nca_core import limits
from nca_core.errors import InputError
from nca_core.io.text import header_key

CHUNK_VALUES, CHUNK_CELLS = 4_000_000, 2048
"""A chunk holds about so many stored values, and at most so many cells."""
_NAME_COLUMNS = ("featurename", "genesymbols", "genesymbol", "symbol", "genename", "genenames")
_NAME_COLUMNS += ("geneshortname", "hgncsymbol", "features", "name")  # type: ignore[assignment]
_WIDEST_EMBEDDING = 100
NOTES = "nca_notes"
"""The key in `uns` under which an AnnData keeps `Cells.notes`."""


@dataclass(frozen=True, eq=False)
class Matrix:
    """Cells x genes: X, a layer or raw. `stored` is dense or sparse, in memory or on disk."""

    name: str
    stored: Any
    var: pd.DataFrame
    n_cells: int

    @property
    def gene_names(self) -> dict[str, str]:
        """The name of each gene id, if var has a column of names."""
        columns = {header_key(str(column)): column for column in self.var}
        column = next((columns[key] for key in _NAME_COLUMNS if key in columns), None)
        return {} if column is None else self.var[column].dropna().astype(str).to_dict()

    def rows(self, start: int, stop: int) -> sparse.csr_array:
        stored, shape = self._by_row, (stop - start, len(self.var))
        with _reading(stored):
            if not _is_group(stored):
                return sparse.csr_array(stored[start:stop])
            ends = stored["indptr"][start : stop + 1]
            if not 0 <= ends[0] <= ends[-1] <= ends[0] + np.prod(shape):
                raise ValueError("its rows' bounds are out of order")
            data, indices = (stored[key][ends[0] : ends[-1]] for key in ("data", "indices"))
            rows = sparse.csr_array((data, indices, (ends - ends[0]).astype(np.int32)), shape)
            rows.check_format()
        return rows

    def spans(self, start: int = 0, stop: int | None = None) -> list[tuple[int, int]]:
        """The chunks that cover these cells."""
        stored, stop = self._by_row, self.n_cells if stop is None else stop
        step = min(max(CHUNK_VALUES * self.n_cells // max(_n_values(stored), 1), 1), CHUNK_CELLS)
        return [(at, min(at + step, stop)) for at in range(start, stop, step)]

    @cached_property
    def _by_row(self) -> Any:
        """A matrix that is stored by gene cannot be read by cell, so it is loaded whole."""
        stored = self.stored
        if _is_group(stored):
            if stored.attrs.get("encoding-type") != "csr_matrix":
                stored = _read(stored)
        elif hasattr(stored, "to_memory") and not isinstance(stored, _Selection):
            stored = stored.to_memory()
        return stored.tocsr() if sparse.issparse(stored) else stored

    def select(self, cells: np.ndarray | None = None, genes: np.ndarray | None = None) -> "Matrix":
        """These cells and genes, by rising position. Nothing is read or copied yet."""
        cells = np.arange(self.n_cells) if cells is None else cells
        genes = np.arange(len(self.var)) if genes is None else genes
        if (len(cells), len(genes)) == (self.n_cells, len(self.var)):
            return self
        return Matrix(self.name, _Selection(self, cells, genes), self.var.iloc[genes], len(cells))

    def in_memory(self) -> Any:
        stored = self.stored
        if hasattr(stored, "attrs"):
            return _read(stored)
        return stored.to_memory() if hasattr(stored, "to_memory") else stored


@dataclass(frozen=True, eq=False)
class _Selection:
    whole: Matrix
    cells: np.ndarray
    genes: np.ndarray

    @property
    def size(self) -> int:
        """About how many values are stored."""
        return len(self.whole.spans()) * CHUNK_VALUES * len(self.cells) // self.whole.n_cells

    def __getitem__(self, span: slice) -> sparse.csr_array:
        cells, parts = self.cells[span], []
        for start, stop in self.whole.spans(cells[0], cells[-1] + 1):
            first, last = np.searchsorted(cells, [start, stop])
            if first < last:
                rows = self.whole.rows(start, stop)
                rows = rows if last - first == stop - start else rows[cells[first:last] - start]
                parts.append(rows if len(self.genes) == rows.shape[1] else rows[:, self.genes])
        return parts[0] if len(parts) == 1 else sparse.vstack(parts, "csr")

    def to_memory(self) -> sparse.csr_array:
        return self[:]


@dataclass(frozen=True, eq=False)
class Cells:
    """`matrices` has "X", "raw" and the layers. `embeddings` reads the narrow arrays of obsm.

    `notes` tell, in plain sentences, what was decided in reading them.
    """

    obs: pd.DataFrame
    matrices: dict[str, Matrix]
    embeddings: Callable[[], dict[str, Any]]
    notes: list[str] = field(default_factory=list)

    def select(self, kept: np.ndarray, note: str) -> "Cells":
        """The cells at these rising positions, with a note on why."""
        return Cells(
            self.obs.iloc[kept],
            {name: matrix.select(kept) for name, matrix in self.matrices.items()},
            lambda: {key: np.asarray(values)[kept] for key, values in self.embeddings().items()},
            [*self.notes, note],
        )


def anndata_cells(data: Any) -> Cells:
    raw = data.raw and (data.raw.X, data.raw.var)
    notes = list(data.uns.get(NOTES, ()))
    return cells_of(data.obs, data.var, data.X, raw, data.layers, data.obsm, notes)


def stored_cells(store: Any) -> Cells:
    """The cells in an open HDF5 file or Zarr group, whose matrices stay on disk."""
    if not _is_group(store["obs"]):
        import anndata

        limits.LOADED_BYTES.check(sum(map(_n_bytes, _arrays(store))), _place(store))
        # Before anndata 0.7 the layout was another, which only its whole-file reader knows.
        return anndata_cells(anndata.read_h5ad(store.filename))
    obs, var = _read_table(store["obs"]), _read_table(store["var"])
    raw = (store["raw/X"], _read_table(store["raw/var"])) if "raw/X" in store else None
    layers, obsm = (store.get(key) or {} for key in ("layers", "obsm"))
    notes = list(_read(store[f"uns/{NOTES}"])) if f"uns/{NOTES}" in store else []
    cells = cells_of(obs, var, store.get("X"), raw, layers, obsm, notes)
    for matrix in cells.matrices.values():
        limits.STREAMED_VALUES.check(_n_values(matrix.stored), _place(matrix.stored))
        if _is_group(matrix.stored) and hasattr(matrix.stored, "store"):
            _require_chunks(matrix.stored)
    return cells


def _require_chunks(matrix: Any) -> None:
    """Zarr reads a chunk whose file is lost as zeros, which no chunk of a sparse matrix is."""
    for array in (matrix["data"], matrix["indices"]):
        step = (getattr(array, "shards", None) or array.chunks)[0]
        if array.nchunks_initialized * step < array.size - 1:
            raise InputError(f"{_place(array)} lacks some of its files. Copy the folder again.")


def cells_of(
    obs: pd.DataFrame,
    var: pd.DataFrame,
    x: Any,
    raw: tuple[Any, pd.DataFrame] | None,
    layers: Mapping[str, Any],
    obsm: Mapping[str, Any],
    notes: list[str],
) -> Cells:
    """Cells from the parts of an AnnData."""
    found = {"X": (x, var), "raw": raw or (None, var)}
    # From anndata 0.13, X is also the layer None.
    found |= {key: (layers[key], var) for key in layers if key is not None}
    matrices = {
        name: Matrix(name, stored, genes, len(obs))
        for name, (stored, genes) in found.items()
        if stored is not None
    }
    if not (matrices and len(obs) and len(var)):
        raise InputError(f"The AnnData holds no values: it has {len(obs)} cells, {len(var)} genes.")
    for name, matrix in matrices.items():
        stored, named = matrix.stored, (len(obs), len(matrix.var))
        shape = stored.attrs.get("shape", named) if _is_group(stored) else stored.shape
        if tuple(shape) != named:
            raise ValueError(
                f"{name} has {shape[0]} cells and {shape[-1]} genes, but there are names for "
                f"{named[0]} and {named[1]}"
            )

    def embeddings() -> dict[str, Any]:
        with _reading(obsm):
            shapes = {key: getattr(obsm[key], "shape", [0]) for key in obsm}
            narrow = [key for key, shape in shapes.items() if 0 < shape[-1] <= _WIDEST_EMBEDDING]
            if any(shapes[key][0] != len(obs) for key in narrow):
                raise ValueError("an embedding has another number of cells")
            return {k: obsm[k] if hasattr(obsm[k], "T") else _read(obsm[k]) for k in narrow}

    return Cells(obs, matrices, embeddings, notes)


def _is_group(stored: Any) -> bool:
    """Whether it is a group of HDF5 or Zarr, as a sparse matrix or a table on disk is."""
    return hasattr(stored, "create_group")


def _n_values(stored: Any) -> int:
    return int((stored["data"] if _is_group(stored) else stored).size)


def _n_bytes(array: Any) -> int:
    return int(array.size) * int(array.dtype.itemsize)


def _arrays(element: Any) -> list[Any]:
    """The arrays in an element on disk. They declare their sizes, however well they are packed."""
    if not _is_group(element):
        return [element]
    return [array for key in element for array in _arrays(element[key])]


def _place(element: Any) -> str:
    file = element.file.filename if hasattr(element, "file") else element.store
    return f"{element.name.strip('/') or 'Everything'} in {str(file).removeprefix('file://')}"


@contextmanager
def _reading(element: Any) -> Iterator[None]:
    """Matrices are read long after their file was opened, and damage shows only then."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # h5py, zarr, their codecs and anndata raise many kinds.
        if not hasattr(element, "store") and not hasattr(element, "file"):
            raise
        raise InputError(f"Cannot read {_place(element)}, which is damaged: {error}.") from None


def _read(element: Any) -> Any:
    from anndata.io import read_elem

    with warnings.catch_warnings(), _reading(element):
        warnings.filterwarnings("ignore", "Element .* was written without encoding metadata")
        limits.LOADED_BYTES.check(sum(map(_n_bytes, _arrays(element))), _place(element))
        found = read_elem(element)
        if sparse.issparse(found):  # SciPy trusts the indices, and would write outside its memory.
            found.check_format()
        return found


def _read_table(group: Any) -> pd.DataFrame:
    """SeuratDisk does not mark raw/var as a table, and older files mark neither obs nor var."""
    arrays = _arrays(group)
    limits.NAMES.check(max((array.size for array in arrays), default=0), _place(group))
    limits.LOADED_BYTES.check(sum(map(_n_bytes, arrays)), _place(group))
    if group.attrs.get("encoding-type") == "dataframe":
        return _read(group)

    def column(key: str) -> Any:
        return group[key].asstr()[:] if group[key].dtype.kind in "OS" else group[key][:]

    index = group.attrs.get("_index", "_index")
    index = index if isinstance(index, str) else str(np.ravel(index).astype(str)[0])
    names = [key for key in group if key != index and not _is_group(group[key])]
    table = pd.DataFrame({key: column(key) for key in names}, column(index))
    for key in group.get("__categories", ()):
        table[key] = pd.Categorical.from_codes(table[key], column(f"__categories/{key}"))
    return table


def write_h5ad(
    path: str | Path,
    chunks: Iterable[np.ndarray],
    obs: pd.DataFrame,
    var: pd.DataFrame,
    obsm: Mapping[str, Any],
) -> None:
    """Write an AnnData whose dense X comes a few cells at a time."""
    import anndata
    import h5py

    with anndata.settings.override(allow_write_nullable_strings=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Observation names are not unique")
        anndata.AnnData(obs=obs.copy(), var=var, obsm=dict(obsm)).write_h5ad(path)
    with h5py.File(path, "a") as file:
        values, at = file.create_dataset("X", (len(obs), len(var)), np.float32), 0
        values.attrs.update({"encoding-type": "array", "encoding-version": "0.2.0"})
        for chunk in chunks:
            values[at : at + len(chunk)] = chunk
            at += len(chunk)
