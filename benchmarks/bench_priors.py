"""Pathways and microbes beside decoupler on the same weights. It needs NCA_TEST_DATA and decoupler.

python benchmarks/bench_priors.py [ranks] [nulls] [speed] [microbes]
"""

import logging
import os
import sys
import time
import timeit
from functools import cache, partial

import decoupler
import numpy as np
import pandas as pd
from timing import real_data, report

import nca_core
from nca_core.expression.statistics import benjamini_hochberg
from nca_core.genes.tables import look_up, symbols
from nca_core.studies.perturbations import make_benchmark, score_methods

KNOWN = {
    "p53": ("p53", "P53_PATHWAY"),
    "TGF-beta": ("TGFb", "TGF_BETA_SIGNALING"),
    "hypoxia": ("Hypoxia", "HYPOXIA"),
    "interferon": ("JAK-STAT", "INTERFERON_ALPHA_RESPONSE"),
}
PRIORS = ("progeny", "hallmark")
PEERS = ("ulm", "mlm")
prepare = partial(nca_core.prepare, average=True)


@cache
def study(name):
    data = real_data()
    if name == "p53":
        folder = data / "studies/p53_mouse"
        return prepare(
            folder / "BcellGSE71176_p53.csv",
            samples=folder / "samples.tsv",
            condition=["genotype", "treatment"],
            control="wt_mock",
        )
    if name == "TGF-beta":
        folder = data / "tables/tgfb_time_course"
        design = {"samples": folder / "samples.tsv", "control": "time 0", "scale": "log10"}
        return prepare(folder / "expression_log10.tsv.gz", **design)
    if name == "hypoxia":
        return prepare(
            data / "studies/hypoxia/GSE41491.tsv.gz",
            annotation=data / "studies/hypoxia/probe_to_symbol.tsv.gz",
            samples={"time": "auto", "columns": {"cell line": r"cell line (\w+)"}},
            control="time 0",
        )
    return prepare(
        data / "studies/interferon_cells/cells.h5ad",
        cells={"sample": "sample_id", "type": "cluster_id"},
        condition="group_id",
        control="ctrl",
    )


@cache
def ratios(name):
    """The log ratios of each stimulated group, under human names, so that all get the same."""
    table = study(name).log_ratios
    table = table[["wt_IR"]] if name == "p53" else table.loc[:, table.any()]
    gene = look_up(table.index, "mouse" if name == "p53" else "human").human
    names = np.where(gene < 0, table.index, symbols(gene, "human"))
    return table.groupby(names).mean().fillna(0)


@cache
def network(prior):
    """With the newest symbols too."""
    edges = nca_core.load_prior(prior)
    gene = look_up(pd.Index(edges["target"]), "human").gene
    edges["target"] = np.where(gene < 0, edges["target"], symbols(gene, "human"))
    return edges.drop_duplicates(["source", "target"])


def peer(method, table, edges):
    """Its scores and its FDR, which it adjusts within each sample for ULM and not for MLM."""
    edges = edges[["source", "target", "weight"]].fillna({"weight": 1.0})
    scores, p = getattr(decoupler.mt, method)(table.T, edges)
    return scores.T, p.T if method == "ulm" else p.T.apply(lambda c: benjamini_hochberg(c.values))


def ours(table, edges):
    fit = nca_core.fit(table, edges, ratios=True)
    return fit.scores, fit.uncertainty.pivot(index="regulator", columns="sample", values="fdr")


def signs_only(table, edges):
    return ours(table, edges.assign(weight=np.sign(edges["weight"])))


def methods(prior):
    flat = {"nca, signs only": signs_only} if prior == "progeny" else {}
    return {"nca": ours} | flat | {name.upper(): partial(peer, name) for name in PEERS}


def ranks():
    """The known set's rank in each stimulated group, and its score over the next best one's."""
    for at, prior in enumerate(PRIORS):
        for name, known in KNOWN.items():
            for label, method in methods(prior).items():
                scores = method(ratios(name), network(prior))[0]
                rank = scores.abs().rank(ascending=False).loc[known[at]].astype(int)
                margin = scores.loc[known[at]] / scores.drop(known[at]).abs().max()
                print(f"| {prior} | {name} | {label} | {rank.tolist()} | {margin.median():.2f} |")


