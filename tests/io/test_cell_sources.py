"""Cell Ranger's files, AnnData's stores, several samples and their labels, all simulated."""

import gzip

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from cell_inputs import IDS, annotated, barcodes, counts, dense, write_h5, write_mtx
from scipy import sparse
from scipy.io import mmwrite

from nca_core import InputError
from nca_core.io.cell_files import cell_files, holds_cells
from nca_core.io.cells import read_anndata


def test_every_way_to_name_cell_rangers_output(tmp_path):
    values, names = counts(), barcodes(30)
    values[0, 0] = 70_000
    folder = write_mtx(tmp_path / "a/outs/filtered_feature_bc_matrix", values, names)
    write_mtx(tmp_path / "a/outs/raw_feature_bc_matrix", values + 1, names)
    geo = write_mtx(tmp_path / "geo", values, names, "GSM1_a_") / "GSM1_a_matrix.mtx.gz"
    h5 = write_h5(tmp_path / "a.h5", values, names)
    for path in (tmp_path / "a", folder.parent, folder, folder / "matrix.mtx.gz", geo, h5):
        found, cells = dense(path)
        np.testing.assert_array_equal(found, values[:, :37])
        assert holds_cells(path) and list(cells.obs.index) == names
        assert cells.matrices["X"].gene_names["ID3"] == "NameID3"
        assert "3 of Antibody Capture" in cells.notes[0]
    assert len(cell_files(geo)) == 3 and not holds_cells(tmp_path)
    np.testing.assert_array_equal(dense(write_h5(h5, values, names, old=True))[0], values)


@pytest.mark.parametrize("turned", [False, True])
def test_entries_in_any_order_and_direction(tmp_path, turned):
    values = counts()
    write_mtx(tmp_path, values, barcodes(30))
    mmwrite(tmp_path / "matrix.mtx", sparse.coo_array(values if turned else values.T))
    np.testing.assert_array_equal(dense(tmp_path)[0], values[:, :37])


@pytest.mark.filterwarnings("ignore:The default value for `spmatrix`")
def test_real_files_agree_with_scipy(real_data):
    from scipy.io import mmread

    folder = real_data / "formats/tenx/filtered_feature_bc_matrix"
    for path in (folder, folder.with_suffix(".h5")):
        np.testing.assert_array_equal(dense(path)[0], mmread(folder / "matrix.mtx.gz").toarray().T)


@pytest.mark.filterwarnings("ignore:.*[Zz]arr")
@pytest.mark.parametrize("layout", [sparse.csr_matrix, sparse.csc_matrix, lambda x: x.toarray()])
@pytest.mark.parametrize("name", ["a.h5ad", "a.zarr", None])
def test_an_anndata_loses_its_antibodies(tmp_path, monkeypatch, name, layout):
    monkeypatch.setattr("nca_core.io.h5ad.CHUNK_CELLS", 7)
    data = annotated(values := counts())
    data.X, data.obsm["X_umap"] = layout(data.X), values[:, :2]
    data.raw = anndata.AnnData(data.X, var=data.var[[]])
    if name:
        (data.write_zarr if name.endswith("zarr") else data.write_h5ad)(tmp_path / name)
    source = tmp_path / name if name else data
    found, cells = dense(source)
    np.testing.assert_array_equal(found, values[:, :37])
    assert list(cells.matrices) == ["X", "raw"]
    whole = read_anndata(source)
    np.testing.assert_array_equal(whole.raw.X.toarray(), values[:, :37])
    np.testing.assert_array_equal(whole.obsm["X_umap"], values[:, :2])


def test_gene_biotypes_are_no_feature_types():
    data = annotated(counts())
    data.var["feature_types"] = ["protein_coding", "lncRNA"] * 20
    assert read_anndata(data).n_vars == 40
    data.var["feature_types"] = "Antibody Capture"
    with pytest.raises(InputError, match="no gene expression, only Antibody Capture"):
        read_anndata(data)


