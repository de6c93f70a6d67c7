"""Which gene an id or a symbol stands for in a species, and which human gene it serves as."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nca_core.arrays import Bools, Ints
from nca_core.errors import Unavailable
from nca_core.io.catalogue import GENE_SOURCES, GENE_TABLES, catalogue, derived, fetch
from nca_core.io.species import VERTEBRATES
from nca_core.provenance import checksum

_LEAST_SUPPORT = 0.5
"""A second gene serves as the same human one if it has this share of the first one's support."""
_SECONDS_UNTIL_RETRY = 60

_failures: dict[tuple[str | None, ...], tuple[float, str]] = {}
_own_files = ContextVar[Mapping[str, Path]]("own_files", default=MappingProxyType({}))


class Found(NamedTuple):
    """For each id, its gene's number and that of the human gene which it serves as.

    Both are -1 if the id is unknown or ambiguous. `former` is 1 for a synonym.
    """

    gene: Ints
    human: Ints
    former: Ints


@contextmanager
def reading(files: Mapping[str, Any]) -> Iterator[None]:
    """Within the block, the sources that `files` names are read from there."""
    token = _own_files.set({name: Path(files[name]) for name in GENE_SOURCES if name in files})
    try:
        yield
    finally:
        _own_files.reset(token)


def checksums(species: str) -> dict[str, str]:
    """The SHA-256 of each file that the species' genes are looked up in."""
    own = _own_files.get()
    return {
        name: checksum(own[name]) if name in own else catalogue()[name]["sha256"]
        for name in GENE_TABLES[species]
    }


def look_up(ids: pd.Index, species: str) -> Found:
    """The genes of ids in any letter case."""
    table = _table(species)
    keys = pc.utf8_upper(pa.array(ids.to_numpy(), pa.string())).dictionary_encode()
    # Hashing the ids and passing the table over them takes half the time of the reverse.
    hits = pc.index_in(table["key"], keys.dictionary)
    rows = np.full(len(keys.dictionary), -1)
    rows[hits.drop_null().to_numpy()] = pc.indices_nonzero(hits.is_valid()).to_numpy()
    rows = rows[keys.indices.to_numpy()]
    columns = (table[name].to_numpy()[rows] for name in Found._fields)
    return Found(*(np.where(rows < 0, -1, column) for column in columns))


def symbols(genes: Ints, species: str) -> np.ndarray:
    """The newest symbol of each gene, or None for -1."""
    return _table(species)["symbol"].take(pa.array(genes, mask=genes < 0)).to_numpy()


def has_orthologue(human: Ints, species: str) -> Bools:
    """Whether any gene of the species serves as each of these human genes."""
    return (human >= 0) & np.isin(human, _table(species)["human"].to_numpy(), kind="table")


def entrez_species(numbers: Ints) -> str | None:
    """The vertebrate of which many of these are genes with an orthologue, while no other is."""
    rows = _vertebrate_rows().select(["taxon_id", "entrez"]).drop_null()
    taxon, entrez = rows["taxon_id"].to_numpy(), rows["entrez"].to_numpy()
    found = np.isin(entrez, numbers)
    counts = {name: len(set(entrez[found & (taxon == v.taxon)])) for name, v in VERTEBRATES.items()}
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] > max(0.3 * len(numbers), 0.9 * sum(counts.values())) else None


def _table(species: str) -> pa.Table:
    return _table_of(species, *checksums(species).values())


@cache
def _table_of(species: str, *digests: str) -> pa.Table:
    return derived(f"{species}-genes", [*_code(), *digests], lambda: _build(species))


def _code() -> list[str]:
    return [checksum(Path(__file__).with_name(name)) for name in ("tables.py", "publishers.py")]


def _vertebrate_rows() -> pa.Table:
    def build() -> pa.Table:
        from nca_core.genes.publishers import vertebrate_rows

        return vertebrate_rows(_located)

    return derived("vertebrates", [*_code(), checksums("rat")["vertebrate_genes"]], build)


def _build(species: str) -> pa.Table:
    from nca_core.genes import publishers

    alone = {
        "human": publishers.human_names,
        "yeast": publishers.yeast_names,
        "ecoli": publishers.ecoli_names,
    }
    if species in alone:
        names, pairs = alone[species](_located), None
    elif species == "mouse":
        names, pairs = publishers.mouse_genes(_located)
    else:
        names, pairs = publishers.vertebrate_genes(_vertebrate_rows(), species)
    codes, distinct = pd.factorize(names["symbol"])
    names = names.assign(gene=codes, human=codes if species == "human" else -1)
    if pairs is not None:
        names["human"] = names["gene"].map(_orthologues(names, pairs)).fillna(-1)
    numbers = {name: names[name].to_numpy(np.int32) for name in Found._fields}
    # Row g holds the symbol of gene g, whatever its key.
    texts = {"key": names["key"], "symbol": pd.Series(distinct).reindex(range(len(names)))}
    return pa.table({name: pa.array(text, pa.string()) for name, text in texts.items()} | numbers)


def _orthologues(names: pd.DataFrame, pairs: pd.DataFrame) -> pd.Series:
    """The one human gene that each gene serves as: that of its best supported pair.

    A gene with several such has none, and so has one that is a far worse match than its paralogue.
    """
    human = _table("human").select(["key", "gene", "former"]).to_pandas(deduplicate_objects=False)
    pairs = pairs.assign(
        key=pairs["key"].map(names.set_index("key")["gene"]),
        human=pairs["human"].map(human[human["former"] == 0].set_index("key")["gene"]),
    ).dropna()
    for side, share in (("key", 1), ("human", _LEAST_SUPPORT)):
        pairs = pairs[pairs["support"] >= share * pairs.groupby(side)["support"].transform("max")]
    pairs = pairs.drop_duplicates(["key", "human"]).drop_duplicates("key", keep=False)
    return pairs.set_index("key")["human"]


def _located(source: str) -> Path:
    return _own_files.get().get(source) or _fetched(source)


def _fetched(source: str) -> Path:
    """A script of many fits on a computer that is offline must not wait in each."""
    places = (source, *map(os.environ.get, ("NCA_MIRROR", "NCA_CACHE", "NCA_SOURCES_URL")))
    when, why = _failures.get(places, (-np.inf, ""))
    if time.monotonic() < when + _SECONDS_UNTIL_RETRY:
        raise Unavailable(why)
    try:
        return fetch(source, attempts=2, timeout=10)
    except Unavailable as error:
        _failures[places] = time.monotonic(), str(error)
        raise
