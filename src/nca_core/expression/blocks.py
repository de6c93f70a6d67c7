"""Verdicts on a design: what it adjusts for, and which other column explains much variance."""

from dataclasses import replace

import numpy as np
import pandas as pd

from nca_core.arrays import Floats
from nca_core.checks import Check
from nca_core.errors import examples
from nca_core.expression.covariates import ADJUST, NOTE, adjusted_columns, as_variable
from nca_core.expression.least_squares import LinearModel, fit_rows
from nca_core.expression.linear import Design, as_matrix, as_term

MUCH = 0.25
"""The share of the variance between replicates from which a column is pointed out."""
_ROWS = 2000
_OWN_COLUMNS = ("sample", "condition", "time", "group", "reference")


def check_blocks(values: Floats, sheet: pd.DataFrame) -> list[Check]:
    """`values` is genes x the samples of the parsed sheet, as log levels or ratios."""
    design = Design(sheet)
    kinds = [
        f"{name} ({column.nunique()} levels)"
        if column.dtype == "category"
        else f"{name} (a number)"
        for name, column in adjusted_columns(sheet).items()
    ]
    text = f"Comparisons are adjusted for {examples(kinds, 10)}."
    checks = [Check("blocks", True, text)] if kinds else []
    model, rows = design.model(), values[:: max(len(values) // _ROWS, 1)]
    rows = rows[~np.isnan(rows).any(axis=1)]
    for header in sheet.columns.difference(_OWN_COLUMNS, sort=False):
        name = header.removeprefix(NOTE)
        column = as_variable(name, sheet[header].astype("string").fillna(""))
        if column is None or header.startswith(ADJUST):
            continue
        if (share := _explained(rows, model, as_matrix(as_term(column)))) > MUCH:
            text = (
                f"The column {name!r} explains {share:.0%} of the variance between replicates. If "
                "it is a pairing, a batch or a covariate, add it to `adjust`."
            )
            checks.append(Check("blocks", False, text))
    return checks or [
        Check("blocks", True, "Samples count as independent: no block was adjusted for.")
    ]


def _explained(rows: Floats, model: LinearModel, term: Floats) -> float:
    """The fall in the residual variance when a term is added. Chance alone gives none."""
    wider = replace(model, terms=np.hstack([model.terms, model.unit_means(term.T).T]))
    if not len(rows) or wider.df < max(model.df / 4, 1):
        return 0.0
    fits = fit_rows(rows, dict.fromkeys((model, wider), np.zeros((len(model.level), 1))))
    before, after = (fit.variance.sum() for fit in fits.values())
    return float(1 - after / before) if before else 0.0
