"""A user's link list, names and feature tables, and the link set that they make."""

import logging
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from nca_core.errors import InputError, naming
from nca_core.io.tables import read_features, read_table
from nca_core.links import reduction
from nca_core.links.diseases import read_ontology
from nca_core.links.graph import Graph
from nca_core.links.labels import column_named, graph_of
from nca_core.links.model import fit_links
from nca_core.links.similarity import Tables
from nca_core.names import match_key

logger = logging.getLogger(__name__)

AXES = ("row", "column")
MATCH_COLUMNS = ["kind", "name", "id", "matched", "rule", "records"]
# Words that mark a first line as a header.
_HEADINGS = (
    *("id", "row", "row_id", "column", "column_id", "source", "target", "from", "to", "name"),
    *("lncrna", "lincrna", "ncRNA Symbol", "gene", "symbol", "disease", "Disease Name", "drug"),
)


@dataclass
class LinkData:
    """Links, with feature tables and readable names by axis ("row" or "column").

    `links` has row_id and column_id, and may have references and dates. `matches` says what became
    of a source's names, and `tslincrna` holds the tables that this baseline needs.
    """

    links: pd.DataFrame
    features: dict[str, Tables] = field(default_factory=lambda: {axis: {} for axis in AXES})
    names: dict[str, pd.Series] = field(default_factory=dict)
    column_parents: pd.DataFrame | None = None
    matches: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=MATCH_COLUMNS))
    tslincrna: Tables = field(default_factory=dict)

    def graph(self) -> Graph:
        return graph_of(
            self.links, self.features["row"], self.features["column"], **self._reported()
        )

    def ranked(
        self,
        method: str,
        options: Mapping[str, Any],
        seed: int,
        top: int,
        best: int,
        keep_known: bool,
    ) -> dict[str, pd.DataFrame]:
        """The candidates and what the ranking rests on, by the names of their files."""
        model = fit_links(
            self.links,
            self.features["row"],
            self.features["column"],
            **self._reported(),
            row_names=self.names.get("row"),
            column_names=self.names.get("column"),
            column_parents=self.column_parents,
            method=method,
            seed=seed,
            **options,
            **(self.tslincrna if method == "tslincrna" else {}),
        )
        tables = model.candidates(top, best, keep_known) | {"evidence": model.weights.to_frame()}
        return {f"{name}.tsv": table for name, table in tables.items()}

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

    def _reported(self) -> dict[str, Any]:
        return {name: name for name in ("references", "dates") if name in self.links}

    def add_features(self, axis: str, name: str, table: pd.DataFrame) -> None:
        """A table may call an entity by its readable name, if no other entity has that name."""
        names = self.names.get(axis, pd.Series())
        names = names[~match_key(names).duplicated(keep=False)]
        ids = dict(zip(match_key(names), names.index, strict=True))
        ids |= dict(zip(match_key(names.index), names.index, strict=True))
        keyed = zip(match_key(table.index), table.index, strict=True)
        index = pd.Index([ids.get(key, label) for key, label in keyed], name="id")
        self.features[axis][name] = table.set_axis(index)


def read_pairs(
    path: str | Path, known: Iterable[object] = (), headings: Iterable[str] = ()
) -> pd.DataFrame:
    """A table whose first column is an id, with or without a header.

    The first line is a header if it holds a usual heading. It is data if one of its first two
    cells comes again in its column or is among the `known` ids. Otherwise it is taken as a header,
    with a warning.
    """
    headings = (*_HEADINGS, *headings)
    table = read_table(path, columns=headings)
    if table.shape[1] < 2:
        raise InputError(f"{path} needs two columns, but has only {table.columns[0]!r}.")
    if table.columns.isin(headings).any():
        return table
    first = match_key(table.columns[:2])
    again = any(key in match_key(table.iloc[:, at].unique()) for at, key in enumerate(first))
    if again or first.isin(match_key(known)).any():
        return read_table(path, header=False)
    logger.warning("%s: took the first line (%s, %s) as a header.", path, *table.columns[:2])
    return table


def read_links(
    path: str | Path,
    known: Iterable[object] = (),
    references: str | None = None,
    dates: str | None = None,
) -> pd.DataFrame:
    """The first two columns as row_id and column_id, and those named as references and dates.

    Each line is a link. In a table without a header, a column's name is its number.
    """
    named = {key: name for key, name in [("references", references), ("dates", dates)] if name}
    table = read_pairs(path, known, [name for name in named.values() if not name.isdigit()])
    third = set(table.iloc[:, 2]) if table.shape[1] > 2 else set()
    if third & {"0", "0.0"} and third <= {"0", "0.0", "1", "1.0"}:
        raise InputError(
            f"{path}: the column {table.columns[2]!r} marks non-links. Each line is a link, "
            "so give a list of the linked pairs only, not a matrix or a list with non-links."
        )
    unused = [name for name in table.columns[2:] if re.search("(?i)pubmed|pmid", name)]
    if unused and not references:
        logger.warning(
            "%s: every link counts the same. Name the column %r as the references, so that a link "
            "from a screen counts less.",
            *(path, unused[0]),
        )
    links = table.iloc[:, :2].set_axis(["row_id", "column_id"], axis=1)
    with naming(path):
        return links.assign(**{key: column_named(table, name) for key, name in named.items()})


def read_parents(path: str | Path, known: Iterable[object] = ()) -> pd.DataFrame:
    """Terms and their broader terms: from two columns, or from an ontology in a file named .obo."""
    if ".obo" in Path(path).suffixes:
        return read_ontology(path).ancestors
    return read_pairs(path, known, ["child", "parent", "term"]).iloc[:, :2]


def read_names(path: str | Path, known: Iterable[object] = ()) -> pd.Series:
    """Readable names (the second column) by id (the first)."""
    table = read_pairs(path, known)
    return pd.Series(
        table.iloc[:, 1].to_numpy(), pd.Index(table.iloc[:, 0], name="id"), name="name"
    )


def read_feature_table(settings: Mapping[str, Any], known: Iterable[object] = ()) -> pd.DataFrame:
    """The features of one table of the config."""
    if settings["table"]:
        return read_features(settings["table"])
    kind = next(kind for kind in ("pairs", "text", "similarity") if settings[kind])
    path = settings[kind]
    raw = read_features(path) if kind == "similarity" else read_pairs(path, known)
    reduce = {"pairs": reduction.from_pairs, "text": reduction.from_text}.get(
        kind, reduction.from_similarity
    )
    with naming(path):
        return reduce(raw, settings["rank"])
