"""How highly each method ranks the regulator that a sample is known to perturb."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from nca_core.activity.alignment import align, dense_rows
from nca_core.activity.fit import fit
from nca_core.activity.measured import as_measured
from nca_core.arrays import Floats, replicate_rng
from nca_core.errors import InputError, examples
from nca_core.names import match_key
from nca_core.network.prior import as_prior

logger = logging.getLogger(__name__)

REGULATOR_COLUMNS = ("regulator", "tf", "source")
TRUTH_COLUMNS = ("sample", *REGULATOR_COLUMNS, "sign")
SIGNS = {"-": -1, "loss": -1, "+": 1, "gain": 1}
RESAMPLES = 10_000
MEAN_OF_SETS = "mean of the sets"
ALL_SAMPLES = "all perturbations"
MEASURES = ["percentile", "top", "wrong_percentile", "wrong_top"]
TOP = 98.7
"""The percentile of about the tenth best among CollecTRI's regulators."""


@dataclass(frozen=True)
class Benchmark:
    """What every method gets, and what it is judged on."""

    expression: pd.DataFrame
    network: pd.DataFrame
    """The edges to measured genes, without any from a regulator to its own transcript."""
    ranked: pd.Index
    truth: pd.DataFrame
    """sample, regulator and sign of each perturbation that is scored."""
    least_targets: int


def make_benchmark(
    expression: pd.DataFrame, network: pd.DataFrame, perturbations: pd.DataFrame, least_targets: int
) -> Benchmark:
    """Rank the regulators with enough measured targets, and score those with enough signed ones.

    If the network has no sign at all, every edge counts as signed, and as an activation.
    """
    aligned = align(as_measured(expression), as_prior(network), all_genes=True)
    prior, pattern = aligned.modelled, aligned.modelled.pattern
    signed = pattern.regulator_sums(np.abs(pattern.sign))
    enough = (signed if signed.any() else pattern.n_targets) >= least_targets
    ranked = prior.regulators[pattern.n_targets >= least_targets]

    truth = read_truth(perturbations, aligned.samples)
    found = match_key(prior.regulators).get_indexer(match_key(truth["regulator"]))
    kept = (found >= 0) & enough[found]
    if not kept.any() or len(ranked) < 2:
        raise InputError(
            f"Scoring needs two regulators with {least_targets} or more measured targets, and a "
            f"perturbed one with as many signed. Perturbed: {examples(truth['regulator'])}. "
            f"With enough targets: {examples(ranked) or 'none'}."
        )
    logger.info("Scoring %d of %d perturbations.", kept.sum(), len(truth))
    truth = truth[kept].assign(regulator=prior.regulators[found[kept]])
    values = dense_rows(aligned.values, np.arange(pattern.n_genes))
    table = pd.DataFrame(values, prior.targets, aligned.samples).dropna(how="all")
    return Benchmark(table, prior.edges(), ranked, truth, least_targets)


def read_truth(table: pd.DataFrame, samples: pd.Index) -> pd.DataFrame:
    regulator = next((name for name in REGULATOR_COLUMNS if name in table), None)
    if regulator is None or not {"sample", "sign"} <= set(table):
        raise InputError(
            "The perturbations need the columns sample, regulator (or tf) and sign; they have "
            f"{examples(table.columns)}."
        )
    words = table["sign"].astype(str).str.strip().str.casefold().str.replace("\u2212", "-")
    numbers = pd.to_numeric(words.str.replace(",", "."), errors="coerce")
    signs = numbers.where(numbers.abs() == 1, words.map(SIGNS))
    if signs.isna().any():
        odd = examples(map(repr, table["sign"][signs.isna()].unique()))
        raise InputError(f"A perturbation's sign is -1 (loss) or 1 (gain), not {odd}.")
    columns = match_key(samples).get_indexer_for(match_key(table["sample"]))
    if len(columns) != len(table) or (columns < 0).any():
        columns = samples.get_indexer(table["sample"])
    if (columns < 0).any():
        absent = examples(table["sample"][columns < 0])
        raise InputError(f"These perturbed samples are not in the expression: {absent}.")
    truth = {"sample": samples[columns], "regulator": table[regulator].to_numpy()}
    return pd.DataFrame(truth | {"sign": signs.to_numpy(int)}).drop_duplicates()


def all_percentiles(directed: Floats) -> Floats:
    """The share of the other regulators that each one beats in each column. A tie is half a win."""
    return 100 * (pd.DataFrame(directed).rank().to_numpy() - 1) / (len(directed) - 1)


def percentiles(benchmark: Benchmark, scores: pd.DataFrame) -> pd.DataFrame:
    """Each perturbed regulator's percentile in its own sample, and in the wrong ones.

    Scores count in the perturbation's direction, and no score counts as 0. The wrong samples are
    those that perturb another regulator: what a method gains there is favour, not detection.
    """
    truth = benchmark.truth
    table = scores.reindex(index=benchmark.ranked, columns=truth["sample"]).fillna(0.0)
    own = benchmark.ranked.get_indexer(truth["regulator"])
    every = all_percentiles(table.to_numpy())[own]
    every = np.where(truth["sign"].to_numpy()[:, None] > 0, every, 100 - every)
    wrong = pd.DataFrame(every).where(own[:, None] != own)
    measures = {
        "percentile": np.diag(every),
        "top": 100.0 * (np.diag(every) >= TOP),
        "wrong_percentile": wrong.mean(axis=1),
        "wrong_top": 100 * (wrong >= TOP).sum(axis=1) / wrong.count(axis=1),
    }
    return pd.DataFrame(measures)


