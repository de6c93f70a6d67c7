"""The three NCA criteria (Liao et al. 2003), and pruning or dividing a network to meet them.

1. The strengths A have full column rank.
2. They keep it when any one regulator is removed with all its targets.
3. No gene has more regulators than there are samples. Subspace methods need the stricter form:
   the network has no more regulators than there are samples.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from nca_core.arrays import Bools, Ints
from nca_core.errors import require_number
from nca_core.network.matching import NOBODY, fill_part, find_faults, kernel, make_matching
from nca_core.network.pattern import Pattern

Division: TypeAlias = "list[Ints | Division]"
"""Each member is a part's regulators, in ascending order, or a division of that part."""


@dataclass(frozen=True)
class Criteria:
    """For each regulator, how it stands to each criterion."""

    dependent: Bools
    """Criterion 1: it is one of a group with fewer targets than members."""
    hides_others: Bools
    """Criterion 2: without it and its targets, the rest lack full rank."""
    hidden_by: Ints
    """A regulator whose removal makes this one dependent, or -1."""
    crowded: Bools
    """Criterion 3, in the form that was asked for."""

    @property
    def confounded(self) -> Bools:
        """The regulators that no number of samples can separate from the others."""
        return self.dependent | (self.hidden_by != NOBODY)

    @property
    def compliant(self) -> bool:
        return not (self.confounded | self.crowded).any()


def check_criteria(pattern: Pattern, n_samples: int, subspace: bool = False) -> Criteria:
    require_number("The number of samples", n_samples, 1, whole=True)
    dependent, hides_others, hidden_by = find_faults(pattern)
    if subspace:
        crowded = np.full(pattern.n_regulators, pattern.n_regulators > n_samples)
    else:
        overloaded = np.diff(pattern.gene_start) > n_samples
        crowded = pattern.regulator_sums(overloaded[pattern.gene].astype(float)) > 0
    return Criteria(dependent, hides_others, hidden_by, crowded)


def prune(
    pattern: Pattern,
    n_samples: int,
    subspace: bool = False,
    rng: np.random.Generator | None = None,
) -> Ints:
    """The regulators left by removing offenders one at a time, fewest targets first.

    An offender is a regulator that loses rank under criterion 1 or 2 or, once there is none, one
    that breaks criterion 3. `rng` breaks ties; without it the regulators' order does.
    """
    kept = np.arange(pattern.n_regulators)
    priority = pattern.n_targets + (0.0 if rng is None else rng.random(len(kept)))
    while not (found := check_criteria(pattern.select(kept)[0], n_samples, subspace)).compliant:
        offenders = kept[found.confounded if found.confounded.any() else found.crowded]
        kept = kept[kept != offenders[np.argmin(priority[offenders])]]
    return kept


def divide(pattern: Pattern, n_samples: int, subspace: bool = False) -> list[Ints]:
    """First fit, largest regulon first. Every regulator that has a target is in one part.

    One regulator alone is compliant, so this always succeeds. Each part is in ascending order.
    """
    require_number("The number of samples", n_samples, 1, whole=True)
    waiting = np.argsort(-pattern.n_targets, kind="stable")[: np.count_nonzero(pattern.n_targets)]
    most = n_samples if subspace else pattern.n_regulators
    parts = []
    while len(waiting):
        empty = make_matching(pattern, everyone=False)
        parts.append(np.sort(kernel(fill_part)(empty, waiting, n_samples, most)))
        waiting = waiting[~np.isin(waiting, parts[-1])]
    return parts


def leaves(member: "Ints | Division") -> list[Ints]:
    """The parts that are divided no further."""
    if isinstance(member, np.ndarray):
        return [member]
    return [leaf for inner in member for leaf in leaves(inner)]
