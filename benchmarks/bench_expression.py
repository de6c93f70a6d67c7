"""Read and preprocess a simulated series of 70 arrays, against GEOquery and limma.

Both sides start a process, read the gzipped series and its annotation, take logs, normalise by
loess within time points and by quantiles, collapse probes, run the moderated t-test and write the
log ratios of the genes that pass. The two results are compared. Needs Rscript with GEOquery and
limma for the peer.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import report, run_process

TIMES = "10min 15min 20min 30min 45min 1h 1.5h 2h 3h 4h 6h 8h 12h 24h 36h 48h 72h"
PROBES_PER_GENE = 1.29
USUAL = 55_000


def simulate(probes):
    from nca_core.expression.options import Simulation
    from nca_core.studies.simulated_series import simulate_series

    genes = [f"SIMG{number}" for number in range(round(int(probes) / PROBES_PER_GENE))]
    series = simulate_series(Simulation(times=TIMES.split()), seed=1, genes=genes)
    series.write_series("GSE0_series_matrix.txt.gz")
    series.write_platform("GPL0.annot.gz")


def preprocess():
    from nca_core.config.datasets import Dataset
    from nca_core.io.output import write_table
    from nca_core.pipeline.dataset import prepare_dataset

    settings = Dataset(simulate={}, filter={"test": "moderated"})
    files = {"expression": "GSE0_series_matrix.txt.gz", "annotation": ["GPL0.annot.gz"]}
    write_table(prepare_dataset(settings, files, ".").tables()["filtered"], "ours.tsv")


def simulate_counts(samples):
    import numpy as np
    import pandas as pd

    from nca_core.io.output import write_table

    rng = np.random.default_rng(0)
    means = 2 ** rng.normal(6, 2.5, 60_000)
    names = (f"c{number % 4}_{number}" for number in range(int(samples)))
    counts = {name: rng.poisson(means * rng.uniform(0.5, 2)) for name in names}
    write_table(pd.DataFrame(counts).rename("G{}".format).rename_axis("gene"), "counts.tsv")


def prepare_counts():
    """The whole of a dataset's job, with all the tables that it writes."""
    from nca_core.config.datasets import Dataset
    from nca_core.io.output import write_table
    from nca_core.pipeline.dataset import prepare_dataset

    settings = Dataset(table="counts.tsv", samples={"condition": "(c.)_"}, control="c0")
    for name, table in (
        prepare_dataset(settings, {"expression": "counts.tsv"}, ".").tables().items()
    ):
        write_table(table, f"{name}.tsv")


def compare():
    import pandas as pd

    ours, peer = (pd.read_csv(f"{side}.tsv", sep="\t", index_col=0) for side in ("ours", "peer"))
    shared = ours.index.intersection(peer.index)
    difference = (ours.loc[shared] - peer.loc[shared]).abs().stack()
    print(
        f"Genes that pass: {len(ours)} here, {len(peer)} in limma, {len(shared)} in both. "
        f"Their log ratios differ by {difference.median():.1g} (median), "
        f"{difference.max():.1g} (most).",
        file=sys.stderr,
    )


def has_peer():
    check = ["Rscript", "-e", "library(GEOquery); library(limma)"]
    return shutil.which("Rscript") and subprocess.run(check, capture_output=True).returncode == 0


def main():
    this = [sys.executable, Path(__file__).resolve()]
    peer = ["Rscript", Path(__file__).resolve().with_suffix(".R")] if has_peer() else None
    if not peer:
        print("No peer: Rscript with GEOquery and limma is not installed.", file=sys.stderr)
    costs = {}
    for probes in (USUAL // 10, USUAL, USUAL * 10):
        job = f"Read and preprocess {probes:,} probes x 70 arrays (simulated)"
        with tempfile.TemporaryDirectory() as folder:
            run_process([*this, "simulate", probes], cwd=folder)
            costs[probes] = run_process([*this, "preprocess"], cwd=folder)
            if peer and probes <= USUAL:
                seconds, peak = run_process(peer, cwd=folder)
                report(job, *costs[probes], f"GEOquery + limma ({peak:.0f} MB)", seconds)
                run_process([*this, "compare"], cwd=folder)
            else:
                report(job, *costs[probes])
    time, memory = (big / usual for big, usual in zip(costs[USUAL * 10], costs[USUAL], strict=True))
    print(f"Tenfold input: {time:.1f}x the time, {memory:.1f}x the memory.", file=sys.stderr)
    for samples in (10, 100, 1000):
        with tempfile.TemporaryDirectory() as folder:
            run_process([*this, "simulate_counts", samples], cwd=folder)
            size = Path(folder, "counts.tsv").stat().st_size / 2**20
            job = f"A dataset's job, 60,000 genes x {samples:,} counts (simulated, {size:.0f} MB)"
            report(job, *run_process([*this, "prepare_counts"], cwd=folder))


if __name__ == "__main__":
    # Each step is a process of its own, so that none inherits another's peak memory.
    each = (main, simulate, preprocess, compare, simulate_counts, prepare_counts)
    steps = {step.__name__: step for step in each}
    name, *arguments = sys.argv[1:] or ["main"]
    steps[name](*arguments)
