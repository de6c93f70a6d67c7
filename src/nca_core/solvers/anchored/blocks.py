"""The targets' values as dense blocks, and the shift that a sample's genes have in common."""

from typing import Any

import numpy as np
from scipy import sparse

from nca_core.arrays import Floats, Ints
from nca_core.network.pattern import Pattern

OFFSET_VARIANCE = 0.01
"""The prior variance of a shift common to a sample's genes, in units of the noise's variance."""


def target_values(block: Any, targets: Ints) -> tuple[Floats, Floats]:
    """The targets' values, as a new array, and each sample's baseline.

    The baseline is the mean of the genes without an edge, shrunk to zero if they are few.
    """
    background = np.ones(block.shape[0], bool)
    background[targets] = False
    count = background.sum()
    total = block.T @ background.astype(float)
    if sparse.issparse(block):
        values = block[targets].astype(float).toarray(order="C")
    else:
        values = np.ascontiguousarray(block[targets], float)
        if np.isnan(total).any():
            others = block[background]
            total, count = np.nansum(others, axis=0), count - np.isnan(others).sum(axis=0)
    return values, total / (count + 1 / OFFSET_VARIANCE)


def with_offset(pattern: Pattern) -> tuple[Pattern, Ints]:
    """The network on its targets alone, plus a last regulator of them all: the common shift.

    Returns it with the targets' numbers in `pattern`. The other edges keep their order.
    """
    targets, gene = np.unique(pattern.gene, return_inverse=True)
    n_targets, offset = len(targets), pattern.n_regulators
    extended = Pattern.from_edges(
        np.concatenate([gene, np.arange(n_targets)]),
        np.concatenate([pattern.regulator, np.full(n_targets, offset)]),
        np.concatenate([pattern.sign, np.ones(n_targets)]),
        (n_targets, offset + 1),
    )
    return extended, targets
