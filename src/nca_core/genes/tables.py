"""Which gene an id or a symbol stands for, in human and mouse, and its human orthologue.

NCBI Gene gives Entrez and Ensembl ids, symbols and synonyms. Ensembl's table of orthologues is
younger, so it also gives newer symbols and more Ensembl ids.
"""

import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nca_core.errors import InputError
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

_own_files = ContextVar[Mapping[str, Path]]("own_files", default=MappingProxyType({}))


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


def look_up(ids: pd.Index, species: str) -> pd.DataFrame:
    """For each id, in any letter case: its gene's `symbol`, and the `human` gene that it serves as.

    Both are None if the id is unknown or ambiguous. `former` marks synonyms.
    """
    table = _table(species)
    keys = pc.utf8_upper(pa.array(ids.to_numpy(), pa.string())).dictionary_encode()
    # Hashing the ids and passing the table over them takes half the time of the reverse.
    hits = pc.index_in(table["key"], keys.dictionary).fill_null(-1).to_numpy()
    rows = np.full(len(keys.dictionary) + 1, -1)
    rows[hits] = np.arange(len(hits))
    rows = rows[keys.indices.to_numpy()]
    found = table.take(pa.array(rows, mask=rows < 0))
    columns = {name: found[name].to_numpy() for name in ("symbol", "human")}
    return pd.DataFrame(columns | {"former": found["former"].fill_null(False).to_numpy()})


def _table(species: str) -> pa.Table:
    return _table_of(species, *checksums(species).values())


@cache
def _table_of(species: str, *digests: str) -> pa.Table:
    def build() -> pa.Table:
        ensembl = _read("orthologues", _ENSEMBL, ",")
        names = _names(species, ensembl)
        human = names["symbol"]
        if species == "mouse":
            human = human.map(_orthologues(names, ensembl))
        return pa.Table.from_pandas(names.assign(human=human), preserve_index=False)

    return derived(f"{species}-genes", [checksum(__file__), *digests], build)


def _read(source: str, columns: Mapping[str, str], separator: str) -> pd.DataFrame:
    from pyarrow import csv

    from nca_core.io.unpack import read_bytes

    path = _own_files.get().get(source) or fetch(source)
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
    """The one human gene that each mouse symbol serves as.

    A gene of the same name comes first, then Ensembl's confident orthologues, then its others.
    Only the best pairs of each gene count, and a mouse gene that still has several has none.
    """
    human = _table("human").to_pandas(deduplicate_objects=False)
    in_human = human[~human["former"]].set_index("key")["symbol"]
    symbols = mouse[~mouse["former"] & ~mouse["key"].str.fullmatch(r"(LOC)?\d+")]
    listed = {
        "mouse": ensembl["mouse_id"].map(mouse.set_index("key")["symbol"]),
        "human": ensembl["human_id"].map(in_human),
        "rank": np.where(ensembl["confident"] == "1", 1, 2),
    }
    alike = {"mouse": symbols["symbol"], "human": symbols["key"].map(in_human), "rank": 0}
    pairs = pd.concat([pd.DataFrame(alike), pd.DataFrame(listed)], ignore_index=True).dropna()
    for side in ("mouse", "human"):
        pairs = pairs[pairs["rank"] == pairs.groupby(side)["rank"].transform("min")]
    pairs = pairs.drop_duplicates(["mouse", "human"]).drop_duplicates("mouse", keep=False)
    return pairs.set_index("mouse")["human"]
