"""Which gene an id or a symbol stands for, in human and mouse, and its human orthologue.

NCBI Gene gives Entrez and Ensembl ids, symbols and synonyms. Ensembl's table of orthologues is
younger, so it also gives newer symbols and more Ensembl ids.
"""

import io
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

from nca_core.arrays import Ints
from nca_core.errors import InputError, Unavailable
from nca_core.io.catalogue import GENE_TABLES, catalogue, derived, fetch
from nca_core.provenance import checksum

_TAXA = {"human": "9606", "mouse": "10090"}
_NCBI = {
    "#tax_id": "taxon",
    "GeneID": "entrez",
    "Symbol": "symbol",
    "Synonyms": "synonyms",
    "dbXrefs": "links",
    "Symbol_from_nomenclature_authority": "official",
}
_ENSEMBL = {
    "Gene stable ID": "mouse_id",
    "Gene name": "mouse",
    "Human gene stable ID": "human_id",
    "Human gene name": "human",
    "Human orthology confidence [0 low, 1 high]": "confident",
}
# In priors these are complexes, although NCBI lists them as synonyms of one subunit.
_COMPLEXES = ["AP1", "NFKB"]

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
    token = _own_files.set(
        {name: Path(files[name]) for name in GENE_TABLES["mouse"] if name in files}
    )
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


def _table(species: str) -> pa.Table:
    return _table_of(species, *checksums(species).values())


@cache
def _table_of(species: str, *digests: str) -> pa.Table:
    def build() -> pa.Table:
        ensembl = _read("orthologues", _ENSEMBL, ",")
        names = _names(species, ensembl)
        codes, distinct = pd.factorize(names["symbol"])
        names = names.assign(gene=codes, human=codes)
        if species == "mouse":
            names["human"] = names["gene"].map(_orthologues(names, ensembl)).fillna(-1)
        numbers = {name: names[name].to_numpy(np.int32) for name in Found._fields}
        # Row g holds the symbol of gene g, whatever its key.
        listed = pd.Series(distinct).reindex(range(len(names)))
        texts = {"key": names["key"], "symbol": listed}
        return pa.table({name: pa.array(text) for name, text in texts.items()} | numbers)

    return derived(f"{species}-genes", [checksum(__file__), *digests], build)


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


def _read(source: str, columns: Mapping[str, str], separator: str) -> pd.DataFrame:
    from pyarrow import csv

    from nca_core.io.unpack import read_bytes

    path = _own_files.get().get(source) or _fetched(source)
    texts = dict.fromkeys(columns, pa.string())
    try:
        table = csv.read_csv(
            io.BytesIO(read_bytes(path)),
            parse_options=csv.ParseOptions(delimiter=separator),
            convert_options=csv.ConvertOptions(
                column_types=texts,
                include_columns=list(columns),
                null_values=["", "-"],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowException as error:
        raise InputError(f"{path} is not laid out as the source {source} is: {error}.") from None
    return table.rename_columns(list(columns.values())).to_pandas(deduplicate_objects=False)


def _names(species: str, ensembl: pd.DataFrame) -> pd.DataFrame:
    """Each upper-case `key` that means one gene, with that gene's newest symbol."""
    genes = _read(f"{species}_genes", _NCBI, "\t")
    genes = genes[genes["taxon"] == _TAXA[species]].sort_values("official", kind="stable")
    symbol = genes["official"].fillna(genes["symbol"])
    symbol = symbol.mask(symbol.str.upper().duplicated(), "LOC" + genes["entrez"])
    ids = genes["links"].str.findall(r"ENS[A-Z]*G\d+").explode().dropna()

    newer = ensembl.dropna(subset=species).drop_duplicates(f"{species}_id")
    newer = newer.set_index(f"{species}_id")[species]
    renamed = ids[~ids.duplicated(keep=False)].map(newer).dropna()
    renamed = renamed[~renamed.str.upper().isin(symbol.str.upper()) & ~renamed.duplicated(False)]
    newest = renamed[~renamed.index.duplicated(False)].reindex(symbol.index).fillna(symbol)
    spelled = pd.Series(newest.to_numpy(), symbol.str.upper())
    newer = newer.str.upper().map(spelled).fillna(newer)

    def of_genes(keys: pd.Series) -> pd.DataFrame:
        return pd.DataFrame({"key": keys.to_numpy(), "symbol": newest[keys.index].to_numpy()})

    synonyms = pd.concat([genes["synonyms"].str.split("|").explode(), genes["symbol"]]).dropna()
    levels = [
        of_genes(pd.concat([newest, symbol, genes["entrez"], "LOC" + genes["entrez"], ids])),
        pd.DataFrame({"key": [*newer.index, *newer], "symbol": [*newer, *newer]}),
        of_genes(synonyms),
    ]
    unique = []
    for level, keys in enumerate(levels):
        keys = keys.assign(key=keys["key"].str.upper(), former=level == 2).drop_duplicates()
        unique.append(keys[~keys["key"].duplicated(keep=False)])
    names = pd.concat(unique).drop_duplicates("key")
    return names[~names["key"].isin(_COMPLEXES)]


def _orthologues(mouse: pd.DataFrame, ensembl: pd.DataFrame) -> pd.Series:
    """The one human gene that each mouse gene serves as.

    A gene of the same name comes first, then Ensembl's confident orthologues, then its others.
    Only the best pairs of each gene count, and a mouse gene that still has several has none.
    """
    human = _table("human").to_pandas(deduplicate_objects=False)
    in_human = human[human["former"] == 0].set_index("key")["gene"]
    current = mouse[~mouse["former"] & ~mouse["key"].str.fullmatch(r"(LOC)?\d+")]
    listed = {
        "mouse": ensembl["mouse_id"].map(mouse.set_index("key")["gene"]),
        "human": ensembl["human_id"].map(in_human),
        "rank": np.where(ensembl["confident"] == "1", 1, 2),
    }
    alike = {"mouse": current["gene"], "human": current["key"].map(in_human), "rank": 0}
    pairs = pd.concat([pd.DataFrame(alike), pd.DataFrame(listed)], ignore_index=True).dropna()
    for side in ("mouse", "human"):
        pairs = pairs[pairs["rank"] == pairs.groupby(side)["rank"].transform("min")]
    pairs = pairs.drop_duplicates(["mouse", "human"]).drop_duplicates("mouse", keep=False)
    return pairs.set_index("mouse")["human"]
