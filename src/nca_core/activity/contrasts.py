"""The ranked table of each comparison's regulators, for every method and every front door."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from nca_core.activity.alignment import Aligned, Named
from nca_core.activity.leads import (
    comparison_names,
    expression_of,
    find_leads,
    lead_standing,
    role_columns,
)
from nca_core.activity.nulls import (
    LEVEL,
    Evidence,
    Tested,
    against_other_genes,
    against_replicates,
    beyond_scatter,
    two_sided,
    weighted_fdr,
)
from nca_core.activity.regulons import Regulons
from nca_core.arrays import Bools, Floats, Ints
from nca_core.expression.comparisons import Plan
from nca_core.expression.differential import GeneTests, gene_tests
from nca_core.expression.statistics import benjamini_hochberg, t_test_p
from nca_core.expression.study import in_type
from nca_core.solvers.anchored.solve import prior_model

_TIME_COURSE = ["contrast", "regulator", "peak_time", "difference", "first_time", "n_targets"]
_TIME_COURSE += ["lead", "p_value", "fdr"]
_SURE = 3
_QUANTILE = special.ndtri(0.975)


class Compared(NamedTuple):
    contrasts: pd.DataFrame
    replicate_activities: pd.DataFrame
    """Regulators x samples, less the adjusted columns' effects and the regulator's mean."""
    time_course: pd.DataFrame
    target_changes: pd.DataFrame
    """The prior's targets x comparisons: each gene's own difference."""
    traits: pd.DataFrame
    """For each contrast of a trait, the samples that it uses and their values."""

    def only_ranked(self) -> "Compared":
        """Without any statement of significance."""
        untested = dict.fromkeys(
            ("standard_error", "lower", "upper", "t", "p_value", "fdr", "own_fdr"), np.nan
        )
        table = self.contrasts.assign(**untested, replicated=False)
        return self._replace(contrasts=table, time_course=self.time_course[:0])


def by_type(found: Sequence[tuple[str, Compared]]) -> Compared:
    """The tables of several cell types as one. A type may come more than once."""
    kinds, parts = zip(*sorted(found, key=lambda pair: pair[0]), strict=True)

    def stacked(name: str) -> pd.DataFrame:
        tables = [getattr(part, name) for part in parts]
        whole = pd.concat([t for t in tables if len(t)] or tables[:1], ignore_index=True)
        whole.insert(0, "cell_type", np.repeat(kinds, [len(t) for t in tables]).astype(object))
        return whole

    def beside(name: str) -> pd.DataFrame:
        pairs = zip(kinds, parts, strict=True)
        return pd.concat([getattr(p, name).add_prefix(in_type(k, "")) for k, p in pairs], axis=1)

    return Compared(
        stacked("contrasts"),
        beside("replicate_activities"),
        stacked("time_course"),
        beside("target_changes"),
        stacked("traits"),
    )


def compare(
    measured: Named,
    background: Aligned,
    plan: Plan,
    estimated: pd.DataFrame,
    determined: pd.Index,
    silent: Bools,
    rising: bool = False,
) -> Compared:
    """Test each regulator against other genes, and against the replicates.

    `measured` has the plan's samples, centred, and `background` all of its genes. The first test
    rests on the prior alone, as fitted strengths would follow any change. The second is of the
    activities `estimated` by a fit that could not tell the controls. Only `determined` regulators
    get a rank. `silent` marks the prior's regulators whose transcript has next to no reads.
    They never lead, and with `rising` nor do those that fall.
    """
    regulators, pattern = background.modelled.regulators, background.modelled.pattern
    activities = estimated.reindex(regulators).to_numpy()
    fitted, ranked = regulators.isin(estimated.index), regulators.isin(determined)
    samples = against_replicates(activities, plan.contrasts, pattern.n_targets)

    genes = gene_tests(measured.values, plan.contrasts, moderated=True)
    unlearned = prior_model(pattern)
    unsigned = pattern.regulator_sums(np.abs(pattern.sign)) == 0
    regulons = Regulons.of(pattern.matrix(unlearned.strengths), unsigned)
    replicated = np.array([model.df > 0 for model, _ in plan.contrasts])
    unread = _without_reads(measured.values) & replicated.any()
    told = np.where(np.outer(unread, replicated), np.nan, genes.differences)
    targets = against_other_genes(told, genes.errors, regulons, samples.estimate)

    found, calls = _weaker(targets, samples, unlearned.standing**2, ranked, replicated)
    own = measured.regulator_rows[background.fitted]
    found |= {"n_targets": pattern.n_targets[:, None]} | _own_transcripts(genes, own, unread)
    still = unread[own] | (np.nan_to_num(np.abs(measured.values[own])).max(axis=1) < 1e-9)
    # In one sample's ratios, a 0 may only say that nothing changed.
    quiet = silent[background.fitted] | ((own >= 0) & still & replicated.any())
    expressed = expression_of(own, quiet)
    calls &= (samples.estimate > 0) | (not rising)
    standing = lead_standing(background.modelled, unlearned.standing)
    roles = find_leads(targets, calls, standing, expressed)

    shape, strength = targets.z.shape, np.nan_to_num(np.abs(found["score"]), nan=-1)
    strength[~fitted] = -2
    order = np.lexsort((-np.abs(targets.z), -strength), axis=0)[: fitted.sum()]
    which, comparison = order.T.ravel(), np.repeat(np.arange(shape[1]), len(order))
    columns_of = {k: np.broadcast_to(v, shape)[which, comparison] for k, v in found.items()}
    table = plan.labels.iloc[comparison].reset_index(drop=True)
    table = table.assign(
        regulator=regulators[which],
        **columns_of,
        expressed=pd.arrays.BooleanArray(expressed > 0, np.isnan(expressed))[which],
        **role_columns(roles, regulators, which, comparison),
        replicated=replicated[comparison],
    )
    is_target = np.diff(pattern.gene_start) > 0
    changes = pd.DataFrame(
        genes.differences[is_target],
        background.modelled.targets[is_target].rename("gene"),
        comparison_names(plan.labels).tolist(),
    )

    adjusted = plan.design.without_blocks(activities[fitted])
    index = regulators[fitted].rename("regulator")
    by_sample = pd.DataFrame(adjusted, index, plan.samples)
    return Compared(table, by_sample, time_course(table), changes, plan.traits)


def _weaker(
    targets: Evidence, samples: Tested, support: Floats, ranked: Bools, replicated: Bools
) -> tuple[dict[str, Any], Bools]:
    """Regulators x comparisons. The larger p-value counts, or 1 if the tests point opposite ways.

    `support`, from 0 to 1, is how much the prior knows of each regulator. With the table's columns
    come the calls. Without replicates no FDR is stated, and they are those of a single sample.
    """
    difference, size = samples.estimate, np.abs(samples.estimate)
    along = targets.z * np.sign(difference)
    alone = beyond_scatter(targets.z) * np.sign(difference)
    z = np.where(replicated, np.minimum(along, np.abs(samples.z)), alone).clip(min=0)
    z[~ranked] = np.nan
    # Few replicates give a rough z, which should hold a regulator back but not order the best.
    score = along.clip(min=0) * np.where(replicated, np.tanh(samples.z / _SURE) ** 2, 1)
    score[~ranked] = np.nan
    tested = np.where(replicated & ~np.isnan(z), 1, np.nan)
    p_values = two_sided(z)
    fdr = weighted_fdr(p_values, support)
    # The targets' margin, on the scale of the difference, reaches 0 where their p-value is 0.05.
    short = (_QUANTILE - along).clip(min=0)
    margin = size * _QUANTILE / (along + short) + short * targets.error
    error = np.maximum(margin / _QUANTILE, samples.error) * tested
    margin = np.maximum(margin, samples.quantile * samples.error) * tested
    return {
        "difference": difference,
        "standard_error": error,
        "lower": difference - margin,
        "upper": difference + margin,
        "t": difference / np.maximum(error, 1e-300),
        "p_value": p_values * tested,
        "fdr": fdr * tested,
        "score": score * np.sqrt(support)[:, None] * np.sign(difference) + 0.0,
    }, fdr < LEVEL


def _own_transcripts(genes: GeneTests, own: Ints, unread: Bools) -> dict[str, Floats]:
    """The change of each regulator's transcript, and its FDR among those of all regulators."""
    change = np.where(own[:, None] >= 0, genes.differences[own], np.nan)
    errors = np.where((genes.errors[own] > 0) & ~unread[own, None], genes.errors[own], np.nan)
    p_values = t_test_p(change / errors, genes.df[own])
    return {"own_change": change, "own_fdr": np.apply_along_axis(benjamini_hochberg, 0, p_values)}


