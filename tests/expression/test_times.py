import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nca_core import InputError
from nca_core.times import column_hours, header_unit, time_label, times_in, to_hours


@pytest.mark.parametrize(
    "text",
    [
        *("90min", "90 Minutes", "90 min.", "1.5h", "1,5 h", "1.5 HRS", "1h30min", "1 h 30 m"),
        *("5400 s", "0.0625 d", "01:30:00", "t=1.5h", "T90min", "1.5hpi", "90-min", "hour 1.5"),
    ],
)
def test_spellings_of_one_time(text):
    assert to_hours(text) == 1.5


@pytest.mark.parametrize(
    "text", ["", "3", "EGF", "10 nM", "1:30", "1e999 h", "2-4 h", "18M", "18 m"]
)
def test_what_is_no_time_or_is_ambiguous(text):
    assert to_hours(text) is None


@pytest.mark.parametrize(
    ("title", "hours"),
    [
        ("MCF7_EGF_10nM_30min_rep2", {0.5}),
        ("MCF-7_2h_HRG", {2}),
        ("MCF7 HRG 5 mM, day 3", {72}),
        ("starved 16 h, then EGF for 1h30min", {16, 1.5}),
        ("EGF_1_5h", set()),
        ("EGF 1,5h", set()),
        ("HCT116 donor 2", set()),
    ],
)
def test_times_in_titles(title, hours):
    assert times_in(title) == hours


def test_units_in_headers():
    headers = ["time_h", "Time (min)", "days", "time"]
    assert [header_unit(header) for header in headers] == ["h", "min", "days", None]


def test_a_column_takes_its_unit_for_bare_numbers_only():
    assert column_hours(["0", "30", "2 h"], "min") == [0, 0.5, 2]
    assert column_hours(["0", "30 min"], None) == [0, 0.5]
    assert math.isnan(column_hours(["", "1"], None)[0])
    with pytest.raises(InputError, match="'30' has no unit"):
        column_hours(["30", "2 h"], None)


def test_an_m_is_minutes_or_months_only_on_evidence():
    assert column_hours(["30m", "2h"], None) == column_hours(["30m", "120"], "min") == [0.5, 2]
    assert column_hours(["3 months", "1.5 years"], None) == column_hours(["3M", "18M"], "months")
    for cells in (["3M", "18M"], ["3w", "18m"]):
        with pytest.raises(InputError, match="time_unit"):
            column_hours(cells, None)


def test_thousands_are_never_read_as_decimals():
    assert column_hours(["1 440"], "min") == [24]
    assert column_hours(["0,5", "1,250"], "h") == [0.5, 1.25]
    for cells in (["30", "1,440"], ["0,5", "1.440"]):
        with pytest.raises(InputError, match="thousands or decimals"):
            column_hours(cells, "min")


@settings(derandomize=True, deadline=None)
@given(st.integers(-(10**6), 10**8))
def test_labels_read_back(seconds):
    assert to_hours(time_label(seconds / 3600)) == seconds / 3600


@settings(derandomize=True, deadline=None)
@given(st.text("0123456789.,:-_ ehmindst", max_size=14))
def test_any_text_gives_a_finite_time_or_none(text):
    assert all(math.isfinite(hours) for hours in {to_hours(text, "h") or 0, *times_in(text)})
