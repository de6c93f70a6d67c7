import numpy as np
import pandas as pd
import pytest

from nca_core.config.settings import load_config
from nca_core.errors import InputError
from nca_core.io.results import read_records
from nca_core.io.tables import read_expression
from nca_core.network.sources import read_network
from nca_core.plots.solver_study import plot_measured, plot_recovery
from nca_core.plots.style import save_figure
from nca_core.studies.planted import Planting, plant
from nca_core.studies.solver_study import run_instances, summarise
from nca_core.studies.solver_study_measured import compare_methods

SMALL = {"genes": 60, "regulators": 4, "samples": 20, "noise": 0.2}
LEVELS = {"noise": [0, 0.2], "outliers": [0, 1], "wrong_edges": [0.3]}
METHODS = ["nca", "robnca", "fastnca"]


def tables(**design):
    instance = plant(Planting(**SMALL | design), np.random.default_rng(0))
    expression = pd.DataFrame(instance.expression).add_prefix("g", axis=0).add_prefix("s", axis=1)
    return expression, pd.DataFrame(instance.strengths, expression.index).add_prefix("tf")


def test_each_factor_has_its_effect():
    scores, times = run_instances(SMALL, LEVELS, METHODS, 1, range(3))
    mean = scores.groupby(["method", "factor", "level"]).mean()
    fastnca = mean.loc["fastnca", "strengths"]
    assert 1 - 1e-9 < fastnca["noise", 0] > fastnca["noise", 0.2] > fastnca["wrong_edges", 0.3]
    assert fastnca["noise", 0.2] == fastnca["outliers", 0]
    assert mean.loc[("robnca", "outliers", 1), "outliers_flagged"] == 1
    assert len(times) == len(scores) == 3 * 5 * 3


def test_a_method_that_refuses_the_design_is_left_blank(tmp_path):
    design = SMALL | {"samples": 3}
    scores, _ = run_instances(design, LEVELS, ["nca", "fastnca"], 1, range(2))
    summary = summarise(scores, 1)
    assert summary.groupby("method")["instances"].max().to_dict() == {"fastnca": 0, "nca": 2}
    save_figure(plot_recovery(summary), summary, tmp_path / "figure.png")


def test_the_interval_is_that_of_the_mean():
    values = np.random.default_rng(0).normal(5, 2, 400)
    setting = {"instance": range(400), "factor": "noise", "level": 0.1, "method": "nca"}
    row = summarise(pd.DataFrame(setting | {"seconds": values}), 1).iloc[0]
    expected = values.mean() + np.array([0, -1.96, 1.96]) * values.std() / 20
    np.testing.assert_allclose(row[["mean", "low", "high"]].astype(float), expected, atol=0.02)


def test_held_out_samples_fit_worse_than_fitted_ones():
    table, _ = compare_methods(*tables(), METHODS, 1)
    assert (table["relative_error"] < table["held_out_error"]).all()
    assert table["held_out_error"].between(table["held_out_low"], table["held_out_high"]).all()
    assert table["held_out_error"].max() < 0.25
    assert table["agreement_nca"].min() > 0.99


def test_a_method_that_refuses_the_data_gives_its_reason(tmp_path):
    expression, network = tables()
    expression.iloc[0, 0] = np.nan
    table, _ = compare_methods(expression, network, METHODS, 1)
    assert "missing values" in table.loc["fastnca", "note"]
    assert table["held_out_error"].isna().tolist() == [False, False, True]
    save_figure(plot_measured(table, "gaps"), table, tmp_path / "figure.png")


def test_subspace_methods_explain_part_of_the_kao_data(real_data):
    folder = real_data / "tables" / "ecoli_kao2004"
    data = read_expression(folder / "expression.tsv"), read_network(folder / "connectivity.tsv")
    table, _ = compare_methods(*data, ["fastnca", "posnca", "nnnca", "ninca"], 1)
    assert table["relative_error"].max() < 0.8
    assert table.loc["posnca", "agreement_nnnca"] > 0.9999


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"methods": ["fastcna"]}, "Did you mean 'fastnca'"),
        ({"outliers": [25]}, "there are 24"),
        ({"wrong_edges": [20]}, "less than or equal to 1"),
        ({"design": {"regulators": 3}}, "at most half"),
        ({"data": {"kao": {"expression": "absent.tsv"}}}, "no file absent.tsv"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        load_config({"studies": {"solvers": settings}})


@pytest.mark.slow
def test_workflow_results_do_not_depend_on_chunks_or_cores(run_workflow, tmp_path):
    for name, table in zip(("expression", "network"), tables(), strict=True):
        table.to_csv(tmp_path / f"{name}.tsv", sep="\t", index_label="gene")
    study = {"instances": 3, "design": SMALL, "methods": METHODS, **LEVELS}
    data = {"mine": {"expression": "expression.tsv", "network": "network.tsv"}}
    run_workflow({"name": "a", "studies": {"solvers": study | {"data": data}}}, cores=1)
    run_workflow({"name": "b", "studies": {"solvers": study | {"chunk_size": 2}}}, cores=2)
    one, other = (tmp_path / "results" / name / "studies" / "solvers" for name in "ab")
    for name in ("simulated_instances.tsv", "simulated_recovery.tsv"):
        assert (one / name).read_bytes() == (other / name).read_bytes()
    assert read_records(one / "mine" / "comparison.tsv")["method"].tolist() == METHODS
