import gzip

import numpy as np
import pytest
from input_files import PLATFORM, SERIES

from nca_core import InputError, read_series_matrix
from nca_core.io.geo import read_platform


@pytest.mark.parametrize(
    "content",
    [
        SERIES,
        gzip.compress(SERIES.encode()),
        SERIES.replace("\n", "\r\n"),
        SERIES.replace("null", "nUlL").replace("\tNA", "\tna"),
        SERIES.replace("A test", "caf\xe9").encode("latin-1"),
    ],
)
def test_a_series_matrix(saved, content):
    series = read_series_matrix(saved(content))
    assert list(series.values.index) == ["007", "NA", "10"]
    np.testing.assert_array_equal(series.values, [[1.5, np.nan], [np.nan, -2], [0, np.nan]])
    assert list(series.samples.index) == list(series.values.columns) == ["GSM1", "GSM2"]
    assert series.samples.fillna("absent").to_dict("list") == {
        "title": ["first", 'the "second" one'],
        "source_name": ["liver", "line one line two"],
        "platform": ["GPL7", "GPL7"],
        "time": ["0 h", "2 h"],
        "agent": ["absent", "EGF: 10 nM"],
    }


def test_metadata_follows_the_accessions_of_the_table(saved):
    swapped = SERIES.replace('"ID_REF"\t"GSM1"\t"GSM2"', '"ID_REF"\t"GSM2"\t"GSM1"')
    assert list(read_series_matrix(saved(swapped)).samples["time"]) == ["2 h", "0 h"]


def test_no_characteristic_overwrites_another(saved):
    more = '!Sample_characteristics_ch1\t"title: x"\t"agent: HRG"\n'
    more += '!Sample_characteristics_ch2\t"time: 9 h"\t"pooled"\n!series_matrix_table_begin'
    samples = read_series_matrix(saved(SERIES.replace("!series_matrix_table_begin", more))).samples
    first, second = samples.iloc[0], samples.iloc[1]
    assert list(first[["title", "title_characteristic", "time_ch2"]]) == ["first", "x", "9 h"]
    assert list(second[["agent", "characteristics_ch2"]]) == ["EGF: 10 nM; HRG", "pooled"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("<html><body>Are you a robot?</body></html>", "web page"),
        (gzip.compress(SERIES.encode())[:-20], "cut-off"),
        (SERIES.replace("!series_matrix_table_end\n", ""), "end marker"),
        ("gene\ta\nx\t1\n", "not a whole GEO series matrix"),
        (SERIES[: SERIES.index('"007"')] + "!series_matrix_table_end\n", "counts.csv.gz.*table:"),
        (SERIES.replace("1.5", "high"), "GSM1"),
        (SERIES.replace("\t-2", ""), "line 14: 2 fields"),
        (SERIES.replace('"GSM2"', '"GSM3"', 1), "disagree about GSM2, GSM3"),
    ],
)
def test_a_bad_series_is_refused_by_name(saved, content, message):
    with pytest.raises(InputError, match=f"input.txt.*{message}"):
        read_series_matrix(saved(content))


@pytest.mark.parametrize(
    "content",
    [
        PLATFORM,
        PLATFORM.replace("^PLATFORM = GPL7", "^Annotation").replace("Symbol", "symbol"),
        PLATFORM.replace("Gene Symbol", "GENE_SYMBOL").replace("\n", "\r\n"),
        "probe,symbol\n007,TP53\nNA,A\nNA,B\nNA,A\n10,---\n11,\n",
        "symbol,probe\nTP53,007\nA /// B,NA\n,10\n,11\n",
        "ID\tgene_assignment\n007\tNM_1 // TP53 // p /// NM_2 // TP53 // p\n"
        "NA\tNM_3 // A // a /// NM_4 // B // b\n10\t---\n11\t\n",
    ],
)
def test_a_platform(saved, content):
    expected = {"007": "TP53", "NA": "A /// B", "10": "", "11": ""}
    assert read_platform(saved(content)).to_dict() == expected


def test_an_unusual_symbol_column_must_be_named(saved):
    path = saved(PLATFORM.replace("Gene Symbol", "Locus"))
    with pytest.raises(InputError, match=r"symbol_column.*Locus"):
        read_platform(path)
    assert read_platform(path, "locus")["007"] == "TP53"


def test_a_cut_off_platform_is_refused(saved):
    with pytest.raises(InputError, match="cut off"):
        read_platform(saved(PLATFORM[:-30]))


def test_real_files(real_data):
    mirror = real_data / "mirror"
    series = read_series_matrix(mirror / "GSE55942_series_matrix.txt.gz")
    assert series.values.shape == (22277, 12)
    symbols = read_platform(mirror / "GPL96.txt.gz")
    assert series.values.index.isin(symbols.index).all()
    assert symbols["201746_at"] == "TP53"
    assert len(read_platform(mirror / "GPL97.annot.gz")) == 22645
    with pytest.raises(InputError, match="empty table"):
        read_series_matrix(mirror / "GSE99709_series_matrix.txt.gz")
