"""Verdicts on a dataset or a fit, in plain words, for the top of the report."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd


class Check(NamedTuple):
    name: str
    ok: bool
    text: str


def checks_table(checks: Iterable[Check]) -> pd.DataFrame:
    """The content of checks.tsv."""
    rows = [(check.name, "ok" if check.ok else "warning", check.text) for check in checks]
    return pd.DataFrame(rows, columns=["check", "verdict", "text"])
