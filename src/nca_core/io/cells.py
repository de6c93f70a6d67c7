"""Single cells from any source: one file or object, or one for each sample."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from nca_core.errors import InputError, examples
from nca_core.io import tenx
from nca_core.io.barcodes import EMPTY_DEPTH, Labels, called_cells
from nca_core.io.cell_files import cell_files, cell_format, is_r_file
from nca_core.io.h5ad import NOTES, Cells, Matrix, anndata_cells, stored_cells

_RNA = ["Gene Expression", "GEX"]
_NOT_RNA = ["Antibody Capture", "Antigen Capture", "CRISPR Guide Capture", "Multiplexing Capture"]
_NOT_RNA += ["Peaks", "ADT", "ATAC"]


@contextmanager
def open_cells(source: Any, labels: Any = None) -> Iterator[Cells]:
    """The cells of an AnnData, of a path, or of a mapping from each sample's name to either.

    A path is an .h5ad file or a .zarr folder, whose matrices then stay on disk; Cell Ranger's
    folder, .mtx or .h5; or an R file. `labels` is a table of barcodes, or its path: its columns are
    added to obs, and cells that it does not list are left out. So are features other than genes,
    and empty droplets.
    """
    samples = [str(name) for name in source] if isinstance(source, Mapping) else []
    table = None if labels is None else Labels.of(labels, samples)
    if isinstance(source, Mapping):
        yield _side_by_side(source, table)
    else:
        with _opened(source) as cells:
            with _readable(source):
                cells = _real_cells(_genes_only(cells, source), table, None)
            yield cells


def read_anndata(source: Any, labels: Any = None) -> Any:
    """What `open_cells` gives, as an AnnData in memory, with the notes in `uns["nca_notes"]`."""
    import anndata

    with open_cells(source, labels) as cells, _readable(source), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(Observation|Variable) names are not unique")
        matrices = dict(cells.matrices)
        raw = matrices.pop("raw") if "raw" in matrices and len(matrices) > 1 else None
        layers = {name: _values(matrix) for name, matrix in matrices.items()}
        var = next(iter(matrices.values())).var
        data = anndata.AnnData(
            layers.pop("X", layers.pop("raw", None)),
            _storable(cells.obs),
            _storable(var),
            uns={NOTES: cells.notes} if cells.notes else {},
            obsm=cells.embeddings(),
            layers=layers,
        )
        if raw:
            data.raw = anndata.AnnData(_values(raw), var=_storable(raw.var))
    return data


def _values(matrix: Matrix) -> Any:
    values = matrix.in_memory()
    return values.tocsr() if sparse.issparse(values) else values


def _storable(table: pd.DataFrame) -> pd.DataFrame:
    """anndata writes neither dates nor text with gaps, except as categories."""
    table = table.copy()
    for name, column in table.select_dtypes(["object", "string", "datetime"]).items():
        if column.hasnans or column.dtype.kind == "M":
            table[name] = column.astype(str).astype(object).mask(column.isna()).astype("category")
    return table


@contextmanager
def _opened(source: Any) -> Iterator[Cells]:
    if hasattr(source, "obs"):
        yield anndata_cells(source)
        return
    if not Path(source).exists():
        raise InputError(f"Cannot read {source}: No such file or directory.")
    with ExitStack() as stack:
        with _readable(source):
            cells = _read(Path(source), stack)
        yield cells


def _read(path: Path, stack: ExitStack) -> Cells:
    kind = cell_format(path)
    if kind == "mtx":
        return tenx.read_mtx(*cell_files(path))
    if kind == "zarr":
        import zarr

        return stored_cells(zarr.open_group(path, mode="r"))
    if is_r_file(path) or path.suffix.lower() in (".rds", ".rda", ".rdata"):
        from nca_core.io.r_data import read_r_cells

        return read_r_cells(path)
    if kind is None:
        raise InputError(
            f"{path} holds no single cells. Give an .h5ad file, a .zarr folder, Cell Ranger's .h5 "
            "or its folder with matrix.mtx, or an R file."
        )
    import h5py

    if path.suffix.lower() == ".gz":
        raise InputError(f"{path} is a packed HDF5 file. Unpack it first, with gunzip.")
    file = stack.enter_context(h5py.File(cell_files(path)[0]))
    if "obs" in file:
        return stored_cells(file)
    if tenx.is_tenx(file):
        return tenx.read_h5(file)
    raise InputError(
        f"{path} is an HDF5 file, but neither an AnnData nor Cell Ranger's feature_bc_matrix.h5: "
        f"it holds {examples(file) or 'nothing'}. Convert a loom or h5Seurat file to .h5ad. Of "
        "kallisto's files, give abundance.tsv."
    )


@contextmanager
def _readable(source: Any) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # h5py, zarr and anndata raise many kinds, some of them private.
        if not isinstance(source, str | Path):
            raise
        suffix = Path(source).suffix or "10x"
        raise InputError(f"{source} is not a readable {suffix} file: {error}") from None


def _genes_only(cells: Cells, source: Any) -> Cells:
    """Without antibodies, guides and peaks, whose counts would pass for a cell's depth."""
    others = [_other_features(matrix.var) for matrix in cells.matrices.values()]
    other = max(others, key=len)
    if other.empty:
        return cells
    matrices = {}
    for (name, matrix), own in zip(cells.matrices.items(), others, strict=True):
        # An antibody may have a gene's name, so names serve only where var does not say the type.
        kept = ~matrix.var.index.isin(other["id"]) | (_type_column(matrix.var) is not None)
        kept[own.index] = False
        if not kept.any():
            where = source if isinstance(source, str | Path) else "The AnnData"
            raise InputError(
                f"{where} has no gene expression, only {examples(other['type'].unique())}."
            )
        matrices[name] = matrix.select(genes=np.flatnonzero(kept))
    kinds = ", ".join(f"{n:,} of {kind}" for kind, n in other["type"].value_counts().items())
    note = f"Features other than gene expression were left out: {kinds}."
    return replace(cells, matrices=matrices, notes=[*cells.notes, note])


