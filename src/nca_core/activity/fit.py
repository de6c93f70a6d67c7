"""The labelled fit: from expression and a prior network to regulator activities."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from nca_core.activity.alignment import align, centred, pruned
from nca_core.activity.classical import solve_aligned, without_activity_constraints
from nca_core.activity.contrasts import compare, plan_contrasts
from nca_core.activity.estimates import labelled
from nca_core.activity.measured import as_measured
from nca_core.activity.model import Model
from nca_core.activity.notes import fit_notes
from nca_core.activity.result import Fit
from nca_core.errors import InputError
from nca_core.network.prior import as_prior
from nca_core.solvers.methods import METHODS, resolve_options
from nca_core.solvers.solution import Progress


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
    aligned = align(
        as_measured(expression, layer), as_prior(network), METHODS[method].uses_all_genes
    )
    if prune:
        aligned = pruned(aligned, subspace=family == "subspace")
    plan = plan_contrasts(aligned.samples, samples, contrasts, control)

    pattern, labels = aligned.modelled.pattern, (aligned.modelled.regulators, aligned.samples)
    solution = solve_aligned(aligned, method, settings, progress)
    estimates = solution.estimates(aligned.values, pattern)
    differences = None
    if plan is not None:
        tested, found = solution, estimates
        if METHODS[method].free_strengths:
            # In ratios, all treated samples share the controls' noise, and free strengths fit it.
            free = resolve_options(method, without_activity_constraints(options))
            tested = solve_aligned(about_mean := centred(aligned), method, free, progress)
            found = tested.estimates(about_mean.values, pattern)
        activities, _, errors, _ = labelled(*labels, *found)
        cross_talk = Model(method, aligned.modelled, tested.projection()).cross_talk()
        differences = compare(activities, errors, cross_talk, plan)
    activities, scores, errors, p_values = labelled(*labels, *estimates)
    return Fit(
        activities,
        scores,
        errors,
        p_values,
        relative_error=solution.relative_error(aligned.values, pattern),
        model=Model(method, aligned.modelled, solution.projection()),
        contrasts=differences,
        notes=fit_notes(aligned, solution, METHODS[method], settings.tol > 0, plan is not None),
        _aligned=aligned,
        _solution=solution,
    )
