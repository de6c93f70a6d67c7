"""Building a link set: from LncRNADisease, from a simulation or from the user's own tables."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nca_core.errors import InputError
from nca_core.io.output import write_table
from nca_core.io.results import read_numbers, read_records
from nca_core.io.tables import read_expression
from nca_core.links import diseases
from nca_core.links.blocks import from_pairs, from_similarity, from_text
from nca_core.links.files import AXES, LinkData, read_block, read_links, read_names
from nca_core.links.matching import disease_rules, gene_rules, match_names
from nca_core.links.similarity import unit_rows
from nca_core.links.simulation import simulate_links

logger = logging.getLogger(__name__)

# The paper keeps 100 singular vectors of each reduced group of features.
RANK = 100
MATCH_COLUMNS = ["kind", "name", "id", "matched", "rule", "records"]
Tables = dict[str, pd.DataFrame]


def build_link_set(
    settings: Mapping[str, Any], sources: Mapping[str, str], seed: int
) -> tuple[LinkData, pd.DataFrame, Tables]:
    """The link set, what became of every name, and the tables that TsLincRNA-Disease needs."""
    matches = pd.DataFrame(columns=MATCH_COLUMNS)
    extras: Tables = {}
    own = {axis: settings[f"{axis}_features"] for axis in AXES}
    tables = {
        (axis, name): read_block(block)
        for axis in AXES
        for name, block in own[axis].items()
        if block["table"] or block["similarity"]
    }
    if settings["source"] == "lncrnadisease":
        data, matches, extras = lncrnadisease(sources)
    elif settings["source"] == "simulated":
        planted = simulate_links(seed)
        data = LinkData(planted.links)
        data.add_block("row", "simulated", planted.row_features)
        data.add_block("column", "simulated", planted.column_features)
    else:
        data = LinkData(
            read_links(settings["table"], [i for t in tables.values() for i in t.index])
        )
    for axis in AXES:
        ids = data.links[f"{axis}_id"].unique()
        if settings[f"{axis}_names"]:
            data.names[axis] = read_names(settings[f"{axis}_names"], ids)
        for name, block in own[axis].items():
            known = [*ids, *data.names.get(axis, ())]
            read = tables[axis, name] if (axis, name) in tables else read_block(block, known)
            data.add_block(axis, name, read)
    for name, path in settings["tslincrna"].items():
        if path and name == "gene_expression":
            extras[name] = read_expression(path).rename_axis("id")
        elif path:
            extras[name] = read_links(path, data.links["column_id"].unique())
    return data, matches, extras


def write_extras(extras: Tables, folder: str | Path) -> None:
    for name, table in extras.items():
        write_table(table, Path(folder, "tslincrna", f"{name}.tsv"))


def read_extras(folder: str | Path) -> Tables:
    return {
        path.stem: read_numbers(path) if path.stem == "gene_expression" else read_records(path)
        for path in Path(folder, "tslincrna").glob("*.tsv")
    }


def lncrnadisease(sources: Mapping[str, str]) -> tuple[LinkData, pd.DataFrame, Tables]:
    """Human links with the features that public files give. `sources` maps names to paths."""
    records = diseases.read_lncrnadisease(sources["lncrnadisease"])
    expression, symbols = diseases.read_body_map(sources["body_map"])
    genes, synonyms = _genes(symbols, diseases.read_gene_info(sources["gene_info"]))
    ontology = diseases.read_ontology(sources["disease_ontology"])
    partners = diseases.read_positional(sources["lncrna_mirna"], 2, "a miRNA-lncRNA list")
    causes = diseases.read_positional(sources["disease_genes"], 3, "a DISEASES file")

    records, losses = _human_lncrnas(records)
    if records.empty:
        raise InputError(f"{sources['lncrnadisease']} has no record of a human lncRNA.")
    of_genes = match_names([*records["lncrna"], *partners["2"]], gene_rules(genes, synonyms))
    of_diseases = match_names(records["disease"], disease_rules(ontology.terms, ontology.synonyms))
    gene_id, disease_id = (each.set_index("name")["id"] for each in (of_genes, of_diseases))
    links = {
        "row_id": records["lncrna"].map(gene_id),
        "column_id": records["disease"].map(disease_id),
    }
    data = LinkData(pd.DataFrame(links).drop_duplicates().sort_values(list(links)))
    rows, columns = data.links["row_id"], data.links["column_id"]

    partners = pd.DataFrame({"id": partners["2"].map(gene_id), "mirna": partners["1"]})
    terms = _among(ontology.terms, columns).set_index("id")
    aliases = ontology.synonyms.groupby("id")["name"].agg(" ".join)
    text = terms.assign(synonyms=aliases).fillna("").reset_index()
    data.features["row"] = {
        "expression": np.log2(1 + expression[expression.index.isin(rows)]),
        "mirna": from_pairs(_among(partners, rows), RANK),
    }
    data.features["column"] = {
        "text": from_text(text, RANK),
        "similarity": from_similarity(_shared_ancestors(_among(ontology.ancestors, columns)), RANK),
    }
    names = _among(genes, rows).drop_duplicates("id").set_index("id")["name"]
    data.names = {"row": names, "column": terms["name"]}

    coding = genes[genes["coding"] & genes["id"].isin(expression.index)].drop_duplicates("name")
    causes = {"row_id": causes["3"], "column_id": causes["2"].map(coding.set_index("name")["id"])}
    extras = {
        "gene_expression": expression[expression.index.isin(coding["id"])],
        "column_genes": pd.DataFrame(causes).dropna().drop_duplicates(),
    }
    found = [_counted(of_genes, records, "lncrna"), _counted(of_diseases, records, "disease")]
    return data, pd.concat([*found, losses], ignore_index=True)[MATCH_COLUMNS], extras


def _genes(symbols: pd.Series, info: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Genes (id, name, coding) and their synonyms. Body Map's id comes before NCBI's."""
    symbols = symbols[symbols != ""]
    by_symbol = pd.Series(symbols.index, symbols.to_numpy()).groupby(level=0).min()
    ids = info["name"].map(by_symbol).fillna(info["ensembl"]).fillna("NCBIGene:" + info["entrez"])
    info = info.assign(id=ids)
    genes = pd.concat([by_symbol.rename_axis("name").reset_index(name="id"), info[["id", "name"]]])
    genes = genes.drop_duplicates().assign(coding=lambda g: g["id"].isin(ids[info["coding"]]))
    synonyms = info.explode("synonyms").query("synonyms != '-'")
    return genes, pd.concat(
        [
            pd.DataFrame({"id": synonyms["id"], "name": synonyms["synonyms"]}),
            pd.DataFrame({"id": ids, "name": "LOC" + info["entrez"]}),
        ]
    )


