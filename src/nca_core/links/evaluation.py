"""The paper's experiments on one link set: four protocols, and training on corrupted rows."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from nca_core.arrays import replicate_rng
from nca_core.links.methods import METHODS
from nca_core.links.metrics import measure
from nca_core.links.problem import Problem, link_matrix
from nca_core.links.protocols import Split, split, usable
from nca_core.links.tuning import inner_splits, tune

logger = logging.getLogger(__name__)

CUTOFFS = list(range(5, 101, 5))
IMC_FAMILY = ("imc", "rimc", "srimc")
KEYS = ["protocol", "corrupted", "method", "metric", "k"]
COLUMNS = [*KEYS, "repeat", "value", "test_links", "candidates", "settings"]


@dataclass(frozen=True)
class Experiment:
    """`options` fixes settings by method; with `tune`, validation chooses the others."""

    methods: list[str] | None
    protocols: list[str]
    tune: bool
    corrupted: list[float]
    options: Mapping[str, Mapping[str, Any]]
    seed: int


def evaluate(problem: Problem, experiment: Experiment, repeats: Iterable[int]) -> pd.DataFrame:
    """One row for each repeat, protocol, share of corrupted rows, method, metric and k.

    As in the paper, entities without any feature take no part. Every method gets the same splits.
    """
    problem = problem.take(problem.rows.described(), problem.columns.described())
    rows = [
        row
        for repeat in repeats
        for protocol in experiment.protocols
        for row in _one_split(problem, experiment, protocol, repeat)
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def _one_split(
    problem: Problem, experiment: Experiment, protocol: str, repeat: int
) -> Iterator[list]:
    seed = experiment.seed
    held = split(problem, protocol, seed, repeat)
    if not usable(held):
        logger.info("Repeat %d of %s has no link to find or none to learn from.", repeat, protocol)
        return
    inner = inner_splits(held.training, protocol, seed) if experiment.tune else []
    shares = experiment.corrupted if protocol == "known" else []
    spoilt = {share: corrupt(held, share, replicate_rng(seed, repeat)) for share in shares}
    n_candidates = held.hidden.shape[0 if protocol == "new_columns" else 1]
    for name in _methods(problem, experiment, protocol):
        options = tune(METHODS[name], inner, seed, experiment.options.get(name, {}))
        chosen = " ".join(f"{key}={options[key]:g}" for key in METHODS[name].grid if key in options)
        trainings = {0.0: held} | (spoilt if name in (*IMC_FAMILY, "auto") else {})
        for share, trained in trainings.items():
            if not usable(trained):
                continue
            ranker = METHODS[name].fit(trained.training, seed, options)
            for metric, values in measure(trained, ranker, CUTOFFS, seed).items():
                for k, value in zip(
                    [0] if metric == "aupr" else CUTOFFS, values.mean(0), strict=True
                ):
                    sizes = trained.hidden.nnz, n_candidates
                    yield [protocol, share, name, metric, k, repeat, value, *sizes, chosen]


def _methods(problem: Problem, experiment: Experiment, protocol: str) -> list[str]:
    lacking = [] if problem.rows.blocks and problem.columns.blocks else list(IMC_FAMILY)
    if "column_genes" not in experiment.options.get("tslincrna", {}):
        lacking.append("tslincrna")
    names = experiment.methods or [name for name in METHODS if name not in lacking]
    return [name for name in names if protocol == "known" or METHODS[name].inductive]


def corrupt(held: Split, share: float, rng: np.random.Generator) -> Split:
    """Replace a share of the training rows by outliers, and test on the other rows.

    The outliers all link to the same random fifth of the columns, as one faulty screen would.
    """
    links = held.training.links
    n_rows, n_columns = links.shape
    columns = rng.permutation(n_columns)[: max(1, n_columns // 5)]
    rows = rng.permutation(n_rows)[: round(share * n_rows)]
    sound = np.ones((n_rows, 1))
    sound[rows] = 0
    outliers = link_matrix(np.repeat(rows, len(columns)), np.tile(columns, len(rows)), links.shape)
    hidden = (held.hidden * sound).tocsr()
    hidden.eliminate_zeros()
    return Split(replace(held.training, links=(links * sound).tocsr() + outliers), hidden)


def summarise(results: pd.DataFrame) -> pd.DataFrame:
    """The mean over the repeats, its standard error and a 95% t interval."""
    summary = results.groupby(KEYS, sort=False).agg(
        mean=("value", "mean"),
        standard_error=("value", "sem"),
        repeats=("value", "size"),
        test_links=("test_links", "sum"),
        candidates=("candidates", "min"),
    )
    margin = summary["standard_error"] * stdtrit(summary["repeats"] - 1, 0.975)
    summary.insert(2, "low", (summary["mean"] - margin).clip(lower=0))
    summary.insert(3, "high", (summary["mean"] + margin).clip(upper=1))
    return summary.reset_index()
