"""The default method beside decoupler's ULM, on the same network and 20,000 genes.

A fit is timed with its FDR and its leads. The expression is simulated: noise, and three active
regulators a sample, so that there are leads. Like real human data, it earns no trust. The row
called "driven" is simulated from the network itself, so that strengths are learned. Each peak is
that of a process of its own, with its input.
"""

import logging
import sys
from functools import partial

import numpy as np
import pandas as pd
from timing import cpu_seconds, real_data, report, run_process

import nca_core
from nca_core.studies.calibration import large_regulons, simulate

GENES = 20_000


def inputs(prior, n_samples, share=1.0, driven=False):
    network, rng = nca_core.load_prior(prior), np.random.default_rng(1)
    genes = network["target"].value_counts().index[:GENES].tolist()
    genes += [f"gene{number}" for number in range(GENES - len(genes))]
    values = rng.normal(size=(GENES, n_samples))
    genes = pd.Index(rng.permutation(genes), dtype=object)
    edges = network.assign(row=genes.get_indexer(network["target"])).query("row >= 0")
    large = [
        own for _, own in edges[["source", "row", "weight"]].groupby("source") if len(own) >= 100
    ]
    for column in values.T:
        for own in map(large.__getitem__, rng.choice(len(large), 3, replace=False)):
            column[own["row"]] += 0.5 * own["weight"].fillna(1)
    expression = pd.DataFrame(values, genes).rename(columns="s{}".format)
    if driven:
        targets = simulate(large_regulons(network, 5), n_samples, rng).expression
        expression.loc[targets.index] = targets.to_numpy()
    return expression, network if share == 1 else network.sample(frac=share, random_state=1)


def answered(expression, network):
    fit = nca_core.fit(expression, network)
    return fit.fdr, fit.leads


def beside_ulm(*job):
    """The CPU seconds of a fit with its FDR and leads, of its scores alone, and of ULM."""
    import decoupler

    expression, network = inputs(*job)
    edges = network[["source", "target", "weight"]].fillna({"weight": 1.0})
    ours = (partial(action, expression, network) for action in (answered, nca_core.fit))
    return cpu_seconds(*ours, partial(decoupler.mt.ulm, expression.T, edges), rounds=3)


def growth(*jobs):
    return cpu_seconds(*(partial(answered, *inputs(*job)) for job in jobs), rounds=2)


def main():
    if not real_data():
        return
    for prior in ("collectri", "integrated", "progeny", "hallmark"):
        for n_samples in (1, 8, 430):
            whole, scores, ulm = beside_ulm(prior, n_samples)
            peak = run_process([sys.executable, __file__, prior, n_samples])[1]
            report(title := f"{prior}, {n_samples} samples", whole, peak, "decoupler ULM", ulm)
            report(f"{title}, scores alone", scores, None, "ULM", ulm)
    many, few = growth(("collectri", 4300), ("collectri", 430))
    report("collectri, 4,300 samples", many, None, "430 samples", few)
    whole, tenth = growth(("integrated", 8), ("integrated", 8, 0.1))
    report("integrated, 8 samples", whole, None, "a tenth of the edges", tenth)
    whole, _, ulm = beside_ulm("collectri", 8, 1, True)
    report("collectri, 8 driven samples", whole, None, "decoupler ULM", ulm)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    answered(*inputs(sys.argv[1], int(sys.argv[2]))) if sys.argv[1:] else main()
