"""From the publishers' files to the names of a species' genes, and their human orthologues.

For human and mouse, NCBI Gene gives Entrez and Ensembl ids, symbols and synonyms. Ensembl's table
of orthologues is younger, so it also gives newer symbols and more Ensembl ids. The other
vertebrates are babelgene's, yeast is SGD's, and E. coli's genes are those of its prior.
"""

import io
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from nca_core.errors import InputError
from nca_core.io.r_data import read_r_table
from nca_core.io.species import VERTEBRATES
from nca_core.io.unpack import read_bytes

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
# Genes of the curated priors, and regulators, whose Ensembl id on GRCh37 the tables do not have.
_ON_GRCH37 = """
    AATF:108270 ACACA:132142 ADRA2B:222040 ANXA8:165390 C12orf77:226397 C17orf82:187013 CCL14:213494
    CCL15:267596 CCL16:161573 CCL23:167236 CCL3:6075 CCL3L3:256515 CCL4:129277 CCL5:161570
    CTAG1A:183678 CYFIP1:68793 DACH1:165659 DCP1A:162290 DLEU1:176124 DUSP14:161326 DUX4:258389
    FOXD4L6:204793 GDF10:107623 GJA5:143140 GPIHBP1:182851 GTF2I:77809 H2AC4:137259 H2BC3:196226
    HNF1B:108753 HSFX2:171129 IKBKE:143466 IKBKG:73009 KLF14:174595 LHX1:132130 MAGIX:17621
    MARCKS:155130 MMP28:129270 MSMB:138294 MUC2:198788 NCOA4:138293 OPN1MW:147380 ORAI1:182500
    PCGF2:56661 PRSS50:206549 PSMB3:108294 RBM8A:131795 RBP3:107618 RNF115:121848 SCRT1:170616
    SLC6A14:87916 SOCS7:174111 SRGAP2:163486 TADA2A:108264 TPTE:166157 TUBGCP5:153575 TXNIP:117289
    ZNF117:152926 ZNF2:163067 ZNF229:167383 ZNF275:63587 ZNF280B:198477 ZNF468:204604 ZNF488:165388
    ZNF595:197701 ZNF658:196409 ZNF707:181135 ZNF846:196605 ZNHIT3:108278
"""
_SAME_NAME = 3
"""A pair of one name has this many times the support."""

Locate = Callable[[str], Path]
"""The file of a source."""


def human_names(locate: Locate) -> pd.DataFrame:
    """Each upper-case `key` that means one gene, its `symbol`, and whether the key is `former`."""
    return _ncbi_names("human", locate("human_genes"), _read(locate("orthologues"), _ENSEMBL))


def mouse_genes(locate: Locate) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The names, and the pairs of a mouse `key` and a `human` one with their `support`.

    A gene of the same name comes first, then Ensembl's confident orthologues, then its others.
    """
    ensembl = _read(locate("orthologues"), _ENSEMBL)
    names = _ncbi_names("mouse", locate("mouse_genes"), ensembl)
    current = names["key"][~names["former"] & ~names["key"].str.fullmatch(r"(LOC)?\d+")]
    support = np.where(ensembl["confident"] == "1", _SAME_NAME, 1)
    listed = {"key": ensembl["mouse_id"], "human": ensembl["human_id"], "support": support}
    alike = {"key": current, "human": current, "support": _SAME_NAME**2}
    return names, pd.concat([pd.DataFrame(alike), pd.DataFrame(listed)], ignore_index=True)


def vertebrate_rows(locate: Locate) -> pa.Table:
    """What we use of babelgene's orthologues. Their support is the number of databases."""
    path = locate("vertebrate_genes")
    table = read_r_table(path, "orthologs_df")
    numbers, texts = ["taxon_id", "entrez", "human_entrez", "support_n"], ["symbol", "ensembl"]
    if missing := {*numbers, *texts, "human_symbol"} - set(table):
        raise InputError(f"{path} is not babelgene's table: it lacks {min(missing)}.")
    table = table[table["taxon_id"].isin([known.taxon for known in VERTEBRATES.values()])]
    columns = {name: pa.array(table[name].astype("Int32")) for name in numbers}
    columns |= {name: pa.array(table[name].astype("string"), pa.string()) for name in texts}
    alike = (table["symbol"].str.upper() == table["human_symbol"].str.upper()).fillna(False)
    return pa.table(columns | {"alike": alike.to_numpy(bool)})


