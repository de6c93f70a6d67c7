"""What scale a table's values are on, and their conversion to log2.

Where the values fit two scales that would give different results, the answer is a question.
"""

import logging
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from nca_core.arrays import Floats
from nca_core.errors import InputError, examples

logger = logging.getLogger(__name__)

# A PCR cycle doubles the product, so one cycle fewer means twice the transcript.
LOG2_PER_UNIT = {"log2": 1.0, "log10": float(np.log2(10)), "ln": float(np.log2(np.e)), "ct": -1.0}
SEQUENCING = ("counts", "tpm")
# With fewer rows a table may be a panel of chosen genes, most of which change.
SMALLEST_GENOME_WIDE = 500
# Log2 levels of transcripts have a lower median.
LOWEST_USUAL_CT = 14
_LARGEST_LOG, _RARE = 50, 1e-3
_VALUES_TO_JUDGE_BY, _FEWEST_TO_JUDGE = 500_000, 20
_CYCLES = re.compile(r"(?<![a-z])(?:(?:d|dd|delta)C[tq]|(?-i:C[tq]))(?![a-z])", re.IGNORECASE)


def decide_scale(table: pd.DataFrame, stated: str, from_arrays: bool = False) -> tuple[str, str]:
    """The scale of expression levels, and the reason for it. A stated scale always stands."""
    values = spread_of_rows(table.to_numpy())
    seen = _observed(values)
    if stated != "auto":
        if stated in SEQUENCING and table.min(axis=None) < 0:
            raise InputError(f"`scale` is {stated}, but some values are negative.")
        if _too_large_for_logs(seen) == (stated in LOG2_PER_UNIT) and stated != "linear":
            logger.warning("`scale: %s` is unusual for values %s.", stated, _extent(seen))
        return stated, "as stated"
    if doubt := _doubt(values, seen, table.columns):
        raise InputError(
            f"The values run {_extent(seen)}, {doubt}. Set `scale` to one of log2, log10, ln, "
            "linear, counts, tpm and ct."
        )
    if not _are_unlogged(seen):
        return "log2", f"values run {_extent(seen)}"
    if not from_arrays and table.min(axis=None) >= 0 and (mark := _mark_of_sequencing(table, seen)):
        return _counts_or_tpm(table, seen), mark
    return "linear", f"values run {_extent(seen)}"


def unlogged_sequencing(
    table: pd.DataFrame, scale: str, stated: bool
) -> tuple[pd.DataFrame, str] | None:
    """If these logs are log(x + c) of counts or TPM, x and which of the two it is.

    Whole numbers or totals of a million prove it. Many zeros only suggest it, as intensities may
    be floored at 0 too, and so do not overrule a `stated` scale.
    """
    if scale not in LOG2_PER_UNIT or scale == "ct":
        return None
    values = spread_of_rows(table.to_numpy()) * LOG2_PER_UNIT[scale]
    floor = (seen := _observed(values)).min()
    piled_up = 0.01 < np.mean(seen == floor) < 1
    added = 2**floor if piled_up else 1.0
    if added == 1 and floor < 0:
        return None
    if not (
        _logs_of_whole_numbers(np.log2(2**seen - added + 1))
        or (floor == 0 and piled_up and not stated)
        or (floor == 0 and _logs_of_tpm(table.to_numpy() * LOG2_PER_UNIT[scale]))
    ):
        return None
    linear = (np.exp2(table * LOG2_PER_UNIT[scale]) - added).clip(lower=0)
    return linear, _counts_or_tpm(linear, _observed(spread_of_rows(linear.to_numpy())))


def zeros_are_gaps(values: Floats) -> bool:
    """Whether these are logs with 0 for "not measured", as mass spectrometry and PCR often have."""
    seen = _observed(spread_of_rows(values))
    return bool(seen.min() == 0 < seen.max() < _LARGEST_LOG and seen[seen > 0].min() > 10)


def to_log2(values: Floats, scale: str) -> Floats:
    """Linear values of zero have no logarithm, and become missing. Negative ones have a meaning.

    In signed fold changes, -2 means half. Otherwise a background was subtracted, and they show its
    noise: the generalised logarithm then keeps a gene that is off at the level of that noise.
    """
    if scale in LOG2_PER_UNIT:
        return values * LOG2_PER_UNIT[scale]
    seen = _observed(spread_of_rows(values))
    if _like_signed_fold_changes(seen, up_to=np.inf):
        sizes = np.abs(values)
        return np.sign(values) * np.log2(sizes, out=np.full_like(sizes, np.nan), where=sizes > 0)
    if np.mean(seen < 0) > _RARE:
        noise = np.sqrt(np.mean(seen[seen < 0] ** 2))
        return np.arcsinh(values / (2 * noise)) / np.log(2) + np.log2(noise)
    return np.log2(values, out=np.full_like(values, np.nan), where=values > 0)


