"""From a table of expression levels to log2 ratios of genes, with a record of each step."""

import logging
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nca_core.config.datasets import Dataset, Normalisation
from nca_core.errors import InputError, examples
from nca_core.expression import probes
from nca_core.expression.design import comparisons, group_means
from nca_core.expression.normalise import cyclic_loess, quantile_normalise, size_factors
from nca_core.expression.scale import (
    SEQUENCING,
    decide_scale,
    has_many_zeros,
    to_log2,
    why_not_ratios,
)
from nca_core.expression.sheet import describe_columns
from nca_core.expression.steps import Steps
from nca_core.names import spreadsheet_dates

logger = logging.getLogger(__name__)

# Loess and quantile normalisation assume that most rows do not change, which a panel of chosen
# genes does not promise.
_SMALLEST_GENOME_WIDE = 500
_DETECTED = {"counts": 10, "tpm": 1}


@dataclass(frozen=True)
class Ratios:
    """`log_ratios` is genes x columns, and `columns` gives each column's condition and time."""

    log_ratios: pd.DataFrame
    columns: pd.DataFrame
    steps: Steps


@dataclass(frozen=True)
class Preprocessed(Ratios):
    """Also each sample's log2 ratios, and its log2 levels before and after normalisation."""

    replicates: pd.DataFrame
    design: pd.DataFrame
    before: pd.DataFrame
    after: pd.DataFrame


def preprocess(
    values: pd.DataFrame, design: pd.DataFrame, annotation: pd.Series | None, settings: Dataset
) -> Preprocessed:
    """Take expression levels (rows x samples) to log2 ratios against the design's controls."""
    steps = Steps(len(values))
    values = _select_samples(values, design, steps)
    # A table may need an annotation for its Ensembl ids. Zeros then show that it may be sequencing.
    from_arrays = annotation is not None and not (settings.table and (values == 0).any(axis=None))
    before, after = _log2_levels(values, design, settings, from_arrays, steps)
    genes = _to_genes(after, annotation, settings.collapse or "highest_mean", steps)
    if not settings.average:
        is_control = design["group"] == design["reference"]
        design = design.assign(group=design["group"].where(is_control, design["sample"]))
    ratios, replicates = _against_controls(genes, design, steps)
    return Preprocessed(ratios, _columns(ratios, design), steps, replicates, design, before, after)


def pass_ratios(
    values: pd.DataFrame,
    sheet: pd.DataFrame | None,
    annotation: pd.Series | None,
    settings: Dataset,
) -> Ratios:
    """Check that a table without a control holds ratios. A sheet averages its replicates."""
    steps = Steps(len(values))
    values = _select_samples(values, sheet, steps)
    ratios = _log2_ratios(values, settings.scale, settings.ratios, steps)
    if annotation is not None or settings.collapse:
        ratios = _to_genes(ratios, annotation, settings.collapse or "mean", steps)
    if sheet is None:
        return Ratios(ratios, describe_columns(ratios.columns), steps)
    if not settings.average:
        sheet = sheet.assign(group=sheet["sample"])
    ratios = group_means(ratios, sheet)
    steps.add("replicate means", f"{ratios.shape[1]} groups")
    return Ratios(ratios, _columns(ratios, sheet), steps)


def _select_samples(values: pd.DataFrame, sheet: pd.DataFrame | None, steps: Steps) -> pd.DataFrame:
    """Put the sheet's samples, and the rows, in an order that does not depend on the file's."""
    steps.add("read", f"{values.shape[1]} samples")
    if sheet is None:
        return values
    unlisted = values.columns.difference(sheet["sample"])
    left_out = f"; left out: {examples(unlisted)}" if len(unlisted) else ""
    steps.add("sample sheet", f"{len(sheet)} samples, {sheet['group'].nunique()} groups{left_out}")
    return values[sheet["sample"].tolist()].sort_index(kind="stable")


