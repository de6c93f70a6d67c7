"""How far a fit is to be trusted, from how much it explains and how much structure it leaves."""

from typing import NamedTuple

import numpy as np

from nca_core.network.pattern import Pattern
from nca_core.solvers.anchored.learning import State

BELIEF_BY_QUALITY = (0.15, 0.35)
BELIEF_BY_LEAD = (0.0, 0.1)
"""Belief rises from 0 to 1 over either range: of quality, or of the lead over shuffled genes."""
CHANCE_MARGIN = 1.5


class Assessment(NamedTuple):
    signal_to_noise: float
    """The variance that the regulators give the average target, over that of its noise."""
    trust: float
    """The data's weight against signed edges, and how far overlapping regulators share credit."""
    belief: float
    """The weight of the data for unknown signs, and of the whole model in the errors."""


def assess(pattern: Pattern, state: State, chance: float = np.inf) -> Assessment:
    """`pattern` ends with the offset. `chance` is shuffled genes' signal to noise, if known."""
    squares = pattern.regulator_sums(state.strengths.mean**2 + state.strengths.variance)
    signal = float(state.variance * squares[:-1].sum() / pattern.n_genes)
    quality = signal * float(state.sphericity) ** 2
    trust = quality**3 / (1 + quality**3)
    by_quality = np.interp(quality, BELIEF_BY_QUALITY, (0, 1))
    by_lead = np.interp(signal - CHANCE_MARGIN * chance, BELIEF_BY_LEAD, (0, 1))
    return Assessment(signal, trust, max(float(by_quality), float(by_lead)))