def _human_lncrnas(records: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The records to use, and the count of the others by lncRNA and reason."""
    reason = pd.Series("", records.index)
    reason[records["category"].str.casefold() != "lncrna"] = "left out: " + records["category"]
    reason[records["species"].str.casefold() != "homo sapiens"] = "left out: " + records["species"]
    reason[(records[["lncrna", "disease"]] == "").any(axis=1)] = "left out: a name is empty"
    lost = pd.DataFrame({"name": records["lncrna"], "rule": reason})[reason != ""]
    losses = lost.groupby(["rule", "name"]).size().reset_index(name="records")
    return records[reason == ""], losses.assign(kind="record", id="", matched=False)


def _counted(matches: pd.DataFrame, records: pd.DataFrame, kind: str) -> pd.DataFrame:
    counts = records[kind].value_counts().rename("records")
    counted = matches.join(counts, on="name", how="inner").assign(kind=kind)
    logger.info("Matched %d of %d %s names.", counted["matched"].sum(), len(counted), kind)
    return counted


def _among(table: pd.DataFrame, ids: pd.Series) -> pd.DataFrame:
    return table[table["id"].isin(ids)]


def _shared_ancestors(ancestors: pd.DataFrame) -> pd.DataFrame:
    """The cosine between terms' sets of ancestors, each weighted by its information content."""
    members = pd.crosstab(ancestors["id"], ancestors["ancestor"])
    profiles = unit_rows((members * -np.log(members.mean())).to_numpy())
    return pd.DataFrame(profiles @ profiles.T, members.index, members.index)
