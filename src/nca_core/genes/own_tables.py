"""A user's own tables: the gene of each id, and the orthologue of each gene."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from nca_core.errors import InputError, examples
from nca_core.genes.recognition import bare, recognise
from nca_core.names import find_names, id_texts

Annotation: TypeAlias = str | Path | Mapping[str, str] | pd.Series | pd.DataFrame
"""A user's table of each id's gene: a file, a mapping, or two columns."""
NO_ORTHOLOGUE = " (no orthologue)"


def annotated(ids: pd.Index, annotation: Annotation) -> pd.Index:
    """Each id's gene, or an empty text if the annotation gives none or several."""
    if isinstance(annotation, str | Path):
        from nca_core.io.platform import read_platform

        annotation = read_platform(annotation, None, ids)
    if isinstance(annotation, pd.DataFrame):
        if annotation.shape[1] not in (1, 2):
            raise InputError(
                "The annotation must have two columns, the id and its gene, not "
                f"{examples(annotation.columns)}."
            )
        keys = annotation.index if annotation.shape[1] == 1 else annotation.iloc[:, 0]
        annotation = annotation.iloc[:, -1].set_axis(pd.Index(keys))
    genes = pd.Series(annotation)
    keys = _texts(genes.index)
    if not (found := _mapped(bare(ids), keys, _texts(pd.Index(genes)))).any():
        raise InputError(
            f"The annotation has none of the data's ids, such as {examples(ids, 3)}. Its own are "
            f"{examples(keys, 3)}."
        )
    return pd.Index(found, dtype=object)


def counterparts(spellings: Sequence[pd.Index], table: Annotation, targets: pd.Index) -> pd.Index:
    """Each gene's orthologue. One with none, or with several, gets a name that matches nothing.

    `spellings` are the ways in which the data name their genes. The table's columns are told
    apart by what they hold, so they may have any order and headers, and others beside them.
    """
    name = str(table) if isinstance(table, str | Path) else "The table of orthologues"
    columns = _columns(table)
    if len(columns) < 2:
        raise InputError(f"{name} needs two columns: each gene, and its orthologue.")

    def shared(ids: pd.Index, column: pd.Index) -> int:
        return int((find_names(column.unique(), ids) >= 0).sum())

    counts = np.array([[shared(ids, column) for column in columns] for ids in spellings])
    if not counts.any():
        raise InputError(
            f"{name} has none of the data's genes, such as {examples(spellings[0], 3)}. Its last "
            f"row is: {examples(column[-1] for column in columns)}."
        )
    spelling, at = divmod(int(counts.argmax()), len(columns))
    ids, keys = spellings[spelling], columns.pop(at)
    # A column of the prior's species comes before one that only shares some of its spellings.
    species = recognise(targets).species
    theirs = max(
        columns, key=lambda c: (recognise(c[c != ""]).species == species, shared(targets, c))
    )
    found = _mapped(ids, keys, theirs)
    return pd.Index(np.where(found == "", ids + NO_ORTHOLOGUE, found), dtype=object)


def _columns(table: Annotation) -> list[pd.Index]:
    if isinstance(table, str | Path):
        from nca_core.io.grid import find_grid
        from nca_core.io.tables import text_table
        from nca_core.io.unpack import read_bytes

        # A header, if there is one, is a row that matches no gene.
        table = text_table(find_grid(read_bytes(table), table).without_header())
    elif isinstance(table, Mapping | pd.Series):
        table = pd.Series(table).to_frame()
    elif not isinstance(table, pd.DataFrame):
        raise InputError(
            f"`orthologues` must be a file, a mapping or a DataFrame, not a {type(table).__name__}."
        )
    columns = [pd.Index(column) for _, column in table.items()]
    indexed = not isinstance(table.index, pd.RangeIndex) and (
        table.index.dtype.kind != "i" or len(columns) == 1
    )
    return [_texts(column) for column in [table.index] * indexed + columns]


def _texts(cells: pd.Index) -> pd.Index:
    return bare(
        pd.Index(np.where(cells.isna(), "", np.array(id_texts(cells), object)), dtype=object)
    )


def _mapped(ids: pd.Index, keys: pd.Index, values: pd.Index) -> np.ndarray:
    """The one value that each id has among the pairs, or an empty text."""
    pairs = pd.DataFrame({"key": keys, "value": values}).drop_duplicates()
    pairs = pairs[(pairs != "").all(axis=1)].drop_duplicates("key", keep=False)
    single = [value if "///" not in value else "" for value in pairs["value"].tolist()]
    return np.array([*single, ""], object)[find_names(pd.Index(pairs["key"], dtype=object), ids)]
