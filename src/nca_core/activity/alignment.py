"""Matching the prior's targets to the measured genes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from nca_core.activity.measured import Measured
from nca_core.arrays import Bools, Ints
from nca_core.errors import InputError, examples
from nca_core.genes.options import GeneIds
from nca_core.genes.translation import Annotation, Translation, translate
from nca_core.names import find_names, match_key
from nca_core.network.criteria import prune
from nca_core.network.pattern import Pattern
from nca_core.network.prior import Prior, without_repeats

LEAST_OVERLAP = 0.02
LOW_OVERLAP = 0.1
"""Shares of the genes or of the targets, whichever are fewer, that are refused or warned of."""
MOST_DENSE_VALUES = 200_000_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Named(Measured):
    """Expression under a prior's names for its genes."""

    translation: Translation
    target_rows: Ints
    regulator_rows: Ints
    """The row of each of the prior's targets, and of each regulator's own transcript, or -1."""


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
    translation: Translation

    @property
    def fitted(self) -> Bools:
        return self.why_unfitted == ""


def named(
    measured: Measured,
    prior: Prior,
    species: str | None = None,
    id_type: str | None = None,
    annotation: Annotation | None = None,
    orthologues: Annotation | None = None,
) -> Named:
    """Translate the ids to the prior's names, and average the rows that are one gene.

    Expression and a network that do not belong together are refused.
    """
    given = {"species": species, "id_type": id_type, "orthologues": orthologues}
    stated = GeneIds.validated(given, "The ids are misdescribed")
    names, n_targets = prior.regulators.tolist(), len(prior.targets)
    numbered = names[0] in ("0", "1") and names == [
        str(int(names[0]) + at) for at in range(len(names))
    ]
    translation = translate(
        measured.genes,
        prior.targets,
        # Regulators called 1, 2, 3... are not genes, nor is the pathway EGFR.
        prior.regulators + " (set)" if numbered or prior.kind != "regulator" else prior.regulators,
        np.diff(prior.pattern.gene_start),
        stated,
        measured.gene_names,
        annotation,
    )
    values, genes, has_values = measured.values, translation.names, measured.has_values
    rows = translation.place
    if genes.has_duplicates or (annotation is not None and "" in genes):
        merged, genes = pd.factorize(genes if annotation is None else genes.where(genes != ""))
        values, rows = _averaged(values, merged), np.append(merged, -1)[rows]
        has_values = np.bincount(merged + 1, has_values)[1:] > 0
    rows = np.where(has_values[rows], rows, -1)
    translation = replace(translation, place=np.where(rows < 0, -1, translation.place))
    result = Named(
        *(values, genes, measured.samples, has_values, measured.warnings),
        translation=translation,
        target_rows=rows[:n_targets],
        regulator_rows=rows[n_targets:],
    )
    doubts = _check_overlap(result, prior, result.target_rows)
    if translation.doubtful:
        doubts.append(translation.check().text)
    return replace(result, warnings=measured.warnings + doubts)


def _averaged(values: Any, merged: Ints) -> Any:
    """The mean of the rows with each number but -1. Few repeat, so the rest are only copied."""
    kept = np.flatnonzero(merged >= 0)
    merged = merged[kept]
    counts = np.bincount(merged)
    if not isinstance(values, np.ndarray):
        shares = (1 / counts[merged]).astype(np.result_type(values.dtype, np.float32))
        return sparse.csc_array((shares, (merged, kept)), (len(counts), values.shape[0])) @ values
    rows, repeated = np.empty(len(counts), np.int64), counts[merged] > 1
    rows[merged] = kept
    means = values[rows]
    means[counts > 1] = pd.DataFrame(values[kept[repeated]]).groupby(merged[repeated]).mean()
    return means


