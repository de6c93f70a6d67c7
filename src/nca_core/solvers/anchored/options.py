"""The options of the anchored method. It has no weights to tune: the data sets them."""

from dataclasses import dataclass

from nca_core.solvers.options import Options


@dataclass(frozen=True)
class AnchoredOptions(Options):
    max_iter: int = 500
    tol: float = 1e-2
    """A small problem, whose iterations cost little, goes on to as little as a tenth of this."""
