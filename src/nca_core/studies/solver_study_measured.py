"""Every method side by side on measured data, where the truth is unknown."""

import logging
from collections.abc import Sequence

import numpy as np
import pandas as pd

from nca_core.activity.alignment import align, pruned
from nca_core.activity.measured import as_measured
from nca_core.arrays import Floats
from nca_core.errors import InputError, examples
from nca_core.network.pattern import Pattern
from nca_core.network.prior import as_prior
from nca_core.studies.planted import absolute_correlations
from nca_core.studies.solver_study import INTERVAL, resample, timed_solve, warm_up
from nca_core.threads import one_blas_thread

logger = logging.getLogger(__name__)

FOLDS = 5
ERRORS = ["relative_error", "held_out_error", "held_out_low", "held_out_high"]


def compare_methods(
    expression: pd.DataFrame, network: pd.DataFrame, methods: Sequence[str], seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The comparison and the times, each with a row for each method.

    All methods get the same genes: the targets of the network, pruned to the NCA criteria. A
    method that refuses the data has its reason in `note`.
    """
    aligned = align(as_measured(expression, None), as_prior(network), all_genes=False)
    aligned = pruned(aligned, subspace=False)
    values, pattern = aligned.values, aligned.modelled.pattern
    for warning in aligned.warnings:
        logger.warning("%s", warning)
    if not aligned.fitted.all():
        left_out = examples(aligned.prior.regulators[~aligned.fitted])
        logger.warning("Left out, for lack of measured targets or by the criteria: %s.", left_out)

    table = pd.DataFrame({"method": methods}, index=methods)
    table[["genes", "regulators", "samples"]] = len(values), pattern.n_regulators, values.shape[1]
    table[[*ERRORS, *(f"agreement_{method}" for method in methods), "seconds"]] = np.nan
    table["note"] = ""
    activities = {}
    warm_up(methods)
    with one_blas_thread():
        for method in methods:
            try:
                solution, table.loc[method, "seconds"] = timed_solve(method, values, pattern, seed)
                activities[method] = solution.activities
                residual = values - pattern.matrix(solution.strengths) @ solution.activities
                table.loc[method, ERRORS[0]] = np.sqrt(
                    np.nansum(residual**2) / np.nansum(values**2)
                )
                table.loc[method, ERRORS[1:]] = held_out_error(method, values, pattern, seed)
            except InputError as error:
                stage = "With samples held out: " if method in activities else ""
                table.loc[method, "note"] = f"{stage}{error}"
    for method, own in activities.items():
        for name, other in activities.items():
            table.loc[method, f"agreement_{name}"] = np.median(absolute_correlations(own, other))
    return table.drop(columns="seconds"), table[["method", "seconds"]]


def held_out_error(method: str, values: Floats, pattern: Pattern, seed: int) -> list[float]:
    """The relative error of samples under strengths fitted without them, and its 95% interval.

    A held-out sample's activities are its least-squares ones, so this tests the strengths.
    """
    n_samples = values.shape[1]
    fold, left = np.arange(n_samples) % FOLDS, np.empty(n_samples)
    if n_samples < 2:
        raise InputError("There is only one sample.")
    for number in np.unique(fold):
        training = np.ascontiguousarray(values[:, fold != number])
        solution, _ = timed_solve(method, training, pattern, seed)
        strengths = pattern.matrix(solution.strengths).toarray()
        left[fold == number] = [_unexplained(strengths, one) for one in values.T[fold == number]]
    total = np.nansum(values**2, axis=0)
    draws = resample(n_samples, seed)
    shares = left[draws].sum(axis=1) / total[draws].sum(axis=1)
    return np.sqrt([left.sum() / total.sum(), *np.nanquantile(shares, INTERVAL)]).tolist()


def _unexplained(strengths: Floats, sample: Floats) -> float:
    observed = ~np.isnan(sample)
    activities = np.linalg.lstsq(strengths[observed], sample[observed])[0]
    return float(np.sum((sample - strengths @ activities)[observed] ** 2))
