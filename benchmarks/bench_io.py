"""Reading and writing, on simulated files. Each job's CPU time, in a process of its own.

bench_expression.py has the comparison with GEOquery.
"""

import gzip
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import report, run_process

IMPORTS = """
import sys, time
import numpy as np, pandas as pd
from nca_core import InputError
from nca_core.io.geo import read_series_matrix
from nca_core.network.sources import read_network
from nca_core.io.output import write_table
from nca_core.io.tables import read_expression
path = sys.argv[1]

def matrix(rows, columns):
    values = np.random.default_rng(0).lognormal(5, 2, (rows, columns))
    probes = pd.Index([f"{number}_at" for number in range(rows)], name="ID_REF")
    return pd.DataFrame(values, probes).add_prefix("GSM")
"""
TIMED = """
times = []
while len(times) < 5 and sum(times) < 2:
    start = time.process_time()
    {job}
    times.append(time.process_time() - start)
open(path + ".seconds", "w").write(str(min(times)))
"""


def python(code, path):
    """Run code in a new process, so that this one stays small. Returns the peak in MB."""
    return run_process([sys.executable, "-c", IMPORTS + code, path])[1]


def measure(job, path, setup=""):
    peak = python(setup + TIMED.format(job=job), path)
    return float(Path(f"{path}.seconds").read_text()), peak


def compare(label, job, path, peer, peer_job, setup=""):
    report(label, *measure(job, path, setup), peer, measure(peer_job, path, setup)[0])


def write_series(path, probes, samples):
    table = path.with_name("table.tsv")
    python(f"write_table(matrix({probes}, {samples}).round(3), path)", table)
    accessions = "\t".join(f'"GSM{number}"' for number in range(samples))
    tags = {"title": accessions, "geo_accession": accessions}
    tags |= {"platform_id": '"GPL1"\t' * samples, "characteristics_ch1": '"time: 1 h"\t' * samples}
    head = "".join(f"!Sample_{tag}\t{fields.strip()}\n" for tag, fields in tags.items())
    with gzip.open(path, "wb", 1) as file, table.open("rb") as rows:
        file.write(f'!Series_title\t"Simulated"\n\n{head}!series_matrix_table_begin\n'.encode())
        shutil.copyfileobj(rows, file)
        file.write(b"!series_matrix_table_end\n")


def series(folder):
    path = folder / "GSE1_series_matrix.txt.gz"
    by_pandas = 'pd.read_csv(path, sep="\\t", comment="!", index_col=0)'
    for probes, samples in [(2000, 12), (55_000, 70), (550_000, 70)]:
        write_series(path, probes, samples)
        label = f"Read a series matrix, {probes:,} x {samples}"
        compare(label, "read_series_matrix(path)", path, "pandas, values only", by_pandas)


def tables(folder):
    path = folder / "table.tsv"
    setup = "table = matrix(20_000, 70)"
    by_pandas = 'table.to_csv(path, sep="\\t")'
    compare(
        "Write a TSV, 20,000 x 70", "write_table(table, path)", path, "pandas", by_pandas, setup
    )
    by_pandas = 'pd.read_csv(path, sep="\\t", index_col=0, float_precision="round_trip")'
    compare("Read a TSV, 20,000 x 70", "read_expression(path)", path, "pandas, exact", by_pandas)
    path = folder / "table.xlsx"
    python("matrix(20_000, 12).to_excel(path)", path)
    by_pandas = "pd.read_excel(path, index_col=0)"
    compare("Read an xlsx, 20,000 x 12", "read_expression(path)", path, "pandas", by_pandas)


def networks(folder):
    path = folder / "edges.csv"
    for edges in (45_000, 450_000):
        draw = f"np.random.default_rng(0).integers([1200, {edges // 7}, 2], size=({edges}, 3))"
        rows = f'(f"R{{a}},G{{b}},{{2 * c - 1}}\\n" for a, b, c in {draw})'
        python(f'open(path, "w").writelines(["source,target,weight\\n", *{rows}])', path)
        report(f"Read and merge {edges:,} edges", *measure("read_network(path)", path))


def bomb(folder):
    path = folder / "bomb.tsv.gz"
    path.write_bytes(gzip.compress((b"x" * 10_000 + b"\t0\n") * 1000) * 1000)
    job = "with suppress(InputError): read_expression(path)"
    report("Refuse a 10 GB gzip bomb", *measure(job, path, "from contextlib import suppress"))


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        for benchmark in (series, tables, networks, bomb):
            benchmark(Path(scratch))
