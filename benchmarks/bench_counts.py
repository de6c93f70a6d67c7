"""From files of raw counts to a ranked table, beside PyDESeq2 with decoupler's ULM.

Usage: bench_counts.py [PYTHON], an interpreter that has pydeseq2 and decoupler; by default, this.
It needs NCA_TEST_DATA. Each side is a fresh process on one thread, and is timed by its CPU seconds:
with its imports, and for the work alone.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from timing import real_data, report, run_process

DESIGN = {"condition": "dex", "control": "control", "adjust": ["celltype"]}


def ours(counts, sheet, network, _symbols):
    from nca_core import fit

    start = time.process_time()
    table = fit(counts, network, samples=sheet, **DESIGN).contrasts
    return start, table["regulator"]


def theirs(counts, sheet, network, symbols):
    """Decoupler's recipe for bulk data. It is given the table of symbols ready made."""
    import decoupler
    from pydeseq2.dds import DeseqDataSet
    from pydeseq2.ds import DeseqStats

    start = time.process_time()
    table, samples = pd.read_csv(counts, index_col=0), pd.read_csv(sheet, index_col=0)
    table = table.groupby(pd.read_csv(symbols, index_col=0)["symbol"]).sum()
    table = table[(table >= 10).sum(axis=1) >= min(len(samples) // 2, 40)]
    data = DeseqDataSet(counts=table.T, metadata=samples, design="~celltype + dex", n_cpus=1)
    data.deseq2()
    tests = DeseqStats(data, contrast=["dex", "treated", "control"], n_cpus=1)
    tests.summary()
    edges = pd.read_csv(network)[["source", "target", "weight"]]
    scores, _ = decoupler.mt.ulm(tests.results_df[["stat"]].dropna().T, edges)
    return start, scores.iloc[0].abs().sort_values(ascending=False).index


def measure(tool, answer, *files):
    start, ranked = {"ours": ours, "theirs": theirs}[tool](*files)
    whole = sum(resource.getrusage(resource.RUSAGE_SELF)[:2])
    Path(answer).write_text(f"{whole} {time.process_time() - start} {','.join(ranked[:3])}")


def simulated(airway, folder, samples=400):
    """Negative binomial counts around airway's two means, in four batches."""
    rng = np.random.default_rng(0)
    means = np.column_stack([airway.iloc[:, side::2].mean(axis=1) for side in (0, 1)])
    sheet = pd.DataFrame({"dex": ["control", "treated"] * (samples // 2)}).rename("s{}".format)
    sheet["celltype"] = [f"batch{n}" for n in rng.integers(4, size=samples)]
    rates = np.tile(means, samples // 2) * rng.gamma(10, 0.1, (len(means), samples))
    counts = pd.DataFrame(rng.poisson(rates * rng.uniform(0.5, 1.5, samples)), airway.index)
    counts.set_axis(sheet.index, axis=1).to_csv(folder / "counts.csv")
    sheet.to_csv(folder / "sheet.csv", index_label="id")
    return folder / "counts.csv", folder / "sheet.csv"


def main(mirror, folder, peer=sys.executable):
    os.environ["NCA_MIRROR"] = str(mirror)
    genes = pd.read_csv(mirror / "Homo_sapiens.gene_info.2019.gz", sep="\t")
    ids = genes["dbXrefs"].str.extract(r"Ensembl:(ENSG\d+)")[0]
    symbols = pd.DataFrame({"id": ids, "symbol": genes["Symbol"]}).dropna().drop_duplicates("id")
    symbols.to_csv(folder / "symbols.csv", index=False)
    airway = mirror / "airway_rawcounts.csv", mirror / "airway_metadata.csv"
    large = simulated(pd.read_csv(airway[0], index_col=0), folder)

    def run(python, tool, files):
        files = (*files, mirror / "collectri.csv", folder / "symbols.csv")
        command = [python, __file__, "measure", tool, folder / "answer", *files]
        peak = run_process(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)[1]
        whole, work, first = (folder / "answer").read_text().split()
        return float(whole), float(work), peak, first

    run(sys.executable, "ours", airway)  # It fills the cache of gene tables.
    for name, files in {"airway": airway, "400 simulated samples": large}.items():
        own, other = run(sys.executable, "ours", files), run(peer, "theirs", files)
        baseline = f"PyDESeq2 and ULM, {other[2]:.0f} MB"
        report(f"{name}, with imports", own[0], own[2], baseline, other[0])
        report(f"{name}, the work alone", own[1], own[2], baseline, other[1])
        print(f"The first three: {own[3]}; theirs {other[3]}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["measure"]:
        measure(*sys.argv[2:])
    elif data := real_data():
        if len(sys.argv) == 1 and subprocess.call([sys.executable, "-c", "import pydeseq2"]):
            sys.exit(print("Skipping: PyDESeq2 is not installed."))
        with tempfile.TemporaryDirectory() as scratch:
            main(data / "mirror", Path(scratch), *sys.argv[1:])
