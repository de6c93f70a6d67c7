"""The labelled fit: from expression and a prior network to regulator activities."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from nca_core.activity.alignment import Aligned, align, pruned
from nca_core.activity.classical import bounds_of, solve_classical
from nca_core.activity.contrasts import compare, plan_contrasts
from nca_core.activity.estimates import labelled
from nca_core.activity.measured import as_measured
from nca_core.activity.model import ClassicalModel, Model, classical_estimates
from nca_core.activity.result import Fit
from nca_core.errors import InputError, examples
from nca_core.network.prior import as_prior
from nca_core.solvers.anchored.solve import AnchoredSolution
from nca_core.solvers.methods import METHODS, resolve_options
from nca_core.solvers.options import interval
from nca_core.solvers.solution import Progress, Solution

logger = logging.getLogger(__name__)


def fit(
    expression: Any,
    network: pd.DataFrame,
    method: str = "anchored",
    *,
    samples: pd.DataFrame | None = None,
    contrasts: Mapping[str, Sequence[str]] | None = None,
    control: str | Mapping[str, str] | None = None,
    prune: bool = False,
    layer: str | None = None,
    progress: Progress = None,
    **options: Any,
) -> Fit:
    """Decompose log ratios E (genes x samples) into strengths A and activities P, E = AP.

    `expression` is a DataFrame with NaN for missing values, or an AnnData (its X, or `layer`).
    `network` has the columns source, target and optionally weight, or is a genes x regulators
    matrix. `samples` is a sample sheet for replicate-level columns, `contrasts` maps a name to two
    of its conditions, and `control` adds a contrast of each group with its control. `prune`
    discards the regulators that break the NCA criteria. `progress` is called after each step.
    `options` are seed, max_iter, tol, restarts and the method's own.
    """
    settings = resolve_options(method, options)
    family = METHODS[method].family
    if prune and family == "general":
        raise InputError(f"The method {method!r} keeps every regulator, so it does not prune.")
    aligned = align(as_measured(expression, layer), as_prior(network), method == "anchored")
    if prune:
        aligned = pruned(aligned, subspace=family == "subspace")
    plan = plan_contrasts(aligned.samples, samples, contrasts, control)

    pattern = aligned.modelled.pattern
    if method == "anchored":
        solution = METHODS[method].solver.solve(aligned.values, pattern, settings, progress)
    else:
        solution = solve_classical(aligned, method, settings, progress)

    if isinstance(solution, AnchoredSolution):
        matrices = (
            solution.activities,
            solution.scores,
            solution.standard_errors,
            solution.p_values,
        )
        error, model = solution.relative_error, Model(method, aligned.modelled, solution.model)
    else:
        matrices = classical_estimates(
            aligned.values, pattern, solution.strengths, solution.activities
        )
        residual = aligned.values - pattern.matrix(solution.strengths) @ solution.activities
        error = float(np.sqrt(np.nansum(residual**2) / np.nansum(aligned.values**2)))
        ridge, bounds = solution.settings.get("ridge", 0.0), interval(bounds_of(settings)[1])
        model = Model(method, aligned.modelled, ClassicalModel(solution.strengths, ridge, bounds))

    activities, *others = labelled(aligned.modelled.regulators, aligned.samples, *matrices)
    differences = None if plan is None else compare(activities, others[1], plan)
    notes = _notes(aligned, solution, stopped_early=settings.tol > 0, replicated=plan is not None)
    return Fit(activities, *others, error, model, differences, notes, aligned, solution)


def _notes(
    aligned: Aligned, solution: Solution, stopped_early: bool, replicated: bool
) -> list[str]:
    """Everything that the user should know; what may be a mistake is also logged."""
    warnings, notes = list(aligned.warnings), []
    rounds = len(solution.history)
    if solution.diverged:
        best = solution.history.argmin() + 1
        warnings.append(f"The simultaneous update diverged. This is round {best}, its best.")
    elif stopped_early and not solution.converged:
        warnings.append(
            f"The fit had not converged at its limit of {rounds} iterations (max_iter)."
        )
    for warning in warnings:
        logger.warning("%s", warning)
    for reason in np.unique(aligned.why_unfitted[~aligned.fitted]):
        names = aligned.prior.regulators[aligned.why_unfitted == reason]
        notes.append(f"Not fitted, {reason}: {examples(names)}.")
    if len(solution.outliers):
        notes.append(f"Outlying samples: {examples(aligned.samples[solution.outliers], 20)}.")
    scatter = "The uncertainty of single activities reflects only scatter between genes"
    if replicated:
        notes.append(f"{scatter}; that of the contrasts comes from the replicates.")
    else:
        notes.append(f"{scatter}. For evidence from replicates, give a sample sheet.")
    return warnings + notes
