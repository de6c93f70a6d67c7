"""Matching the prior's targets to the measured genes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from nca_core.activity.measured import Measured
from nca_core.arrays import Bools, Ints
from nca_core.errors import InputError, examples
from nca_core.names import match_key
from nca_core.network.criteria import prune
from nca_core.network.pattern import Pattern
from nca_core.network.prior import Prior

LEAST_OVERLAP = 0.02
LOW_OVERLAP = 0.1
"""Shares of the genes or of the targets, whichever are fewer, that are refused or warned of."""
MOST_DENSE_VALUES = 200_000_000


@dataclass(frozen=True, eq=False)
class Aligned:
    """`values` has a row for each target of `modelled`, whose regulators all have an edge."""

    values: Any
    samples: pd.Index
    modelled: Prior
    prior: Prior
    n_measured_targets: Ints
    why_unfitted: np.ndarray
    """For each regulator of `prior`, why it is not modelled; empty if it is."""
    warnings: list[str]

    @property
    def fitted(self) -> Bools:
        return self.why_unfitted == ""


def find_genes(measured: Measured, names: pd.Index) -> Ints:
    """Each name's row, or -1. Where genes differ only by case, the exact spelling decides."""
    rows = measured.genes.get_indexer(names)
    if (inexact := rows < 0).any():
        genes = measured.genes.tolist()
        last_first = sorted(range(len(genes)), key=genes.__getitem__, reverse=True)
        by_key = dict(zip(match_key(measured.genes[last_first]).tolist(), last_first, strict=True))
        rows[inexact] = [by_key.get(key, -1) for key in match_key(names[inexact]).tolist()]
    return np.where(measured.has_values[rows], rows, -1)


def align(measured: Measured, prior: Prior, all_genes: bool) -> Aligned:
    """Keep the edges whose target is measured.

    The anchored method gets every gene, as background, and no edge from a regulator to its own
    transcript. The other methods get the targets alone, dense and in the prior's order.
    """
    rows = find_genes(measured, prior.targets)
    warnings = measured.warnings + check_overlap(measured, prior, rows)
    whole = prior.pattern
    kept = rows[whole.gene] >= 0
    reached = whole.regulator_sums(kept.astype(float)) > 0
    if all_genes:
        kept &= _own_transcripts(prior)[whole.regulator] != whole.gene
        if not kept.any():
            raise InputError("The only measured targets are the regulators' own transcripts.")
        values, genes, gene = measured.values, measured.genes, rows[whole.gene[kept]]
    else:
        targets, gene = np.unique(whole.gene[kept], return_inverse=True)
        values, genes = dense_rows(measured.values, rows[targets]), measured.genes[rows[targets]]
        if not np.nan_to_num(values).any():
            raise InputError("Every target's expression is zero, so there is nothing to fit.")
    n_targets = np.bincount(whole.regulator[kept], minlength=whole.n_regulators)
    fitted = n_targets > 0
    regulator = (np.cumsum(fitted) - 1)[whole.regulator[kept]]
    pattern = Pattern.from_edges(gene, regulator, whole.sign[kept], (len(genes), int(fitted.sum())))
    modelled = Prior(pattern, genes, prior.regulators[fitted])
    reasons = ["", "its only measured target is its own transcript"]
    why = np.select([fitted, reached], reasons, "no measured target").astype(object)
    return Aligned(values, measured.samples, modelled, prior, n_targets, why, warnings)


def _own_transcripts(prior: Prior) -> Ints:
    """Each regulator's place among the targets, or -1. Those called 1, 2, 3... are not genes."""
    names, count = prior.regulators.tolist(), len(prior.regulators)
    if any(names == [str(first + at) for at in range(count)] for first in (0, 1)):
        return np.full(count, -1)
    return match_key(prior.targets).get_indexer(match_key(prior.regulators))


def pruned(aligned: Aligned, subspace: bool) -> Aligned:
    """Without the regulators that classical NCA discards, and the genes that only they reach."""
    pattern = aligned.modelled.pattern
    kept = prune(pattern, len(aligned.samples), subspace)
    why = aligned.why_unfitted.copy()
    why[np.delete(np.flatnonzero(aligned.fitted), kept)] = "pruned to meet the NCA criteria"
    values = aligned.values[pattern.select(kept)[1]]
    return replace(aligned, values=values, modelled=aligned.modelled.select(kept), why_unfitted=why)


def centred(aligned: Aligned) -> Aligned:
    return replace(aligned, values=aligned.values - np.nanmean(aligned.values, 1, keepdims=True))


def dense_rows(values: Any, rows: Ints) -> Any:
    if not sparse.issparse(values):
        return values[rows]
    if len(rows) * values.shape[1] > MOST_DENSE_VALUES:
        raise InputError(
            f"The classical methods need the targets' {len(rows):,} x {values.shape[1]:,} values "
            f"as a dense table, and take at most {MOST_DENSE_VALUES:,}. Use the anchored method."
        )
    return values.tocsc()[rows].toarray().astype(float)


def check_overlap(measured: Measured, prior: Prior, rows: Ints) -> list[str]:
    """Refuse expression and a network that do not belong together, and warn if they barely do."""
    genes, targets, regulators = measured.genes, prior.targets, prior.regulators
    found = int((rows >= 0).sum())
    overlap = f"{found} of the network's {len(targets)} targets are among the {len(genes)} genes"
    ids = f"Targets: {examples(targets, 3)}. Genes: {examples(genes, 3)}."
    few = found < LEAST_OVERLAP * min(len(genes), len(targets))
    if few or len(regulators) > 2 * len(targets):
        sources = int((find_genes(measured, regulators) >= 0).sum())
        if sources > 2 * found and len(regulators) > len(targets):
            raise InputError(
                f"{overlap}, but {sources} of its {len(regulators)} regulators are. Source and "
                "target seem swapped, or the network's matrix transposed. (If they are not, leave "
                f"the regulators' rows out of the expression.) {ids}"
            )
    if few and match_key(targets).isin(match_key(measured.samples)).sum() > found:
        raise InputError(
            f"{overlap}, but the columns have their names. The expression seems transposed: genes "
            f"must be rows. {ids}"
        )
    cause = f"{overlap}. They may be of another species or another type of id. {ids}"
    if few:
        raise InputError(f"Only {cause}")
    return [f"Only {cause}"] if found < LOW_OVERLAP * min(len(genes), len(targets)) else []
