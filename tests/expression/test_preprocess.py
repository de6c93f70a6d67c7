import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from nca_core import InputError
from nca_core.config.datasets import Dataset
from nca_core.expression.design import assign_controls
from nca_core.expression.lowess import Lowess
from nca_core.expression.preprocess import pass_ratios, preprocess
from nca_core.expression.sheet import parse_sheet

SHEET = pd.DataFrame({"sample": ["c1", "c2", "t1", "t2"], "condition": ["c", "c", "t", "t"]})


def dataset(**keys):
    return Dataset(geo="GSE1", **keys)


def run(values, annotation=None, sheet=SHEET, **keys):
    design = assign_controls(parse_sheet(sheet), "c")
    return preprocess(values, design, annotation, dataset(control="c", **keys))


def step(result, name):
    return result.steps.table().set_index("step").loc[name]


@pytest.fixture
def levels():
    """Log2 levels, some negative, in which the first 40 genes rise fourfold."""
    rng = np.random.default_rng(0)
    values = rng.normal(7, 2.5, (2000, 1)) + rng.normal(0, 0.05, (2000, 4))
    values[:40, 2:] += 2
    return pd.DataFrame(values, [f"g{n:04}" for n in range(2000)], SHEET["sample"].tolist())


def test_every_scale_gives_the_same_ratios_and_is_recorded(levels):
    expected = levels[["t1", "t2"]].mean(axis=1) - levels[["c1", "c2"]].mean(axis=1)
    for values, stated, recorded in [
        (levels, "auto", "log2"),
        (2**levels, "auto", "linear"),
        (levels * np.log10(2), "log10", "log10 (as stated"),
        (levels * np.log(2), "ln", "ln (as stated"),
    ]:
        result = run(values, scale=stated, normalise=False)
        assert_allclose(result.log_ratios["t"], expected, atol=1e-12)
        assert step(result, "scale")["detail"].startswith(recorded)


def test_log10_is_not_taken_for_log2(levels):
    with pytest.raises(InputError, match="may be log10"):
        run(levels * np.log10(2))


def test_zeros_and_missing_values_are_masked(levels):
    values = 2**levels
    values.iloc[0, 0], values.iloc[1, 2], values.iloc[2, :2] = 0, np.nan, np.nan
    result = run(values, normalise=False)
    assert_allclose(result.log_ratios["t"].iloc[:2], 2, atol=0.2)
    assert np.isnan(result.replicates.iloc[0, 0])
    assert "1 values of zero or less" in step(result, "scale")["detail"]
    assert result.tables()["steps"].set_index("step").at["log ratios", "removed"] == 1


@pytest.mark.parametrize("only", ["loess", "quantile"])
def test_each_normalisation_removes_a_curved_bias(levels, only):
    levels[["t1", "t2"]] += 1 + 0.5 * np.tanh((levels[["t1", "t2"]] - 7) / 4)
    ratios = run(levels, normalise={"loess": False, "quantile": False, only: True}).log_ratios["t"]
    assert ratios.iloc[40:].abs().median() < 0.06
    assert ratios.iloc[:40].median() == pytest.approx(2, abs=0.15)


def test_loess_stays_within_time_points(levels):
    levels[["t1", "t2"]] += 3
    result = run(levels, sheet=SHEET.assign(time=[0, 0, 1, 1]), normalise={"quantile": False})
    assert result.log_ratios["t_1h"].median() == pytest.approx(3, abs=0.01)


def test_lowess_is_exact_on_a_line_with_outliers_and_on_tied_x():
    x = np.linspace(0, 10, 500)
    y = 2 * x + 1 + 50 * (np.arange(500) % 50 == 7)
    assert_allclose(Lowess(x, 0.7).smooth(y), 2 * x + 1, atol=1e-4)
    assert_allclose(Lowess(np.ones(9), 0.7).smooth(np.full(9, 3.0)), 3)


def test_a_panel_of_few_genes_keeps_its_common_change(levels):
    assert run(levels.iloc[:40]).log_ratios["t"].median() == pytest.approx(2, abs=0.05)


