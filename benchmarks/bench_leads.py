"""The leads: known answers, perturbed samples, shuffled genes, and what each rule adds.

python benchmarks/bench_leads.py studies|samples|shuffles [PRIOR] [REPEATS]

It needs NCA_TEST_DATA. `studies` and `samples` end with the ablation.
"""

import logging
import sys
from contextlib import ExitStack
from unittest.mock import patch

import numpy as np
import pandas as pd
from real_studies import KNOWN, shuffled, study
from timing import real_data

import nca_core
from nca_core.activity import contrasts, leads, single
from nca_core.activity.nulls import LEVEL
from nca_core.studies.perturbations import read_truth

MAMMALS = ("mouse_geo", "lincs_overexpression", "cytokines", "ipsc_knockouts", "pathways")
MICROBES = ("ecoli_precise", "yeast_tfko", "yeast_zev")
LEAST_TARGETS = 5


def ablations():
    """For each rule, the replacements that switch it off."""
    find = leads.find_leads

    def choosing(change):
        return [(module, "find_leads", change) for module in (contrasts, single)]

    return {
        "Every rule": [],
        "No allowance for shared targets": choosing(lambda e, c, s, q, *_: find(e, c, s, q, 1.0)),
        "No standing": choosing(lambda e, c, s, *rest: find(e, c, s * 0 + 1, *rest)),
        "Standing by all evidence": [
            (leads, "UNCURATED", 1),
            (leads, "curated_standing", lambda _: 0),
        ],
        "No preference for measured transcripts": [(leads, "UNMEASURED", 1)],
        "No rising bar": [(leads, "RISE", 0)],
        "No doubt of the weights": [(leads, "MISFIT", 0)],
        "Silent regulators may lead": choosing(lambda e, c, s, x, *r: find(e, c, s, x * 0 + 1, *r)),
    }


def under(replacements):
    stack = ExitStack()
    for replacement in replacements:
        stack.enter_context(patch.object(*replacement))
    return stack


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def comparisons(fit):
    """Each comparison's group, calls and leads."""
    table = fit.markers if fit.contrasts is None else fit.contrasts
    for name, own in table.groupby(leads.comparison_names(table), sort=False):
        group = own["group" if "group" in own else "cell_type"].iloc[0]
        yield name, group, own, leads.lead_table(own)


def place_of(regulator, found):
    """Its place among the leads, or 0."""
    own = found[(found["regulator"] == regulator) & (found["score"] > 0)]
    return own["lead_rank"].sum()


def studies(network, _repeats):
    for label, replacements in ablations().items():
        sizes, places, silent = [], [], 0
        for name, known in KNOWN.items():
            with under(replacements):
                fit = nca_core.fit(study(name), network)
            for title, group, table, found in comparisons(fit):
                sizes.append(len(found))
                silent += (table["lead"] & ~table["expressed"].fillna(True)).sum()
                if group in known:
                    places.append(place_of(known[group], found))
                if group in known and not replacements:
                    names = found["regulator"] + np.where(found["score"] < 0, " (down)", "")
                    calls, followers = table["fdr"] < LEVEL, table["explained_by"] != ""
                    row(name, title, known[group], calls.sum(), followers.sum(), ", ".join(names))
        first, early = (sum(0 < place <= most for place in places) for most in (1, 3))
        counts = f"{np.mean(sizes):.1f}", max(sizes), f"{first} of {len(places)}", early, silent
        row(label, len(sizes), *counts)


def collections(network):
    folder = real_data() / "tables"
    for name in MAMMALS + MICROBES:
        own = folder / ("mammalian_perturbations" if name in MAMMALS else "perturbations") / name
        values = pd.read_csv(own / "expression.tsv.gz", sep="\t", index_col=0)
        truth = read_truth(pd.read_csv(own / "perturbations.tsv", sep="\t"), values.columns)
        prior = network if name in MAMMALS else pd.read_csv(own / "network.tsv.gz", sep="\t")
        yield name, values, prior, truth


