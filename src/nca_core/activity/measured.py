"""Expression as the solvers take it: checked numbers with one row a gene."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse

from nca_core.arrays import Bools, Floats
from nca_core.errors import InputError, examples
from nca_core.expression.counts import Centred, fitted_values
from nca_core.expression.levels import free_of_depth
from nca_core.expression.scale import why_not_logs, why_not_ratios
from nca_core.names import id_texts, spreadsheet_dates

Expected = Literal["ratios", "log levels", "anything"]
"""Replicates that are compared with each other may be "log levels", or ratios."""
# A handful of genes may all rise together.
_FEWEST_TO_JUDGE = 20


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
    expression: Any, layer: str | None = None, expect: Expected = "anything"
) -> Measured:
    """Take a genes x samples DataFrame, one sample's Series, or an AnnData's X or a layer."""
    if isinstance(expression, pd.Series):
        expression = expression.to_frame()
    if isinstance(expression, pd.DataFrame):
        if layer is not None:
            raise InputError("Only an AnnData has layers; this expression is a plain table.")
        values, genes, samples = _numbers(expression), expression.index, expression.columns
        names, note = expression.attrs.get("gene_names", {}), None
    elif hasattr(expression, "var_names"):
        matrix, values, note = fitted_values(expression, layer, expect == "anything")
        genes, samples, names = matrix.var.index, expression.obs_names, matrix.gene_names
    else:
        raise InputError(
            "The expression must be a DataFrame (genes x samples) or an AnnData, not a "
            f"{type(expression).__name__}."
        )
    if 0 in values.shape:
        raise InputError(f"The expression has {len(genes)} genes and {len(samples)} samples.")
    if samples.has_duplicates:
        raise InputError(
            f"Sample names repeat: {examples(samples[samples.duplicated()].unique())}."
        )
    genes = pd.Index(id_texts(genes), dtype=object)
    warnings = []
    if dates := spreadsheet_dates(gene for gene in genes.tolist() if not gene.isalnum()):
        warnings.append(f"These gene ids look like symbols turned into dates: {examples(dates)}.")
    if genes.has_duplicates:
        repeated = sorted(genes[genes.duplicated()].unique())
        warnings.append(f"The rows of repeated genes were averaged: {examples(repeated)}.")
        values, genes = _average_repeats(values, genes)
    if sparse.issparse(values):
        if not np.isfinite([values.data.min(initial=0), values.data.max(initial=0)]).all():
            raise InputError("A sparse matrix must hold only finite values; this one does not.")
        has_values = np.ones(len(genes), bool)
        if expect == "ratios" and len(samples) > 1 and values.data.min(initial=0) >= 0:
            values = Centred.of(values)
            note = note or "No value is negative."
            note += " Activities are relative to the average of these cells."
    else:
        has_values = _check_dense(values, genes, samples)
    attrs = getattr(expression, "attrs", {})
    # The reader vouches for a test's statistics, and cells are levels by their nature.
    if isinstance(expression, pd.DataFrame) and "statistic" not in attrs:
        warnings += _require(expect, values, samples)
        if expect == "log levels" and len(samples) > 1:
            levels, notes = free_of_depth(pd.DataFrame(values, copy=False))
            if notes:  # The genes without reads stay, as missing.
                values = levels.reindex(range(len(genes))).to_numpy()
                has_values, warnings = ~np.isnan(values).all(axis=1), warnings + notes
    warnings += [note] if note else []
    return Measured(values, genes, samples, has_values, warnings, names)


def as_ratios(measured: Measured, controls: Collection[Any] = ()) -> Measured:
    """Log levels less the mean of the controls or, without any, of all samples. Ratios stay."""
    values, samples = measured.values, measured.samples
    is_table = isinstance(values, np.ndarray) and len(samples) > 1
    if not (is_table and len(values) >= _FEWEST_TO_JUDGE and why_not_ratios(values, samples)):
        return measured
    table = pd.DataFrame(values, copy=False)
    baseline = table.loc[:, samples.isin(controls)].mean(axis=1).fillna(table.mean(axis=1))
    whose = "the controls" if len(controls) else "all samples"
    note = f"The values are log levels, so activities are relative to the mean of {whose}."
    ratios = values - baseline.to_numpy()[:, None]
    return replace(measured, values=ratios, warnings=[*measured.warnings, note])


def _numbers(expression: pd.DataFrame) -> Any:
    try:
        return expression.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        text = examples(expression.select_dtypes(exclude="number").columns)
        raise InputError(
            f"The expression must hold only numbers, with genes as its index. See {text}: {error}."
        ) from None


def _average_repeats(values: Any, genes: pd.Index) -> tuple[Any, pd.Index]:
    codes, distinct = pd.factorize(genes)
    if isinstance(values, np.ndarray):
        return pd.DataFrame(values).groupby(codes).mean().to_numpy(), distinct
    shares = (1 / np.bincount(codes)[codes]).astype(np.result_type(values.dtype, np.float32))
    return sparse.csc_array((shares, (codes, np.arange(len(codes))))) @ values, distinct


def _check_dense(values: Any, genes: pd.Index, samples: pd.Index) -> Bools:
    lowest, highest = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
    if np.isnan(lowest).any():
        raise InputError(f"These samples have no values: {examples(samples[np.isnan(lowest)])}.")
    if np.isinf(lowest).any() or np.isinf(highest).any():
        gene, sample = np.argwhere(np.isinf(values))[0]
        raise InputError(
            f"The expression is infinite for {genes[gene]} in {samples[sample]}, as the log of "
            "zero is. Make such values missing, or add a pseudocount before the log."
        )
    return ~np.isnan(np.fmax.reduce(values, axis=1))


def _require(expect: Expected, values: Floats, samples: pd.Index) -> list[str]:
    """Refuse values of another kind, as the workflow does."""
    if expect == "log levels" and (reason := why_not_logs(values)):
        raise InputError(
            f"The expression does not look like log2 values: {reason}. The workflow makes them "
            "from counts, intensities or Ct values. If they are log2 values, pass `ratios=True` "
            "(`--ratios`)."
        )
    if expect != "ratios" or not (reason := why_not_ratios(values, samples)):
        return []
    doubt = f"The expression does not look like log ratios: {reason}."
    if len(values) < _FEWEST_TO_JUDGE and why_not_logs(values) is None:
        return [doubt]
    raise InputError(
        f"{doubt} Levels, such as intensities or counts, need a control: give log2 replicates "
        "with their sample sheet to `fit` (`--samples`), or use the workflow, which also takes "
        "counts and fold changes. If they are log ratios, pass `ratios=True` (`--ratios`)."
    )
