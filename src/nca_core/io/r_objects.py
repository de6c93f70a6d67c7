"""What R's classes hold: tables, matrices, and the studies of Bioconductor and Seurat.

A class is known by its slots, so that the classes derived from it are read too.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from nca_core import limits
from nca_core.errors import InputError, examples, naming, unknown
from nca_core.io.r_format import MISFITS, NA_INTEGER, RObject, read_r_objects

# What edgeR and DESeq2 add to a sample table describes their own fit, not the samples.
_COMPUTED = ["lib.size", "norm.factors", "sizeFactor", "replaceable"]


@dataclass(frozen=True, eq=False)
class Experiment:
    """Each assay makes a matrix of genes x samples, dense or sparse. The first is the default."""

    kind: str
    assays: dict[str, Callable[[], Any]]
    genes: pd.DataFrame
    samples: pd.DataFrame
    embeddings: dict[str, RObject] = field(default_factory=dict)

    def values(self, assay: str) -> Any:
        if assay not in self.assays:
            raise unknown("assay", assay, self.assays)
        values = self.assays[assay]()
        if values.shape != (len(self.genes), len(self.samples)):
            raise ValueError
        return values


@contextmanager
def r_object(
    path: str | Path, name: str | None, wanted: str, *tests: Callable[[RObject], bool]
) -> Iterator[RObject]:
    """The object called `name`, or the only one that passes the first test that any passes.

    Errors within the block name the file.
    """
    objects = read_r_objects(path)
    with naming(path):
        try:
            # A plain list of objects is as good as an .rda file of them.
            if len(objects) == 1 and not any(test(*objects.values()) for test in tests):
                (only,) = objects.values()
                objects = objects if only.classes or not only.members else only.members
            if name is not None and name not in objects:
                raise unknown("object", name, filter(None, objects))
            named = objects if name is None else {name: objects[name]}
            passing = ([key for key, it in named.items() if test(it)] for test in tests)
            found = next(filter(None, passing), [])
            if len(found) != 1:
                held = examples(f"{key} ({kind_of(it)})".strip() for key, it in named.items())
                raise InputError(
                    f"it must hold one {wanted}, but holds {held or 'nothing'}. In R, save the "
                    "one that you mean with saveRDS(x, file)."
                )
            yield objects[found[0]]
        except InputError:
            raise
        except (*MISFITS, RecursionError):
            raise InputError("the parts of its R object do not fit together.") from None


def kind_of(it: RObject) -> str:
    plain = "list" if isinstance(it.value, list) else "vector"
    return str(it.classes[0]) if it.classes else "matrix" if it["dim"].tolist() else plain


def is_table(it: RObject) -> bool:
    return "data.frame" in it.classes or {"listData", "nrows"} <= it.attributes.keys()


def is_matrix(it: RObject) -> bool:
    if "Dim" in it.attributes:
        return kind_of(it) in ("dgCMatrix", "dgRMatrix", "dgTMatrix", "dgeMatrix")
    return len(it["dim"].tolist()) == 2 and isinstance(it.value, np.ndarray)


def is_study(it: RObject) -> bool:
    listed = not is_table(it) and any(
        is_matrix(it.members.get(key, RObject())) for key in ("counts", "E")
    )
    return listed or bool(it.attributes.keys() & {"assays", "assayData"})


def table(it: RObject) -> pd.DataFrame:
    """A data frame, tibble or DataFrame, less the columns that are lists or tables themselves."""
    if "listData" in it.attributes:
        it, names, (length,) = it["listData"], it["rownames"].tolist(), it["nrows"].tolist()
    else:
        names = it["row.names"].tolist()
        # Automatic row names are stored as NA and their number.
        length = abs(names.pop()) if names[:1] == [NA_INTEGER] else len(names)
        names = [] if names[:1] == [NA_INTEGER] else names
    limits.LINES.check(length, "Its table")
    if names and not isinstance(names[0], str) and names == list(range(1, length + 1)):
        names = []
    columns = [
        (str(name or at + 1), values)
        for at, (name, column) in enumerate(zip(it["names"].tolist(), it.value or [], strict=True))
        if (values := _column(column, length)) is not None
    ]
    found = pd.DataFrame(dict(enumerate(values for _, values in columns)), pd.RangeIndex(length))
    found.columns = pd.Index([name for name, _ in columns])
    if names:
        found.index = _index(names)
    return found


def _column(it: RObject, length: int) -> Any:
    if "lengths" in it.attributes:  # Bioconductor's runs of equal values.
        runs = it["lengths"].value
        return _column(it["values"], len(runs)).repeat(runs) if runs.sum() == length else None
    values = it.value
    if not isinstance(values, np.ndarray) or len(values) != length:
        return None
    if "levels" in it.attributes:
        codes, levels = pd.factorize(np.array(it["levels"].tolist(), object))
        places = np.where(values == NA_INTEGER, 0, values)
        return pd.Categorical.from_codes(np.r_[-1, codes][places], levels, "ordered" in it.classes)
    if "integer64" in it.classes:
        return pd.arrays.IntegerArray(values.view("i8"), values.view("i8") == -(2**63))
    if unit := {"Date": "D", "IDate": "D", "POSIXct": "s"}.get(kind_of(it)):
        return pd.to_datetime(_floats(values), unit=unit, errors="coerce").array
    if it.logical:
        return pd.arrays.BooleanArray(values != 0, values == NA_INTEGER)
    if values.dtype == np.int32:
        return pd.arrays.IntegerArray(values.astype(np.int64), values == NA_INTEGER)
    return _floats(values) if values.dtype.kind == "f" else values


def _floats(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind == "i":
        return np.where(values == NA_INTEGER, np.nan, values)
    values[np.isnan(values)] = np.nan  # R's NA is a NaN that makes arithmetic warn.
    return values


def _index(names: list[Any]) -> pd.Index:
    return pd.Index(["" if name is None else str(name).strip() for name in names])


def _require_matrix(it: RObject) -> None:
    if not is_matrix(it):
        raise InputError(
            f"its values are a {kind_of(it)}, not a matrix in the file itself. In R, replace them "
            'with as(values, "dgCMatrix"), and save the object again.'
        )
    if not _has_numbers(it):
        raise InputError("its matrix holds no numbers. In R, look at mode(x).")


def _has_numbers(it: RObject) -> bool:
    return is_matrix(it) and not it.logical and (it.value is None or it.value.dtype.kind in "if")


def matrix(it: RObject) -> Any:
    """An array, or a sparse one that shares R's own layout."""
    _require_matrix(it)
    shape, values = _shape(it), it["x"].value if "Dim" in it.attributes else it.value
    if values.dtype.kind not in "if":
        raise ValueError
    if "p" not in it.attributes and "i" not in it.attributes:
        return _floats(values).reshape(shape, order="F")
    if "p" not in it.attributes:
        return sparse.coo_array((values, (it["i"].value, it["j"].value)), shape)
    layout, places = (sparse.csc_array, "i") if "i" in it.attributes else (sparse.csr_array, "j")
    found = layout((values, it[places].value, it["p"].value), shape)
    found.check_format()
    return found


