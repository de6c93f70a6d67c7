"""The same fit on shuffled genes.

A small network can fit a few strong responses whatever its targets are. The shuffles show how
much of a fit, and of its p-values, comes from that.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from nca_core.arrays import Floats, Ints
from nca_core.network.pattern import Pattern
from nca_core.solvers.anchored.learning import Learner, State
from nca_core.solvers.anchored.model import project_with_error
from nca_core.solvers.anchored.options import AnchoredOptions
from nca_core.solvers.anchored.tempering import temper
from nca_core.solvers.anchored.trust import assess

REGULATORS = range(5, 401)
"""Among fewer regulators a shuffle changes too little; with more, it fits next to nothing."""
BEYOND_CHANCE = 0.99
"""No shuffle reaches this trust."""
MOST_SHUFFLES = 3
VALUES_FOR_SHUFFLES = 300_000
LEVEL = 0.05


class Control(NamedTuple):
    signal_to_noise: float = np.inf
    inflation: float = 1.0
    """The factor on the null variances at which 5% of the shuffles' p-values are below 0.05."""


def gene_order(extended: Pattern, values: Floats) -> Ints:
    """An order of the targets that depends on their values and edges, and not on their rows."""
    edges = np.bincount(extended.gene, np.sqrt(extended.regulator + 2) * (extended.sign + 2))
    return np.lexsort((edges, np.nansum(np.arctan(values), axis=1).round(10)))


def shuffled_control(pattern: Pattern, extended: Pattern, values: Floats, state: State) -> Control:
    """`values` are the targets', scaled, and `state` is the fit to them as they are."""
    if pattern.n_regulators not in REGULATORS or assess(extended, state).trust > BEYOND_CHANCE:
        return Control()
    network = pattern.select(np.arange(pattern.n_regulators))[0]
    order, rng = gene_order(extended, values), np.random.default_rng(0)
    signals, p_values = [], []
    for _ in range(np.clip(VALUES_FOR_SHUFFLES // values.size, 1, MOST_SHUFFLES)):
        shuffled = values[rng.permutation(order)[np.argsort(order)]]
        learner = Learner(shuffled, extended)
        run = learner.descend(learner.prior[0], AnchoredOptions(), None)
        assessment = assess(extended, run.state)
        model, ridge = temper(network, run, assessment, np.ones(len(values)))
        signals.append(assessment.signal_to_noise)
        p_values.append(project_with_error(model, ridge, network, shuffled)[0].p_values)
    critical = special.ndtri(max(np.quantile(p_values, LEVEL), 1e-300) / 2)
    return Control(float(np.mean(signals)), max((critical / special.ndtri(LEVEL / 2)) ** 2, 1.0))
