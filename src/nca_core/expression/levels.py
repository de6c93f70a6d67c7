"""From values on any scale to log2 levels that can be compared between samples."""

import numpy as np
import pandas as pd

from nca_core.arrays import Bools, Floats
from nca_core.errors import InputError, examples
from nca_core.expression.covariates import TRAIT
from nca_core.expression.normalise import cyclic_loess, quantile_normalise, size_factors
from nca_core.expression.options import Normalisation
from nca_core.expression.scale import (
    LOWEST_USUAL_CT,
    SEQUENCING,
    SMALLEST_GENOME_WIDE,
    decide_scale,
    spread_of_rows,
    to_log2,
    unlogged_sequencing,
    why_not_ratios,
    zeros_are_gaps,
)
from nca_core.expression.steps import Steps
from nca_core.names import find_names

_DETECTED = {"counts": 10, "tpm": 1}
_MOST_REPLICATES = 20
_LARGEST_PANEL = 1000
_IN_WORDS = {
    "counts": "counts",
    "tpm": "TPM, FPKM or CPM",
    "linear": "intensities that are not logged",
    "ct": "Ct values",
}


def on_known_scale(
    values: pd.DataFrame, stated: str, from_arrays: bool, steps: Steps, known: str | None = None
) -> tuple[pd.DataFrame, str, pd.Index]:
    """Sequencing data as "counts" or "tpm", in which zero is a measurement; others as "log2".

    A format may make the scale `known`. Last come the rows that were left out for having no reads.
    """
    silent = values.index[:0]
    if stated not in (*SEQUENCING, "linear") and not known and zeros_are_gaps(values.to_numpy()):
        values = values.mask(values == 0)
        text = "Values of 0 lie far below all others, and were taken to mean: not measured."
        steps.check("scale", text)
    if known and stated == "auto":
        scale, reason = known, "as the file's format says"
    else:
        scale, reason = decide_scale(values, stated, from_arrays)
    words = _IN_WORDS.get(scale, f"{scale} levels")
    if not from_arrays and (unlogged := unlogged_sequencing(values, scale, stated != "auto")):
        values, kind = unlogged
        words, reason = f"{scale}(x + 1) of {_IN_WORDS[kind]}", f"given as {scale}(x + 1); {reason}"
        scale = kind
    if scale in SEQUENCING:
        steps.add("scale", f"{scale} ({reason}); log2(value + 1)")
        steps.check("scale", f"The values were read as {words} ({reason}).")
        return values, scale, silent
    logs = _like(values, to_log2(values.to_numpy(), scale))
    masked = int(np.isnan(logs.to_numpy()).sum() - np.isnan(values.to_numpy()).sum())
    note = f"; {masked} values of zero or less are masked" if masked else ""
    if np.isnan(np.fmax.reduce(logs.to_numpy(), axis=1)).any():
        logs = logs.dropna(how="all")
    steps.add("scale", f"{scale} ({reason}){note}", len(logs))
    if not from_arrays and (detected := _above_floors(logs)) is not logs:
        logs, silent = detected, logs.index.difference(detected.index)
        steps.add("low expression", "kept if well above the level of no reads", len(logs))
    text = f"The values were read as {words} ({reason}){note}."
    if high := stated == "auto" and scale == "log2" and logs.iloc[:, 0].median() > LOWEST_USUAL_CT:
        text += " If they are Ct values, every sign is wrong: set `scale: ct`."
    steps.check("scale", text, ok=not high and masked <= 0.05 * logs.size)
    return logs, "log2", silent


def _above_floors(logs: pd.DataFrame) -> pd.DataFrame:
    """Without the genes that hardly rise above no reads, if each sample has its own such floor."""
    values = logs.to_numpy()
    floors = np.fmin.reduce(values, axis=0)
    at_floor = (spread_of_rows(values) == floors).mean(axis=0)
    if len(logs) < SMALLEST_GENOME_WIDE or np.median(at_floor) < 0.01 or not np.ptp(floors) > 0.1:
        return logs
    # The median keeps a failed library from raising the bar.
    kept = np.count_nonzero(values > np.maximum(floors, np.median(floors)) + 4, axis=1) >= 2
    return logs[kept] if kept.mean() > 0.05 and why_not_ratios(values) else logs


