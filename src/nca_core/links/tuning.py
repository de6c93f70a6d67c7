"""Choosing a method's settings by validation inside the training data."""

from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np

from nca_core.links.methods import Method
from nca_core.links.metrics import measure
from nca_core.links.problem import Problem
from nca_core.links.protocols import Split, split, usable

INNER_FOLDS = 5
ENOUGH_LINKS = 300


def inner_splits(training: Problem, protocol: str, seed: int) -> list[Split]:
    """Folds of the training data under the same protocol, until they hide enough links."""
    splits: list[Split] = []
    for fold in range(INNER_FOLDS):
        if sum(held.hidden.nnz for held in splits) < ENOUGH_LINKS:
            splits += filter(usable, [split(training, protocol, seed, fold, INNER_FOLDS)])
    return splits


def tune(
    method: Method, splits: list[Split], seed: int, fixed: Mapping[str, Any]
) -> dict[str, Any]:
    """The grid's options with the best recall@10, and then AUPR. Those in `fixed` stay."""
    grid = {name: values for name, values in method.grid.items() if name not in fixed}
    if not grid or not splits:
        return dict(fixed)

    def merit(options: dict[str, Any]) -> list[float]:
        results = [
            measure(held, method.fit(held.training, seed, options), [10], seed) for held in splits
        ]
        return [np.vstack([each[name] for each in results]).mean() for name in ("recall", "aupr")]

    points = [dict(zip(grid, point, strict=True)) for point in product(*grid.values())]
    return max(({**fixed, **point} for point in points), key=merit)
