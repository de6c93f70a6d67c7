"""From a table of expression levels to log2 ratios of genes, with a record of each step."""

import logging
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nca_core.errors import InputError, examples, unknown
from nca_core.expression import probes, screening
from nca_core.expression.design import group_means
from nca_core.expression.differential import group_ratios
from nca_core.expression.levels import loess_and_quantiles, normalised_libraries, on_known_scale
from nca_core.expression.options import Preprocessing
from nca_core.expression.scale import SEQUENCING, to_log2, why_not_ratios
from nca_core.expression.sheet import describe_columns
from nca_core.expression.steps import Steps
from nca_core.names import spreadsheet_dates

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Ratios:
    """`log_ratios` is genes x columns, and `columns` gives each column's condition and time."""

    log_ratios: pd.DataFrame
    columns: pd.DataFrame
    steps: Steps


@dataclass(frozen=True)
class Preprocessed(Ratios):
    """Also each usable sample's log2 ratios, and its log2 levels before and after normalisation."""

    replicates: pd.DataFrame
    design: pd.DataFrame
    before: pd.DataFrame
    after: pd.DataFrame


def preprocess(
    values: pd.DataFrame,
    design: pd.DataFrame,
    genes: pd.Series | None,
    options: Preprocessing,
    steps: Steps | None = None,
    metadata: pd.DataFrame | None = None,
    from_arrays: bool = False,
) -> Preprocessed:
    """Take expression levels (rows x samples) to log2 ratios against the design's controls.

    `genes` names the gene of each row id, unless the ids are genes. `metadata` is a series'.
    """
    steps = steps or Steps(len(values))
    values = _select_samples(values, design, steps)
    values, scale = on_known_scale(values, options.scale, from_arrays, steps)
    if scale in SEQUENCING:
        values, design = _screen(values, design, options, steps, sequencing=True)
        if options.collapse is None:
            values = _to_genes(values, genes, "sum", steps)
        before, after = normalised_libraries(values, design, scale, options.normalise, steps)
    else:
        if options.swapped or why_not_ratios(values.to_numpy()) is None:
            values = _turn_dye_swaps(values, design, metadata, options, steps)
        before, design = _screen(values, design, options, steps)
        after = before
    del values
    after = loess_and_quantiles(after, design, scale in SEQUENCING, options.normalise, steps)
    summed = scale in SEQUENCING and options.collapse is None
    levels = after if summed else _to_genes(after, genes, options.collapse or "highest_mean", steps)
    if not options.average:
        is_control = design["group"] == design["reference"]
        design = design.assign(group=design["group"].where(is_control, design["sample"]))
    ratios, replicates = _against_controls(levels, design, steps)
    return Preprocessed(ratios, _columns(ratios, design), steps, replicates, design, before, after)


def pass_ratios(
    values: pd.DataFrame,
    sheet: pd.DataFrame | None,
    genes: pd.Series | None,
    options: Preprocessing,
    steps: Steps | None = None,
    metadata: pd.DataFrame | None = None,
) -> Ratios:
    """Check that a table without a control holds ratios. A sheet averages its replicates."""
    steps = steps or Steps(len(values))
    values = _select_samples(values, sheet, steps)
    ratios = _log2_ratios(values, options, steps)
    ratios = _turn_dye_swaps(ratios, sheet, metadata, options, steps)
    if sheet is not None:
        ratios, sheet = _screen(ratios, sheet, options, steps)
    else:
        for name, why in screening.mostly_missing(ratios).items():
            steps.check("samples", f"The column {name} {why}, so it shows less.", ok=False)
    if genes is not None or options.collapse:
        ratios = _to_genes(ratios, genes, options.collapse or "mean", steps)
    if sheet is None:
        return Ratios(ratios, describe_columns(ratios.columns), steps)
    if not options.average:
        sheet = sheet.assign(group=sheet["sample"])
    ratios = group_means(ratios, sheet)
    steps.add("replicate means", f"{ratios.shape[1]} groups")
    return Ratios(ratios, _columns(ratios, sheet), steps)


def _select_samples(values: pd.DataFrame, sheet: pd.DataFrame | None, steps: Steps) -> pd.DataFrame:
    """Put the sheet's samples, and the rows, in an order that does not depend on the file's."""
    if sheet is None:
        return values
    unlisted = values.columns.difference(sheet["sample"])
    left_out = f"; left out: {examples(unlisted)}" if len(unlisted) else ""
    steps.add("sample sheet", f"{len(sheet)} samples, {sheet['group'].nunique()} groups{left_out}")
    rows = np.argsort(values.index.to_numpy(str), kind="stable")
    columns = values.columns.get_indexer(sheet["sample"])
    chosen = values.to_numpy(float).T[np.ix_(columns, rows)].T
    return pd.DataFrame(chosen, values.index[rows], values.columns[columns], copy=False)


