"""R's files, against the same simulated data as R wrote it in text. See r_files/make.R."""

import contextlib
import gzip
import os
import random
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nca_core import InputError
from nca_core.io.cell_files import holds_cells, is_r_file, unpacked
from nca_core.io.cells import open_cells, read_anndata
from nca_core.io.r_data import read_r_expression, read_r_table
from nca_core.io.tables import read_expression

FILES = Path(__file__).with_name("r_files")
COUNTS = pd.read_csv(FILES / "counts.csv", index_col=0).astype(float)
STUDIES = ["se.rds", "dds.rds", "dgelist.rds", "eset.rds", "list.rds"]
CELLS = ["sce.rds", "seurat4.rda", "seurat5.rds", "seurat5_split.rds", "sparse.rds", "triplets.rds"]
HEADER = b"X\n" + struct.pack(">3i", 2, 0x40202, 0x20300)


def content(name):
    with unpacked(FILES / name) as stream:
        return stream.read()


def assert_counts(table):
    pd.testing.assert_frame_equal(
        table, COUNTS, check_names=False, check_index_type=False, check_column_type=False
    )


@pytest.mark.parametrize(
    "name", ["matrix.rds", "frame.rds", "tibble.rds", "workspace.rda", *STUDIES]
)
def test_every_class_gives_the_counts(name):
    assert is_r_file(FILES / name) and not holds_cells(FILES / name)
    assert_counts(read_expression(FILES / name))


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_brings_its_samples(name):
    samples = read_r_expression(FILES / name).iloc[:5].attrs["samples"].table
    assert list(samples) == ["condition", "age"] and list(samples.index) == list(COUNTS)
    assert list(samples["condition"]) == ["untreated"] * 3 + ["treated"] * 3
    assert list(samples["condition"].cat.categories) == ["untreated", "treated"]
    assert samples["age"].fillna(0).tolist() == [31, 45, 52, 38, 0, 60]


@pytest.mark.parametrize("name", ["se.rds", "dgelist.rds", "eset.rds"])
def test_a_study_brings_its_gene_names(name):
    assert read_r_expression(FILES / name).attrs["gene_names"]["GENE7"] == "Sym7"
    assert read_r_expression(FILES / name, id_column="symbol").index[6] == "Sym7"


def test_a_stated_assay_stands():
    logs = read_r_expression(FILES / "se.rds", assay="logs")
    np.testing.assert_allclose(logs, np.log2(COUNTS))
    with pytest.raises(InputError, match=r"se\.rds: Unknown assay 'tpm'.*counts, logs"):
        read_r_expression(FILES / "se.rds", assay="tpm")


@pytest.mark.parametrize("statistic", [None, "stat"])
@pytest.mark.parametrize("saved_as", ["results.rds", "results_matrix.rds"])
def test_results_are_read_as_their_text_is(saved_as, statistic):
    found, text = (
        read_expression(FILES / name, statistic=statistic) for name in (saved_as, "results.csv")
    )
    pd.testing.assert_frame_equal(found, text, check_names=False)
    assert found.shape == (60, 1) and (found.iloc[:10, 0] > 1).all()


def test_the_sheet_shows_that_a_matrix_is_turned():
    assert_counts(read_expression(FILES / "turned.rds", samples=pd.DataFrame({"id": list(COUNTS)})))


def test_an_object_for_each_sample():
    data = read_anndata({"x": FILES / "seurat4.rda", "y": FILES / "seurat5_split.rds"})
    expected = pd.read_csv(FILES / "cells.csv", index_col=0).T
    np.testing.assert_array_equal(data.layers["counts"].toarray(), np.vstack([expected] * 2))
    assert list(data.obs["donor"]) == ["a", "b"] * 20


def test_columns_of_every_type():
    table = read_r_table(FILES / "columns.rds").astype(object)
    assert table.where(table.notna(), None).to_dict("list") == {
        "sequence": [1, 2, 3],
        "deferred": ["1.5", None, "3"],
        "sorted": [1, 2, 3],
        "text": ["Zoë", "β cell", None],
        "na": ["NA", "", "nine char"],
        "flag": [True, None, False],
        "grade": ["low", None, "high"],
        "day": [pd.Timestamp("2020-02-29"), None, pd.Timestamp("1969-12-31")],
    }
    assert read_r_table(FILES / "dataframe.rds")["run"].to_dict() == {"x": "a", "y": "a", "z": "b"}


