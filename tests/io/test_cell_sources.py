"""Cell Ranger's files, AnnData's stores, several samples and their labels, all simulated."""

import contextlib
import gzip
import io
import os
import random

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
import zarr
from scipy import sparse
from scipy.io import mmwrite

import nca_core
from nca_core import InputError
from nca_core.io.cell_files import cell_files, holds_cells
from nca_core.io.cells import open_cells, read_anndata

IDS = [f"ID{at}" for at in range(40)]
TYPES = ["Gene Expression"] * 37 + ["Antibody Capture"] * 3


def barcodes(n, seed=0):
    letters = np.random.default_rng(seed).choice(list("ACGT"), (n, 16))
    return ["".join(row) + "-1" for row in letters]


def counts(n=30, seed=0):
    return np.random.default_rng(seed).poisson(1.0, (n, len(IDS)))


def write_mtx(folder, values, names, prefix="", ids=IDS, types=TYPES):
    folder.mkdir(parents=True, exist_ok=True)
    matrix = io.BytesIO()
    mmwrite(matrix, sparse.csc_array(values.T), symmetry="general")
    features = "".join(f"{i}\tName{i}\t{kind}\n" for i, kind in zip(ids, types, strict=False))
    files = {"matrix.mtx": matrix.getvalue(), "features.tsv": features.encode()}
    for name, data in (files | {"barcodes.tsv": "\n".join(names).encode()}).items():
        (folder / f"{prefix}{name}.gz").write_bytes(gzip.compress(data, 1))
    return folder


def write_h5(path, values, names, old=False):
    rows = sparse.csr_array(values)
    with h5py.File(path, "w") as file:
        group = file.create_group("GRCh38" if old else "matrix")
        arrays = {"data": rows.data.astype("i4"), "indices": rows.indices.astype("i8")}
        for key, data in (arrays | {"indptr": rows.indptr}).items():
            group.create_dataset(key, data=data, chunks=(17,), compression="gzip", shuffle=True)
        group["shape"], group["barcodes"] = values.shape[::-1], np.array(names, "S")
        keys = ["features/id", "features/name", "features/feature_type"]
        texts = [IDS, [f"Name{i}" for i in IDS], TYPES]
        for key, text in zip(["genes", "gene_names"] if old else keys, texts, strict=False):
            group[key] = np.array(text, "S")
    return path


def annotated(values):
    var = pd.DataFrame({"feature_types": TYPES}, IDS)
    obs = pd.DataFrame({"kind": "T"}, barcodes(len(values)))
    return anndata.AnnData(sparse.csr_matrix(values.astype("f4")), obs, var)


def dense(source, labels=None):
    with open_cells(source, labels) as cells:
        matrix = cells.matrices["X"]
        return np.vstack([matrix.rows(*span).toarray() for span in matrix.spans()]), cells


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


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("matrix.mtx", lambda text: text[: text.rindex(b"\n", 0, -1)], "cut off"),
        ("matrix.mtx", lambda text: text[:-1], "cut off"),
        ("matrix.mtx", lambda text: text + b"1 1 1\n", "damaged"),
        ("matrix.mtx", lambda text: text.replace(b"\n2 30 ", b"\n41 30 "), "damaged"),
        ("matrix.mtx", lambda text: text.replace(b"\n2 30 ", b"\n2 31 "), "damaged"),
        ("matrix.mtx", lambda text: text.replace(b"\n2 30 ", b"\nx 30 "), "three numbers"),
        ("matrix.mtx", lambda text: text.replace(b"30 1200", b"30 9999999999"), "past the limit"),
        ("matrix.mtx", lambda text: b"<html>", "does not begin"),
        ("barcodes.tsv", lambda text: b"barcode\n" + text, "31 barcodes"),
    ],
)
def test_damage_is_named(tmp_path, name, change, message):
    path = write_mtx(tmp_path, counts() + 10, barcodes(30)) / f"{name}.gz"
    path.write_bytes(gzip.compress(change(gzip.decompress(path.read_bytes()))))
    with pytest.raises(InputError, match=rf"matrix\.mtx\.gz.*{message}"):
        dense(tmp_path)


def test_what_is_not_one_matrix_is_named(tmp_path):
    for prefix in ("a_", "b_"):
        write_mtx(tmp_path, counts(), barcodes(30), prefix)
    with pytest.raises(InputError, match=r"several matrices.*files:"):
        dense(tmp_path)
    (tmp_path / "a_barcodes.tsv.gz").unlink()
    with pytest.raises(InputError, match=r"Put its a_barcodes\.tsv\.gz"):
        dense(tmp_path / "a_matrix.mtx.gz")
    with h5py.File(tmp_path / "abundance.h5", "w") as file:
        file["est_counts"] = [1.0]
    with pytest.raises(InputError, match=r"HDF5 file.*holds est_counts"):
        dense(tmp_path / "abundance.h5")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["matrix.mtx", "features.tsv", "barcodes.tsv", "a.h5"])
def test_damage_gives_a_result_or_an_input_error(tmp_path, name):
    path, rng = tmp_path / name, random.Random(0)
    if name == "a.h5":
        seed, source = write_h5(path, counts(), barcodes(30)).read_bytes(), path
    else:
        source = write_mtx(tmp_path, counts(), barcodes(30))
        seed = gzip.decompress((tmp_path / f"{name}.gz").read_bytes())
    for _ in range(int(os.environ.get("NCA_FUZZ_CASES", 150))):
        data = bytearray(seed)
        for _ in range(rng.randint(1, 4)):
            data[rng.randrange(len(data))] = rng.choice(b'\0\t\n\r "%-.09e\xff')
        path.write_bytes(data[: rng.choice([None, None, None, rng.randrange(len(data))])])
        with contextlib.suppress(InputError):
            dense(source)


