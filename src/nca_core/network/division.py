"""Division of any network into compliant parts."""

import numpy as np

from nca_core.arrays import Ints
from nca_core.errors import require_number
from nca_core.network.matching import fill_part, make_matching
from nca_core.network.pattern import Pattern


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
        parts.append(np.sort(fill_part(empty, waiting, n_samples, most)))
        waiting = waiting[~np.isin(waiting, parts[-1])]
    return parts