def test_order_of_rows_and_columns_changes_nothing(levels):
    levels = levels.round(1)
    symbols = pd.Series([f"G{n // 2}" for n in range(len(levels))], levels.index)
    shuffled = levels.sample(frac=1, random_state=1).iloc[:, ::-1]
    expected = run(levels, symbols).replicates
    assert_frame_equal(run(shuffled, symbols, SHEET[::-1]).replicates, expected, check_exact=True)


@pytest.mark.parametrize(("rule", "ratio"), [("highest_mean", 1), ("mean", 3), ("median", 2)])
def test_probes_to_genes(rule, ratio):
    rows = {"1": (12, 1), "2": (4, 2), "3": (5, 6), "4": (8, 9), "5": (8, 9), "6": (8, 0)}
    values = pd.DataFrame([[c, c, c + d, c + d] for c, d in rows.values()], rows, SHEET["sample"])
    symbols = pd.Series(["NA", "NA", "NA", "A /// B", "", "1-Mar"], list(rows))
    result = run(values.astype(float), symbols, collapse=rule)
    assert result.log_ratios["t"].to_dict() == pytest.approx({"1-Mar": 0, "NA": ratio})
    names = ("no gene", "several genes", "probes to genes")
    assert [step(result, name)["removed"] for name in names] == [1, 1, 2]


def test_an_empty_sample_is_named(levels):
    assert "t2 is left out" in step(run(levels.assign(t2=np.nan)), "bad sample")["detail"]
    with pytest.raises(InputError, match="no usable values: t2"):
        run(levels.assign(t2=np.nan), check_samples=False)


def test_counts_are_corrected_for_library_size(levels):
    counts = np.random.default_rng(0).poisson(2**levels * [1, 3, 8, 5])
    result = run(pd.DataFrame(counts.astype(float), levels.index, levels.columns))
    ratios = result.log_ratios["t"]
    assert step(result, "scale")["detail"].startswith("counts")
    assert step(result, "low expression")["removed"] == ((counts >= 10).sum(axis=1) < 2).sum()
    assert ratios["g0040":].median() == pytest.approx(0, abs=0.02)
    assert ratios[:"g0039"].median() == pytest.approx(2, abs=0.1)


def test_a_gene_that_is_switched_on_from_zero_keeps_its_ratio(levels):
    tpm = (2**levels).where(levels > 4, 0)
    tpm.iloc[0] = [0, 0, 63.0, 63.0]
    assert run(tpm).log_ratios.at["g0000", "t"] == pytest.approx(6, abs=0.05)


def test_replicates_can_stay_apart(levels):
    result = run(levels, average=False)
    assert_frame_equal(result.log_ratios, result.replicates[["t1", "t2"]], check_names=False)
    assert result.columns["condition"].tolist() == ["t", "t"]


def test_ready_ratios_pass_unchanged(levels):
    ratios = levels.sub(levels["c1"], axis=0).iloc[::-1, 1:].set_axis(["2h", "30min", "1d"], axis=1)
    result = pass_ratios(ratios, None, None, dataset())
    assert_frame_equal(result.log_ratios, ratios, check_names=False, check_exact=True)
    assert result.columns["time"].tolist() == [2, 0.5, 24]


@pytest.mark.parametrize(
    "convert",
    [
        lambda x: x,
        lambda x: x * 0.3,
        lambda x: x - 7,
        lambda x: (2**x).round(),
        lambda x: 2 ** x.sub(x["c1"], axis=0),
    ],
    ids=["log2", "log10", "log-cpm", "counts", "unlogged ratios"],
)
def test_levels_are_not_taken_for_ratios(levels, convert):
    with pytest.raises(InputError, match="do not look like log ratios"):
        pass_ratios(convert(levels), None, None, dataset())
    declared = pass_ratios(convert(levels), None, None, dataset(ratios=True))
    assert declared.log_ratios.shape == levels.shape


def test_counts_stay_counts_when_an_annotation_maps_their_ids(levels):
    counts = (2**levels).round()
    counts.iloc[0] = [0, 0, 300, 300]
    design = assign_controls(parse_sheet(SHEET), "c")
    symbols = counts.index.to_series().str.upper()
    result = preprocess(counts, design, symbols, Dataset(table=__file__, control="c"))
    assert result.log_ratios.at["G0000", "t"] == pytest.approx(np.log2(301), abs=0.1)
