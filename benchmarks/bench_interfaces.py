"""Every method with its defaults, through the library, the CLI and the workflow, at three sizes."""

import logging
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from threadpoolctl import threadpool_limits
from timing import real_data, report, run_process

import nca_core
from nca_core.io.output import write_table
from nca_core.solvers.methods import METHODS
from nca_core.studies.planted import Planting, plant

SIZES = {"small": (200, 10, 20), "usual": (2000, 30, 40), "tenfold": (20_000, 30, 40)}
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
NCA = [sys.executable, "-m", "nca_core"]


def simulated(genes, regulators, samples):
    instance = plant(Planting(genes, regulators, samples, 2, noise=0.5), np.random.default_rng(0))
    pattern, names = instance.pattern, pd.Index([f"G{g}" for g in range(genes)], name="gene")
    expression = pd.DataFrame(instance.expression, names).add_prefix("S")
    sources = [f"TF{regulator}" for regulator in pattern.regulator]
    edges = {"source": sources, "target": names[pattern.gene], "weight": pattern.sign}
    return expression, pd.DataFrame(edges)


def one_size(size, folder):
    expression, network = simulated(*SIZES[size])
    write_table(expression, folder / "simulated.tsv")
    write_table(network, folder / "network.tsv")
    for method in METHODS:
        nca_core.fit(*simulated(60, 3, 6), method)
        start = time.perf_counter()
        nca_core.fit(expression, network, method)
        report(f"{method}, {size}, library", time.perf_counter() - start)
        command = [*NCA, "fit", "simulated.tsv", "network.tsv", "-o", method, "--method", method]
        report(f"{method}, {size}, `nca fit`", *run_process(command, cwd=folder, **QUIET))
    config = {
        "datasets": {"simulated": {"table": "simulated.tsv"}},
        "priors": {"planted": {"table": "network.tsv"}},
        "methods": list(METHODS),
    }
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    command = [*NCA, "run", "--cores", 2, "--configfile", "config.yaml"]
    job = f"all nine methods with figures and report, {size}, workflow on 2 cores"
    report(job, run_process(command, cwd=folder, **QUIET)[0])


def start_up(kao, folder):
    def best(command):
        return min(run_process(command, **QUIET) for _ in range(7))

    imports = "import pandas, scipy.linalg, numba"
    fit = [*NCA, "fit", kao / "expression.tsv", kao / "connectivity.tsv", "-o", folder / "kao"]
    baseline, _ = best([sys.executable, "-c", imports])
    report("`nca fit`, Kao data", *best(fit), f"`{imports}`", baseline)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        for size in SIZES:
            one_size(size, Path(scratch) / size)
        if data := real_data():
            start_up(data / "tables/ecoli_kao2004", Path(scratch))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    with threadpool_limits(1):
        main()
