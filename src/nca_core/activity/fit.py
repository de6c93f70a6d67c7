"""The labelled fit: from expression and a prior network to regulator activities."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from nca_core.activity.alignment import Aligned, align, centred, pruned
from nca_core.activity.classical import bounds_of, solve_classical, without_activity_constraints
from nca_core.activity.contrasts import compare, plan_contrasts
from nca_core.activity.estimates import labelled
from nca_core.activity.measured import as_measured
from nca_core.activity.model import ClassicalModel, Model, classical_estimates
from nca_core.activity.notes import fit_notes
from nca_core.activity.result import Fit
from nca_core.errors import InputError
from nca_core.network.prior import as_prior
from nca_core.solvers.methods import METHODS, resolve_options
from nca_core.solvers.options import interval
from nca_core.solvers.solution import Progress, Solution

_Solved = tuple[Solution, list[Any], float, Model]
"""The solution, the tables of `Estimates`, the relative error and the model."""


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

    solve = _solve_anchored if method == "anchored" else _solve_classical
    solution, tables, error, model = solve(aligned, method, settings, progress)
    differences = None
    if plan is not None:
        tested, tested_model = tables, model
        if method != "anchored":
            # In ratios, all treated samples share the controls' noise, and free strengths fit it.
            free = resolve_options(method, without_activity_constraints(options))
            _, tested, _, tested_model = solve(centred(aligned), method, free, progress)
        activities, _, errors, _ = tested
        differences = compare(activities, errors, tested_model.cross_talk(), plan)
    activities, scores, errors, p_values = tables
    return Fit(
        activities,
        scores,
        errors,
        p_values,
        relative_error=error,
        model=model,
        contrasts=differences,
        notes=fit_notes(aligned, solution, may_stop=settings.tol > 0, replicated=plan is not None),
        _aligned=aligned,
        _solution=solution,
    )


def _solve_anchored(aligned: Aligned, method: str, options: Any, progress: Progress) -> _Solved:
    found = METHODS[method].solver.solve(
        aligned.values, aligned.modelled.pattern, options, progress
    )
    matrices = (found.activities, found.scores, found.standard_errors, found.p_values)
    tables = labelled(aligned.modelled.regulators, aligned.samples, *matrices)
    return found, tables, found.relative_error, Model(method, aligned.modelled, found.model)


def _solve_classical(aligned: Aligned, method: str, options: Any, progress: Progress) -> _Solved:
    values, pattern = aligned.values, aligned.modelled.pattern
    found = solve_classical(aligned, method, options, progress)
    matrices = classical_estimates(values, pattern, found.strengths, found.activities)
    residual = values - pattern.matrix(found.strengths) @ found.activities
    error = float(np.sqrt(np.nansum(residual**2) / np.nansum(values**2)))
    ridge, bounds = found.settings.get("ridge", 0.0), interval(bounds_of(options)[1])
    model = Model(method, aligned.modelled, ClassicalModel(found.strengths, ridge, bounds))
    return found, labelled(aligned.modelled.regulators, aligned.samples, *matrices), error, model
