"""The ranked table of each comparison's regulators, for every method and every front door."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, special

from nca_core.activity.alignment import Aligned, Named, align, dense_rows, named, pruned
from nca_core.activity.classical import solve_aligned, without_activity_constraints
from nca_core.activity.measured import as_measured
from nca_core.activity.notes import NO_REPLICATES
from nca_core.activity.nulls import Tested, against_other_genes, against_replicates
from nca_core.arrays import Bools, Floats, Ints
from nca_core.expression.comparisons import Plan
from nca_core.expression.differential import gene_tests
from nca_core.expression.statistics import benjamini_hochberg
from nca_core.genes.translation import Annotation
from nca_core.network.prior import Prior, as_prior
from nca_core.solvers.anchored.solve import prior_model
from nca_core.solvers.methods import METHODS, resolve_options
from nca_core.solvers.solution import Progress, Solution

logger = logging.getLogger(__name__)

LEADING = 100
"""Among this many first regulators of a comparison, one may explain another."""
_SURE = 3
_GENOME_WIDE = 10_000
_COMPLEXES = ("AP1", "NFKB")


class Compared(NamedTuple):
    contrasts: pd.DataFrame
    replicate_activities: pd.DataFrame
    """Regulators x samples, less the adjusted columns' effects and the regulator's mean."""
    time_course: pd.DataFrame
    notes: list[str]

    def only_ranked(self, note: str) -> "Compared":
        """Without any statement of significance, and with a note on why."""
        logger.warning("%s", note)
        untested = dict.fromkeys(
            ("standard_error", "lower", "upper", "t", "p_value", "fdr"), np.nan
        )
        table = self.contrasts.assign(**untested, replicated=False)
        return Compared(table, self.replicate_activities, self.time_course[:0], [note])

    def tables(self) -> dict[str, pd.DataFrame]:
        """By the names of their files."""
        return dict(zip(self._fields[:3], self[:3], strict=True))


def compare_conditions(
    replicates: pd.DataFrame,
    network: pd.DataFrame,
    plan: Plan,
    method: str = "anchored",
    *,
    species: str | None = None,
    id_type: str | None = None,
    annotation: Annotation | None = None,
    only: pd.Index | None = None,
    progress: Progress = None,
    **options: Any,
) -> Compared:
    """Test a plan on log levels, or on log ratios to one reference, as `fit` does."""
    options.pop("prune", None)  # The test prunes whatever it must.
    prior = as_prior(network)
    measured = named(as_measured(replicates[plan.samples]), prior, species, id_type, annotation)
    return compare(measured, prior, plan, method, options, progress, only)


def compare(
    measured: Named,
    prior: Prior,
    plan: Plan,
    method: str,
    options: Mapping[str, Any],
    progress: Progress,
    only: pd.Index | None = None,
) -> Compared:
    """Test each regulator against other genes, and against the replicates.

    The first test rests on the prior alone, as fitted strengths would follow any change. For the
    second, the method is fitted to the centred genes, so that it cannot tell the controls. A
    regulator gets no rank if that fit does not determine it, or if it is not in `only`.
    """
    measured, columns = _centred(measured, plan.samples)
    background = align(measured, prior, all_genes=True)
    regulators, pattern = background.modelled.regulators, background.modelled.pattern
    activities, fitted, ranked = _activities(measured, background, method, options, progress)
    activities = activities[:, columns]
    if only is not None:
        ranked &= regulators.isin(only)
    samples = against_replicates(activities, plan.contrasts, pattern.n_targets)

    genes = gene_tests(measured.values, plan.contrasts, moderated=True, columns=columns)
    unlearned = prior_model(pattern)
    weights = pattern.matrix(unlearned.strengths)
    unsigned = pattern.regulator_sums(np.abs(pattern.sign)) == 0
    replicated = np.array([model.df > 0 for model, _ in plan.contrasts])
    silent = np.outer(_without_reads(measured.values), replicated)
    told = genes._replace(differences=np.where(silent, np.nan, genes.differences))
    targets = against_other_genes(told, weights, unsigned, samples.estimate)

    found = _weaker(targets, samples, unlearned.standing**2, ranked, replicated)
    own = measured.regulator_rows[background.fitted]
    found["n_targets"] = pattern.n_targets[:, None]
    found["own_change"] = np.where(own[:, None] >= 0, genes.differences[own], np.nan)

    shape, strength = targets.z.shape, np.nan_to_num(np.abs(found["score"]), nan=-1)
    strength[~fitted] = -2
    order = np.lexsort((-np.abs(targets.z), -strength), axis=0)[: fitted.sum()]
    which, comparison = order.T.ravel(), np.repeat(np.arange(shape[1]), len(order))
    table = plan.labels.iloc[comparison].reset_index(drop=True)
    table["regulator"] = regulators[which]
    for name, values in found.items():
        table[name] = np.broadcast_to(values, shape)[which, comparison]
    table["expressed"] = _expressed(measured, regulators, own)[which]
    explainers = _explainers(weights, np.where(strength > 0, targets.z, 0), order).T.ravel()
    table["explained_by"] = np.append(regulators.to_numpy(object), "")[explainers]
    table["replicated"] = replicated[comparison]

    adjusted = plan.design.without_blocks(activities[fitted])
    index = regulators[fitted].rename("regulator")
    notes = [] if replicated.all() else [f"{NO_REPLICATES} Such comparisons are only ranked."]
    for note in notes:
        logger.warning("%s", note)
    return Compared(table, pd.DataFrame(adjusted, index, plan.samples), time_course(table), notes)


def _weaker(
    targets: Tested, samples: Tested, support: Floats, ranked: Bools, replicated: Bools
) -> dict[str, Any]:
    """Regulators x comparisons. The larger p-value counts, or 1 if the tests point opposite ways.

    `support`, from 0 to 1, is how much the prior knows of each regulator. It scales the score, and
    is the regulator's share of the false discoveries (Genovese, Roeder and Wasserman 2006).
    """
    difference, size = samples.estimate, np.abs(samples.estimate)
    along = targets.z * np.sign(difference)
    z = np.where(replicated, np.minimum(along, np.abs(samples.z)), along).clip(min=0)
    z[~ranked] = np.nan
    # Few replicates give a rough z, which should hold a regulator back but not order the best.
    score = along.clip(min=0) * np.where(replicated, np.tanh(samples.z / _SURE) ** 2, 1)
    score[~ranked] = np.nan
    tested = np.where(replicated & ~np.isnan(z), 1, np.nan)
    p_values = special.erfc(z / np.sqrt(2)) * tested
    # Regulators that the method left out count as tests, so that pruning cannot lower an FDR.
    weighted = np.fmin(p_values * (support.mean() / support)[:, None], 1)
    # The targets' margin, on the scale of the difference, reaches 0 where their p-value is 0.05.
    short = (targets.quantile - along).clip(min=0)
    margin = size * targets.quantile / (along + short) + short * targets.error
    error = np.maximum(margin / targets.quantile, samples.error) * tested
    margin = np.maximum(margin, samples.quantile * samples.error) * tested
    return {
        "difference": difference,
        "standard_error": error,
        "lower": difference - margin,
        "upper": difference + margin,
        "t": difference / np.maximum(error, 1e-300),
        "p_value": p_values,
        "fdr": np.maximum(np.apply_along_axis(benjamini_hochberg, 0, weighted), p_values),
        "score": score * np.sqrt(support)[:, None] * np.sign(difference) + 0.0,
    }


def determined_regulators(aligned: Aligned, solution: Solution) -> pd.Index:
    regulators = aligned.modelled.regulators
    return regulators[np.broadcast_to(solution.determined, len(regulators))]


def time_course(contrasts: pd.DataFrame) -> pd.DataFrame:
    """Simes's test that a regulator differs at any time, for each contrast with several."""
    timed = contrasts.dropna(subset=["time", "p_value"])
    timed = timed[timed.groupby("contrast")["time"].transform("nunique") > 1]
    timed = timed.sort_values("p_value", kind="stable")
    by_regulator = timed.groupby(["contrast", "regulator"], sort=False)
    simes = (
        timed["p_value"] * by_regulator["time"].transform("size") / (by_regulator.cumcount() + 1)
    )
    table = by_regulator[["time", "difference"]].first().reset_index()
    table["p_value"] = simes.groupby(by_regulator.ngroup()).min().to_numpy()
    rates = table.groupby("contrast")["p_value"].transform(
        lambda p: benjamini_hochberg(p.to_numpy())
    )
    place = pd.Index(contrasts["contrast"].unique()).get_indexer(table["contrast"])
    table = table.assign(fdr=rates).iloc[np.lexsort((table["p_value"], place))]
    return table.rename(columns={"time": "peak_time"}).reset_index(drop=True)


