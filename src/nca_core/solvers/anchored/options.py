"""The options of the anchored method."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AnchoredOptions:
    seed: int = 0
    max_iter: int = 30
    tol: float = 1e-3
    restarts: int = 1
