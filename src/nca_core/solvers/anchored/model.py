"""A fitted model, and the activities that it gives to samples."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse, special

from nca_core.arrays import Floats
from nca_core.network.pattern import Pattern


@dataclass(frozen=True)
class AnchoredModel:
    """Plain arrays: `np.savez(path, **vars(model))` and `AnchoredModel(**np.load(path))`."""

    strengths: Floats


def filled(expression: Any) -> Any:
    return expression.astype(float) if sparse.issparse(expression) else np.nan_to_num(expression)


def project(
    model: AnchoredModel, pattern: Pattern, expression: Any
) -> tuple[Floats, Floats, Floats, Floats]:
    """Activities, scores, standard errors and p-values, each regulators x samples."""
    values, matrix = filled(expression), pattern.matrix(model.strengths)
    gram = (matrix.T @ matrix).toarray()
    cross = matrix.T @ values
    cross = cross.toarray() if sparse.issparse(cross) else cross
    inverse = np.linalg.inv(gram + np.eye(len(gram)))
    activities = inverse @ cross
    residual = (values * values).sum(axis=0) - (activities * cross).sum(axis=0)
    errors = np.sqrt(np.outer(np.diag(inverse), np.maximum(residual, 1e-30) / pattern.n_genes))
    scores = activities / errors
    return activities, scores, errors, 2 * special.ndtr(-np.abs(scores))
