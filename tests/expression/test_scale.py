"""Each scale is read rightly, or the run stops and asks."""

import numpy as np
import pandas as pd
import pytest

from nca_core import InputError
from nca_core.activity.measured import as_measured
from nca_core.expression.design import assign_controls
from nca_core.expression.options import Preprocessing
from nca_core.expression.preprocess import pass_ratios, preprocess
from nca_core.expression.sheet import parse_sheet

SAMPLES = ["c1", "c2", "c3", "t1", "t2", "t3"]
DESIGN = assign_controls(
    parse_sheet(pd.DataFrame({"sample": SAMPLES, "condition": list("cccttt")})), "c"
)
DEPTH = np.array([1, 0.8, 1.1, 3, 2.5, 3.3])


def table(values):
    return pd.DataFrame(values, [f"g{n:05}" for n in range(len(values))], SAMPLES, dtype=float)


def logs(rng, mean, spread, genes=2000):
    """Log2 levels in which the first 10 genes, of a middling level, rise eightfold."""
    values = rng.normal(mean, spread, (genes, 1)) + rng.normal(0, 0.1, (genes, 6))
    values[:10] = mean + rng.normal(0, 0.1, (10, 6)) + [0, 0, 0, 3, 3, 3]
    return values


def counts(rng, silent=0.3, genes=2000):
    means = 2 ** logs(rng, 7, 2.5, genes) * DEPTH
    means[genes - int(silent * genes) :] *= 0.002
    return rng.poisson(means)


def per_million(values):
    return 1e6 * values / values.sum(axis=0)


READ = {
    "counts": (lambda r: counts(r), "counts"),
    "estimated counts": (
        lambda r: (x := counts(r)) * np.where(r.random(x.shape) < 0.3, 0.93, 1),
        "counts",
    ),
    "normalised counts": (lambda r: (counts(r) / DEPTH / 1.07).round(3), "counts"),
    "filtered normalised counts": (lambda r: (counts(r, 0.01) / DEPTH / 1.07).round(3), "counts"),
    "tpm": (lambda r: per_million(counts(r) / r.uniform(0.3, 9, (2000, 1))), "tpm"),
    "whole tpm": (lambda r: per_million(counts(r)).round(1), "tpm"),
    "fpkm": (lambda r: per_million(counts(r)) / r.uniform(0.5, 20, (2000, 1)), "tpm"),
    "log2 counts": (lambda r: np.log2(counts(r) + 1).round(2), "counts"),
    "log2 counts of a panel": (lambda r: np.log2(counts(r, genes=300) + 1), "counts"),
    "log2 counts without zeros": (lambda r: np.log2(counts(r, 0, 400) + 2), "counts"),
    "log2 of counts and a half": (lambda r: np.log2(counts(r) + 0.5).round(3), "counts"),
    "log2 tpm": (lambda r: np.log2(per_million(counts(r)) + 1), "tpm"),
    "log-cpm": (lambda r: np.log2(per_million(counts(r) + 0.5)), "log2"),
    "intensities": (lambda r: 2 ** logs(r, 8, 2), "linear"),
    "low intensities": (lambda r: 2 ** logs(r, 1, 2), "linear"),
    "log2": (lambda r: logs(r, 8, 2), "log2"),
    "high log2": (lambda r: logs(r, 27, 3), "log2"),
}
ASKED = {
    "small linear": (lambda r: 2 ** logs(r, 0, 1.1), "linear"),
    "relative expression": (lambda r: 2 ** logs(r, -6, 2, 96), "linear"),
    "log10": (lambda r: logs(r, 8, 2) * np.log10(2), "log10"),
    "ln counts": (lambda r: np.log1p(counts(r)), "ln"),
    "log10 counts": (lambda r: np.log10(counts(r, 0.6) + 1), "log10"),
    "ct": (lambda r: -logs(r, -26, 3, 96), "ct"),
    "low ct": (lambda r: -logs(r, -16, 2, 384), "ct"),
    "small linear panel": (lambda r: 2 ** logs(r, 1, 0.7, 36), "linear"),
    "ct with a ceiling": (lambda r: (-logs(r, -32, 5, 754)).clip(max=40), "ct"),
}


def assert_right(result):
    ratios = result.log_ratios["t"]
    assert ratios[:10].median() == pytest.approx(3, abs=0.3)
    assert ratios[10:].median() == pytest.approx(0, abs=0.1)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", READ)
def test_scales_that_can_be_told(kind, seed):
    make, scale = READ[kind]
    result = preprocess(table(make(np.random.default_rng(seed))), DESIGN, None, Preprocessing())
    assert result.steps.table().set_index("step").at["scale", "detail"].startswith(scale)
    assert len(result.samples) == 6
    assert_right(result)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ASKED)
def test_scales_that_must_be_stated(kind, seed):
    make, scale = ASKED[kind]
    values = table(make(np.random.default_rng(seed)))
    with pytest.raises(InputError, match="Set `scale`"):
        preprocess(values, DESIGN, None, Preprocessing())
    assert_right(preprocess(values, DESIGN, None, Preprocessing(scale=scale)))


def test_one_gene_switched_on_from_zero_in_fractional_counts():
    values = 2 ** logs(np.random.default_rng(0), 8, 1.5)
    values[0] = [0, 0, 0, 511.5, 511.5, 511.5]
    result = preprocess(table(values), DESIGN, None, Preprocessing())
    assert result.log_ratios["t"].iloc[0] == pytest.approx(9, abs=0.05)


