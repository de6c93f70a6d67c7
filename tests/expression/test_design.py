import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from nca_core import InputError
from nca_core.expression.comparisons import plan_comparisons, read_design
from nca_core.expression.design import assign_controls, comparisons
from nca_core.expression.differential import gene_tests
from nca_core.expression.sheet import describe_columns, match_samples, parse_sheet


def sheet(groups):
    """From 'EGF:1h mock:', with a sample for each word."""
    rows = [(f"s{number}", *word.split(":")) for number, word in enumerate(groups.split())]
    return pd.DataFrame(rows, columns=["sample", "condition", "time"])


def references(groups, control):
    return comparisons(assign_controls(parse_sheet(sheet(groups)), control))["reference"].to_dict()


def test_spelling_and_order_do_not_change_a_sheet():
    clean = parse_sheet(sheet("EGF:0.5 EGF:0.5 EGF:0.5 mock:0"))
    typed = {
        "Time (min)": [0, 30, 30, 30, None],
        "Treatment": ["mock", "EGF", " EGF", "EGF", None],
        "Sample ID": ["s3", "s2", "s1 ", "s0", None],
    }
    assert_frame_equal(parse_sheet(pd.DataFrame(typed))[clean.columns], clean)
    assert_frame_equal(parse_sheet(clean.set_index("sample")), clean)
    assert clean["group"].tolist() == ["EGF_0.5h"] * 3 + ["mock_0h"]


def test_a_sheet_of_times_alone():
    table = pd.DataFrame(
        {"sample": list("abc"), "time_h": [0.0833333, 0, 0], "replicate": [1, 1, 2]}
    )
    assert parse_sheet(table)["group"].tolist() == ["0h", "0h", "5min"]


def test_conditions_under_another_name_are_not_averaged():
    table = sheet("EGF:1 HRG:1 EGF:2 HRG:2").rename(columns={"condition": "ligand"})
    with pytest.raises(InputError, match="'ligand' differs"):
        parse_sheet(table)
    with pytest.raises(InputError, match="'ligand' differs"):
        parse_sheet(table.assign(genotype="wt"))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (sheet("a:1 b:1").assign(sample="x"), "listed twice with another 'condition'"),
        (sheet("a:1 :1"), "no condition: s1"),
        (sheet("a:1 a:"), "no time.*s1"),
        (sheet("a:soon"), "'soon' is not a time"),
        (sheet("a:1 a_1h:"), "same group name"),
        (sheet("a:1")[["sample"]], "needs a column"),
        (sheet("a:1")[["condition", "time"]], "needs a column"),
        (sheet(""), "no rows"),
    ],
)
def test_faulty_sheets(table, message):
    with pytest.raises(InputError, match=message):
        parse_sheet(table)


def test_samples_match_columns_in_any_case():
    parsed, checks = parse_sheet(sheet("a:1 b:1")), []
    assert match_samples(parsed, ["S1", "extra", "s0 "], checks)["sample"].tolist() == ["s0 ", "S1"]
    assert "extra" in checks[0].text
    with pytest.raises(InputError, match="lacks these samples of the sheet: s1"):
        match_samples(parsed, ["s0"])


@pytest.mark.parametrize(
    ("groups", "control", "expected"),
    [
        ("a: b: wt:", "WT", {"a": "wt", "b": "wt"}),
        ("a:1 b:2 none:", "none", {"a_1h": "none", "b_2h": "none"}),
        ("a:0 a:1 b:0 b:1", "time 0", {"a_1h": "a_0h", "b_1h": "b_0h"}),
        ("a:1 b:1 wt:0", "0", {"a_1h": "wt_0h", "b_1h": "wt_0h"}),
        ("a:1 a:2 wt:1 wt:2 wt:3", "wt", {"a_1h": "wt_1h", "a_2h": "wt_2h"}),
        ("a:1 mock:1 mock:2", "matched in time", {"a_1h": "mock_1h"}),
        ("a:1 wt:0 wt:2", "wt_0h", {"a_1h": "wt_0h", "wt_2h": "wt_0h"}),
        ("a: b: x: y:", {"a": "x", "B": "y"}, {"a": "x", "b": "y"}),
    ],
)
def test_kinds_of_control(groups, control, expected):
    assert references(groups, control) == expected


@pytest.mark.parametrize(
    ("groups", "control", "message"),
    [
        ("a: untreated:", "untraeted", "Did you mean 'untreated'"),
        ("a:3 wt:1 wt:2", "wt", "none that matches a_3h"),
        ("a:0 b:0 c:1", "time 0", "'c' has no sample then"),
        ("wt: wt:", "wt", "nothing to compare"),
        ("a: b: c:", {"a": "b"}, "no control for: c"),
        ("a: b: c:", {"a": "b", "b": "c"}, "have a control too: b"),
        ("a:1 b:1", "matched", "name of the control condition"),
    ],
)
def test_faulty_controls(groups, control, message):
    with pytest.raises(InputError, match=message):
        references(groups, control)