def _type_column(var: pd.DataFrame) -> pd.Series | None:
    texts = var.select_dtypes(["object", "string", "category"])
    # A column of symbols may hold ATAC or ADT too, but as one of many values.
    few = (column for _, column in texts.items() if column.iloc[:50].nunique() < 10)
    return next((it for it in few if it.isin(_RNA).any() or it.isin(_NOT_RNA).all()), None)


def _other_features(var: pd.DataFrame) -> pd.DataFrame:
    """The id and type of each feature that is no gene, by position."""
    types = _type_column(var)
    if types is None:
        return pd.DataFrame({"id": [], "type": []}, np.array([], int))
    at = np.flatnonzero(types.notna() & ~types.isin(_RNA))
    return pd.DataFrame({"id": var.index[at], "type": types.iloc[at].astype(str).to_numpy()}, at)


def _real_cells(cells: Cells, labels: Labels | None, sample: str | None) -> Cells:
    """Those that the labels list, or else those that are no empty droplets."""
    n_barcodes, called = len(cells.obs), _called(cells)
    if labels is not None:
        rows = labels.rows_of(cells.obs.index.astype(str), called, sample)
        if len(kept := np.flatnonzero(rows >= 0)) < n_barcodes:
            note = (
                f"The labels list {len(kept):,} of {n_barcodes:,} barcodes; the rest were left out."
            )
            cells = cells.select(kept, note)
        added = labels.table.iloc[rows[kept]].set_axis(cells.obs.index)
        obs = pd.concat([cells.obs.drop(columns=added.columns, errors="ignore"), added], axis=1)
        return replace(cells, obs=obs)
    if called is None:
        return cells
    return cells.select(
        np.flatnonzero(called),
        f"The droplets are unfiltered: {called.sum():,} of {n_barcodes:,} barcodes were kept as "
        "cells, by their depth. Cell Ranger's filtered matrix also has the cells with little RNA.",
    )


def _called(cells: Cells) -> np.ndarray | None:
    """Barcodes that somebody has described are cells, so only bare ones are looked at."""
    if len(cells.obs.columns) or len(cells.obs) < 1000 or "X" not in cells.matrices:
        return None
    matrix = cells.matrices["X"]
    # A few barcodes from all over spare the usual matrix a whole pass.
    starts = np.linspace(0, matrix.n_cells - 16, 9).astype(int)
    few = sparse.vstack([matrix.rows(at, at + 16) for at in starts], "csr")
    if not few.data.min(initial=0) >= 0 or np.mean(few.sum(axis=1) >= EMPTY_DEPTH) > 0.9:
        return None
    depths = [matrix.rows(*span).sum(axis=1) for span in matrix.spans()]
    return called_cells(np.concatenate(depths))


