"""Files of simulated cells that are damaged, incomplete or past a limit."""

import contextlib
import gzip
import os
import random

import h5py
import numpy as np
import pytest
import zarr
from cell_inputs import annotated, barcodes, counts, dense, write_h5, write_mtx

import nca_core
from nca_core import InputError
from nca_core.io.cell_files import cell_files
from nca_core.io.cells import open_cells, read_anndata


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
