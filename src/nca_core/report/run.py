"""What a report is made from: tables, and the record of how they came about."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from nca_core.plots.findings import Findings, findings_of, is_simulated, marked
from nca_core.plots.tables import SavedTables, Tables
from nca_core.report.outputs import Output

MOST_COMPARISONS = 2_000


@dataclass(frozen=True)
class ShownFit:
    dataset: str
    prior: str
    method: str
    tables: Tables
    """Those of its folder; and as `prior`, the edges with their evidence and references."""
    is_filtered: bool = False
    """Whether it was given only the genes that respond."""
    of_cells: bool = False
    """Whether its samples are single cells, unsummed."""

    @cached_property
    def is_crowd(self) -> bool:
        """Whether nothing is compared, and the samples are too many to be read one by one."""
        if any(len(self.tables.get(name, ())) for name in ("contrasts", "markers")):
            return False
        return self.of_cells or self.tables["scores"].shape[1] > MOST_COMPARISONS

    @cached_property
    def variation(self) -> pd.DataFrame:
        """The regulators, those whose scores vary most between the samples first."""
        spreads = {
            f"sd_of_{name}": [pd.Series(row).std() for row in self.tables[name].to_numpy()]
            for name in ("scores", "activities")
        }
        table = pd.DataFrame(spreads, self.tables["scores"].index.rename("regulator"))
        table = table.join(self.tables["regulators"][["n_targets", "determined"]])
        table = table[table.pop("determined").astype(bool)]
        return table.sort_values("sd_of_scores", ascending=False).reset_index()

    @property
    def name(self) -> str:
        """Within its dataset."""
        return f"{self.prior}/{self.method}"


@dataclass(frozen=True)
class Answer:
    fit: ShownFit
    found: Findings


@dataclass(frozen=True)
class Run:
    name: str
    record: Mapping[str, Any]
    """The settings, inputs and versions of provenance.json."""
    studies: Mapping[str, Tables] = field(default_factory=dict)
    """The tables of each dataset."""
    fits: Sequence[ShownFit] = ()
    priors: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Where each prior came from: its `source`, `table` or `merge`, as in a config."""
    outputs: Sequence[Output] = ()
    warnings: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Those of each job, by the path of its log within `folder`."""
    claims: Sequence[Mapping[str, str]] = ()
    """The rows of claims.tsv."""
    folder: Path | None = None
    """Where the tables are saved, if they are."""

    @cached_property
    def simulated(self) -> list[str]:
        return [name for name, tables in self.studies.items() if is_simulated(tables["checks"])]

    @cached_property
    def answers(self) -> list[Answer]:
        return [
            Answer(fit, found)
            for fit in self.fits
            if not fit.is_crowd
            for found in findings_of(fit.tables, self.studies[fit.dataset])
        ]

    def dataset_title(self, name: str) -> str:
        return marked(name, name in self.simulated)

    def fit_title(self, fit: ShownFit) -> str:
        return f"{self.dataset_title(fit.dataset)}, prior {fit.prior}, {fit.method}"

    def file_of(self, tables: Tables, name: str) -> str:
        """The path of a table within the folder. It is empty if the table was not saved."""
        if self.folder is None or not isinstance(tables, SavedTables) or name not in tables:
            return ""
        return tables.paths[name].relative_to(self.folder).as_posix()
