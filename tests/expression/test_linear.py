"""Blocks, covariates and contrasts, against limma, SciPy's t-tests and plain least squares."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from nca_core import InputError
from nca_core.expression.blocks import check_blocks
from nca_core.expression.comparisons import each_against_rest, plan_comparisons, require_matches
from nca_core.expression.design import assign_controls
from nca_core.expression.differential import compare_groups, gene_tests, group_ratios
from nca_core.expression.least_squares import fit_rows
from nca_core.expression.linear import Design
from nca_core.expression.sheet import parse_sheet

AB = {"ab": ["a", "b"]}


def sheet(conditions, adjust=None, **columns):
    table = pd.DataFrame({"condition": list(conditions), **columns})
    return parse_sheet(table.assign(sample=[f"s{n:02}" for n in table.index]), adjust=adjust)


def own_test(values, design, contrasts=AB):
    """The first contrast's estimates, t-values and degrees of freedom."""
    model, weights = plan_comparisons(design, contrasts).contrasts[0]
    means = model.unit_means(values)
    variance, df = model.own_variance(means, weights, model.squared_residuals(means))
    return means @ weights, means @ weights / np.sqrt(variance), df


def noise(samples, rows=5):
    return np.random.default_rng(0).normal(size=(rows, samples))


def test_blocks_covariates_and_an_interaction_match_limma():
    table, values, expected = (
        pd.read_csv(Path(__file__).parent / f"limma/designs_{name}.tsv.gz", sep="\t")
        for name in ("sheet", "input", "tests")
    )
    design = parse_sheet(
        table, condition=["genotype", "treatment"], adjust=["donor", "batch", "rin"]
    )
    design = assign_controls(design, "wt_mock")
    ratios = group_ratios(values, design)
    for test in ("ordinary", "moderated"):
        _, p_values = compare_groups(values, design, test == "moderated")
        for group in ("wt_drug", "ko_drug"):
            assert_allclose(ratios[group], expected[f"{group} difference"], atol=1e-8)
            assert_allclose(p_values[group], expected[f"{group} {test}"], rtol=1e-7)
    plan = plan_comparisons(design, {"i": [["ko_drug", "ko_mock"], ["wt_drug", "wt_mock"]]})
    differences, errors, _ = gene_tests(values[plan.samples].to_numpy(), plan.contrasts, True)
    assert_allclose(differences[:, -1], expected["interaction difference"], atol=1e-8)
    assert_allclose(differences[:, -1] / errors[:, -1], expected["interaction t"], rtol=1e-7)


def weighted_design(seed):
    """Groups, blocks (fewer than the groups, or more), a covariate and unequal precisions."""
    rng = np.random.default_rng(seed)
    batch, age = list(("xxyy", "wxyz")[seed % 2] * 3), rng.random(12)
    precision = rng.uniform(0.2, 3, 12) if seed > 1 else np.ones(12)
    design = sheet("aaaabbbbcccc", ["batch", "age"], batch=batch, age=age, precision=precision)
    matrix = np.column_stack([pd.get_dummies(design["group"]), pd.get_dummies(batch), age])
    return design, matrix.astype(float), np.sqrt(precision / precision.mean())


@pytest.mark.parametrize("seed", range(6))
def test_rows_with_gaps_equal_weighted_least_squares_on_what_is_left(seed):
    rng, (design, whole, root) = np.random.default_rng(seed), weighted_design(seed)
    values = np.where(rng.random((60, 12)) < 0.4, np.nan, rng.normal(size=(60, 12)))
    values[0], values[1] = rng.normal(size=12), np.nan
    model, weights = plan_comparisons(design, AB).contrasts[0]
    fits = fit_rows(values, {model: weights[:, None]})[model]
    wanted = np.eye(whole.shape[1])[0] - np.eye(whole.shape[1])[1]
    assert np.isnan(fits.estimates[1]).all()
    for row, estimate, unscaled, variance, df in zip(values * root, *fits, strict=True):
        if not (seen := ~np.isnan(row)).any():
            continue
        matrix = (whole * root[:, None])[seen]
        weights = wanted @ (inverse := np.linalg.pinv(matrix, rcond=1e-9))
        assert df == seen.sum() - np.linalg.matrix_rank(matrix)
        if df:
            left = row[seen] - matrix @ inverse @ row[seen]
            assert variance == pytest.approx(left @ left / df, abs=1e-8)
        if np.allclose(weights @ matrix, wanted):
            assert_allclose([*estimate, *unscaled], [weights @ row[seen], weights @ weights], 1e-5)
        else:
            assert np.isnan(estimate)