def test_times_come_from_column_names_only_if_all_have_one():
    assert describe_columns(["30min", "2h"])["time"].tolist() == [0.5, 2]
    assert describe_columns(["EGF_1h", "HRG 2 d"]).iloc[1].tolist() == ["HRG 2 d", "HRG", 48]
    for names in (["1h", "tumour"], ["t.5", "t.15"], ["1", "2"]):
        assert describe_columns(names)["time"].isna().all()


def test_a_published_sheet_is_read_by_the_columns_that_are_named():
    table = pd.DataFrame(
        {
            "name": list("wxyz"),
            "Run": ["r1", "r2", "r3", "r4"],
            "Genotype": ["wt", "wt", "null", "null"],
            "agent": ["IR", "mock"] * 2,
            "OS_time": [3, 3, 90, 90],
            "donor": [1, 2, 2, 1],
        }
    )
    parsed = parse_sheet(table, condition=["genotype", "agent"], samples=["R4", "r1", "r2", "r3"])
    assert parsed["group"].tolist() == ["null_IR", "null_mock", "wt_IR", "wt_mock"]
    assert parsed["sample"].tolist() == ["r3", "R4", "r1", "r2"]
    assert list(parsed.columns[4:]) == [
        "name",
        "note: Genotype",
        "note: agent",
        "OS_time",
        "adjust: donor",
    ]
    assert_frame_equal(parse_sheet(parsed), parsed, check_dtype=False)
    with pytest.raises(InputError, match="Did you mean 'agent'"):
        parse_sheet(table, condition="agnet")


def test_samples_match_columns_as_r_and_read_counters_write_them():
    parsed = parse_sheet(sheet("a: a: b: b:").assign(sample=["1-a", "r 2", "IL+", "IL-"]))
    columns = ["X1.a", "out/r_2.Aligned.sortedByCoord.out.bam", "IL+", "IL-"]
    assert match_samples(parsed, columns[::-1])["sample"].tolist() == columns
    with pytest.raises(InputError, match="lacks these samples of the sheet: r 2"):
        match_samples(parsed, [*columns, "r.2"])


def design(columns, **stated):
    """The parsed sheet of samples s0, s1, ..., and its checks as one text."""
    table, checks = pd.DataFrame(columns), []
    table.insert(0, "sample", [f"s{number}" for number in table.index])
    parsed = read_design(table, pd.Index(table["sample"]), checks=checks, **stated)
    return parsed, " ".join(check.text for check in checks)


def test_a_published_sheet_may_list_samples_that_were_not_measured():
    table, checks, samples = sheet("a:1 a:2 b:3 c:soon"), [], ["s0", "s1", "s2"]
    parsed = parse_sheet(table, condition="condition", time="none", samples=samples, checks=checks)
    assert parsed["group"].tolist() == ["a", "a", "b"]
    assert "s3" in checks[0].text


def test_a_sheet_may_have_a_row_for_each_file_and_units_in_a_column():
    table = pd.DataFrame(
        {
            "Source Name": np.repeat(list("wxyz"), 2),
            "Scan Name": [f"{n}.fastq.gz" for n in range(8)],
            "Characteristics[individual]": list("ppqqppqq"),
            "Factor Value[compound]": ["none"] * 4 + ["drug"] * 4,
            "Factor Value[time]": 2,
            "Unit[time unit]": "day",
        }
    )
    parsed = read_design(table, pd.Index(list("zyxw")), control="none", checks=[])
    assert parsed["group"].tolist() == ["drug_48h"] * 2 + ["none_48h"] * 2
    assert plan_comparisons(parsed).contrasts[0].model.df == 1


def test_labels_that_differ_in_case_are_kept_apart_and_named():
    genotypes = {"condition": np.repeat(["+/+", "Fa/fa", "fa/fa"], 2)}
    parsed, said = design(genotypes, control="Fa/fa")
    assert comparisons(parsed)["reference"].to_dict() == {"+/+": "Fa/fa", "fa/fa": "Fa/fa"}
    assert "'Fa/fa', 'fa/fa'" in said
    with pytest.raises(InputError, match="could be 'Fa/fa' or 'fa/fa'"):
        design(genotypes, control="FA/FA")
    assert "'WT' was taken to mean 'wt'" in design({"condition": ["wt", "ko"]}, control="WT")[1]


@pytest.mark.parametrize("name", ["T stage", "M", "T", "T_cell_fraction", "OS_time", "months"])
def test_a_look_alike_of_a_time_makes_no_groups(name):
    parsed, _ = design({"condition": list("aaabbb"), name: [1, 2, 4, 1, 2, 5]}, control="a")
    assert parsed["time"].isna().all()


def test_months_are_never_minutes():
    ages = {"time": ["3 weeks", "18M", "3 weeks", "18M"]}
    with pytest.raises(InputError, match="'18M' is not a time"):
        design(ages)
    parsed, _ = design(ages, time_unit="months")
    assert comparisons(parsed)["reference"].to_dict() == {"18mo": "504h"}


