"""Fit the anchored model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from nca_core.arrays import Floats
from nca_core.network.pattern import Pattern
from nca_core.solvers.anchored.model import AnchoredModel, filled, project
from nca_core.solvers.anchored.options import AnchoredOptions
from nca_core.solvers.solution import Solution


@dataclass(kw_only=True)
class AnchoredSolution(Solution):
    scores: Floats
    standard_errors: Floats
    p_values: Floats
    strength_errors: Floats
    relative_error: float
    model: AnchoredModel


def solve(
    expression: Any,
    pattern: Pattern,
    options: AnchoredOptions,
    progress: Callable[[], object] | None = None,
) -> AnchoredSolution:
    """Ridge activities on the prior's signs."""
    model = AnchoredModel(np.where(pattern.sign == 0, 1.0, pattern.sign))
    activities, scores, errors, p_values = project(model, pattern, expression)
    genes = np.unique(pattern.gene)
    values, matrix = filled(expression)[genes], pattern.matrix(model.strengths)[genes]
    total = (values * values).sum()
    fitted = (activities * ((matrix.T @ matrix) @ activities - 2 * (matrix.T @ values))).sum()
    if progress:
        progress()
    return AnchoredSolution(
        model.strengths,
        activities,
        np.array([total + fitted]),
        scores=scores,
        standard_errors=errors,
        p_values=p_values,
        strength_errors=np.ones(pattern.n_edges),
        relative_error=float(np.sqrt(max(total + fitted, 0) / max(total, 1e-300))),
        model=model,
    )
