"""What every solver returns."""

from dataclasses import dataclass, field

import numpy as np

from nca_core.arrays import Floats, Ints


@dataclass
class Solution:
    """A decomposition E = A P, in any scale and orientation."""

    strengths: Floats
    """A, one value for each edge of the pattern."""
    activities: Floats
    """P, regulators x samples."""
    history: Floats
    """The method's objective after each iteration; one value for a non-iterative method."""
    converged: bool = True
    diverged: bool = False
    outliers: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    """The samples that ROBNCA flags."""
    settings: dict[str, float] = field(default_factory=dict)
    """Weights that the solver chose from the data."""
