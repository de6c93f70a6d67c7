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
        return stated, "stated in the config"
    if doubt := _doubt(values, seen, table.columns):
        raise InputError(
            f"The values run {_extent(seen)}, {doubt}. Set `scale` to one of log2, log10, ln, "
            "linear, counts, tpm and ct."
        )
    if not (_too_large_for_logs(seen) or _are_small_counts(seen)):
        return "log2", f"values run {_extent(seen)}"
    if not from_arrays and table.min(axis=None) >= 0 and (mark := _mark_of_sequencing(table, seen)):
        return _counts_or_tpm(table, seen), mark
    return "linear", f"values run {_extent(seen)}"


def unlogged_sequencing(table: pd.DataFrame, scale: str) -> tuple[pd.DataFrame, str] | None:
    """If these logs are log(x + 1) of counts or TPM, x and which of the two it is."""
    if scale not in LOG2_PER_UNIT or scale == "ct":
        return None
    values = spread_of_rows(table.to_numpy())
    seen = _observed(values)
    floor, added = seen.min(), 1.0
    piled_up = 0.01 < np.mean(seen == floor) < 1
    if piled_up and floor != 0:  # Another number than 1 may have been added to the counts.
        added = 2 ** (floor * LOG2_PER_UNIT[scale])
        if not _logs_of_whole_numbers(
            np.log2(2 ** (seen * LOG2_PER_UNIT[scale]) - added + 1), "log2"
        ):
            return None
    elif not (piled_up or (floor >= 0 and _logs_of_whole_numbers(seen, scale))):
        return None
    linear = (np.exp2(table * LOG2_PER_UNIT[scale]) - added).clip(lower=0)
    return linear, _counts_or_tpm(linear, _observed(spread_of_rows(linear.to_numpy())))


def to_log2(values: Floats, scale: str) -> Floats:
    """Linear values of zero or less have no logarithm, and become missing.

    Signed fold changes, in which -2 means half, are the exception.
    """
    if scale in LOG2_PER_UNIT:
        return values * LOG2_PER_UNIT[scale]
    if _like_signed_fold_changes(_observed(spread_of_rows(values)), up_to=np.inf):
        sizes = np.abs(values)
        return np.sign(values) * np.log2(sizes, out=np.full_like(sizes, np.nan), where=sizes > 0)
    return np.log2(values, out=np.full_like(values, np.nan), where=values > 0)


def why_not_ratios(values: Floats, samples: Iterable[object] = ()) -> str | None:
    """What shows that these are not log ratios, if anything does.

    Given the names of the `samples`, each column is also judged alone.
    """
    values = spread_of_rows(values)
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
        f"{doubt} Counts and intensities need a sample sheet (`samples`) and a `control`. For fold "
        "changes that are not logged, signed or not, set `scale: linear`. If they are log ratios, "
        "set `ratios: true` (`ratios=True`, `--ratios`)."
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
    if _are_small_counts(seen):
        return None
    if _like_small_linear(values, seen):
        return "like logs, but their skew or their noise is that of a linear scale"
    for scale in ("ln", "log10"):
        totals = np.nansum(np.exp2(values * LOG2_PER_UNIT[scale]) - 1, axis=0)
        if _logs_of_whole_numbers(seen, scale) or _add_up_to_a_million(totals):
            return f"and look like {scale}(x + 1) of counts or TPM"
    if seen.max() < 7 and (seen.min() >= 0 or np.median(seen) > 1):
        return "too low for log2 expression levels, so they may be log10 or linear"
    return None


def _too_large_for_logs(seen: Floats) -> bool:
    """No instrument reaches 2^50. A few such values among negative ones are stray ratios."""
    if seen.max() <= 50:
        return False
    return bool(np.mean(seen > 50) > 0.01 or np.mean(seen < 0) < np.mean(seen > 0) / 3)


def _are_small_counts(seen: Floats) -> bool:
    return bool(0 <= seen.min() < 5 and seen.max() > 20 and (seen % 1 == 0).all())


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

    Only a large table with a long upper tail and even noise is taken for intensities: PCR stops
    near 40 cycles, and grows noisy before that.
    """
    low, lower, median, upper, high = np.nanquantile(values, [0.01, 0.25, 0.5, 0.75, 0.99])
    if median < LOWEST_USUAL_CT or low < 5:
        return False
    tailed = high - upper > 0.85 * max(upper - lower, lower - low)
    return len(values) < SMALLEST_GENOME_WIDE or not tailed or _noise_trend(values, 1) > 1


def _noise_trend(values: Floats, least_range: float = 7) -> float:
    """The power with which a row's spread grows with its level: 1 for linear values, 0 for logs.

    It is measured in the upper rows, clear of any background, and is 0 where it cannot be told.
    """
    rows = values[(values > 0).all(axis=1)]
    if len(rows) < 40 or rows.shape[1] < 2:
        return 0.0
    level, spread = rows.mean(axis=1), rows.std(axis=1)
    lowest, *middle, top, highest = np.quantile(level, [0.05, 0.4, 0.7, 0.85, 0.98])
    bands = [level >= top, (level >= middle[0]) & (level <= middle[1])]
    levels, spreads = ([np.median(x[band]) for band in bands] for x in (level, spread))
    if highest < least_range * lowest or levels[0] <= levels[1] or not min(spreads):
        return 0.0
    return float(np.log(spreads[0] / spreads[1]) / np.log(levels[0] / levels[1]))


def _logs_of_whole_numbers(seen: Floats, scale: str) -> bool:
    """Judged by the lowest values, where rounding cannot hide the gaps between whole numbers."""
    distinct, times = np.unique(seen[seen > 1e-9], return_counts=True)
    usual = distinct[times >= times.max(initial=0) / 20]  # Estimated counts have some fractions.
    lowest = np.exp2(usual[:8] * LOG2_PER_UNIT[scale])
    whole = (np.abs(lowest - lowest.round()) < 0.012 * lowest).all()
    return bool(len(lowest) == 8 and whole and lowest[-1] < 25 and np.diff(lowest).min() > 0.7)


def _mark_of_sequencing(table: pd.DataFrame, seen: Floats) -> str | None:
    """Arrays measure some background for every probe, so their zeros are rare accidents."""
    if np.mean(seen[seen > 0] % 1 == 0) > 0.5:
        return f"{'all' if (seen % 1 == 0).all() else 'most'} values are whole numbers"
    zeros = np.count_nonzero(table.to_numpy() == 0, axis=1)
    if zeros.sum() > max(2, 1e-4 * table.size) or 2 * zeros[zeros > 1].sum() > zeros.sum():
        return "some genes are at zero"
    return None


def _counts_or_tpm(table: pd.DataFrame, seen: Floats) -> str:
    """Estimated and normalised counts are counts. TPM add up to a million, or go far below 1."""
    positive, totals = seen[seen > 0], table.sum().to_numpy()
    whole = np.mean(np.abs(positive - positive.round()) < 1e-3)
    if whole < 0.99 and _add_up_to_a_million(totals):
        return "tpm"
    small = np.mean(positive < 0.2) > 0.01 or np.median(positive) < 10
    return "tpm" if whole < 0.5 and small and np.median(totals) < 3e6 else "counts"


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
