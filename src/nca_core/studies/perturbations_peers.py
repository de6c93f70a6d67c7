"""Scores from decoupler, an optional dependency, on the same edges that our methods get."""

import numpy as np
import pandas as pd

from nca_core.errors import InputError


def decoupler_scores(
    method: str, expression: pd.DataFrame, network: pd.DataFrame, least_targets: int
) -> pd.DataFrame:
    """Regulators x samples. decoupler takes no gaps: they become 0, and unknown signs +1."""
    import decoupler

    data, edges = expression.fillna(0.0).T, network.fillna({"weight": 1.0})
    try:
        scores, _ = getattr(decoupler.mt, method)(data, edges, tmin=least_targets)
    except (AssertionError, np.linalg.LinAlgError) as error:
        raise InputError(" ".join(str(error).split())) from None
    return scores.T