@pytest.mark.parametrize("seed", range(4))
def test_the_replicates_test_is_the_weighted_sandwich_with_bell_and_mccaffreys_df(seed):
    (design, matrix, root), values = weighted_design(seed), noise(12)
    inverse = np.linalg.pinv(matrix := matrix * root[:, None], rcond=1e-9)
    weights, free = inverse[0] - inverse[1], np.eye(12) - matrix @ inverse
    shares = weights**2 / np.diag(free)
    estimate, spread = values * root @ weights, free * shares @ free
    found = own_test(values, design)
    assert_allclose(found[1], estimate / np.sqrt((values * root @ free) ** 2 @ shares))
    assert found[2] == pytest.approx(np.trace(spread) ** 2 / (spread**2).sum())


def test_blocks_are_taken_out_but_not_what_sets_the_groups_apart():
    design = sheet("aaabbbcccddd", donor=[1, 2, 3, 1, 2, 3, 4, 5, 6, 4, 5, 6])
    groups, donors = np.repeat([0.0, 1, 5, 9], 3), np.array([-1, 0, 1] * 2 + [4, -2, -2] * 2)
    assert_allclose(Design(design).without_blocks((groups + donors)[None])[0], groups, atol=1e-9)


def test_unpaired_groups_get_welchs_variance_whatever_other_groups_do():
    values = noise(12) * ([1] * 8 + [100] * 4)
    expected = stats.ttest_ind(values[:, :3], values[:, 3:8], axis=1, equal_var=False)
    assert_allclose(own_test(values, sheet("aaabbbbbcccc"))[1], expected.statistic)


@pytest.mark.parametrize("name", ["donor", "Patient ID", "cell_line", "pair", "seq batch"])
def test_a_column_named_as_a_block_gives_the_paired_test(name):
    values = noise(12) * ([1] * 8 + [100] * 4)
    _, t, df = own_test(values, sheet("aaaabbbbcccc", **{name: [7, 12, 30, 31] * 3}))
    assert_allclose(t, stats.ttest_rel(values[:, :4], values[:, 4:8], axis=1).statistic)
    assert df == pytest.approx(3)


def test_repeated_samples_of_a_donor_count_once():
    values = noise(18)
    means = values.reshape(5, 6, 3).mean(axis=2)
    nested = own_test(values, sheet("a" * 9 + "b" * 9, donor=np.repeat(range(6), 3)))
    assert_allclose(nested[1], stats.ttest_ind(means[:, :3], means[:, 3:], axis=1).statistic)
    crossed = own_test(values, sheet("a" * 9 + "b" * 9, donor=np.repeat([1, 2, 3] * 2, 3)))
    assert_allclose(crossed[1], stats.ttest_rel(means[:, :3], means[:, 3:], axis=1).statistic)
    assert (nested[2], crossed[2]) == pytest.approx((4, 2))


def test_donors_of_two_kinds_are_compared_within_and_between():
    values, design = noise(12), sheet("aaabbbcccddd", donor=[1, 2, 3, 1, 2, 3, 4, 5, 6, 4, 5, 6])
    a, b, c, d = np.split(values, 4, axis=1)
    for sides, expected in [
        (["a", "b"], stats.ttest_rel(a, b, axis=1)),
        (["a", "c"], stats.ttest_ind(a, c, axis=1)),
        ([["a", "b"], ["c", "d"]], stats.ttest_ind(a - b, c - d, axis=1)),
    ]:
        assert_allclose(own_test(values, design, {"x": sides})[1], expected.statistic)


