import datetime
import gzip

import numpy as np
import pandas as pd
import pytest
from input_files import SERIES, workbook

from nca_core import InputError
from nca_core.io.tables import read_expression, read_table
from nca_core.names import spreadsheet_dates

CLEAN = "gene\ta\tb\nTP53\t1.5\t-2\nNA\t\t1200.25\nMYC\t0\t3\n"
ROWS = [["gene", "a", "b"], ["TP53", 1.5, -2], ["NA", None, 1200.25], ["MYC", 0, 3]]
BODY = CLEAN.partition("\n")[2]
SAME = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "commas": CLEAN.replace("\t", ","),
    "spaces after commas": CLEAN.replace("\t", ", "),
    "semicolons and decimal commas": CLEAN.replace("\t", ";").replace(".", ","),
    "tabs and decimal commas": CLEAN.replace(".", ","),
    "thousands": CLEAN.replace("1200", "1,200"),
    "thousands points": CLEAN.replace(".", ",").replace("1200", "1.200"),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "title": "My data, 2020\t\t\n\t\t\n" + CLEAN,
    "title with separators": "Genes, log2, batch 3\n" + CLEAN.replace("\t", ","),
    "export details": "Exported:\t2020\nBy:\tme\n" + CLEAN,
    "comments": "# one\n# two, three\n" + CLEAN + "# end\n",
    "commented header": "#" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace("\t", ";"),
    "group names": "\tcontrol\t\n" + CLEAN,
    "units": "gene\ta\tb\n\tlog2\tlog2\n" + BODY,
    "empty rows": CLEAN.replace("\nMYC", "\n\n  \n\t\t\nMYC") + "\t\t\n",
    "empty columns": "".join(f"\t{line}\t\n" for line in CLEAN.splitlines()),
    "R write.table": '"a" "b"\n"TP53" 1.5 -2\n"NA" NA 1200.25\n"MYC" 0 3\n',
    "R with tabs": "a\tb\n" + BODY,
    "R row numbers": '"","x","a","b"\n"1","TP53",1.5,-2\n"2","NA",NA,1200.25\n"3","MYC",0,3\n',
    "ids last": "a,b,name\n1.5,-2,TP53\n,1200.25,NA\n0,3,MYC\n",
    "annotation": "id,Entrez ID,a,note,b\nTP53,7157,1.5,x,-2\nNA,1,,,1200.25\nMYC,4609,0,y,3\n",
    "featureCounts": "# Program:featureCounts\nGeneid\tChr\tStart\tEnd\tStrand\tLength\ta\tb\n"
    + "".join(line.replace("\t", "\t1\t5\t9\t+\t4\t", 1) + "\n" for line in BODY.splitlines()),
    "GCT": "#1.2\n3\t2\nName\tDescription\ta\tb\n"
    + "".join(line.replace("\t", "\tna\t", 1) + "\n" for line in BODY.splitlines()),
    "total": CLEAN + "Total\t1.5\t1201.25\n",
    "stray spaces": CLEAN.replace("TP53", " TP53\u00a0").replace("a\t", "a \t"),
    "minus sign": CLEAN.replace("-", "\u2212"),
    **{word: CLEAN.replace("\t\t", f"\t{word}\t") for word in ("nULL", "n/a", "#N/A", "-Inf")},
    "xlsx": workbook(data=ROWS),
    "gzipped xlsx": gzip.compress(workbook(data=ROWS)),
    "xlsx after notes": workbook(notes=[["Read me"]], data=[[], *([None, *row] for row in ROWS)]),
}


@pytest.mark.parametrize("form", SAME)
def test_a_matrix_reads_the_same_however_it_was_saved(saved, form):
    matrix = read_expression(saved(SAME[form]))
    assert list(matrix.index) == ["TP53", "NA", "MYC"]
    assert list(matrix.columns) == ["a", "b"]
    np.testing.assert_array_equal(matrix, [[1.5, -2], [np.nan, 1200.25], [0, 3]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("gene\ta\n", "no rows"),
        ("<!DOCTYPE html><html>Sign in</html>", "web page"),
        (gzip.compress(CLEAN.encode())[:-12], "cut-off"),
        (workbook(data=ROWS)[:900], "not a readable workbook"),
        (b"gene\ta\n\x81\t1\n", "known encoding"),
        (CLEAN + "JUN\t1", "line 5: 2 fields"),
        (CLEAN + "JUN\t1\t2\t3\n", "line 5: 4 fields"),
        (CLEAN.replace("MYC", '"MYC'), "line 4: a quotation mark"),
        (CLEAN.replace("-2", "about 2"), "'about 2' in row 'TP53', column 'b'"),
        ("gene\ta\nx\t(1.5)\ny\t(2)\n", r"'\(1.5\)'"),
        ("gene\ta\tb\nx\t1 mg\t2\n", "'1 mg'"),
        (CLEAN + CLEAN, "'a' in row 'gene'"),
        ("gene\ta\nx\t1,500\ny\t7\n", "decimals or thousands"),
        ("gene;a\nx;1.500\ny;7\n", "decimals or thousands"),
        ("gene\ta\tb\nx\t1,5\t2.5\n", "'1,5'"),
        (CLEAN.replace("\tb", "\ta"), "more than one column is called a"),
        ("TP53\t1.5\t-2\nMYC\t0.5\t3\n", "no header"),
        ("7157\t1.5\t-2\n4609\t0.5\t3\n", "no header"),
        ("1.5\t2\n\t\n0.5\t3\n", "go by number"),
        ("a\tb\n1.5\t2\n0.5\t3\n", "no column of ids"),
        ("gene\tnote\nx\tyes\n", "no columns of numbers"),
    ],
)
def test_a_bad_matrix_is_refused_by_name(saved, content, message):
    with pytest.raises(InputError, match=f"input.txt.*{message}"):
        read_expression(saved(content))


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read .*absent"):
        read_expression(tmp_path / "absent")


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        ("probe,a\n007,1\n10,2\n10,3\n", ["007", "10", "10"]),
        ("cluster,a\n7157,1\n672,2\n", ["7157", "672"]),
        ("gene,a\n7157.0,1\n1e+05,2\n", ["7157", "100000"]),
        ("gene,a\n1.10,1\n2.0,2\n", ["1.10", "2.0"]),
        (workbook(s=[["gene", "a"], [7157, 1], [672, 2]]), ["7157", "672"]),
        ("gene,a\ne\u0301,1\n'=x,2\n", ["\u00e9", "=x"]),
        (",a,b\nx,NA,NA\ny,1,2\n", ["x", "y"]),
        (",a,b\nIDS,1,2\ny,1,2\n", ["IDS", "y"]),
        (SERIES, ["007", "NA", "10"]),
    ],
)
def test_ids_stay_text(saved, content, ids):
    assert list(read_expression(saved(content)).index) == ids


