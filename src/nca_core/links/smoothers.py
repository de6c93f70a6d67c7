"""Ways to lend an entity the links of the entities that are like it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from nca_core.arrays import Floats, Ints
from nca_core.links.problem import Side, batches
from nca_core.links.similarity import View, mean_view
from nca_core.links.spectrum import Spectrum, spectrum_of

# Each comes in two strengths, far apart, and validation weighs them.
RIDGE_PENALTIES = {"sharp ridge": 0.3, "smooth ridge": 3.0}
NEIGHBOUR_DECAYS = {"near neighbours": 0.5, "wide neighbours": 0.9}
NEIGHBOURS = 40


@dataclass(frozen=True)
class Smoother:
    """An entities x lenders matrix of weights, kept as sparse + left @ right.T."""

    sparse: csr_array
    left: Floats | None = None
    right: Floats | None = None

    def of(self, positions: Ints, links: csr_array) -> Floats:
        """These entities' weighted sums of the lenders' links."""
        lent = (self.sparse[positions] @ links).toarray()
        if self.left is not None:
            lent += self.left[positions] @ (links.T @ self.right).T
        return lent

    def across(self, values: Floats) -> Floats:
        """From rows of values for the lenders to rows of values for all the entities."""
        lent = (self.sparse @ values.T).T
        if self.left is None or self.right is None:
            return lent
        return lent + (values @ self.right) @ self.left.T


@dataclass(frozen=True)
class Borrowers:
    """Entities to be scored. `own` picks each one's own links, if it is among the lenders.

    `overall` holds the smoothers of all features together, and `by_view` those of each view.
    """

    own: Smoother
    overall: dict[str, Smoother]
    by_view: dict[str, Smoother]

    @property
    def every(self) -> dict[str, Smoother]:
        return self.overall | self.by_view

    @property
    def stand_in(self) -> Smoother:
        """What is expected of an entity that has no link of its own."""
        return self.overall["smooth ridge"]


@dataclass(frozen=True)
class Lenders:
    """The entities of a training side that have links to lend, at `positions`."""

    training: Side
    positions: Ints

    @cached_property
    def known(self) -> Borrowers:
        """The training entities. None lends to itself, so each gets what it would if unseen."""
        own = np.full(len(self.training), -1)
        own[self.positions] = np.arange(len(self.positions))
        return self._borrowers(self.training, own)

    def unseen(self, entities: Side) -> Borrowers:
        return self._borrowers(entities, np.full(len(entities), -1))

    @cached_property
    def _side(self) -> Side:
        return self.training.take(self.positions)

    @cached_property
    def _spectra(self) -> list[tuple[View, Spectrum]]:
        views = self._side.views if len(self._side.views) > 1 else []
        return [(view, spectrum_of(view, self._side.blocks, len(self._side))) for view in views]

    def _borrowers(self, entities: Side, own: Ints) -> Borrowers:
        n = len(self._side)
        mean = _leaving_out(np.full((len(own), 1), 1 / n), np.ones((n, 1)), own)
        overall = _smoothers(mean_view(self._side.views), self._side.spectrum, entities, own)
        by_view = {
            f"{kind} on {view.name}": smoother
            for view, spectrum in self._spectra
            for kind, smoother in _smoothers(view, spectrum, entities, own).items()
        }
        itself = Smoother(_at_own(np.ones(len(own)), own, n))
        return Borrowers(itself, {"mean": mean} | overall, by_view)


def _smoothers(view: View, spectrum: Spectrum, entities: Side, own: Ints) -> dict[str, Smoother]:
    coordinates = spectrum.vectors[own] * spectrum.values
    others = entities.take(np.flatnonzero(own < 0))
    coordinates[own < 0] = spectrum.project(others.blocks, len(others))
    ridges = {
        kind: _leaving_out(coordinates / (spectrum.values + penalty), spectrum.vectors, own)
        for kind, penalty in RIDGE_PENALTIES.items()
    }
    return ridges | _neighbours(view, entities, own, len(spectrum.vectors))


def _at_own(weights: Floats, own: Ints, n_lenders: int) -> csr_array:
    """The matrix with each lender's weight in its own column."""
    lends = np.flatnonzero(own >= 0)
    return csr_array((weights[lends], (lends, own[lends])), shape=(len(own), n_lenders))


def _leaving_out(left: Floats, right: Floats, own: Ints) -> Smoother:
    """The leave-one-out form of the hat matrix H = left @ right.T: (H - diag H) / (1 - diag H)."""
    leverage = np.einsum("ik,ik->i", left, right[own]) * (own >= 0)
    scale = 1 / np.maximum(1 - leverage, 1e-6)
    return Smoother(_at_own(-leverage * scale, own, len(right)), left * scale[:, None], right)


def _neighbours(view: View, entities: Side, own: Ints, n_lenders: int) -> dict[str, Smoother]:
    """The nearest lenders, weighted by their similarity and by a decay with their rank."""
    count = min(NEIGHBOURS, n_lenders)
    nearest, closeness = [], []
    for batch in batches(np.arange(len(own)), n_lenders):
        similarity = view.similarity(entities.blocks, batch, np.arange(n_lenders))
        similarity[own[batch, None] == np.arange(n_lenders)] = 0.0
        best = np.argpartition(-similarity, count - 1, axis=1)[:, :count]
        values = np.take_along_axis(similarity, best, axis=1)
        order = np.argsort(-values, axis=1)
        nearest.append(np.take_along_axis(best, order, axis=1))
        closeness.append(np.take_along_axis(values, order, axis=1))
    layout = np.vstack(nearest).ravel(), np.arange(len(own) + 1) * count
    found = {}
    for kind, decay in NEIGHBOUR_DECAYS.items():
        weights = np.vstack(closeness) * (1 - decay) * decay ** np.arange(count)
        found[kind] = Smoother(csr_array((weights.ravel(), *layout), shape=(len(own), n_lenders)))
    return found
