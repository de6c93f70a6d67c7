"""Building a link set: from LncRNADisease, from a simulation or from the user's own tables."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from nca_core.errors import InputError
from nca_core.io.tables import read_features
from nca_core.links import diseases
from nca_core.links.data import AXES, MATCH_COLUMNS, LinkData
from nca_core.links.files import (
    read_feature_table,
    read_links,
    read_names,
    read_pairs,
    read_parents,
)
from nca_core.links.name_rules import gene_rules, match_names
from nca_core.links.ontology import place_diseases, read_ontology
from nca_core.links.reduction import from_pairs, from_similarity, from_text
from nca_core.links.similarity import unit_rows
from nca_core.links.simulation import simulate_links

logger = logging.getLogger(__name__)

# The paper keeps 100 singular vectors of each reduced group of features.
RANK = 100


def link_set(settings: Mapping[str, Any], sources: Mapping[str, str], seed: int) -> LinkData:
    """The link set that a section of the config describes. `sources` maps names to paths."""
    own = {axis: settings[f"{axis}_features"] for axis in AXES}
    matrices = {
        (axis, name): read_feature_table(each)
        for axis in AXES
        for name, each in own[axis].items()
        if each["table"] or each["similarity"]
    }
    if settings["source"] == "lncrnadisease":
        data = lncrnadisease(sources)
        if settings["references"] is False:
            del data.links["references"]
    elif settings["source"] == "simulated":
        planted = simulate_links(seed)
        data = LinkData(planted.links)
        data.add_features("row", "simulated", planted.row_features)
        data.add_features("column", "simulated", planted.column_features)
    else:
        known = [label for table in matrices.values() for label in table.index]
        data = LinkData(
            read_links(settings["table"], known, settings["references"], settings["dates"])
        )
    for axis in AXES:
        ids = data.links[f"{axis}_id"].unique()
        if settings[f"{axis}_names"]:
            data.names[axis] = read_names(settings[f"{axis}_names"], ids)
        for name, each in own[axis].items():
            if (axis, name) not in matrices:
                matrices[axis, name] = read_feature_table(each, [*ids, *data.names.get(axis, ())])
            data.add_features(axis, name, matrices[axis, name])
    columns = data.links["column_id"].unique()
    if settings["column_parents"]:
        data.add_parents(read_parents(settings["column_parents"], columns))
    for name, path in settings["tslincrna"].items():
        if path and name == "gene_expression":
            data.tslincrna[name] = read_features(path).rename_axis("id")
        elif path:
            data.tslincrna[name] = read_pairs(path, columns).iloc[:, :2]
    return data


def lncrnadisease(sources: Mapping[str, str]) -> LinkData:
    """Human links with their PubMed ids, and the features that public files give."""
    records = diseases.read_lncrnadisease(sources["lncrnadisease"])
    expression, symbols = diseases.read_body_map(sources["body_map"])
    genes, synonyms = _genes(symbols, diseases.read_gene_info(sources["gene_info"]))
    ontology = read_ontology(sources["disease_ontology"])
    partners = diseases.read_positional(sources["lncrna_mirna"], 2, "a miRNA-lncRNA list")
    causes = diseases.read_positional(sources["disease_genes"], 3, "a DISEASES file")

    records, losses = _human_lncrnas(records)
    if records.empty:
        raise InputError(f"{sources['lncrnadisease']} has no record of a human lncRNA.")
    of_genes = match_names([*records["lncrna"], *partners["2"]], gene_rules(genes, synonyms))
    placed = place_diseases(records["disease"], ontology)
    of_diseases = placed.matches
    gene_id, disease_id = (each.set_index("name")["id"] for each in (of_genes, of_diseases))
    links = {
        "row_id": records["lncrna"].map(gene_id),
        "column_id": records["disease"].map(disease_id),
    }
    reports = pd.DataFrame(links).assign(references=records["pubmed"]).drop_duplicates()
    data = LinkData(reports.groupby(list(links), as_index=False).agg(";".join))
    data.links.attrs["headings"] = ["lncrna", "disease"]
    rows = data.links["row_id"]

    partners = pd.DataFrame({"id": partners["2"].map(gene_id), "mirna": partners["1"]})
    ancestors = _among(placed.ancestors, of_diseases["id"][of_diseases["matched"]])
    words = placed.names.groupby("id").agg(" ".join)[ancestors["id"].unique()]
    definitions = ontology.terms.set_index("id")["definition"]
    text = words.to_frame().assign(definition=definitions).fillna("").reset_index()
    data.features["row"] = {
        "expression": np.log2(1 + expression[expression.index.isin(rows)]),
        "mirna": from_pairs(_among(partners, rows), RANK),
    }
    data.features["column"] = {
        "text": from_text(text, RANK),
        "similarity": from_similarity(_shared_ancestors(ancestors), RANK),
    }
    data.column_parents = placed.ancestors.query("id != ancestor")
    names = pd.concat([genes, synonyms[~synonyms["name"].str.match(r"LOC\d")], of_genes])
    names = _among(names, rows)[["id", "name"]].drop_duplicates().set_index("id")["name"]
    data.names = {"row": names, "column": placed.names}

    coding = genes[genes["coding"] & genes["id"].isin(expression.index)].drop_duplicates("name")
    causes = {"row_id": causes["3"], "column_id": causes["2"].map(coding.set_index("name")["id"])}
    data.tslincrna = {
        "gene_expression": expression[expression.index.isin(coding["id"])],
        "column_genes": pd.DataFrame(causes).dropna().drop_duplicates(),
    }
    found = [_counted(of_genes, records, "lncrna"), _counted(of_diseases, records, "disease")]
    data.matches = pd.concat([*found, losses], ignore_index=True)[MATCH_COLUMNS]
    return data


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
