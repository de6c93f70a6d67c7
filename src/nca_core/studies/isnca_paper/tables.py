"""The studies' tables: the names of the fits in them, their error curves and their order."""

import pandas as pd

from nca_core.expression.sheet import ONLY_CONDITION

GNCA_R, FASTNCA, ROBNCA = "ISNCA (GNCA-r)", "ISNCA (FastNCA)", "ISNCA (ROBNCA)"
PUBLISHED = {"gnca_r": GNCA_R, "fastnca": FASTNCA, "robnca": ROBNCA}
"""The paper's algorithm, by its inner method."""
WHOLE = "GNCA-r alone"
SEQUENTIAL = "sequential ISNCA"
DELTA = (0.5, 1.0)
"""The paper's attenuation in the first update, and in all later ones."""


def curves(fits: pd.DataFrame) -> pd.DataFrame:
    """Each fit's error by round. One that has stopped keeps its last error."""
    errors = fits.filter(regex=r"^round_\d+$").ffill(axis=1)
    return errors.set_axis(range(1, errors.shape[1] + 1), axis=1)


def system_name(dataset: str, condition: str, prior: str) -> str:
    named = dataset if condition == ONLY_CONDITION else f"{dataset}, {condition}"
    return f"{named} with {prior}"


def controls(fits: pd.DataFrame) -> pd.DataFrame:
    """Each fit's error, beside that of its independent parts and that with shuffled genes."""
    by_network = fits.set_index(["network", "condition", "configuration", "method"]).sort_index()
    prior, shuffled = by_network.loc["prior"], by_network.loc["shuffled"]
    errors = {
        "linked": prior["error"],
        "shuffled": shuffled["error"],
        "independent": prior["round_1"],
    }
    return pd.DataFrame(errors).reset_index()
