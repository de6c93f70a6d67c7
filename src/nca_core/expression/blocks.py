"""Verdicts on a design: what it adjusts for, and which other column explains much variance."""

from functools import cache

import numpy as np
import pandas as pd

from nca_core.arrays import Floats
from nca_core.checks import Check
from nca_core.errors import examples
from nca_core.expression.covariates import (
    ADJUST,
    amounts,
    are_labels,
    as_term,
    as_text,
    free_columns,
    kind_of,
    plain,
)
from nca_core.expression.least_squares import fit_rows
from nca_core.expression.linear import Design, crossed, is_factor, is_nested, linear_model
from nca_core.expression.replicates import not_replicates

MUCH, MOST = 0.25, 0.5
"""The shares of the variance between replicates from which a column gets a warning, or stops."""
_ROWS, _VALUES = 2000, 200_000


def check_blocks(values: Floats, sheet: pd.DataFrame) -> list[Check]:
    """`values` is genes x the samples of the parsed sheet, as log levels or ratios."""
    design = Design(sheet)
    kinds = [
        f"{plain(name)} ({column.max() + 1} {'donors' if kind_of(name) == 'donor' else 'levels'})"
        if is_factor(column)
        else f"{plain(name)} (a number)"
        for name, column in design.columns.items()
    ]
    text = f"Comparisons are adjusted for {examples(kinds, 10)}."
    checks = [Check("blocks", True, text)] if kinds else []
    wanted = min(max(_VALUES // len(sheet), 200), _ROWS)
    model, rows = design.model(), values[:: max(len(values) // wanted, 1)]
    rows = rows[np.isnan(rows).mean(axis=1) < 0.5]
    if len(complete := rows[~np.isnan(rows).any(axis=1)]) > len(rows) / 4:
        rows = complete
    known = [design.group, *design.columns.values()]
    unstated = [name for name in design.factors if name.startswith(ADJUST) and name != design.donor]

    @cache
    def variance(*added: tuple[str, ...]) -> tuple[float, int]:
        """The mean residual variance, and its df, with these columns or their combinations."""
        extra = [crossed(*(terms[name] for name in names)) for names in added]
        wider = linear_model(model.units, known + extra)[0]
        fit = fit_rows(rows, {wider: np.zeros((len(wider.level), 1))})[wider]
        return float(np.nansum(fit.variance * fit.df) / max(fit.df.sum(), 1)), wider.df

    def explained(before: tuple[float, int], after: tuple[float, int]) -> float:
        """The fall in the variance. Chance alone gives none."""
        return 1 - after[0] / before[0] if before[0] and after[1] >= max(before[1] / 4, 2) else 0

    terms = {name: design.columns[name] for name in unstated} | {"group": design.group}
    for header in [*free_columns(sheet), *unstated] if len(rows) and model.df else ():
        cells = as_text(sheet[header])
        if header not in unstated and not are_labels(cells, sheet["group"]):
            cells = (numbers := amounts(cells)[0]).fillna(numbers.mean())
        if (term := terms.setdefault(header, as_term(cells))) is None:
            continue
        if is_factor(term) and len(design.groups) > 1:
            # A difference that one level makes in one group alone would pass for the group's.
            before = variance() if is_nested(term, design.group) else variance((header,))
            if explained(before, variance((header, "group"))) > MOST:
                evidence = "joins samples that are far more alike than the others of their group"
                raise not_replicates([plain(header)], evidence)
        if (share := explained(variance(), variance((header,)))) > MUCH:
            text = (
                f"The column {plain(header)!r} explains {share:.0%} of the variance between "
                "replicates. If it is a pairing, a batch or a covariate, add it to `adjust`."
            )
            checks.append(Check("blocks", False, text))
    return checks or [
        Check("blocks", True, "Samples count as independent: no block was adjusted for.")
    ]