def _shape(it: RObject) -> tuple[int, ...]:
    return tuple(it["Dim"].tolist() or it["dim"].tolist())


def _names(it: RObject, axis: int) -> list[Any]:
    names = it["Dimnames"].value or it["dimnames"].value
    return names[axis].tolist() if names else []


def experiment(it: RObject) -> Experiment:
    """A matrix, or an object that `is_study`."""
    if "meta.data" in it.attributes:
        return _seurat(it)
    none, embeddings, gene_ids = RObject(), {}, []
    if "assayData" in it.attributes:
        assays = it["assayData"].members
        genes, samples = it["featureData"]["data"], it["phenoData"]["data"]
    elif "assays" in it.attributes:
        # Before Bioconductor 3.10, an environment stood around the assays.
        held = it["assays"][".xData"].members.get(".->data", it["assays"]["data"])
        assays, samples, ranges = held["listData"].members, it["colData"], it["rowRanges"]
        genes = ranges["elementMetadata"] if ranges.classes else it["elementMetadata"]
        places = (it, ranges["ranges"], ranges["partitioning"])
        gene_ids = next(filter(None, (place["NAMES"].tolist() for place in places)), [])
        reduced = it["int_colData"]["listData"].members.get("reducedDims", none)
        embeddings = reduced["listData"].members
    elif is_matrix(it):
        assays, genes, samples = {"X": it}, none, none
    else:  # edgeR's DGEList, limma's EList, and what tximport returns.
        parts = it.members
        assays = {key: parts[key] for key in ("counts", "E", "abundance") if key in parts}
        genes, samples = parts.get("genes", none), parts.get("samples", parts.get("targets", none))
    if not assays:
        raise InputError(f"its {kind_of(it)} holds no values.")
    order = sorted(assays, key=lambda key: key not in ("counts", "exprs"))
    first = assays[order[0]]
    _require_matrix(first)
    order = [key for key in order if _has_numbers(assays[key])]
    return Experiment(
        kind_of(it),
        {key: partial(matrix, assays[key]) for key in order},
        _side(genes, gene_ids or _names(first, 0), _shape(first)[0], "genes"),
        _side(samples, _names(first, 1), _shape(first)[1], "samples").drop(
            columns=_COMPUTED, errors="ignore"
        ),
        embeddings,
    )