def score_methods(
    benchmark: Benchmark,
    methods: Mapping[str, Mapping[str, Any]],
    peers: Sequence[str],
    samples_per_fit: Sequence[int] = (),
    other_priors: Mapping[str, pd.DataFrame] | None = None,
) -> pd.DataFrame:
    """A row for each method and perturbation. A method that refuses the data has only a note.

    `methods` maps a label to the arguments of `fit`, and `peers` names methods of decoupler. Ours
    also run on `other_priors`, and on each number of `samples_per_fit` or else on all samples.
    """
    expression, scorers = benchmark.expression, {}
    for label, options in methods.items():
        for prior, network in ({"": benchmark.network} | dict(other_priors or {})).items():
            for size in samples_per_fit or [0]:
                name = ", ".join(filter(None, [label, prior, f"{size} a fit" if size else ""]))
                scorers[name] = partial(_fit_scores, benchmark, network, options, size)
    for peer in peers:
        scorers[peer_label(peer)] = partial(
            decoupler_scores, peer, expression, benchmark.network, benchmark.least_targets
        )
    tables, truth = [], benchmark.truth.reset_index(drop=True)
    for label, scorer in scorers.items():
        try:
            result = percentiles(benchmark, scorer()).assign(note="")
        except InputError as error:
            logger.warning("%s refused the data: %s", label, error)
            result = pd.DataFrame(np.nan, truth.index, MEASURES)
            result["note"] = " ".join(str(error).split())
        tables.append(truth.assign(method=label).join(result))
    return pd.concat(tables, ignore_index=True)


def peer_label(peer: str) -> str:
    return f"decoupler {peer.upper()}"


def decoupler_scores(
    method: str, expression: pd.DataFrame, network: pd.DataFrame, least_targets: int
) -> pd.DataFrame:
    """Regulators x samples. decoupler takes no gaps: they become 0, and unknown signs +1."""
    import decoupler

    data = expression.fillna(0.0).T
    edges = network[["source", "target", "weight"]].fillna({"weight": 1.0})
    try:
        scores, _ = getattr(decoupler.mt, method)(data, edges, tmin=least_targets)
    except (AssertionError, np.linalg.LinAlgError) as error:
        raise InputError(" ".join(str(error).split())) from None
    return scores.T


def _fit_scores(
    benchmark: Benchmark, network: pd.DataFrame, arguments: Mapping[str, Any], size: int
) -> pd.DataFrame:
    """Neighbouring columns are fitted together, unless none of them is scored."""
    expression = benchmark.expression
    size = size or expression.shape[1]
    network = network.astype({"source": "category", "target": "category"})
    groups = (expression.iloc[:, at : at + size] for at in range(0, expression.shape[1], size))
    scored = (group for group in groups if group.columns.isin(benchmark.truth["sample"]).any())
    fits = (fit(group, network, ratios=True, **arguments) for group in scored)
    return pd.concat([result.scores for result in fits], axis=1)


def summarise(tables: Mapping[str, pd.DataFrame], seed: int) -> pd.DataFrame:
    """Each method's mean percentile on each set, and its difference from a reference.

    The reference is decoupler's ULM or, without it, the first method. The 95% intervals resample
    regulators, each with all of its samples, and the same ones for every method.
    """
    draws = {name: _resample(table, seed) for name, table in tables.items()}
    means = {name: _means(table) for name, table in tables.items()}
    pooled = pd.concat(tables.values())
    if len(tables) > 1:
        everywhere = set.intersection(*(set(table["method"]) for table in tables.values()))
        pooled = pooled[pooled["method"].isin(everywhere)]
        draws |= {MEAN_OF_SETS: sum(draws.values()) / len(draws)}
        means |= {MEAN_OF_SETS: sum(means.values()) / len(means), ALL_SAMPLES: _means(pooled)}
        draws[ALL_SAMPLES] = _resample(pooled, seed)
    rows = []
    for name, drawn in draws.items():
        scored = tables.get(name, pooled)
        methods = scored["method"].unique()
        reference = peer_label("ulm") if peer_label("ulm") in methods else methods[0]
        for method in methods:
            own = scored[scored["method"] == method]
            rows.append(
                {"set": name, "method": method, "perturbations": len(own)}
                | _interval("percentile", drawn[method])
                | {"reference": reference}
                | _interval("difference", drawn[method] - drawn[reference])
                | means[name].loc[method].to_dict()
                | {"note": max(own["note"].fillna(""))}
            )
    return pd.DataFrame(rows)


def _means(table: pd.DataFrame) -> pd.DataFrame:
    return table.groupby("method")[MEASURES[1:]].mean()


def _resample(table: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Each method's mean percentile: as observed in the first row, then in each resample."""
    groups = table.groupby(["regulator", "method"])["percentile"]
    methods = table["method"].unique()
    sums, sizes = groups.sum(min_count=1).unstack()[methods], groups.count().unstack()[methods]
    count = len(sums)
    rng = replicate_rng(seed, count, len(table) // len(methods))
    weights = rng.multinomial(count, np.full(count, 1 / count), RESAMPLES + 1)
    weights[0] = 1
    return pd.DataFrame(weights @ sums.to_numpy() / (weights @ sizes.to_numpy()), columns=methods)


def _interval(name: str, means: pd.Series) -> dict[str, float]:
    low, high = np.quantile(means.to_numpy()[1:], [0.025, 0.975])
    return {name: means.iloc[0], f"{name}_low": low, f"{name}_high": high}
