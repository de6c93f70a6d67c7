"""Simulated links with planted groups, which the features reveal through noise."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from nca_core.arrays import Floats, Ints


@dataclass(frozen=True)
class PlantedLinks:
    links: pd.DataFrame
    row_features: pd.DataFrame
    column_features: pd.DataFrame


def simulate_links(
    seed: int,
    shape: tuple[int, int] = (240, 120),
    n_links: int = 1200,
    n_features: tuple[int, int] = (24, 20),
    n_groups: int = 8,
    noise: float = 0.3,
    stray: float = 0.1,
) -> PlantedLinks:
    """Rows link to the popular columns of their own group, but for a share of `stray` links.

    Each feature marks one group, under exponential noise, so none is negative. A column's mark
    grows with its popularity.
    """
    rng = np.random.default_rng(seed)
    n_rows, n_columns = shape
    row_groups = np.arange(n_rows) % n_groups
    popularity = rng.lognormal(sigma=2.0, size=n_columns)
    n_stray = round(stray * n_links)
    degrees = rng.multinomial(n_links - n_stray, np.full(n_rows, 1 / n_rows))
    pairs = [np.column_stack([rng.integers(n, size=n_stray) for n in shape])]
    for group in range(n_groups):
        rows, columns = np.flatnonzero(row_groups == group), np.arange(group, n_columns, n_groups)
        waits = rng.exponential(size=(len(rows), len(columns))) / popularity[columns]
        first, second = np.nonzero(waits.argsort(axis=1).argsort(axis=1) < degrees[rows, None])
        pairs.append(np.column_stack([rows[first], columns[second]]))
    linked = np.unique(np.vstack(pairs), axis=0)

    def features(kind: str, groups: Ints, width: int, strength: Floats) -> pd.DataFrame:
        profiles = np.arange(width) % n_groups == np.arange(n_groups)[:, None]
        values = strength[:, None] * profiles[groups]
        values += noise * rng.exponential(size=values.shape)
        ids = pd.Index([f"simulated_{kind}_{n + 1}" for n in range(len(groups))], name="id")
        return pd.DataFrame(values, ids, [f"feature_{n + 1}" for n in range(width)])

    of_rows = features("row", row_groups, n_features[0], np.ones(n_rows))
    column_groups = np.arange(n_columns) % n_groups
    of_columns = features("column", column_groups, n_features[1], 2 * popularity / (2 + popularity))
    links = {"row_id": of_rows.index[linked[:, 0]], "column_id": of_columns.index[linked[:, 1]]}
    return PlantedLinks(pd.DataFrame(links), of_rows, of_columns)