def test_seuratdisk_leaves_tables_unmarked(tmp_path):
    data = annotated(counts())
    data.raw = data
    data[:, :5].copy().write_h5ad(tmp_path / "a.h5ad")
    with h5py.File(tmp_path / "a.h5ad", "a") as file:
        del file["raw/var"], file["obs"]
        file["raw/var/_index"], file["obs/_index"] = IDS, barcodes(30)
        file["obs/kind"], file["obs/__categories/kind"] = [0, 1, -1] * 10, ["B", "T"]
    found = read_anndata(tmp_path / "a.h5ad")
    assert list(found.raw.var_names) == IDS and list(found.obs["kind"][:2]) == ["B", "T"]


def droplets(seed=0):
    """200 cells among 3,000 barcodes."""
    rng = np.random.default_rng(seed)
    depths = np.r_[rng.lognormal(8, 0.4, 200), rng.lognormal(1, 1, 2800)]
    return rng.poisson(depths[:, None] / 40, (3000, 40))


def test_empty_droplets_are_left_out(tmp_path):
    values, names = droplets(), barcodes(3000)
    found, cells = dense(write_mtx(tmp_path, values, names))
    np.testing.assert_array_equal(found, values[:200, :37])
    assert "200 of 3,000" in cells.notes[-1]
    labels = pd.DataFrame({"type": "T"}, names[50:210])
    assert list(dense(tmp_path, labels)[1].obs.index) == names[50:210]


@pytest.mark.parametrize("depths", [[30], [300, 300, 30_000]])
def test_shallow_or_unequal_cells_are_not_droplets(tmp_path, depths):
    values = np.random.default_rng(0).poisson(np.resize(depths, (1200, 1)) / 40, (1200, 40))
    assert len(dense(write_mtx(tmp_path, values, barcodes(1200)))[0]) == 1200


@pytest.fixture
def two(tmp_path):
    """Two samples that share a barcode, and the table of their cells."""
    names = {"ctrl": barcodes(30, 1), "stim": barcodes(1, 1) + barcodes(29, 2)}
    paths = {
        "ctrl": write_mtx(tmp_path / "ctrl", counts(seed=1), names["ctrl"]),
        "stim": write_h5(tmp_path / "stim.h5", counts(seed=2), names["stim"]),
    }
    table = pd.DataFrame(
        [(name[:-2], sample, 2 - at) for at, sample in enumerate(names) for name in names[sample]],
        columns=["bases", "sample", "number"],
    )
    return paths, table.assign(type=[f"type{at}" for at in range(60)])


def test_samples_are_stacked_and_can_be_saved(two, tmp_path):
    data = read_anndata(two[0])
    expected = np.vstack([counts(seed=1), counts(seed=2)])[:, :37]
    np.testing.assert_array_equal(data.X.toarray(), expected)
    assert list(data.obs["sample"]) == ["ctrl"] * 30 + ["stim"] * 30 and data.obs_names.is_unique
    data.write_h5ad(tmp_path / "both.h5ad")
    assert dense(tmp_path / "both.h5ad")[1].notes == list(data.uns["nca_notes"]) != []


def test_samples_keep_the_genes_that_all_have(two, tmp_path):
    write_mtx(tmp_path / "c", counts()[:, 30:4:-1], barcodes(30), ids=IDS[30:4:-1])
    found, cells = dense(two[0] | {"c": tmp_path / "c"})
    np.testing.assert_array_equal(found[30:], np.vstack([counts(seed=2), counts()])[:, 5:31])
    assert "the 26 that all have" in cells.notes[-1]
    write_mtx(tmp_path / "c", counts(), barcodes(30), ids=[f"Mouse{at}" for at in range(40)])
    with pytest.raises(InputError, match="c shares few genes"):
        dense(two[0] | {"c": tmp_path / "c"})


