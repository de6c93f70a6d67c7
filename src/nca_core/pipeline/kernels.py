"""Fill the cache of compiled kernels, so that parallel jobs do not each compile them.

Run as `python -m nca_core.pipeline.kernels`.
"""

import logging

import numpy as np
import pandas as pd

from nca_core.activity.fit import fit
from nca_core.network.matching import kernel, make_matching, rank_faults
from nca_core.studies.planted import Planting, plant


def compile_kernels() -> None:
    instance = plant(Planting(60, 4, 8, 2, noise=0.1), np.random.default_rng(0))
    expression = pd.DataFrame(instance.expression).add_prefix("G", axis=0)
    pattern = instance.pattern
    network = pd.DataFrame({"source": pattern.regulator, "target": expression.index[pattern.gene]})
    for method in ("anchored", "nca", "gnca_r", "robnca"):
        fit(expression, network, method)
    # With fewer samples than regulators, the network is divided, and its Jacobian tested.
    _ = fit(expression.iloc[:, :2], network, "isnca").regulators
    kernel(rank_faults)(make_matching(pattern, everyone=True))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    compile_kernels()
