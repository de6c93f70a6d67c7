"""The counts of single cells: where an AnnData keeps them, and levels that do not follow depth."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from nca_core.arrays import Bools, Floats
from nca_core.errors import InputError, examples
from nca_core.io.cells import open_cells
from nca_core.io.h5ad import Cells, Matrix
from nca_core.io.measurements import GeneNames
from nca_core.io.r_data import OwnSamples

_COUNT_LAYER = re.compile("count|umi|raw", re.IGNORECASE)
_LOG_BASES = {"normalised": None, "log-normalised": np.e, "log2-normalised": 2.0}
_PREFERRED = ["counts", *_LOG_BASES, "estimated counts"]
_MOST_COUNTS = 1e15
_FEW_CELLS, _FEW_MOLECULES, _BULK_DEPTH = 30, 5, 100_000


@dataclass(frozen=True)
class Counts:
    """A matrix that holds counts, or values from which they follow. `form` says which."""

    matrix: Matrix
    form: str

    @property
    def origin(self) -> str:
        name = self.matrix.name
        place = {"X": "X", "raw": ".raw"}.get(name, f"the layer {name!r}")
        if self.form in _LOG_BASES:
            return f"counts, recovered from the {self.form} values in {place}"
        return f"the {self.form} in {place}"

    def chunks(self, start: int = 0, stop: int | None = None) -> Iterator[sparse.csr_array]:
        for first, last in self.matrix.spans(start, stop):
            try:
                rows = self.matrix.rows(first, last)
                if not 0 <= rows.data.min(initial=0) <= rows.data.max(initial=0) < _MOST_COUNTS:
                    raise ValueError("some values are negative, missing or too large for counts")
            except (OSError, ValueError) as error:
                where = f"{self.matrix.name}, cells {first + 1} to {last}"
                raise InputError(f"Cannot read {where}: {error}.") from None
            if self.form in _LOG_BASES:
                rows = _in_smallest_units(rows, _LOG_BASES[self.form])
                whole = np.rint(rows.data)
                np.copyto(rows.data, whole, where=np.abs(rows.data - whole) < 0.1)
            rows.data = rows.data.astype(np.float32, copy=False)
            yield rows


def find_counts(cells: Cells, layer: str | None = None) -> Counts | None:
    """The counts in `layer`; or those of the most genes in X, raw or a layer named so."""
    if layer is not None and layer not in cells.matrices:
        layers = examples([name for name in cells.matrices if name != "X"], 20) or "none"
        raise InputError(f"The AnnData has no layer {layer!r}; it has: {layers}.")
    names = [layer] if layer else [*filter(_COUNT_LAYER.search, cells.matrices), "X"]
    matrices = [cells.matrices[name] for name in names if name in cells.matrices]
    found = [Counts(matrix, form) for matrix in matrices if (form := _form(matrix))]

    def rank(counts: Counts) -> tuple[object, ...]:
        matrix = counts.matrix
        return -len(matrix.var), _PREFERRED.index(counts.form), matrix.name != "counts"

    return min(found, key=rank, default=None)


def _form(matrix: Matrix) -> str | None:
    """What a matrix holds, judged by a few hundred cells from all over it."""
    starts = np.unique(np.linspace(0, matrix.n_cells - 1, 8).astype(int) // 32 * 32)
    try:
        rows = sparse.vstack(
            [matrix.rows(at, min(at + 32, matrix.n_cells)) for at in starts], "csr"
        )
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {matrix.name}: {error}.") from None
    values = rows.data[rows.data != 0]
    if not (len(values) and 0 < values.min() <= values.max() < np.inf):
        return None
    if (values == np.rint(values)).all():
        return "counts"
    for form, base in _LOG_BASES.items():
        if base is None or values.max() < 30:
            multiples = _in_smallest_units(rows, base).data
            few = multiples[(multiples > 1.001) & (multiples < 20)]
            if len(few) >= 20 and np.mean(np.abs(few - np.rint(few)) < 0.05) > 0.9:
                return form
    # Corrections for ambient RNA leave fractions. Logs never run so high, and arrays have no zeros.
    return (
        "estimated counts"
        if values.max() > 30 and len(values) < 0.9 * np.prod(rows.shape)
        else None
    )


def _in_smallest_units(rows: sparse.csr_array, base: float | None) -> sparse.csr_array:
    """Undo a log(x + 1) and a cell's size factor: its smallest value stands for one molecule."""
    rows = rows.astype(float)
    rows.eliminate_zeros()
    if base is not None:
        rows.data = np.expm1(rows.data * np.log(base))
    lengths = np.diff(rows.indptr)
    if rows.nnz:
        smallest = np.minimum.reduceat(rows.data, rows.indptr[:-1][lengths > 0])
        rows.data /= np.repeat(smallest, lengths[lengths > 0])
    return rows


@dataclass(frozen=True, eq=False)
class Centred:
    """Genes x cells: sparse levels less each gene's mean. Only the cells asked for become dense."""

    levels: sparse.csc_array
    means: np.ndarray
    dtype = np.dtype(np.float32)

    @classmethod
    def of(cls, levels: Any) -> "Centred":
        levels = sparse.csc_array(levels, dtype=np.float32)
        return cls(levels, (levels @ np.ones(levels.shape[1]) / levels.shape[1]).astype(np.float32))

    @property
    def shape(self) -> tuple[int, int]:
        return self.levels.shape

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, tuple):
            return Centred(self.levels[key], self.means[key])
        found, means = self.levels[key], self.means[key[0]]
        found = found.toarray() if sparse.issparse(found) else found
        return found - (means[:, None] if found.ndim == 2 else means)

    def __rmatmul__(self, weights: sparse.sparray) -> "Centred":
        return Centred.of(weights @ self.levels)

    def toarray(self) -> np.ndarray:
        return self[:, :]


