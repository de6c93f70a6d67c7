import numpy as np
import pandas as pd
import pytest
from fit_folders import simulated_findings, simulated_tables
from matplotlib.text import Text
from scipy import stats

from nca_core.plots.activities import FIGURES, Subject, quality_figure
from nca_core.plots.findings import findings_of

DESIGNS = {
    "few": {},
    "time": {"conditions": ["A", "B"], "times": [1, 2, 4, 8]},
    "many": {"conditions": [f"drug number {n}" for n in range(200)], "replicates": 2},
}


def figures(found, highlight=(), title="title", names=FIGURES):
    return {name: FIGURES[name](Subject(found, title, highlight)) for name in names}


def texts(figure):
    return [text.get_text().strip() for text in figure.findobj(Text)]


@pytest.mark.parametrize("shape", DESIGNS)
def test_figures_suit_the_design_and_hold_the_numbers_of_the_ranked_table(tmp_path, shape):
    found = simulated_findings(tmp_path, **DESIGNS[shape])
    drawn = figures(found, title="data (simulated)")
    assert found.shape == shape
    assert bool(drawn["contrasts"][0].axes[0].images) == (shape != "few")
    assert len(drawn["profiles"][0].axes) == (9 if shape == "time" else 1)
    truth = found.tables["contrasts"].copy()
    truth["comparison"] = truth["group"] + " vs control"
    keys, numbers = ["comparison", "regulator"], ["difference", "lower", "upper", "fdr", "score"]
    for name in ["contrasts", "profiles"] if shape == "time" else ["contrasts"]:
        figure, table = drawn[name]
        shown = table.set_index(keys)[numbers]
        expected = truth.set_index(keys).loc[shown.index, numbers]
        pd.testing.assert_frame_equal(shown, expected, check_index_type=False)
    assert set(truth["comparison"]) <= set(texts(drawn["contrasts"][0]))
    for figure, _ in drawn.values():
        assert "simulated" in figure.get_suptitle()


def test_the_dots_of_the_heatmap_are_the_calls(tmp_path):
    found = simulated_findings(tmp_path, conditions=list("ABCDE"))
    figure, table = figures(found)["contrasts"]
    labels = table["label"].unique()
    dots = {("ABCDE"[int(y)], labels[int(x)]) for x, y in figure.axes[0].lines[0].get_xydata()}
    assert dots == {(group, f"TF{name}") for group in "ABCDE" for name in (*"0123", "28 ±")}


@pytest.mark.parametrize("shape", ["few", "time"])
def test_an_undetermined_regulator_has_no_rank_and_is_marked_in_each_figure(tmp_path, shape):
    found = simulated_findings(tmp_path, 8, **DESIGNS[shape])
    ranking = found.ranking
    assert set(ranking.loc[ranking["rank"].isna(), "regulator"]) == {"TF7"}
    drawn = figures(found, highlight=["tf7"])
    for name in drawn.keys() - {"convergence"}:
        words = " ".join(" ".join(texts(drawn[name][0])).split())
        assert "TF7 ?" in words and "? not determined" in words, name


def test_long_names_stay_within_each_figure(tmp_path):
    long = "A549_TGFB_24_HOURS_REPLICATE_OF_THE_SECOND_EXPERIMENT"
    found = simulated_findings(tmp_path, [f"{long}{n}" for n in range(6)], conditions=[long])
    for name, (figure, _) in figures(found).items():
        drawn = figure.get_tightbbox()
        assert min(drawn.min) >= 0 and (drawn.max <= figure.get_size_inches()).all(), name


def test_each_lead_is_drawn_with_its_followers_beneath(tmp_path):
    figure, _ = figures(simulated_findings(tmp_path), names=["contrasts"])["contrasts"]
    names = [(t.get_text().split()[-1], t.get_weight()) for t in figure.axes[0].texts[:4]]
    assert names == [("TF0", "bold"), ("TF3", "normal"), ("TF2", "normal"), ("TF1", "bold")]


