import gzip

import numpy as np
import pandas as pd
import pytest
from input_files import PLATFORM, SERIES

from nca_core import InputError, read_series_matrix
from nca_core.expression.source import describe_columns
from nca_core.io.platform import read_platform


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
        ("^DATASET = GDS1\n!dataset_reference_series = GSE5\n", "SOFT.*`geo: GSE5`"),
        ("^DATABASE = GeoMiame\n^SERIES = GSE6\n", "SOFT.*GSE6_series_matrix"),
        ("gene\ta\nx\t1\n", "not a whole GEO series matrix"),
        (SERIES[: SERIES.index('"007"')] + "!series_matrix_table_end\n", "table:.*counts.csv.gz"),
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


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        ("#tax_id\tGeneID\tSymbol\n9606\t7\tA\n9606\t8\tB\n", ["7", "8"]),
        ("id,Symbol\nENSG01,A\nENSG02.3,B\n", ["ENSG01.12", "ENSG02"]),
        ("ID,Symbol\nPR1,A\npr2,B\n", ["pr1", "pr2"]),
        ("ID,Symbol\np1,A\nP1,B\n", ["p1", "P1"]),
        ("ID,Symbol\n1_at,A\n2_at,B\n", ["X1_at", "X2_at"]),
        ("ID,Symbol,gene_assignment\np1,,NM_1 // A // a\np2,,NM_2 // B // b\n", ["p1", "p2"]),
        (
            "^PLATFORM = GPL1\n!platform_table_begin\nID\tSPOT_ID\tSPOT_ID\n"
            "p1\tCoding\tNM_1 // RefSeq // a (yeast) (A), mRNA. // chr1 /// E1 // ENSEMBL // a\n"
            "p2\tCoding\tNR_2 // RefSeq // b (B), transcript variant 2, long non-coding RNA.\n"
            "!platform_table_end\n",
            ["p1", "p2"],
        ),
    ],
)
def test_the_columns_of_an_annotation_are_found_by_content(saved, content, ids):
    symbols = read_platform(saved(content), ids=pd.Index(ids))
    assert symbols.to_dict() == dict(zip(ids, "AB", strict=True))


@pytest.mark.parametrize(("prefix", "message"), [("p", "only 3 .*mostly empty"), ("q", "another")])
def test_an_annotation_that_names_few_rows_is_refused(saved, prefix, message):
    path = saved("ID,Symbol\n" + "".join(f"p{i},{f'G{i}' * (i < 3)}\n" for i in range(100)))
    with pytest.raises(InputError, match=message):
        read_platform(path, ids=pd.Index([f"{prefix}{i}" for i in range(100)]))


@pytest.mark.parametrize(
    "columns",
    [
        ["GSM3", "GSM1", "GSM2"],
        ["GSM3_x.counts", "GSM1_y.counts", "GSM2_z.counts"],
        ["ko.21", "WT_1", "KO_2"],
        ["out/KO21.bam", "out/wt1.bam", "out/KO2.bam"],
        ["X30", "X10", "X20"],
    ],
)
def test_a_submitters_columns_find_their_samples(columns):
    samples = pd.DataFrame(
        {"title": ["WT-1", "KO-2", "KO-21"], "description": ["library 10", "library 20", "30"]},
        ["GSM1", "GSM2", "GSM3"],
    )
    described = describe_columns(pd.Index([*columns, "other"]), samples)
    assert described["accession"].to_dict() == dict(
        zip(columns, ["GSM3", "GSM1", "GSM2"], strict=True)
    )


def test_an_ambiguous_column_gets_no_sample(caplog):
    samples = pd.DataFrame({"title": ["KO 1", "KO 2", "WT"]}, ["GSM1", "GSM2", "GSM3"])
    described = describe_columns(pd.Index(["KO", "WT"]), samples)
    assert described["accession"].dropna().to_dict() == {"WT": "GSM3"}
    assert "these columns: KO." in caplog.text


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
