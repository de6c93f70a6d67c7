"""A claim with the test that decides it, and the statistics that several tests share."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from nca_core.claims import Kind
from nca_core.studies.isnca_paper.tables import curves

Outcome = tuple[str, bool | None]
"""Our value in words, and whether the claim holds; None if these data cannot say."""

POINTS = 10
"""A percentage agrees with the paper's if it lies within this many points."""
NEAR = f"within {POINTS} points of the paper's"
SETTLED = 0.05
SETTLES = f"the mean error stays within {SETTLED:.0%} of its range from its last value, from round"


@dataclass(frozen=True)
class Criterion:
    """`judge` takes one system's rows of the table that `table` names."""

    table: str
    claim: str
    paper_value: str
    criterion: str
    judge: Callable[[pd.DataFrame], Outcome]
    panel: int = 0
    """Which of that system's panels shows it, counted from the left."""
    figure: str = ""
    """The file that shows it, if that is not the table's own figure."""
    kind: Kind = "claim"
    always_listed: bool = True


def of(fits: pd.DataFrame, method: str) -> pd.DataFrame:
    return fits[fits["method"] == method]


def percent_near(hits: pd.Series, paper: float) -> Outcome:
    percent = 100 * hits.sum() / len(hits)
    return f"{percent:.0f}%", bool(abs(percent - paper) <= POINTS)


def settles(fits: pd.DataFrame, limits: dict[str, int]) -> Outcome:
    """Whether each method's mean error has settled by its limit, and lower than it began."""
    words, holds = [], True
    for method, limit in limits.items():
        mean = curves(of(fits, method)).mean().to_numpy()
        away = np.abs(mean - mean[-1]) > SETTLED * np.ptp(mean)
        settled = np.flatnonzero(away).max(initial=-1) + 2
        fell = mean[-1] < mean[0]
        words.append(f"{method}: round {settled}" if fell else f"{method}: the error rose")
        holds &= bool(fell and settled <= limit)
    return "; ".join(words), holds


def greater(higher: pd.Series, lower: pd.Series, level: float) -> tuple[float, bool]:
    """A two-sample t-test's p, and whether the first mean is the greater at that level."""
    p = stats.ttest_ind(higher, lower).pvalue
    return p, bool(higher.mean() > lower.mean() and p < level)