def time_course(contrasts: pd.DataFrame) -> pd.DataFrame:
    """Simes's test that a regulator differs at any time, for each contrast with several."""
    timed = contrasts.dropna(subset=["time", "p_value"])
    if timed.empty:
        return pd.DataFrame(columns=_TIME_COURSE)
    timed = timed[timed.groupby("contrast")["time"].transform("nunique") > 1]
    keys = ["contrast", "regulator"]
    timed = timed.sort_values("p_value", kind="stable")
    by_regulator = timed.groupby(keys, sort=False)
    timed = timed.assign(
        simes=timed["p_value"]
        * by_regulator["time"].transform("size")
        / (by_regulator.cumcount() + 1),
        passing=timed["time"].where(timed["fdr"] < LEVEL),
    )
    largest_first = timed.iloc[np.lexsort((timed["time"], -timed["difference"].abs()))]
    table = largest_first.groupby(keys, sort=False, as_index=False).agg(
        peak_time=("time", "first"),
        difference=("difference", "first"),
        first_time=("passing", "min"),
        n_targets=("n_targets", "first"),
        lead=("lead", "any"),
        p_value=("simes", "min"),
    )
    rates = table.groupby("contrast")["p_value"].transform(
        lambda p: benjamini_hochberg(p.to_numpy())
    )
    place = pd.Index(contrasts["contrast"].unique()).get_indexer(table["contrast"])
    return (
        table.assign(fdr=rates).iloc[np.lexsort((table["p_value"], place))].reset_index(drop=True)
    )


def _without_reads(values: Floats) -> Bools:
    """Genes that share all their values with many others, as those without reads do.

    They cannot change, so beside them any set of expressed genes would seem to.
    """
    fingerprints = np.zeros(len(values))
    for column in values.T[:: max(values.shape[1] // 16, 1)]:
        fingerprints = fingerprints * np.pi + column
    _, kind, sizes = np.unique(
        fingerprints, return_inverse=True, return_counts=True, equal_nan=False
    )
    return sizes[kind] > max(len(values) / 100, 20)
