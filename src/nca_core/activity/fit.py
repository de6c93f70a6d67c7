"""The labelled fit: from expression and a prior network to regulator activities."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from nca_core.activity.alignment import align, dense_rows, named, pruned
from nca_core.activity.classical import solve_aligned
from nca_core.activity.contrasts import compare, determined_regulators
from nca_core.activity.estimates import labelled
from nca_core.activity.measured import Measured, as_measured, as_ratios
from nca_core.activity.model import Model
from nca_core.activity.notes import CELLS, TESTED, fit_notes
from nca_core.activity.result import Fit
from nca_core.errors import InputError
from nca_core.expression.blocks import check_blocks
from nca_core.expression.comparisons import (
    Contrasts,
    named_contrasts,
    plan_comparisons,
    sheet_with_controls,
)
from nca_core.expression.counts import bulk_levels
from nca_core.expression.screening import require_one_direction, usable_samples
from nca_core.genes.translation import Annotation
from nca_core.network.prior import as_prior
from nca_core.solvers.methods import METHODS, resolve_options
from nca_core.solvers.solution import Progress

logger = logging.getLogger(__name__)

_SCREENED_VALUES, _FEWEST_SCREENED_GENES = 200_000, 1000


def fit(
    expression: Any,
    network: pd.DataFrame,
    method: str = "anchored",
    *,
    samples: pd.DataFrame | None = None,
    contrasts: Contrasts | None = None,
    control: str | Mapping[str, str] | None = None,
    condition: str | Sequence[str] | None = None,
    adjust: str | Sequence[str] | None = None,
    species: str | None = None,
    id_type: str | None = None,
    annotation: Annotation | None = None,
    ratios: bool = False,
    prune: bool = False,
    layer: str | None = None,
    progress: Progress = None,
    **options: Any,
) -> Fit:
    """Decompose log ratios E (genes x samples) into strengths A and activities P, E = AP.

    `expression` is a DataFrame with NaN for missing values, or an AnnData, whose counts are found
    (or named by `layer`) and normalised.
    `network` has the columns source, target and optionally weight, or is a genes x regulators
    matrix. `ratios` accepts values that do not look like log ratios. `prune` discards the
    regulators that break the NCA criteria. `progress` is called after each step. `options` are
    seed, max_iter, tol, restarts and the method's own.

    `samples` is a sample sheet for replicate-level columns. `contrasts` maps a name to [A, B] for
    A - B, or to [[A, B], [C, D]] for (A - B) - (C - D), and `control` adds each group against its
    control. `condition` names the sheet's columns that make the conditions, and `adjust` those to
    adjust for: by default, those named as blocks, such as donor or batch.

    Human and mouse ids are translated to the prior's names. `species` and `id_type` ("symbol",
    "ensembl" or "entrez") are recognised unless stated. `annotation` gives each id's gene instead:
    a file, a mapping or a table of two columns.
    """
    settings = resolve_options(method, options)
    family = METHODS[method].family
    if prune and family == "general":
        raise InputError(f"The method {method!r} keeps every regulator, so it does not prune.")
    plan, warnings, are_cells = None, list[str](), False
    if samples is not None:
        if hasattr(expression, "obs") and not ratios:
            table = bulk_levels(expression, layer)
            are_cells = table is None
            expression, layer = (expression, layer) if table is None else (table, None)
        pairs, columns = named_contrasts(contrasts), _sample_names(expression)
        sheet = sheet_with_controls(samples, columns, pairs, control, condition, adjust)
        if are_cells:
            measured = as_measured(expression[sheet["sample"].to_numpy()], layer, "ratios")
        else:
            measured, sheet, warnings = _replicates(expression, layer, sheet, ratios)
        plan = plan_comparisons(sheet, pairs)
    elif contrasts or control is not None or condition or adjust:
        raise InputError("Contrasts, controls and `adjust` need a sample sheet: pass `samples`.")
    else:
        measured = as_measured(expression, layer, "anything" if ratios else "ratios")
    prior = as_prior(network)
    measured = named(measured, prior, species, id_type, annotation)
    aligned = align(measured, prior, METHODS[method].uses_all_genes)
    if prune:
        aligned = pruned(aligned, subspace=family == "subspace")

    pattern, labels = aligned.modelled.pattern, (aligned.modelled.regulators, aligned.samples)
    solution = solve_aligned(aligned, method, settings, progress)
    estimates = solution.estimates(aligned.values, pattern)
    notes = warnings + fit_notes(aligned, solution, METHODS[method], settings.tol > 0, bool(plan))
    compared = None
    if plan:
        only = determined_regulators(aligned, solution)
        compared = compare(measured, prior, plan, method, options, progress, only)
        compared = compared.only_ranked(CELLS) if are_cells else compared
        notes += compared.notes or [TESTED]
    activities, scores, errors, p_values = labelled(*labels, *estimates)
    return Fit(
        activities,
        scores,
        errors,
        p_values,
        model=Model(method, aligned.modelled, solution.projection()),
        notes=notes,
        translation=measured.translation,
        _aligned=aligned,
        _solution=solution,
        **(compared.tables() if compared else {"contrasts": None}),
    )


def _sample_names(expression: Any) -> pd.Index:
    if isinstance(expression, pd.DataFrame):
        return expression.columns
    return expression.obs_names if hasattr(expression, "obs") else as_measured(expression).samples


def _replicates(
    expression: Any, layer: str | None, sheet: pd.DataFrame, as_they_are: bool
) -> tuple[Measured, pd.DataFrame, list[str]]:
    """The sheet's usable samples, the sheet without the others, and warnings about both."""

    def listed() -> Measured:
        kept = _sample_names(expression).isin(sheet["sample"])
        own = expression
        if not kept.all():
            own = expression[kept] if hasattr(expression, "obs") else expression.loc[:, kept]
        return as_measured(own, layer, "anything" if as_they_are else "log levels")

    measured, warnings = listed(), list[str]()
    screened = max(_SCREENED_VALUES // len(sheet), _FEWEST_SCREENED_GENES)
    spread = np.arange(0, len(measured.genes), max(len(measured.genes) // screened, 1))
    values = pd.DataFrame(dense_rows(measured.values, spread), columns=measured.samples)
    if not as_they_are:
        sheet, warnings = usable_samples(values, sheet)
        require_one_direction(values, sheet)
        controls = sheet["sample"][sheet["group"] == sheet.get("reference")]
        measured = as_ratios(listed() if warnings else measured, controls)
    checks = check_blocks(values[sheet["sample"]].to_numpy(), sheet)
    warnings += [check.text for check in checks if not check.ok]
    for warning in warnings:
        logger.warning("%s", warning)
    return measured, sheet, warnings
