import pandas as pd
import pytest
from fit_folders import simulated_fit
from matplotlib.text import Text

from nca_core.io.output import write_table
from nca_core.io.results import read_records
from nca_core.plots.activities import fit_figures
from nca_core.plots.findings import read_findings
from nca_core.plots.quality import plot_components

DESIGNS = {
    "few": {},
    "time": {"conditions": ["A", "B"], "times": [1, 2, 4, 8]},
    "many": {"conditions": [f"drug number {n}" for n in range(200)], "replicates": 2},
}


def figures(fit, highlight=(), title="title"):
    found, history = read_findings(fit.tables), read_records(fit.tables["history"])
    return {name: rest for name, *rest in fit_figures(found, history, highlight, title)}


def texts(figure):
    return [text.get_text().strip() for text in figure.findobj(Text)]


@pytest.mark.parametrize("shape", DESIGNS)
def test_figures_suit_the_design_and_hold_the_numbers_of_the_ranked_table(tmp_path, shape):
    fit = simulated_fit(tmp_path, **DESIGNS[shape])
    drawn = figures(fit, title="data (simulated)")
    assert read_findings(fit.tables).shape == shape
    assert bool(drawn["contrasts"][0].axes[0].images) == (shape != "few")
    assert len(drawn["profiles"][0].axes) == (9 if shape == "time" else 1)
    truth = read_records(fit.tables["contrasts"])
    truth["comparison"] = truth["group"] + " vs control"
    keys, numbers = ["comparison", "regulator"], ["difference", "lower", "upper", "fdr", "score"]
    for name in ["contrasts", "profiles"] if shape == "time" else ["contrasts"]:
        figure, table = drawn[name]
        shown = table.set_index(keys)[numbers]
        pd.testing.assert_frame_equal(shown, truth.set_index(keys).loc[shown.index, numbers])
    assert set(truth["comparison"]) <= set(texts(drawn["contrasts"][0]))
    for figure, _ in drawn.values():
        assert "simulated" in figure.get_suptitle()


def test_the_dots_of_the_heatmap_are_the_calls(tmp_path):
    fit = simulated_fit(tmp_path, conditions=list("ABCDE"))
    figure, table = figures(fit)["contrasts"]
    labels = table["label"].unique()
    dots = {("ABCDE"[int(y)], labels[int(x)]) for x, y in figure.axes[0].lines[0].get_xydata()}
    assert dots == {(group, name) for group in "ABCDE" for name in ("TF0", "TF1", "TF2", "TF28 ±")}


@pytest.mark.parametrize("shape", ["few", "time"])
def test_an_undetermined_regulator_has_no_rank_and_is_marked_in_each_figure(tmp_path, shape):
    fit = simulated_fit(tmp_path, 8, **DESIGNS[shape])
    ranking = read_findings(fit.tables).ranking
    assert set(ranking.loc[ranking["rank"].isna(), "regulator"]) == {"TF7"}
    drawn = figures(fit, highlight=["tf7"])
    for name in drawn.keys() - {"convergence"}:
        words = " ".join(" ".join(texts(drawn[name][0])).split())
        assert "TF7 ?" in words and "? not determined" in words, name


def test_long_names_stay_within_each_figure(tmp_path):
    long = "A549_TGFB_24_HOURS_REPLICATE_OF_THE_SECOND_EXPERIMENT"
    fit = simulated_fit(tmp_path, [f"{long}{n}" for n in range(6)], conditions=[long])
    for name, (figure, _) in figures(fit).items():
        drawn = figure.get_tightbbox()
        assert min(drawn.min) >= 0 and (drawn.max <= figure.get_size_inches()).all(), name


def test_without_a_design_each_column_is_a_comparison_ranked_by_score(tmp_path):
    files = simulated_fit(tmp_path, 6).tables
    scores = pd.DataFrame({"x": [1, -5, 3], "y": [9, 2, -4]}, ["TF0", "TF1", "TF2"], dtype=float)
    columns = pd.DataFrame({"column": ["x", "y"], "condition": ["x", "y"], "time": float("nan")})
    scores = scores.rename_axis("regulator")
    del files["contrasts"], files["replicate_activities"]
    for name, table in {"scores": scores, "activities": scores / 10, "columns": columns}.items():
        write_table(table, files.setdefault(name, tmp_path / f"{name}.tsv"))
    found = read_findings(files)
    assert found.comparisons["label"].tolist() == ["x", "y"]
    assert found.ranking["regulator"].tolist() == ["TF1", "TF2", "TF0", "TF0", "TF2", "TF1"]
    assert found.ranking["difference"].tolist() == [-0.5, 0.3, 0.1, 0.9, -0.4, 0.2]


@pytest.mark.parametrize(("n_samples", "n_named"), [(12, 12), (60, 8)])
def test_the_pca_names_its_samples_or_those_that_stray(n_samples, n_named):
    table = pd.DataFrame({"sample": [f"S{n}" for n in range(n_samples)], "condition": "A"})
    table = table.assign(time=float("nan"), pc1=table.index / 100, pc2=0.0)
    table.loc[5, "pc2"] = 50
    figure = plot_components(table.assign(pc1_share=0.5, pc2_share=0.2), "title")
    named = set(texts(figure)) & set(table["sample"])
    assert len(named) == n_named and "S5" in named


def test_a_fit_that_determines_nothing_is_drawn_without_a_rank(tmp_path):
    fit = simulated_fit(tmp_path, 6)
    table = read_records(fit.tables["contrasts"])
    table[["score", "p_value", "fdr", "lower", "upper"]] = float("nan")
    write_table(table, fit.tables["contrasts"])
    figure, shown = figures(fit)["contrasts"]
    assert shown["rank"].isna().all() and "TF0 ?" in texts(figure)
