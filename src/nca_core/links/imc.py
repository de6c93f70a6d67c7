"""IMC, RIMC and SRIMC (Biswas et al. 2017): score = x W H^T y, for features x and y."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import solve
from scipy.sparse import csr_array, eye_array

from nca_core.arrays import Floats
from nca_core.errors import InputError
from nca_core.links.graph import Graph, Matrix, Progress, Ranker, ScoreRows, Side
from nca_core.links.options import Inductive, Stable

logger = logging.getLogger(__name__)

# Each iteration holds a features x features matrix.
MAX_FEATURES = 5000

SideFeatures = Callable[[Side], Floats]


def imc(graph: Graph, seed: int, settings: Inductive) -> Ranker:
    """Minimise the squared loss with ridge penalties (equation 1)."""
    model = _Bilinear.of(graph, settings)
    return model.ranker(*_factors(*model.arrays(), seed, settings, robust=False))


def rimc(graph: Graph, seed: int, settings: Inductive) -> Ranker:
    """Minimise the sum of the residual rows' norms, with row-sparse penalties (equation 7)."""
    model = _Bilinear.of(graph, settings)
    return model.ranker(*_factors(*model.arrays(), seed, settings, robust=True))


def srimc(graph: Graph, seed: int, settings: Stable) -> Ranker:
    """Solve X Z Y^T = A with a ridge (equation 50), then factorise Z robustly (equation 51).

    About half of Z is negative, which W H^T cannot follow. So all column features enter with both
    signs: Z becomes [Z, -Z] / 2, whose positive part gives the same ranking as the whole.
    """
    model = _Bilinear.of(graph, settings, mirror_columns=True)
    links, x, y = model.arrays()
    z = _ridge_inverse(x, settings.ridge) @ (links @ _ridge_inverse(y, settings.ridge).T)
    # In units of its mean row norm, Z meets the penalty on the same terms whatever the data.
    unit = np.linalg.norm(z, axis=1).mean() or 1.0
    identities = (eye_array(size, format="csr") for size in z.shape)
    w, h, progress = _factors(z / unit, next(identities), next(identities), seed, settings, True)
    return model.ranker(w * unit, h, progress)


@dataclass(frozen=True)
class _Bilinear:
    """A graph, and the maps from any entities to their rows of X and of Y."""

    graph: Graph
    x: SideFeatures
    y: SideFeatures

    @classmethod
    def of(cls, graph: Graph, settings: Inductive, mirror_columns: bool = False) -> Self:
        x = _design(graph.rows, settings, mirror_all=False)
        return cls(graph, x, _design(graph.columns, settings, mirror_columns))

    def arrays(self) -> tuple[csr_array, Floats, Floats]:
        """A, X and Y without the rows that have no link: their robust loss pulls all to zero."""
        graph, (linked, _) = self.graph, self.graph.linked()
        return graph.links[linked], self.x(graph.rows)[linked], self.y(graph.columns)

    def ranker(self, w: Floats, h: Floats, progress: Progress) -> Ranker:
        def between(rows: Side | None, columns: Side | None) -> ScoreRows:
            left = self.x(rows or self.graph.rows) @ w
            right = self.y(columns or self.graph.columns) @ h
            return lambda positions: left[positions] @ right.T

        return Ranker(between, lambda: progress)


def _factors(
    a: Matrix, x: Matrix, y: Matrix, seed: int, settings: Inductive, robust: bool
) -> tuple[Floats, Floats, Progress]:
    from nca_core.links.descent import factorise, seeded_start

    start = seeded_start(a, x, y, min(settings.rank, x.shape[1], y.shape[1]), seed)
    w, h, progress = factorise(
        a,
        x,
        y,
        start,
        robust=robust,
        penalties=(settings.penalty, settings.penalty),
        max_iter=settings.max_iter,
        tol=settings.tol,
    )
    if not (w @ h.T).any():
        logger.warning("With a penalty of %g every score is zero. Lower it.", settings.penalty)
    return w, h, progress


def _ridge_inverse(features: Floats, penalty: float) -> Floats:
    """(F^T F + penalty I)^-1 F^T, which exists whatever the rank of F."""
    gram = features.T @ features + penalty * np.eye(features.shape[1])
    return solve(gram, features.T, assume_a="sym")


def _design(training: Side, settings: Inductive, mirror_all: bool) -> SideFeatures:
    """The map from entities to their rows of X or Y. A missing value takes its feature's mean."""

    if not training.tables:
        raise InputError("The IMC methods need features for both rows and columns; auto does not.")

    def stacked(side: Side) -> Floats:
        return np.hstack([side.tables[name].to_numpy() for name in training.tables])

    values = stacked(training)
    if values.shape[1] > MAX_FEATURES:
        raise InputError(
            f"The IMC methods take up to {MAX_FEATURES:,} features a side, not "
            f"{values.shape[1]:,}. Reduce them by SVD, as the workflow's feature tables do."
        )
    known = np.nan_to_num(values)
    means = known.sum(axis=0) / np.maximum(np.isfinite(values).sum(axis=0), 1)
    sizes = np.abs(known).max(axis=0)
    varies = sizes > 0
    mirrored = np.append(known.min(axis=0)[varies] < 0, False) | mirror_all

    def design(side: Side) -> Floats:
        given = stacked(side)
        filled = np.where(np.isnan(given), means, given)
        if settings.raw_features:
            return filled
        scaled = np.column_stack([filled[:, varies] / sizes[varies], np.ones(len(filled))])
        return np.hstack([scaled, -scaled[:, mirrored]])

    return design
