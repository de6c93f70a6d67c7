"""Single cells: accuracy on the interferon study, the depth simulation, and speed.

Usage: bench_cells.py accuracy | depth | speed [CELLS ...]. It needs NCA_TEST_DATA and decoupler.
The simulated files are written to the temporary folder, and take 2.4 GB for a million cells.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
import yaml
from scipy import sparse, stats
from timing import real_data, report, run_process

import nca_core

GENES, DENSITY, AT_ONCE = 6000, 0.05, 10_000
COLUMNS = {"sample": "donor", "type": "type", "condition": "condition", "control": "a"}
INTERFERON = ["STAT1", "STAT2", "IRF9", "IRF1", "IRF7"]
MOST_FOR_ULM = 100_000


def collectri():
    return nca_core.read_network(real_data() / "mirror" / "collectri_with_references.csv")


def ulm(data, network):
    """Decoupler's usual recipe, on log(1 + counts per 10,000). Returns CPU seconds and scores."""
    import decoupler

    logs = sparse.diags(1e4 / np.asarray(data.X.sum(axis=1)).ravel()) @ data.X
    data = anndata.AnnData(logs.log1p().astype(np.float32), data.obs, data.var)
    edges = network[["source", "target", "weight"]].fillna(1)
    decoupler.mt.ulm(data[:50].copy(), edges, tmin=5)
    start = time.process_time()
    decoupler.mt.ulm(data, edges, tmin=5, bsize=AT_ONCE)
    return time.process_time() - start, data.obsm["score_ulm"]


def accuracy():
    data = anndata.read_h5ad(real_data() / "studies" / "interferon_cells" / "cells.h5ad")
    data.X, network = data.layers["counts"], collectri()
    columns = {"sample": "sample_id", "type": "cluster_id", "condition": "group_id"}
    result = nca_core.fit_cells(data, network, control="ctrl", **columns)
    tools = {"fit_cells": result.activities(), "fit": nca_core.fit(data, network).activities.T}
    tools["ULM"] = ulm(data, network)[1]
    for name, cells in data.obs.groupby("cluster_id", observed=True):
        first = result.contrasts.query("cell_type == @name")["regulator"][:6]
        treated = cells["group_id"] == "stim"
        print(name, f"{first.isin(INTERFERON).sum()} of", *first, end="; STAT1's AUC:")
        for tool, table in tools.items():
            values = table.loc[cells.index, "STAT1"]
            wins = stats.mannwhitneyu(values[treated], values[~treated]).statistic
            print(f" {tool} {wins / treated.sum() / (~treated).sum():.3f}", end="")
        print()


def gene_shares(network, rng):
    """CollecTRI's most regulated targets, with the long tail of real expression."""
    names = network["target"].value_counts().index[:GENES]
    shares = rng.lognormal(0, 1.5, len(names))
    return pd.Series(shares / shares.sum(), names.rename(None))


def depth(repeats=10):
    """300 cells of 6 samples, whose two conditions differ only in depth."""
    network, rows = collectri(), []
    for seed in range(repeats):
        rng = np.random.default_rng(seed)
        shares, donor = gene_shares(network, rng), np.arange(300) // 50
        depths = np.where(donor < 3, 2000, 6000)
        rates = np.outer(depths, shares) * rng.gamma(5, 1 / 5, (300, len(shares)))
        obs = pd.DataFrame(
            {"donor": donor, "type": "t", "condition": np.where(donor < 3, "a", "b")}
        )
        counts = sparse.csr_matrix(rng.poisson(rates))
        data = anndata.AnnData(counts, obs.rename(index=str), shares.to_frame()[[]])
        result = nca_core.fit_cells(data, network, **COLUMNS)
        row = {"calls": (result.contrasts["fdr"] < 0.05).sum()}
        for tool, table in {"fit_cells": result.activities(), "ULM": ulm(data, network)[1]}.items():
            row[f"median |r|, {tool}"] = (
                table.corrwith(pd.Series(depths, table.index)).abs().median()
            )
        rows.append(row)
    print(pd.DataFrame(rows).agg(["mean", "max"]).round(3).to_string())


