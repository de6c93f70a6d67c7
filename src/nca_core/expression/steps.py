"""The record of preprocessing: what each step did, and the verdicts on the dataset."""

import logging
from dataclasses import dataclass, field

import pandas as pd

from nca_core.checks import Check
from nca_core.errors import InputError

logger = logging.getLogger(__name__)


@dataclass
class Steps:
    rows: int
    records: list[tuple[str, int, int, str]] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)

    def record(self, step: str, detail: str, rows: int) -> None:
        self.records.append((step, rows, self.rows - rows, detail))
        self.rows = rows
        logger.info("%s: %s; %d rows", step, detail, rows)

    def add(self, step: str, detail: str, rows: int | None = None) -> None:
        """Record a step that must leave some rows. Without `rows`, it removed none."""
        self.record(step, detail, self.rows if rows is None else rows)
        if not self.rows:
            raise InputError(f"No row is left after the step '{step}' ({detail}).")

    def check(self, name: str, text: str, ok: bool = True) -> None:
        """Record a verdict in one plain sentence. One that is not `ok` is also a warning."""
        self.checks.append(Check(name, ok, text))
        logger.log(logging.INFO if ok else logging.WARNING, "%s", text)

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.records, columns=["step", "rows", "removed", "detail"])
