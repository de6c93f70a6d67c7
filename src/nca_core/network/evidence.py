"""How far an edge is believed, and how several priors become one."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from nca_core.arrays import Floats
from nca_core.errors import InputError, require_number, unknown
from nca_core.network.pattern import Pattern, prior_weights
from nca_core.network.prior import (
    ANNOTATIONS,
    CURATED,
    Prior,
    as_prior,
    encode_ids,
    joined_texts,
    tidy_network,
)


class Layer(NamedTuple):
    evidence: str
    weight: float
    ranked: bool = False
    """Whether each regulator's targets are listed from the best to the worst."""


LAYERS = {
    "collectri": Layer(CURATED, 1.0),
    "dorothea": Layer("DoRothEA", 0.35),
    "remap": Layer("ChIP-seq", 0.75, ranked=True),
    "literature_chip": Layer("ChIP-seq", 0.63),
    "archs4": Layer("co-expression", 0.3, ranked=True),
    "gtex": Layer("co-expression", 0.22, ranked=True),
}
"""The sources of `integrated`. benchmarks/fit_prior_weights.py fits their weights."""
YEAST_LAYERS = {"yeastract": Layer("YEASTRACT", 1.0), "yeast_gold": Layer("gold standard", 1.0)}
"""The sources of `yeast`. Each has the same say on a regulator: these were not fitted."""
PAPER_POWER = 0.7
LEADING_RANKS = 50
"""In a ranked list, the squared confidence has fallen to a half after this many targets."""
FEW_TARGETS = 3
"""A regulon of this size has half the squared length of a large one."""
WEAKEST = 0.035
"""`integrated` leaves out an uncurated edge whose shares of its regulons add up to less."""


def reference_confidence(references: pd.Series) -> Floats:
    """It grows with the number of papers, which are joined by semicolons. None counts as one."""
    counts = [text.count(";") if isinstance(text, str) else 0 for text in references.tolist()]
    return (np.array(counts, float) + 1) ** PAPER_POWER


def curated_part(prior: Prior) -> Pattern:
    """The curated edges, believed as their papers warrant; or all, if none is marked as such."""
    pattern, notes = prior.pattern, prior.annotations
    if "evidence" not in notes:
        return pattern
    codes, texts = pd.factorize(notes["evidence"])
    marked = np.array([*(CURATED in str(text).split(";") for text in texts), False])
    edges = np.flatnonzero(marked[codes][pattern.origin])
    if len(edges) in (0, pattern.n_edges):
        return pattern
    confidence = pattern.confidence[edges]
    if "references" in notes:
        confidence = reference_confidence(pd.Series(notes["references"][pattern.origin[edges]]))
    ends = pattern.gene[edges], pattern.regulator[edges], pattern.sign[edges]
    return Pattern(*ends, pattern.n_genes, pattern.n_regulators, confidence, pattern.origin[edges])


def integrate(layers: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The prior `integrated`, from the table of each of its sources as it was read."""
    table = _stacked((name, graded_layer(name, layers[name])) for name in LAYERS)
    curated = table["prior"] == 0
    support = np.bincount(table["edge"], np.where(curated, 1.0, table["confidence"]))
    table = table[support[table["edge"]] >= WEAKEST]
    return _summed(table, [layer.weight for layer in LAYERS.values()])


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
    return _summed(_stacked(priors.items()), [(weights or {}).get(name, 1.0) for name in priors])


def regulon_shares(pattern: Pattern) -> Floats:
    """The size of each edge's weight, with a large regulon of usual confidence at unit length."""
    sizes, count = np.abs(prior_weights(pattern)), pattern.n_targets.clip(1)
    length = np.sqrt(pattern.regulator_sums(sizes**2) * (1 + FEW_TARGETS / count))
    grade = np.sqrt(pattern.regulator_sums(pattern.confidence**2) / count)
    return sizes * grade[pattern.regulator] / (grade[grade > 0].mean() * length[pattern.regulator])


def _stacked(priors: Iterable[tuple[str, pd.DataFrame]]) -> pd.DataFrame:
    """The priors' edges with their shares as confidence, and numbers for each edge and prior."""
    tables = []
    for number, (name, network) in enumerate(priors):
        prior = as_prior(network)
        table = prior.edges()
        table["confidence"], table["prior"] = regulon_shares(prior.pattern), np.int16(number)
        if "evidence" not in table:
            table["evidence"] = str(name)
        tables.append(table)
    table = pd.concat(tables, ignore_index=True)
    tables.clear()  # Millions of rows: no second copy is kept.
    (regulator, _), (gene, targets) = encode_ids(table["source"]), encode_ids(table["target"])
    table["edge"] = pd.factorize(regulator * len(targets) + gene)[0]
    return table


def _summed(table: pd.DataFrame, weights: Sequence[float]) -> pd.DataFrame:
    edge, first = pd.factorize(table["edge"])[0], ~table["edge"].duplicated()
    confidence = table["confidence"].to_numpy() * np.array(weights)[table["prior"]]
    sign = table["weight"].fillna(0).to_numpy()
    lead, unsigned = (
        np.bincount(edge, sign * confidence),
        np.bincount(edge, (sign == 0) * confidence),
    )
    merged = table.loc[first, ["source", "target"]].assign(
        weight=np.where(lead == 0, np.nan, np.sign(lead)),
        confidence=np.maximum(np.abs(lead) + unsigned, 1e-3 * np.bincount(edge, confidence)),
    )
    for name in table.columns.intersection(ANNOTATIONS):
        merged[name] = joined_texts(table[name].to_numpy(), edge, len(merged))
    if "kind" in table:
        # Pathways and regulators together are sets of genes, and no more.
        kinds = table["kind"].fillna("regulator").unique()
        merged["kind"] = kinds[0] if len(kinds) == 1 else "gene set"
    return tidy_network(merged)
