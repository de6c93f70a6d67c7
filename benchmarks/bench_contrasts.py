"""The test of contrasts: known answers, both nulls beside decoupler, and its speed.

python benchmarks/bench_contrasts.py speed
python benchmarks/bench_contrasts.py known|shuffles|splits PRIOR [METHOD] [REPEATS]

All but `speed` need NCA_TEST_DATA. They prepare its studies in results/contrasts, once.
"""

import logging
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from timing import real_data, report

import nca_core
from nca_core.activity.alignment import named
from nca_core.activity.contrasts import compare
from nca_core.activity.measured import as_measured
from nca_core.expression.comparisons import plan_comparisons
from nca_core.expression.differential import gene_tests
from nca_core.expression.sheet import parse_sheet
from nca_core.io.results import read_numbers, read_records, read_samples
from nca_core.network.prior import as_prior

RESULTS = Path("results/contrasts")
CONTRASTS = {"p53_mouse": {"interaction": [["wt_IR", "wt_mock"], ["null_IR", "null_mock"]]}}
KNOWN = [
    ("airway", "treated", "NR3C1"),
    ("p53_mouse", "wt_IR", "TP53"),
    ("p53_mouse", "wt_IR - wt_mock", "TP53"),
    ("hypoxia", "24h", "HIF1A"),
    ("tgfb", "2h", "SMAD3"),
]


def datasets(data):
    def table(values, sheet, **columns):
        return {"table": f"{data}/{values}", "samples": {"table": f"{data}/{sheet}", **columns}}

    p53, tgfb = "studies/p53_mouse", "tables/tgfb_time_course"
    tissues = {"tumour": "Liver Tumor", "liver": "Non-Tumor", "healthy": "Normal|healthy"}
    return {
        "airway": table(
            "mirror/airway_rawcounts.csv", "mirror/airway_metadata.csv", condition="dex"
        )
        | {"control": "control", "adjust": ["celltype"]},
        "p53_mouse": table(
            f"{p53}/BcellGSE71176_p53.csv",
            f"{p53}/samples.tsv",
            condition=["genotype", "treatment"],
        )
        | {"control": "wt_mock"},
        "hypoxia": {
            "table": f"{data}/studies/hypoxia/GSE41491.tsv.gz",
            "annotation": f"{data}/studies/hypoxia/probe_to_symbol.tsv.gz",
            "samples": {"time": "auto", "columns": {"cell line": r"cell line (\w+)"}},
            "control": "time 0",
        },
        "tgfb": table(f"{tgfb}/expression_log10.tsv.gz", f"{tgfb}/samples.tsv")
        | {"scale": "log10", "control": "time 0"},
        "liver": {
            "geo": "GSE14520",
            "platform": "GPL571",
            "annotation": "GPL96",
            "samples": {"condition": tissues, "fields": ["tissue"]},
            "control": "liver",
        },
    }


def prepare(data, prior):
    config = {"name": RESULTS.name, "mirror": f"{data}/mirror", "datasets": datasets(data)}
    config["priors"] = {
        name: {"source": name} for name in ("collectri", "integrated", "tfacts_signed")
    }
    targets = [RESULTS / name / "replicates.tsv" for name in config["datasets"]]
    targets.append(RESULTS / "priors" / f"{prior}.tsv")
    if not all(path.exists() for path in targets):
        RESULTS.mkdir(parents=True, exist_ok=True)
        (path := RESULTS / "config.yaml").write_text(yaml.safe_dump(config))
        command = [
            sys.executable,
            "-m",
            "snakemake",
            *targets,
            "--cores",
            "1",
            "--configfile",
            path,
        ]
        snakefile = Path(__file__).parents[1] / "Snakefile"
        subprocess.run([*command, "--snakefile", snakefile, "--quiet", "all"], check=True)
    return read_records(targets[-1])


def study(name, prior):
    sheet = read_samples(RESULTS / name / "samples.tsv")
    return named(as_measured(read_numbers(RESULTS / name / "replicates.tsv")), prior), sheet


def ours(measured, prior, plan, method):
    return compare(measured, prior, plan, method, {}, None).contrasts


def moderated_t(measured, plan):
    values = measured.values[:, measured.samples.get_indexer(plan.samples)]
    differences, errors, _ = gene_tests(values, plan.contrasts, moderated=True)
    return pd.DataFrame(differences / errors, measured.genes)


def decoupler_calls(t_values, network):
    """The number of calls for each column of limma's t-values, by ULM with the prior's signs."""
    import decoupler

    table = pd.concat(t_values, axis=1, ignore_index=True).T.rename(index=str).fillna(0)
    edges = network[["source", "target", "weight"]].fillna({"weight": 1})
    return (decoupler.mt.ulm(table, edges)[1] < 0.05).sum(axis=1).to_numpy()


def known(network, method, _repeats):
    prior = as_prior(network)
    for name, group, regulator in KNOWN:
        measured, sheet = study(name, prior)
        table = ours(measured, prior, plan_comparisons(sheet, CONTRASTS.get(name)), method)
        table = table[table["group"] == group]
        rising = table[table["score"] > 0].reset_index(drop=True)
        row = rising[rising["regulator"] == regulator]
        place = f"{row.index[0] + 1} | {row['fdr'].iloc[0]:.1g}" if len(row) else " | "
        first = ", ".join(rising["regulator"][:6])
        print(
            f"| {name}, {group} | {regulator} | {place} | {(table['fdr'] < 0.05).sum()} | {first} |"
        )


def shuffles(network, method, repeats):
    prior, rng = as_prior(network), np.random.default_rng(1)
    for name in dict.fromkeys(name for name, _, _ in KNOWN):
        measured, sheet = study(name, prior)
        plan, calls, t_values = plan_comparisons(sheet, CONTRASTS.get(name)), 0, []
        for _ in range(repeats):
            shuffled = replace(measured, values=rng.permutation(measured.values))
            calls += (ours(shuffled, prior, plan, method)["fdr"] < 0.05).sum()
            t_values.append(moderated_t(shuffled, plan))
        theirs = decoupler_calls(t_values, network)
        print(f"| {name} | {calls / len(theirs):.2f} | {theirs.mean():.2f} |", flush=True)


def splits(network, method, repeats):
    prior, rng = as_prior(network), np.random.default_rng(1)
    measured, sheet = study("liver", prior)
    members = sheet.groupby("condition")["sample"].agg(list)
    for tissue, other in (("liver", "tumour"), ("tumour", "liver")):
        for outside in ([], members[other]):
            cells = []
            for size in (2, 3, 6):
                calls, t_values = [], []
                for _ in range(repeats):
                    names = [*rng.permutation(members[tissue])[: 2 * size], *outside]
                    conditions = ["a"] * size + ["b"] * size + ["other"] * len(outside)
                    split = parse_sheet(pd.DataFrame({"sample": names, "condition": conditions}))
                    plan = plan_comparisons(split, {"null": ["a", "b"]})
                    calls.append((ours(measured, prior, plan, method)["fdr"] < 0.05).any())
                    t_values.append(moderated_t(measured, plan))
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
    elif data := real_data():
        prior, method, repeats = rest + ["collectri", "anchored", "40"][len(rest) :]
        tasks = {"known": known, "shuffles": shuffles, "splits": splits}
        tasks[task](prepare(data.resolve(), prior), method, int(repeats))
