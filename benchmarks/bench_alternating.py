"""Whole `nca` fits against textbook NCA, and ISNCA on a whole prior. CPU time on one thread."""

import logging

import numpy as np
import pandas as pd
import textbook
from bench_isnca import tgf_beta
from threadpoolctl import threadpool_limits
from timing import cpu_seconds, real_data, report

import nca_core
from nca_core.studies.planted import Planting, plant

ITERATIONS, TEXTBOOK_SWEEPS = 1000, 4
SIMULATED = [(2000, 64, 17, 2), (2000, 64, 17, 3), (200, 10, 20, 2), (20_000, 50, 50, 2)]
"""Genes, regulators, samples, and regulators a gene."""


def whole_fit(name, expression, matrix, rounds):
    """`fit` with its checks, identifiability test and labelling. Textbook sweeps all cost alike."""
    values, lists = expression.to_numpy(), textbook.regulator_lists(matrix.to_numpy())
    start = np.random.default_rng(0).normal(size=(matrix.shape[1], values.shape[1]))
    ours, theirs = cpu_seconds(
        lambda: nca_core.fit(expression, matrix, "nca", max_iter=ITERATIONS, tol=0, restarts=1),
        lambda: [textbook.sweep(values, lists, start) for _ in range(TEXTBOOK_SWEEPS)],
        rounds=rounds,
    )
    job = f"`nca`, {ITERATIONS:,} iterations, {name}"
    report(job, ours, None, "as many textbook sweeps", theirs * ITERATIONS / TEXTBOOK_SWEEPS)


def isnca(name, ratios, network):
    (seconds,) = cpu_seconds(lambda: nca_core.fit(ratios, network, "isnca"), rounds=3)
    report(f"default `isnca`, {name}, samples: {ratios.shape[1]}", seconds)


def division(name, network, n_samples):
    parts = len(nca_core.divide_network(network, n_samples))
    (seconds,) = cpu_seconds(lambda: nca_core.divide_network(network, n_samples), rounds=3)
    report(f"divide {name} at {n_samples} samples ({parts} parts)", seconds)


def main():
    for genes, regulators, samples, each in SIMULATED:
        planting = Planting(genes, regulators, samples, each, noise=0.5)
        instance = plant(planting, np.random.default_rng(0))
        matrix = pd.DataFrame(instance.pattern.matrix(instance.pattern.sign).toarray())
        name = f"simulated {genes:,} x {regulators} x {samples}, {each} regulators a gene"
        whole_fit(name, pd.DataFrame(instance.expression), matrix, 2 if genes > 2000 else 10)
    if data := real_data():
        mirror = data / "mirror"
        yeast = nca_core.read_expression(mirror / "subnet1_data.tsv")
        links = nca_core.read_expression(mirror / "subnet1_top.tsv")
        whole_fit("yeast 1,247 x 40 x 69", yeast, links, 20)
        collectri, ratios = nca_core.read_network(mirror / "collectri.csv"), tgf_beta(data)
        for some in (ratios[ratios.columns[5:6]], ratios):
            isnca("CollecTRI on TGF-beta", some, collectri)
        division("TFactS", nca_core.read_network(mirror / "Catalogues_2012-08-09_UTF8.txt"), 17)
        for n_samples in (17, 430):
            division("CollecTRI", collectri, n_samples)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    with threadpool_limits(1):
        main()
