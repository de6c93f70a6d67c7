"""Simulated salmon files summed to genes, against tximport: whole processes, start-up included.

Usage: bench_sample_files.py [FILES]. The peer needs R with tximport, and readr for its fast path.
"""

import resource
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from isal import igzip
from timing import report, run_process

TRANSCRIPTS, GENES, DISTINCT_FILES = 205_000, 58_000, 10
OURS = """
import sys
from nca_core.genes.transcripts import read_gene_files
table = read_gene_files(sys.argv[1] + "/*.sf.gz", transcripts=sys.argv[1] + "/tx2gene.tsv")
table.to_numpy().T.tofile(sys.argv[1] + "/ours")
"""
TXIMPORT = """
folder <- commandArgs(TRUE)
files <- Sys.glob(file.path(folder, "*.sf.gz"))
pairs <- readr::read_tsv(file.path(folder, "tx2gene.tsv"), show_col_types = FALSE)
result <- suppressMessages(tximport::tximport(files, "salmon", tx2gene = pairs,
  countsFromAbundance = "lengthScaledTPM", dropInfReps = TRUE))
writeBin(as.vector(result$counts), file.path(folder, "theirs"))
"""


def simulate(folder, n_files):
    """As large as files of GENCODE's human transcripts. Ten distinct ones are repeated."""
    rng = np.random.default_rng(0)
    ids = [f"ENST{number:011d}.1" for number in rng.permutation(TRANSCRIPTS)]
    genes = [f"ENSG{number:011d}" for number in np.sort(rng.integers(GENES, size=TRANSCRIPTS))]
    pd.DataFrame({"tx": ids, "gene": genes}).to_csv(folder / "tx2gene.tsv", sep="\t", index=False)
    length = rng.integers(300, 6000, TRANSCRIPTS)
    for number in range(n_files):
        path = folder / f"s{number:04d}.sf.gz"
        if number >= DISTINCT_FILES:
            path.hardlink_to(folder / f"s{number % DISTINCT_FILES:04d}.sf.gz")
            continue
        effective = (length - rng.uniform(150, 250, TRANSCRIPTS)).round(3)
        reads = (rng.lognormal(3, 2, TRANSCRIPTS) * (rng.random(TRANSCRIPTS) < 0.5)).round(3)
        tpm = (1e6 * reads / effective / (reads / effective).sum()).round(6)
        columns = {"Name": ids, "Length": length, "EffectiveLength": effective}
        table = pd.DataFrame(columns | {"TPM": tpm, "NumReads": reads})
        path.write_bytes(igzip.compress(table.to_csv(sep="\t", index=False).encode()))


def measure(command):
    """CPU seconds, and the peak in MB."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    _, peak = run_process(command)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, peak


def main(folder, n_files):
    simulate(folder, n_files)
    job, ours = f"{n_files} salmon files", measure([sys.executable, "-c", OURS, folder])
    if not shutil.which("Rscript"):
        return report(job, *ours)
    seconds, peak = measure(["Rscript", "-e", TXIMPORT.strip().replace(",\n", ","), folder])
    report(job, *ours, f"tximport, {peak:.0f} MB", seconds)
    mine, theirs = np.fromfile(folder / "ours"), np.fromfile(folder / "theirs")
    worst = np.max(np.abs(mine - theirs) / np.maximum(theirs, 1))
    print(f"The result has {mine.nbytes / 2**20:.0f} MB. Largest relative difference: {worst:.1e}")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 200)
