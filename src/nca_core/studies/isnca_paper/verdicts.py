"""Every claim of the paper, judged on each system that can test it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple

import pandas as pd

from nca_core.claims import Claim, claims_table
from nca_core.studies.isnca_paper import claims_gse13009, claims_measured, claims_simulated
from nca_core.studies.isnca_paper.criterion import Criterion
from nca_core.studies.isnca_paper.tables import panel_letter, system_name

PAPER = "ISNCA (Jayavelu et al. 2015)"
CRITERIA = [*claims_simulated.CRITERIA, *claims_measured.CRITERIA, *claims_gse13009.CRITERIA]
ACCESSION = "GSE13009"
WITHOUT_EXPRESSION = {"tfacts", "htridb", *(check.table for check in claims_simulated.CRITERIA)}
"""The tables whose claims the paper did not make on that series."""
OTHER_DATA = (
    f"The paper's own data, {ACCESSION}, was not used. A verdict on another time course says "
    "whether the claim carries over to it, not whether the paper's own result is right."
)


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
    accession: str = ""
    figure: str = ""
    """Its figure, or the table itself if it has none, as a path within the run's results."""

    @property
    def is_the_papers(self) -> bool:
        """A dataset's label says so if its values are simulated, whatever its accession."""
        return self.accession == ACCESSION and "simulated" not in self.data.casefold()


class _System(NamedTuple):
    """One condition's rows of a table, which its figure draws in row `place` of `places`."""

    name: str
    rows: pd.DataFrame
    figure: str
    place: int = 0
    places: int = 1

    def shown_in(self, check: Criterion) -> tuple[str, str]:
        """The figure and the panel that show a claim."""
        if not self.figure:
            return "", ""
        path = PurePosixPath(self.figure)
        path = path.with_name(check.figure or path.name)
        return str(path), panel_letter(path.name, check.panel, self.place, self.places)


def judge(tables: Iterable[StudyTable]) -> pd.DataFrame:
    """A row for each claim and system. A claim that nothing tests has one row, as not run."""
    available, on_own_data = defaultdict(list), False
    for item in tables:
        on_own_data |= item.is_the_papers
        for table, system in _systems(item):
            available[table].append(system)
    claims = []
    for check in CRITERIA:
        needs_own_data = check.table not in WITHOUT_EXPRESSION
        caveat = OTHER_DATA if needs_own_data and not on_own_data else ""
        outcomes = [
            (system.name, *check.judge(system.rows), *system.shown_in(check))
            for system in available[check.table]
        ]
        unjudged = [("", "", None, "", "")] * check.always_listed
        for data, value, holds, figure, panel in outcomes or unjudged:
            judged = (check.claim, check.paper_value, value, data, check.criterion, holds)
            claims.append(Claim(PAPER, *judged, check.kind, figure, panel, caveat))
    return claims_table(claims)


def _systems(item: StudyTable) -> Iterator[tuple[str, _System]]:
    """Each system of a table, under every name by which criteria may ask for it."""
    if not item.prior:
        yield item.table, _System(item.data, item.rows, item.figure)
        return
    conditions = item.rows.groupby("condition")
    for place, (condition, rows) in enumerate(conditions):
        name = system_name(item.data, str(condition), item.prior)
        system = _System(name, rows, item.figure, place, conditions.ngroups)
        yield item.table, system
        if item.original:
            yield f"{str(condition).upper()} {item.table}", system