def held(names, scores, truth):
    """For each perturbation, whether its own sample lists it, and how often the wrong ones do."""
    listed = pd.crosstab(names["regulator"], names["sample"]).reindex_like(scores).fillna(0) > 0
    signed = (np.sign(scores) * listed).loc[truth["regulator"], truth["sample"]].to_numpy()
    hits = signed == truth[["sign"]].to_numpy()
    wrong = truth[["regulator"]].to_numpy() != truth["regulator"].to_numpy()
    count = names["sample"].value_counts().reindex(truth["sample"], fill_value=0).to_numpy()
    found = {"names": count, "own": hits.diagonal(), "wrong": (hits & wrong).sum(1) / wrong.sum(1)}
    return pd.DataFrame(found) * [1, 100, 100]


def samples(network, _repeats):
    """Perturbations of regulators with enough measured targets. Each is fitted without learning."""
    pooled = {}
    for name, values, prior, truth in collections(network):
        model = nca_core.fit(values.iloc[:, :1].fillna(0), prior, ratios=True).model
        sizes = pd.Series(model.network.pattern.n_targets, model.network.regulators)
        spelling = pd.Series(sizes.index, sizes.index.str.upper())[sizes.values >= LEAST_TARGETS]
        truth = truth.assign(regulator=truth["regulator"].str.upper().map(spelling)).dropna()
        result = model.apply(values[truth["sample"].unique()], ratios=True)
        scores, found = result.scores, result.leads
        top = (
            scores.abs().rank(ascending=False, method="first").rename_axis(columns="sample").stack()
        )
        tied = found.assign(regulator=found["indistinguishable"].str.split(";")).explode(
            "regulator"
        )
        lists = {
            "Top three": top[top <= 3].reset_index(),
            "Leads": found,
            "Findings": pd.concat([found, tied[tied["regulator"] != ""]], ignore_index=True),
        }
        for label, replacements in list(ablations().items())[1:-1] if name in MAMMALS else ():
            with under(replacements):
                vars(model).pop("standing", None)
                del result.leads
                lists[label] = result.leads
        measures = {label: held(names, scores, truth) for label, names in lists.items()}
        row(name, len(truth), *map(summary, list(measures.values())[:3]))
        for label, table in measures.items() if name in MAMMALS else ():
            pooled.setdefault(label, []).append(table)
    for label, tables in pooled.items():
        row(label, sum(map(len, tables)), summary(pd.concat(tables)))


def summary(table):
    return "{:.1f} names, {:.1f}%, {:.1f}%".format(*table.mean())


def shuffles(network, repeats):
    """The shares of samples and comparisons that have a call, and of those that have a lead."""
    rng = np.random.default_rng(1)
    ratios = nca_core.read_expression(real_data() / "tables/tgfb_time_course/log2_ratios.tsv.gz")
    for name, values, prior, _ in [("TGF-beta", ratios, network, None), *collections(network)]:
        model = nca_core.fit(values.iloc[:, :1].fillna(0), prior, ratios=True).model
        columns = values.to_numpy().T[np.arange(50 * repeats) % values.shape[1]]
        table = pd.DataFrame(rng.permuted(columns, axis=1).T, values.index).add_prefix("s")
        result = model.apply(table, ratios=True)
        called, small = (result.fdr < LEVEL).any().mean(), (result.p_values < 0.05).values.mean()
        listed = result.leads["sample"].nunique() / len(columns)
        row(f"Samples of {name}", len(columns), f"{called:.1%}", f"{listed:.1%}", f"{small:.1%}")
    for name in KNOWN:
        fits = (nca_core.fit(shuffled(study(name), rng), network) for _ in range(repeats))
        listed = [len(found) > 0 for fit in fits for *_, found in comparisons(fit)]
        row(f"Comparisons of {name}", len(listed), "", f"{np.mean(listed):.1%}", "")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    task, prior, repeats = sys.argv[1:] + ["studies", "collectri", "20"][len(sys.argv) - 1 :]
    if real_data():
        tasks = {"studies": studies, "samples": samples, "shuffles": shuffles}
        tasks[task](nca_core.load_prior(prior), int(repeats))
