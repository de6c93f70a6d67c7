"""The tables behind the quality figures."""

import numpy as np
import pandas as pd

from nca_core.arrays import Floats

_QUANTILES = {"q05": 0.05, "q25": 0.25, "median": 0.5, "q75": 0.75, "q95": 0.95}
_MA_SAMPLES = 4
_MA_POINTS = 2000
_PCA_GENES = 2000


def distributions(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """Quantiles of each sample, before and after normalisation."""
    tables = {
        stage: pd.DataFrame(map(_quantiles, values.to_numpy().T), values.columns, list(_QUANTILES))
        for stage, values in {"before": before, "after": after}.items()
    }
    return pd.concat(tables, names=["stage", "sample"]).reset_index()


def _quantiles(sample: Floats) -> Floats:
    ordered = np.sort(sample)[: np.count_nonzero(~np.isnan(sample))]
    places = np.array(list(_QUANTILES.values())) * (len(ordered) - 1)
    below, above = (ordered[at(places).astype(int)] for at in (np.floor, np.ceil))
    return below + (places % 1) * (above - below)


def _row_moments(values: pd.DataFrame) -> tuple[Floats, Floats]:
    """Each row's mean and sum of squares around it, sample by sample to spare memory."""
    samples = values.to_numpy().T
    mean = sum(map(_or_zero, samples)) / np.maximum(sum(~np.isnan(x) for x in samples), 1)
    return mean, sum((_or_zero(sample - mean) ** 2 for sample in samples), np.zeros(len(mean)))


def _or_zero(values: Floats) -> Floats:
    return np.where(np.isnan(values), 0, values)


def ma_points(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """Level (A) and departure from the mean sample (M), for the samples that changed most.

    The rows are evenly spaced in rank of level.
    """
    ranked = np.argsort(_row_moments(before)[0], kind="stable")
    rows = ranked[np.linspace(0, len(ranked) - 1, min(len(ranked), _MA_POINTS)).astype(int)]
    stages = {"before": before.iloc[rows], "after": after.iloc[rows]}
    samples = (stages["after"] - stages["before"]).abs().mean().nlargest(_MA_SAMPLES).index
    tables = []
    for stage, values in stages.items():
        level = values.mean(axis=1).to_numpy()
        for sample in samples:
            departure = values[sample].to_numpy() - level
            points = {"stage": stage, "sample": sample, "level": level, "departure": departure}
            tables.append(pd.DataFrame(points))
    return pd.concat(tables, ignore_index=True).dropna().round(4)


def sample_components(values: pd.DataFrame, design: pd.DataFrame) -> pd.DataFrame:
    """Each sample's first two principal components, over the most variable genes.

    A missing value stands at its gene's mean, where it pulls its sample in no direction.
    """
    mean, squares = _row_moments(values)
    rows = np.argsort(-squares, kind="stable")[:_PCA_GENES]
    centred = _or_zero(values.to_numpy()[rows] - mean[rows, None])
    variances, axes = np.linalg.eigh(centred.T @ centred)
    variances, axes = np.append(0, variances.clip(min=0)), np.hstack([0 * axes[:, :1], axes])
    table = design[["sample", "condition", "time"]].copy()
    table["n_genes"] = len(rows)
    for number in (1, 2):
        axis = axes[:, -number]
        table[f"pc{number}"] = (
            axis * np.sign(axis[np.abs(axis).argmax()]) * variances[-number] ** 0.5
        )
        table[f"pc{number}_share"] = variances[-number] / (variances.sum() or 1)
    return table
