import numpy as np
import pandas as pd
import pytest
from networks import planted
from scipy import stats

import nca_core
from nca_core.activity.contrasts import compare, plan_contrasts
from nca_core.activity.replicates import compare_conditions
from nca_core.expression.design import assign_controls
from nca_core.expression.sheet import parse_sheet


def sheet(*groups):
    rows = [(condition, time) for condition, time, count in groups for _ in range(count)]
    table = pd.DataFrame(rows, columns=["condition", "time"])
    return table.assign(sample=[f"s{k + 1}" for k in range(len(rows))])


def contrast_of(values, samples, contrasts=None, control=None):
    activities = pd.DataFrame(values, columns=samples["sample"])
    plan = plan_contrasts(activities.columns, samples, contrasts, control)
    return compare(activities, None, np.eye(len(values)), plan)


def test_one_regulator_gives_students_t_test():
    values = np.random.default_rng(0).normal(size=(1, 7))
    row = contrast_of(values, sheet(("A", "", 3), ("B", "", 4)), {"ab": ["a", "B"]}).iloc[0]
    expected = stats.ttest_ind(values[0, :3], values[0, 3:])
    assert row["p_value"] == pytest.approx(expected.pvalue)
    assert (row["lower"], row["upper"]) == pytest.approx(tuple(expected.confidence_interval()))


def test_a_shared_control_cancels_and_separate_controls_add_variance():
    values = np.random.default_rng(0).normal(size=(1, 8))
    shared = sheet(("A", "1h", 2), ("B", "1h", 2), ("C", "0h", 4))
    separate = sheet(("A", "1h", 2), ("B", "1h", 2), ("A", "0h", 2), ("B", "0h", 2))
    pair = {"ab": ["A_1h", "B_1h"]}
    errors = contrast_of(values, shared, pair, "C").set_index("contrast")["standard_error"]
    assert errors["ab"] / errors["A_vs_control"] == pytest.approx(np.sqrt(1 / 0.75))
    table = contrast_of(values, separate, pair, "0h").set_index("contrast")
    assert table.at["ab", "standard_error"] == pytest.approx(
        np.sqrt(2) * table.at["A_vs_control", "standard_error"]
    )
    means = values.reshape(4, 2).mean(axis=1)
    assert table.at["ab", "difference"] == pytest.approx(means @ [1, -1, -1, 1])


def test_conditions_are_compared_at_each_time_that_they_share():
    samples = sheet(("A", "1h", 2), ("A", "2h", 2), ("B", "120 min", 2), ("B", "3h", 2))
    table = contrast_of(np.arange(8.0)[None], samples, {"ab": ["A", "B"]})
    assert table[["group", "versus", "time", "difference"]].to_numpy().tolist() == [
        ["A_2h", "B_2h", 2, -2]
    ]


def test_null_contrasts_are_calibrated_and_a_planted_one_is_found():
    samples, p_values = sheet(("A", "", 4), ("B", "", 4)), []
    for seed in range(40):
        expression, network, _ = planted(seed, genes=300, regulators=25, samples=8, noise=0.5)
        fit = nca_core.fit(expression, network, samples=samples, contrasts={"ab": ["A", "B"]})
        p_values += fit.contrasts["p_value"].tolist()
    assert 0.03 <= np.mean(np.array(p_values) < 0.05) <= 0.07
    own = network[network["source"] == "TF7"]
    expression.loc[own["target"], ["s1", "s2", "s3", "s4"]] += 6 * own[["weight"]].to_numpy()
    first = nca_core.fit(expression, network, samples=samples, control="B").contrasts.iloc[0]
    assert (first["regulator"], first["fdr"] < 0.001, first["lower"] > 0) == ("TF7", True, True)


def test_a_classical_method_finds_nothing_in_the_noise_of_a_shared_control():
    samples, p_values = sheet(("A", "", 4), ("B", "", 4)), []
    for seed in range(10):
        noise, network, _ = planted(seed, genes=200, regulators=10, samples=8)
        noise[:] = np.random.default_rng(seed).normal(size=noise.shape)
        ratios = noise.sub(noise.iloc[:, :4].mean(axis=1), axis=0)
        fit = nca_core.fit(ratios, network, "nca", samples=samples, restarts=1)
        p_values += fit.contrasts["p_value"].tolist()
    assert np.mean(np.array(p_values) < 0.05) < 0.15