def why_not_ratios(values: Floats, samples: Iterable[object] = ()) -> str | None:
    """What shows that these are not log ratios, if anything does.

    Given the names of the `samples`, each column is also judged alone.
    """
    values = np.asfortranarray(spread_of_rows(values))
    seen = _observed(values)
    if _too_large_for_logs(seen):
        return f"they run {_extent(seen)}"
    if np.mean(seen == 0) > 0.9 and values.shape[1] < 10:
        return None  # A few lists of changed genes, which may all rise. Single cells are many.
    if np.mean(seen < 0) < 0.02 * np.mean(seen != 0):
        return "hardly any are negative"
    if max(np.mean(seen > 1.5), np.mean(seen < -1.5)) > 0.5:
        return f"their median is {np.median(seen):.3g}"
    if _like_signed_fold_changes(seen):
        return "none lies between -1 and 1, as with signed fold changes"
    if _genes_differ_more_than_samples(values):
        return "genes differ far more than samples do"
    lowest = np.fmin.reduce(values, axis=0)
    at_floor = (values == lowest).sum(axis=0) > max(20, 0.1 * len(values))
    if (at_floor & (lowest < 0) & (lowest % 1 != 0)).all() and seen.max() > -1.5 * seen.min():
        return "many genes share the lowest value, as logs of zero counts do"
    positive = (values > 0).sum(axis=0)
    one_sided = (positive > max(50, len(values) / 2)) & ((values < 0).sum(axis=0) < positive / 200)
    if names := [name for name, is_so in zip(samples, one_sided, strict=False) if is_so]:
        return f"hardly any are negative in the columns {examples(names)}, which may be no samples"
    return None


def require_ratios(values: Floats, samples: Iterable[object]) -> list[str]:
    """Refuse values that are no log ratios. A handful of genes may all rise, and get a warning."""
    if not (reason := why_not_ratios(values, samples)):
        return []
    doubt = f"The values do not look like log ratios: {reason}."
    if len(values) < _FEWEST_TO_JUDGE and not _too_large_for_logs(_observed(values)):
        return [doubt]
    raise InputError(
        f"{doubt} Counts and intensities need a sample sheet (`samples`) and a `control`; a saved "
        "model takes them as a study from `prepare`. For fold changes that are not logged, signed "
        "or not, set `scale: linear`. If they are log ratios, set `ratios: true` (`ratios=True`, "
        "`--ratios`). For log levels without a sheet, subtract each gene's mean."
    )


