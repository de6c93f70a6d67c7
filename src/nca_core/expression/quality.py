"""The tables behind the quality figures."""

import numpy as np
import pandas as pd

_QUANTILES = {"q05": 0.05, "q25": 0.25, "median": 0.5, "q75": 0.75, "q95": 0.95}
_MA_SAMPLES = 4
_MA_POINTS = 2000
_PCA_GENES = 2000


def distributions(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """Quantiles of each sample, before and after normalisation."""
    tables = {
        stage: values.quantile(list(_QUANTILES.values())).set_axis(list(_QUANTILES)).T
        for stage, values in {"before": before, "after": after}.items()
    }
    return pd.concat(tables, names=["stage", "sample"]).reset_index()


def ma_points(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """Level (A) and departure from the mean sample (M), for the samples that changed most.

    The rows are evenly spaced in rank of level.
    """
    ranked = np.argsort(before.mean(axis=1).to_numpy(), kind="stable")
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
    centred = values.sub(values.mean(axis=1), axis=0).fillna(0).to_numpy()
    centred = centred[np.argsort(-centred.var(axis=1), kind="stable")[:_PCA_GENES]]
    variances, axes = np.linalg.eigh(centred.T @ centred)
    variances = variances.clip(min=0)
    table = design[["sample", "condition", "time"]].copy()
    for number in (1, 2):
        axis = axes[:, -number]
        table[f"pc{number}"] = (
            axis * np.sign(axis[np.abs(axis).argmax()]) * variances[-number] ** 0.5
        )
        table[f"pc{number}_share"] = variances[-number] / (variances.sum() or 1)
    return table