def align(measured: Measured, prior: Prior, all_genes: bool) -> Aligned:
    """Keep the edges whose target is measured. `measured` may be `named` for this prior already.

    The anchored method gets every gene, as background, and no edge from a regulator to its own
    transcript. The other methods get the targets alone, dense and in the prior's order.
    """
    data = measured if isinstance(measured, Named) else named(measured, prior)
    rows = np.where(data.has_values[data.target_rows], data.target_rows, -1)
    one, rows = _with_distinct_rows(prior, rows)
    whole, edge_rows = one.pattern, rows[one.pattern.gene]
    kept = edge_rows >= 0
    own = np.zeros(whole.n_regulators, bool)
    if all_genes:
        loops = np.flatnonzero(kept & (edge_rows == data.regulator_rows[whole.regulator]))
        kept[loops], own[whole.regulator[loops]] = False, True
        if not kept.any():
            raise InputError("The only measured targets are the regulators' own transcripts.")
        values, genes = data.values, data.genes
    else:
        values, genes = dense_rows(data.values, rows[rows >= 0]), data.genes[rows[rows >= 0]]
        if not np.nan_to_num(values).any():
            raise InputError("Every target's expression is zero, so there is nothing to fit.")
        rows = np.where(rows >= 0, np.cumsum(rows >= 0) - 1, -1)
    n_targets = whole.n_targets - np.bincount(whole.regulator[~kept], minlength=len(own))
    fitted = n_targets > 0
    pattern = whole.on_rows(rows, len(genes), kept)
    pattern = pattern if prior.kind == "regulator" else replace(pattern, defined=True)
    modelled = replace(one, pattern=pattern, targets=genes, regulators=prior.regulators[fitted])
    reasons = ["", "its only measured target is its own transcript"]
    why = np.select([fitted, own], reasons, "no measured target").astype(object)
    return Aligned(
        values, data.samples, modelled, prior, n_targets, why, data.warnings, data.translation
    )


def _with_distinct_rows(prior: Prior, rows: Ints) -> tuple[Prior, Ints]:
    """Give a gene all of its edges where the prior has it under two names, as IL8 and CXCL8."""
    found, edges = np.flatnonzero(rows >= 0), prior.pattern
    first = np.full(rows.max() + 1, -1)
    first[rows[found][::-1]] = found[::-1]
    same = np.arange(len(rows))
    same[found] = first[rows[found]]
    if (alone := same == np.arange(len(rows))).all():
        return prior, rows
    shape, extra = (edges.n_genes, edges.n_regulators), (edges.confidence, edges.origin)
    edges = Pattern.from_edges(same[edges.gene], edges.regulator, edges.sign, shape, *extra)
    # An edge that is there twice keeps the first one's annotations: joining them all is slow.
    merged = without_repeats(Prior(edges, prior.targets, prior.regulators)).pattern
    new = np.diff(edges.gene * shape[1] + edges.regulator, prepend=-1) > 0
    merged = replace(merged, origin=edges.origin[new])
    return replace(prior, pattern=merged), np.where(alone, rows, -1)


def pruned(aligned: Aligned, subspace: bool) -> Aligned:
    """Without the regulators that classical NCA discards, and the genes that only they reach."""
    pattern = aligned.modelled.pattern
    kept = prune(pattern, len(aligned.samples), subspace)
    why = aligned.why_unfitted.copy()
    why[np.delete(np.flatnonzero(aligned.fitted), kept)] = "pruned to meet the NCA criteria"
    values = aligned.values[pattern.select(kept)[1]]
    return replace(aligned, values=values, modelled=aligned.modelled.select(kept), why_unfitted=why)


def dense_rows(values: Any, rows: Ints) -> Any:
    if isinstance(values, np.ndarray):
        return values[rows]
    if len(rows) * values.shape[1] > MOST_DENSE_VALUES:
        raise InputError(
            f"The classical methods need the targets' {len(rows):,} x {values.shape[1]:,} values "
            f"as a dense table, and take at most {MOST_DENSE_VALUES:,}. Use the anchored method."
        )
    return (values.tocsc() if sparse.issparse(values) else values)[rows].toarray().astype(float)


def _check_overlap(measured: Measured, prior: Prior, rows: Ints) -> list[str]:
    """Refuse expression and a network that do not belong together, and warn if they barely do."""
    genes, targets, regulators = measured.genes, prior.targets, prior.regulators
    found = int((rows >= 0).sum())
    few = found < LEAST_OVERLAP * min(len(genes), len(targets))
    if found >= LOW_OVERLAP * min(len(genes), len(targets)) and len(regulators) <= 2 * len(targets):
        return []
    overlap = f"{found} of the network's {len(targets)} targets are among the {len(genes)} genes"
    ids = f"Targets: {examples(targets, 3)}. Genes: {examples(genes, 3)}."
    if few or len(regulators) > 2 * len(targets):
        sources = int((find_names(genes, regulators) >= 0).sum())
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
    cause = (
        f"{overlap}. They may be of another species or another type of id. {ids} State `species` "
        "and `id_type`, or give an `annotation`: a table of each id's gene. An organism that nca "
        "does not translate needs a prior of its own, or `orthologues`: a table of each gene and "
        "its counterpart in the prior."
    )
    if few:
        raise InputError(f"Only {cause}")
    return [f"Only {cause}"] if found < LOW_OVERLAP * min(len(genes), len(targets)) else []
