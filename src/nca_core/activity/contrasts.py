"""The ranked table of each comparison's regulators, for every method and every front door."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, special

from nca_core.activity.alignment import Aligned, Named
from nca_core.activity.nulls import Tested, against_other_genes, against_replicates
from nca_core.arrays import Bools, Floats, Ints
from nca_core.expression.comparisons import Plan
from nca_core.expression.differential import gene_tests
from nca_core.expression.statistics import benjamini_hochberg
from nca_core.expression.study import in_type
from nca_core.solvers.anchored.solve import prior_model

LEADING = 100
"""Among this many first regulators of a comparison, one may explain another."""
_SURE = 3


class Compared(NamedTuple):
    contrasts: pd.DataFrame
    replicate_activities: pd.DataFrame
    """Regulators x samples, less the adjusted columns' effects and the regulator's mean."""
    time_course: pd.DataFrame

    def only_ranked(self) -> "Compared":
        """Without any statement of significance."""
        untested = dict.fromkeys(
            ("standard_error", "lower", "upper", "t", "p_value", "fdr"), np.nan
        )
        table = self.contrasts.assign(**untested, replicated=False)
        return self._replace(contrasts=table, time_course=self.time_course[:0])


def by_type(found: Mapping[str, Compared]) -> Compared:
    """The tables of several cell types as one."""

    def stacked(table: str) -> pd.DataFrame:
        tables = {name: getattr(compared, table) for name, compared in found.items()}
        return pd.concat(tables, names=["cell_type", None]).reset_index(0).reset_index(drop=True)

    def beside(table: str) -> pd.DataFrame:
        tables = (getattr(c, table).add_prefix(in_type(name, "")) for name, c in found.items())
        return pd.concat(tables, axis=1)

    return Compared(stacked("contrasts"), beside("replicate_activities"), stacked("time_course"))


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
    """
    regulators, pattern = background.modelled.regulators, background.modelled.pattern
    activities = estimated.reindex(regulators).to_numpy()
    fitted, ranked = regulators.isin(estimated.index), regulators.isin(determined)
    samples = against_replicates(activities, plan.contrasts, pattern.n_targets)

    genes = gene_tests(measured.values, plan.contrasts, moderated=True)
    unlearned = prior_model(pattern)
    weights = pattern.matrix(unlearned.strengths)
    unsigned = pattern.regulator_sums(np.abs(pattern.sign)) == 0
    replicated = np.array([model.df > 0 for model, _ in plan.contrasts])
    unread = np.outer(_without_reads(measured.values), replicated)
    told = genes._replace(differences=np.where(unread, np.nan, genes.differences))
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
    table["expressed"] = _expressed(measured, own, silent[background.fitted])[which]
    explainers = _explainers(weights, np.where(strength > 0, targets.z, 0), order).T.ravel()
    table["explained_by"] = np.append(regulators.to_numpy(object), "")[explainers]
    table["replicated"] = replicated[comparison]

    adjusted = plan.design.without_blocks(activities[fitted])
    index = regulators[fitted].rename("regulator")
    return Compared(table, pd.DataFrame(adjusted, index, plan.samples), time_course(table))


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


def _expressed(measured: Named, own: Ints, silent: Bools) -> Any:
    """Whether a regulator's transcript varies, as zeros do not. Unknown if it was not measured."""
    present = own >= 0
    found = present & (np.nan_to_num(np.abs(measured.values[own])).max(axis=1) > 1e-9)
    return pd.arrays.BooleanArray(found, ~present & ~silent)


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
