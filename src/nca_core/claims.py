"""Rows of claims.tsv: what a paper says, beside what we measure."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

COLUMNS = ["paper", "claim", "paper_value", "our_value", "data", "criterion", "verdict"]


@dataclass(frozen=True)
class Claim:
    """`holds` is computed from our numbers by `criterion`, and is None if the study did not run."""

    paper: str
    claim: str
    paper_value: str
    our_value: str
    data: str
    criterion: str
    holds: bool | None

    @property
    def verdict(self) -> str:
        if self.holds is None:
            return "not run"
        return "reproduced" if self.holds else "not reproduced"


def claims_table(claims: Iterable[Claim]) -> pd.DataFrame:
    rows = [[getattr(claim, column) for column in COLUMNS] for claim in claims]
    return pd.DataFrame(rows, columns=COLUMNS)
