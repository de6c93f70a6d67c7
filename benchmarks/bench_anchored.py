"""The default method beside decoupler's ULM, on the same network and 20,000 genes.

The expression is simulated noise: like real human data, it earns no trust. The row called
"driven" is simulated from the network itself, so that strengths are learned. Each peak is that of
a process of its own, with its input.
"""

import logging
import sys
import time
import timeit

import numpy as np
import pandas as pd
from timing import real_data, report, run_process

import nca_core
from nca_core.studies.calibration import large_regulons, simulate

GENES = 20_000


def inputs(prior, n_samples, share=1.0, driven=False):
    network, rng = nca_core.load_prior(prior), np.random.default_rng(1)
    genes = network["target"].value_counts().index[:GENES].tolist()
    genes += [f"gene{number}" for number in range(GENES - len(genes))]
    values = rng.normal(size=(GENES, n_samples))
    expression = pd.DataFrame(values, rng.permutation(genes)).rename(columns="s{}".format)
    if driven:
        targets = simulate(large_regulons(network, 5), n_samples, rng).expression
        expression.loc[targets.index] = targets.to_numpy()
    return expression, network if share == 1 else network.sample(frac=share, random_state=1)


def best_time(action, repeats):
    """CPU seconds, which other jobs on the machine hardly change. The first call warms up."""
    return min(timeit.repeat(action, timer=time.process_time, repeat=repeats + 1, number=1))


def ours(*job):
    expression, network = inputs(*job)
    return best_time(lambda: nca_core.fit(expression, network), 2)


def ulm(*job):
    import decoupler

    expression, network = inputs(*job)
    data, edges = expression.T, network[["source", "target", "weight"]].fillna({"weight": 1.0})
    return best_time(lambda: decoupler.mt.ulm(data, edges), 1)


def main():
    if not real_data():
        return
    for prior in ("collectri", "integrated"):
        for n_samples in (1, 8, 430):
            peak = run_process([sys.executable, __file__, prior, n_samples])[1]
            job = (prior, n_samples)
            report(f"{prior}, {n_samples} samples", ours(*job), peak, "decoupler ULM", ulm(*job))
    many, few = ours("collectri", 4300), ours("collectri", 430)
    report("collectri, 4,300 samples", many, None, "430 samples", few)
    whole, tenth = ours("integrated", 8), ours("integrated", 8, 0.1)
    report("integrated, 8 samples", whole, None, "a tenth of the edges", tenth)
    job = ("collectri", 8, 1, True)
    report("collectri, 8 driven samples", ours(*job), None, "decoupler ULM", ulm(*job))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    nca_core.fit(*inputs(sys.argv[1], int(sys.argv[2]))) if sys.argv[1:] else main()
