"""From a table of values to the log2 levels or ratios of genes, with a record of each step."""

import numpy as np
import pandas as pd

from nca_core.arrays import has_gaps
from nca_core.errors import InputError, examples, unknown
from nca_core.expression import probes, screening
from nca_core.expression.covariates import TRAIT
from nca_core.expression.levels import (
    loess_and_quantiles,
    normalised_libraries,
    on_known_scale,
    to_reference,
)
from nca_core.expression.options import Preprocessing
from nca_core.expression.scale import SEQUENCING, require_ratios, to_log2, why_not_ratios
from nca_core.expression.sheet import ONLY_CONDITION
from nca_core.expression.steps import Steps
from nca_core.expression.study import Study


def preprocess(
    values: pd.DataFrame,
    design: pd.DataFrame,
    genes: pd.Series | None,
    options: Preprocessing,
    steps: Steps | None = None,
    metadata: pd.DataFrame | None = None,
    from_arrays: bool = False,
) -> Study:
    """Take values on any scale (rows x samples) to normalised log2 levels of genes.

    `genes` names the gene of each row id, unless the ids are genes. `metadata` is a series'.
    """
    steps, order = steps or Steps(len(values)), values.columns
    known = values.attrs.get("scale")
    values = _select_samples(values, design, steps)
    values, scale, silent = on_known_scale(values, options.scale, from_arrays, steps, known)
    relative = scale not in SEQUENCING and why_not_ratios(values.to_numpy()) is None
    if relative or options.swapped:
        values = _turn_dye_swaps(values, design, metadata, options, steps)
    values, design = _screen(values, design, options, steps, scale in SEQUENCING)
    if summed := scale in SEQUENCING and options.collapse is None:
        values = _to_genes(values, genes, "sum", steps)
    before = after = values
    if scale in SEQUENCING:
        before, after, silent = normalised_libraries(
            values, design, scale, options.normalise, steps
        )
    del values
    levels = after = loess_and_quantiles(
        after, design, scale in SEQUENCING, options.normalise, steps
    )
    if not summed:
        levels = _to_genes(after, genes, options.collapse or "highest_mean", steps)
        silent = silent if genes is None else pd.Index(probes.annotate(silent, genes))
    if options.normalise.reference:
        levels = to_reference(levels, options.normalise.reference, steps)
    silent = pd.DataFrame({"": True}, silent.unique().difference(levels.index))
    levels = _in_order(levels, order)
    return Study(levels, design, steps, options, relative, silent, stages=(before, after))


def pass_ratios(
    values: pd.DataFrame,
    sheet: pd.DataFrame | None,
    genes: pd.Series | None,
    options: Preprocessing,
    steps: Steps | None = None,
    metadata: pd.DataFrame | None = None,
) -> Study:
    """Check that values which are compared with nothing are ratios. Normalise only if asked to."""
    steps = steps or Steps(len(values))
    if sheet is not None:
        _record_samples(values, sheet, steps)
        values = _in_order(values, values.columns[values.columns.isin(sheet["sample"])])
    ratios = _log2_ratios(values, options, steps)
    ratios = _turn_dye_swaps(ratios, sheet, metadata, options, steps)
    if sheet is not None:
        ratios, sheet = _screen(ratios, sheet, options, steps)
    elif has_gaps(ratios.to_numpy()):
        for name, why in screening.mostly_missing(ratios).items():
            steps.check("samples", f"The column {name} {why}, so it shows less.", ok=False)
    if (asked := options.normalise).loess or asked.quantile:
        only = {name: bool(getattr(asked, name)) for name in ("loess", "quantile")}
        times = pd.DataFrame({"time": np.zeros(ratios.shape[1])})
        ratios = loess_and_quantiles(ratios, times, False, asked.model_copy(update=only), steps)
    if genes is not None or options.collapse:
        ratios = _to_genes(ratios, genes, options.collapse or "mean", steps)
    if asked.reference:
        ratios = to_reference(ratios, asked.reference, steps, relative=True)
    return Study(ratios, sheet, steps, options, relative=True)


def _as_genes(values: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(values.to_numpy(), values.index.rename("gene"), values.columns, copy=False)


def _in_order(values: pd.DataFrame, order: pd.Index) -> pd.DataFrame:
    if values.columns.equals(order):
        return values
    return values[order[order.isin(values.columns)]]


def _record_samples(values: pd.DataFrame, sheet: pd.DataFrame, steps: Steps) -> None:
    unlisted = values.columns.difference(sheet["sample"])
    left_out = f"; left out: {examples(unlisted)}" if len(unlisted) else ""
    groups = f" in {n} groups" if (n := sheet["group"].nunique()) > 1 else ""
    steps.add("sample sheet", f"{len(sheet)} samples{groups}{left_out}")


def _select_samples(values: pd.DataFrame, sheet: pd.DataFrame, steps: Steps) -> pd.DataFrame:
    """Put the sheet's samples, and the rows, in an order that does not depend on the file's."""
    _record_samples(values, sheet, steps)
    rows = np.argsort(values.index.to_numpy(str), kind="stable")
    columns = values.columns.get_indexer(sheet["sample"])
    chosen = values.to_numpy(float).T[np.ix_(columns, rows)].T
    return pd.DataFrame(chosen, values.index[rows], values.columns[columns], copy=False)


def _log2_ratios(values: pd.DataFrame, options: Preprocessing, steps: Steps) -> pd.DataFrame:
    """Log2 ratios from a table that is given without a control."""
    scale = "log2" if options.scale == "auto" else options.scale
    logs = values.to_numpy() if scale == "log2" else to_log2(values.to_numpy(), scale)
    # The reader vouches for a test's statistics.
    if not (options.ratios or "statistic" in values.attrs):
        for doubt in require_ratios(logs, values.columns):
            steps.check("scale", doubt, ok=False)
    asked = options.normalise
    done = "normalised as stated" if asked.loess or asked.quantile or asked.reference else None
    done = done or "not normalised"
    steps.add("scale", f"taken as {scale} ratios, as there is no control; {done}")
    steps.check("scale", f"The values were read as {scale} ratios, and were {done}.")
    return pd.DataFrame(logs, values.index.rename("gene"), values.columns, copy=False)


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
    # The samples of a cohort are no replicates, and may well oppose each other.
    is_cohort = sheet is not None and (
        sheet.columns.str.startswith(TRAIT).any() or (sheet["group"] == ONLY_CONDITION).all()
    )
    if options.swapped is None and options.check_samples and groups is not None and not is_cohort:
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
    return (values.loc[:, values.columns.isin(kept["sample"])] if faults else values), kept


def _to_genes(
    values: pd.DataFrame, genes: pd.Series | None, rule: str, steps: Steps
) -> pd.DataFrame:
    """Drop the rows that stand for no gene or several, and keep one row for each gene."""
    if rule == "none":
        return _as_genes(values)
    ids = values.index
    symbols = ids.to_series() if genes is None else probes.annotate(ids, genes)
    named = (symbols != "").to_numpy()
    single = named & np.array(["///" not in symbol for symbol in symbols.tolist()])
    steps.add("no gene", "rows without a symbol are dropped", named.sum())
    steps.add("several genes", "rows that stand for several genes are dropped", single.sum())
    if genes is None and single.all() and ids.is_unique and ids.is_monotonic_increasing:
        values = _as_genes(values)
    elif rule == "sum":
        values = probes.summed(values, symbols.where(single))
    else:
        values = probes.collapse(values[single], symbols[single], rule)
    steps.add("probes to genes", f"one row for each gene, by the rule {rule}", len(values))
    return values
