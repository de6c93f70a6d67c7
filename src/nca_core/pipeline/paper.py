"""The files of a dataset and a prior, read as the systems of the ISNCA paper."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from nca_core.io.output import read_result
from nca_core.studies.isnca_paper.systems import System, make_systems


def read_systems(files: Any, conditions: Sequence[str]) -> tuple[list[System], pd.Index]:
    """The systems, and all measured genes. `files.passes` is empty if nothing is filtered."""
    log_ratios = read_result(files.log_ratios, index=True)
    systems = make_systems(
        log_ratios,
        read_result(files.columns, text=("column", "condition")),
        read_result(files.passes, index=True) if files.passes else None,
        read_result(files.network, text=("source", "target")),
        conditions,
    )
    return systems, log_ratios.index[log_ratios.notna().any(axis=1)]