def vertebrate_genes(rows: pa.Table, species: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """As `mouse_genes`, from `vertebrate_rows`. A gene without a symbol goes by its id."""
    rows = rows.filter(rows["taxon_id"].to_numpy() == VERTEBRATES[species].taxon)
    own, human, symbol, ensembl = (
        rows[name].cast(pa.string()).to_pandas()
        for name in ("entrez", "human_entrez", "symbol", "ensembl")
    )
    symbol = symbol.fillna(ensembl).fillna("LOC" + own)
    names = _distinct([_keys(symbol, symbol, own, "LOC" + own, ensembl)], 1)
    support = rows["support_n"].to_numpy() * np.where(rows["alike"].to_numpy(), _SAME_NAME, 1)
    return names, pd.DataFrame({"key": symbol.str.upper(), "human": human, "support": support})


def yeast_names(locate: Locate) -> pd.DataFrame:
    """A gene's symbol is its standard name, or else its systematic one."""
    columns = {"f0": "sgd", "f3": "systematic", "f4": "standard", "f5": "aliases"}
    genes = _read(locate("yeast_genes"), columns, "\t", headed=False).dropna(subset="systematic")
    symbol, systematic = genes["standard"].fillna(genes["systematic"]), genes["systematic"]
    # A protein's description is listed among the aliases too.
    aliases = genes["aliases"].dropna().str.split("|").explode().astype(str)
    aliases = pd.concat([aliases[~aliases.str.contains(" ")], systematic.str.replace("-", ".")])
    return _distinct([_keys(symbol, symbol, systematic, genes["sgd"]), _keys(symbol, aliases)], 1)


def ecoli_names(locate: Locate) -> pd.DataFrame:
    """A b-number goes by its last name in the file, whose later rows are the younger."""
    genes = _read(locate("ecoli"), {"gene_id": "locus", "gene_name": "name"})
    name = genes["name"].mask(genes["name"].str.contains("<", na=False))
    symbol = name.groupby(genes["locus"]).transform("last")
    shared = genes["locus"].groupby(symbol.str.upper()).transform("nunique") != 1
    symbol = symbol.mask(shared, genes["locus"])
    return _distinct([_keys(symbol, symbol, genes["locus"]), _keys(symbol, name)], 1)


def _ncbi_names(species: str, path: Path, ensembl: pd.DataFrame) -> pd.DataFrame:
    genes = _read(path, _NCBI, "\t")
    genes = genes[genes["taxon"] == str(VERTEBRATES[species].taxon)].sort_values(
        "official", kind="stable"
    )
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

    synonyms = pd.concat([genes["synonyms"].str.split("|").explode(), genes["symbol"]])
    # Programs drop the hyphen of NKX2-1, or turn it into a dot.
    joined = newest[newest.str.contains("-")]
    levels = [
        _keys(newest, newest, symbol, genes["entrez"], "LOC" + genes["entrez"], ids),
        pd.DataFrame({"key": [*newer.index, *newer], "symbol": [*newer, *newer]}),
        _keys(newest, synonyms),
        _keys(newest, joined.str.replace("-", ""), joined.str.replace("-", ".")),
    ]
    if species == "human":
        named, numbers = zip(*(pair.split(":") for pair in _ON_GRCH37.split()), strict=True)
        retired = pd.DataFrame({"key": [f"ENSG{n:0>11}" for n in numbers], "symbol": named})
        levels.insert(2, retired[retired["symbol"].isin([*newest, *newer])])
    names = _distinct(levels, len(levels) - 2)
    return names[~names["key"].isin(_COMPLEXES)]


def _keys(symbols: pd.Series, *columns: pd.Series) -> pd.DataFrame:
    """The columns' cells, each with the symbol of its row."""
    keys = pd.concat([column.dropna().astype(object) for column in columns])
    return pd.DataFrame({"key": keys.to_numpy(), "symbol": symbols[keys.index].to_numpy()})


def _distinct(levels: Sequence[pd.DataFrame], n_current: int) -> pd.DataFrame:
    """Each key with its symbol in the first level where it means one gene."""
    unique = []
    for level, keys in enumerate(levels):
        keys = keys.assign(key=keys["key"].astype(str).str.upper(), former=level >= n_current)
        keys = keys.drop_duplicates()
        unique.append(keys[~keys["key"].duplicated(keep=False)])
    return pd.concat(unique, ignore_index=True).drop_duplicates("key")


def _read(
    path: Path, columns: Mapping[str, str], separator: str = ",", headed: bool = True
) -> pd.DataFrame:
    try:
        table = csv.read_csv(
            io.BytesIO(read_bytes(path)),
            csv.ReadOptions(autogenerate_column_names=not headed),
            csv.ParseOptions(delimiter=separator, quote_char=separator == "," and '"'),
            csv.ConvertOptions(
                column_types=dict.fromkeys(columns, pa.string()),
                include_columns=list(columns),
                null_values=["", "-"],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowException as error:
        raise InputError(f"{path} is not laid out as its publisher's table is: {error}.") from None
    return table.rename_columns(list(columns.values())).to_pandas(deduplicate_objects=False)
