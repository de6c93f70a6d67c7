"""Whether ISNCA finds the known regulator of real studies, and which step earns that."""

import logging
import time
from dataclasses import replace
from unittest import mock

import numpy as np
import pandas as pd
from timing import real_data

import nca_core
from nca_core.io.platform import read_platform
from nca_core.solvers import isnca
from nca_core.solvers.penalties import PROBES, Regularisation

FITS = {
    "default": {},
    "`regularise=False`": {"regularise": False},
    'that, with `inner="gnca_r"`': {"regularise": False, "inner": "gnca_r"},
}


def table(path):
    return pd.read_csv(path, sep="\t", index_col=0)


def tgf_beta(data):
    return table(data / "tables/tgfb_time_course/log2_ratios.tsv.gz")


def irradiation(data):
    folder = data / "tables/p53_time_course"
    levels = np.log2(table(folder / "expression_mas5.tsv.gz").clip(lower=10))
    symbols = read_platform(data / "mirror/GPL96.txt.gz")
    levels = levels.groupby(symbols).mean()
    means = (levels - levels.median()).T.groupby(table(folder / "samples.tsv")["time_h"]).mean().T
    return means.drop(columns=0).sub(means[0], axis=0).add_suffix("h")


def hypoxia(data):
    """The mean of three cell lines, each against its own start."""
    folder = data / "studies/hypoxia"
    symbols = table(folder / "probe_to_symbol.tsv.gz")["Symbol"]
    levels = table(folder / "GSE41491.tsv.gz").groupby(symbols).mean()
    means = levels.to_numpy().reshape(-1, 3, 8).mean(axis=1)
    hours = [f"{hour}h" for hour in (1, 2, 4, 8, 12, 16, 24)]
    return pd.DataFrame(means[:, 1:] - means[:, :1], levels.index, hours)


def worst_rank(scores, regulator, samples):
    ranks = scores.rank(ascending=False).loc[regulator, samples]
    return "not determined" if ranks.isna().any() else f"{ranks.max():.0f}"


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def compare(name, ratios, network, regulator, samples):
    """Each fit's rank of the regulator, determined regulators, flipped signs, error and time."""
    for label, options in FITS.items():
        again = nca_core.fit(ratios, network, "isnca", seed=1, **options)
        start = time.process_time()
        fit = nca_core.fit(ratios, network, "isnca", **options)
        seconds = time.process_time() - start
        flips = (np.sign(fit.activities) != np.sign(again.activities)).to_numpy().mean()
        determined = f"{fit.regulators['determined'].sum()} of {len(fit.scores)}"
        rank = worst_rank(fit.scores, regulator, samples)
        row(
            name,
            label,
            rank,
            determined,
            f"{flips:.0%}",
            f"{fit.relative_error:.2f}",
            f"{seconds:.1f}",
        )
    chosen = Regularisation(**nca_core.fit(ratios, network, "isnca", restarts=1).settings)
    for label, penalties in {
        "strengths fixed at the prior's": replace(chosen, pull=1e9),
        "the pull alone": replace(chosen, shrink=1e-3),
        "nearly free strengths": PROBES[0],
    }.items():
        with mock.patch.object(isnca, "choose_regularisation", return_value=penalties):
            scores = nca_core.fit(ratios, network, "isnca", restarts=1).scores
        row(name, label, worst_rank(scores, regulator, samples))
    rng = np.random.default_rng(0)
    shuffled = (ratios.set_axis(rng.permutation(ratios.index)) for _ in range(9))
    fits = (nca_core.fit(one, network, "isnca", restarts=1) for one in shuffled)
    ranks = [one.scores.rank(ascending=False).loc[regulator, samples].max() for one in fits]
    row(name, "default, median of 9 shuffles of the genes", f"{np.nanmedian(ranks):.0f}")


def cytokines(data, network):
    """Each response alone. The responsible regulators are model-labelled."""
    folder = data / "tables/mammalian_perturbations/cytokines"
    ratios, known = table(folder / "expression.tsv.gz"), table(folder / "perturbations.tsv")
    for method in ("isnca", "anchored"):
        percentiles = []
        for sample, (regulator, sign) in known[["regulator", "sign"]].iterrows():
            fit = nca_core.fit(ratios[[sample]], network, method, restarts=1)
            scores = sign * fit.scores[sample][fit.regulators["n_targets"] >= 5]
            percentiles.append(100 * scores.rank(pct=True).get(regulator, np.nan))
        counted = f"{np.isfinite(percentiles).sum()} responses"
        row("cytokines", method, f"mean percentile {np.nanmean(percentiles):.1f}", counted)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    if data := real_data():
        network = nca_core.read_network(data / "mirror/TFactS_sign_sensitive_version2.txt")
        for name, ratios, regulator, samples in (
            ("TGF-beta", tgf_beta(data), "SMAD3", slice(None)),
            ("irradiation", irradiation(data), "TP53", ["4h"]),
            ("hypoxia", hypoxia(data), "HIF1A", ["24h"]),
        ):
            compare(name, ratios, network, regulator, samples)
        cytokines(data, network)
