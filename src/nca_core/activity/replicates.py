"""Contrasts for a preprocessed dataset: each group against its control, and the named ones."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from nca_core.activity.classical import without_activity_constraints
from nca_core.activity.contrasts import COLUMNS, groups_named
from nca_core.activity.fit import fit

logger = logging.getLogger(__name__)


def compare_conditions(
    replicates: pd.DataFrame,
    design: pd.DataFrame,
    network: pd.DataFrame,
    contrasts: Mapping[str, Sequence[str]],
    only_dataset: bool,
    **arguments: Any,
) -> pd.DataFrame:
    """Fit the single arrays and test the differences between their groups.

    Each gene is centred first, so that the fit cannot tell which arrays are controls. Among several
    datasets, a contrast is skipped for one that lacks a side. Without replicates, and without a
    contrast that was asked for, the table is empty.
    """
    groups = design.drop_duplicates("group").set_index("group")
    own = {}
    for name, sides in contrasts.items():
        if only_dataset or all(len(groups_named(side, groups)) for side in sides):
            own[name] = sides
        else:
            logger.warning("The contrast %s is skipped for a dataset that lacks a side.", name)
    if not own and len(groups) == len(design):
        return pd.DataFrame(columns=COLUMNS)
    centred = replicates.sub(replicates.mean(axis=1), axis=0)
    free = without_activity_constraints(arguments)
    return fit(centred, network, samples=design, contrasts=own, **free).contrasts
