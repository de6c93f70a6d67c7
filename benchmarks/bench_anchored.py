"""The default method beside decoupler's MLM, from a time course to single cells, on CollecTRI.

The expression is simulated. Each row runs in a process of its own, so its peak includes the input.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from timing import best_time, real_data, report, run_process

import nca_core
from nca_core.io.networks import read_network
from nca_core.studies.calibration import large_regulons, simulate

CELL_GENES = 6000
DENSITY = 0.1
MLM_BATCH = 10_000


def bulk(network, n_samples, least_targets):
    """18,000 genes: the network's targets, driven by it, and noise."""
    rng = np.random.default_rng(1)
    prior = large_regulons(network, least_targets)
    targets = simulate(prior, n_samples, rng).expression
    others = pd.DataFrame(rng.normal(size=(18_000 - len(targets), n_samples)))
    others = others.set_axis(targets.columns, axis=1).rename(index="gene{}".format)
    return pd.concat([targets, others]), prior.edges()


def cells(network, n_cells, copies):
    """Sparse float32 cells, on 750 regulators and `copies` of 6,000 of their targets."""
    import anndata

    rng = np.random.default_rng(1)
    edges = large_regulons(network, 5).edges()
    genes = edges["target"].value_counts().index[:CELL_GENES]
    edges = edges[edges["target"].isin(genes)]
    edges = edges[edges["source"].isin(edges["source"].value_counts().index[:750])]
    edges = pd.concat(edges.assign(target=edges["target"] + f"_{i}") for i in range(copies))
    names = [f"{gene}_{i}" for i in range(copies) for gene in genes]
    stride = round(1 / DENSITY)
    per_cell = len(names) // stride
    columns = rng.integers(stride, size=(n_cells, per_cell), dtype=np.int32)
    columns += stride * np.arange(per_cell, dtype=np.int32)
    values = rng.standard_exponential(columns.size, np.float32)
    starts = per_cell * np.arange(n_cells + 1, dtype=np.int32)
    data = anndata.AnnData(sparse.csr_matrix((values, columns.ravel(), starts)))
    data.var_names = names
    return data, edges


def measure(answer, tool, kind, size, variant):
    """In a child process: write the seconds of one call, after a small one has loaded the code."""
    network = read_network(real_data() / "mirror" / "collectri.csv")
    data, edges = {"bulk": bulk, "cells": cells}[kind](network, int(size), int(variant))
    run = nca_core.fit
    if tool == "mlm":
        import decoupler

        data = data.T if kind == "bulk" else data

        def run(data, edges):
            return decoupler.mt.mlm(data, edges, bsize=MLM_BATCH)

    repeats = 3 if int(size) < 1000 else 1
    small = data.iloc[:, :50] if (tool, kind) == ("fit", "bulk") else data[:50].copy()
    inputs = iter([small] + [data] * repeats)
    seconds = best_time(lambda: run(next(inputs), edges), repeats)
    Path(answer).write_text(str(seconds))


def timed(*job, threads=1):
    with tempfile.NamedTemporaryFile() as answer:
        _, peak = run_process([sys.executable, __file__, answer.name, *job], threads)
        return float(Path(answer.name).read_text()), peak


def main():
    if not real_data():
        return
    for n_samples, least in ((8, 5), (430, 5), (430, 1), (4300, 5)):
        regulators = "every regulator" if least == 1 else f"regulators of {least}+ targets"
        job = ("bulk", n_samples, least)
        title = f"anchored, 18,000 genes x {n_samples:,} samples, {regulators}"
        report(title, *timed("fit", *job), "decoupler MLM (5+ targets)", timed("mlm", *job)[0])

    tenth, whole = timed("fit", "cells", 10_000, 1), timed("fit", "cells", 100_000, 1)
    title = "anchored, sparse, {:,} cells x {:,} genes".format
    report(title(10_000, CELL_GENES), *tenth)
    peer = timed("mlm", "cells", MLM_BATCH, 1)[0] * 100_000 / MLM_BATCH
    report(title(100_000, CELL_GENES), *whole, "decoupler MLM, 10 x one batch", peer)
    wide = timed("fit", "cells", 10_000, 10)
    report(title(10_000, 10 * CELL_GENES), *wide, "a tenth of the genes and edges", tenth[0])
    threaded = timed("fit", "cells", 100_000, 1, threads=2)
    report(f"{title(100_000, CELL_GENES)}, 2 threads", *threaded, "1 thread", whole[0])


if __name__ == "__main__":
    measure(*sys.argv[1:]) if sys.argv[1:] else main()
