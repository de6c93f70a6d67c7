"""The studies' tables: the names of their fits, their error curves and their figures' panels."""

from string import ascii_lowercase

import pandas as pd

from nca_core.expression.sheet import ONLY_CONDITION

GNCA_R, FASTNCA, ROBNCA = "ISNCA (GNCA-r)", "ISNCA (FastNCA)", "ISNCA (ROBNCA)"
PUBLISHED = {"gnca_r": GNCA_R, "fastnca": FASTNCA, "robnca": ROBNCA}
"""The paper's algorithm, by its inner method."""
WHOLE = "GNCA-r alone"
SEQUENTIAL = "sequential ISNCA"
DELTA = (0.5, 1.0)
"""The paper's attenuation in the first update, and in all later ones."""
PANELS = {
    "simulated_figure2.png": 3,
    "simulated_figure3.png": 3,
    "figure4.png": 2,
    "figure5.png": 2,
}
"""The panels that each condition has in the figures with more than one."""


def panel_letter(figure: str, column: int, row: int = 0, rows: int = 1) -> str:
    """A panel's letter as in the paper, or none if it stands alone. A condition has a row.

    The paper's figures 2 and 3 begin with a drawing of the network, which ours leave out, and its
    figure 4 is lettered down the columns.
    """
    columns = PANELS.get(figure, 1)
    if not figure.endswith(".png") or rows * columns == 1:
        return ""
    place = column * rows + row if figure == "figure4.png" else row * columns + column
    lap, letter = divmod(place + figure.startswith("simulated"), len(ascii_lowercase))
    return ascii_lowercase[letter] * (lap + 1)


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
