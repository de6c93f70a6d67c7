"""Rows of claims.tsv: what a paper says, beside what we measure."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import pandas as pd

COLUMNS = [
    *("paper", "claim", "paper_value", "our_value", "data", "criterion", "verdict"),
    *("kind", "figure", "panel", "caveat"),
]
Kind = Literal["claim", "control"]
"""A claim is the paper's. A control is a check of our own."""


@dataclass(frozen=True)
class Claim:
    """One claim on one dataset. Rows of the same `paper` and `claim` are the same claim.

    `holds` is computed from our numbers by `criterion`, and is None if the study did not run.
    """

    paper: str
    claim: str
    paper_value: str
    our_value: str
    data: str
    criterion: str
    holds: bool | None
    kind: Kind = "claim"
    figure: str = ""
    """The figure or table that shows our value, as a path within the run's results."""
    panel: str = ""
    caveat: str = ""
    """What a reader must know before the verdict, as whole sentences."""

    @property
    def verdict(self) -> str:
        if self.holds is None:
            return "not run"
        return "reproduced" if self.holds else "not reproduced"


def claims_table(claims: Iterable[Claim]) -> pd.DataFrame:
    rows = [[getattr(claim, column) for column in COLUMNS] for claim in claims]
    return pd.DataFrame(rows, columns=COLUMNS)
