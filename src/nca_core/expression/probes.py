"""From probes to genes."""

import numpy as np
import pandas as pd


def annotate(probes: pd.Index, annotation: pd.Series) -> pd.Series:
    """Each probe's symbols, joined by ///, or an empty text if the annotation gives none."""
    return annotation[~annotation.index.duplicated()].reindex(probes).fillna("")


def collapse(values: pd.DataFrame, genes: pd.Series, rule: str) -> pd.DataFrame:
    """One row for each gene, sorted by name. `genes` names the gene of each row.

    `highest_mean` keeps the probe with the highest mean level, among those with the most values.
    `mean` and `median` combine the probes' departures from their own means, so that a missing
    value does not shift the gene.
    """
    names = pd.Index(genes.to_numpy(), name="gene")
    level = values.mean(axis=1).to_numpy()
    if rule == "highest_mean":
        order = np.lexsort((-level, -values.count(axis=1).to_numpy()))
        best = order[~names[order].duplicated()]
        return values.iloc[best].set_axis(names[best]).sort_index()
    departures = values.sub(level, axis=0).groupby(names).agg(rule)
    return departures.add(pd.Series(level).groupby(names).agg(rule), axis=0)


def summed(values: pd.DataFrame, genes: pd.Series) -> pd.DataFrame:
    """The sum of each gene's rows, sorted by name. Few repeat, so most rows are only copied."""
    codes, names = pd.factorize(genes.to_numpy(), sort=True)
    rows, counts = np.flatnonzero(codes >= 0), np.bincount(codes + 1)[1:]
    chosen = np.empty(len(names), np.int64)
    chosen[codes[rows]] = rows
    sums, repeated = values.to_numpy().T.take(chosen, axis=1).T, rows[counts[codes[rows]] > 1]
    sums[counts > 1] = values.iloc[repeated].groupby(codes[repeated]).sum(min_count=1)
    return pd.DataFrame(sums, pd.Index(names, name="gene"), values.columns, copy=False)
