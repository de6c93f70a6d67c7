"""Reading many 10x samples into one matrix, against scanpy's readers and anndata.concat.

    python benchmarks/bench_tenx.py [SAMPLES [CELLS]]

Needs scanpy. One simulated sample, laid out as Cell Ranger does, is read under many names. Each
reader runs in a new process on one core; the times are CPU seconds after the imports.
"""

import gzip
import os
import sys
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
from scipy import sparse
from scipy.io import mmwrite
from timing import report, run_process

N_GENES, DEPTH = 36_601, 4000


def simulate(folder, n_cells):
    rng = np.random.default_rng(0)
    shares = rng.lognormal(0, 2.5, N_GENES)
    depths = rng.lognormal(np.log(DEPTH), 0.4, n_cells).astype(int)
    genes = rng.choice(N_GENES, depths.sum(), p=shares / shares.sum())
    cells = np.repeat(np.arange(n_cells), depths)
    counts = sparse.csc_array((np.ones(len(genes), "i4"), (genes, cells)), (N_GENES, n_cells))
    barcodes = ["".join(row) + "-1" for row in rng.choice(list("ACGT"), (n_cells, 16))]
    features = {
        "id": [f"ENSG{at:011}" for at in range(N_GENES)],
        "name": [f"GENE{at}" for at in range(N_GENES)],
        "feature_type": ["Gene Expression"] * N_GENES,
    }
    (folder / "mtx").mkdir()
    with gzip.open(folder / "mtx/matrix.mtx.gz", "wb", 4) as file:
        mmwrite(file, counts)
    rows = map("\t".join, zip(*features.values(), strict=True))
    for name, lines in {"features": rows, "barcodes": barcodes}.items():
        (folder / f"mtx/{name}.tsv.gz").write_bytes(gzip.compress("\n".join([*lines, ""]).encode()))
    with h5py.File(folder / "h5", "w") as file:
        packing = {"chunks": (80_000,), "maxshape": (None,), "compression": 4, "shuffle": True}
        for key, kind in {"data": "i4", "indices": "i8", "indptr": "i8"}.items():
            file.create_dataset(f"matrix/{key}", data=getattr(counts, key).astype(kind), **packing)
        file["matrix/shape"], file["matrix/barcodes"] = counts.shape, np.array(barcodes, "S")
        for key, texts in (features | {"genome": ["GRCh38"] * N_GENES}).items():
            file[f"matrix/features/{key}"] = np.array(texts, "S")


def read(reader, path, n_samples, answer):
    import anndata

    paths = {f"s{at}": path for at in range(int(n_samples))}
    if reader == "nca":
        from nca_core.io.cells import read_anndata

        start = time.process_time()
        data = read_anndata(paths)
    else:
        import scanpy

        one = scanpy.read_10x_mtx if path.endswith("mtx") else scanpy.read_10x_h5
        start = time.process_time()
        parts = {name: one(path) for name, path in paths.items()}
        data = anndata.concat(parts, label="sample", index_unique="_")
    seconds, values = time.process_time() - start, data.X.data
    Path(answer).write_text(f"{seconds} {len(values)} {values.sum(dtype=float)}")


def main(n_samples=50, n_cells=2000):
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        simulate(folder, n_cells)
        for kind in ("mtx", "h5"):
            found = []
            for reader in ("nca", "scanpy"):
                command = [__file__, "read", reader, folder / kind, n_samples, folder / "answer"]
                _, peak = run_process([sys.executable, *command])
                found.append([peak, *map(float, (folder / "answer").read_text().split())])
            (peak, seconds, *content), (their_peak, their_seconds, *theirs) = found
            assert content == theirs
            job = f"{n_samples} samples as {kind}, result {content[0] * 8 / 2**20:.0f} MB"
            report(job, seconds, peak, f"scanpy, {their_peak:.0f} MB", their_seconds)


if __name__ == "__main__":
    read(*sys.argv[2:]) if sys.argv[1:2] == ["read"] else main(*map(int, sys.argv[1:]))