def _side(described: RObject, names: list[Any], length: int, what: str) -> pd.DataFrame:
    """The table of genes or samples. R pairs it with the matrix by position."""
    limits.LINES.check(length, "Its matrix")
    found = table(described) if is_table(described) else pd.DataFrame(index=range(length))
    if len(found) != length:
        raise InputError(f"its matrix has {length} {what}, but their table has {len(found)}.")
    # A SummarizedExperiment renames its samples in colData alone.
    if names and not (what == "samples" and described["rownames"].tolist()):
        found.index = _index(names)
    return found


def _seurat(it: RObject) -> Experiment:
    """The RNA, even where the active assay is an integrated one or holds antibodies."""
    assays, cells = it["assays"].members, table(it["meta.data"])
    usual = [key for key in ("RNA", "Spatial", "originalexp") if key in assays]
    name = (usual or it["active.assay"].tolist())[0]
    assay, makers = assays[name], {}
    identities = pd.Series(
        _column(it["active.ident"], len(cells)), it["active.ident"]["names"].value
    )
    if "ident" not in cells and identities.nunique() > 1:
        cells["ident"] = identities
    if "layers" in assay.attributes:
        genes = _index(_names(assay["features"], 0))
        own_cells = _index(_names(assay["cells"], 0))
        for layer in ("counts", "data"):
            if parts := [key for key in assay["layers"].members if key.split(".")[0] == layer]:
                makers[layer] = partial(_joined, assay, [layer] if layer in parts else parts)
                break
    else:
        filled = {key: assay[key] for key in ("counts", "data") if all(_shape(assay[key]) or [0])}
        for layer, values in list(filled.items())[:1]:
            genes, own_cells = _index(_names(values, 0)), _index(_names(values, 1))
            makers[layer] = partial(matrix, values)
    if not makers:
        raise InputError(f"the assay {name} of its Seurat object has neither counts nor data.")
    embeddings = {key: part["cell.embeddings"] for key, part in it["reductions"].members.items()}
    kind = f"Seurat object's assay {name}"
    return Experiment(kind, makers, pd.DataFrame(index=genes), cells.loc[own_cells], embeddings)  # type: ignore[arg-type]


def _joined(assay: RObject, layers: list[str]) -> sparse.csc_array:
    """Seurat 5 may split a layer by sample, and marks the genes and the cells of each part."""

    def marked(marks: RObject, layer: str) -> np.ndarray:
        return np.flatnonzero(
            marks.value.reshape(_shape(marks)[::-1])[_names(marks, 1).index(layer)]
        )

    parts, cells, n_genes = [], [], _shape(assay["features"])[0]
    for layer in layers:
        part = sparse.csc_array(matrix(assay["layers"].members[layer]))
        part.indices[:] = marked(assay["features"], layer)[part.indices]
        parts.append(
            sparse.csc_array((part.data, part.indices, part.indptr), (n_genes, part.shape[1]))
        )
        cells.append(marked(assay["cells"], layer))
    order = np.concatenate(cells)
    if not np.array_equal(np.sort(order), np.arange(_shape(assay["cells"])[0])):
        raise InputError(
            f"its layers {examples(layers)} do not hold each cell once. Run JoinLayers()."
        )
    whole = parts[0] if len(parts) == 1 else sparse.hstack(parts, "csc")
    return whole if (np.diff(order) > 0).all() else whole[:, np.argsort(order)]