def fitted_values(data: Any, layer: str | None, as_it_is: bool) -> tuple[Matrix, Any, str | None]:
    """What `fit` takes of an AnnData: a matrix, its values as genes x cells, and a note on them.

    Counts are normalised. Without any, X is taken as it is, unless raw has what X has lost.
    """
    with open_cells(data) as cells:
        if (counts := find_counts(cells, layer)) and not as_it_is:
            depth = common_depth(np.concatenate([depths_of(rows) for rows in counts.chunks()]))
            levels = sparse.vstack([cell_levels(rows, depth) for rows in counts.chunks()], "csr")
            return counts.matrix, levels.T, f"The values are {counts.origin}, normalised for depth."
    name = layer or ("raw" if "raw" in cells.matrices and not as_it_is else "X")
    if name not in cells.matrices:
        raise InputError(
            f"The AnnData has no X. Name one of its layers: {examples(cells.matrices)}."
        )
    stored = cells.matrices[name].in_memory()
    values = stored.T if sparse.issparse(stored) else np.asarray(stored, float).T
    note = "The values are those of .raw, as they are." if name == "raw" else None
    return cells.matrices[name], values, note


def bulk_table(data: Any, layer: str | None, as_it_is: bool) -> pd.DataFrame | None:
    """An AnnData of bulk samples as a table, of its counts if it has any. None for cells."""
    with open_cells(data) as cells:
        counts = None if as_it_is else find_counts(cells, layer)
        matrix = counts.matrix if counts else fitted_values(data, layer, as_it_is)[0]
        first = next(counts.chunks()) if counts else matrix.rows(*matrix.spans()[0])
        is_sparse = first.count_nonzero() < np.prod(first.shape) / 2
        # A panel of well-expressed genes has few zeros, but still only a few molecules of each.
        is_sparse |= (
            bool(counts) and (first.data >= _FEW_MOLECULES).sum() < np.prod(first.shape) / 2
        )
        is_thin = np.median(depths_of(first)) < _BULK_DEPTH
        if matrix.n_cells > _FEW_CELLS and is_sparse and is_thin and not as_it_is:
            return None
        values = matrix.rows(0, matrix.n_cells).toarray().T.astype(float)
    return _labelled(values, matrix, data)


def unsummed_table(data: Any, layer: str | None) -> tuple[pd.DataFrame, str]:
    """Genes x cells, relative to the average cell, and a note on the values."""
    matrix, values, note = fitted_values(data, layer, as_it_is=False)
    note = f"{note or ''} Activities are relative to the average of these cells.".strip()
    return _labelled(Centred.of(values).toarray(), matrix, data), note


def _labelled(values: np.ndarray, matrix: Matrix, data: Any) -> pd.DataFrame:
    table = pd.DataFrame(values, matrix.var.index, data.obs_names)
    own = OwnSamples(data.obs)
    table.attrs = {"gene_names": GeneNames(matrix.gene_names), "samples": own}
    return table


def depths_of(rows: sparse.csr_array) -> Floats:
    return np.asarray(rows.sum(axis=1), float)


def common_depth(depths: Floats) -> float:
    """The depth that 98% of the cells reach. Nearly empty droplets do not pull it below 200."""
    if not depths.any():
        raise InputError("All counts are zero.")
    low, median = np.quantile(depths[depths > 0], [0.02, 0.5])
    return float(max(low, min(median, 200)))


def is_shallow(depths: Floats, common: float) -> Bools:
    """Cells with so few molecules that no level makes up for it."""
    return depths < common / 4


def weighted_sums(
    chunks: Iterable[sparse.csr_array], weights: sparse.csr_array, n_genes: int
) -> Floats:
    """Sums x genes: the cells under each row of `weights`, in one pass over their chunks."""
    from nca_core.expression.cell_loops import add_product

    by_cell, totals, at = weights.tocsc(), np.zeros((weights.shape[0], n_genes)), 0
    for rows in chunks:
        add_product(by_cell[:, at : (at := at + rows.shape[0])].tocsr(), rows, totals)
    return totals


def cell_levels(rows: sparse.csr_array, depth: float) -> sparse.csr_array:
    """Levels on a log2-like scale, whose expected value is the same at any depth from `depth` up.

    The log of normalised counts is lower in shallow cells, which miss more genes. Instead, ask
    whether a gene would be seen in a random D of the cell's d molecules. With count x, the chance
    is 1 - (1 - D/d)^x, and its mean over cells, 1 - exp(-D * share), is free of d. The level is
    twice the sum of these chances for D = depth, depth/4, depth/16 and so on, so that it rises by 2
    when the gene's share rises fourfold. A zero stays zero.
    """
    from nca_core.expression.cell_loops import seen_in_subsamples

    subsamples = depth / 4.0 ** np.arange(max(int(np.log(depth) / np.log(4)), 1))
    values = seen_in_subsamples(rows.data, rows.indptr.astype(np.int64), subsamples)
    return sparse.csr_array((values, rows.indices, rows.indptr), rows.shape)
