"""The labelled prior: an edge list or a matrix, in any order and spelling, to one tidy form."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from nca_core.arrays import Floats, Ints
from nca_core.errors import InputError, examples
from nca_core.names import id_texts, match_key, natural_key
from nca_core.network.pattern import Pattern


@dataclass(frozen=True, eq=False)
class Prior:
    """A pattern with its labels. A regulator may have no edge."""

    pattern: Pattern
    targets: pd.Index
    regulators: pd.Index

    def edges(self) -> pd.DataFrame:
        """source, target and weight (+1, -1 or NaN for unknown), in the pattern's order."""
        pattern = self.pattern
        return pd.DataFrame(
            {
                "source": self.regulators[pattern.regulator],
                "target": self.targets[pattern.gene],
                "weight": np.where(pattern.sign == 0, np.nan, pattern.sign),
            }
        )

    def select(self, regulators: Ints) -> "Prior":
        """The sub-network of the regulators with these ascending numbers."""
        pattern, genes, _ = self.pattern.select(regulators)
        return Prior(pattern, self.targets[genes], self.regulators[regulators])

    def locate(self, regulators: list[str], purpose: str) -> Ints:
        """The numbers of the named regulators."""
        found = match_key(self.regulators).get_indexer(match_key(regulators))
        if (found < 0).any():
            absent = examples(name for name, at in zip(regulators, found, strict=True) if at < 0)
            raise InputError(f"{purpose} names regulators that the network lacks: {absent}.")
        return found.astype(np.int64)


def as_prior(network: pd.DataFrame) -> Prior:
    """Read an edge list (source, target, optional weight) or a genes x regulators matrix.

    Repeated edges merge. One with both signs has an unknown sign; an unknown sign yields to a
    known one. A weight of 0 is no edge, as in a matrix. Without `weight`, a column `mor` (as in
    DoRothEA) or `sign` serves.
    """
    if not isinstance(network, pd.DataFrame):
        raise InputError(f"The network must be a DataFrame, not a {type(network).__name__}.")
    headers = dict(zip(match_key(network.columns), range(network.shape[1]), strict=True))
    if "source" in headers and "target" in headers:
        regulator, regulators = _encode(network.iloc[:, headers["source"]], natural=True)
        gene, targets = _encode(network.iloc[:, headers["target"]])
        weight = np.full(len(network), np.nan)
        if signs := [headers[name] for name in ("weight", "mor", "sign") if name in headers]:
            weight = _numbers(network.iloc[:, signs[:1]], "Weights must be numbers")[:, 0]
    else:
        values = _numbers(
            network,
            "A network needs the columns source and target, or is a matrix of numbers with "
            f"genes as its index; this one has the columns {examples(network.columns)}",
        )
        rows, columns = np.nonzero(np.nan_to_num(values))
        weight = values[rows, columns]
        if (weight == 1).all():
            weight = np.full(len(weight), np.nan)
        regulator, regulators = _encode(network.columns, natural=True)
        gene, targets = _encode(network.index)
        regulator, gene = regulator[columns], gene[rows]
    return _merge(gene, regulator, weight, targets, regulators)


def tidy_network(network: pd.DataFrame) -> pd.DataFrame:
    """One row an edge, sorted. A regulator without an edge has a row without a target."""
    prior = as_prior(network)
    edges = prior.edges().iloc[prior.pattern.by_regulator].reset_index(drop=True)
    idle = prior.regulators[prior.pattern.n_targets == 0]
    if len(idle):
        edges = edges.reindex(range(len(edges) + len(idle)))
        edges.iloc[-len(idle) :, 0] = idle
    return edges


def _numbers(table: pd.DataFrame, rule: str) -> Floats:
    try:
        return table.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"{rule} ({error}).") from None


def _encode(ids: pd.Series | pd.Index, natural: bool = False) -> tuple[Ints, pd.Index]:
    """Number the ids in an order that the input's order does not affect. A blank id gets -1."""
    codes, distinct = pd.factorize(ids)
    spellings = id_texts(distinct)
    keys = match_key(spellings).tolist()
    label = {key: name for name, key in sorted(zip(spellings, keys, strict=True), reverse=True)}
    label.pop("", None)
    ordered = sorted(sorted(label), key=natural_key) if natural else sorted(label)
    number = {key: place for place, key in enumerate(ordered)}
    numbers = np.array([*(number.get(key, -1) for key in keys), -1], np.int64)
    return numbers[codes], pd.Index([label[key] for key in ordered], dtype=object)


def _merge(
    gene: Ints, regulator: Ints, weight: Floats, targets: pd.Index, regulators: pd.Index
) -> Prior:
    present = (gene >= 0) & (regulator >= 0) & (weight != 0)
    if not present.any():
        raise InputError("The network has no edges.")
    gene, regulator, weight = gene[present], regulator[present], weight[present]
    pairs, pair = np.unique(gene * len(regulators) + regulator, return_inverse=True)
    activates, represses = np.bincount(pair, weight > 0) > 0, np.bincount(pair, weight < 0) > 0
    used, gene = np.unique(pairs // len(regulators), return_inverse=True)
    sign = activates.astype(float) - represses
    pattern = Pattern(gene, pairs % len(regulators), sign, len(used), len(regulators))
    return Prior(pattern, targets[used], regulators)
