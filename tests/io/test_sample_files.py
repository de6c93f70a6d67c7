"""A study in several files gives the table that it would give in one."""

import bz2
import gzip
import lzma
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from nca_core import InputError, limits
from nca_core.io.sample_files import expand_files, read_sample_files
from nca_core.io.tables import read_expression

GENES = pd.Index([f"G{n:02d}" for n in range(30)], name="gene")
COUNTS = pd.DataFrame(np.random.default_rng(0).poisson(200, (30, 3)), GENES, ["a", "b", "c"])


def lines(*columns):
    return pd.DataFrame(dict(enumerate(columns))).to_csv(sep="\t", header=False, index=False)


def star(counts, strand="reverse"):
    columns = {
        "unstranded": (counts, counts // 2, counts // 2),
        "forward": (counts + 3, counts, counts // 30),
        "reverse": (counts + 3, counts // 30, counts),
    }
    summary = ("unmapped", "multimapping", "noFeature", "ambiguous")
    return "".join(f"N_{it}\t9\t99999\t9\n" for it in summary) + lines(GENES, *columns[strand])


def gdc(counts):
    head = "# gene-model: GENCODE v36\ngene_id\tgene_name\tgene_type\tunstranded\tstranded_first\t"
    head += "stranded_second\ttpm_unstranded\nN_unmapped\t\t\t7\t7\t7\t\n"
    return head + lines(GENES, GENES.str.lower(), "coding", counts, counts // 2, counts // 2, 1.5)


WRITERS = {
    "HTSeq": lambda n: lines(GENES, n) + "__no_feature\t900\n__ambiguous\t5\n",
    "old HTSeq": lambda n: lines(GENES, n) + "no_feature\t900\nalignment_not_unique\t5\n",
    "HTSeq with names": lambda n: lines(GENES, GENES.str.lower(), n) + "__no_feature\t\t900\n",
    "STAR": star,
    "GDC": gdc,
    "featureCounts": lambda n: (
        '# Program:featureCounts v2.0.1; Command:"featureCounts" "-a" "x.gtf"\n'
        "Geneid\tChr\tStart\tEnd\tStrand\tLength\tout/aligned.bam\n"
        + lines(GENES, "1;1", "5;90", "50;200", "+;+", 157, n)
    ),
    "RSEM": lambda n: (
        "gene_id\ttranscript_id(s)\tlength\teffective_length\texpected_count\tTPM\tFPKM\n"
        + lines(GENES, "t1,t2", 900, 750.5, n, 1e6 * n / n.sum(), 2.5)
    ),
    "HTSeq through pandas": lambda n: lines(GENES, n * 1.0),
    "by hand": lambda n: "gene\tcount\n" + lines(GENES, n),
}


@pytest.fixture
def study(saved, tmp_path):
    def save(writer, **others):
        for name, counts in COUNTS.items():
            saved(others.get(name, writer)(counts), f"{name}/out.txt")
        return tmp_path / "*" / "out.txt"

    return save


@pytest.mark.parametrize("program", WRITERS)
def test_each_programs_files(study, program):
    table = read_sample_files(study(WRITERS[program]))
    assert (list(table.index), list(table.columns)) == (list(GENES), ["a", "b", "c"])
    assert_allclose(table, COUNTS)
    assert table.attrs.get("scale") == (None if program == "by hand" else "counts")


def test_a_spreadsheets_total_is_no_gene(study):
    files = study(lambda n: WRITERS["RSEM"](n) + f"Total\t\t27000\t22515\t{n.sum()}\t1e6\t75\n")
    assert_allclose(read_sample_files(files), COUNTS)


def test_two_bare_columns_of_fractions_are_not_called_counts(study):
    assert "scale" not in read_sample_files(study(lambda n: lines(GENES, n / 7))).attrs


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_packed_files_whole_and_cut_off(study, pack):
    def packed(counts):
        return pack(star(counts).encode())

    assert_allclose(read_sample_files(study(packed)), COUNTS)
    with pytest.raises(InputError, match=r"b/out\.txt is a cut-off or damaged"):
        read_sample_files(study(packed, b=lambda counts: packed(counts)[:-20]))


@pytest.mark.parametrize("strand", ["unstranded", "forward", "reverse"])
def test_the_counts_show_stars_strand(study, strand):
    table = read_sample_files(study(lambda counts: star(counts, strand)))
    assert_allclose(table, COUNTS)
    assert f"read as {strand}" in " ".join(table.attrs["notes"])


def test_a_stated_strand_stands(study, caplog):
    assert_allclose(read_sample_files(study(star), column="forward"), COUNTS // 30)
    assert "look reverse" in caplog.text
    with pytest.raises(InputError, match="Did you mean 'reverse'"):
        read_sample_files(study(star), column="reversed")


def test_libraries_of_both_kinds_are_counted_alike(study, caplog):
    assert_allclose(read_sample_files(study(star, c=lambda n: star(n, "forward"))), COUNTS + 3)
    assert "both strands" in caplog.text


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda n: star(n).split("G20")[0], "has 20 rows and .* has 30"),
        (lambda n: star(n).replace("G05", "G06"), "Only one of them has G05"),
        (lambda n: star(n)[:-8], "cut off"),
        (lambda n: star(-n), "'G00' has -.* where a number of 0 or more"),
        (lambda n: star(n).replace("G03\t", "G03\tx"), "'G03' has 'x"),
        (lambda n: star(n).replace("G03\t", "G03\t1."), "fractions"),
        (WRITERS["HTSeq"], "not laid out like .* STAR's"),
        (lambda n: "", "is empty"),
        (lambda n: b"\x89HDF\r\n\x1a\n", "abundance.tsv"),
    ],
)
def test_a_faulty_file_is_named(study, fault, message):
    with pytest.raises(InputError, match=rf"b/out\.txt.*{message}"):
        read_sample_files(study(star, b=fault))


@pytest.mark.parametrize("program", ["STAR", "by hand"])
def test_the_joined_table_has_a_limit(study, monkeypatch, program):
    monkeypatch.setattr(limits, "MATRIX_CELLS", limits.Limit(200, "cells"))
    files = list(expand_files(study(WRITERS[program])).values())
    for number in range(5):
        files.append(files[0].with_name(f"{number}.txt"))
        files[-1].write_bytes(files[0].read_bytes())
    with pytest.raises(InputError, match=r"table.* is past the limit of 200 cells"):
        read_sample_files({str(number): path for number, path in enumerate(files)})


@pytest.mark.parametrize("program", ["STAR", "GDC", "RSEM"])
def test_one_samples_file_is_no_table_of_samples(saved, program):
    with pytest.raises(InputError, match=r"file of one sample.*`files:`"):
        read_expression(saved(WRITERS[program](COUNTS["a"])))


def test_tables_that_share_genes_and_a_sample(saved, caplog):
    files = [
        saved(COUNTS[["a", "b"]].to_csv(), "1.csv"),
        saved(COUNTS[["b", "c"]][:1:-1].to_csv(), "2.csv"),
    ]
    table = read_sample_files(files)
    assert table.astype(int).equals(COUNTS[2:])
    assert "count once: b" in table.attrs["notes"][1]
    assert "Only the 28 rows" in caplog.text


def test_tables_that_disagree_are_refused(saved):
    first = saved(COUNTS.to_csv(), "1.csv")
    with pytest.raises(InputError, match=r"1\.csv and .*2\.csv both have a column 'a'"):
        read_sample_files([first, saved((COUNTS + 1).to_csv(), "2.csv")])
    with pytest.raises(InputError, match=r"3\.csv shares few genes"):
        read_sample_files([first, saved(COUNTS.rename(index=str.lower).to_csv(), "3.csv")])


def test_one_column_of_each_table(study):
    files = study(lambda counts: pd.DataFrame({"Coverage": 1.5, "TPM": counts}).to_csv())
    with pytest.raises(InputError, match="`column: TPM`"):
        read_sample_files(files)
    assert_allclose(read_sample_files(files, column="tpm"), COUNTS)


def test_a_table_of_one_listed_sample_keeps_its_name(saved):
    files = [
        saved(COUNTS[["a", "b"]].to_csv(), "old.csv"),
        saved(COUNTS[["c"]].to_csv(), "new.csv"),
    ]
    sheet = pd.DataFrame({"sample": ["a", "b", "c"]})
    assert list(read_sample_files(files, samples=sheet).columns) == ["a", "b", "c"]


def test_the_sheets_ids_may_be_part_of_the_names(saved):
    names = ["GSM1_ctl_1", "GSM12_ctl_2", "GSM13_drug_3"]
    files = [saved(star(COUNTS[it]), f"{name}.txt") for it, name in zip("abc", names, strict=True)]
    sheet = pd.DataFrame({"n": ["1", "2", "3"], "id": ["GSM13", "GSM12", "GSM1"]})
    assert list(read_sample_files(files, samples=sheet).columns) == ["GSM1", "GSM12", "GSM13"]
    torn = sheet.assign(title=["ctl 1", "ctl 2", "drug 3"])
    assert list(read_sample_files(files, samples=torn).columns) == names


@pytest.mark.parametrize(
    ("paths", "given", "names"),
    [
        ("a/q.sf b.1/q.sf .hidden/q.sf", ["*/q.sf"], "a b.1"),
        ("a/q.sf b/q.sf", ["*"], "a b"),
        ("a/a.txt b/b.txt", ["*/*.txt"], "a b"),
        ("d1/x.txt d2/x.txt", ["d*/*.txt"], "1_x 2_x"),
        ("[1]/s1.txt [1]/s2.txt", ["[1]/s*.txt"], "1 2"),
        ("a/q.sf b/q.sf", ["a/q.sf", "b/q.sf"], "a b"),
        ("0.5h.counts.txt.gz 1h_ReadsPerGene.out.tab", None, "0.5h 1h"),
    ],
)
def test_names(saved, tmp_path, paths, given, names):
    for path in paths.split():
        saved("", path)
    assert list(expand_files([tmp_path / it for it in given or paths.split()])) == names.split()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (["*/none"], "No file matches .* holds a, b"),
        (["a/none"], "do not exist"),
        (["a/*", "b/*"], "would be the sample 'x'"),
        (["*/x", "a/x"], "more than once"),
        ([], "names no file"),
    ],
)
def test_faulty_lists(saved, tmp_path, given, message):
    saved("", "a/x"), saved("", "b/x")
    with pytest.raises(InputError, match=message):
        expand_files([tmp_path / it for it in given])


def test_listing_files_imports_nothing_heavy():
    code = "import sys, nca_core.io.sample_files; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