@pytest.mark.parametrize(
    ("spelling", "column"),
    [
        ("{sample}_{bases}-1", None),
        ("other{number}_{bases}", None),
        ("{bases}-{number}", None),
        ("{bases}-1_{number}", None),
        ("{bases}.1.{sample}", None),
        ("{bases}-1", "sample"),
        ("{bases}", "number"),
    ],
)
def test_labels_find_their_cells(two, tmp_path, spelling, column):
    paths, table = two
    table["cell"] = [spelling.format(**row) for row in table.to_dict("records")]
    kept = table.drop([7, 50])
    columns = ["type", "cell", *filter(None, [column])]
    kept[columns].sample(frac=1, random_state=0).to_csv(tmp_path / "labels.csv", index=False)
    found, cells = dense(paths, tmp_path / "labels.csv")
    assert list(cells.obs["type"]) == list(kept["type"])
    assert list(cells.obs["sample"]) == list(kept["sample"])
    np.testing.assert_array_equal(found, dense(paths)[0][kept.index])


def test_raw_samples_hold_each_others_barcodes(tmp_path):
    names = barcodes(3000)
    paths = {
        "a": write_mtx(tmp_path / "a", droplets(), names),
        "b": write_mtx(tmp_path / "b", droplets()[::-1], names),
    }
    index = [name + "_2" for name in names[:200]] + [name + "_1" for name in names[-200:]]
    _, cells = dense(paths, pd.DataFrame({"donor": ["a2"] * 200 + ["b1"] * 200}, index))
    assert list(cells.obs["donor"]) == ["a2"] * 200 + ["b1"] * 200


def test_labels_that_do_not_fit_are_refused(two):
    paths, table = two
    with pytest.raises(InputError, match="more than one cell or row"):
        dense(paths, table[["bases", "type"]])
    with pytest.raises(InputError, match="more than one cell or row"):
        dense(paths, table[["bases", "type"]].drop(30))
    with pytest.raises(InputError, match="does not list the cells of stim"):
        dense(paths, table[:30])
    with pytest.raises(InputError, match="Several cells are called"):
        dense(write_mtx(paths["ctrl"], counts(2), barcodes(1, 1) * 2), table[:30])


def test_the_labels_own_sample_column_stands(two):
    paths, table = two
    labels = pd.DataFrame({"sample": ["d1", "d2"] * 30}, table["sample"] + "_" + table["bases"])
    obs = dense(paths, labels)[1].obs
    assert list(obs["sample"]) == ["d1", "d2"] * 30 and list(obs["file"]) == list(table["sample"])


def test_spaces_around_barcodes_and_features_are_dropped(tmp_path):
    expected, cells = dense(write_mtx(tmp_path, counts(), barcodes(30)))
    for path in (tmp_path / "features.tsv.gz", tmp_path / "barcodes.tsv.gz"):
        text = gzip.decompress(path.read_bytes()).replace(b"\n", b" \n", 5)
        path.write_bytes(gzip.compress(text + b"  \n"))
    found, spaced = dense(tmp_path)
    np.testing.assert_array_equal(found, expected)
    assert spaced.obs.index.equals(cells.obs.index)


@pytest.mark.parametrize("separator", [b",", b";"])
def test_features_saved_with_another_separator(tmp_path, separator):
    expected, cells = dense(write_mtx(tmp_path, counts(), barcodes(30)))
    path = tmp_path / "features.tsv.gz"
    path.write_bytes(gzip.compress(gzip.decompress(path.read_bytes()).replace(b"\t", separator)))
    found, saved = dense(tmp_path)
    np.testing.assert_array_equal(found, expected)
    assert saved.matrices["X"].gene_names == cells.matrices["X"].gene_names


def test_a_space_in_a_barcode_is_no_separator(tmp_path):
    names = [f"day one {name}" for name in barcodes(30)]
    assert list(dense(write_mtx(tmp_path, counts(), names))[1].obs.index) == names
