"""How far an edge is believed, and how several priors become one."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from nca_core.arrays import Floats
from nca_core.network.prior import as_prior, tidy_network

LAYERS = {
    "collectri": ("curated", 1.0),
    "dorothea": ("DoRothEA", 0.5),
    "remap": ("ChIP-seq", 0.25),
    "literature_chip": ("ChIP-seq", 0.25),
    "archs4": ("co-expression", 0.25),
    "gtex": ("co-expression", 0.25),
}


def reference_confidence(references: pd.Series) -> Floats:
    """The square root of the number of papers, which are joined by semicolons. None counts as 1."""
    return np.sqrt(references.fillna("").astype(str).str.count(";").to_numpy(float) + 1)


def integrate(layers: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    named = {name: layers[name].assign(evidence=kind) for name, (kind, _) in LAYERS.items()}
    return merge_priors(named, {name: weight for name, (_, weight) in LAYERS.items()})


def merge_priors(
    priors: Mapping[str, pd.DataFrame], weights: Mapping[str, float] | None = None
) -> pd.DataFrame:
    tables = []
    for name, network in priors.items():
        prior = as_prior(network)
        pattern, table = prior.pattern, prior.edges()
        length = np.sqrt(pattern.regulator_sums(pattern.confidence**2))[pattern.regulator]
        table["confidence"] = (weights or {}).get(name, 1.0) * pattern.confidence / length
        tables.append(table if "evidence" in table else table.assign(evidence=name))
    return tidy_network(pd.concat(tables))
