"""The test of contrasts: known answers, both nulls beside decoupler, and its speed.

python benchmarks/bench_contrasts.py speed
python benchmarks/bench_contrasts.py known|shuffles|splits PRIOR [METHOD] [REPEATS]

All but `speed` need NCA_TEST_DATA.
"""

import logging
import sys
import time

import numpy as np
import pandas as pd
from real_studies import KNOWN, shuffled, study
from timing import real_data, report

import nca_core
from nca_core.expression.differential import gene_tests

BULK = ("airway", "p53", "hypoxia", "TGF-beta")


def moderated_t(prepared, fit):
    """limma's t-values, under the names that the fit gave the genes."""
    values, [part] = prepared.blind()
    differences, errors, _ = gene_tests(values.to_numpy(), part.plan.contrasts, moderated=True)
    names = values.index.map(pd.Series(fit.translation.names, fit.translation.ids))
    return pd.DataFrame(differences / errors, names).groupby(level=0).mean()


def decoupler_calls(t_values, network):
    """The number of calls for each column of limma's t-values, by ULM with the prior's signs."""
    import decoupler

    table = pd.concat(t_values, axis=1, ignore_index=True).T.rename(index=str).fillna(0)
    edges = network[["source", "target", "weight"]].fillna({"weight": 1})
    return (decoupler.mt.ulm(table, edges)[1] < 0.05).sum(axis=1).to_numpy()


def known(network, method, _repeats):
    for name in BULK:
        whole = nca_core.fit(study(name), network, method).contrasts
        for group, regulator in KNOWN[name].items():
            table = whole[whole["group"] == group]
            rising = table[table["score"] > 0].reset_index(drop=True)
            row = rising[rising["regulator"] == regulator]
            place = f"{row.index[0] + 1} | {row['fdr'].iloc[0]:.1g}" if len(row) else " | "
            print(f"| {name}, {group} | {regulator} | {place} | {(table['fdr'] < 0.05).sum()} |")


def shuffles(network, method, repeats):
    rng = np.random.default_rng(1)
    for name in BULK:
        calls, t_values = 0, []
        for _ in range(repeats):
            fit = nca_core.fit(prepared := shuffled(study(name), rng), network, method)
            calls += (fit.contrasts["fdr"] < 0.05).sum()
            t_values.append(moderated_t(prepared, fit))
        theirs = decoupler_calls(t_values, network)
        print(f"| {name} | {calls / len(theirs):.2f} | {theirs.mean():.2f} |", flush=True)


def splits(network, method, repeats):
    livers, rng = study("liver"), np.random.default_rng(1)
    members = livers.samples.groupby("condition")["sample"].agg(list)
    as_it_is = {"scale": "log2", "normalise": False, "check_samples": False}
    for tissue, other in (("liver", "tumour"), ("tumour", "liver")):
        for outside in ([], members[other]):
            cells = []
            for size in (2, 3, 6):
                calls, t_values = [], []
                for _ in range(repeats):
                    names = [*rng.permutation(members[tissue])[: 2 * size], *outside]
                    conditions = ["a"] * size + ["b"] * size + ["other"] * len(outside)
                    sheet = pd.DataFrame({"sample": names, "condition": conditions})
                    split = nca_core.prepare(
                        livers.levels[names],
                        samples=sheet,
                        contrasts={"null": ["a", "b"]},
                        **as_it_is,
                    )
                    fit = nca_core.fit(split, network, method)
                    calls.append((fit.contrasts["fdr"] < 0.05).any())
                    t_values.append(moderated_t(split, fit))
                theirs = decoupler_calls(t_values, network) > 0
                cells.append(f"{np.mean(calls):.0%} / {theirs.mean():.0%}")
            print(f"| {tissue} | {other if outside else 'no'} | {' | '.join(cells)} |", flush=True)


def cpu_time(action):
    """The lesser of two calls, in CPU seconds, which other work on the machine changes little."""
    times = []
    for _ in range(2):
        start = time.process_time()
        action()
        times.append(time.process_time() - start)
    return min(times)


def speed():
    """Simulated values of 60,000 genes x 1,000 samples in 201 groups, with CollecTRI."""
    network, rng = nca_core.load_prior("collectri"), np.random.default_rng(0)
    genes = list(network["target"].unique())
    genes += [f"other{number}" for number in range(60_000 - len(genes))]
    names = [f"s{number:04}" for number in range(1000)]
    values = pd.DataFrame(rng.normal(size=(len(genes), len(names))), genes, names)
    sheet = pd.DataFrame({"sample": names, "condition": [f"c{n % 201}" for n in range(1000)]})
    alone = cpu_time(lambda: nca_core.fit(values, network))
    report("The fit alone", alone)
    for label, table in (
        ("", sheet),
        (" in 10 batches", sheet.assign(batch=np.arange(1000) // 100)),
    ):
        design = pd.get_dummies(table.drop(columns="sample").astype(str)).to_numpy(float)

        def linear_model(design=design):
            coefficients = values.to_numpy() @ np.linalg.pinv(design).T
            return ((values.to_numpy() - coefficients @ design.T) ** 2).sum(axis=1)

        both = alone + cpu_time(linear_model)
        whole = cpu_time(lambda t=table: nca_core.fit(values, network, samples=t, control="c0"))
        report(f"Fit and 200 contrasts{label}", whole, None, "fit and NumPy's linear model", both)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    task, *rest = sys.argv[1:] or ["speed"]
    if task == "speed":
        speed()
    elif real_data():
        prior, method, repeats = rest + ["collectri", "anchored", "40"][len(rest) :]
        tasks = {"known": known, "shuffles": shuffles, "splits": splits}
        tasks[task](nca_core.load_prior(prior), method, int(repeats))
