"""Ways to lend an entity the links of the entities that are like it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from nca_core.arrays import Floats, Ints
from nca_core.links.graph import Side, batches
from nca_core.links.similarity import Compare, Spectrum, View, mean_view, spectrum_of

# Each comes in two strengths, far apart, and validation weighs them.
RIDGE_PENALTIES = {"sharp ridge": 0.3, "smooth ridge": 3.0}
NEIGHBOUR_DECAYS = {"near neighbours": 0.5, "wide neighbours": 0.9}
NEIGHBOURS = 40
# Neighbours are sought among this many lenders: those nearest to the centre of one's district.
SEARCHED = 2000
MAX_DISTRICTS = 400


@dataclass(frozen=True, eq=False)
class Smoother:
    """An entities x lenders matrix of weights, kept as sparse + left @ right.T.

    A single row holds for all entities.
    """

    sparse: csr_array
    left: NDArray[np.floating]
    right: Floats

    @classmethod
    def of_weights(cls, weights: csr_array) -> "Smoother":
        return cls(weights, *(np.empty((n, 0)) for n in weights.shape))

    @cached_property
    def single(self) -> "Smoother":
        """In single precision. The basis, which all ridges of a view share, is not copied."""
        return Smoother(self.sparse.astype(np.float32), self.left.astype(np.float32), self.right)

    @cached_property
    def back(self) -> csr_array:
        return self.sparse.T.tocsr()

    def take(self, positions: Ints) -> "Smoother":
        return Smoother(self.sparse[positions], self.left[positions], self.right)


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

    def with_common_mean(self) -> "Borrowers":
        """With one mean for all, for where an entity's own links need not be left out of it."""
        n = self.own.sparse.shape[1]
        mean = Smoother(csr_array((1, n)), np.full((1, 1), 1 / n), np.ones((n, 1)))
        return replace(self, overall=self.overall | {"mean": mean})

    @property
    def stand_in(self) -> Smoother:
        """What is expected of an entity that has no link of its own."""
        return self.overall.get("smooth ridge", self.overall["mean"])


@dataclass(frozen=True)
class Lenders:
    """The entities of a training side that have links to lend, at `positions`.

    Their kernels keep at most `rank` eigenvectors.
    """

    training: Side
    positions: Ints
    rank: int

    @cached_property
    def known(self) -> Borrowers:
        """The training entities. None lends to itself, so each gets what it would if unseen."""
        own = np.full(len(self.training), -1)
        own[self.positions] = np.arange(len(self.positions))
        return self._borrowers(self.training, own)

    def unseen(self, entities: Side) -> Borrowers:
        return self._borrowers(entities, np.full(len(entities), -1))

    @cached_property
    def _kernels(self) -> list["_Kernel"]:
        """That of all views together, and then each view's."""
        views = self.training.take(self.positions).views
        views = [mean_view(views), *views] if len(views) > 1 else views
        return [_Kernel(view, self) for view in views]

    def _borrowers(self, entities: Side, own: Ints) -> Borrowers:
        n = len(self.positions)
        overall = {"mean": _leaving_out(np.full((len(own), 1), 1 / n), np.ones((n, 1)), own)}
        by_view: dict[str, Smoother] = {}
        for kernel in self._kernels:
            found = kernel.smoothers(entities, own)
            if kernel is self._kernels[0]:
                overall |= found
            else:
                by_view |= {f"{kind} on {kernel.view.name}": each for kind, each in found.items()}
        return Borrowers(Smoother.of_weights(_at_own(np.ones(len(own)), own, n)), overall, by_view)


