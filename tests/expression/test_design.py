import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from nca_core import InputError
from nca_core.expression.design import assign_controls, comparisons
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
        "Treatment": ["mock", "egf", " EGF", "EGF", None],
        "Sample ID": ["s3", "s2", "s1 ", "s0", None],
    }
    assert_frame_equal(parse_sheet(pd.DataFrame(typed)), clean)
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
        (sheet("a:1 b:1").assign(sample=["x", "X"]), "listed twice"),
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


def test_samples_match_columns_in_any_case(caplog):
    parsed = parse_sheet(sheet("a:1 b:1"))
    assert match_samples(parsed, ["S1", "extra", "s0 "])["sample"].tolist() == ["s0 ", "S1"]
    assert "extra" in caplog.text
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
    assert parsed["sample"].tolist() == ["r3", "r4", "r1", "r2"]
    assert list(parsed.columns[4:]) == ["name", "OS_time", "adjust: donor"]
    assert_frame_equal(parse_sheet(parsed), parsed)
    with pytest.raises(InputError, match="Did you mean 'agent'"):
        parse_sheet(table, condition="agnet")


def test_samples_match_columns_as_r_and_read_counters_write_them():
    parsed = parse_sheet(sheet("a: a: b: b:").assign(sample=["1-a", "r 2", "IL+", "IL-"]))
    columns = ["X1.a", "out/r_2.Aligned.sortedByCoord.out.bam", "IL+", "IL-"]
    assert match_samples(parsed, columns[::-1])["sample"].tolist() == columns
    with pytest.raises(InputError, match="lacks these samples of the sheet: r 2"):
        match_samples(parsed, [*columns, "r.2"])


def test_a_published_sheet_may_list_samples_that_were_not_measured(caplog):
    table = sheet("a:1 a:2 b:3 c:soon")
    parsed = parse_sheet(table, condition="condition", time="none", samples=["s0", "s1", "s2"])
    assert parsed["group"].tolist() == ["a", "a", "b"]
    assert "s3" in caplog.text