def spread_of_rows(values: Floats) -> Floats:
    """Evenly spaced rows, which show a large table's scale as well as all of them do."""
    return values[:: max(1, min(values.size // _VALUES_TO_JUDGE_BY, len(values) // 2000))]


def _doubt(values: Floats, seen: Floats, names: pd.Index) -> str | None:
    """Why these values could be on more than one scale."""
    if _like_signed_fold_changes(seen):
        return "with none between -1 and 1, so they may be signed fold changes (linear)"
    if _too_large_for_logs(seen):
        return None
    if all(_CYCLES.search(str(name).replace("_", " ")) for name in names):
        return "and the columns are named like Ct values"
    if _like_cycles(values):
        return "so they may be Ct values, which fall as a gene rises, or log2 intensities"
    if _are_unlogged(seen):
        return None
    if _like_small_linear(values, seen):
        return "like logs, but their skew or their noise is that of a linear scale"
    for scale in ("ln", "log10"):
        unit = LOG2_PER_UNIT[scale]
        if _logs_of_whole_numbers(seen * unit) or _logs_of_tpm(values * unit):
            return f"and look like {scale}(x + 1) of counts or TPM"
    if seen.max() < 7 and (seen.min() >= 0 or np.median(seen) > 1):
        return "too low for log2 expression levels, so they may be log10 or linear"
    return None


def _too_large_for_logs(seen: Floats) -> bool:
    """No instrument reaches 2^50. A few such values among negative ones are stray ratios."""
    if seen.max() <= _LARGEST_LOG:
        return False
    return bool(np.mean(seen > _LARGEST_LOG) > 0.01 or np.mean(seen < 0) < np.mean(seen > 0) / 3)


def _are_unlogged(seen: Floats) -> bool:
    return _too_large_for_logs(seen) or bool(
        seen.max() > 20 and (seen == seen.round().clip(0)).all()
    )


def _like_signed_fold_changes(seen: Floats, up_to: float = 1.6) -> bool:
    if len(seen) < 10 or seen.min() >= 0 or not 1 <= np.abs(seen).min() < up_to:
        return False
    return bool(seen.max() > 0 and (seen % 1 != 0).any())


def _like_small_linear(values: Floats, seen: Floats) -> bool:
    """Logs of counts are skewed too, but by their many zeros, and they stay below 25."""
    if seen.min() < 0 or seen.max() == 0:
        return False
    median, high = np.quantile(seen[seen > 0], [0.5, 0.99])
    skewed = high > 4 * median and (np.mean(seen == 0) < 0.01 or high > 25)
    return bool(skewed or _noise_trend(values) > 0.6)


def _like_cycles(values: Floats) -> bool:
    """Ct values and mass spectrometry's log2 intensities share a range.

    Only a large table is taken for intensities, and not if it stops or grows noisy at its top, as
    PCR does.
    """
    if np.nanmedian(values) < LOWEST_USUAL_CT or np.nanquantile(values, 0.01) < 5:
        return False
    stops = np.mean(values == np.nanmax(values)) > _RARE
    return len(values) < SMALLEST_GENOME_WIDE or bool(stops) or _noise_trend(values, 1) > 1


def _noise_trend(values: Floats, least_range: float = 7) -> float:
    """The power with which a row's spread grows with its level: 1 for linear values, 0 for logs.

    It is measured in the upper rows, clear of any background, and is 0 where it cannot be told.
    """
    rows = values[(values > 0).all(axis=1)]
    if len(rows) < 2 * _FEWEST_TO_JUDGE or rows.shape[1] < 2:
        return 0.0
    rows = rows[np.argsort(rows.mean(axis=1))]
    fifths = [(np.median(x), np.median(x.std(axis=1))) for x in np.array_split(rows, 5)]
    levels, spreads = np.divide(fifths[-1], np.maximum(fifths[2], 1e-300))
    if rows[-1].mean() < least_range * rows[0].mean() or levels <= 1 or not fifths[2][1] * spreads:
        return 0.0
    return float(np.log(spreads) / np.log(levels))


def _logs_of_whole_numbers(logs: Floats) -> bool:
    """Judged by the lowest values, where rounding cannot hide the gaps between whole numbers."""
    distinct, times = np.unique(logs[logs > 1e-9], return_counts=True)
    usual = distinct[times >= times.max(initial=0) / 20]  # Estimated counts have some fractions.
    lowest = np.exp2(usual[:8])
    whole = (np.abs(lowest - lowest.round()) < 0.012 * lowest).all()
    return bool(len(lowest) == 8 and whole and lowest[-1] < 25 and np.diff(lowest).min() > 0.7)


def _logs_of_tpm(logs: Floats) -> bool:
    return _add_up_to_a_million(np.nansum(np.exp2(logs) - 1, axis=0))


def _mark_of_sequencing(table: pd.DataFrame, seen: Floats) -> str | None:
    """Arrays measure some background for every probe, so their zeros are rare accidents.

    Reads run down to zero. Where the values stop far above it, a zero means "not measured".
    """
    if np.mean(seen == 0) > 0.01 and seen[seen > 0].min() > _LARGEST_LOG:
        return None
    if _mostly_whole(seen):
        return f"{'all' if (seen % 1 == 0).all() else 'most'} values are whole numbers"
    if _add_up_to_a_million(table.sum().to_numpy()):
        return "each sample adds up to a million"
    zeros = np.count_nonzero(table.to_numpy() == 0, axis=1)
    if zeros.sum() > max(2, 1e-4 * table.size) or 2 * zeros[zeros > 1].sum() > zeros.sum():
        return "some genes are at zero"
    return None


def _counts_or_tpm(table: pd.DataFrame, seen: Floats) -> str:
    """Estimated and normalised counts are counts. TPM add up to a million, or go far below 1."""
    positive, totals = seen[seen > 0], table.sum().to_numpy()
    small = (np.quantile(positive, [0.01, 0.5]) < [0.2, 10]).any() and np.median(totals) < 3e6
    return (
        "tpm" if not _mostly_whole(seen) and (small or _add_up_to_a_million(totals)) else "counts"
    )


def _mostly_whole(seen: Floats) -> bool:
    return bool(np.median(np.abs(seen - seen.round())[seen > 0]) < _RARE)


def _add_up_to_a_million(totals: Floats) -> bool:
    return bool((np.abs(totals / 1e6 - 1) < 0.02).all())


def _genes_differ_more_than_samples(values: Floats) -> bool:
    level = values.mean(axis=1)
    complete = ~np.isnan(level)
    if complete.sum() < 100 or values.shape[1] < 2 or (between := level[complete].var()) <= 2:
        return False
    # Ratios that agree as well owe their variance to a few genes, while the rest stay near zero.
    broad = np.median(np.abs(level[complete])) > 0.7
    return bool(broad and between > 10 * values[complete].var(axis=1, ddof=1).mean())


def _observed(values: Floats) -> Floats:
    seen = values.ravel("K")
    if (missing := np.isnan(seen)).any():
        seen = seen[~missing]
    if not len(seen):
        raise InputError("The expression table has no values.")
    return seen


def _extent(seen: Floats) -> str:
    return f"from {seen.min():.6g} to {seen.max():.6g}"