class _Kernel:
    """One view of the lenders, with its spectrum and the districts for the neighbour search."""

    def __init__(self, view: View, lenders: Lenders) -> None:
        self.view, self._training, at = view, lenders.training, lenders.positions
        self._known = compare = view.of(lenders.training.tables)
        self._spectrum = spectrum_of(lambda some, to: compare(at[some], to), len(at), lenders.rank)
        self._centres, self._searched = _districts(self._spectrum)

    def smoothers(self, entities: Side, own: Ints) -> dict[str, Smoother]:
        spectrum = self._spectrum
        compare = self._known if entities is self._training else self.view.of(entities.tables)
        coordinates = spectrum.vectors[own] * spectrum.values
        coordinates[own < 0] = spectrum.project(compare, np.flatnonzero(own < 0))
        ridges = {
            kind: _leaving_out(coordinates / (spectrum.values + penalty), spectrum.vectors, own)
            for kind, penalty in RIDGE_PENALTIES.items()
        }
        homes = _closest(coordinates / np.sqrt(spectrum.values), self._centres)
        searches = ((np.flatnonzero(homes == at), to) for at, to in enumerate(self._searched))
        found, closeness = nearest(compare, searches, own)
        layout = found.ravel(), np.arange(len(own) + 1) * found.shape[1]
        for kind, decay in NEIGHBOUR_DECAYS.items():
            weights = closeness * (1 - decay) * decay ** np.arange(found.shape[1])
            shape = len(own), len(spectrum.vectors)
            matrix = csr_array(
                (np.where(weights > 1e-5, weights, 0).ravel(), *layout), shape, copy=True
            )
            matrix.eliminate_zeros()
            ridges[kind] = Smoother.of_weights(matrix)
        return ridges


def nearest(
    compare: Compare, searches: Iterable[tuple[Ints, Ints]], own: Ints
) -> tuple[Ints, Floats]:
    """Each entity's neighbours and their similarities, the nearest first. None is its `own`.

    A search is some entities, and those among which their neighbours are sought.
    """
    order, found, closeness = [], [], []
    for entities, to in searches:
        count = min(NEIGHBOURS, len(to))
        for batch in batches(entities, len(to)):
            similarity = compare(batch, to)
            similarity[own[batch, None] == to] = 0.0
            best = np.argpartition(-similarity, count - 1, axis=1)[:, :count]
            values = np.take_along_axis(similarity, best, axis=1)
            ranked = np.argsort(-values, axis=1)
            order.append(batch)
            found.append(to[np.take_along_axis(best, ranked, axis=1)])
            closeness.append(np.take_along_axis(values, ranked, axis=1))
    back = np.argsort(np.concatenate(order))
    return np.vstack(found)[back], np.vstack(closeness)[back]


def _districts(spectrum: Spectrum) -> tuple[Floats, list[Ints]]:
    """Centres in the kernel's space, from two rounds of k-means, and the lenders around each.

    Up to SEARCHED lenders make one district, in which the search is exact.
    """
    points = spectrum.vectors * np.sqrt(spectrum.values)
    n = len(points)
    if n <= SEARCHED:
        return points[:1], [np.arange(n)]
    centres = points[np.linspace(0, n - 1, min(n // 64, MAX_DISTRICTS)).astype(np.int64)]
    for _ in range(2):
        homes = np.unique(_closest(points, centres), return_inverse=True)[1]
        members = csr_array((np.ones(n), (homes, np.arange(n))))
        centres = members @ points / members.sum(axis=1)[:, None]
    distances = (points**2).sum(axis=1) / 2 - centres @ points.T
    return centres, [np.sort(np.argpartition(each, SEARCHED)[:SEARCHED]) for each in distances]


def _closest(points: Floats, centres: Floats) -> Ints:
    return np.argmax(points @ centres.T - (centres**2).sum(axis=1) / 2, axis=1)


def _at_own(weights: Floats, own: Ints, n_lenders: int) -> csr_array:
    """The matrix with each lender's weight in its own column."""
    lends = np.flatnonzero(own >= 0)
    return csr_array((weights[lends], (lends, own[lends])), shape=(len(own), n_lenders))


def _leaving_out(left: Floats, right: Floats, own: Ints) -> Smoother:
    """The leave-one-out form of the hat matrix H = left @ right.T: (H - diag H) / (1 - diag H)."""
    leverage = np.einsum("ik,ik->i", left, right[own]) * (own >= 0)
    scale = 1 / np.maximum(1 - leverage, 1e-6)
    return Smoother(_at_own(-leverage * scale, own, len(right)), left * scale[:, None], right)