def nulls():
    """The share of lists with a call at an FDR of 0.05, where nothing is to be found."""
    for prior in PRIORS:
        rng, edges, shuffled, split = np.random.default_rng(1), network(prior), {}, {}
        for name in KNOWN:
            table = ratios(name)
            draws = [rng.permutation(table.iloc[:, n % table.shape[1]]) for n in range(250)]
            table = pd.DataFrame(np.transpose(draws), table.index).add_prefix("s")
            for label, method in methods(prior).items():
                called = (method(table, edges)[1] < 0.05).any()
                shuffled.setdefault(label, []).extend(called)
        for levels, sheet in like_samples(rng):
            fit = nca_core.fit(levels, edges, samples=sheet, control="a")
            split.setdefault("nca", []).append((fit.contrasts["fdr"] < 0.05).any())
            means = levels.T.groupby(sheet["condition"].to_numpy()).mean()
            change = (means.loc["b"] - means.loc["a"]).to_frame("change")
            for name in PEERS:
                called = (peer(name, change, edges)[1] < 0.05).any(axis=None)
                split.setdefault(name.upper(), []).append(called)
        for null, found in (("shuffled genes", shuffled), ("no true difference", split)):
            shares = [f"{label} {np.mean(calls):.1%}" for label, calls in found.items()]
            print(f"| {prior} | {null} | {len(found['nca'])} | {' | '.join(shares)} |")


def like_samples(rng):
    """Tumours of one cohort, drawn at random into two groups of four."""
    cohort = nca_core.read_expression(real_data() / "studies/breast_cohort/exprBC.rda")
    for _ in range(100):
        levels = cohort.iloc[:, rng.choice(cohort.shape[1], 8, replace=False)]
        yield levels, pd.DataFrame({"sample": levels.columns, "condition": list("aaaabbbb")})


def speed():
    def seconds(action):
        return min(timeit.repeat(action, timer=time.process_time, repeat=6, number=1))

    real = ratios("TGF-beta")
    for prior in PRIORS:
        edges = network(prior)
        plain = edges[["source", "target", "weight"]].fillna({"weight": 1.0})
        for n_samples in (1, 8, 400):
            table = real.iloc[:, np.arange(n_samples) % real.shape[1]]
            table = table.set_axis(range(n_samples), axis=1).add_prefix("s")
            own = seconds(partial(nca_core.fit, table, edges))
            for name in PEERS:
                theirs = seconds(partial(getattr(decoupler.mt, name), table.T, plain))
                report(f"{prior}, {n_samples} samples", own, None, name.upper(), theirs)


def microbes():
    """yeast_tfko is not scored: its genes have no names, so no named prior can match them."""
    for name, prior in (("yeast_zev", "yeast"), ("ecoli_precise", "ecoli")):
        folder, edges = real_data() / "tables/perturbations" / name, nca_core.load_prior(prior)
        truth = pd.read_csv(folder / "perturbations.tsv", sep="\t")
        if prior == "yeast":
            truth["tf"] = symbols(look_up(pd.Index(truth["tf"]), prior).gene, prior)
        benchmark = make_benchmark(
            nca_core.read_expression(folder / "expression.tsv.gz"), edges, truth.dropna(), 5
        )
        edges = benchmark.network
        others = {"no confidence": edges.assign(confidence=1.0)}
        if prior == "yeast":
            listed = edges[edges["evidence"].str.contains("YEASTRACT")]
            others["YEASTRACT alone"] = listed[["source", "target"]]
            others["gold standard alone"] = edges.dropna(subset="weight").assign(confidence=1.0)
        table = score_methods(benchmark, {"nca": {}}, PEERS, other_priors=others)
        print(f"{name}: {len(benchmark.truth)} perturbations, {len(benchmark.ranked)} regulators")
        print(table.drop(columns="sign").groupby("method", sort=False).mean(True).round(1))


if __name__ == "__main__" and (data := real_data()):
    logging.disable(logging.WARNING)
    os.environ["NCA_MIRROR"] = str(data / "mirror")
    parts = {part.__name__: part for part in (ranks, nulls, speed, microbes)}
    for name in sys.argv[1:] or parts:
        parts[name]()