def test_targets_are_those_of_the_comparison_that_the_title_names(tmp_path):
    found = simulated_findings(tmp_path, conditions=["A", "B"])
    figure, table = FIGURES["targets"](Subject(found, "title", ["tf4"], 1))
    assert figure.get_suptitle().startswith("Targets of TF4 in B vs control")
    assert list(table["change"]) == list(found.tables["target_changes"].loc[table["target"], "B"])


def test_survival_curves_are_kaplan_and_meiers():
    fit, study = simulated_tables(conditions=["survival"], replicates=15)
    rng = np.random.default_rng(0)
    deaths = study["samples"][["sample"]].assign(value=rng.integers(1, 9, 30), event=[0, 1, 1] * 10)
    fit["traits"] = deaths.assign(contrast="outcome", group="survival", label="", per="event")
    fit["contrasts"] = fit["contrasts"].assign(contrast="outcome", versus="per event")
    _, curves = figures(findings_of(fit, study)[0], names=["profiles"])["profiles"]
    activity = fit["replicate_activities"].loc["TF1"]
    high = deaths[(activity > activity.median()).to_numpy()]
    truth = stats.ecdf(stats.CensoredData.right_censored(high["value"], high["event"] == 0)).sf
    drawn = curves.query("label == 'TF1' and half == 'high activity'").groupby("value")["surviving"]
    np.testing.assert_allclose(drawn.last(), truth.evaluate(drawn.last().index), atol=1e-12)


def test_without_a_design_each_column_is_a_comparison_with_its_own_leads():
    fit, _ = simulated_tables(6)
    scores = pd.DataFrame({"x": [1, -5, 3], 7: [9, 2, -4]}, ["TF0", "TF1", "TF2"], dtype=float)
    leads = {"sample": [7], "regulator": "TF0", "lead_rank": 1, "indistinguishable": "TF2"}
    tables = {"regulators": fit["regulators"], "scores": scores, "activities": scores / 10}
    [found] = findings_of(tables | {"leads": pd.DataFrame(leads).assign(followers="")}, {})
    assert found.comparisons["label"].tolist() == ["x", "7"]
    assert found.ranking["regulator"].tolist() == ["TF1", "TF2", "TF0", "TF0", "TF2", "TF1"]
    assert found.ranking["difference"].tolist() == [-0.5, 0.3, 0.1, 0.9, -0.4, 0.2]
    assert found.ranking["state"].tolist()[2:] == ["quiet", "up", "down", "quiet"]


@pytest.mark.parametrize(("n_samples", "n_named"), [(12, 12), (60, 8)])
def test_the_pca_names_its_samples_or_those_that_stray(n_samples, n_named):
    table = pd.DataFrame({"sample": [f"S{n}" for n in range(n_samples)], "condition": "A"})
    table = table.assign(time=float("nan"), pc1=table.index / 100, pc2=0.0)
    table.loc[5, "pc2"] = 50
    figure = quality_figure("components", table.assign(pc1_share=0.5, pc2_share=0.2), "title")
    named = set(texts(figure)) & set(table["sample"])
    assert len(named) == n_named and "S5" in named


def test_a_fit_that_determines_nothing_is_drawn_without_a_rank():
    fit, study = simulated_tables(6)
    fit["contrasts"][["score", "p_value", "fdr", "lower", "upper", "lead_rank"]] = float("nan")
    fit["contrasts"]["explained_by"] = ""
    figure, shown = figures(findings_of(fit, study)[0])["contrasts"]
    assert shown["rank"].isna().all() and "TF0 ?" in texts(figure)


def test_a_trait_of_cells_alone_has_every_figure_and_a_heatmap_along_it():
    fit, study = simulated_tables(conditions=["pseudotime"], replicates=1)
    fit["contrasts"] = fit["contrasts"].assign(contrast="along", versus="per unit")
    fit["replicate_activities"] = fit["replicate_activities"].iloc[:, :0]
    bins = {"regulator": np.repeat(["TF1", "TF0"], 2), "position": [0.1, 0.9] * 2, "cells": 9}
    fit["trajectories"] = pd.DataFrame(bins).assign(contrast="along", activity=[5.0, 1, 0, 2])
    figure, _ = figures(findings_of(fit, study)[0])["profiles"]
    assert figure.axes[0].images[0].get_array().tolist() == [[-1, 1], [2, -2]]
