"""From probes to genes."""

import numpy as np
import pandas as pd

from nca_core.errors import InputError, examples


def annotate(probes: pd.Index, annotation: pd.Series) -> pd.Series:
    """Each probe's symbols, joined by ///, or an empty text if the annotation gives none."""
    annotation = annotation[~annotation.index.duplicated()]
    known = probes.isin(annotation.index)
    if known.mean() < 0.1:
        raise InputError(
            f"The annotation lists only {known.sum()} of the {len(probes)} probes, so it is for "
            f"another platform. The table has {examples(probes, 3)}; the annotation has "
            f"{examples(annotation.index, 3)}."
        )
    return annotation.reindex(probes).fillna("")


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