def test_the_workflows_contrasts_ignore_zeros_that_are_fixed_by_group():
    expression, network, _ = planted(samples=8, noise=0.1)
    design = assign_controls(parse_sheet(sheet(("A", "", 4), ("B", "", 4))), "A")
    options = {"method": "gnca_r", "fixed_zeros": [("TF1", "B")]}
    table = compare_conditions(expression, design, network, {}, True, **options)
    assert table["p_value"].notna().sum() == 6


def test_many_replicates_do_not_make_the_neighbours_of_a_change_significant():
    samples, found = sheet(("A", "", 10), ("B", "", 10)), []
    for seed in range(8):
        expression, network, truth = planted(seed, genes=400, regulators=20, samples=20)
        strengths = np.linalg.lstsq(truth.T, expression.T)[0].T
        expression[:] = np.random.default_rng(seed).normal(0, 0.3, expression.shape)
        expression.iloc[:, 10:] += 1.5 * strengths[:, :5].sum(axis=1, keepdims=True)
        table = nca_core.fit(expression, network, samples=samples, control="A").contrasts
        found.append(table.set_index("regulator").loc[truth.index, "fdr"].to_numpy() < 0.05)
    found = np.array(found)
    assert found[:, :5].all()
    assert found[:, 5:].sum() <= 0.1 * found.sum()


@pytest.mark.parametrize(
    ("samples", "versus"),
    [
        (sheet(("treated", "", 2), ("untreated", "", 2)), ["untreated"]),
        (sheet(("A", "0h", 2), ("A", "1h", 2), ("B", "0h", 2), ("B", "1h", 2)), ["A_0h", "B_0h"]),
        (sheet(("B", "", 2), ("A", "", 2)), ["A"]),
    ],
)
def test_the_default_control_does_not_depend_on_the_sheets_order(samples, versus):
    values = np.random.default_rng(0).normal(size=(1, len(samples)))
    for rows in (samples, samples[::-1]):
        assert contrast_of(values, rows)["versus"].tolist() == versus


@pytest.mark.parametrize(
    ("samples", "contrasts", "cause"),
    [
        (None, {"ab": ["A", "B"]}, "need a sample sheet"),
        (sheet(("A", "", 1), ("B", "", 1)), {"ab": ["A", "B"]}, "No condition has replicates"),
        (sheet(("EGF", "", 2), ("HRG", "", 2)), {"ab": ["EGF", "HGR"]}, "mean 'HRG'"),
        (sheet(("A", "", 2), ("B", "", 2)), {"ab": ["A"]}, "pair"),
        (sheet(("A", "", 2), ("B", "", 20)), None, "lacks these samples"),
    ],
)
def test_bad_designs_are_refused(samples, contrasts, cause):
    with pytest.raises(nca_core.InputError, match=cause):
        nca_core.fit(*planted()[:2], samples=samples, contrasts=contrasts)


def test_real_replicates_of_one_condition_rarely_differ(real_data):
    """Each TGF-beta array against the other replicates of its time, with CollecTRI."""
    folder = real_data / "tables/tgfb_time_course"
    levels = nca_core.read_expression(folder / "expression_log10.tsv.gz") * np.log2(10)
    levels -= levels.median()
    network = nca_core.read_network(real_data / "mirror/collectri.csv")
    fit = nca_core.fit(levels.sub(levels.mean(axis=1), axis=0), network)
    times = pd.read_csv(folder / "samples.tsv", sep="\t", index_col=0)["time_h"].map("at {}".format)
    shares, cross_talk = [], fit.model.cross_talk()
    for sample, time in times.items():
        samples = times.mask(times.index == sample, "alone").to_frame("condition")
        plan = plan_contrasts(levels.columns, samples, {"null": ["alone", time]}, None)
        tested = compare(fit.activities, fit.standard_errors, cross_talk, plan)
        shares.append((tested["p_value"] < 0.05).mean())
    assert 0.03 <= np.mean(shares) <= 0.07, np.quantile(shares, [0, 0.5, 1])
