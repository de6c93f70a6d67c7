"""The paper's experiments on one link set, and the test on later reports."""

import logging
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from multiprocessing import get_context
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit
from threadpoolctl import threadpool_limits

from nca_core.arrays import Floats, replicate_rng
from nca_core.links.back_test import BackTest, Forecast
from nca_core.links.graph import Graph, Side, link_matrix
from nca_core.links.methods import METHODS, fit_method
from nca_core.links.protocols import (
    FOLDS,
    Split,
    later_cuts,
    later_split,
    measure,
    split,
    usable,
    with_and_without_screens,
)
from nca_core.links.reports import years

logger = logging.getLogger(__name__)

CUTOFFS = list(range(5, 101, 5))
INNER_FOLDS = 5
ENOUGH_LINKS = 300
IMC_FAMILY = ("imc", "rimc", "srimc")
KEYS = ["protocol", "corrupted", "method", "metric", "k"]
COLUMNS = [*KEYS, "repeat", "value", "test_links", "candidates", "settings"]
LATER_COLUMNS = [
    *("cut", "method", "trained_on", "recall_at_10", "standard_error", "recall_at_10_two_links"),
    *("confirmed", "expected", "test_links", "growth", "settings"),
]


@dataclass(frozen=True)
class Experiment:
    """`options` fixes settings by method; with `tune`, validation chooses the others.

    `later` cuts the reports at the times in `cuts`, and sees only the `earlier_features`.
    """

    methods: list[str] | None
    protocols: list[str]
    tune: bool
    corrupted: list[float]
    options: Mapping[str, Mapping[str, Any]]
    seed: int
    cuts: Sequence[float | str] | None = None
    earlier_features: Sequence[str] = ()


