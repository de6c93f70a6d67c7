"""A user's link list, names and feature tables."""

import logging
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from nca_core.errors import InputError, naming
from nca_core.io.tables import read_features, read_table
from nca_core.links import reduction
from nca_core.links.labels import plain_links
from nca_core.links.ontology import Ontology, read_ontology
from nca_core.names import match_key

logger = logging.getLogger(__name__)

# Words that mark a first line as a header.
_HEADINGS = (
    *("id", "row", "row_id", "column", "column_id", "source", "target", "from", "to", "name"),
    *("lncrna", "lincrna", "ncRNA Symbol", "gene", "symbol", "disease", "Disease Name", "drug"),
)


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
    table = read_pairs(
        path, known, [name for name in (references, dates) if name and not name.isdigit()]
    )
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
    with naming(path):
        return plain_links(table, references or None, dates or None)


def read_parents(path: str | Path, known: Iterable[object] = ()) -> pd.DataFrame | Ontology:
    """Terms and their broader terms: from two columns, or from an ontology in a file named .obo."""
    if ".obo" in Path(path).suffixes:
        return read_ontology(path)
    return read_pairs(path, known, ["child", "parent", "term"]).iloc[:, :2]


def read_names(path: str | Path, known: Iterable[object] = ()) -> pd.Series:
    """Readable names (the second column) by id (the first). Further lines give synonyms."""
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
