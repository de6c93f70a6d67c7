"""What a reader of a fit's results should know."""

import logging

import numpy as np
import pandas as pd

from nca_core.activity.alignment import Aligned
from nca_core.activity.diagnostics import doubts
from nca_core.checks import Check
from nca_core.errors import examples
from nca_core.solvers.methods import Method
from nca_core.solvers.solution import Solution

logger = logging.getLogger(__name__)

CELLS = (
    "These are single cells, which are no replicates, so the comparisons are only ranked. To test "
    "them on the sums of each sample's cells, use fit_cells, or `cells:` in the workflow."
)
NO_REPLICATES = (
    "Without replicates, p-values cannot show that conditions differ: they reflect only the "
    "scatter between genes."
)
TESTED = (
    "A regulator passes a contrast only if its targets moved more than other genes, and its "
    "activity differs by more than it does between replicates."
)


def comparison_checks(contrasts: pd.DataFrame | None, are_cells: bool) -> list[Check]:
    """A warning, which is also logged, if some comparisons could not be tested."""
    if contrasts is None or contrasts["replicated"].all():
        return []
    text = CELLS if are_cells else f"{NO_REPLICATES} Such comparisons are only ranked."
    logger.warning("%s", text)
    return [Check("replicates", False, text)]


def fit_notes(
    aligned: Aligned, solution: Solution, method: Method, may_stop: bool, replicated: bool
) -> list[str]:
    """The warnings, which are also logged, and then the plain remarks."""
    warnings, notes = list(aligned.warnings), []
    if solution.diverged:
        best = solution.history.argmin() + 1
        warnings.append(f"The simultaneous update diverged. This is round {best}, its best.")
    elif may_stop and not solution.converged:
        warnings.append(f"Not converged at the limit of {len(solution.history)} iterations.")
    warnings += doubts(aligned, solution, method)
    for warning in warnings:
        logger.warning("%s", warning)
    if not (aligned.translation.as_given.all() or aligned.translation.trouble):
        notes.append(aligned.translation.check().text)
    for reason in np.unique(aligned.why_unfitted[~aligned.fitted]):
        names = aligned.prior.regulators[aligned.why_unfitted == reason]
        notes.append(f"Not fitted, {reason}: {examples(names)}.")
    if len(solution.outliers):
        notes.append(f"Outlying samples: {examples(aligned.samples[solution.outliers], 20)}.")
    if not replicated:
        notes.append(f"{NO_REPLICATES} For evidence from replicates, give a sample sheet.")
    elif method.has_intervals:
        notes.append("The p-values of single samples reflect only the scatter between genes.")
    return warnings + notes
