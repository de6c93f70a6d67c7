"""What translating ids costs and recovers, and what priors cost.

Times are processor seconds, on Linux. It needs the mirror in NCA_TEST_DATA.

python benchmarks/bench_genes.py [translation] [priors] [recovery] [species]
"""

import ctypes
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path
from time import process_time
from timeit import repeat

from timing import real_data, report, run_process

PR_SET_CHILD_SUBREAPER = 36
NCA = [sys.executable, "-m", "nca_core"]
# All that a fit of the airway study does about ids, in a new process that has yet to read a table.
TRANSLATE = """
import time, nca_core, pyarrow.compute
from nca_core.activity.alignment import named
from nca_core.activity.measured import as_measured
from nca_core.expression.gene_names import name_genes
from nca_core.expression.options import StudyOptions
from nca_core.expression.source import read_source
from nca_core.expression.steps import Steps
from nca_core.genes import tables
from nca_core.io.results import read_numbers
from nca_core.network.prior import as_prior
options = StudyOptions()
source = read_source("data/airway_rawcounts.csv", options, None, None, None)
prior = as_prior(nca_core.load_prior("collectri"))
measured = as_measured(read_numbers("results/airway/airway/log_ratios.tsv"))
start = time.process_time()
source.values.groupby(name_genes(source, options, [], Steps(0))[0]).sum()
tables._table_of.cache_clear()
named(measured, prior, "human").translation.table()
print(time.process_time() - start)
"""


def timed(command, **options):
    """The processor seconds of a command and all that it starts, and its peak memory."""
    # The server that starts the workflow's jobs outlives it. Adopt it, or their time is lost.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    before = sum(os.times()[2:4])
    peak = run_process(command, **options)[1]
    with suppress(ChildProcessError):
        while os.wait():
            pass
    return sum(os.times()[2:4]) - before, peak


def translation(folder):
    quiet = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}

    def run():
        shutil.rmtree(folder / "results", ignore_errors=True)
        return timed([*NCA, "run", "--cores", "2"], **quiet)[0]

    run_process([*NCA, "init", ".", "--example", "airway"], **quiet)
    run()
    whole = run()
    command = [sys.executable, "-c", TRANSLATE]
    ids = min(float(subprocess.check_output(command, cwd=folder)) for _ in range(3))
    report("Translating 64,102 Ensembl ids", ids, None, "The whole airway run", whole)


def priors(_):
    import nca_core

    builds = {
        "The human and mouse tables": "import pandas; from nca_core.genes.tables import look_up; "
        "look_up(pandas.Index(['Trp53']), 'mouse')",
        "The rat table": "import pandas; from nca_core.genes.tables import look_up; "
        "look_up(pandas.Index(['Tp53']), 'rat')",
        "integrated": "import nca_core; nca_core.load_prior('integrated')",
    }
    shutil.rmtree(os.environ["NCA_CACHE"], ignore_errors=True)
    for name, code in builds.items():
        report(f"{name}, first use", *timed([sys.executable, "-c", code]))
    for name in ("collectri", "integrated"):
        times = repeat(partial(nca_core.load_prior, name), timer=process_time, number=1, repeat=3)
        report(f"{name}, from the cache", min(times))


def recovery(_):
    import pandas as pd

    import nca_core
    from nca_core.io.platform import read_platform

    data, network = real_data(), nca_core.load_prior("collectri")
    salmon = pd.read_csv(data / "studies/t_cells_salmon/salmon.merged.gene_counts.tsv.gz", sep="\t")
    lists = {
        "Airway, Ensembl ids": nca_core.read_expression(data / "mirror/airway_rawcounts.csv").index,
        "GPL96, symbols of 2009": read_platform(data / "mirror/GPL96.txt.gz"),
        "Mouse T cells, Ensembl ids": salmon["gene_id"],
        "Mouse T cells, symbols": salmon["gene_name"],
    }
    for name, ids in lists.items():
        values = pd.Series(1.0, pd.Index(ids).unique().drop("", errors="ignore")).cumsum()
        found = nca_core.fit(values, network, ratios=True).translation
        shares = [
            found.n_edges[kept].sum() / len(network) for kept in (found.as_given, found.found)
        ]
        gained = (found.found & ~found.as_given).sum()
        print(f"| {name} | {shares[0]:.1%} | {shares[1]:.1%} | {gained:,} |")


def species(_):
    """The share of each prior's edges whose target has an orthologue in each vertebrate."""
    import pandas as pd

    import nca_core
    from nca_core.genes.tables import has_orthologue, look_up
    from nca_core.io.species import VERTEBRATES

    priors = map(nca_core.load_prior, ("collectri", "progeny", "hallmark"))
    targets = [look_up(pd.Index(network["target"]), "human").gene for network in priors]
    for name in list(VERTEBRATES)[1:]:
        shares = (f"{has_orthologue(genes, name).mean():.0%}" for genes in targets)
        print(f"| {name} | {' | '.join(shares)} |")


if __name__ == "__main__" and (data := real_data()):
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"NCA_MIRROR": str(data / "mirror"), "NCA_CACHE": f"{scratch}/cache"}
        parts = {part.__name__: part for part in (translation, priors, recovery, species)}
        for name in sys.argv[1:] or parts:
            parts[name](Path(scratch))
