"""Against limma's stored results; limma/make_expected.R writes them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from nca_core.expression.design import assign_controls
from nca_core.expression.differential import compare_groups
from nca_core.expression.least_squares import fit_rows
from nca_core.expression.linear import Design
from nca_core.expression.normalise import cyclic_loess, quantile_normalise
from nca_core.expression.sheet import parse_sheet
from nca_core.expression.statistics import benjamini_hochberg, moderate_variances


def stored(name):
    return pd.read_csv(Path(__file__).parent / "limma" / f"{name}.tsv.gz", sep="\t")


def test_quantile_normalisation_with_ties_and_missing_values():
    assert_allclose(
        quantile_normalise(stored("input").to_numpy()), stored("quantile"), atol=1e-8, rtol=0
    )


def test_cyclic_loess_with_missing_values():
    assert_allclose(cyclic_loess(stored("input").to_numpy()), stored("loess"), atol=1e-3, rtol=0)


def test_moderated_variances():
    model = Design(pd.DataFrame({"group": list("abbccc")})).model()
    *_, variance, df = fit_rows(stored("input").to_numpy(), {model: np.zeros((6, 1))})[model]
    assert (df == 0).any()
    moderated = np.column_stack(moderate_variances(variance, df))
    assert_allclose(moderated, stored("tests")[["variance", "df"]], rtol=1e-7)


@pytest.mark.parametrize("test", ["ordinary", "moderated"])
def test_p_values_with_a_single_control_array(test):
    values, expected = stored("input"), stored("tests")
    sheet = pd.DataFrame({"sample": values.columns, "condition": values.columns.str[:-1]})
    design = assign_controls(parse_sheet(sheet), "control")
    _, p = compare_groups(values, design, test == "moderated")
    for group in "ab":
        assert_allclose(p[group], expected[f"{group}_{test}"], rtol=1e-7)


def test_false_discovery_rates():
    expected = stored("tests")
    assert expected["a_moderated"].isna().any()
    rates = benjamini_hochberg(expected["a_moderated"].to_numpy())
    assert_allclose(rates, expected["a_fdr"], rtol=1e-8)
