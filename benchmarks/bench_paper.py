"""The ISNCA paper's 100-configuration study, against the same sweeps by the textbook solver.

Run as `python benchmarks/bench_paper.py`. Both sides are CPU time on one thread.
"""

import time
import tracemalloc
from collections import Counter
from functools import partial
from unittest import mock

import numpy as np
import pandas as pd
from textbook import sweep
from timing import cpu_seconds, real_data, report

from nca_core.io.tables import read_expression
from nca_core.network.sources import read_network
from nca_core.solvers import kernel
from nca_core.studies.isnca_paper.experiments import run_study
from nca_core.studies.isnca_paper.systems import make_systems
from nca_core.threads import one_blas_thread

SAMPLED = 3
"""The configurations on which the textbook solver is timed."""


def simulated(n_genes, n_regulators, n_times):
    """Noisy expression from regulons of very unequal sizes, as real priors have."""
    rng = np.random.default_rng(0)
    popularity = 1 / np.arange(3, n_regulators + 3)
    matrix = rng.random((n_genes, n_regulators)) < 3 * popularity / popularity.sum()
    values = matrix * rng.standard_normal(matrix.shape) @ rng.normal(size=(n_regulators, n_times))
    values += 0.3 * rng.standard_normal(values.shape)
    genes = [f"g{number}" for number in range(n_genes)]
    return pd.DataFrame(values, genes).add_prefix("t"), pd.DataFrame(matrix.astype(int), genes)


def tgfb(folder):
    """The genes with a fold change above 1.5 at three times or more, and TFactS."""
    ratios = read_expression(folder / "tables/tgfb_time_course/log2_ratios.tsv.gz")
    network = read_network(folder / "mirror/Catalogues_2012-08-09_UTF8.txt")
    return ratios[(ratios.abs() > np.log2(1.5)).sum(axis=1) > 2], network


def textbook_seconds(study):
    """What the study's sweeps would take: each network's count times its own textbook sweep."""
    counts, networks, alternate = Counter(), {}, kernel.alternate

    def counting(data, *arguments):
        result = alternate(data, *arguments)
        networks[id(data.edges)] = data
        counts[id(data.edges)] += len(result[1])
        return result

    with mock.patch.object(kernel, "alternate", counting):
        study()
    seconds = 0.0
    for key, data in networks.items():
        regulators_of = np.split(data.edges.regulator, data.edges.gene_start[1:-1])
        shape = (len(data.edges.regulator_start) - 1, data.filled.shape[1])
        arguments = (data.filled, regulators_of, np.random.default_rng(0).normal(size=shape))
        seconds += counts[key] * cpu_seconds(partial(sweep, *arguments), rounds=2)[0]
    return seconds


def measure(name, log_ratios, network, count):
    columns = pd.DataFrame({"column": log_ratios.columns, "condition": "all"})
    systems = make_systems(log_ratios, columns, None, network)

    def study(configurations):
        return run_study("fits", {}, systems, 64, 1, range(configurations), 3)

    baseline = textbook_seconds(lambda: study(SAMPLED)) * count / SAMPLED
    tracemalloc.start()
    study(1)
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    start = time.process_time()
    study(count)
    job = f"Figure 4's six fits on {count} configurations, {name}"
    versus = f"textbook sweeps, scaled from {SAMPLED} configurations"
    report(job, time.process_time() - start, peak, versus, baseline)


if __name__ == "__main__":
    with one_blas_thread():
        if folder := real_data():
            measure("TGF-beta with TFactS", *tgfb(folder), count=100)
        for genes, count in ((150, 20), (500, 20), (5000, 3)):
            measure(f"simulated, {genes:,} genes x 17 times", *simulated(genes, 200, 17), count)