def test_spaces_around_barcodes_and_features_are_dropped(tmp_path):
    expected, cells = dense(write_mtx(tmp_path, counts(), barcodes(30)))
    for path in (tmp_path / "features.tsv.gz", tmp_path / "barcodes.tsv.gz"):
        text = gzip.decompress(path.read_bytes()).replace(b"\n", b" \n", 5)
        path.write_bytes(gzip.compress(text + b"  \n"))
    found, spaced = dense(tmp_path)
    np.testing.assert_array_equal(found, expected)
    assert spaced.obs.index.equals(cells.obs.index)


def stored(path, layout):
    """Two types of cells with an embedding, as an .h5ad file or a .zarr folder."""
    data = annotated(counts())[:, :37].copy()
    data.X = data.X.toarray() if layout == "dense" else data.X.asformat(layout)
    data.obs["kind"], data.obsm["X_umap"] = ["B", "T"] * 15, np.ones((30, 2))
    data.write_zarr(path) if path.suffix == ".zarr" else data.write_h5ad(path)
    return path


def damage_an_element(path, rng):
    """HDF5's own structure is left alone: the library itself can crash where that is damaged."""
    with h5py.File(path, "a") as file:
        file.visit((names := []).append)
        element = file[name := rng.choice([*names, *[n for n in names if n[0] == "X"] * 3])]
        attributes, change = dict(element.attrs), rng.randrange(4)
        if change == 0 and attributes:
            element.attrs[rng.choice(list(attributes))] = rng.choice(["array", 7, [-1, 10**9]])
        elif change == 1 and getattr(element, "dtype", np.dtype("O")).kind in "if":
            element[rng.randrange(len(element))] = rng.choice([-5, 0, 100, np.iinfo("i1").max])
        else:
            del file[name]
            if change == 2:
                file[name] = rng.choice([3, "text", [np.nan] * 30, [[1, 2]], [b"a"] * 30, []])
                file[name].attrs.update(attributes)


def read_in_every_way(path):
    nca_core.prepare(path, cells={"type": "kind"}, collapse="none")
    with open_cells(path) as cells:
        cells.embeddings()
    read_anndata(path)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("layout", ["csr", "csc", "dense"])
@pytest.mark.parametrize("name", ["a.h5ad", "a.zarr"])
def test_a_damaged_anndata_gives_a_result_or_an_input_error(tmp_path, name, layout):
    source, rng, refused = stored(tmp_path / name, layout), random.Random(0), 0
    read_in_every_way(source)
    files = [path for path in cell_files(source) if path.stat().st_size]
    for _ in range(int(os.environ.get("NCA_FUZZ_CASES", 25))):
        data = bytearray(seed := (path := rng.choice(files)).read_bytes())
        if rng.random() < 0.15:
            path.write_bytes(seed[: rng.randrange(len(seed))])
        elif path == source:
            damage_an_element(path, rng)
        elif rng.random() < 0.15:
            path.unlink()
        else:
            for _ in range(rng.randint(1, 4)):
                data[rng.randrange(len(data))] = rng.choice(b'\0\x01\x7f"-.09e\xff')
            path.write_bytes(data)
        try:
            read_in_every_way(source)
        except InputError:
            refused += 1
        path.write_bytes(seed)
    assert refused


@pytest.mark.filterwarnings("ignore")
def test_a_lost_chunk_is_not_read_as_zeros(tmp_path):
    path = stored(tmp_path / "a.zarr", "csr")
    next(file for file in (path / "X/data").rglob("0") if file.is_file()).unlink()
    with pytest.raises(InputError, match=r"X/data in .*a\.zarr lacks some of its files"):
        dense(path)


@pytest.mark.parametrize("layout", ["csr", "csc"])
def test_indices_outside_the_matrix_are_refused(tmp_path, layout):
    with h5py.File(path := stored(tmp_path / "a.h5ad", layout), "a") as file:
        file["X/indices"][3] = 10**9
    for read in (dense, read_anndata):
        with pytest.raises(InputError, match=r"X in .*a\.h5ad, which is damaged"):
            read(path)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["a.h5ad", "a.zarr"])
@pytest.mark.parametrize(
    ("layout", "part", "size", "limit"),
    [
        ("csr", "obs/kind/codes", 10**8, "cells or genes"),
        ("csc", "X/data", 10**10, "loaded whole"),
        ("csr", "X/data", 10**11, "stored values"),
    ],
)
def test_an_anndata_past_a_limit_is_refused_unread(
    tmp_path, monkeypatch, name, layout, part, size, limit
):
    """Both formats store nothing for values that were never written."""
    path = stored(tmp_path / name, layout)
    if name == "a.zarr":
        zarr.open_array(path / part, mode="a").resize((size,))
        monkeypatch.setattr("nca_core.io.h5ad._require_chunks", lambda matrix: None)
        zarr.consolidate_metadata(path)
    else:
        with h5py.File(path, "a") as file:
            del file[part]
            file.create_dataset(part, (size,), "f4", chunks=(1000,))
    with pytest.raises(InputError, match=rf"{name} is past the limit of .* {limit}"):
        dense(path)
