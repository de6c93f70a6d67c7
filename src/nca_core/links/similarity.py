"""Similarity between entities, from feature blocks of any kind and in any unit."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nca_core.arrays import Bools, Floats, Ints

Blocks = dict[str, pd.DataFrame]
Compare = Callable[[Floats, Ints], Floats]


@dataclass(frozen=True)
class View:
    """One reading of the features: how alike two entities are, from 0 to 1.

    `similarity(blocks, positions, to)` compares the entities at `positions` of any blocks with the
    training entities at `to`. An entity of which the block says nothing is like no other.
    """

    name: str
    similarity: Callable[[Blocks, Ints, Ints], Floats]


def views_of(blocks: Blocks) -> list[View]:
    """Read 0/1 features as sets, others as measurements, and a similarity matrix as itself too."""
    views = []
    for name, block in blocks.items():
        values = block.to_numpy()
        described = ~np.isnan(values).all(axis=1)
        if not described.any():
            continue
        binary = ((values == 0) | (values == 1) | np.isnan(values)).all(axis=0)
        varies = np.ptp(np.nan_to_num(values), axis=0) > 0
        for kind, chosen, reading in [("sets", binary, _cosine), ("values", ~binary, _gaussian)]:
            features = np.flatnonzero(chosen & varies)
            if len(features):
                views.append(_view(name, kind, features, reading(values[:, features])))
        own = _own_columns(block, described)
        if own is not None:
            views.append(_view(name, "given", own, _given(values, own, described)))
    return views


def mean_view(views: list[View]) -> View:
    def similarity(blocks: Blocks, positions: Ints, to: Ints) -> Floats:
        total = np.zeros((len(positions), len(to)))
        for view in views:
            total += view.similarity(blocks, positions, to)
        return total / max(len(views), 1)

    return View("all features", similarity)


def _view(block: str, kind: str, features: Ints, compare: Compare) -> View:
    def similarity(blocks: Blocks, positions: Ints, to: Ints) -> Floats:
        return compare(blocks[block].to_numpy()[np.ix_(positions, features)], to)

    return View(f"{block} ({kind})", similarity)


def _cosine(training: Floats) -> Compare:
    """The cosine between sets, in which a rare member counts for more."""
    rarity = np.log1p(len(training) / np.nansum(training, axis=0))

    def encode(values: Floats) -> Floats:
        return unit_rows(np.nan_to_num(values) * rarity)

    reference = encode(training)
    return lambda values, to: encode(values) @ reference[to].T


def _gaussian(training: Floats) -> Compare:
    """exp(-|a - b|^2 / its mean), on standardised features whose long tails are pulled in."""
    unit = np.nanmedian(np.where(training == 0, np.nan, np.abs(training)), axis=0)
    tamed = np.arcsinh(training / unit)
    centre = np.nanmean(tamed, axis=0)
    spread = np.maximum(np.nanstd(tamed, axis=0), 1e-12) * np.sqrt(2 * training.shape[1])

    def encode(values: Floats) -> tuple[Floats, Floats]:
        points = np.nan_to_num((np.arcsinh(values / unit) - centre) / spread)
        return points, np.where(np.isnan(values).all(axis=1), np.inf, (points**2).sum(axis=1))

    reference, reference_norms = encode(training)

    def compare(values: Floats, to: Ints) -> Floats:
        points, norms = encode(values)
        return np.exp(2 * points @ reference[to].T - norms[:, None] - reference_norms[to])

    return compare


def _own_columns(block: pd.DataFrame, described: Bools) -> Ints | None:
    """Each entity's own column, if the block is a similarity matrix: one that peaks there."""
    column_of = {label: position for position, label in enumerate(block.columns.astype(str))}
    own = np.array([column_of.get(label, -1) for label in block.index.astype(str)])
    if (own[described] < 0).any():
        return None
    square = np.nan_to_num(block.to_numpy()[np.ix_(described, own[described])])
    peaks = (square.diagonal() > 0) & (square.diagonal() >= square.max(axis=1))
    return own if peaks.mean() > 0.5 else None


def _given(training: Floats, own: Ints, described: Bools) -> Compare:
    peak = np.nanmax(training[np.flatnonzero(described), own[described]])
    return lambda values, to: np.nan_to_num(values[:, to] / peak).clip(0, 1) * described[to]


def unit_rows(values: Floats) -> Floats:
    """Rows scaled to length 1. A row of zeros stays as it is."""
    lengths = np.linalg.norm(values, axis=1, keepdims=True)
    return values / np.where(lengths > 0, lengths, 1.0)


def spearman_rows(values: Floats) -> Floats:
    """Rows whose inner products are Spearman correlations; 0 for a constant or unknown row."""
    ranks = pd.DataFrame(values).rank(axis=1)
    return unit_rows(ranks.sub(ranks.mean(axis=1), axis=0).fillna(0.0).to_numpy())
