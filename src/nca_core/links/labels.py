"""From labelled tables to a problem: ids are matched, checked and put in one order."""

import logging
from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd

from nca_core.arrays import Ints
from nca_core.errors import InputError, examples
from nca_core.links.problem import Problem, Side, link_matrix
from nca_core.links.similarity import Blocks
from nca_core.names import match_key

logger = logging.getLogger(__name__)

# One table indexed by id, or several named blocks of features that may cover different ids.
Features: TypeAlias = pd.DataFrame | Mapping[str, pd.DataFrame] | None


def problem_of(links: pd.DataFrame, row_features: Features, column_features: Features) -> Problem:
    """Every id of the links or of the features becomes an entity, in the order of the ids."""
    pairs = _pairs(links)
    row_blocks, column_blocks = _blocks(row_features, "row"), _blocks(column_features, "column")
    _check_overlap(row_blocks, "row", pairs.iloc[:, 0], pairs.iloc[:, 1])
    _check_overlap(column_blocks, "column", pairs.iloc[:, 1], pairs.iloc[:, 0])
    rows, in_rows = _side(pairs.iloc[:, 0], row_blocks)
    columns, in_columns = _side(pairs.iloc[:, 1], column_blocks)
    logger.info(
        "%d rows (%d with features) and %d columns (%d with features).",
        *(len(rows), len(rows.described()) * bool(row_blocks)),
        *(len(columns), len(columns.described()) * bool(column_blocks)),
    )
    return Problem(link_matrix(in_rows, in_columns, (len(rows), len(columns))), rows, columns)


def unseen(features: Features, training: Side, axis: str) -> Side:
    """New entities in the order given, with their features laid out like the training data's."""
    if not training.blocks:
        raise InputError(f"The model was fitted without {axis} features: it cannot use new ones.")
    blocks = _blocks(features, axis)
    if isinstance(features, pd.DataFrame) and len(training.blocks) == 1:
        blocks = dict(zip(training.blocks, blocks.values(), strict=True))
    if not blocks or blocks.keys() - training.blocks.keys():
        raise InputError(f"Give the {axis} features as the blocks {examples(training.blocks)}.")
    ids = _distinct([block.index for block in blocks.values()])
    laid_out = {
        name: _same_features(blocks.get(name, known.iloc[:0]), known.columns, axis)
        for name, known in training.blocks.items()
    }
    return Side(ids, {name: _rows_for(block, ids) for name, block in laid_out.items()})


def _pairs(links: pd.DataFrame) -> pd.DataFrame:
    if not isinstance(links, pd.DataFrame) or links.shape[1] < 2:
        raise InputError("The links must be a table whose first two columns are ids.")
    pairs = links.iloc[:, :2]
    blank = pairs.isna().to_numpy() | (pairs.astype(str).map(str.strip) == "").to_numpy()
    half = blank.any(axis=1) & ~blank.all(axis=1)
    if half.any():
        alone = pairs.to_numpy()[half][~blank[half]]
        raise InputError(f"Some links lack their second id: those of {examples(alone)}.")
    if blank.all():
        raise InputError("There are no links.")
    return pairs[~blank.any(axis=1)]


def _blocks(features: Features, axis: str) -> Blocks:
    if features is None:
        return {}
    named = features if isinstance(features, Mapping) else {"features": features}
    return {name: _numbers(table, f"The {axis} table {name!r}") for name, table in named.items()}


def _numbers(table: pd.DataFrame, what: str) -> pd.DataFrame:
    if not isinstance(table, pd.DataFrame) or table.empty:
        raise InputError(f"{what} must be a DataFrame of numbers, indexed by id, and not empty.")
    try:
        values = table.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError):
        text = table.select_dtypes(exclude=["number", "bool"]).columns
        raise InputError(f"{what} has text in {examples(text)}. Ids belong in the index.") from None
    if np.isinf(values).any():
        ids = table.index[np.isinf(values).any(axis=1)]
        raise InputError(f"{what} has infinite values for {examples(ids)}.")
    numbers, keys = pd.DataFrame(values, table.index, table.columns), match_key(table.index)
    if keys.has_duplicates:
        differs = numbers.set_axis(keys).groupby(level=0).nunique(dropna=False).max(axis=1) > 1
        if differs.any():
            ids = table.index[keys.isin(differs.index[differs])].unique()
            raise InputError(f"{what} gives different values for the same id: {examples(ids)}.")
        return numbers[~keys.duplicated()]
    return numbers


def _check_overlap(blocks: Blocks, axis: str, ids: pd.Series, other_ids: pd.Series) -> None:
    for name, block in blocks.items():
        keys = match_key(block.index)
        if keys.isin(match_key(ids.unique())).any():
            continue
        cause = "Are they another kind of id?"
        if keys.isin(match_key(other_ids.unique())).any():
            cause = "They match the links' other column: are rows and columns swapped?"
        elif match_key(block.columns).isin(match_key(ids.unique())).any():
            cause = "Its column names do: is it transposed?"
        raise InputError(
            f"No id of the {axis} table {name!r} ({examples(block.index, 3)}) is a {axis} of the "
            f"links ({examples(ids.unique(), 3)}). {cause}"
        )


def _side(linked: pd.Series, blocks: Blocks) -> tuple[Side, Ints]:
    """The side, and each link's position in it. Ids are spelt as in the features."""
    codes, spellings = pd.factorize(linked)
    spellings = pd.Index(list(spellings))
    in_order = spellings[np.argsort(spellings.astype(str))]
    ids = _distinct([*(block.index for block in blocks.values()), in_order])
    ids = ids[np.argsort(match_key(ids))]
    side = Side(ids, {name: _rows_for(block, ids) for name, block in blocks.items()})
    return side, match_key(ids).get_indexer(match_key(spellings))[codes]


def _distinct(indexes: list[pd.Index]) -> pd.Index:
    ids = pd.Index([label for index in indexes for label in index])
    return ids[~match_key(ids).duplicated()]


def _rows_for(block: pd.DataFrame, ids: pd.Index) -> pd.DataFrame:
    found = match_key(block.index).get_indexer(match_key(ids))
    values = np.full((len(ids), block.shape[1]), np.nan)
    values[found >= 0] = block.to_numpy()[found[found >= 0]]
    return pd.DataFrame(values, ids, block.columns)


def _same_features(block: pd.DataFrame, features: pd.Index, axis: str) -> pd.DataFrame:
    if block.columns.equals(features):
        return block
    if block.columns.has_duplicates or features.has_duplicates:
        raise InputError(f"Feature names repeat: give the new {axis}s' in the training order.")
    missing = features[~features.isin(block.columns)]
    if len(missing):
        raise InputError(f"The new {axis}s lack the features {examples(missing)}.")
    return block[features]