def test_columns_named_as_blocks_are_given_up_only_on_request():
    columns = {"donor": [1, 2, 3] * 2, "batch": list("xxyyxy"), "rin": [7.5, 8, 9, 6, 7, 8]}
    marked = ["adjust: donor", "adjust: batch", "adjust as number: rin"]
    assert list(Design(sheet("aaabbb", ["rin"], **columns)).columns) == marked
    assert list(Design(sheet("aaabbb", [], **columns)).columns) == []
    ignoring = parse_sheet(sheet("aaabbb", ["rin"], **columns), ignore="batch")
    assert list(Design(parse_sheet(ignoring)).columns) == marked[::2]


def test_one_shared_donor_does_not_discard_the_others():
    values = noise(12)
    estimate, _, df = own_test(values, sheet("a" * 6 + "b" * 6, donor=[*range(6), *range(5, 11)]))
    assert_allclose(estimate, values[:, :6].mean(axis=1) - values[:, 6:].mean(axis=1))
    assert df == pytest.approx(10)


def test_single_samples_borrow_a_variance():
    values = noise(5)
    one_control = stats.ttest_ind(values[:, :1], values[:, 1:3], axis=1)
    assert_allclose(own_test(values, sheet("abbcc"))[1], one_control.statistic)
    estimate, t, df = own_test(values, sheet("abccc"))
    assert_allclose(estimate / t, np.sqrt(2 * values[:, 2:].var(axis=1, ddof=1)))
    assert df == pytest.approx(2)


@pytest.mark.parametrize(
    ("columns", "named"),
    [
        ({"batch": list("xxxyyy"), "donor": range(6)}, "'batch'"),
        ({"donor": list("xxxyyy")}, "'donor'"),
        (
            {"dose": [0, 0, 0, 2.5, 2.5, 2.5], "sex": list("fmfmfm"), "adjust": ["sex", "dose"]},
            "'dose',",
        ),
    ],
)
def test_a_confounded_design_names_its_columns(columns, named):
    with pytest.raises(InputError, match=f"confounded.*conditions a, b.*column {named}"):
        plan_comparisons(sheet("aaabbb", **columns), AB)
    assert (
        plan_comparisons(sheet("aaabbb", **columns | {"adjust": []}), AB).contrasts[0].model.df == 4
    )


def test_names_and_labels_are_never_run_as_formula_code(tmp_path):
    code = f"open({str(tmp_path / 'made')!r}, 'w')"
    design = sheet("aaabbb", adjust=[code], **{code: [code, "`x` + {1/0}", "~ ."] * 2})
    assert Design(design).model().df == 2
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("name", ["age", "uric_acid", "litter", "x"])
@pytest.mark.parametrize(
    ("cells", "df"),
    [
        ([30, 41, 57] * 2, 2),
        ([101, 102, 103, 101, 102, 104], 1),
        ([1, 2, 3, 4, 5, 9], 3),
        ([30, 41, 57, 30, 62, 45], 3),
        ([1.5, 2.5, 4] * 2, 3),
        (["45.2%", "30%", "71%", "18,5 %", "60%", "52%"], 3),
        (["950", "1 200", "800", "2 400", "1 730", "3 610"], 3),
        (list("+-+--+"), 3),
    ],
)
def test_values_alone_say_whether_a_column_is_a_covariate_or_a_block(name, cells, df):
    assert Design(sheet("aaabbb", adjust=name, **{name: cells})).model().df == df


def test_a_stated_kind_stands():
    columns = {"x": [30, 41, 57] * 2, "y": [3, 8, 20, 3, 11, 35]}
    assert Design(sheet("aaabbb", {"x": "number"}, **columns)).model().df == 3
    assert Design(sheet("aaabbb", {"y": "block"}, **columns)).model().df == 0
    with pytest.raises(InputError, match="Did you mean 'number'"):
        sheet("aaabbb", {"x": "numeric"}, **columns)


