"""What scale a table's values are on, and their conversion to log2."""

import logging

import numpy as np

from nca_core.arrays import Floats
from nca_core.errors import InputError

logger = logging.getLogger(__name__)

LOG2_PER_UNIT = {"log2": 1.0, "log10": float(np.log2(10)), "ln": float(np.log2(np.e))}
SEQUENCING = ("counts", "tpm")


def decide_scale(values: Floats, stated: str, from_arrays: bool) -> tuple[str, str]:
    """The scale of expression levels, and the reason for it. A stated scale always stands."""
    seen = _observed(values)
    if stated != "auto":
        if stated in SEQUENCING and seen.min() < 0:
            raise InputError(f"`scale` is {stated}, but some values are negative.")
        if _looks_linear(seen) == (stated in LOG2_PER_UNIT):
            logger.warning("`scale: %s` is unusual for values %s.", stated, _extent(seen))
        return stated, "stated in the config"
    if not from_arrays and seen.min() >= 0 and seen.max() > 30:
        if (seen == seen.round()).all():
            return "counts", "all values are whole numbers"
        if has_many_zeros(seen):
            return "tpm", "over 5% of the values are zero"
    if _looks_linear(seen):
        return "linear", f"values run {_extent(seen)}"
    if seen.max() < 7 and np.median(seen) > 1:
        raise InputError(
            f"The values run {_extent(seen)}, too low for log2 expression levels, so they may be "
            "log10. Set `scale` to log10, log2, ln or linear."
        )
    return "log2", f"values run {_extent(seen)}"


def to_log2(values: Floats, scale: str) -> Floats:
    """Linear values of zero or less have no logarithm, and become missing."""
    if scale in LOG2_PER_UNIT:
        return values * LOG2_PER_UNIT[scale]
    return np.log2(values, out=np.full_like(values, np.nan), where=values > 0)


def has_many_zeros(values: Floats) -> bool:
    """The mark of sequencing: arrays measure some background for every probe."""
    return bool(np.mean(values == 0) > 0.05)


def why_not_ratios(values: Floats) -> str | None:
    """What shows that these are expression levels and not log ratios, if anything does."""
    seen = _observed(values)
    if _looks_linear(seen):
        return f"they run {_extent(seen)}"
    if np.mean(seen < 0) < 0.02 * np.mean(seen != 0):
        return "hardly any are negative"
    if abs(np.median(seen)) > 1.5:
        return f"their median is {np.median(seen):.3g}"
    complete = values[~np.isnan(values).any(axis=1)]
    if len(complete) >= 100 and values.shape[1] >= 3:
        between, within = complete.mean(axis=1).var(), complete.var(axis=1, ddof=1).mean()
        if between > max(2.0, 10 * within):
            return "genes differ far more than samples do"
    return None


def _observed(values: Floats) -> Floats:
    seen = values[~np.isnan(values)]
    if not len(seen):
        raise InputError("The expression table has no values.")
    return seen


def _looks_linear(seen: Floats) -> bool:
    """GEO2R's rule, with its limit on the 99th percentile lowered from 100: no log2 reaches 30."""
    wide = np.ptp(seen) > 50 and np.mean(seen > 0) > 0.75
    return bool(wide or np.mean(seen > 30) > 0.01)


def _extent(seen: Floats) -> str:
    return f"from {seen.min():.6g} to {seen.max():.6g}"
