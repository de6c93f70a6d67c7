"""What every solver returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from nca_core.arrays import Bools, Floats, Ints
from nca_core.network.pattern import Pattern

Progress = Callable[[], object] | None
"""A function that a solver calls after each step of long work."""


class Estimated(NamedTuple):
    """Regulators x samples. A method without intervals has no errors or p-values."""

    activities: Floats
    scores: Floats
    standard_errors: Any = None
    p_values: Any = None


class Projection(Protocol):
    """What a fit learned, as a dataclass of plain arrays that can be saved."""

    @property
    def strengths(self) -> Floats: ...

    def project(self, pattern: Pattern, expression: Any) -> Estimated:
        """Estimate each sample of genes x samples, sparse or with NaN for missing values."""


@dataclass
class Solution:
    """A decomposition E = A P, with its own estimates, errors and projection.

    These are those of least squares, unless a method's subclass has better ones. The arguments of
    the methods are those that the solver was given.
    """

    strengths: Floats
    """A, one value for each edge of the pattern."""
    activities: Floats
    """P, regulators x samples."""
    history: Floats
    """The method's objective after each iteration; one value for a non-iterative method."""
    converged: bool = True
    diverged: bool = False
    outliers: Ints = field(default_factory=np.empty(0, np.int64).copy)
    """The samples that ROBNCA flags."""
    settings: dict[str, float] = field(default_factory=dict)
    """Weights that the solver chose from the data."""
    agreement: Floats | None = None
    """For each regulator, the median similarity of its activities in the other starts to these."""
    steady: Bools | np.bool_ = np.True_
    """For each regulator, whether the starts that fit about as well gave it these activities."""
    parts: list[Ints] | None = None
    """The division that ISNCA used."""
    determined: Bools | np.bool_ = np.True_
    """For each regulator, whether the data determines its activities. If not, it has no score."""
    held_by_prior: bool = False
    """Whether a penalty pulled the strengths to the prior's."""
    activity_bounds: tuple[float, float] = (-np.inf, np.inf)
    ridge: Floats | float = 0.0
    """The penalty on a regulator's squared activities, as a share of its squared strengths."""
    instruments: Floats = field(default_factory=np.empty((0, 0)).copy)
    """Genes x regulators, if the residuals are orthogonal to these and not to the strengths."""

    def projection(self) -> Any:
        """A `Projection`."""
        from nca_core.solvers.regression import LeastSquares

        return LeastSquares(
            self.strengths, self.ridge, self.activity_bounds, self.determined, self.instruments
        )

    def estimates(self, expression: Any, pattern: Pattern) -> Estimated:
        return self.projection().scored(pattern, expression, self.activities)

    def strength_errors(self, expression: Any, pattern: Pattern) -> Floats:
        from nca_core.solvers.regression import strength_errors

        return strength_errors(expression, pattern, self.strengths, self.activities)

    def relative_error(self, expression: Any, pattern: Pattern) -> float:
        """|E - AP|_F / |E|_F over the observed values of the targets."""
        residual = expression - pattern.matrix(self.strengths) @ self.activities
        return float(np.sqrt(np.nansum(residual**2) / np.nansum(expression**2)))
