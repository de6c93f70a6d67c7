"""Every claim of the paper, judged on each system that can test it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from nca_core.claims import Claim, claims_table
from nca_core.studies.isnca_paper import claims_gse13009, claims_measured, claims_simulated
from nca_core.studies.isnca_paper.tables import system_name

PAPER = "ISNCA (Jayavelu et al. 2015)"
CRITERIA = [*claims_simulated.CRITERIA, *claims_measured.CRITERIA, *claims_gse13009.CRITERIA]


@dataclass(frozen=True)
class StudyTable:
    """A study's table, under the name that its criteria give it.

    With a `prior`, it has a row for each condition. `original` marks GSE13009 with TFactS.
    """

    rows: pd.DataFrame
    table: str
    data: str
    prior: str = ""
    original: bool = False


def judge(tables: Iterable[StudyTable]) -> pd.DataFrame:
    """A row for each claim and system. A claim that nothing tests has one row, as not run."""
    available = defaultdict(list)
    for item in tables:
        if not item.prior:
            available[item.table].append((item.data, item.rows))
            continue
        for condition, rows in item.rows.groupby("condition"):
            system = (system_name(item.data, str(condition), item.prior), rows)
            available[item.table].append(system)
            if item.original:
                available[f"{str(condition).upper()} {item.table}"].append(system)
    claims = []
    for check in CRITERIA:
        outcomes = [(data, *check.judge(rows)) for data, rows in available[check.table]]
        claims += [
            Claim(PAPER, check.claim, check.paper_value, value, data, check.criterion, holds)
            for data, value, holds in outcomes or [("", "", None)] * check.always_listed
        ]
    return claims_table(claims)
