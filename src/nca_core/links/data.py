"""A link set: the links, and all that is known of their two sides."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from nca_core.errors import InputError, examples
from nca_core.links.graph import Graph
from nca_core.links.labels import checked_links, graph_of
from nca_core.links.ontology import Ontology, place_diseases
from nca_core.links.similarity import Tables
from nca_core.names import match_key

AXES = ("row", "column")
MATCH_COLUMNS = ["kind", "name", "id", "matched", "rule", "records"]
# What the entities are called under a heading of the link list.
NOUNS = {
    **dict.fromkeys(["lncrna", "lincrna", "ncrna symbol"], "lncRNA"),
    **{"mirna": "miRNA", "circrna": "circRNA", "disease name": "disease"},
    **{noun: noun for noun in ("disease", "phenotype", "gene", "protein", "drug", "target")},
}


@dataclass
class LinkData:
    """Links, with feature tables and names by axis ("row" or "column").

    `links` has row_id and column_id, and may have references and dates. An id's first name is its
    readable one, and any further ones are synonyms. `matches` says what became of names that were
    looked up, and `tslincrna` holds the tables that this baseline needs.
    """

    links: pd.DataFrame
    features: dict[str, Tables] = field(default_factory=lambda: {axis: {} for axis in AXES})
    names: dict[str, pd.Series] = field(default_factory=dict)
    column_parents: pd.DataFrame | None = None
    matches: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=MATCH_COLUMNS))
    tslincrna: Tables = field(default_factory=dict)

    @property
    def nouns(self) -> list[str]:
        """What the rows and the columns are, by the headings that the list came with."""
        headings = match_key(self.links.attrs.get("headings", AXES))
        nouns = [NOUNS.get(key, axis) for key, axis in zip(headings, AXES, strict=True)]
        return nouns if nouns[0] != nouns[1] else list(AXES)

    @property
    def warnings(self) -> list[str]:
        names = self.matches[self.matches["kind"] == "disease"]
        lost = names[~names["matched"].astype(bool)].sort_values(
            "records", ascending=False, kind="stable"
        )
        text = (
            f"{len(lost)} of {len(names)} disease names have no place in the ontology "
            f"({'; '.join(lost['name'][:3])}{'; ...' * (len(lost) > 3)}). They keep their links, "
            "but a candidate may be known under such a name."
        )
        return [text] if len(lost) else []

    def graph(self) -> Graph:
        references, dates = (key if key in self.links else None for key in ("references", "dates"))
        rows, columns = (self.features[axis] for axis in AXES)
        return graph_of(self.links, rows, columns, references, dates, self.column_parents)

    def tables(self) -> dict[str, pd.DataFrame]:
        """All that the methods are given, by the names of their files."""
        tables = {"links": self.links, "column_parents": self.column_parents}
        for axis in AXES:
            tables |= {
                f"{axis}_features/{name}": each for name, each in self.features[axis].items()
            }
        tables |= {
            f"{axis}_names": each.to_frame("name").rename_axis("id")
            for axis, each in self.names.items()
        }
        tables |= {f"tslincrna/{name}": each for name, each in self.tslincrna.items()}
        return {f"{name}.tsv": table for name, table in tables.items() if table is not None}

    def add_features(self, axis: str, name: str, table: pd.DataFrame) -> None:
        """A table may call an entity by its readable name, if no other entity has that name."""
        names = self.names.get(axis, pd.Series())
        names = names[~names.index.duplicated()]
        names = names[~match_key(names).duplicated(keep=False)]
        ids = dict(zip(match_key(names), names.index, strict=True))
        ids |= dict(zip(match_key(names.index), names.index, strict=True))
        self.features[axis][name] = table.set_axis(_renamed(table.index, ids).rename("id"))

    def add_parents(self, parents: pd.DataFrame | Ontology) -> None:
        """With an ontology, the columns that are one disease become one, under the commonest id."""
        if not isinstance(parents, Ontology):
            self.column_parents = parents
            return
        self.links = checked_links(self.links)
        counts = self.links["column_id"].value_counts()
        described = [label for table in self.features["column"].values() for label in table.index]
        ids = pd.Index([*sorted(counts.index, key=lambda c: (-counts[c], str(c))), *described])
        ids = ids[~match_key(ids).duplicated()]
        given = self.names.get("column", pd.Series(dtype=object)).dropna()
        readable = dict(zip(match_key(given.index)[::-1], given[::-1], strict=True))
        is_term = match_key(ids).isin(match_key(parents.terms["id"]))
        texts = _renamed(ids, readable).where(~is_term, ids).astype(str)
        placed = place_diseases(texts, parents)
        matches = placed.matches.set_index("name").loc[texts].reset_index(names="name")
        if not matches["matched"].any():
            raise InputError(
                f"No column of the links ({examples(texts, 3)}) is an id or a name of the "
                f"ontology ({examples(parents.terms['name'], 3)})."
            )
        kept = pd.Series(ids, matches["id"])[~matches["id"].duplicated().to_numpy()]
        merged = dict(zip(match_key(ids), kept[matches["id"]], strict=True))
        records = counts.groupby(match_key(counts.index)).sum()
        matches = matches.assign(
            kind="disease", records=records.reindex(match_key(ids), fill_value=0).to_numpy()
        )[MATCH_COLUMNS]
        others = self.matches[self.matches["kind"] != "disease"]
        self.matches = pd.concat([others, matches], ignore_index=True) if len(others) else matches
        self.links = self.links.assign(column_id=_renamed(self.links["column_id"], merged))
        self.features["column"] = {
            name: _averaged(table, merged) for name, table in self.features["column"].items()
        }
        found = placed.names.set_axis(pd.Index(kept[placed.names.index]))
        self.names["column"] = pd.concat([given.set_axis(_renamed(given.index, merged)), found])
        among = placed.ancestors[placed.ancestors["ancestor"].isin(kept.index)]
        self.column_parents = among.apply(lambda terms: terms.map(kept))


def _renamed(ids: pd.Index | pd.Series, by_key: dict[str, Any]) -> pd.Index:
    return pd.Index(
        [by_key.get(key, label) for key, label in zip(match_key(ids), ids, strict=True)]
    )


def _averaged(table: pd.DataFrame, merged: dict[str, Any]) -> pd.DataFrame:
    """Ids that have become one get the mean of their values, along both sides of a similarity."""
    if set(match_key(table.columns)) == set(match_key(table.index)):
        table = table.T.groupby(_renamed(table.columns, merged), sort=False).mean().T
    return table.groupby(_renamed(table.index, merged), sort=False).mean()
