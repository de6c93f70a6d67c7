"""Array types for annotations, and seeds for replicates."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def replicate_rng(seed: int, *position: int) -> np.random.Generator:
    """The generator of one replicate, such that no chunk size or core count changes a result."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=position))


def has_gaps(values: Floats) -> bool:
    """Whether any value is NaN. The minimum is the quickest pass that shows it."""
    return bool(np.isnan(values.min(initial=0)))
