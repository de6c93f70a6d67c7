"""The native files behind the lncRNA-disease links: LncRNADisease and its side tables."""

from pathlib import Path

import pandas as pd

from nca_core.errors import InputError, examples
from nca_core.io.tables import read_table

RECORD_COLUMNS = {
    "ncRNA Symbol": "lncrna",
    "ncRNA Category": "category",
    "Disease Name": "disease",
    "Species": "species",
    "PubMed ID": "pubmed",
}


def read_lncrnadisease(path: str | Path) -> pd.DataFrame:
    """The lncrna, disease, species and pubmed id of each record. `category` tells circular RNAs."""
    table = _with_columns(path, list(RECORD_COLUMNS))
    return table[list(RECORD_COLUMNS)].rename(columns=RECORD_COLUMNS)


def read_body_map(path: str | Path) -> tuple[pd.DataFrame, pd.Series]:
    """Genes x tissues, and the genes' names. Expression Atlas leaves a level of 0 blank."""
    table = _with_columns(path, ["Gene ID", "Gene Name"]).set_index("Gene ID").rename_axis("id")
    names = table.pop("Gene Name")
    try:
        return table.replace("", "0").astype(float), names
    except ValueError as error:
        raise InputError(f"{path} has a level that is not a number ({error}).") from None


def read_gene_info(path: str | Path) -> pd.DataFrame:
    """NCBI Gene's human rows: entrez, name, synonyms (a list), ensembl and coding."""
    table = read_positional(path, 10, "NCBI's gene_info")
    table = table[table["1"] == "9606"]
    return pd.DataFrame(
        {
            "entrez": table["2"],
            "name": table["3"],
            "synonyms": table["5"].str.split("|"),
            "ensembl": table["6"].str.extract(r"Ensembl:(ENSG\d+)", expand=False),
            "coding": table["10"] == "protein-coding",
        }
    )


def read_positional(path: str | Path, n_columns: int, kind: str) -> pd.DataFrame:
    """A table without a header, with the columns "1", "2", ..."""
    table = read_table(path, header=False)
    if table.shape[1] < n_columns:
        raise InputError(f"{path} has {table.shape[1]} columns; {kind} has {n_columns} or more.")
    return table


def _with_columns(path: str | Path, columns: list[str]) -> pd.DataFrame:
    table = read_table(path, columns=columns)
    missing = [name for name in columns if name not in table]
    if missing:
        raise InputError(f"{path} lacks {examples(missing)}. It has {examples(table.columns)}.")
    return table
