"""Why a fit says what it says: the targets behind an activity, edge signs and look-alikes."""

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse

from nca_core.activity.alignment import Aligned
from nca_core.activity.estimates import Z_95
from nca_core.arrays import Bools, Floats, Ints
from nca_core.network.pattern import Pattern
from nca_core.network.prior import ANNOTATIONS, Prior
from nca_core.solvers.solution import Solution

OVERLAPS = 5
ALIKE = 0.9
"""The cosine between two regulators' strengths above which the data can hardly separate them."""


def target_contributions(
    aligned: Aligned, solution: Solution, edges: Ints, samples: Ints, most: int | None
) -> pd.DataFrame:
    """What the target of each edge says about its regulator, in the sample given for that edge.

    `edges` are sorted by regulator. `own_share` is the target's expression less what its other
    regulators explain, as far as the fit trusts them. Times the strength, over the regulator's
    summed squared strengths, it gives `contribution`; these add up to the regulator's
    least-squares activity with the others held fixed.
    """
    modelled, activities = aligned.modelled, solution.activities
    pattern, trust = modelled.pattern, solution.settings.get("trust", 1.0)
    gene, regulator = pattern.gene[edges], pattern.regulator[edges]
    strength, activity = solution.strengths[edges], activities[regulator, samples]
    expression = own_share = np.asarray(aligned.values[gene, samples], float).ravel()
    if trust:
        loadings, explained = pattern.matrix(solution.strengths), np.empty(len(edges))
        for sample, at in pd.Series(samples).groupby(samples).indices.items():
            explained[at] = loadings[gene[at]] @ activities[:, sample]
        own_share = expression - trust * (explained - strength * activity)
    weight = np.bincount(regulator, strength**2 * ~np.isnan(expression))[regulator]
    contribution = strength * own_share / np.maximum(weight, 1e-300)
    against = -contribution * np.sign(activity)
    bounds = [0, *(np.flatnonzero(np.diff(regulator)) + 1), len(edges)]
    at = np.concatenate(
        [a + np.argsort(against[a:b], stable=True)[:most] for a, b in pairwise(bounds)]
    )
    sign, origin = pattern.sign[edges[at]], pattern.origin[edges[at]]
    return pd.DataFrame(
        {
            "regulator": modelled.regulators[regulator[at]],
            "sample": aligned.samples[samples[at]],
            "target": modelled.targets[gene[at]],
            "strength": strength[at],
            "expression": expression[at],
            "own_share": own_share[at],
            "contribution": contribution[at],
            "prior_sign": np.where(sign == 0, np.nan, sign),
            "confidence": pattern.confidence[edges[at]],
        }
        | dict.fromkeys(ANNOTATIONS)
        | {name: texts[origin] for name, texts in modelled.annotations.items()}
        | determined_column(solution, regulator[at])
    )


def determined_column(solution: Solution, regulator: Ints) -> dict[str, Bools]:
    """For a table with these regulators as its rows, if any regulator is not determined."""
    determined = np.asarray(solution.determined)
    return {} if determined.all() else {"determined": determined[regulator]}


def sign_evidence(prior_sign: Floats, strengths: Floats, errors: Floats) -> np.ndarray:
    """How each edge's fitted sign stands to its prior one, if its 95% interval excludes zero."""
    clear = np.abs(strengths) > Z_95 * errors
    verdict = np.select([~clear, prior_sign == 0, prior_sign * strengths < 0], [0, 1, 2], 3)
    return np.array(["undecided", "supplied", "contradicted", "consistent"], object)[verdict]


def _cosines(pattern: Pattern, strengths: Floats) -> Floats:
    lengths = np.sqrt(pattern.regulator_sums(strengths**2)).clip(1e-300)
    unit = pattern.matrix(strengths / lengths[pattern.regulator])
    return (unit.T @ unit).toarray()


def overlap_table(modelled: Prior, strengths: Floats) -> pd.DataFrame:
    """For each regulator, those whose strengths are most like its own, by their cosine.

    Much smaller regulons count less in this choice, as they cannot be the cause of its score.
    """
    pattern = modelled.pattern
    cosines = _cosines(pattern, strengths)
    np.fill_diagonal(cosines, 0.0)
    rivalry = np.sqrt(pattern.n_targets / np.add.outer(pattern.n_targets, pattern.n_targets))
    nearest = np.argsort(-np.abs(cosines) * rivalry, axis=1)[:, :OVERLAPS]
    one, place = np.nonzero(np.take_along_axis(cosines, nearest, axis=1))
    other, targets = nearest[one, place], pattern.matrix(np.ones(pattern.n_edges)).T.tocsr()
    return pd.DataFrame(
        {
            "regulator": modelled.regulators[one],
            "other": modelled.regulators[other],
            "shared": (targets[one] * targets[other]).sum(axis=1).astype(int),
            "similarity": cosines[one, other],
        }
    )


def look_alike_groups(modelled: Prior, strengths: Floats) -> list[str]:
    """For each regulator, its group's members, or nothing if it stands alone.

    Two regulators are linked if they have the same targets or nearly proportional strengths.
    """
    from scipy.sparse.csgraph import connected_components

    pattern = modelled.pattern
    # Sums of random whole numbers are exact, and equal only for equal sets of targets.
    marks = np.random.default_rng(0).integers(2**32, size=(pattern.n_genes, 2)).astype(float)
    regulon = np.unique(
        pattern.matrix(np.ones(pattern.n_edges)).T @ marks, axis=0, return_inverse=True
    )[1].ravel()  # NumPy 2.0.0 gives a column.
    linked = (np.abs(_cosines(pattern, strengths)) > ALIKE) | (regulon[:, None] == regulon)
    _, group = connected_components(sparse.csr_array(linked), directed=False)
    shared = np.flatnonzero(np.bincount(group) > 1)
    members = {number: ", ".join(modelled.regulators[group == number]) for number in shared}
    return [members.get(number, "") for number in group]