def _centred(measured: Named, samples: list[Any]) -> tuple[Named, Ints]:
    """The samples in the order in which they were measured, and their places in that."""
    columns = np.sort(measured.samples.get_indexer(samples))
    values = measured.values
    if not isinstance(values, np.ndarray):
        values = dense_rows(values, np.arange(values.shape[0]))
    if len(columns) < values.shape[1]:
        values = values[:, columns]
    means = values.mean(axis=1)
    if (gapped := np.isnan(means)).any():
        means[gapped] = pd.DataFrame(values[gapped]).mean(axis=1)
    names = measured.samples[columns]
    centred = replace(measured, values=values - means[:, None], samples=names)
    return centred, names.get_indexer(samples)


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


def _activities(
    measured: Named,
    background: Aligned,
    method: str,
    options: Mapping[str, Any],
    progress: Progress,
) -> tuple[Floats, Bools, Bools]:
    """For the background's regulators: their activities, and which are fitted and determined."""
    aligned = background
    if not METHODS[method].uses_all_genes:
        aligned = align(measured, background.prior, all_genes=False)
    if (family := METHODS[method].family) != "general":
        # Centring takes one from the rank, which a subspace method needs for each regulator.
        subspace = family == "subspace"
        counted = replace(aligned, samples=aligned.samples[subspace:])
        aligned = replace(pruned(counted, subspace), samples=aligned.samples)
    free = resolve_options(method, without_activity_constraints(options))
    solution = solve_aligned(aligned, method, free, progress)
    rows = aligned.modelled.regulators.get_indexer(background.modelled.regulators)
    fitted = rows >= 0
    ranked = background.modelled.regulators.isin(determined_regulators(aligned, solution))
    return np.where(fitted[:, None], solution.activities[rows], np.nan), fitted, ranked


