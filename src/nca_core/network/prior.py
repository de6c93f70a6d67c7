"""The labelled prior: an edge list or a matrix, in any order and spelling, to one tidy form."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from nca_core.arrays import Floats, Ints
from nca_core.errors import InputError, examples
from nca_core.io.catalogue import CONFIDENCE, SET_KINDS
from nca_core.names import id_texts, match_key, natural_keys
from nca_core.network.pattern import Pattern

GRADES = {"a": 1.0, "b": 0.7, "c": 0.5, "d": 0.35, "e": 0.25}
"""The confidence of DoRothEA's letters."""
ANNOTATIONS = ("evidence", "references")
"""Columns of text about an edge, whose items are joined by semicolons."""
CURATED = "curated"
"""The `evidence` of an edge that was read from a paper."""
_SLIGHTEST = 1e-12


@dataclass(frozen=True, eq=False)
class Prior:
    """A pattern with its labels. A regulator may have no edge."""

    pattern: Pattern
    targets: pd.Index
    regulators: pd.Index
    annotations: dict[str, np.ndarray] = field(default_factory=dict)
    """The network's `evidence` and `references`, if it has them, at `pattern.origin`."""
    kind: str = "regulator"
    """What its sets are: one of SET_KINDS. Only a regulator has a transcript of its own."""
    name: str = ""
    """The row of sources.tsv that it came from, if `load_prior` gave it."""

    def edges(self) -> pd.DataFrame:
        """source, target and weight (+1, -1 or NaN for unknown), in the pattern's order.

        Confidence and annotations follow, where the network has any, and an unusual `kind`.
        """
        pattern = self.pattern
        graded = {"confidence": pattern.confidence} if (pattern.confidence != 1).any() else {}
        return pd.DataFrame(
            {
                "source": self.regulators[pattern.regulator],
                "target": self.targets[pattern.gene],
                "weight": np.where(pattern.sign == 0, np.nan, pattern.sign),
            }
            | graded
            | {name: texts[pattern.origin] for name, texts in self.annotations.items()}
            | ({} if self.kind == "regulator" else {"kind": self.kind})
        )

    def select(self, regulators: Ints) -> "Prior":
        """The sub-network of the regulators with these ascending numbers."""
        pattern, genes, _ = self.pattern.select(regulators)
        return replace(
            self,
            pattern=pattern,
            targets=self.targets[genes],
            regulators=self.regulators[regulators],
        )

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
    DoRothEA) or `sign` serves. `confidence` is a positive number or a letter from A to E. A
    repeated edge has its highest confidence, and all of its evidence and references.

    The size of a weight, against those of its regulator's other edges, multiplies the confidence.
    """
    prior, sizes = _listed(network)
    if sizes is None:
        return prior
    pattern, known = prior.pattern, ~np.isnan(sizes)
    sizes = sizes / np.nanmax(sizes)
    squares = pattern.regulator_sums(np.nan_to_num(sizes) ** 2)
    usual = np.sqrt(squares / pattern.regulator_sums(known).clip(1)).clip(1e-300)
    relative = np.where(known, sizes / usual[pattern.regulator], 1.0).clip(
        _SLIGHTEST, 1 / _SLIGHTEST
    )
    return replace(prior, pattern=replace(pattern, confidence=pattern.confidence * relative))


def _listed(network: pd.DataFrame) -> tuple[Prior, Floats | None]:
    """The prior by its signs alone and, if they are graded, the sizes of its edges' weights."""
    if not isinstance(network, pd.DataFrame):
        raise InputError(f"The network must be a DataFrame, not a {type(network).__name__}.")
    headers = dict(zip(match_key(network.columns), range(network.shape[1]), strict=True))
    confidence, annotations, kind = np.empty(0), {}, "regulator"
    if "source" in headers and "target" in headers:
        regulator, regulators = encode_ids(network.iloc[:, headers["source"]], natural=True)
        gene, targets = encode_ids(network.iloc[:, headers["target"]])
        weight = np.full(len(network), np.nan)
        if signs := [headers[name] for name in ("weight", "mor", "sign") if name in headers]:
            weight = _numbers(network.iloc[:, signs[:1]], "Weights must be numbers")[:, 0]
        if grades := [headers[key] for name in CONFIDENCE if (key := name.lower()) in headers]:
            confidence = _confidence(network.iloc[:, grades[0]])
        named = [name for name in ANNOTATIONS if name in headers]
        annotations = {name: network.iloc[:, headers[name]].to_numpy(object) for name in named}
        if "kind" in headers:
            kind = set_kind(network.iloc[:, headers["kind"]])
        if kind != "regulator" and np.isnan(weight).all():
            weight = np.ones(len(weight))  # A set is up when its genes are.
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
        regulator, regulators = encode_ids(network.columns, natural=True)
        gene, targets = encode_ids(network.index)
        regulator, gene = regulator[columns], gene[rows]
    origin = np.arange(len(gene))
    if not (present := (gene >= 0) & (regulator >= 0) & (weight != 0)).all():
        gene, regulator, weight, origin = (a[present] for a in (gene, regulator, weight, origin))
        confidence = confidence[present] if len(confidence) else confidence
    if not len(gene):
        raise InputError("The network has no edges.")
    if not (used := np.bincount(gene, minlength=len(targets)) > 0).all():
        gene, targets = (np.cumsum(used) - 1)[gene], targets[used]
    sign, shape = np.subtract(weight > 0, weight < 0, dtype=float), (len(targets), len(regulators))
    pattern = Pattern.from_edges(gene, regulator, sign, shape, confidence, origin)
    origin_name = str(network.attrs.get("source", ""))
    prior = without_repeats(Prior(pattern, targets, regulators, annotations, kind, origin_name))
    if not ((sizes := np.abs(weight)) != 1)[sign != 0].any():
        return prior, None
    if np.isinf(sizes).any():
        raise InputError("A weight must be a finite number, and the network has infinite ones.")
    sizes = np.fmax.reduceat(sizes[np.searchsorted(origin, pattern.origin)], _firsts(pattern))
    return prior, np.where(prior.pattern.sign == 0, np.nan, sizes)


