"""Similarity between entities, from features of any kind and in any unit, and its spectrum."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import eigh

from nca_core.arrays import Bools, Floats, Ints
from nca_core.names import match_key

# With more entities than this, a kernel is known through this many of them (Nystrom).
LANDMARKS = 1000

Tables = dict[str, pd.DataFrame]
# From the positions of some entities, and of some training entities, to their similarities.
Compare = Callable[[Ints, Ints], Floats]


@dataclass(frozen=True)
class View:
    """One reading of the features: how alike two entities are, from 0 to 1.

    `of(tables)` prepares any entities for comparison with the training entities. An entity of
    which a table says nothing is like no other.
    """

    name: str
    of: Callable[[Tables], Compare]


def views_of(tables: Tables) -> list[View]:
    """Read 0/1 features as sets, others as measurements, and a similarity matrix as itself too."""
    views = []
    for name, table in tables.items():
        values = table.to_numpy()
        missing = np.isnan(values)
        described = ~missing.all(axis=1)
        if not described.any():
            continue
        binary = ((values == 0) | (values == 1) | missing).all(axis=0)
        varies = np.ptp(np.where(missing, 0, values), axis=0) > 0
        for kind, chosen, reading in [("sets", binary, _cosine), ("values", ~binary, _gaussian)]:
            features = np.flatnonzero(chosen & varies)
            if len(features):
                views.append(_view(name, kind, features, reading(values.take(features, axis=1))))
        own = _own_columns(table, described)
        if own is not None:
            views.append(_view(name, "given", own, _given(values, own, described)))
    return views


def mean_view(views: list[View]) -> View:
    def of(tables: Tables) -> Compare:
        parts = [view.of(tables) for view in views]

        def compare(positions: Ints, to: Ints) -> Floats:
            total = sum(
                (part(positions, to) for part in parts), np.zeros((len(positions), len(to)))
            )
            return total / max(len(views), 1)

        return compare

    return views[0] if len(views) == 1 else View("all features", of)


def _view(table: str, kind: str, features: Ints, prepare: Callable[[Floats], Compare]) -> View:
    return View(
        f"{table} ({kind})", lambda tables: prepare(tables[table].to_numpy().take(features, axis=1))
    )


def _cosine(training: Floats) -> Callable[[Floats], Compare]:
    """The cosine between sets, in which a rare member counts for more."""
    rarity = np.log1p(len(training) / np.nansum(training, axis=0))

    def encode(values: Floats) -> Floats:
        return unit_rows(np.nan_to_num(values) * rarity)

    reference = encode(training)

    def prepare(values: Floats) -> Compare:
        points = encode(values)
        return lambda positions, to: points[positions] @ reference[to].T

    return prepare


def _gaussian(training: Floats) -> Callable[[Floats], Compare]:
    """exp(-|a - b|^2 / its mean), on standardised features whose long tails are pulled in."""
    unit = np.array([np.median(sizes[sizes > 0]) for sizes in np.abs(training.T, order="C")])
    tamed = np.arcsinh(training / unit)
    centre = np.nanmean(tamed, axis=0)
    spread = np.maximum(np.nanstd(tamed, axis=0), 1e-12) * np.sqrt(training.shape[1])

    def encode(tamed: Floats) -> tuple[Floats, Floats]:
        missing = np.isnan(tamed)
        points = np.where(missing, 0, (tamed - centre) / spread)
        halves = np.einsum("ik,ik->i", points, points) / 2
        return points, np.where(missing.all(axis=1), np.inf, halves)

    reference, reference_halves = encode(tamed)

    def prepare(values: Floats) -> Compare:
        points, halves = encode(np.arcsinh(values / unit))

        def compare(positions: Ints, to: Ints) -> Floats:
            exponents = points[positions] @ reference[to].T
            exponents -= halves[positions, None]
            exponents -= reference_halves[to]
            return np.exp(exponents, out=exponents)

        return compare

    return prepare


def _own_columns(table: pd.DataFrame, described: Bools) -> Ints | None:
    """Each entity's own column, if the table is a similarity matrix: one that peaks there.

    Where the columns are not named after the entities, an entity's own is that of its peak, and
    the table must then be nearly symmetric.
    """
    if table.shape[1] < described.sum():
        return None
    values = np.nan_to_num(table.to_numpy())
    column_of = {key: position for position, key in enumerate(match_key(table.columns))}
    own = np.array([column_of.get(key, -1) for key in match_key(table.index)])
    named = (own[described] >= 0).all()
    own = own if named else values.argmax(axis=1)
    square = values[np.ix_(described, own[described])]
    peaks = (square.diagonal() > 0) & (square.diagonal() >= square.max(axis=1))
    others = np.abs(square).sum() - np.abs(square.diagonal()).sum()
    distinct = len(np.unique(own[described])) > 0.75 * len(square)
    fits = named or (distinct and np.abs(square - square.T).sum() < 0.1 * others)
    return own if fits and peaks.mean() > 0.5 else None


def _given(training: Floats, own: Ints, described: Bools) -> Callable[[Floats], Compare]:
    peak = np.nanmax(training[np.flatnonzero(described), own[described]])

    def prepare(values: Floats) -> Compare:
        scaled = np.nan_to_num(values / peak).clip(0, 1) * described
        return lambda positions, to: scaled[np.ix_(positions, to)]

    return prepare


@dataclass(frozen=True)
class Spectrum:
    """K = U diag(values) U^T, which serves every ridge penalty.

    `project` gives K_new U for the entities at some positions of a comparison.
    """

    vectors: Floats
    values: Floats
    project: Callable[[Compare, Ints], Floats]


def spectrum_of(compare: Compare, n_entities: int, rank: int = LANDMARKS) -> Spectrum:
    """Decompose 1 + the training entities' similarity. The 1 gives a regression its intercept."""
    landmarks = np.linspace(0, n_entities - 1, min(n_entities, LANDMARKS)).astype(np.int64)

    def through(basis: Floats, given: Compare, positions: Ints) -> Floats:
        parts = np.array_split(positions, len(positions) // LANDMARKS + 1)
        return np.vstack([given(part, landmarks) @ basis for part in parts]) + basis.sum(axis=0)

    values, vectors = _positive_part(1 + compare(landmarks, landmarks), rank)
    projection = vectors
    if n_entities > LANDMARKS:
        whitening = vectors / np.sqrt(values)
        embedding = through(whitening, compare, np.arange(n_entities))
        values, rotation = _positive_part(embedding.T @ embedding, rank)
        vectors = embedding @ (rotation / np.sqrt(values))
        projection = whitening @ (rotation * np.sqrt(values))
    return Spectrum(vectors, values, lambda given, positions: through(projection, given, positions))


def _positive_part(square: Floats, rank: int) -> tuple[Floats, Floats]:
    """The leading eigenpairs of the symmetric part that are clearly above zero."""
    values, vectors = eigh((square + square.T) / 2, driver="evd", check_finite=False)
    kept = np.flatnonzero(values > 1e-3)[-rank:]
    return values[kept], vectors.take(kept, axis=1)


def unit_rows(values: Floats) -> Floats:
    """Rows scaled to length 1. A row of zeros stays as it is."""
    lengths = np.linalg.norm(values, axis=1, keepdims=True)
    return values / np.where(lengths > 0, lengths, 1.0)


def spearman_rows(values: Floats) -> Floats:
    """Rows whose inner products are Spearman correlations; 0 for a constant or unknown row."""
    ranks = pd.DataFrame(values).rank(axis=1)
    return unit_rows(ranks.sub(ranks.mean(axis=1), axis=0).fillna(0.0).to_numpy())
