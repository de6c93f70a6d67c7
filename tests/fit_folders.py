"""Simulated tables of a fit, saved as the workflow saves them, and the page that they give."""

import numpy as np
import pandas as pd
from scipy import stats

from nca_core.checks import Check, checks_table
from nca_core.io.output import write_table
from nca_core.plots.findings import findings_of
from nca_core.plots.tables import SavedTables
from nca_core.report.page import render_report
from nca_core.report.run import Run, ShownFit

TARGETS = 40


def simulated_tables(
    regulators=30, conditions=("treated",), times=(np.nan,), replicates=3, checks=(), seed=0
):
    """The tables of a fit, and those of its dataset.

    The first regulator leads up, and the second down. The third follows the first, and is not
    expressed; the fourth cannot be told from the first. The last is not determined, and has the
    largest numbers; the one before it passes, and has no known sign.
    """
    rng = np.random.default_rng(seed)
    names = [f"TF{n}" for n in range(regulators)] if isinstance(regulators, int) else regulators
    groups = [("control", np.nan if len(times) == 1 else 0.0, "control")]
    groups += [(c, t, c if np.isnan(t) else f"{c} {t}h") for c in conditions for t in times]
    samples = pd.DataFrame(
        [(f"{group} r{n}", c, t, group) for c, t, group in groups for n in range(replicates)],
        columns=["sample", "condition", "time", "group"],
    ).assign(reference="control")
    about = pd.DataFrame(
        {"n_targets": TARGETS, "oriented": True, "fitted": True, "determined": True, "note": ""},
        pd.Index([*names, "ABSENT"], name="regulator"),
    )
    about.loc[names[-1], "determined"] = about.loc[names[-2], "oriented"] = False
    about.loc["ABSENT"] = [0, False, False, False, "not fitted: no measured target"]
    genes = pd.Index([f"G{n}" for n in range(max(200, 3 * len(names)))], name="gene")
    edges = pd.DataFrame({"source": np.repeat(names, TARGETS)})
    edges["target"] = np.concatenate([rng.choice(genes, TARGETS, replace=False) for _ in names])
    references = [";".join(map(str, ids)) for ids in rng.integers(1e7, 4e7, (len(edges), 7))]
    compared = [group for _, _, group in groups[1:]]
    fit = {
        "regulators": about,
        "contrasts": pd.concat(
            [_comparison(rng, names, *each, replicates) for each in groups[1:]], ignore_index=True
        ),
        "replicate_activities": pd.DataFrame(
            rng.normal(size=(len(names), len(samples))), about.index[:-1], samples["sample"]
        ),
        "edges": edges.assign(strength=rng.normal(size=len(edges))),
        "prior": edges.assign(evidence="curated;binding", references=references),
        "target_changes": pd.DataFrame(
            rng.normal(size=(len(genes), len(compared))), genes, compared
        ),
        "overlaps": pd.DataFrame(
            {"regulator": names, "other": np.roll(names, -1), "shared": 12, "similarity": 0.4}
        ),
        "checks": checks_table([]),
        "summary": pd.DataFrame({"item": ["method"], "value": ["anchored"]}),
        "history": pd.DataFrame({"iteration": [1, 2], "objective": [2.0, 1.0]}),
    }
    steps = {"step": ["scale"], "rows": 9, "removed": 0, "detail": "counts (whole numbers)"}
    verdicts = checks_table([Check("scale", True, "Counts."), *checks])
    return fit, {"samples": samples, "checks": verdicts, "steps": pd.DataFrame(steps)}


def _comparison(rng, names, condition, time, group, replicates):
    score, place = rng.uniform(-1.5, 1.5, len(names)), np.arange(len(names))
    score[[0, 1, 2, 3, -2, -1]] = 9, -5, 8, 6, 7, np.nan
    difference = np.nan_to_num(score, nan=99) * rng.uniform(0.09, 0.11, len(names))
    tested = 1 if replicates > 1 else np.nan
    p_value = 2 * stats.norm.sf(abs(score)) * tested
    table = pd.DataFrame(
        {
            "contrast": f"{condition}_vs_control",
            "group": group,
            "versus": "control",
            "time": time,
            "regulator": names,
            "difference": difference,
            "lower": difference - rng.uniform(0.1, 0.3, len(names)) * tested,
            "upper": difference + rng.uniform(0.1, 0.3, len(names)) * tested,
            "p_value": p_value,
            "fdr": np.minimum(p_value * rng.uniform(1, 3, len(names)), 1),
            "score": score,
            "n_targets": TARGETS,
            "own_change": (own := rng.normal(size=len(names))),
            "own_fdr": 2 * stats.norm.sf(2 * abs(own)) * tested,
            "expressed": place != 2,
            "lead": place < 2,
            "lead_rank": np.where(place < 2, place + 1, np.nan),
            "explained_by": np.where(np.isin(place, (2, 3)), names[0], ""),
            "indistinguishable": place == 3,
            "replicated": replicates > 1,
        }
    )
    return table.sort_values("score", key=abs, ascending=False)


def on_disk(folder, tables):
    paths = {name: folder / f"{name}.tsv" for name in tables}
    for name, table in tables.items():
        write_table(table, paths[name])
    return SavedTables(paths)


def simulated_findings(folder, *design, **more):
    fit, study = simulated_tables(*design, **more)
    return findings_of(on_disk(folder / "fit", fit), on_disk(folder, study))[0]


def run_of(folder, *fits, source="collectri", inputs=(), **more):
    """Each of `fits` is a pair of tables, and then perhaps the names of a dataset and a prior."""
    studies, shown = {}, []
    for tables, study, *names in fits:
        dataset, prior = names or ("data", "prior")
        studies[dataset] = on_disk(folder / dataset, study)
        place = folder / dataset / prior / "method"
        shown.append(ShownFit(dataset, prior, "method", on_disk(place, tables)))
    files = {path: {"sha256": "0"} for path in inputs}
    record = {"settings": {}, "inputs": files, "versions": {"nca-core": "1.2"}}
    priors = {fit.prior: {"source": source} for fit in shown}
    return Run("run", record, studies, shown, priors, folder=folder, **more)


def saved(folder, *fits, **more):
    """The path of the page of `run_of`."""
    page, _ = render_report(run_of(folder, *fits, **more))
    (folder / "report.html").write_text(page, encoding="utf-8")
    return folder / "report.html"
