"""Traits and survival: known answers, false calls, agreement with coxph, and speed.

python benchmarks/bench_traits.py speed|gaps
python benchmarks/bench_traits.py known|permuted|shuffles|coxph [REPEATS]

The second line needs NCA_TEST_DATA, and `coxph` needs R with its package survival.
"""

import io
import logging
import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from timing import cpu_seconds, real_data, report

import nca_core
from nca_core.activity.nulls import against_replicates
from nca_core.expression.comparisons import plan_comparisons
from nca_core.io.tables import read_table

AGE, DAYS, DIED = "age_at_diagnosis", "overall_survival_days", "overall_survival_event"
GRADES = ["G1", "G2", "G3"]
CONTRASTS = {
    "grade": {"trait": "nhg", "order": GRADES},
    "age": {"trait": AGE},
    "survival": {"survival": [DAYS, DIED]},
}
COXPH = """library(survival)
d <- read.delim(commandArgs(TRUE)[1])
for (x in d[-(1:2)]) {
  fit <- coxph(Surv(d[[1]], d[[2]]) ~ x)
  writeLines(format(sign(coef(fit)) * sqrt(fit$score)))
}
"""


def cohort(data):
    folder = data / "studies/breast_cohort"
    sheet = read_table(folder / "samplesBC.rda")
    study = nca_core.prepare(folder / "exprBC.rda", samples=sheet, contrasts=CONTRASTS)
    return study, sheet.set_index("title").loc[study.levels.columns]


def calls(table):
    return (table["fdr"] < 0.05).groupby(table["contrast"], sort=False).sum()


def known(study, _sheet, network, _repeats):
    table = nca_core.fit(study, network).contrasts
    for name, rows in table.groupby("contrast", sort=False):
        place = rows["regulator"].tolist().index("E2F1")
        leads = ", ".join(rows[rows["lead"]].sort_values("lead_rank")["regulator"])
        e2f1 = f"{place + 1} | {rows['p_value'].iloc[place]:.1g}"
        print(f"| {name} | {calls(rows).iloc[0]} | {leads} | {e2f1} |")


def shuffles(study, _sheet, network, repeats):
    rng, levels, found = np.random.default_rng(1), study.levels, []
    for _ in range(repeats):
        shuffled = replace(study, levels=levels.set_axis(rng.permutation(levels.index)))
        found.append(calls(nca_core.fit(shuffled, network).contrasts))
    print(pd.DataFrame(found).mean().to_string())


def null_studies(levels, sheet, size, rng):
    """By name: real levels, fixed columns, and a maker of columns that say nothing about them."""
    chosen = rng.permutation(levels.columns)[:size]
    levels, centre = levels[chosen], levels.mean(axis=1)

    def drawn(*columns):
        return lambda: [*sheet[list(columns)].to_numpy()[rng.permutation(len(sheet))[:size]].T]

    def skewed():
        return [rng.lognormal(0, 2, size)]

    yield "Age", levels, {}, drawn(AGE)
    yield "Grade", levels, {}, lambda: [pd.Series(drawn("nhg")()[0]).str[1:].to_numpy()]
    yield "A skewed trait", levels, {}, skewed
    outlying = levels.copy()
    outlying[chosen[0]] = centre + 4 * (levels[chosen[0]] - centre)
    yield "An outlying sample", outlying, {}, drawn(AGE)
    yield "An outlying sample and a skewed trait", outlying, {}, skewed
    batch = (levels.loc["ESR1"] > levels.loc["ESR1"].median()).to_numpy()
    yield (
        "A confounding batch",
        levels,
        {"batch": batch},
        lambda: [batch + rng.normal(0, 0.5, size)],
    )
    donor = np.arange(size) // 2
    twice = levels.to_numpy()[:, donor] + rng.normal(0, 0.2, levels.shape)
    twice = pd.DataFrame(twice, levels.index, chosen)
    yield "Two samples of each donor", twice, {"donor": donor}, lambda: [drawn(AGE)()[0][donor]]
    if size >= 100:
        yield "Survival", levels, {}, drawn(DAYS, DIED)


