"""Tests of single genes, and the filter for those that respond."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from nca_core.arrays import Floats
from nca_core.errors import InputError
from nca_core.expression.comparisons import plan_comparisons
from nca_core.expression.design import comparisons
from nca_core.expression.design_options import GeneFilter
from nca_core.expression.least_squares import LinearModel, fit_rows
from nca_core.expression.linear import Contrast
from nca_core.expression.statistics import (
    benjamini_hochberg,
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


class GeneTests(NamedTuple):
    """Rows x contrasts: log2 differences, their standard errors, and the degrees of freedom."""

    differences: Floats
    errors: Floats
    df: Floats


def gene_tests(values: Floats, contrasts: Sequence[Contrast], moderated: bool) -> GeneTests:
    """As limma's lmFit and, if `moderated`, eBayes. Errors are NaN without a variance to go by.

    A gene's variance is pooled over all replicated groups, so a single control array is enough.
    """
    places: dict[LinearModel, list[int]] = {}
    for at, contrast in enumerate(contrasts):
        places.setdefault(contrast.model, []).append(at)
    weights = {
        model: np.column_stack([contrasts[at].weights for at in own])
        for model, own in places.items()
    }
    found = []
    for estimates, errors, variance, df in fit_rows(values, weights).values():
        if moderated:
            variance, df = moderate_variances(variance, df)
        errors *= variance[:, None]
        found.append(
            GeneTests(
                estimates, np.sqrt(errors, out=errors), np.broadcast_to(df[:, None], errors.shape)
            )
        )
    if len(found) == 1:
        return found[0]
    order = np.argsort(np.concatenate(list(places.values())))
    return GeneTests(*(np.hstack(parts)[:, order] for parts in zip(*found, strict=True)))


def compare_groups(
    replicates: pd.DataFrame, design: pd.DataFrame, moderated: bool = False
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each group's log2 ratio to its control, adjusted as the design says, and its p-value."""
    plan = plan_comparisons(design)
    ratios, errors, df = gene_tests(replicates[plan.samples].to_numpy(), plan.contrasts, moderated)
    with np.errstate(divide="ignore", invalid="ignore"):
        p_values = t_test_p(ratios / errors, df)
    labels = (replicates.index, pd.Index(plan.labels["group"].tolist()))
    return pd.DataFrame(ratios, *labels), pd.DataFrame(p_values, *labels)


def group_ratios(replicates: pd.DataFrame, design: pd.DataFrame) -> pd.DataFrame:
    """Genes x compared groups: the difference from the control, adjusted as the design says."""
    plan = plan_comparisons(design)
    ratios = gene_tests(replicates[plan.samples].to_numpy(), plan.contrasts, False).differences
    return pd.DataFrame(ratios, replicates.index, plan.labels["group"].tolist())


def select_genes(
    replicates: pd.DataFrame, design: pd.DataFrame, settings: GeneFilter, required: bool = True
) -> Selection:
    """A gene passes for a condition if it changes at enough of that condition's times.

    Unless a fit depends on the filter (`required`), a design without replicates is judged by fold
    change alone, and it is no error that no gene passes.
    """
    ratios, p_values = compare_groups(replicates, design, settings.test == "moderated")
    tested = settings.test != "none" and p_values.notna().any(axis=None)
    if required and settings.test != "none" and not tested:
        raise InputError(
            "No group has replicates, so the gene filter cannot run a t-test. To filter by fold "
            "change alone, set `filter: {test: none}`; to fit all genes, set `filter: false`."
        )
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
