"""Whether the prior predicts held-out values better than the same prior with shuffled targets."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from nca_core.activity.alignment import align, dense_rows
from nca_core.activity.measured import as_measured
from nca_core.arrays import Bools, Floats
from nca_core.errors import InputError, require_number
from nca_core.names import name_order
from nca_core.network.pattern import Pattern
from nca_core.network.prior import as_prior
from nca_core.solvers.anchored.options import AnchoredOptions
from nca_core.solvers.anchored.solve import solve
from nca_core.solvers.solution import Progress

HELD_OUT = 0.1
MOST_SAMPLES = 40


@dataclass(frozen=True)
class PriorValidation:
    """`explained` is 1 - (squared error of A P) / (squared value), over the held-out values."""

    explained: float
    explained_shuffled: float
    """The mean over the shuffles."""
    explained_best_shuffle: float
    p_value: float
    """One-sided, that the prior does no better than one more shuffle would."""
    held_out_values: int
    shuffles: int

    def table(self) -> pd.DataFrame:
        return pd.DataFrame([vars(self)])


def validate_prior(
    expression: Any,
    network: pd.DataFrame,
    *,
    shuffles: int = 9,
    seed: int = 0,
    layer: str | None = None,
    progress: Progress = None,
) -> PriorValidation:
    """Hide a tenth of the targets' values, fit the anchored method, and predict them.

    Each shuffle permutes the targets' labels, which keeps every regulon's size, overlaps and signs.
    The p-value sets the prior against the spread of the shuffles, by a t-test for a new
    observation. Of more than 40 samples, a random 40 are used.
    """
    require_number("shuffles", shuffles, 2, whole=True)
    aligned = align(as_measured(expression, layer), as_prior(network), all_genes=True)
    rng = np.random.default_rng(seed)
    samples = rng.permutation(name_order(aligned.samples))[:MOST_SAMPLES]
    genes = name_order(aligned.modelled.targets)
    values, whole = dense_rows(aligned.values[:, samples], genes), aligned.modelled.pattern
    gene = np.argsort(genes)[whole.gene]
    targets = np.unique(gene)
    hidden = np.zeros(values.shape, bool)
    hidden[targets] = rng.random((len(targets), len(samples))) < HELD_OUT
    hidden &= ~np.isnan(values)
    if not values[hidden].any():
        raise InputError("There are too few measured targets to hold any of their values out.")

    explained = []
    for order in [targets, *(rng.permutation(targets) for _ in range(shuffles))]:
        moved = order[np.searchsorted(targets, gene)]
        shape = (whole.n_genes, whole.n_regulators)
        pattern = Pattern.from_edges(moved, whole.regulator, whole.sign, shape)
        explained.append(_explained(values, hidden, pattern, progress))
    real, shuffled = explained[0], np.array(explained[1:])
    spread = max(shuffled.std(ddof=1) * np.sqrt(1 + 1 / shuffles), 1e-12)
    p_value = float(special.stdtr(shuffles - 1, (shuffled.mean() - real) / spread))
    mean, best = float(shuffled.mean()), float(shuffled.max())
    return PriorValidation(real, mean, best, p_value, int(hidden.sum()), shuffles)


def _explained(values: Floats, hidden: Bools, pattern: Pattern, progress: Progress) -> float:
    solution = solve(np.where(hidden, np.nan, values), pattern, AnchoredOptions(), progress)
    predicted = (pattern.matrix(solution.strengths) @ solution.activities)[hidden]
    return float(1 - ((values[hidden] - predicted) ** 2).sum() / (values[hidden] ** 2).sum())
