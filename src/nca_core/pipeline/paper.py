"""The files of a dataset and a prior, read as the systems of the ISNCA paper."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from nca_core.io.results import read_numbers, read_records
from nca_core.studies.isnca_paper.systems import System, make_systems


def read_systems(files: Any, conditions: Sequence[str]) -> tuple[list[System], pd.Index]:
    """The systems, and all measured genes. `files.passes` is empty if nothing is filtered."""
    log_ratios = read_numbers(files.log_ratios)
    systems = make_systems(
        log_ratios,
        read_records(files.columns),
        read_numbers(files.passes) if files.passes else None,
        read_records(files.network),
        conditions,
    )
    return systems, log_ratios.index[log_ratios.notna().any(axis=1)]