class _Stack:
    """Rows of samples, one below another, in arrays that grow in place rather than by a copy."""

    def __init__(self, first: Matrix) -> None:
        self.name, self.var = first.name, first.var
        self.shared = np.ones(len(first.var), bool)
        self.values, self.genes = np.empty(0, np.float32), np.empty(0, np.int32)
        self.lengths: list[np.ndarray] = []

    def add(self, matrix: Matrix, sample: str) -> None:
        places = None
        if not matrix.var.index.equals(self.var.index):
            places = _numbered(self.var.index).get_indexer(_numbered(matrix.var.index))
            self.shared &= np.isin(np.arange(len(self.var)), places)
            if self.shared.sum() < min(len(self.var), len(places)) / 2:
                raise InputError(
                    f"{sample} shares few genes with the samples before it: it has "
                    f"{examples(matrix.var.index[:3])}, and they {examples(self.var.index[:3])}."
                )
            matrix, places = matrix.select(genes=np.flatnonzero(places >= 0)), places[places >= 0]
        whole = sparse.issparse(matrix.stored) and matrix.stored.format == "csr"
        for rows in [matrix.stored] if whole else (matrix.rows(*span) for span in matrix.spans()):
            at = len(self.values)
            tenx.STORED_VALUES.check(at + rows.nnz, "The set of samples")
            genes = rows.indices if places is None else places[rows.indices]
            for array, part in ((self.values, rows.data), (self.genes, genes)):
                array.resize(at + rows.nnz, refcheck=False)
                array[at:] = part
            self.lengths.append(np.diff(rows.indptr))

    def matrix(self) -> Matrix:
        starts = np.concatenate([[0], *self.lengths]).cumsum(dtype=np.int32)
        rows = sparse.csr_array((self.values, self.genes, starts), (len(starts) - 1, len(self.var)))
        whole = Matrix(self.name, rows, self.var, rows.shape[0])
        return whole.select(genes=np.flatnonzero(self.shared))


def _numbered(ids: pd.Index) -> pd.Index:
    """Ids that repeat are told apart by their turn."""
    return pd.MultiIndex.from_arrays([ids, ids.to_series().groupby(level=0).cumcount()])


def _side_by_side(sources: Mapping[Any, Any], labels: Labels | None) -> Cells:
    """One sample is in memory at a time, beside the result."""
    if not sources:
        raise InputError("There are no samples to read.")
    stacks: dict[str, _Stack] = {}
    tables, noted = {}, {}  # type: ignore[var-annotated]
    for sample, source in zip(map(str, sources), sources.values(), strict=True):
        with _opened(source) as whole, _readable(source):
            cells = _real_cells(_genes_only(whole, source), labels, sample)
            if not tables:
                # An R object's first assay is also its X, and is stacked once.
                x = whole.matrices["X"].stored if "X" in whole.matrices else None
                twins = [key for key, it in whole.matrices.items() if key != "X" and it.stored is x]
                stacks = {key: _Stack(it) for key, it in cells.matrices.items() if key not in twins}
                del x
            stacks = {name: stack for name, stack in stacks.items() if name in cells.matrices}
            if not stacks:
                raise InputError(f"{sample} has no layer that the samples before it have.")
            for name, stack in stacks.items():
                stack.add(cells.matrices[name], sample)
        tables[sample] = cells.obs.set_axis(f"{sample}_" + cells.obs.index.astype(str))
        for note in cells.notes:
            noted.setdefault(note, []).append(sample)
        del whole, cells
    notes = [
        note if len(samples) == len(tables) else f"{examples(samples)}: {note}"
        for note, samples in noted.items()
    ]
    matrices = {name: stack.matrix() for name, stack in stacks.items()}
    matrices |= {name: replace(matrices["X"], name=name) for name in twins if "X" in matrices}
    if any(not stack.shared.all() for stack in stacks.values()):
        n_genes = max(len(matrix.var) for matrix in matrices.values())
        notes.append(f"The samples list different genes; the {n_genes:,} that all have were kept.")
    obs = pd.concat(tables.values())
    names = np.repeat(list(tables), [len(table) for table in tables.values()])
    column = "sample" if "sample" not in obs or (obs["sample"] == names).all() else "file"
    obs[column] = pd.Categorical(names, list(tables))
    if column == "file":
        notes.append("The cells have their own column `sample`; the files' names are in `file`.")
    return Cells(obs, matrices, dict, notes)