def _log2_levels(
    values: pd.DataFrame,
    design: pd.DataFrame,
    dataset: Dataset,
    from_arrays: bool,
    steps: Steps,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Log2 expression levels, before and after normalisation."""
    settings = dataset.normalise
    scale, reason = decide_scale(values.to_numpy(), dataset.scale, from_arrays)
    if scale in SEQUENCING:
        steps.add("scale", f"{scale} ({reason}); log2(value + 1)")
        before, after = _sequencing_levels(values, design, scale, settings, steps)
    else:
        before = _like(values, to_log2(values.to_numpy(), scale))
        masked = values.count().sum() - before.count().sum()
        note = f"; {masked} values of zero or less are masked" if masked else ""
        before = after = before.dropna(how="all")
        steps.add("scale", f"{scale} ({reason}){note}", len(before))
    if len(empty := after.columns[after.count() < min(2, len(after))]):
        raise InputError(f"These samples have no usable values: {examples(empty)}.")

    unsuited = _why_not_normalise(after, scale)
    for name, wanted in (("loess", settings.loess), ("quantile", settings.quantile)):
        if wanted is False or (wanted is None and unsuited):
            steps.add(name, f"skipped: {unsuited if wanted is None else 'off in the config'}")
        elif name == "loess":
            after = _loess_within_times(after, design, settings.span)
            steps.add(name, f"cyclic, within each time point, span {settings.span:g}")
        else:
            after = _like(after, quantile_normalise(after.to_numpy()))
            steps.add(name, "across all samples")
    return before, after


def _to_genes(
    values: pd.DataFrame, annotation: pd.Series | None, rule: str, steps: Steps
) -> pd.DataFrame:
    """Drop the rows that stand for no gene or several, and keep one row for each gene."""
    if rule == "none":
        return values.rename_axis("gene")
    ids = values.index
    symbols = ids.to_series() if annotation is None else probes.annotate(ids, annotation)
    named = (symbols != "").to_numpy()
    single = named & ~symbols.str.contains("///", regex=False).to_numpy(bool)
    steps.add("no gene", "rows without a symbol are dropped", named.sum())
    steps.add("several genes", "rows that stand for several genes are dropped", single.sum())
    genes = probes.collapse(values[single], symbols[single], rule)
    steps.add("probes to genes", f"one row for each gene, by the rule {rule}", len(genes))
    if dates := spreadsheet_dates(genes.index):
        logger.warning("These symbols look like dates, and match no network: %s.", examples(dates))
    return genes


def _against_controls(
    levels: pd.DataFrame, design: pd.DataFrame, steps: Steps
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Log2 ratios to the mean of the control: of each compared group, and of each sample."""
    controls = group_means(levels, design[design["group"] == design["reference"]])
    replicates = levels - controls[design["reference"]].to_numpy()
    ratios = group_means(replicates, design)[comparisons(design).index].dropna(how="all")
    detail = f"{ratios.shape[1]} groups against {examples(controls.columns)}"
    steps.add("log ratios", detail, len(ratios))
    return ratios, replicates.loc[ratios.index]


def _log2_ratios(values: pd.DataFrame, scale: str, declared: bool, steps: Steps) -> pd.DataFrame:
    """Log2 ratios from a table that is given without a control."""
    scale = "log2" if scale == "auto" else scale
    ratios = _like(values, to_log2(values.to_numpy(), scale))
    if not declared and (reason := why_not_ratios(ratios.to_numpy())):
        raise InputError(
            f"The dataset has no `control`, but its values do not look like log ratios: {reason}. "
            "For intensities or counts, add `samples` and `control`. If they are ratios, add "
            "`ratios: true`, and `scale: linear` if they are not logged."
        )
    steps.add("scale", f"taken as {scale} ratios, as there is no control; not normalised")
    return ratios.rename_axis("gene")


def _columns(ratios: pd.DataFrame, sheet: pd.DataFrame) -> pd.DataFrame:
    groups = sheet.drop_duplicates("group").set_index("group").loc[ratios.columns]
    return groups[["condition", "time"]].rename_axis("column").reset_index()


def _like(frame: pd.DataFrame, values: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(values, frame.index, frame.columns, copy=False)


def _sequencing_levels(
    values: pd.DataFrame, design: pd.DataFrame, scale: str, settings: Normalisation, steps: Steps
) -> tuple[pd.DataFrame, pd.DataFrame]:
    least = _DETECTED[scale] if settings.min_level is None else settings.min_level
    replicates = design.groupby(["condition", "time"], dropna=False).size().min()
    values = values[(values >= least).sum(axis=1) >= replicates]
    steps.add("low expression", f"kept if {least:g} or more in {replicates} samples", len(values))
    sizes = size_factors(values.to_numpy()) if settings.library_size else np.ones(1)
    detail = f"median of ratios; sizes from {sizes.min():.3g} to {sizes.max():.3g}"
    steps.add("library size", detail if settings.library_size else "skipped: off in the config")
    return np.log2(values + 1), np.log2(values / sizes + 1)


def _why_not_normalise(levels: pd.DataFrame, scale: str) -> str | None:
    if scale in SEQUENCING or has_many_zeros(levels.to_numpy()):
        return "sequencing data"
    if len(levels) < _SMALLEST_GENOME_WIDE:
        return f"fewer than {_SMALLEST_GENOME_WIDE} rows"
    # A spread of rows shows it as well as all of them do.
    if why_not_ratios(levels.to_numpy()[:: len(levels) // _SMALLEST_GENOME_WIDE]) is None:
        return "the values are already ratios"
    return None


def _loess_within_times(levels: pd.DataFrame, design: pd.DataFrame, span: float) -> pd.DataFrame:
    values = np.array(levels, order="F")
    for columns in design.groupby(design["time"].fillna(np.inf)).indices.values():
        values[:, columns] = cyclic_loess(values[:, columns], span)
    return _like(levels, values)
