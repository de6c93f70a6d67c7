import numpy as np
import pandas as pd
import pytest

from nca_core.activity.pathways import carriers

GENES = [f"g{n}" for n in range(400)]


def edges(**sets):
    rows = [(name, GENES[at], 1.0) for name, places in sets.items() for at in places]
    return pd.DataFrame(rows, columns=["source", "target", "strength"])


def contrasts(*rows):
    table = pd.DataFrame(rows, columns=["group", "regulator", "score", "fdr"])
    return table.assign(lead=False, explained_by="")


def test_a_carrier_is_called_and_moves_more_of_the_pathways_genes_than_chance_would():
    changes = pd.DataFrame({"early": 0.0, "late": np.repeat([3.0, 1, 0], [10, 10, 380])}, GENES)
    pathways = contrasts(("early", "stress", 0.1, 0.9), ("late", "stress", 5, 0.001))
    targets = edges(
        carrier=range(10),
        everywhere=range(0, 400, 2),
        opposed=range(10),
        uncalled=range(20),
        elsewhere=range(201, 400, 2),
    )
    regulators = contrasts(
        ("early", "uncalled", 4, 0.01),
        *(("late", name, 4, 0.01) for name in ("carrier", "everywhere", "elsewhere")),
        ("late", "opposed", -4, 0.01),
        ("late", "uncalled", 1, 0.5),
    )
    found = carriers(pathways, edges(stress=range(20)), changes, regulators, targets)
    assert found[["group", "pathway", "regulator"]].to_numpy().tolist() == [
        ["late", "stress", "carrier"]
    ]
    assert found["share"][0] == pytest.approx(30 / 40)
    assert found["genes"][0].split(";") == GENES[:10]
    assert carriers(pathways, edges(stress=range(20)), changes, regulators[:0], targets).empty
