"""A system is one condition's time course with a prior. Its configurations are random subsets."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from nca_core.activity.alignment import align, named
from nca_core.activity.measured import as_measured
from nca_core.arrays import Floats, Ints, replicate_rng
from nca_core.errors import InputError, examples, unknown
from nca_core.genes.recognition import recognise
from nca_core.names import find_names
from nca_core.network.criteria import divide
from nca_core.network.pattern import Pattern
from nca_core.network.prior import Prior, as_prior
from nca_core.studies.isnca_paper.runs import Case

logger = logging.getLogger(__name__)

FEWEST_TIMES = 3
FEWEST_REGULATORS = 4
MOST_KEPT = 0.8
"""A configuration holds at most this share of the two parts, so that configurations differ."""


@dataclass(frozen=True, eq=False)
class Configuration:
    """`regulators` are the case's numbers in the system. `rng` goes on from the draw."""

    index: int
    case: Case
    regulators: Ints
    rng: np.random.Generator


@dataclass(frozen=True, eq=False)
class System:
    """`values` has a row for each target of `prior`, which the data calls `genes`.

    Both `parts` are compliant.
    """

    condition: str
    values: Floats
    genes: pd.Index
    prior: Prior
    parts: list[Ints]

    def configurations(
        self, size: int, seed: int, indices: Sequence[int], full_rounds: int = Case.full_rounds
    ) -> Iterator[Configuration]:
        """`size` regulators, drawn from the two parts in proportion to their sizes.

        A subset of a compliant part is compliant, so no draw has to be rejected.
        """
        total = sum(map(len, self.parts))
        size = min(size, int(MOST_KEPT * total))
        second = max(size * len(self.parts[1]) // total, 1)
        for index in indices:
            rng = replicate_rng(seed, index)
            drawn = [
                np.sort(rng.choice(part, count, replace=False))
                for part, count in zip(self.parts, (size - second, second), strict=True)
            ]
            regulators = np.sort(np.concatenate(drawn))
            pattern, genes, _ = self.prior.pattern.select(regulators)
            parts = [np.searchsorted(regulators, part) for part in drawn]
            values = self.values[genes]
            case = Case(values, pattern, parts, np.sqrt(np.nansum(values**2)), full_rounds)
            yield Configuration(index, case, regulators, rng)


def make_systems(
    log_ratios: pd.DataFrame,
    columns: pd.DataFrame,
    passes: pd.DataFrame | None,
    network: pd.DataFrame,
    conditions: Sequence[str] = (),
    species: str | None = None,
) -> list[System]:
    """A system for each of `conditions`, or for each condition that is a time course.

    `columns` gives each column's condition, and `passes` each condition's responding genes. The
    paper matched symbols as they are, so they are translated only if the `species` is given.
    """
    by_condition = columns.groupby("condition")["column"].agg(list).to_dict()
    for condition in conditions:
        if condition not in by_condition:
            raise unknown("name in studies.isnca_paper.conditions:", condition, by_condition)
    wanted = sorted(set(conditions)) or list(by_condition)
    short = [condition for condition in wanted if len(by_condition[condition]) < FEWEST_TIMES]
    cause = f"These conditions have fewer than {FEWEST_TIMES} times: {examples(short)}."
    if short and (conditions or short == wanted):
        raise InputError(f"Each of `studies.isnca_paper.datasets` must be a time course. {cause}")
    if short:
        logger.warning("%s They are left out of the ISNCA paper's studies.", cause)
    prior, systems = as_prior(network), []
    for condition in wanted:
        if condition not in short:
            genes = log_ratios if passes is None else log_ratios[passes[condition]]
            systems.append(_make_system(condition, genes[by_condition[condition]], prior, species))
    return systems


def _as_spelled(prior: Prior, genes: pd.Index) -> Prior:
    """If both sides have symbols, the prior without the edges that only translation could match."""
    if {recognise(genes).id_type, recognise(prior.targets).id_type} != {"symbol"}:
        return prior
    whole = prior.pattern
    kept = (find_names(genes.unique(), prior.targets) >= 0)[whole.gene]
    edges = whole.gene[kept], whole.regulator[kept], whole.sign[kept]
    shape, extra = (whole.n_genes, whole.n_regulators), (whole.confidence[kept], whole.origin[kept])
    return replace(prior, pattern=Pattern.from_edges(*edges, shape, *extra))


def _make_system(
    condition: str, log_ratios: pd.DataFrame, prior: Prior, species: str | None
) -> System:
    advice = "Loosen the dataset's `filter`, or narrow `studies.isnca_paper.conditions`."
    if log_ratios.empty:
        raise InputError(f"No gene passes the filter in the condition {condition}. {advice}")
    prior = prior if species else _as_spelled(prior, log_ratios.index)
    measured = named(as_measured(log_ratios, expect="anything"), prior, species)
    aligned = align(measured, prior, all_genes=False)
    division = divide(aligned.modelled.pattern, log_ratios.shape[1])
    if len(division) == 1:
        logger.warning("The network of the condition %s is compliant; it is halved.", condition)
        division = [division[0][::2], division[0][1::2]]
    parts = sorted(division, key=len, reverse=True)[:2]
    if (count := sum(map(len, parts))) < FEWEST_REGULATORS:
        raise InputError(
            f"In the condition {condition}, the network's two largest parts hold {count} "
            f"regulators, and random configurations need {FEWEST_REGULATORS}. {advice}"
        )
    ids = dict(zip(measured.translation.names, measured.translation.ids, strict=True))
    genes = aligned.modelled.targets.map(ids)
    return System(condition, aligned.values, genes, aligned.modelled, parts)
