"""How far an edge is believed, and how several priors become one."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from nca_core.arrays import Floats
from nca_core.errors import InputError, require_number, unknown
from nca_core.network.pattern import Pattern, prior_weights
from nca_core.network.prior import ANNOTATIONS, as_prior, encode_ids, joined_texts, tidy_network


class Layer(NamedTuple):
    evidence: str
    weight: float
    ranked: bool = False
    """Whether each regulator's targets are listed from the best to the worst."""


LAYERS = {
    "collectri": Layer("curated", 1.0),
    "dorothea": Layer("DoRothEA", 0.34),
    "remap": Layer("ChIP-seq", 0.78, ranked=True),
    "literature_chip": Layer("ChIP-seq", 0.65),
    "archs4": Layer("co-expression", 0.29, ranked=True),
    "gtex": Layer("co-expression", 0.22, ranked=True),
}
"""The sources of `integrated`. benchmarks/fit_prior_weights.py fits their weights."""
PAPER_POWER = 0.7
LEADING_RANKS = 50
"""In a ranked list, the squared confidence has fallen to a half after this many targets."""
FEW_TARGETS = 3
"""A regulon of this size has half the squared length of a large one."""
WEAKEST = 0.012
"""`integrated` leaves out edges of less confidence, about half of all, unless they are curated."""


def reference_confidence(references: pd.Series) -> Floats:
    """It grows with the number of papers, which are joined by semicolons. None counts as one."""
    return (references.fillna("").astype(str).str.count(";").to_numpy(float) + 1) ** PAPER_POWER


def integrate(layers: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The prior `integrated`, from the table of each of its sources as it was read."""
    graded = {name: graded_layer(name, layers[name]) for name in LAYERS}
    merged = merge_priors(graded, {name: layer.weight for name, layer in LAYERS.items()})
    curated = [kinds for kinds in merged["evidence"].unique() if "curated" in kinds]
    kept = (merged["confidence"] >= WEAKEST) | merged["evidence"].isin(curated)
    return merged[kept].reset_index(drop=True)


def graded_layer(name: str, table: pd.DataFrame) -> pd.DataFrame:
    """A source with its kind of evidence, and a confidence from its ranks, papers or repeats."""
    layer = LAYERS[name]
    if layer.ranked:
        rank = table.groupby("source", sort=False).cumcount()
        table = table.assign(confidence=(1 + rank / LEADING_RANKS) ** -0.5)
    elif "references" in table:
        table = table.assign(confidence=reference_confidence(table["references"]))
    elif "confidence" not in table:
        sets = table.groupby(["source", "target"], sort=False)["source"].transform("size")
        table = table.assign(confidence=sets)
    if name == "dorothea":
        # Below grade A, most signs are a guess about the regulator rather than about the edge.
        table = table.assign(weight=table["weight"].where(table["confidence"] == "A"))
    return table.assign(evidence=layer.evidence)


def merge_priors(
    priors: Mapping[str, pd.DataFrame], weights: Mapping[str, float] | None = None
) -> pd.DataFrame:
    """One network from several, in which an edge that they agree on has a higher confidence.

    Each prior has about the same say on a regulator, however many targets it lists, times its
    entry in `weights` (1 by default). The sign with more confidence behind it wins, and the other
    is subtracted. An edge keeps its `evidence` and `references`; a prior without the first gives
    its own name.
    """
    if not isinstance(priors, Mapping) or not priors:
        raise InputError("Give the priors to merge by name, as in {'chip': a, 'curated': b}.")
    for name, weight in (weights or {}).items():
        if name not in priors:
            raise unknown("prior", name, priors)
        require_number(f"The weight of {name}", weight, 1e-9)
    tables = []
    for name, network in priors.items():
        prior = as_prior(network)
        share = (weights or {}).get(name, 1.0) * regulon_shares(prior.pattern)
        table = prior.edges().assign(confidence=share)
        tables.append(table if "evidence" in table else table.assign(evidence=str(name)))
    return tidy_network(_summed(pd.concat(tables, ignore_index=True)))


def regulon_shares(pattern: Pattern) -> Floats:
    """The size of each edge's weight, with a large regulon of usual confidence at unit length."""
    sizes, count = np.abs(prior_weights(pattern)), pattern.n_targets.clip(1)
    length = np.sqrt(pattern.regulator_sums(sizes**2) * (1 + FEW_TARGETS / count))
    grade = np.sqrt(pattern.regulator_sums(pattern.confidence**2) / count)
    return sizes * grade[pattern.regulator] / (grade[grade > 0].mean() * length[pattern.regulator])


def _summed(table: pd.DataFrame) -> pd.DataFrame:
    """One row for each edge of several tidy networks."""
    source, target = encode_ids(table["source"]), encode_ids(table["target"])
    edge, pairs = pd.factorize(source[0] * len(target[1]) + target[0])
    confidence, sign = table["confidence"].to_numpy(), table["weight"].fillna(0).to_numpy()
    lead = np.bincount(edge, sign * confidence)
    unsigned = np.bincount(edge, (sign == 0) * confidence)
    merged = {
        "source": source[1][pairs // len(target[1])],
        "target": target[1][pairs % len(target[1])],
        "weight": np.where(lead == 0, np.nan, np.sign(lead)),
        "confidence": np.maximum(np.abs(lead) + unsigned, 1e-3 * np.bincount(edge, confidence)),
    }
    texts = [name for name in ANNOTATIONS if name in table]
    return pd.DataFrame(
        merged | {name: joined_texts(table[name].to_numpy(), edge, len(pairs)) for name in texts}
    )
