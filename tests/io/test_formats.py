"""What is no table is named for what it is, whatever its file is called."""

import gzip
import io
import pickle
import tarfile
import zipfile

import h5py
import pandas as pd
import pytest
from scipy import io as scipy_io
from scipy import sparse

from nca_core import InputError
from nca_core.io.formats import require_table
from nca_core.io.tables import read_expression, read_features, read_table


def written(write):
    content = io.BytesIO()
    write(content)
    return content.getvalue()


def tar(file):
    with tarfile.open(fileobj=file, mode="w") as archive:
        archive.addfile(tarfile.TarInfo("GSM1.txt"))


def zipped(file):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("GSM1.txt", "gene\ta\nx\t1\n")


OTHERS = {
    "HDF5": written(lambda file: h5py.File(file, "w").close()),
    "Matrix Market": written(lambda file: scipy_io.mmwrite(file, sparse.eye(3))),
    "MATLAB": written(lambda file: scipy_io.savemat(file, {"x": 1})),
    "Parquet": written(pd.DataFrame({"x": [1]}).to_parquet),
    "tar archive": written(tar),
    "zip archive": written(zipped),
    "pickle": pickle.dumps([1]),
    "sequences": b"@read1\nACGTNACGT\n+\nIIIIIIIII\n",
    "aligned reads": b"@HD\tVN:1.6\n@SQ\tSN:chr1\tLN:5\n",
    "GTF": b'#!genome-build x\n1\thavana\tgene\t11\t90\t.\t+\t.\tgene_id "G1";\n',
    "packed again": gzip.compress(gzip.compress(b"gene,a\nx,1\n")),
    "CEL": b"[CEL]\nVersion=3\n",
}


@pytest.mark.parametrize("reader", [read_expression, read_table, read_features])
@pytest.mark.parametrize("kind", OTHERS)
def test_other_kinds_are_named(saved, reader, kind):
    for content in (OTHERS[kind], gzip.compress(OTHERS[kind])):
        with pytest.raises(InputError, match=rf"counts\.csv is .*{kind}"):
            reader(saved(content, "counts.csv"))


@pytest.mark.parametrize("reader", [read_expression, read_table, read_features])
def test_a_folder_is_named_with_what_it_holds(saved, reader):
    with pytest.raises(InputError, match=r"s1 is a folder.*holds quant\.sf"):
        reader(saved("", "s1/quant.sf").parent)


@pytest.mark.parametrize(
    "start", ["X\n1\n", "A\n2\n3\n", "BAM,a\n", "BZh1,a\n", ">5,a\nx,1\n", "PAR1\t2\n"]
)
def test_tables_that_start_alike_are_tables(saved, start):
    assert require_table(saved(start)) is None