def permuted(study, sheet, network, repeats):
    """The fit is blind to the traits, so one fit with many contrasts stands for as many runs."""
    rng, shares = np.random.default_rng(1), {}
    for size in (400, 100, 30, 10):
        for name, levels, columns, draw in null_studies(study.levels, sheet, size, rng):
            contrasts = {}
            for run in range(repeats):
                own = {f"x{run}_{at}": column for at, column in enumerate(draw())}
                columns, names = columns | own, list(own)
                contrasts[f"r{run}"] = {"survival": names} if names[1:] else {"trait": names[0]}
            table = pd.DataFrame({"sample": levels.columns, **columns})
            keys = {"scale": "log2", "normalise": False, "check_samples": False}
            fit = nca_core.fit(levels, network, samples=table, contrasts=contrasts, **keys)
            shares.setdefault(name, []).append(f"{(calls(fit.contrasts) > 0).mean():.1%}")
    for name, cells in shares.items():
        print(f"| {name} | {' | '.join(cells)} |")


def coxph(study, sheet, network, _repeats):
    fit = nca_core.fit(study, network)
    plan = plan_comparisons(study.samples, {"survival": CONTRASTS["survival"]})
    activities = fit.replicate_activities[plan.samples]
    sizes = fit.contrasts.groupby("regulator")["n_targets"].first()[activities.index].to_numpy()
    ours = against_replicates(activities.to_numpy(), plan.contrasts, sizes).z[:, 0]
    with tempfile.NamedTemporaryFile("w") as file:
        table = pd.concat([sheet[[DAYS, DIED]], activities.T], axis=1)
        table.to_csv(file.name, sep="\t", index=False)
        command = ["Rscript", "-e", COXPH, file.name]
        theirs = np.loadtxt(io.BytesIO(subprocess.check_output(command)))
    gaps = np.quantile(np.abs(ours - theirs), [0.5, 0.95, 1]).round(2)
    print(f"{len(ours)} regulators: r = {np.corrcoef(ours, theirs)[0, 1]:.3f}; gaps in z: {gaps}")


def simulated(network, genes, samples, rng):
    names = list(network["target"].unique())[:genes]
    names += [f"other{number}" for number in range(genes - len(names))]
    values = rng.normal(size=(genes, samples))
    return pd.DataFrame(values, names, [f"s{number:04}" for number in range(samples)])


def speed():
    """Simulated ratios of 20,000 genes x 2,000 samples. Each trait lacks 5% of its values."""
    network, rng = nca_core.load_prior("collectri"), np.random.default_rng(0)
    values = simulated(network, 20_000, 2000, rng)
    traits = pd.DataFrame(rng.normal(size=(2000, 20))).add_prefix("trait")
    contrasts = {name: {"trait": name} for name in traits}
    sheet = traits.mask(rng.random(traits.shape) < 0.05).assign(sample=values.columns)
    for label, batch in (("", np.zeros(2000)), (" in 10 batches", np.arange(2000) // 200)):
        design = np.hstack([traits, pd.get_dummies(batch)]).astype(float)

        def linear_model(design=design):
            coefficients = values.to_numpy() @ np.linalg.pinv(design).T
            return ((values.to_numpy() - coefficients @ design.T) ** 2).sum(axis=1)

        def whole(table=sheet.assign(batch=batch)):  # noqa: B008
            return nca_core.fit(values, network, samples=table, contrasts=contrasts, ratios=True)

        study = nca_core.prepare(
            values, samples=sheet.assign(batch=batch), contrasts=contrasts, ratios=True
        )
        fits = partial(nca_core.fit, values, network), partial(nca_core.fit, study, network), whole
        linear, alone, *ours = cpu_seconds(linear_model, *fits, rounds=3)
        for job, seconds in zip(("a prepared study", "the table and its sheet"), ours, strict=True):
            title = f"20 traits{label}, from {job}"
            report(title, seconds, None, "fit and linear model", alone + linear)


def gaps():
    """Simulated pairs, with a fifth of the values of 5,000 genes missing."""
    network, rng = nca_core.load_prior("collectri"), np.random.default_rng(0)
    for size in (250, 500, 1000, 2000):
        values = simulated(network, 5000, size, rng)
        values = values.mask(rng.random(values.shape) < 0.2)
        sheet = pd.DataFrame({"sample": values.columns, "donor": np.arange(size) // 2})
        sheet["condition"] = ["control", "treated"] * (size // 2)
        keys = {"samples": sheet, "ratios": True, "contrasts": [["treated", "control"]]}
        action = partial(nca_core.fit, values, network, **keys)
        report(f"{size} samples", *cpu_seconds(action, rounds=1))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    task, *rest = sys.argv[1:] or ["speed"]
    if task in ("speed", "gaps"):
        {"speed": speed, "gaps": gaps}[task]()
    elif data := real_data():
        tasks = {"known": known, "permuted": permuted, "shuffles": shuffles, "coxph": coxph}
        tasks[task](*cohort(data), nca_core.load_prior("collectri"), int(rest[0]) if rest else 200)
