"""Why a fit says what it says: the targets behind an activity, edge signs and look-alikes."""

import numpy as np
import pandas as pd
from scipy import sparse

from nca_core.activity.alignment import Aligned
from nca_core.activity.estimates import Z_95
from nca_core.arrays import Floats, Ints
from nca_core.network.prior import Prior

ALIKE = 0.9
"""The cosine between two regulators' strengths above which the data can hardly separate them."""


def target_contributions(
    aligned: Aligned, strengths: Floats, activities: Floats, edges: Ints, samples: Ints
) -> pd.DataFrame:
    """What the target of each edge says about its regulator, in the sample given for that edge.

    `own_share` is the target's expression less what its other regulators explain. Times the
    strength, over the regulator's summed squared strengths, it gives `contribution`; these add up
    to the regulator's least-squares activity with the others held fixed.
    """
    modelled = aligned.modelled
    pattern = modelled.pattern
    gene, regulator, strength = pattern.gene[edges], pattern.regulator[edges], strengths[edges]
    expression = np.asarray(aligned.values[gene, samples], float).ravel()
    rows = pattern.matrix(strengths)[gene].tocoo()
    explained = np.bincount(
        rows.row, rows.data * activities[rows.col, samples[rows.row]], len(gene)
    )
    own_share = expression - explained + strength * activities[regulator, samples]
    weight = np.bincount(regulator, strength**2 * ~np.isnan(expression))[regulator]
    table = pd.DataFrame(
        {
            "regulator": modelled.regulators[regulator],
            "sample": aligned.samples[samples],
            "target": modelled.targets[gene],
            "strength": strength,
            "expression": expression,
            "own_share": own_share,
            "contribution": strength * own_share / np.maximum(weight, 1e-300),
        }
    )
    support = table["contribution"].to_numpy() * np.sign(activities[regulator, samples])
    return table.iloc[np.lexsort((-support, regulator))].reset_index(drop=True)


def sign_evidence(prior_sign: Floats, strengths: Floats, errors: Floats) -> np.ndarray:
    """How each edge's fitted sign stands to its prior one, if its 95% interval excludes zero."""
    clear = np.abs(strengths) > Z_95 * errors
    return np.select(
        [~clear, prior_sign == 0, prior_sign * strengths < 0],
        ["undecided", "supplied", "contradicted"],
        "consistent",
    )


def look_alike_groups(modelled: Prior, strengths: Floats) -> list[str]:
    """For each regulator, its group's members, or nothing if it stands alone.

    Two regulators are linked if they have the same targets or nearly proportional strengths.
    """
    from scipy.sparse.csgraph import connected_components

    pattern = modelled.pattern

    def cosines(values: Floats) -> sparse.csr_array:
        lengths = np.sqrt(pattern.regulator_sums(values**2)).clip(1e-300)
        unit = pattern.matrix(values / lengths[pattern.regulator])
        return abs(unit.T @ unit)

    linked = (cosines(strengths) > ALIKE) + (cosines(np.ones(pattern.n_edges)) > 1 - 1e-9)
    _, group = connected_components(linked, directed=False)
    shared = np.flatnonzero(np.bincount(group) > 1)
    members = {number: ", ".join(modelled.regulators[group == number]) for number in shared}
    return [members.get(number, "") for number in group]
