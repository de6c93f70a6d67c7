import pandas as pd

from nca_core.plots.contrasts import contrast_table


def test_regulators_with_few_targets_come_last_and_each_appears_once():
    contrasts = pd.DataFrame(
        {"contrast": "ab", "regulator": ["few", "many", "many"], "p_value": [1e-9, 0.5, 0.01]}
    )
    regulators = pd.DataFrame({"n_targets": {"few": 1, "many": 5}})
    assert contrast_table(contrasts, regulators)["p_value"].tolist() == [0.01, 1e-9]
