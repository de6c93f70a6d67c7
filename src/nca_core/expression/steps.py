"""The record of what each step of preprocessing did, and how many rows it removed."""

import logging
from dataclasses import dataclass, field
from typing import Self

import pandas as pd

from nca_core.errors import InputError

logger = logging.getLogger(__name__)


@dataclass
class Steps:
    rows: int
    records: list[tuple[str, int, int, str]] = field(default_factory=list)

    @classmethod
    def resume(cls, table: pd.DataFrame) -> Self:
        return cls(table["rows"].iloc[-1], list(table.itertuples(index=False, name=None)))

    def record(self, step: str, detail: str, rows: int) -> None:
        self.records.append((step, rows, self.rows - rows, detail))
        self.rows = rows
        logger.info("%s: %s; %d rows", step, detail, rows)

    def add(self, step: str, detail: str, rows: int | None = None) -> None:
        """Record a step that must leave some rows. Without `rows`, it removed none."""
        self.record(step, detail, self.rows if rows is None else rows)
        if not self.rows:
            raise InputError(f"No row is left after the step '{step}' ({detail}).")

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.records, columns=["step", "rows", "removed", "detail"])
