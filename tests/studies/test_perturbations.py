import numpy as np
import pandas as pd
import pytest

import nca_core
from nca_core.config.settings import load_config
from nca_core.io.results import read_records
from nca_core.io.tables import read_expression, read_table
from nca_core.network.sources import read_network
from nca_core.studies.perturbations import (
    make_benchmark,
    percentiles,
    score_methods,
    summarise,
)

ANCHORED = {"anchored": {"method": "anchored"}}


@pytest.fixture
def knockouts():
    """Simulated: R0 to R4 have 12 targets, R5 has 3 and itself, and sample i loses regulator i."""
    owners = [f"R{number}" for number in np.repeat(range(6), [12] * 5 + [3])]
    genes = [f"g{number}" for number in range(len(owners))]
    network = pd.DataFrame({"source": [*owners, "R5"], "target": [*genes, "R5"], "weight": 1.0})
    truth = pd.DataFrame({"sample": list("abcdef"), "tf": sorted(set(owners)), "sign": "-1"})
    values = np.random.default_rng(0).normal(size=(len(network), 6))
    values -= 4 * (network["source"].to_numpy()[:, None] == truth["tf"].to_numpy())
    return pd.DataFrame(values, network["target"], truth["sample"].tolist()), network, truth


def test_only_regulators_with_enough_targets_other_than_themselves_count(knockouts):
    benchmark = make_benchmark(*knockouts, least_targets=4)
    assert (
        list(benchmark.ranked) == list(benchmark.truth["regulator"]) == [f"R{i}" for i in range(5)]
    )
    assert "R5" not in set(benchmark.network["target"])


def test_percentiles_follow_the_sign_and_halve_ties(knockouts):
    benchmark = make_benchmark(*knockouts, least_targets=5)
    scores = pd.DataFrame(0.0, benchmark.ranked, list("abcde"))
    scores.loc["R0", "a"], scores.loc["R1", "b"], scores.loc["R0", "d"] = -1, 1, -1
    assert percentiles(benchmark, scores.drop("R4"))["percentile"].tolist() == [
        100,
        0,
        50,
        37.5,
        50,
    ]


def test_the_wrong_sample_control_exposes_a_method_that_has_favourites(knockouts):
    benchmark = make_benchmark(*knockouts, least_targets=5)
    scores = pd.DataFrame(-np.eye(5), benchmark.ranked, list("abcde"))
    assert percentiles(benchmark, scores).mean().tolist() == [100, 100, 37.5, 0]
    scores.loc["R0"] = -2
    assert percentiles(benchmark, scores).loc[0].tolist() == [100] * 4


def test_methods_run_on_other_priors_and_on_few_samples_at_a_time(knockouts):
    benchmark = make_benchmark(*knockouts, least_targets=5)
    turned = {"turned": knockouts[1].assign(weight=-1)}
    table = score_methods(benchmark, ANCHORED, [], [1], turned)
    means = table.groupby("method")["percentile"].mean().to_dict()
    assert means == {"anchored, 1 a fit": 100, "anchored, turned, 1 a fit": 0}


@pytest.mark.parametrize("loss", ["-1", "-1.0", "\u22121", " Loss", "-1,0", "-1E+00", -1])
def test_the_truth_may_be_spelled_as_people_save_it(knockouts, loss):
    expression, network, truth = knockouts
    saved = truth.assign(sign=loss, tf=truth["tf"].str.lower(), sample=truth["sample"].str.upper())
    expected = make_benchmark(*knockouts, 5).truth
    pd.testing.assert_frame_equal(make_benchmark(expression, network, saved, 5).truth, expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda truth: truth.drop(columns="sign"), "need the columns"),
        (lambda truth: truth.assign(sign="0"), "not '0'"),
        (lambda truth: truth.assign(sample="z"), "not in the expression: z"),
        (lambda truth: truth.assign(tf="other"), "Perturbed: other"),
    ],
)
def test_a_bad_truth_is_refused_by_its_cause(knockouts, change, message):
    with pytest.raises(nca_core.InputError, match=message):
        make_benchmark(*knockouts[:2], change(knockouts[2]), 5)


