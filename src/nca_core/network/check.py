"""Checking, pruning and dividing a labelled network."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from nca_core.errors import examples
from nca_core.network.criteria import Criteria, check_criteria, divide, prune
from nca_core.network.prior import Prior
from nca_core.network.sources import prior_of

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class NetworkCheck:
    """The regulators that break each criterion."""

    criterion_1: list[str]
    criterion_2: list[str]
    criterion_3: list[str]
    regulators: pd.DataFrame
    """A row a regulator: n_targets, whether it breaks each criterion, and a note on the cause."""

    @property
    def compliant(self) -> bool:
        return not (self.criterion_1 or self.criterion_2 or self.criterion_3)

    def __str__(self) -> str:
        causes = {
            "criterion 1 (groups with fewer targets than members)": self.criterion_1,
            "criterion 2 (the rest lose rank without their targets)": self.criterion_2,
            "criterion 3 (more regulators than samples)": self.criterion_3,
        }
        lines = [
            f"  {cause}: broken by {len(names)} of {len(self.regulators)} regulators: "
            + examples(names)
            for cause, names in causes.items()
            if names
        ]
        verdict = "meets the three" if self.compliant else "is not compliant with the"
        return "\n".join([f"The network {verdict} NCA criteria.", *lines])


def check_network(
    network: pd.DataFrame | str | Path, n_samples: int, subspace: bool = False
) -> NetworkCheck:
    """Test the NCA criteria. `subspace` asks for no more regulators than samples in all."""
    return check_prior(prior_of(network), n_samples, subspace)


def divide_network(
    network: pd.DataFrame | str | Path, n_samples: int, subspace: bool = False
) -> list[list[str]]:
    """Divide the regulators into few parts that are each compliant."""
    prior = prior_of(network)
    idle = prior.regulators[prior.pattern.n_targets == 0]
    if len(idle):
        logger.warning("These regulators have no target and are in no part: %s.", examples(idle))
    return [prior.regulators[part].tolist() for part in divide(prior.pattern, n_samples, subspace)]


def prune_network(
    network: pd.DataFrame | str | Path,
    n_samples: int,
    subspace: bool = False,
    seed: int | None = None,
) -> pd.DataFrame:
    """The edges that classical NCA would keep. `seed` breaks ties at random, not by name."""
    prior = prior_of(network)
    rng = None if seed is None else np.random.default_rng(seed)
    kept = prune(prior.pattern, n_samples, subspace, rng)
    return prior.edges()[np.isin(prior.pattern.regulator, kept)].reset_index(drop=True)


def division_table(prior: Prior, n_samples: int, subspace: bool = False) -> pd.DataFrame:
    """A row a regulator: its part in the division, whether pruning keeps it, and the criteria."""
    table = check_prior(prior, n_samples, subspace).regulators
    part = np.zeros(len(table), np.int64)
    for number, members in enumerate(divide(prior.pattern, n_samples, subspace), 1):
        part[members] = number
    kept = np.isin(np.arange(len(table)), prune(prior.pattern, n_samples, subspace))
    table.insert(1, "part", pd.arrays.IntegerArray(part, mask=part == 0))
    table.insert(2, "kept_by_pruning", kept)
    return table


def check_prior(prior: Prior, n_samples: int, subspace: bool = False) -> NetworkCheck:
    found = check_criteria(prior.pattern, n_samples, subspace)
    table = pd.DataFrame(
        {
            "n_targets": prior.pattern.n_targets,
            "breaks_criterion_1": found.dependent,
            "breaks_criterion_2": found.hides_others,
            "breaks_criterion_3": found.crowded,
            "note": confounding_notes(prior, found),
        },
        index=prior.regulators.rename("regulator"),
    )
    return NetworkCheck(
        prior.regulators[found.dependent].tolist(),
        prior.regulators[found.hides_others].tolist(),
        prior.regulators[found.crowded].tolist(),
        table,
    )


def confounding_notes(prior: Prior, found: Criteria) -> list[str]:
    """For each regulator that criteria 1 and 2 cannot separate from others, the reason."""
    pattern, names = prior.pattern, prior.regulators
    regulons = [frozenset(pattern.gene[pattern.edges_of(r)].tolist()) for r in range(len(names))]

    def reason(regulator: int) -> str:
        own = regulons[regulator]
        if not own:
            return "no target"
        gene = min(own)
        beside = pattern.regulator[pattern.gene_start[gene] : pattern.gene_start[gene + 1]].tolist()
        wider = [other for other in beside if other != regulator and own <= regulons[other]]
        if twins := [names[other] for other in wider if regulons[other] == own]:
            return f"identical targets to {examples(twins, 3)}"
        if wider:
            return f"all its targets are also targets of {examples(names[wider], 3)}"
        if found.dependent[regulator]:
            return "one of a group with fewer targets than regulators"
        return f"too few targets outside those of {names[found.hidden_by[regulator]]}"

    return [reason(r) if confounded else "" for r, confounded in enumerate(found.confounded)]