@pytest.mark.parametrize(
    ("cells", "units"),
    [
        (np.repeat(["ann", "bob", "cy", "di"], 3), 4),
        (np.repeat([7, 12, 30, 31], 3), 4),
        (["x0", "x0", *(f"x{number}" for number in range(2, 12))], 11),
        (np.repeat([9.1, 8.2, 7.5, 9.9], 3), 12),
        (list("FMFMFMFMFMFM"), 12),
        ([f"2020-01-{day:02}" for day in (1, 1, *range(2, 12))], 12),
        ([f"{age} weeks" for age in (8, 8, 9, 10, 10, 10, 8, 9, 9, 9, 10, 8)], 12),
        ([""] * 6 + ["I", "II", "II", "III", "III", "III"], 12),
        ([1, 2, 3, 4, 5, 6] * 2, 12),
    ],
)
def test_repeated_measurements_are_found_by_their_values(cells, units):
    columns = {"condition": ["control"] * 6 + ["drug"] * 6, "whatever": cells}
    parsed, said = design(columns)
    assert len(plan_comparisons(parsed).contrasts[0].weights) == units
    assert ("'whatever' look like repeated" in said) == (units < 12)
    assert len(plan_comparisons(design(columns, ignore="whatever")[0]).contrasts[0].weights) == 12


@pytest.mark.parametrize(
    "cells",
    [
        [0] * 6 + [1, 3, 10, 30, 100, 300],
        [""] * 6 + [0.5, 0.5, 5, 5, 50, 50],
        ["vehicle"] * 6 + ["10 nM", "10 nM", "1 uM", "1 uM", "5 uM", "9 uM"],
        ["none"] * 6 + ["low", "high"] * 3,
        ["2h", "24h"] * 6,
        ["4 weeks", "12 weeks"] * 6,
    ],
)
def test_doses_and_times_are_not_pooled_whatever_they_are_called(cells):
    columns = {"treatment": ["control"] * 6 + ["drug"] * 6, "x": cells}
    with pytest.raises(InputError, match="'x' differs between samples"):
        design(columns, condition="treatment")
    assert design(columns, condition="treatment", ignore=["x"])[0]["group"].nunique() == 2


def test_a_sheet_that_only_names_replicates_keeps_its_groups():
    columns = {"treatment": list("aab"), "time_h": [1, 1, 4]}
    parsed, _ = design(columns, contrasts=None, grouped=True)
    assert (parsed["group"].tolist(), "reference" in parsed) == (["a_1h", "a_1h", "b_4h"], False)
    assert design(columns, contrasts=None)[0]["group"].nunique() == 1


def test_two_columns_that_could_name_the_samples_stop_the_run():
    table = pd.DataFrame({"order": [3, 1, 4, 2], "library": [1, 2, 3, 4], "condition": [*"aabb"]})
    with pytest.raises(InputError, match="order, library each hold"):
        parse_sheet(table, samples=range(1, 5))
    parsed = parse_sheet(table.rename(columns={"library": "Sample"}), samples=range(1, 5))
    assert parsed["sample"].tolist() == [1, 2, 3, 4]


def test_a_number_with_many_values_is_no_condition():
    with pytest.raises(InputError, match=r"60 values.*{trait: age}"):
        design({"age": range(20, 80)}, condition="age", control="20")


@pytest.mark.parametrize("seed", range(8))
def test_names_order_id_types_and_a_file_change_no_number(seed):
    rng = np.random.default_rng(seed)
    kept = np.sort(rng.permutation(24)[: rng.integers(17, 25)])
    label, pair, level = (kept // 8), 101 + kept % 8, rng.normal(5, 2, len(kept)).round(2)
    values = rng.normal(size=(30, len(kept)))

    def tested(ids, names, labels, pairs, rows, through_file=False):
        columns = dict(zip(names, (ids, np.array(labels)[label], pairs, level), strict=True))
        table = pd.DataFrame(columns).iloc[rows].sample(frac=1, axis=1, random_state=seed)
        stated = {"condition": names[1], "adjust": names[2:], "control": labels[0]}
        parsed = read_design(table, pd.Index(ids), checks=[], **stated)
        if through_file:
            text = pd.read_csv(io.StringIO(parsed.to_csv(index=False)), dtype=str)
            parsed = read_design(text, pd.Index(ids), checks=[])
        plan = plan_comparisons(parsed, {"x": [labels[1], labels[2]]})
        order = pd.Index(ids).get_indexer(plan.samples)
        first = plan.labels["group"].tolist().index(labels[1])
        return np.stack(gene_tests(values[:, order], plan.contrasts, True))[..., [first, -1]]

    plain = ["sample", "condition", "donor", "age"], ["control", "a", "b"]
    odd = ["T", "time of day", "uric_acid", "plate id"], ["z+", "Fa", "fa"]
    texts, same, other = [f"s{n}" for n in kept], np.arange(len(kept)), rng.permutation(len(kept))
    expected = tested(texts, *plain, [f"F{n}" for n in pair], same)
    assert_allclose(tested(1000 - kept, *odd, pair, other), expected)
    assert_allclose(tested(texts, *odd, pair.astype(float), other, through_file=True), expected)