def test_intervals_are_paired_and_resample_whole_regulators():
    levels = np.repeat([10.0, 40, 60, 90], 50)
    first = pd.DataFrame({"regulator": levels, "method": "first", "percentile": levels, "note": ""})
    first = first.assign(top=0, wrong_percentile=50, wrong_top=0)
    table = pd.concat([first, first.assign(method="second", percentile=levels + 3)])
    second = summarise({"set": table}, seed=1).set_index("method").loc["second"]
    assert second["percentile"] == 53 and second["percentile_high"] > 75
    assert second[["difference_low", "difference_high"]].tolist() == pytest.approx([3, 3])


@pytest.mark.parametrize(
    ("study", "message"),
    [({}, "Give `sets`"), ({"calibration": {"prior": "absent"}}, "Unknown prior")],
)
def test_an_incomplete_config_is_refused(study, message):
    pytest.importorskip("decoupler")
    with pytest.raises(nca_core.InputError, match=message):
        load_config({"studies": {"perturbations": study}})


@pytest.mark.slow
def test_the_workflow_scores_a_set_and_notes_a_refusal(knockouts, run_workflow, tmp_path):
    files = {name: f"{name}.tsv" for name in ("expression", "network", "perturbations")}
    knockouts[0].iloc[0, 0] = np.nan
    for table, (name, file) in zip(knockouts, files.items(), strict=True):
        table.to_csv(tmp_path / file, sep="\t", index=name == "expression")
    study = {"sets": {"simulated": files}, "methods": ["anchored", "fastnca"], "decoupler": []}
    target = "results/test/studies/perturbations/summary.tsv"
    run_workflow({"name": "test", "studies": {"perturbations": study}}, target)
    summary = read_records(tmp_path / target).set_index("method")
    assert summary.loc["anchored", "percentile_low"] == 100
    assert np.isnan(summary.loc["fastnca", "percentile"]) and summary.loc["fastnca", "note"]


@pytest.mark.slow
def test_the_default_is_not_below_ulm_on_yeast_and_e_coli(real_data):
    pytest.importorskip("decoupler")
    tables = {}
    for folder in (real_data / "tables" / "perturbations").iterdir():
        expression = read_expression(folder / "expression.tsv.gz")
        network, truth = read_network(folder / "network.tsv.gz"), folder / "perturbations.tsv"
        benchmark = make_benchmark(expression, network, read_table(truth), 5)
        tables[folder.name] = score_methods(benchmark, ANCHORED, ["ulm"], [8, 1, 1000])
    ours = summarise(tables, seed=1).query("method != 'decoupler ULM'")
    assert (ours["difference_high"] > 0).all()


@pytest.fixture
def rank_in(real_data):
    def rank(expression, regulator):
        result = nca_core.fit(expression, read_network(real_data / "mirror" / "collectri.csv"))
        large = result.regulators.index[result.regulators["n_targets"] >= 5]
        return result.scores.loc[large].rank(ascending=False).loc[regulator], len(large)

    return rank


@pytest.mark.slow
def test_smad3_responds_to_tgf_beta_in_means_and_in_single_arrays(real_data, rank_in):
    folder = real_data / "tables" / "tgfb_time_course"
    ranks, count = rank_in(read_expression(folder / "log2_ratios.tsv.gz"), "SMAD3")
    assert ranks["2h"] <= 0.02 * count
    arrays = read_expression(folder / "expression_log10.tsv.gz")
    ranks, count = rank_in(arrays.iloc[:, 3:].sub(arrays.iloc[:, :3].mean(axis=1), axis=0), "SMAD3")
    assert ranks.median() <= 0.02 * count


@pytest.mark.slow
def test_tp53_is_first_after_irradiation(real_data, rank_in):
    from nca_core.io.platform import read_platform

    folder = real_data / "tables" / "p53_time_course"
    probes = np.log2(read_expression(folder / "expression_mas5.tsv.gz") + 1)
    genes = probes.groupby(read_platform(real_data / "mirror" / "GPL96.txt.gz")).mean().drop("")
    means = (
        genes.T.groupby(read_table(folder / "samples.tsv").set_index("sample")["time_h"]).mean().T
    )
    ranks, _ = rank_in(means.drop(columns="0").sub(means["0"], axis=0), "TP53")
    assert ranks["4"] == ranks["6"] == 1
