"""Simulated tables of a fit, laid out as the workflow writes them."""

import json

import numpy as np
import pandas as pd
from scipy import stats

from nca_core.checks import Check, checks_table
from nca_core.config.settings import load_config
from nca_core.io.output import write_table
from nca_core.report.outputs import FitFiles


def simulated_fit(
    folder, regulators=30, conditions=("treated",), times=(np.nan,), replicates=3, checks=()
):
    """The first regulator is up and the second down. The last is not determined, and has the
    largest numbers; the one before it has no known sign."""
    rng = np.random.default_rng(0)
    names = [f"TF{n}" for n in range(regulators)] if isinstance(regulators, int) else regulators
    groups = [("control", np.nan if len(times) == 1 else 0.0, "control")]
    groups += [(c, t, c if np.isnan(t) else f"{c} {t}h") for c in conditions for t in times]
    samples = pd.DataFrame(
        [(f"{group} r{n}", c, t, group) for c, t, group in groups for n in range(replicates)],
        columns=["sample", "condition", "time", "group"],
    )
    samples["reference"] = "control"
    about = pd.DataFrame(
        {"n_targets": 50, "oriented": True, "fitted": True, "determined": True, "note": ""},
        pd.Index([*names, "ABSENT"], name="regulator"),
    )
    about.loc[names[-1], "determined"] = about.loc[names[-2], "oriented"] = False
    about.loc["ABSENT"] = [0, False, False, False, "not fitted: no measured target"]
    drivers = pd.DataFrame({"regulator": np.repeat(names, 20), "sample": groups[1][2]})
    drivers["target"] = [f"G{n}" for n in rng.permutation(len(drivers))]
    drivers[["strength", "expression", "contribution"]] = rng.normal(size=(len(drivers), 3))
    drivers["evidence"] = "curated;binding"
    drivers["references"] = [";".join(map(str, rng.integers(1e7, 4e7, 7))) for _ in drivers.index]
    tables = {
        "regulators": about,
        "contrasts": pd.concat(_comparison(rng, names, *each, replicates) for each in groups[1:]),
        "replicate_activities": pd.DataFrame(
            rng.normal(size=(len(names), len(samples))), about.index[:-1], samples["sample"]
        ),
        "drivers": drivers,
        "overlaps": pd.DataFrame(
            {"regulator": names, "other": np.roll(names, -1), "shared": 12, "similarity": 0.4}
        ),
        "checks": checks_table([]),
        "history": pd.DataFrame({"iteration": [1, 2], "objective": [2.0, 1.0]}),
    }
    place = folder / "data/prior/method"
    files = {name: str(place / f"{name}.tsv") for name in tables}
    for name, table in tables.items():
        write_table(table, files[name])
    write_table(samples, folder / "data/samples.tsv")
    write_table(
        checks_table([Check("scale", True, "Counts."), *checks]), folder / "data/checks.tsv"
    )
    write_table(
        pd.DataFrame({"step": ["scale"], "rows": 9, "detail": "counts"}), folder / "data/steps.tsv"
    )
    files["samples"] = str(folder / "data/samples.tsv")
    return FitFiles("data", "data, prior prior, method", str(place), files, [])


def _comparison(rng, names, condition, time, group, replicates):
    score = rng.uniform(-1.5, 1.5, len(names))
    score[[0, 1, 2, -2, -1]] = 9, -8, 6, 7, np.nan
    difference = np.nan_to_num(score, nan=99) * rng.uniform(0.09, 0.11, len(names))
    p_value = 2 * stats.norm.sf(abs(score)) if replicates > 1 else np.nan
    table = pd.DataFrame(
        {
            "contrast": f"{condition}_vs_control",
            "group": group,
            "versus": "control",
            "time": time,
            "regulator": names,
            "difference": difference,
            "lower": difference - rng.uniform(0.1, 0.3, len(names)),
            "upper": difference + rng.uniform(0.1, 0.3, len(names)),
            "p_value": p_value,
            "fdr": np.minimum(p_value * rng.uniform(1, 3, len(names)), 1),
            "score": score,
            "n_targets": 50,
            "own_change": rng.normal(size=len(names)),
            "expressed": np.arange(len(names)) != 1,
            "explained_by": np.where(np.arange(len(names)) == 2, names[0], ""),
            "replicated": replicates > 1,
        }
    )
    return table.sort_values("score", key=abs, ascending=False)


def run_record(inputs=(), datasets=("data",), prior="collectri"):
    """The provenance of a run of the default method."""
    settings = load_config({"priors": {"prior": {"source": prior}}}).model_dump(mode="json")
    settings["datasets"] = {name: {} for name in datasets}
    files = {path: {"sha256": "0"} for path in inputs}
    return json.dumps({"settings": settings, "inputs": files, "versions": {"nca-core": "1.2"}})
