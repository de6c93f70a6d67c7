"""What every solver returns."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from nca_core.arrays import Floats, Ints

Progress = Callable[[], object] | None
"""A function that a solver calls after each step of long work."""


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
    agreement: Floats | None = None
    """For each regulator, the median similarity of its activities in the other starts to these."""
    parts: list[Ints] | None = None
    """The division that ISNCA used."""
