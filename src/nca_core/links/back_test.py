"""How the best pairs of earlier times fared, and the correction of `chance` that follows.

A field may close in on its favourites faster, or more slowly, than a model of its past expects.
No fit to one period shows that. The errors of earlier forecasts do.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit

from nca_core.arrays import Floats
from nca_core.links.candidates import best_pairs
from nca_core.links.graph import Graph, Ranker, Side
from nca_core.links.methods import fit_method
from nca_core.links.protocols import (
    LATER_SHARES,
    Split,
    later_cuts,
    later_split,
    usable,
    with_and_without_screens,
)

BEST_PAIRS = 200
# Forecasts are made after these shares of the literature. The first two only correct the others.
SHARES = (0.25, 0.35, *LATER_SHARES)
# The prior standard deviation of the correction, in log odds. A few pairs barely move it.
SPREAD = 0.5
COLUMNS = ["cut", "growth", "test_links", "pairs", "confirmed", "expected", "by_popularity"]


@dataclass(frozen=True)
class Forecast:
    """The best pairs at a cut: row, column and score."""

    best: pd.DataFrame
    log_odds: bool

    @classmethod
    def of(cls, held: Split, ranker: Ranker) -> "Forecast":
        pairs = best_pairs(held.training, ranker.between(None, None), 1, BEST_PAIRS, False)
        return cls(pairs[2], ranker.log_odds)

    def confirmed(self, held: Split) -> int:
        return int(held.hidden[self.best["row"].to_numpy(), self.best["column"].to_numpy()].sum())

    def expected(self, growth: float, correction: float) -> float:
        scores = self.best["score"].to_numpy()
        return chances(scores, growth, correction).sum() if self.log_odds else np.nan


def chances(scores: Floats, growth: float, correction: float) -> Floats:
    """That pairs are reported while the literature grows by the share `growth`."""
    return expit(scores + np.log(growth) + correction)


@dataclass(frozen=True)
class BackTest:
    """Its fits use no features, since these may have been made from later papers."""

    graph: Graph
    method: str
    options: Mapping[str, Any]
    seed: int

    def correction(self, before: float = np.inf) -> float:
        """The log odds to add, so that earlier forecasts would have expected what came by then."""
        splits = list(self._splits(SHARES, before))
        confirmed = sum(self._forecasts[cut].confirmed(held) for cut, held, _ in splits)

        def excess(shift: float) -> float:
            expected = (self._forecasts[cut].expected(growth, shift) for cut, _, growth in splits)
            return sum(expected) - confirmed + shift / SPREAD**2

        reach = BEST_PAIRS * len(SHARES) * SPREAD**2
        return brentq(excess, -reach, reach) if splits else 0.0

    def table(self) -> pd.DataFrame:
        """`by_popularity` is for the most-linked columns, without the screens if that helps."""
        lines = []
        for cut, held, growth in self._splits(LATER_SHARES):
            own = self._forecasts[cut]
            expected = own.expected(growth, self.correction(cut)) if own.log_odds else np.nan
            plain = max(
                Forecast.of(test, fit_method("popularity", training, self.seed, {})).confirmed(test)
                for _, training, test in with_and_without_screens(held)
            )
            counts = len(own.best), own.confirmed(held), expected, plain
            lines.append([f"{cut:.10g}", growth, held.hidden.nnz, *counts])
        return pd.DataFrame(lines, columns=COLUMNS).round({"growth": 2, "expected": 1})

    def _splits(
        self, shares: tuple[float, ...], before: float = np.inf
    ) -> Iterator[tuple[float, Split, float]]:
        graph = replace(
            self.graph, rows=Side(self.graph.rows.ids), columns=Side(self.graph.columns.ids)
        )
        for cut in later_cuts(graph, shares):
            if cut < before:
                held, growth = later_split(graph, cut, before)
                if usable(held) and held.training.links.nnz >= 2:
                    yield cut, held, growth

    @cached_property
    def _forecasts(self) -> dict[float, Forecast]:
        return {
            cut: Forecast.of(held, fit_method(self.method, held.training, self.seed, self.options))
            for cut, held, _ in self._splits(SHARES)
        }
