"""The gene filter: which genes respond, by fold change and a test against the control."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from nca_core.errors import InputError
from nca_core.expression.design import comparisons
from nca_core.expression.design_options import GeneFilter
from nca_core.expression.statistics import (
    benjamini_hochberg,
    group_moments,
    moderate_variances,
    t_test_p,
)

# The ISNCA paper asks for "more than 2 time points".
_PAPER_MIN_TIMES = 3


@dataclass(frozen=True)
class Selection:
    """`p_values` and `changed` are genes x compared groups, and `passes` is genes x conditions.

    `changed` is +1 for up, -1 for down and 0 otherwise. `rule` says in words what was asked.
    """

    p_values: pd.DataFrame
    changed: pd.DataFrame
    passes: pd.DataFrame
    rule: str


def compare_groups(
    replicates: pd.DataFrame, design: pd.DataFrame, moderated: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each group's log2 ratio to its control, and the p-value of a t-test between the two.

    A gene's variance is pooled over all replicated groups, so a single control array is enough.
    The p-value is NaN where there is no variance to go by.
    """
    codes, groups = pd.factorize(design["group"])
    means, counts, variance, df = group_moments(replicates[design["sample"]].to_numpy(), codes)
    if moderated:
        variance, df = moderate_variances(variance, df)
    compared = comparisons(design)
    treated, control = groups.get_indexer(compared.index), groups.get_indexer(compared["reference"])
    ratios = means[:, treated] - means[:, control]
    with np.errstate(divide="ignore", invalid="ignore"):
        t = ratios / np.sqrt(variance[:, None] * (1 / counts[:, treated] + 1 / counts[:, control]))
    labels = (replicates.index, compared.index.rename(None))
    return pd.DataFrame(ratios, *labels), pd.DataFrame(t_test_p(t, df[:, None]), *labels)


def select_genes(
    replicates: pd.DataFrame, design: pd.DataFrame, settings: GeneFilter, required: bool = True
) -> Selection:
    """A gene passes for a condition if it changes at enough of that condition's times.

    Unless a fit depends on the filter (`required`), a design without replicates is judged by fold
    change alone, and it is no error that no gene passes.
    """
    tested = settings.test != "none" and design["group"].duplicated().any()
    if required and settings.test != "none" and not tested:
        raise InputError(
            "No group has replicates, so the gene filter cannot run a t-test. To filter by fold "
            "change alone, set `filter: {test: none}`; to fit all genes, set `filter: false`."
        )
    ratios, p_values = compare_groups(replicates, design, settings.test == "moderated")
    hits = ratios.abs() > np.log2(settings.fold_change)
    rule = f"fold change > {settings.fold_change:g}"
    if tested:
        fdr = settings.test == "moderated" if settings.fdr is None else settings.fdr
        hits &= (p_values.apply(benjamini_hochberg, raw=True) if fdr else p_values) < settings.p
        rule += f" and {'FDR' if fdr else 'p'} < {settings.p:g} ({settings.test} t-test)"

    conditions = comparisons(design)["condition"]
    needed = _times_needed(conditions.value_counts(sort=False), settings.min_times)
    passes = hits.T.groupby(conditions).sum().T.ge(needed)
    rule += f" in at least {' or '.join(map(str, sorted(set(needed))))} of a condition's groups"
    if required and not passes.to_numpy().any():
        raise InputError(
            f"No gene passes the filter: {rule}. Loosen `filter` (p, fold_change, min_times), or "
            "fit all genes with `filter: false`."
        )
    return Selection(p_values, np.sign(ratios.where(hits, 0)).astype(int), passes, rule)


def count_changes(changed: pd.DataFrame, design: pd.DataFrame) -> pd.DataFrame:
    """For each compared group: condition, time, and the number of genes up and down."""
    groups = comparisons(design)[["condition", "time"]]
    return groups.assign(up=(changed > 0).sum(), down=(changed < 0).sum()).reset_index()


def _times_needed(n_times: pd.Series, min_times: int | None) -> pd.Series:
    if min_times is None:
        return n_times.map(lambda n: _PAPER_MIN_TIMES if n >= _PAPER_MIN_TIMES else 1)
    return pd.Series(min_times, n_times.index)
