"""AnnData in memory or in an .h5ad file, read a few cells at a time."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from nca_core.errors import InputError
from nca_core.io.tables import read_expression
from nca_core.io.text import header_key

CHUNK_VALUES, CHUNK_CELLS = 4_000_000, 8192
"""A chunk holds about so many stored values, and at most so many cells."""
_NAME_COLUMNS = ("featurename", "genesymbols", "genesymbol", "symbol", "genename", "genenames")
_NAME_COLUMNS += ("geneshortname", "hgncsymbol", "features", "name")  # type: ignore[assignment]
_WIDEST_EMBEDDING = 100


@dataclass(frozen=True, eq=False)
class Matrix:
    """Cells x genes: X, a layer or raw. `stored` is dense or sparse, in memory or in HDF5."""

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
        if not isinstance(stored, Mapping):
            return sparse.csr_array(stored[start:stop])
        ends = stored["indptr"][start : stop + 1]
        span = slice(ends[0], ends[-1])
        starts = (ends - ends[0]).astype(np.int32)
        rows = sparse.csr_array((stored["data"][span], stored["indices"][span], starts), shape)
        rows.check_format()
        return rows

    def spans(self, start: int = 0, stop: int | None = None) -> list[tuple[int, int]]:
        """The chunks that cover these cells."""
        stored, stop = self._by_row, self.n_cells if stop is None else stop
        values = len(stored["data"]) if isinstance(stored, Mapping) else stored.size
        step = min(max(CHUNK_VALUES * self.n_cells // max(values, 1), 1), CHUNK_CELLS)
        return [(at, min(at + step, stop)) for at in range(start, stop, step)]

    @cached_property
    def _by_row(self) -> Any:
        """A matrix that is stored by gene cannot be read by cell, so it is loaded whole."""
        stored = self.stored
        if isinstance(stored, Mapping) and stored.attrs.get("encoding-type") != "csr_matrix":  # type: ignore[attr-defined]
            stored = _read(stored)
        elif hasattr(stored, "to_memory"):
            stored = stored.to_memory()
        return stored.tocsr() if sparse.issparse(stored) else stored


@dataclass(frozen=True, eq=False)
class Cells:
    """`matrices` has "X", "raw" and the layers. `embeddings` reads the narrow arrays of obsm."""

    obs: pd.DataFrame
    matrices: dict[str, Matrix]
    embeddings: Callable[[], dict[str, Any]]


def is_h5ad(path: str | Path) -> bool:
    return Path(path).suffix.lower() == ".h5ad"


def read_expression_or_h5ad(path: Path, **options: Any) -> Any:
    """A table of genes x samples or, from a file named .h5ad, an AnnData."""
    if not is_h5ad(path):
        return read_expression(path, **options)
    import anndata

    with _readable(path):
        return anndata.read_h5ad(path)


@contextmanager
def open_cells(source: Any) -> Iterator[Cells]:
    """The cells of an AnnData, or of an .h5ad file, whose matrices then stay on disk."""
    if hasattr(source, "obs"):
        raw = source.raw and (source.raw.X, source.raw.var)
        yield _cells(source.obs, source.var, source.X, raw, source.layers, source.obsm, lambda x: x)
        return
    import h5py

    with _readable(source):
        file = h5py.File(source)
    with file:
        with _readable(source):
            cells = _in_file(file) if isinstance(file["obs"], h5py.Group) else None
        if cells is not None:
            yield cells
            return
    # Before anndata 0.7 the layout was another, which only its whole-file reader knows.
    with open_cells(read_expression_or_h5ad(Path(source))) as cells:
        yield cells


def _in_file(file: Any) -> Cells:
    raw = (file["raw/X"], _read(file["raw/var"])) if "raw/X" in file else None
    obs, var, layers, obsm = (
        _read(file["obs"]),
        _read(file["var"]),
        *map(file.get, ("layers", "obsm")),
    )
    return _cells(obs, var, file.get("X"), raw, layers or {}, obsm or {}, _read)


def _cells(
    obs: pd.DataFrame,
    var: pd.DataFrame,
    x: Any,
    raw: tuple[Any, pd.DataFrame] | None,
    layers: Mapping[str, Any],
    obsm: Mapping[str, Any],
    read: Callable[[Any], Any],
) -> Cells:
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

    def embeddings() -> dict[str, Any]:
        widths = {key: getattr(obsm[key], "shape", (0, 0))[-1] for key in obsm}
        return {key: read(obsm[key]) for key in obsm if 0 < widths[key] <= _WIDEST_EMBEDDING}

    return Cells(obs, matrices, embeddings)


def _read(element: Any) -> Any:
    from anndata.io import read_elem

    return read_elem(element)


@contextmanager
def _readable(path: str | Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # h5py and anndata raise many kinds, some of them private.
        raise InputError(f"{path} is not a readable .h5ad file: {error}") from None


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