def test_counts_of_one_gene_are_summed_before_they_are_judged():
    values = table(counts(np.random.default_rng(0), 0))
    values.iloc[20:22] = [[6, 6, 6, 0, 0, 0], [9, 9, 9, 3, 3, 3]]
    genes = values.index.to_series().replace({"g00021": "g00020"})
    result = preprocess(values, DESIGN, genes, Preprocessing(normalise=False))
    assert result.log_ratios.at["g00020", "t"] == pytest.approx(-2)


def test_signed_fold_changes():
    ratios = table(np.random.default_rng(0).normal(0, 0.6, (200, 6)))
    signed = np.sign(ratios) * 2 ** ratios.abs()
    with pytest.raises(InputError, match=r"signed fold changes.*scale: linear"):
        pass_ratios(signed, None, None, Preprocessing())
    assert np.allclose(
        pass_ratios(signed, None, None, Preprocessing(scale="linear")).log_ratios, ratios
    )


@pytest.mark.parametrize("columns", [1, 2, 3])
@pytest.mark.parametrize("kind", [*READ, *ASKED, "centred log-cpm"])
def test_fit_and_workflow_refuse_the_same_levels(kind, columns):
    centred = {"centred log-cpm": (lambda r: np.log2(counts(r, 0.45) + 0.5) - 3.3, "")}
    values = table((READ | ASKED | centred)[kind][0](np.random.default_rng(0))).iloc[:, :columns]
    with pytest.raises(InputError, match="not look like log ratios"):
        as_measured(values, expect="ratios")
    with pytest.raises(InputError, match="not look like log ratios"):
        pass_ratios(values, None, None, Preprocessing())


def test_a_column_of_something_else_among_ratios_is_named():
    rng = np.random.default_rng(0)
    ratios = table(rng.normal(size=(200, 6))).assign(weight=rng.random(200))
    with pytest.raises(InputError, match="in the columns weight"):
        as_measured(ratios, expect="ratios")


def test_a_list_of_rising_genes_is_no_level_but_single_cells_are():
    sparse = pd.DataFrame(np.random.default_rng(0).random((1000, 50)) < 0.05) * 1.3
    assert as_measured(sparse[0], expect="ratios").warnings == []
    with pytest.raises(InputError, match="hardly any are negative"):
        as_measured(sparse, expect="ratios")


@pytest.mark.parametrize("kind", ["log2 counts", "log2 of counts and a half", "log-cpm"])
def test_genes_without_reads_are_left_out_and_known_to_be_silent(kind):
    values = table(READ[kind][0](np.random.default_rng(0)))
    study = preprocess(values, DESIGN, None, Preprocessing())
    assert values.index[1400:].isin(study.levels.index).mean() < 0.1
    assert values.index[1400:].isin(study.silent.index).mean() > 0.5


@pytest.mark.parametrize("seed", range(3))
def test_a_stated_log_scale_stands_although_intensities_are_floored_at_zero(seed):
    values = table(logs(np.random.default_rng(seed), 4, 2.5).clip(min=0))
    study = preprocess(values, DESIGN, None, Preprocessing(scale="log2", normalise=False))
    assert np.array_equal(study.levels, values)


@pytest.mark.parametrize("seed", range(3))
def test_zeros_far_below_whole_intensities_are_not_measured(seed):
    rng = np.random.default_rng(seed)
    values = table((2 ** logs(rng, 24, 2)).round(-2) * (rng.random((2000, 6)) > 0.1))
    study = preprocess(values, DESIGN, None, Preprocessing())
    assert study.levels.isna().equals(values == 0)
    assert study.log_ratios["t"][10:].abs().max() < 1
    assert_right(study)


def test_a_gene_that_rises_out_of_a_subtracted_background_is_kept():
    rng = np.random.default_rng(0)
    values = 2 ** logs(rng, 8, 2) * (np.arange(2000) < 1400)[:, None] + rng.normal(0, 8, (2000, 6))
    values[-5:] = [-3, -9, -5, 600, 650, 580]
    study = preprocess(table(values), DESIGN, None, Preprocessing())
    assert (study.log_ratios["t"][-5:] > 5).all()
    assert study.log_ratios["t"][1400:-5].abs().quantile(0.95) < 1.5
    assert_right(study)


def panel(rng, depth):
    """90 genes, of which the first 65 rise about fivefold."""
    rise = np.where(np.arange(90) < 65, rng.normal(2.4, 0.3, 90), 0)
    levels = rng.normal(9, 1.5, (90, 1)) + np.outer(rise, [0, 0, 0, 1, 1, 1])
    return table(rng.poisson(2**levels * depth))


@pytest.mark.parametrize("seed", range(3))
def test_a_panel_in_which_most_genes_rise_keeps_the_others_level(seed):
    rng = np.random.default_rng(seed)
    study = preprocess(panel(rng, rng.uniform(0.7, 1.4, 6)), DESIGN, None, Preprocessing())
    assert study.log_ratios["t"][65:].abs().median() < 0.1
    assert [check.name for check in study.checks if not check.ok] == ["normalisation"]


def test_reference_genes_level_a_panel_whatever_its_depth():
    values = panel(np.random.default_rng(0), DEPTH)
    stated = Preprocessing(normalise={"reference": list(values.index[-3:])})
    assert preprocess(values, DESIGN, None, stated).log_ratios["t"][65:].abs().median() < 0.1
    with pytest.raises(InputError, match="not measured throughout: ACTB"):
        preprocess(values, DESIGN, None, Preprocessing(normalise={"reference": "ACTB"}))