@pytest.mark.parametrize("corner", ["gene", "", "Probe Set ID", "whatever"])
def test_times_can_be_column_names(saved, corner):
    matrix = read_expression(saved(f"{corner},0,0.5,2\nx,1.5,2,3\ny,4,5.5,6\n"))
    assert list(matrix.columns) == ["0", "0.5", "2"]


def test_bare_numbers_go_by_position(saved):
    matrix = read_expression(saved("0.5\tNaN\n-1\t2\n"))
    assert list(matrix.index) == list(matrix.columns) == ["1", "2"]
    np.testing.assert_array_equal(matrix, [[0.5, np.nan], [-1, 2]])


def test_a_column_among_the_data_is_kept_whatever_its_name(saved):
    assert list(read_expression(saved("id,target,IDS\nx,1,2\n"))) == ["target", "IDS"]


def test_another_column_can_hold_the_ids(saved, caplog):
    path = saved("Gene ID,Gene Name,a\nENSG1,TP53,1\nENSG2,,2\n")
    assert read_expression(path, id_column="gene name")["a"].to_dict() == {"TP53": 1}
    assert "1 rows that have no id" in caplog.text
    with pytest.raises(InputError, match="Did you mean 'Gene Name'"):
        read_expression(path, id_column="gene nme")


def test_a_symbol_that_became_a_date_is_still_recognisable(saved):
    path = saved(workbook(s=[["gene", "a"], [datetime.datetime(2020, 3, 1), 1], ["MYC", 2]]))
    assert spreadsheet_dates(read_expression(path).index) == ["2020-03-01"]


def test_sheets_are_chosen_by_name(saved):
    path = saved(workbook(First=ROWS, Second=[["gene", "c"], ["x", 1]]))
    assert list(read_expression(path, sheet="second")) == ["c"]
    with pytest.raises(InputError, match="Valid: First, Second"):
        read_expression(path, sheet="third")


@pytest.mark.slow
def test_a_wide_table(saved):
    wide = pd.DataFrame(np.full((3, 30_000), 1.25), ["x", "y", "z"]).add_prefix("cell_")
    assert read_expression(saved(wide.to_csv())).equals(wide)


@pytest.mark.parametrize(
    "content",
    [
        "sample,condition,time\n01,NA,1\n02,EGF,\n",
        "Study 5\n\nSAMPLE ; Condition;TIME\n01;NA;1\n02;EGF\n",
        "Details,,Values\nsample,condition,time\n,,-\n01,NA,1\n,,\n02,EGF,\nTotal,,1\n",
        '"sample", "condition", "time"\n"01", "NA", 1\n"02", "EGF",\n',
        workbook(s=[["sample", "condition", "time"], ["01", "NA", 1], ["02", "EGF"]]),
    ],
)
def test_a_text_table_reads_the_same_however_it_was_saved(saved, content):
    table = read_table(saved(content), columns=["sample", "condition", "time"])
    expected = {"sample": ["01", "02"], "condition": ["NA", "EGF"], "time": ["1", ""]}
    assert table.to_dict("list") == expected


def test_a_merged_cell_counts_for_each_row(saved):
    path = saved(workbook("B2:B3", s=[["sample", "condition"], ["a", "EGF"], ["b"], ["c"]]))
    assert list(read_table(path)["condition"]) == ["EGF", "EGF", ""]


def test_a_header_is_optional_on_request(saved):
    assert list(read_table(saved("a,b\nc,d\n"), columns=["row"], header=None)["1"]) == ["a", "c"]
    assert list(read_table(saved("Row,b\nc,d\n"), columns=["row"], header=None)["row"]) == ["c"]


def test_data_that_looks_like_column_names_is_data(saved):
    path = saved("sample,a,b\ns1,control,treatment\ns2,x,y\n")
    assert len(read_table(path, columns=["sample", "control", "treatment"])) == 2


def test_an_open_quotation_mark_swallows_no_rows(saved):
    with pytest.raises(InputError, match="line 2: a quotation mark"):
        read_table(saved('a,b\n1,"x\n2,y\n3,z\n'))


@pytest.mark.parametrize(
    "header",
    [
        "gene,baseMean,log2FoldChange,lfcSE,stat,pvalue,padj",
        ",AveExpr,logFC,t,P.Value,adj.P.Val,B",
    ],
)
def test_a_table_of_test_results_gives_its_fold_changes(saved, header):
    table = read_expression(saved(f"{header}\nTP53,9,1.5,1,2,0.1,0.2\nMYC,8,-2,1,3,0.1,NA\n"))
    assert table.to_numpy().tolist() == [[1.5], [-2]]
