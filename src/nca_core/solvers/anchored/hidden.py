"""Responses that many samples of a varied collection share, such as slow growth or stress.

They hide what is particular to a sample, so scores discount them. In a designed experiment or
among cell types the shared responses are the biology itself, and nothing is discounted.
"""

import numpy as np
from scipy import linalg

from nca_core.arrays import Floats
from nca_core.solvers.anchored.learning import Learner

COUNT = 10
LEAST_SAMPLES = 50
LEAST_KEPT = 0.25
DOMINANT_SHARE = (0.25, 0.35)
"""As the first response's share of the variance rises through this range, the discount ends."""
OWN_SIGNAL = (0.1, 0.25)
"""It begins as the regulator signal that the responses leave rises through this range."""


def hidden_responses(learner: Learner, z_values: Floats, trust: float) -> Floats:
    """Targets x responses: W, such that (I - W W^T) Z has the leading components of Z shrunk.

    `z_values` are the regulators' estimates over their standard deviations under noise alone.
    """
    n_genes, n_samples = learner.values.shape
    if min(n_genes, n_samples) < LEAST_SAMPLES:
        return np.empty((n_genes, 0))
    leading = (n_samples - COUNT - 1, n_samples - 1)
    sizes, directions = linalg.eigh(learner.products, lower=True, subset_by_index=leading)
    sizes = np.maximum(sizes, 1e-9 * n_genes)
    ordinary, sizes, directions = sizes[0], sizes[1:], directions[:, 1:]
    shares = sizes / np.trace(learner.products)

    own = z_values - z_values @ directions @ directions.T
    own_signal = (own**2).mean() - (1 - shares.sum())
    varied = np.interp(own_signal, OWN_SIGNAL, (0, 1)) * np.interp(
        shares[-1], DOMINANT_SHARE, (1, 0)
    )
    removed = varied * (1 - trust) * (1 - np.maximum(ordinary / sizes, LEAST_KEPT))
    return learner.values @ (directions * np.sqrt(removed / sizes))