def _expressed(measured: Named, regulators: pd.Index, own: Ints) -> Any:
    """Whether a regulator's transcript is in the data and not constant, as zeros are.

    That is unknown for a complex, and if the data is too small a part of the genome to say.
    """
    present = own >= 0
    found = present & (np.nan_to_num(np.abs(measured.values[own])).max(axis=1) > 1e-9)
    whole = present.mean() >= (0.1 if len(measured.genes) >= _GENOME_WIDE else 0.5)
    unknown = ~present & (regulators.isin(_COMPLEXES) | (not whole))
    return pd.arrays.BooleanArray(found, unknown)


def _explainers(weights: sparse.csr_array, z: Floats, order: Ints) -> Ints:
    """For each place in `order`, a regulator ranked above it that explains its targets, or -1.

    It does if it leaves them less than 2 standard errors, and less than half of what they had.
    """
    explainers = np.full(order.shape, -1)
    leading, places = np.unique(order[:LEADING], return_inverse=True)
    chosen, sums = weights[:, leading], weights.sum(axis=0)[leading]
    products = (chosen.T @ chosen).toarray() - np.outer(sums, sums) / weights.shape[0]
    sizes = np.sqrt(np.maximum(np.diag(products), 1e-12))
    likeness = products / np.outer(sizes, sizes)
    for at, place in enumerate(places.T):
        shared, own = likeness[np.ix_(place, place)], z[leading[place], at]
        left = np.sign(own)[:, None] * (own[:, None] - shared * own)
        left /= np.sqrt(np.maximum(1 - shared**2, 1e-6))
        left[np.triu_indices(len(place))] = np.inf
        explained = left.min(axis=1) < np.minimum(2, np.abs(own) / 2)
        explained &= np.abs(own) > 2
        explainers[: len(place), at] = np.where(explained, leading[place][left.argmin(axis=1)], -1)
    return explainers