def test_the_ages_of_a_cohort_or_of_paired_donors_are_a_covariate():
    ages = np.random.default_rng(0).integers(30, 80, 400)
    assert Design(sheet("ab" * 200, "x", x=ages)).model().df == 397
    paired = sheet("aaabbb", "x", x=[30, 41, 57] * 2, donor=list("pqr") * 2)
    assert "adjust as number: x" in paired


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1 uM", "10 nM", "3 mg", "20 nM", "5 uM", "7 uM"], "different units"),
        (["950", "1,200", "800", "2,400", "730", "610"], "thousands"),
        (["950", "1.200", "800", "2.400", "730", "610"], "thousands"),
    ],
)
def test_numbers_that_could_be_misread_are_refused(cells, message):
    with pytest.raises(InputError, match=message):
        Design(sheet("aaabbb", "x", x=cells))


@pytest.mark.parametrize("cell", ["", "NA", "unknown"])
def test_a_covariate_with_a_gap_is_refused(cell):
    with pytest.raises(InputError, match=r"'age' is adjusted for.*s02"):
        Design(sheet("aaabbb", adjust="age", age=[31, 45, cell, 52, 60, 28]))


def test_a_column_that_explains_much_is_pointed_out():
    values = noise(8, 500) + 2 * np.tile(noise(2, 500), 4)
    columns = {"operator": list("xyxyxyxy"), "shelf": list("xxyyxxyy")}
    (check,) = check_blocks(values, sheet("aaaabbbb", **columns))
    assert (check.ok, "'operator' explains" in check.text) == (False, True)
    (check,) = check_blocks(values, sheet("aaaabbbb", adjust="operator", **columns))
    assert (check.ok, "adjusted for operator" in check.text) == (True, True)


def test_repeated_measurements_that_cross_the_groups_stop_until_they_are_explained():
    values = noise(18, 300) / 3 + np.repeat(np.random.default_rng(1).normal(size=(300, 6)), 3, 1)
    conditions, who = "a" * 9 + "b" * 9, np.repeat(list("pqrpqr"), 3)
    for adjust in (None, "who"):
        with pytest.raises(InputError, match=r"'who' joins.*who: donor"):
            check_blocks(values, sheet(conditions, adjust, who=who))
    for kind in ("donor", "block"):
        assert check_blocks(values, sheet(conditions, {"who": kind}, who=who))[0].ok
    assert check_blocks(noise(18, 300), sheet(conditions, who=who))[0].ok


def test_a_contrast_is_a_minus_b_whatever_the_controls():
    values = noise(8)
    a, b, x, y = values.reshape(5, 4, 2).mean(axis=2).T
    design = assign_controls(sheet("aabbxxyy"), {"a": "x", "b": "y"})
    plan = plan_comparisons(design, AB | {"xy": ["x", "y"], "i": [["a", "x"], ["b", "y"]]})
    expected = [a - x, b - y, a - b, x - y, a - x - b + y]
    assert_allclose(gene_tests(values, plan.contrasts, False).differences.T, expected)
    assert plan.labels.iloc[-1].tolist()[:3] == ["i", "a - x", "b - y"]
    rest = gene_tests(values, each_against_rest(design).contrasts, False).differences
    assert_allclose(rest[:, 0], a - (b + x + y) / 3)


def test_conditions_are_compared_at_each_time_that_they_share():
    design = sheet("aaabbc", time=["1h", "2h", "4h", "120 min", "4h", "0h"])
    labels = plan_comparisons(design, AB | {"ac": ["a_1h", "c"]}).labels
    assert labels[["group", "versus", "time"]].to_numpy().tolist() == [
        ["a_2h", "b_2h", 2],
        ["a_4h", "b_4h", 4],
        ["a_1h", "c_0h", 1],
    ]


def test_a_contrast_must_match_one_dataset():
    sheets = [sheet(["egf", "mock"]), sheet(["hrg", "mock"])]
    require_matches(sheets, {"x": ["HRG", "mock"]})
    with pytest.raises(InputError, match="Did you mean 'hrg'"):
        require_matches(sheets, {"x": ["hgr", "mock"]})
    with pytest.raises(InputError, match="no one dataset has all of hrg, egf"):
        require_matches(sheets, {"x": ["hrg", "egf"]})