def test_one_of_several_objects_is_named():
    with pytest.raises(InputError, match=r"holds counts \(matrix\), samples \(data.frame\), genes"):
        read_r_table(FILES / "workspace.rda")
    assert read_r_table(FILES / "workspace.rda", "genes").shape == (60, 1)


@pytest.mark.parametrize("name", CELLS)
def test_cells_of_every_class(name):
    assert holds_cells(FILES / name)
    data, expected = read_anndata(FILES / name), pd.read_csv(FILES / "cells.csv", index_col=0)
    assert list(data.obs_names) == list(expected) and list(data.var_names) == list(expected.index)
    np.testing.assert_array_equal(data.X.toarray(), expected.T)
    if name.startswith(("sce", "seurat")):
        assert list(data.obs["donor"]) == ["a", "b"] * 10
        assert data.obsm["X_umap"][1].tolist() == [1, 11]


def test_geo_packs_a_packed_file_again(saved):
    path = saved(gzip.compress((FILES / "matrix.rds").read_bytes()), "GSE1_counts.rds.gz")
    assert_counts(read_expression(path))


def test_strings_across_blocks(monkeypatch):
    monkeypatch.setattr("nca_core.io.r_format._BLOCK", 17)
    assert_counts(read_r_expression(FILES / "dds.rds"))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ((FILES / "nameless.rds").read_bytes(), "does not name its genes"),
        (content("seurat4.rda"), "holds single cells"),
        ((FILES / "ascii.rds").read_bytes(), "text form"),
        ((FILES / "matrix.rds").read_bytes()[:-4], "cut off or damaged"),
        ((FILES / "matrix.rds").read_bytes()[:-8] + bytes(8), "cut off or damaged"),
        ((FILES / "se.rds").read_bytes()[:-4], "cut off or damaged"),
        (content("matrix.rds")[:-20], "cut off or damaged"),
        (HEADER + struct.pack(">iiq", 14, -1, 10**10), "past the limit"),
        (HEADER + struct.pack(">ii", 16, 2 * 10**9), "past the limit"),
        (HEADER + struct.pack(">ii", 19, 1) * 5000, "nested too deeply"),
        (HEADER + struct.pack(">iid", 14, 1, 1), "holds .vector"),
    ],
    ids=range(11),
)
def test_refusals_name_the_file_and_the_cause(saved, data, message):
    with pytest.raises(InputError, match=rf"bad\.rds.*{message}"):
        read_r_expression(saved(data, "bad.rds"))


def read_all_cells(path):
    with open_cells(path) as cells:
        return [matrix.rows(*it) for matrix in cells.matrices.values() for it in matrix.spans()]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reader", "names"),
    [
        (read_r_expression, ["matrix.rds", "frame.rds", "results.rds", *STUDIES]),
        (read_r_table, ["columns.rds", "dataframe.rds", "eset.rds"]),
        (read_all_cells, CELLS),
    ],
)
def test_damage_gives_a_result_or_an_input_error(saved, reader, names):
    rng, seeds = random.Random(0), [content(name) for name in names]
    for _ in range(int(os.environ.get("NCA_FUZZ_CASES", 300))):
        data = bytearray(rng.choice(seeds))
        for _ in range(rng.randint(1, 3)):
            data[rng.randrange(len(data))] = rng.choice(
                [0, 1, 2, 13, 14, 16, 19, 65, 128, 254, 255]
            )
        with contextlib.suppress(InputError):
            reader(saved(bytes(data), "damaged.rds"))


def test_a_real_cohort(real_data):
    folder = real_data / "studies/breast_cohort"
    levels, samples = read_expression(folder / "exprBC.rda"), read_r_table(folder / "samplesBC.rda")
    esr1 = levels.loc["ESR1", samples["title"]].groupby(samples["er_status"].to_numpy()).mean()
    assert levels.shape == (10_000, 400) and esr1["1"] - esr1["0"] == pytest.approx(5.6, abs=0.1)