def run_experiment(
    graph: Graph, experiment: Experiment, repeats: int, processes: int = 1
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The lines of all repeats and cuts, and the table of the cuts, whatever the processes."""
    with threadpool_limits(1), _workers(processes) as pool:
        later = pool.submit(evaluate_later, graph, experiment)
        shares = [each.tolist() for each in np.array_split(range(repeats), processes)]
        parts = [*pool.map(partial(evaluate, graph, experiment), shares), later.result()[0]]
    return pd.concat(
        [part for part in parts if len(part)] or parts, ignore_index=True
    ), later.result()[1]


def _workers(count: int) -> Executor:
    """Only Linux's system libraries survive a fork, and a fresh process would rerun the caller."""
    if count > 1 and sys.platform == "linux":
        return ProcessPoolExecutor(count, get_context("fork"))
    return ThreadPoolExecutor(count, initializer=threadpool_limits, initargs=(1,))


def evaluate(graph: Graph, experiment: Experiment, repeats: Iterable[int]) -> pd.DataFrame:
    """One row for each repeat, random protocol, share of corrupted rows, method, metric and k.

    As in the paper, entities without any feature take no part. Every method gets the same splits.
    A hidden link counts even if another implies it, as it does there.
    """
    graph = replace(graph, broader=None).take(graph.rows.described(), graph.columns.described())
    rows = [
        row
        for repeat in repeats
        for protocol in experiment.protocols
        if protocol in FOLDS
        for row in _one_split(graph, experiment, protocol, repeat)
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def _one_split(graph: Graph, experiment: Experiment, protocol: str, repeat: int) -> Iterator[list]:
    seed = experiment.seed
    held = split(graph, protocol, seed, repeat)
    if not usable(held):
        logger.info("Repeat %d of %s has no link to find or none to learn from.", repeat, protocol)
        return
    inner = inner_splits(held.training, protocol, seed) if experiment.tune else []
    shares = experiment.corrupted if protocol == "known" else []
    spoilt = {share: corrupt(held, share, replicate_rng(seed, repeat)) for share in shares}
    for name in _methods(graph, experiment):
        if protocol != "known" and not METHODS[name].inductive:
            continue
        options = tune(name, inner, seed, experiment.options.get(name, {}))
        trainings = {0.0: held} | (spoilt if name in (*IMC_FAMILY, "auto") else {})
        for share, trained in trainings.items():
            if usable(trained):
                ranker = fit_method(name, trained.training, seed, options)
                found = measure(trained, ranker, CUTOFFS, seed)
                for line in _lines(trained, found, repeat):
                    yield [protocol, share, name, *line, _chosen(name, options)]


def _lines(held: Split, found: dict[str, Floats], repeat: int) -> Iterator[list]:
    """Each metric over all entities that rank, and over those with two or more known links."""
    sizes = held.hidden.nnz, held.hidden.shape[int(held.rows is not None or held.columns is None)]
    for suffix, among in [("", held.known_links() >= 0), ("_two_links", held.known_links() >= 2)]:
        for metric, values in found.items() if among.any() else ():
            cutoffs = [0] if metric == "aupr" else CUTOFFS
            for k, value in zip(cutoffs, values[among].mean(axis=0), strict=True):
                yield [metric + suffix, k, repeat, value, *sizes]


def evaluate_later(graph: Graph, experiment: Experiment) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Lines like those of `evaluate`, with a repeat for each cut, and a table of the cuts.

    That table also has the baselines trained without screens, on the same links to find.
    """
    graph = _as_it_was(graph, experiment.earlier_features)
    seed, lines, cuts = experiment.seed, [], []
    past = BackTest(graph, "auto", experiment.options.get("auto", {}), seed)
    times = (
        years(pd.Series(experiment.cuts, dtype=object)) if experiment.cuts else later_cuts(graph)
    )
    for repeat, cut in enumerate(times if "later" in experiment.protocols and graph.dated else ()):
        held, growth = later_split(graph, cut)
        if not usable(held) or held.training.links.nnz < 2:
            logger.warning("There are no links both before and after the cut %.10g.", cut)
            continue
        for kind, training, test in with_and_without_screens(held):
            inner = inner_splits(training, "later", seed) if experiment.tune else []
            for name in _methods(graph, experiment, later=True):
                options = tune(name, inner, seed, experiment.options.get(name, {}))
                ranker, chosen = fit_method(name, training, seed, options), _chosen(name, options)
                found = measure(test, ranker, CUTOFFS, seed)
                for line in _lines(held, found, repeat) if test is held else ():
                    lines.append(["later", 0.0, name, *line, chosen])
                recall = pd.Series(found["recall"][:, CUTOFFS.index(10)])
                recalls = recall.mean(), recall.sem(), recall[test.known_links() >= 2].mean()
                best = Forecast.of(test, ranker)
                expected = best.expected(growth, past.correction(cut) if best.log_odds else 0)
                counts = best.confirmed(test), expected, test.hidden.nnz
                cuts.append([f"{cut:.10g}", name, kind, *recalls, *counts, growth, chosen])
    return pd.DataFrame(lines, columns=COLUMNS), pd.DataFrame(cuts, columns=LATER_COLUMNS)


def _as_it_was(graph: Graph, earlier: Sequence[str]) -> Graph:
    """Features can be made from later papers, so only those stay that are said to be older."""
    rows, columns = (
        Side(side.ids, {name: table for name, table in side.tables.items() if name in earlier})
        for side in (graph.rows, graph.columns)
    )
    return replace(graph, rows=rows, columns=columns)


def _methods(graph: Graph, experiment: Experiment, later: bool = False) -> list[str]:
    """Those asked for, or all that the data allow. `later` drops those whose features it hides."""
    lacking = [] if graph.rows.tables and graph.columns.tables else list(IMC_FAMILY)
    if not graph.rows.tables and not graph.columns.tables:
        lacking.append("kernel_ridge")
    if later or "column_genes" not in experiment.options.get("tslincrna", {}):
        lacking.append("tslincrna")
    if experiment.methods and not later:
        return experiment.methods
    return [name for name in experiment.methods or METHODS if name not in lacking]


def _chosen(name: str, options: Mapping[str, Any]) -> str:
    return " ".join(f"{key}={options[key]:g}" for key in METHODS[name].grid if key in options)


def inner_splits(training: Graph, protocol: str, seed: int) -> list[Split]:
    """Splits of the training data under the same protocol, until they hide enough links."""
    if protocol == "later":
        return [
            held
            for cut in later_cuts(training, [0.7])
            if usable(held := later_split(training, cut)[0])
        ]
    splits: list[Split] = []
    for fold in range(INNER_FOLDS):
        if sum(held.hidden.nnz for held in splits) < ENOUGH_LINKS:
            splits += filter(usable, [split(training, protocol, seed, fold, INNER_FOLDS)])
    return splits


def tune(name: str, splits: list[Split], seed: int, fixed: Mapping[str, Any]) -> dict[str, Any]:
    """The grid's options with the best recall@10, and then AUPR. Those in `fixed` stay."""
    grid = {key: values for key, values in METHODS[name].grid.items() if key not in fixed}
    if not grid or not splits:
        return dict(fixed)

    def merit(options: dict[str, Any]) -> list[float]:
        results = [
            measure(held, fit_method(name, held.training, seed, options), [10], seed)
            for held in splits
        ]
        return [np.vstack([each[name] for each in results]).mean() for name in ("recall", "aupr")]

    points = [dict(zip(grid, point, strict=True)) for point in product(*grid.values())]
    return max(({**fixed, **point} for point in points), key=merit)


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
    clean = held.training.with_links((links * sound).tocsr())
    return Split(replace(clean, links=clean.links + outliers), hidden)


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
