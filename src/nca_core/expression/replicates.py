"""Whether the samples of a group are replicates, by the values of the sheet's other columns."""

import re

import numpy as np
import pandas as pd

from nca_core.checks import Check
from nca_core.errors import InputError, examples
from nca_core.expression.covariates import (
    FEW_LEVELS,
    MISSING,
    amounts,
    are_labels,
    free_columns,
    kind_of,
    plain,
)
from nca_core.times import HOURS_IN

_FEWEST_REPEATS = 4


def with_true_replicates(
    sheet: pd.DataFrame, condition_stated: bool, find_donors: bool, checks: list[Check]
) -> pd.DataFrame:
    """Mark a column that shows repeated measurements, and refuse to pool doses or times."""
    group, pooled, repeated = sheet["group"], [], {}
    donor = next((sheet[header] for header in sheet if kind_of(header) == "donor"), None)
    for header in free_columns(sheet) if group.nunique() > 1 else ():
        blanks = MISSING if (sheet[header] == "+").any() else (*MISSING, "-")
        cells = sheet[header].mask(sheet[header].isin(blanks), "")
        split = cells.groupby(group).transform("nunique") > 1
        if not split.any() or (cells.is_unique and not (cells == "0").any()):
            continue
        of_donors = donor is not None and cells.groupby(donor).nunique().max() == 1
        if _is_a_series(cells, group, split) or (
            not of_donors and _is_a_factor(cells[split], group[split], condition_stated)
        ):
            pooled.append(plain(header))
        elif find_donors and donor is None and _names_individuals(cells, group, split):
            repeated[header] = cells[cells != ""].value_counts()
    if pooled:
        raise not_replicates(pooled, "differs between samples that would count as replicates")
    if not repeated:
        return sheet
    header = max(repeated, key=lambda name: (repeated[name] - 1).sum())
    name, sizes = plain(header), repeated[header]
    if sizes.mean() > FEW_LEVELS:
        raise not_replicates([name], "divides each group into parts of its own")
    text = (
        f"Samples with the same {name!r} look like repeated measurements of one individual, so "
        f"they were averaged and count once: {sizes.sum()} as {len(sizes)}. If they are "
        f"independent, add `ignore: [{name}]` to `samples`."
    )
    checks.append(Check("blocks", False, text))
    return sheet.rename(columns={header: f"adjust as donor: {name}"})


def not_replicates(names: list[str], evidence: str) -> InputError:
    name, more = names[0], f" So do {examples(names[1:], 20)}." * (len(names) > 1)
    return InputError(
        f"The column {name!r} {evidence}.{more} Say what it is. A dose or a second factor: add it "
        f"to `condition` in `samples`, or test it as `{{trait: {name}}}`. A time: `time: {name}` "
        f"in `samples`. An individual that was measured repeatedly: `adjust: {{{name}: donor}}`. A "
        f"batch: `adjust: {{{name}: block}}`. If it does not matter: `ignore: [{name}]` in "
        "`samples`."
    )


def _is_a_series(cells: pd.Series, group: pd.Series, split: pd.Series) -> bool:
    """Whether one group has a value to itself, as untreated samples do, and another has several."""
    inside, numbers = cells[split & (cells != "")], amounts(cells)[0]
    own = ~split & ~cells.isin(inside) & (group.duplicated(keep=False) | (numbers == 0))
    counts, labelled = inside.groupby([group, inside]).transform("size"), own & (cells != "")
    if not own.any() or inside.nunique() < 2:
        return False
    if numbers[inside.index].isna().any():
        return bool(labelled.any() and (counts > 1).mean() > 0.5)
    return bool((numbers[labelled].fillna(0) == 0).any() or 1 < counts.min() == counts.max())


def _is_a_factor(cells: pd.Series, group: pd.Series, condition_stated: bool) -> bool:
    """Whether a few values each recur, and are doses or times; or words beside a guessed condition.

    Labels that differ only in a number or a letter, such as rep1 and rep2, merely count. Weeks
    and longer times may be ages, unless each group has them in equal numbers.
    """
    counts = cells[cells != ""].value_counts()
    if not 1 < len(counts) <= FEW_LEVELS or counts.min() < 2:
        return False
    numbers, units = amounts(counts.index.to_series())
    if numbers.notna().all():
        timed = re.search(r"(?i)(?<![a-z])time", str(cells.name))
        if not timed and all(HOURS_IN.get(unit.casefold(), 0) > 24 for unit in units):
            return bool(
                np.ptp(sizes := pd.crosstab(group, cells).to_numpy()) == 0 < sizes.min() - 1
            )
        return bool(timed or units - {"", "%"}) and cells.value_counts().max() <= 2 * counts.min()
    stems = {re.sub(r"\d+|(?<![^\W_])\w$", "", label) for label in counts.index}
    return not condition_stated and len(stems) > 1


def _names_individuals(cells: pd.Series, group: pd.Series, split: pd.Series) -> bool:
    """Whether every group has several labels of its own, and some recur in it.

    A date or a lane may do so by chance in a small study. So it takes many repeats, or labels that
    are nearly all different and look like ids.
    """
    named = cells != ""
    own = (group.groupby(cells).transform("nunique") == 1)[named]
    recur = (cells.groupby([group, cells]).transform("size") > 1)[named]
    labels = cells[named].drop_duplicates()
    are_ids = len(labels) >= 0.75 * len(cells) and labels.str.contains(r"[^\W\d]\W?\d").all()
    repeats = cells[named][own].duplicated().sum()
    mostly = (own & recur).mean() > 0.5 and cells[named][own & recur].nunique() >= _FEWEST_REPEATS
    nested = mostly or (own.all() and repeats >= (1 if are_ids else _FEWEST_REPEATS))
    several = (split & named.groupby(group).transform("any")) | ~group.duplicated(keep=False)
    return bool(nested and several.all() and are_labels(cells, group))
