"""Tables, expression and single cells from R's .rds and .rda files, without R."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from nca_core import limits
from nca_core.errors import InputError, unknown
from nca_core.io import r_objects
from nca_core.io.cell_files import is_r_file
from nca_core.io.h5ad import Cells, Matrix, cells_of
from nca_core.io.headers import parse_headers
from nca_core.io.listed import Listed
from nca_core.io.matrix import tidy
from nca_core.io.measurements import GeneNames
from nca_core.io.r_format import RObject
from nca_core.io.r_objects import Experiment, is_matrix, is_study, is_table, kind_of, r_object
from nca_core.io.tables import parse_expression

__all__ = ["OwnSamples", "is_r_file", "read_r_cells", "read_r_expression", "read_r_table"]


@dataclass(frozen=True, eq=False)
class OwnSamples:
    """An object's sample table in `attrs`, which pandas would copy and compare at every step."""

    table: pd.DataFrame

    def __deepcopy__(self, memo: Any) -> Self:
        return self


def read_r_table(path: str | Path, name: str | None = None) -> pd.DataFrame:
    """A data frame, tibble or DataFrame, or else the sample table of a study's object.

    Row names are the index, and factors are categorical. `name` picks one of several objects.
    """
    with r_object(path, name, "data frame", is_table, is_study) as found:
        return r_objects.table(found) if is_table(found) else r_objects.experiment(found).samples


def read_r_expression(
    path: str | Path,
    name: str | None = None,
    assay: str | None = None,
    id_column: str | None = None,
    statistic: str | None = None,
    samples: Any = False,
) -> pd.DataFrame:
    """Genes x samples from a study's object, a matrix or a data frame.

    A data frame, DESeq2's results included, is read as `read_expression` reads the same table in
    text. Of several assays, the default is "counts", or else the first. `attrs` has `notes` and,
    where the object tells them, `gene_names`, `scale` and `samples` (an `OwnSamples`).
    """
    wanted = "matrix, data frame or study (such as a SummarizedExperiment)"
    with r_object(path, name, wanted, is_study, is_matrix, _is_results) as found:
        if found.attributes.keys() & {"meta.data", "int_colData"}:
            raise InputError(
                f"it holds single cells (a {kind_of(found)}), which are no table of samples. They "
                "are read from a file of their own: in R, use saveRDS(x, file)."
            )
        if assay is not None and not is_study(found):
            raise InputError(f"it holds a {kind_of(found)}, which has no assays.")
        if is_study(found) or is_matrix(found):
            values, attrs = _assay(r_objects.experiment(found), assay, id_column)
            as_text = is_matrix(found) and _has_other_columns(values, samples)
            if statistic is not None and not as_text:
                raise InputError(f"it is no table of test results, so it has no {statistic!r}.")
        else:
            as_text = True
            values = r_objects.table(found if is_table(found) else found.members["table"])
    if as_text:
        limits.MATRIX_CELLS.check(values.size, path)
        text = values.to_csv(sep="\t", index=not isinstance(values.index, pd.RangeIndex))
        return parse_expression(text.encode(), path, None, id_column, statistic, samples)
    values = tidy(values, str(path))
    values.attrs = attrs
    return values


def _has_other_columns(values: pd.DataFrame, samples: Any) -> bool:
    """Whether a matrix's columns may be statistics or genes, which the reader of text decides."""
    columns = list(values.columns)
    if isinstance(samples, pd.DataFrame) and not Listed(samples).among(columns):
        return len(values) <= max(len(columns), 2 * len(samples))
    return any(header.kind for header in parse_headers(columns))


def _is_results(it: RObject) -> bool:
    """edgeR keeps its table of results in a list."""
    return is_table(it) or is_table(it.members.get("table", RObject()))


def _assay(
    study: Experiment, assay: str | None, id_column: str | None
) -> tuple[pd.DataFrame, dict[str, Any]]:
    genes, samples = _with_ids(study, id_column), _numbered(study.samples)
    limits.MATRIX_CELLS.check(len(genes) * len(samples), "Its matrix")
    assay = assay or next(iter(study.assays))
    values = study.values(assay)
    values = values.toarray() if sparse.issparse(values) else values
    if not values.size:
        raise InputError(f"its {study.kind} is empty.")
    attrs: dict[str, Any] = {"notes": [_note(study, assay)]}
    if names := Matrix(assay, None, genes, 0).gene_names:
        attrs["gene_names"] = GeneNames(names)
    if study.kind in ("DESeqDataSet", "DGEList") and assay == "counts":
        attrs["scale"] = "counts"
    if (
        study.kind in ("DGEList", "EList")
        and "group" in samples
        and samples["group"].nunique() == 1
    ):
        samples = samples.drop(columns="group")  # edgeR's stand-in for no groups.
    if len(samples.columns):
        attrs["samples"] = OwnSamples(samples)
    return pd.DataFrame(values, genes.index.rename("id"), samples.index, copy=False), attrs


def read_r_cells(path: str | Path) -> Cells:
    """The cells of a SingleCellExperiment, a Seurat object or a matrix of genes x cells."""
    wanted = "Seurat object, SingleCellExperiment or matrix"
    with r_object(path, None, wanted, is_study, is_matrix) as found:
        study = r_objects.experiment(found)
        first = next(iter(study.assays))
        layers = {key: study.values(key).T for key in study.assays}
        embeddings = {
            f"X_{key.lower()}": values
            for key, it in study.embeddings.items()
            if is_matrix(it) and len(values := r_objects.matrix(it)) == len(study.samples)
        }
        obs, var = _numbered(study.samples), _with_ids(study, None)
        return cells_of(obs, var, layers[first], None, layers, embeddings, [_note(study, first)])


def _note(study: Experiment, assay: str) -> str:
    if assay == "X":
        return f"The file holds an R {study.kind}."
    others = ", ".join(key for key in study.assays if key != assay)
    also = f", which also has {others}" if others else ""
    return f"The values are {assay!r} of the file's {study.kind}{also}."


def _numbered(table: pd.DataFrame) -> pd.DataFrame:
    if isinstance(table.index, pd.RangeIndex):
        return table.set_axis(np.arange(1, len(table) + 1).astype(str).tolist())
    return table


def _with_ids(study: Experiment, id_column: str | None) -> pd.DataFrame:
    genes = study.genes
    if id_column is not None:
        if id_column not in genes:
            raise unknown("column of genes", id_column, genes.columns)
        return genes.set_axis(genes[id_column].astype("string").fillna("").tolist())
    # Numbers in place of names would pass for Entrez ids.
    if isinstance(genes.index, pd.RangeIndex) or genes.index.equals(
        _numbered(genes.reset_index(drop=True)).index
    ):
        raise InputError(
            f"its {study.kind} does not name its genes. In R, set rownames(x) and save it again."
        )
    return genes
