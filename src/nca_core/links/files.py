"""A user's link list, names and feature blocks, and the folder that holds a prepared link set."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from nca_core.errors import InputError
from nca_core.io.output import write_table
from nca_core.io.results import read_numbers, read_records
from nca_core.io.tables import read_expression, read_table
from nca_core.links import blocks
from nca_core.links.similarity import Blocks
from nca_core.names import match_key

logger = logging.getLogger(__name__)

AXES = ("row", "column")
# Words that mark a first line as a header.
_HEADINGS = (
    *("id", "row", "row_id", "column", "column_id", "source", "target", "from", "to", "name"),
    *("lncrna", "lincrna", "ncRNA Symbol", "gene", "symbol", "disease", "Disease Name", "drug"),
)


@dataclass
class LinkData:
    """Links, with feature blocks and readable names by axis ("row" or "column")."""

    links: pd.DataFrame
    features: dict[str, Blocks] = field(default_factory=lambda: {axis: {} for axis in AXES})
    names: dict[str, pd.Series] = field(default_factory=dict)

    def add_block(self, axis: str, name: str, block: pd.DataFrame) -> None:
        """A block may call an entity by its readable name, if no other entity has that name."""
        names = self.names.get(axis, pd.Series())
        names = names[~match_key(names).duplicated(keep=False)]
        ids = dict(zip(match_key(names), names.index, strict=True))
        ids |= dict(zip(match_key(names.index), names.index, strict=True))
        keyed = zip(match_key(block.index), block.index, strict=True)
        index = pd.Index([ids.get(key, label) for key, label in keyed], name="id")
        self.features[axis][name] = block.set_axis(index)


def read_pairs(path: str | Path, known: Iterable[object] = ()) -> pd.DataFrame:
    """A table whose first column is an id, with or without a header.

    The first line is a header if it holds a usual heading. It is data if one of its first two
    cells comes again in its column or is among the `known` ids. Otherwise it is taken as a header,
    with a warning.
    """
    table = read_table(path, columns=_HEADINGS)
    if table.shape[1] < 2:
        raise InputError(f"{path} needs two columns, but has only {table.columns[0]!r}.")
    if table.columns.isin(_HEADINGS).any():
        return table
    first = match_key(table.columns[:2])
    again = any(key in match_key(table.iloc[:, at].unique()) for at, key in enumerate(first))
    if again or first.isin(match_key(known)).any():
        return read_table(path, header=False)
    logger.warning("%s: took the first line (%s, %s) as a header.", path, *table.columns[:2])
    return table


def read_links(path: str | Path, known: Iterable[object] = ()) -> pd.DataFrame:
    """The first two columns, as row_id and column_id. Each line is a link."""
    table = read_pairs(path, known)
    third = set(table.iloc[:, 2]) if table.shape[1] > 2 else set()
    if third & {"0", "0.0"} and third <= {"0", "0.0", "1", "1.0"}:
        raise InputError(
            f"{path}: the column {table.columns[2]!r} marks non-links. Each line is a link, "
            "so give a list of the linked pairs only, not a matrix or a list with non-links."
        )
    return table.iloc[:, :2].set_axis(["row_id", "column_id"], axis=1)


def read_names(path: str | Path, known: Iterable[object] = ()) -> pd.Series:
    """Readable names (the second column) by id (the first)."""
    table = read_pairs(path, known)
    return pd.Series(
        table.iloc[:, 1].to_numpy(), pd.Index(table.iloc[:, 0], name="id"), name="name"
    )


def read_block(settings: Mapping[str, Any], known: Iterable[object] = ()) -> pd.DataFrame:
    """The features of one block of the config."""
    if settings["table"]:
        return read_expression(settings["table"])
    kind = next(kind for kind in ("pairs", "text", "similarity") if settings[kind])
    path = settings[kind]
    raw = read_expression(path) if kind == "similarity" else read_pairs(path, known)
    reduce = {"pairs": blocks.from_pairs, "text": blocks.from_text}.get(
        kind, blocks.from_similarity
    )
    try:
        return reduce(raw, settings["rank"])
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def write_link_data(data: LinkData, folder: str | Path) -> None:
    write_table(data.links, Path(folder, "links.tsv"))
    for axis in AXES:
        for name, block in data.features[axis].items():
            write_table(block.rename_axis("id"), Path(folder, f"{axis}_features", f"{name}.tsv"))
    for axis, names in data.names.items():
        write_table(names.to_frame("name").rename_axis("id"), Path(folder, f"{axis}_names.tsv"))


def read_link_data(folder: str | Path) -> LinkData:
    data = LinkData(read_records(Path(folder, "links.tsv")))
    for axis in AXES:
        for path in sorted(Path(folder, f"{axis}_features").glob("*.tsv")):
            data.features[axis][path.stem] = read_numbers(path)
        if (path := Path(folder, f"{axis}_names.tsv")).exists():
            data.names[axis] = read_records(path, index=True)["name"].fillna("")
    return data