def normalised_libraries(
    values: pd.DataFrame, design: pd.DataFrame, scale: str, options: Normalisation, steps: Steps
) -> tuple[pd.DataFrame, pd.DataFrame, pd.Index]:
    """Log2 levels of the detected genes, before and after the correction for library size.

    Last come the genes that are shown to be silent.
    """
    least = _DETECTED[scale] if options.min_level is None else options.min_level
    # Along a trait, or in a large group, a gene may well be on in a tenth of the samples alone.
    sizes = design.groupby("group").size()
    along = len(sizes) == 1 or design.columns.str.startswith(TRAIT).any()
    replicates = min(sizes.min(), max(len(design) // 10, 3 if along else _MOST_REPLICATES))
    # Counts that came as logs are a rounding error off their whole numbers.
    kept = np.count_nonzero(values.to_numpy() >= least * (1 - 1e-9), axis=1) >= replicates
    steps.add("low expression", f"kept if {least:g} or more in {replicates} samples", kept.sum())
    before = values.to_numpy().T.compress(kept, axis=1).T
    sizes = np.ones(1)
    if options.library_size and not options.reference:
        sizes = _library_sizes(before, design["group"].to_numpy(), steps)
    detail = f"median of ratios; sizes from {sizes.min():.3g} to {sizes.max():.3g}"
    steps.add("library size", detail if len(sizes) > 1 else "skipped: off in the config")
    after = before / sizes
    for table in (before, after):
        np.log2(np.add(table, 1, out=table), out=table)
    labels = (values.index[kept], values.columns)
    silent = values.index[~kept & is_silent(np.nansum(values.to_numpy(), axis=1), scale)]
    return pd.DataFrame(before, *labels), pd.DataFrame(after, *labels), silent


def _library_sizes(counts: Floats, groups: np.ndarray, steps: Steps) -> Floats:
    """In a panel of chosen genes most may rise, which then passes for a larger library.

    The genes that stay then seem to fall, and none to rise. They are taken to be the unchanged ones
    if their own counts are level, while one group's libraries all seem larger.
    """
    sizes = size_factors(counts)
    if len(counts) > _LARGEST_PANEL:
        return sizes
    by_group = pd.Series(np.log2(sizes)).groupby(groups)
    seeming = by_group.mean()
    high, low, shift = seeming.idxmax(), seeming.idxmin(), np.ptp(seeming.to_numpy())
    logs = pd.DataFrame(np.log2(counts / sizes + 1))
    change = logs.loc[:, groups == high].mean(axis=1) - logs.loc[:, groups == low].mean(axis=1)
    falling = (change < -max(shift / 2, 0.4)).to_numpy()
    if falling.sum() < max(0.04 * len(counts), 3, 4 * np.sum(change > max(shift / 2, 0.4))):
        return sizes
    error = np.sqrt((by_group.var().fillna(0) / by_group.size())[[high, low]].sum())
    are_level = shift > max(2 * error, 0.5) and abs(change[falling].median() + shift) < shift
    advice = "To be sure, name the reference genes: `normalise: {reference: [ACTB, GAPDH]}`."
    if are_level and shift > 0.8 and falling.mean() >= 0.1:
        text = (
            f"Most genes of this panel are {2**shift:.1f} times as high in {high} as in {low}, but "
            f"{falling.sum()} are about level. Those were taken to be unchanged, and set the "
            f"library sizes. {advice}"
        )
        steps.check("normalisation", text, ok=False)
        return size_factors(counts[falling])
    if are_level or falling.mean() >= 0.2:
        text = (
            f"Most genes of this panel were taken to be unchanged, so {falling.sum()} are lower in "
            f"{high} than in {low}. Those may as well be the unchanged ones. {advice}"
        )
        steps.check("normalisation", text, ok=False)
    return sizes


def to_reference(
    levels: pd.DataFrame, genes: list[str], steps: Steps, relative: bool = False
) -> pd.DataFrame:
    """Give the mean of the reference genes the same level in every sample; for ratios, 0."""
    rows = find_names(levels.index, pd.Index(genes))
    if len(absent := pd.Index(genes)[(rows < 0) | levels.iloc[rows].isna().any(axis=1)]):
        raise InputError(f"These reference genes are not measured throughout: {examples(absent)}.")
    shifts = levels.iloc[rows].mean()
    steps.add("reference genes", f"samples are levelled by {examples(genes, 20)}")
    return levels - (shifts if relative else shifts - shifts.mean())


def is_silent(totals: Floats, scale: str = "counts") -> Bools:
    """Under one in a million reads. Three more allow for chance, so shallow data shows none."""
    return totals + 3 * (scale == "counts") < totals.sum() / 1e6


def loess_and_quantiles(
    levels: pd.DataFrame,
    design: pd.DataFrame,
    sequencing: bool,
    options: Normalisation,
    steps: Steps,
) -> pd.DataFrame:
    """Both assume that most rows do not change."""
    unsuited = None
    if sequencing or options.reference:
        unsuited = "sequencing data" if sequencing else "reference genes are given"
    elif len(levels) < SMALLEST_GENOME_WIDE:
        unsuited = f"fewer than {SMALLEST_GENOME_WIDE} rows"
        shifts = levels.sub(levels.mean(axis=1), axis=0).median()
        if np.ptp(shifts) > 1 and options.loess is None and options.quantile is None:
            text = (
                f"With {unsuited}, the samples were not normalised, and most genes are "
                f"{2 ** np.ptp(shifts):.1f} times as high in {shifts.idxmax()} as in "
                f"{shifts.idxmin()}. If that is loading or depth, set `normalise: {{loess: true}}`"
                " or name genes that do not change: `normalise: {reference: [ACTB, GAPDH]}`."
            )
            steps.check("normalisation", text, ok=False)
    elif why_not_ratios(levels.to_numpy()) is None:
        unsuited = "the values are already ratios"
    for name, wanted in (("loess", options.loess), ("quantile", options.quantile)):
        if wanted is False or (wanted is None and unsuited):
            steps.add(name, f"skipped: {unsuited if wanted is None else 'off in the config'}")
        elif name == "loess":
            levels = _loess_within_times(levels, design, options.span)
            steps.add(name, f"cyclic, within each time point, span {options.span:g}")
        else:
            levels = _like(levels, quantile_normalise(levels.to_numpy()))
            steps.add(name, "across all samples")
    return levels


def _loess_within_times(levels: pd.DataFrame, design: pd.DataFrame, span: float) -> pd.DataFrame:
    values = np.array(levels, order="F")
    for columns in design.groupby(design["time"].fillna(np.inf)).indices.values():
        values[:, columns] = cyclic_loess(values[:, columns], span)
    return _like(levels, values)


def _like(frame: pd.DataFrame, values: Floats) -> pd.DataFrame:
    return pd.DataFrame(values, frame.index, frame.columns, copy=False)
