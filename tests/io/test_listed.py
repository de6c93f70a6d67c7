"""A sheet's ids pick the header row, the samples' columns and the orientation."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from nca_core import InputError
from nca_core.io.tables import read_expression, read_table

RNG = np.random.default_rng(0)
GENES = pd.Index([f"G{n}" for n in range(60)], name="gene")
COUNTS = RNG.poisson(RNG.lognormal(5, 1.5, (60, 1)), (60, 4))
LENGTHS = RNG.integers(300, 9000, 60)
NAMES = ["s1", "s2", "s3", "s4"]


def sheet(names):
    conditions = ["ctl", "ctl", "drug", "drug"]
    return pd.DataFrame({"n": list("1234"), "condition": conditions, "whatever": names})


def table(names=NAMES):
    return pd.DataFrame(COUNTS, GENES, names)


def check(read, names=NAMES):
    assert (list(read.index), list(read.columns)) == (list(GENES), names)
    assert_allclose(read, COUNTS)


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize(
    "names",
    [
        "Chrom_1 Pos fullLength_1 s4",
        "Length Start End Strand",
        "logFC pvalue baseMean FDR",
        "Total mean rank index",
        "entrez_id symbol Description GC",
        "40 12 7 300",
    ],
)
def test_listed_samples_may_have_any_name(saved, names, turned):
    names = names.split()
    written = table(names).T if turned else table(names).assign(gene_length=LENGTHS)
    check(read_expression(saved(written.to_csv()), samples=sheet(names)), names)


def test_without_a_sheet_the_values_tell_a_sample_from_an_annotation(saved):
    names = ["Chrom_1", "Pos", "fullLength_1", "s4"]
    check(read_expression(saved(table(names).assign(Length=LENGTHS).to_csv())), names)


def test_names_as_programs_change_them(saved):
    names = ["X1.a", "bam/1-b.sorted.bam", "POS", "s4"]
    read = read_expression(saved(table(names).to_csv()), samples=sheet(["1-a", "1-b", "Pos", "s4"]))
    check(read, names)


@pytest.mark.parametrize(
    "head",
    [
        "Hybridization REF,s1,s2,s3,s4\ngene,count,count,count,count\n",
        "group,ctl,ctl,drug,drug\nid,s1,s2,s3,s4\n",
        "title,A,B,C,D\nid,s1,s2,s3,s4\ngroup,ctl,ctl,drug,drug\nsex,F,,M,F\n",
        "age,31,45,52,28\nid,s1,s2,s3,s4\n",
        ",ctl,,drug,\ngene,s1,s2,s3,s4\n",
        "s1,s2,s3,s4\ngroup,ctl,ctl,drug,drug\n",
    ],
)
def test_the_header_is_the_row_of_ids(saved, head):
    check(read_expression(saved(head + table().to_csv(header=False)), samples=sheet(NAMES)))


def test_two_header_rows_need_no_sheet(saved):
    head = "Hybridization REF,s1,s2,s3,s4\nReporter REF,signal,signal,signal,signal\n"
    read = read_expression(saved(head + table().to_csv(header=False)))
    check(read)
    assert "Reporter REF" in read.attrs["notes"][0]


def test_unlisted_samples_stay_to_be_reported(saved):
    check(read_expression(saved(table().to_csv()), samples=sheet(["s1", "s2", "S-3", "x"])))


def test_text_in_a_listed_column_is_refused(saved):
    with pytest.raises(InputError, match="'failed' in row 'G0', column 's2'"):
        read_expression(saved(table().assign(s2="failed").to_csv()), samples=sheet(NAMES))


def test_a_sample_is_never_taken_for_the_ids(saved):
    with pytest.raises(InputError, match="no column of ids"):
        read_expression(saved(table().to_csv(index=False)), samples=sheet(NAMES))


def test_a_turned_table_whose_sheet_names_genes(saved):
    knock_outs = sheet(NAMES).assign(lost=["G1", "G2", "G3", "G4"])
    check(read_expression(saved(table().T.to_csv()), samples=knock_outs))


def test_a_turned_table_may_end_in_its_ids(saved):
    written = table().T.assign(library=NAMES).to_csv(index=False)
    check(read_expression(saved(written), samples=sheet(NAMES)))


def test_a_turned_table_with_the_sheets_own_columns(saved):
    described = sheet(NAMES).assign(age=[31, 45, 52, 28])
    written = pd.concat([described, table().T.reset_index(drop=True)], axis=1)
    read = read_expression(saved(written.to_csv(index=False)), samples=described.drop(columns="n"))
    check(read.drop(index="n"))
    assert "a row for each sample" in read.attrs["notes"][0]


@pytest.mark.parametrize("ids", [GENES, pd.RangeIndex(1, 61, name="gene")])
def test_a_sheet_that_names_some_genes_turns_nothing(saved, ids):
    knock_outs = sheet(["G1", "G2", "G3", "G4"])
    read = read_expression(saved(table().set_axis(ids).to_csv()), samples=knock_outs)
    assert list(read.columns) == NAMES


def test_a_sheet_of_comparisons_leaves_them_comparisons(saved):
    results = table(["a_logFC", "b_logFC", "a_pvalue", "b_pvalue"]) / COUNTS.max()
    listed = pd.DataFrame({"sample": ["a_logFC", "b_logFC"]})
    assert read_expression(saved(results.to_csv()), samples=listed).attrs["statistic"] == "logfc"


def test_repeated_headings_are_numbered_unless_they_are_wanted(saved):
    path = saved("name,Protocol REF,Protocol REF,dose,dose\na,P1,P2,1,1\nb,P1,P2,2,2\n")
    assert list(read_table(path, columns=["dose"])) == [
        "name",
        "Protocol REF (1)",
        "Protocol REF (2)",
        "dose",
    ]
    with pytest.raises(InputError, match="more than one column is called protocol_ref"):
        read_table(path, columns=["protocol_ref"])
