"""Simulated cells, written as Cell Ranger writes them."""

import gzip
import io

import anndata
import h5py
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.io import mmwrite

from nca_core.io.cells import open_cells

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
