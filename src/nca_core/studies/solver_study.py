"""Every method on simulated instances, against noise, outlying samples and wrong prior edges."""

import logging
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from nca_core.arrays import Floats, Ints, replicate_rng
from nca_core.errors import InputError
from nca_core.network.pattern import Pattern
from nca_core.solvers.methods import METHODS, resolve_options
from nca_core.solvers.solution import Solution
from nca_core.studies.planted import Planted, Planting, plant
from nca_core.threads import one_blas_thread

logger = logging.getLogger(__name__)

SETTING = ["factor", "level", "method"]
SCORES = ["activities", "worst_activity", "strengths", "outliers_flagged", "others_flagged"]
RESAMPLES = 2000
INTERVAL = (0.025, 0.975)


def timed_solve(
    method: str, expression: Floats, pattern: Pattern, seed: int
) -> tuple[Solution, float]:
    """A method's solution under its default options, and the CPU seconds that it took."""
    solver, options = METHODS[method].solver, resolve_options(method, {"seed": seed})
    start = time.process_time()
    solution = solver.solve(expression, pattern, options)
    return solution, time.process_time() - start


def warm_up(methods: Iterable[str]) -> None:
    """Load each method's libraries and compiled code, so that no timing includes that."""
    instance = plant(Planting(30, 4, 6, noise=0.3), np.random.default_rng(0))
    for method in methods:
        timed_solve(method, instance.expression, instance.pattern, 0)


def run_instances(
    design: Mapping[str, Any],
    levels: Mapping[str, Sequence[float]],
    methods: Sequence[str],
    seed: int,
    instances: Iterable[int],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Scores and times, a row for each instance, setting and method.

    `design` has the fields of a Planting. A setting is the design with one factor at one of its
    levels. An instance has the same truth in every setting. The scores depend only on the seed and
    on the instance's number.
    """
    changes: list[tuple[str, Any]] = [(name, at) for name in levels for at in levels[name]]
    settings = {(name, at): Planting(**{**design, name: at}) for name, at in changes}
    rows = []
    warm_up(methods)
    with one_blas_thread():
        for number in instances:
            results = {}
            for variant in dict.fromkeys(settings.values()):
                instance = plant(variant, replicate_rng(seed, number))
                results[variant] = [_score(method, instance, seed) for method in methods]
            for (factor, level), variant in settings.items():
                place = {"instance": number, "factor": factor, "level": float(level)}
                rows += [place | result for result in results[variant]]
    table, keys = pd.DataFrame(rows), ["instance", *SETTING]
    return table.reindex(columns=[*keys, *SCORES]), table.reindex(columns=[*keys, "seconds"])


def _score(method: str, instance: Planted, seed: int) -> dict[str, Any]:
    try:
        solution, seconds = timed_solve(method, instance.expression, instance.pattern, seed)
    except InputError as error:
        logger.info("%s", error)
        return {"method": method}
    activities, strengths = instance.recovery(solution)
    found = np.isin(solution.outliers, instance.outliers)
    scores = [activities.mean(), activities.min(), strengths.mean(), found.sum(), (~found).sum()]
    named = dict(zip(SCORES, map(float, scores), strict=True))
    return {"method": method, "seconds": seconds, **named}


def summarise(table: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Each measure's mean over the instances that a method could fit, in each setting.

    `low` and `high` are a 95% percentile bootstrap interval.
    """
    measures = table.columns.drop(["instance", *SETTING])
    rows = []
    for setting, group in table.groupby(SETTING, sort=False):
        values = group[measures].dropna().to_numpy()
        size = len(values)
        figures = np.full((3, len(measures)), np.nan)
        if size:
            figures[0] = values.mean(axis=0)
            figures[1:] = np.quantile(values[resample(size, seed)].mean(axis=1), INTERVAL, axis=0)
        rows += [(*setting, name, *figures[:, at], size) for at, name in enumerate(measures)]
    return pd.DataFrame(rows, columns=[*SETTING, "measure", "mean", "low", "high", "instances"])


def resample(size: int, seed: int) -> Ints:
    """Bootstrap draws of `size` items, one draw a row."""
    return replicate_rng(seed).integers(size, size=(RESAMPLES, size))
