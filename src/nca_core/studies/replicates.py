"""Seeds for replicates, such that no chunk size or core count changes a result."""

import numpy as np


def replicate_rng(seed: int, *position: int) -> np.random.Generator:
    """The generator of one replicate, from the config's seed and the replicate's own indices."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=position))
