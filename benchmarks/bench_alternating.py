"""The alternating kernel against textbook NCA, and the division of networks. One thread."""

import logging

import numpy as np
import pandas as pd
import textbook
from threadpoolctl import threadpool_limits
from timing import best_time, real_data, report

import nca_core
from nca_core.studies.planted import Planting, plant

ITERATIONS = 500


def per_iteration(name, expression, matrix):
    """Time `fit` whole, its checks and labelling included. Returns the textbook sweep's time."""
    values, lists = expression.to_numpy(), textbook.regulator_lists(matrix.to_numpy())
    start = np.random.default_rng(0).normal(size=(matrix.shape[1], values.shape[1]))
    baseline = best_time(lambda: textbook.sweep(values, lists, start))
    options = {"max_iter": ITERATIONS, "tol": 0, "restarts": 1}
    ours = best_time(lambda: nca_core.fit(expression, matrix, "nca", **options)) / ITERATIONS
    report(f"`nca` iteration through `fit`, {name}", ours, None, "textbook sweep", baseline)
    return baseline


def division(name, network, n_samples, baseline, baseline_seconds):
    parts = len(nca_core.divide_network(network, n_samples))
    seconds = best_time(lambda: nca_core.divide_network(network, n_samples), 3)
    job = f"divide {name} at {n_samples} samples ({parts} parts)"
    report(job, seconds, None, baseline, baseline_seconds)


def ulm_seconds(network):
    import decoupler

    genes = sorted(set(network["target"]))
    genes += [f"other{number}" for number in range(18_000 - len(genes))]
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(430, 18_000)), columns=genes)
    return best_time(lambda: decoupler.mt.ulm(data.rename(index=str), network), 2)


def main():
    for genes, regulators, samples in ((200, 10, 20), (2000, 50, 50), (20_000, 50, 50)):
        instance = plant(
            Planting(genes, regulators, samples, 2, noise=0.5), np.random.default_rng(0)
        )
        matrix = pd.DataFrame(instance.pattern.matrix(instance.pattern.sign).toarray())
        name = f"simulated {genes:,} x {regulators} x {samples}"
        per_iteration(name, pd.DataFrame(instance.expression), matrix)
    if data := real_data():
        mirror = data / "mirror"
        yeast = nca_core.read_expression(mirror / "subnet1_data.tsv")
        links = nca_core.read_expression(mirror / "subnet1_top.tsv")
        sweep = per_iteration("yeast 1,247 x 40 x 69", yeast, links)
        tfacts = nca_core.read_network(mirror / "Catalogues_2012-08-09_UTF8.txt")
        division("TFactS", tfacts, 17, "5 textbook sweeps of the yeast data", 5 * sweep)
        collectri = nca_core.read_network(mirror / "collectri.csv")
        ulm = ulm_seconds(collectri)
        for n_samples in (17, 430):
            division("CollecTRI", collectri, n_samples, "decoupler ULM, 18,000 x 430", ulm)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    with threadpool_limits(1):
        main()