def set_kind(column: pd.Series) -> str:
    """What a column `kind` says that the sets are. One with other words means something else."""
    words = {word.replace("_", " ") for word in match_key(column.dropna().unique())}
    if not words or not words <= set(SET_KINDS):
        return "regulator"
    if len(words) > 1:
        raise InputError(
            f"The network's column kind mixes {examples(sorted(words))}. Fit each kind by itself."
        )
    return words.pop()


def tidy_network(network: pd.DataFrame) -> pd.DataFrame:
    """One row an edge, sorted. A regulator without an edge has a row without a target."""
    prior, sizes = _listed(network)
    edges = prior.edges()
    if sizes is not None:
        edges["weight"] *= sizes
    edges = edges.iloc[prior.pattern.by_regulator].reset_index(drop=True)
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


def encode_ids(ids: pd.Series | pd.Index, natural: bool = False) -> tuple[Ints, pd.Index]:
    """Number the ids in an order that the input's order does not affect. A blank id gets -1."""
    codes, distinct = pd.factorize(ids)
    spellings = np.array(id_texts(distinct), object)
    same, folded = pd.factorize(match_key(spellings.tolist()))
    keys, labels = folded.tolist(), spellings
    if len(keys) < len(spellings):
        # Of several spellings, the first in order is written last, and so stays.
        last, labels = np.argsort(spellings)[::-1], spellings[: len(keys)].copy()
        labels[same[last]] = spellings[last]
    order = sorted(range(len(keys)), key=keys.__getitem__)
    if natural:
        order.sort(key=natural_keys(keys).__getitem__)
    kept = np.array(order[1:] if order and not keys[order[0]] else order, np.int64)
    numbers = np.full(len(keys), -1)
    numbers[kept] = np.arange(len(kept))
    return np.append(numbers[same], -1)[codes], pd.Index(labels[kept], dtype=object)


def _confidence(column: pd.Series) -> Floats:
    """An edge without one gets the lowest that any edge has."""
    if column.dtype.kind in "fiu":
        values = column.to_numpy(float, na_value=np.nan)
    else:
        codes, distinct = pd.factorize(column)
        words = match_key(distinct).to_series()
        numbers = pd.to_numeric(words, errors="coerce").fillna(words.map(GRADES))
        values = np.append(numbers.where(numbers.notna() | (words == ""), 0), np.nan)[codes]
    if (wrong := (values <= 0) | np.isinf(values)).any():
        raise InputError(
            "An edge's confidence must be a positive number or a letter from A to E, not "
            f"{examples(column[wrong].unique())}. Without that column, all edges count alike."
        )
    if (blank := np.isnan(values)).any():
        return np.where(blank, 1.0 if blank.all() else np.nanmin(values), values)
    return values


def _firsts(edges: Pattern) -> Ints:
    """Where each run of repeats of an edge starts."""
    first = np.append(True, edges.regulator[1:] != edges.regulator[:-1])
    first[1:] |= edges.gene[1:] != edges.gene[:-1]
    return np.flatnonzero(first)


def without_repeats(prior: Prior) -> Prior:
    """Merge the edges that `Pattern.from_edges` left side by side."""
    edges = prior.pattern
    if len(starts := _firsts(edges)) == edges.n_edges:
        return prior
    first = np.zeros(edges.n_edges, bool)
    first[starts] = True
    sign = np.maximum.reduceat(edges.sign, starts) + np.minimum.reduceat(edges.sign, starts)
    confidence = np.maximum.reduceat(edges.confidence, starts)
    shape = edges.n_genes, edges.n_regulators
    merged = Pattern(edges.gene[first], edges.regulator[first], np.sign(sign), *shape, confidence)
    annotations = {
        name: joined_texts(texts[edges.origin], np.cumsum(first) - 1, len(starts))
        for name, texts in prior.annotations.items()
    }
    return replace(prior, pattern=merged, annotations=annotations)


def joined_texts(texts: np.ndarray, group: Ints, n_groups: int) -> np.ndarray:
    """For each group, the distinct items of its texts, sorted and joined by semicolons."""
    codes, distinct = pd.factorize(texts)
    items = [
        {item.strip() for item in text.split(";")} - {""}
        for text in id_texts(pd.Index(distinct.tolist()))
    ]
    group, codes = group[codes >= 0], codes[codes >= 0]
    turn = pd.Series(group).groupby(group).cumcount().to_numpy()
    # Few combinations occur, so each is joined once: all groups take their nth text together.
    unions: list[set[str]] = [set()]
    union = np.zeros(n_groups, np.int64)
    for nth in range(turn.max(initial=-1) + 1):
        at = group[turn == nth]
        pair, pairs = pd.factorize(union[at] * len(items) + codes[turn == nth])
        union[at] = len(unions) + pair
        unions += [unions[p // len(items)] | items[p % len(items)] for p in pairs.tolist()]
    return np.array([";".join(sorted(found)) or None for found in unions], object)[union]
