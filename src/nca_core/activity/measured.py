"""Expression as the solvers take it: checked numbers with one row a gene."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import filterfalse
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse

from nca_core.arrays import Bools, has_gaps
from nca_core.errors import InputError, examples
from nca_core.expression.counts import Centred, fitted_values
from nca_core.expression.scale import require_ratios, why_not_ratios
from nca_core.expression.source import checked_table
from nca_core.names import id_texts, spreadsheet_dates

_RELATIVE = "Activities are relative to the average of these cells or samples."


@dataclass(frozen=True, eq=False)
class Measured:
    values: Any
    """Genes x samples: a float64 array with NaN for missing values, a sparse matrix or Centred."""
    genes: pd.Index
    samples: pd.Index
    has_values: Bools
    warnings: list[str]
    gene_names: Mapping[str, str] = field(default_factory=dict)
    """The names that stood beside the ids in the file, if any did."""


def as_measured(
    expression: Any,
    layer: str | None = None,
    expect: Literal["ratios", "log levels", "anything"] = "anything",
) -> Measured:
    """Take a genes x samples DataFrame, one sample's Series, or an AnnData's X or a layer."""
    if not hasattr(expression, "var_names"):
        if layer is not None:
            raise InputError("Only an AnnData has layers; this expression is a plain table.")
        table = checked_table(expression)
        measured = of_table(table, table.attrs.get("gene_names", {}))
        # The reader vouches for a test's statistics.
        if expect == "ratios" and "statistic" not in table.attrs:
            measured.warnings.extend(require_ratios(measured.values, measured.samples))
        return measured
    matrix, values, note = fitted_values(expression, layer, expect == "anything")
    genes, samples = matrix.var.index, expression.obs_names
    if not sparse.issparse(values):
        measured = of_table(checked_table(pd.DataFrame(values, genes, samples)), matrix.gene_names)
        if expect == "ratios" and (centred := _centred(measured)) is not measured:
            measured, note = centred, f"{note or 'The values are log levels.'} {_RELATIVE}"
        return replace(measured, warnings=[*measured.warnings, *filter(None, [note])])
    if samples.has_duplicates:
        raise InputError(f"Sample names repeat: {examples(samples[samples.duplicated()])}.")
    if not np.isfinite([values.data.min(initial=0), values.data.max(initial=0)]).all():
        raise InputError("A sparse matrix must hold only finite values; this one does not.")
    values, genes, warnings = _one_row_each(values, pd.Index(id_texts(genes), dtype=object))
    if expect == "ratios" and len(samples) > 1 and values.data.min(initial=0) >= 0:
        values, note = Centred.of(values), note or "No value is negative."
        note += f" {_RELATIVE}"
    warnings += [note] if note else []
    return Measured(values, genes, samples, np.ones(len(genes), bool), warnings, matrix.gene_names)


def of_table(table: pd.DataFrame, gene_names: Mapping[str, str]) -> Measured:
    """From a table that has been checked, as a study's are."""
    values, genes, warnings = _one_row_each(table.to_numpy(), table.index)
    has_values = np.ones(len(genes), bool)
    if has_gaps(values):
        seen = ~np.isnan(values)
        if len(empty := table.columns[~seen.any(axis=0)]):
            raise InputError(f"These samples have no values: {examples(empty)}.")
        has_values = seen.any(axis=1)
    return Measured(values, genes, table.columns, has_values, warnings, gene_names)


def _centred(measured: Measured) -> Measured:
    """Log levels less their mean. What is still no ratio then, such as intensities, is refused."""
    centred = as_ratios(measured)
    require_ratios(centred.values, ())
    return centred


def as_ratios(measured: Measured) -> Measured:
    """Log levels less the mean of all samples. Ratios stay."""
    values = measured.values
    if not (isinstance(values, np.ndarray) and values.shape[1] > 1 and why_not_ratios(values)):
        return measured
    return replace(measured, values=values - pd.DataFrame(values).mean(axis=1).to_numpy()[:, None])


def _one_row_each(values: Any, genes: pd.Index) -> tuple[Any, pd.Index, list[str]]:
    warnings = []
    unusual: Iterable[str] = filterfalse(str.isalnum, genes.tolist())
    if dates := spreadsheet_dates(unusual):
        warnings.append(f"These gene ids look like symbols turned into dates: {examples(dates)}.")
    if genes.has_duplicates:
        repeated = sorted(genes[genes.duplicated()].unique())
        warnings.append(f"The rows of repeated genes were averaged: {examples(repeated)}.")
        values, genes = _average_repeats(values, genes)
    return values, genes.rename(None), warnings


def _average_repeats(values: Any, genes: pd.Index) -> tuple[Any, pd.Index]:
    codes, distinct = pd.factorize(genes)
    if isinstance(values, np.ndarray):
        return pd.DataFrame(values).groupby(codes).mean().to_numpy(), distinct
    shares = (1 / np.bincount(codes)[codes]).astype(np.result_type(values.dtype, np.float32))
    return sparse.csc_array((shares, (codes, np.arange(len(codes))))) @ values, distinct