def _log2_ratios(values: pd.DataFrame, options: Preprocessing, steps: Steps) -> pd.DataFrame:
    """Log2 ratios from a table that is given without a control."""
    scale = "log2" if options.scale == "auto" else options.scale
    ratios = pd.DataFrame(to_log2(values.to_numpy(), scale), values.index, values.columns)
    if not options.ratios and (reason := why_not_ratios(ratios.to_numpy(), ratios.columns)):
        raise InputError(
            f"The dataset has no `control`, but its values do not look like log ratios: {reason}. "
            "For intensities or counts, add `samples` and `control`. For fold changes that are not "
            "logged, signed or not, add `scale: linear`. For log ratios, add `ratios: true`."
        )
    steps.add("scale", f"taken as {scale} ratios, as there is no control; not normalised")
    steps.check("scale", f"The values were read as {scale} ratios, and were not normalised.")
    return ratios.rename_axis("gene")


def _turn_dye_swaps(
    ratios: pd.DataFrame,
    sheet: pd.DataFrame | None,
    metadata: pd.DataFrame | None,
    options: Preprocessing,
    steps: Steps,
) -> pd.DataFrame:
    swapped = options.swapped or []
    if absent := [name for name in swapped if name not in ratios.columns]:
        raise unknown("sample in `swapped`", absent[0], ratios.columns)
    groups = screening.channel_pairs(metadata) if sheet is None else sheet.set_index("sample").group
    if options.swapped is None and options.check_samples and groups is not None:
        swapped = screening.exchanged_dyes(ratios, groups, metadata)
    if not swapped:
        return ratios
    steps.add("dye swaps", f"signs turned in {examples(swapped, 50)}")
    text = f"The dyes are exchanged in {examples(swapped, 12)}, so their signs were turned."
    steps.check("dye swaps", text, ok=options.swapped is not None)
    return ratios * np.where(ratios.columns.isin(swapped), -1, 1)


def _screen(
    values: pd.DataFrame,
    sheet: pd.DataFrame,
    options: Preprocessing,
    steps: Steps,
    sequencing: bool = False,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The values and the sheet without the bad samples."""
    if not options.check_samples:
        if len(empty := values.columns[values.count() < min(2, len(values))]):
            raise InputError(f"These samples have no usable values: {examples(empty)}.")
        return values, sheet
    try:
        kept, faults = screening.usable_samples(values, sheet, sequencing)
    except InputError as error:
        raise InputError(
            f"{error} If all is as it should be, set `check_samples: false`."
        ) from None
    for fault in faults:
        steps.add("bad sample", fault)
        steps.check("samples", fault, ok=False)
    if not faults:
        steps.check("samples", f"None of the {len(sheet)} samples is failed, empty or a copy.")
    return (values[kept["sample"].tolist()] if faults else values), kept


def _to_genes(
    values: pd.DataFrame, genes: pd.Series | None, rule: str, steps: Steps
) -> pd.DataFrame:
    """Drop the rows that stand for no gene or several, and keep one row for each gene."""
    if rule == "none":
        return values.rename_axis("gene", copy=False)
    ids = values.index
    symbols = ids.to_series() if genes is None else probes.annotate(ids, genes)
    named = (symbols != "").to_numpy()
    single = named & np.array(["///" not in symbol for symbol in symbols.tolist()])
    steps.add("no gene", "rows without a symbol are dropped", named.sum())
    steps.add("several genes", "rows that stand for several genes are dropped", single.sum())
    if genes is None and single.all() and ids.is_unique and ids.is_monotonic_increasing:
        values = values.rename_axis("gene", copy=False)
    elif rule == "sum":
        names = symbols.where(single).to_numpy()
        values = values.groupby(names).sum(min_count=1).rename_axis("gene", copy=False)
    else:
        values = probes.collapse(values[single], symbols[single], rule)
    steps.add("probes to genes", f"one row for each gene, by the rule {rule}", len(values))
    if dates := spreadsheet_dates(gene for gene in values.index.tolist() if not gene.isalnum()):
        logger.warning("These symbols look like dates, and match no network: %s.", examples(dates))
    return values


def _against_controls(
    levels: pd.DataFrame, design: pd.DataFrame, steps: Steps
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Log2 ratios of each group to its control, and of each sample to the mean of all controls."""
    is_control = (design["group"] == design["reference"]).to_numpy()
    replicates = levels.sub(levels[design["sample"][is_control]].mean(axis=1), axis=0)
    ratios = group_ratios(replicates, design)
    if not (compared := ratios.notna().any(axis=1).to_numpy()).all():
        ratios, replicates = ratios[compared], replicates[compared]
    detail = f"{ratios.shape[1]} groups against {examples(design['reference'].unique())}"
    steps.add("log ratios", detail, len(ratios))
    return ratios, replicates


def _columns(ratios: pd.DataFrame, sheet: pd.DataFrame) -> pd.DataFrame:
    groups = sheet.drop_duplicates("group").set_index("group").loc[ratios.columns]
    return groups[["condition", "time"]].rename_axis("column").reset_index()