def simulate(path, n_cells, network):
    """Cells of 8 donors and 10 types, with no difference between them."""
    rng = np.random.default_rng(1)
    shares, stride = gene_shares(network, rng), round(1 / DENSITY)
    each, donor = len(shares) // stride, rng.integers(8, size=n_cells)
    labels = {"donor": donor, "type": rng.integers(10, size=n_cells)}
    obs = pd.DataFrame(labels | {"condition": np.where(donor < 4, "a", "b")}).astype("category")
    obsm = {"X_umap": rng.normal(size=(n_cells, 2))}
    anndata.AnnData(None, obs.rename(index=str), shares.to_frame()[[]], obsm=obsm).write_h5ad(path)
    with h5py.File(path, "a") as file:
        for start in range(0, n_cells, AT_ONCE):
            size = min(AT_ONCE, n_cells - start)
            columns = rng.integers(stride, size=(size, each)) + stride * np.arange(each)
            counts = rng.geometric(0.4, columns.size).astype(np.float32)
            parts = (counts, columns.ravel(), each * np.arange(size + 1))
            block = sparse.csr_matrix(parts, (size, len(shares)))
            if start:
                anndata.io.sparse_dataset(file["X"]).append(block)
            else:
                anndata.io.write_elem(file, "X", block)


def measure(tool, path):
    """In a child process: print the CPU seconds from the file to the written result, or of ULM."""
    network = collectri()
    if tool == "ulm":
        return print(ulm(anndata.read_h5ad(path), network)[0])
    for source in (Path(path).with_name("few.h5ad"), path):
        start = time.process_time()
        result = nca_core.fit_cells(source, network, **COLUMNS)
        result.write_h5ad(Path(path).with_name("activities.h5ad"))
    print(time.process_time() - start)


def in_child(tool, path):
    with tempfile.TemporaryFile() as answer:
        peak = run_process([sys.executable, __file__, "measure", tool, path], stdout=answer)[1]
        answer.seek(0)
        return float(answer.read()), peak


def in_workflow(path):
    dataset = {"table": path.name, "cells": {"sample": "donor", "type": "type"}, "control": "a"}
    config = {"datasets": {"simulated": dataset | {"samples": {"condition": "condition"}}}}
    config |= {"priors": {"p": {"source": "collectri"}}, "mirror": str(real_data() / "mirror")}
    (path.parent / "config.yaml").write_text(yaml.safe_dump(config))
    command = [sys.executable, "-m", "nca_core", "run", "--cores", 2, "--configfile", "config.yaml"]
    return run_process(command, cwd=path.parent, stdout=subprocess.DEVNULL)[0]


def whole_process(path):
    """What a user's script does, with its imports."""
    line = f"fit_cells({path.name!r}, 'collectri', **{COLUMNS}).write_h5ad('activities.h5ad')"
    os.environ["NCA_MIRROR"] = str(real_data() / "mirror")
    command = [sys.executable, "-c", f"from nca_core import fit_cells; {line}"]
    return run_process(command, threads=2, cwd=path.parent)[0]


def speed(*sizes):
    network = collectri()
    for n_cells in map(int, sizes or (50_000, 100_000, 500_000)):
        with tempfile.TemporaryDirectory() as folder:
            simulate(path := Path(folder, "cells.h5ad"), n_cells, network)
            simulate(path.with_name("few.h5ad"), 2000, network)
            peer = ("ULM", in_child("ulm", path)[0]) if n_cells == MOST_FOR_ULM else ()
            report(f"fit_cells, {n_cells:,} cells", *in_child("fit_cells", path), *peer)
            if n_cells > MOST_FOR_ULM:
                path.with_name("activities.h5ad").unlink()
                job = f"a script with fit_cells, {n_cells:,} cells, wall time"
                report(job, whole_process(path), None, "the workflow", in_workflow(path))


if __name__ == "__main__" and real_data():
    jobs = {"accuracy": accuracy, "depth": depth, "speed": speed, "measure": measure}
    for job in sys.argv[1:2] or ["accuracy", "depth", "speed"]:
        jobs[job](*sys.argv[2:])
