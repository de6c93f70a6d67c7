"""The comparisons within each cell type. One that a rare type cannot make stops no other."""

import pandas as pd

from nca_core.checks import Check
from nca_core.errors import InputError
from nca_core.expression.comparisons import Contrasts, Plan, plan_comparisons


class TypePlanner:
    def __init__(self) -> None:
        self._made: set[str] = set()
        self._faults: list[tuple[str, str, str]] = []

    def plan(self, kind: str, sheet: pd.DataFrame, contrasts: Contrasts) -> Plan | None:
        """The sheet's own comparisons, and those of the `contrasts` that its samples allow."""
        plain = sheet.drop(columns="reference", errors="ignore")
        own = {k: v for k, v in contrasts.items() if self._allows(kind, k, plain, {k: v})}
        return plan_comparisons(sheet, own) if own or "reference" in sheet else None

    def verdicts(self) -> list[Check]:
        """A warning on each comparison that a type lacks. One that all of them lack is refused."""
        for kind, name, reason in self._faults:
            if name not in self._made:
                raise InputError(f"{kind}: {reason}")
        return [
            Check("cell types", False, f"{name} is left out in {kind}. {reason}")
            for kind, name, reason in self._faults
        ]

    def _allows(self, kind: str, name: str, sheet: pd.DataFrame, contrast: Contrasts) -> bool:
        try:
            plan_comparisons(sheet, contrast)
        except InputError as error:
            self._faults.append((kind, name, str(error)))
            return False
        self._made.add(name)
        return True
