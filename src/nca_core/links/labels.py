"""From labelled tables to a graph: ids are matched, checked and put in one order."""

import logging
from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array

from nca_core.arrays import Bools, Ints
from nca_core.errors import InputError, examples
from nca_core.links.graph import Graph, Side, link_matrix
from nca_core.links.reports import reports_of
from nca_core.links.similarity import Tables
from nca_core.names import match_key

logger = logging.getLogger(__name__)

# One table indexed by id, or several named tables of features that may cover different ids.
Features: TypeAlias = pd.DataFrame | Mapping[str, pd.DataFrame] | None


def graph_of(
    links: pd.DataFrame,
    row_features: Features = None,
    column_features: Features = None,
    references: str | None = None,
    dates: str | None = None,
    column_parents: pd.DataFrame | None = None,
) -> Graph:
    """Every id of the links or of the features becomes an entity, in the order of the ids."""
    pairs = checked_links(links)
    row_tables, column_tables = (
        feature_tables(row_features, "row"),
        feature_tables(column_features, "column"),
    )
    _check_overlap(row_tables, "row", pairs.iloc[:, 0], pairs.iloc[:, 1])
    _check_overlap(column_tables, "column", pairs.iloc[:, 1], pairs.iloc[:, 0])
    rows, in_rows = _side(pairs.iloc[:, 0], row_tables)
    columns, in_columns = _side(pairs.iloc[:, 1], column_tables)
    logger.info(
        "%d rows (%d with features) and %d columns (%d with features).",
        *(len(rows), len(rows.described()) * bool(row_tables)),
        *(len(columns), len(columns.described()) * bool(column_tables)),
    )
    reports = None
    if references is not None or dates is not None:
        sources = (
            None if name is None else column_named(pairs, name) for name in (references, dates)
        )
        reports = reports_of(in_rows, in_columns, *sources)
    broader = None if column_parents is None else _broader(column_parents, columns.ids)
    matrix = link_matrix(in_rows, in_columns, (len(rows), len(columns)))
    return Graph(matrix, rows, columns, reports, broader)


def plain_links(links: pd.DataFrame, references: str | None, dates: str | None) -> pd.DataFrame:
    """row_id, column_id, and the columns named as references and dates. attrs has the headings."""
    _check_shape(links)
    wanted = {"references": references, "dates": dates}
    more = {
        key: column_named(links, name).array for key, name in wanted.items() if name is not None
    }
    plain = links.iloc[:, :2].set_axis(["row_id", "column_id"], axis=1).assign(**more)
    plain.attrs = {"headings": [str(name) for name in links.columns[:2]]}
    return plain


def column_named(links: pd.DataFrame, name: str) -> pd.Series:
    """One of the columns after the two ids."""
    others = links.iloc[:, 2:]
    found = np.flatnonzero(match_key(others.columns) == match_key([name])[0])
    if len(found) != 1:
        raise InputError(
            f"The links need one column {name!r} after their two ids. "
            f"They have {examples(links.columns, 12)}."
        )
    return others.iloc[:, found[0]]


def unseen(features: Features, training: Side, axis: str) -> Side:
    """New entities in the order given, with their features laid out like the training data's."""
    if not training.tables:
        raise InputError(f"The model was fitted without {axis} features: it cannot use new ones.")
    tables = feature_tables(features, axis)
    if isinstance(features, pd.DataFrame) and len(training.tables) == 1:
        tables = dict(zip(training.tables, tables.values(), strict=True))
    if not tables or tables.keys() - training.tables.keys():
        raise InputError(f"Give the {axis} features as the tables {examples(training.tables)}.")
    ids = _distinct([table.index for table in tables.values()])
    laid_out = {
        name: _same_features(tables.get(name, known.iloc[:0]), known.columns, axis)
        for name, known in training.tables.items()
    }
    return Side(ids, {name: _rows_for(table, ids) for name, table in laid_out.items()})


def positions_in(side: Side, pairs: pd.DataFrame, axis: str) -> Ints:
    if f"{axis}_id" not in pairs:
        raise InputError(f"The pairs need a column {axis}_id. They have {examples(pairs)}.")
    ids = pairs[f"{axis}_id"]
    found = match_key(side.ids).get_indexer(match_key(ids))
    if (found < 0).any():
        raise InputError(
            f"The model does not know the {axis}s {examples(ids[found < 0].unique())}."
        )
    return found


def named(side: Side, names: pd.Series | None) -> NDArray[np.object_]:
    """Each entity's first name, or else its id."""
    names = pd.Series(names, dtype=object).dropna()[::-1]
    lookup = dict(zip(match_key(names.index), names, strict=True))
    found = zip(side.ids, match_key(side.ids), strict=True)
    return np.array([str(lookup.get(key) or label) for label, key in found], object)


def _check_shape(links: pd.DataFrame) -> None:
    if not isinstance(links, pd.DataFrame) or links.shape[1] < 2:
        raise InputError("The links must be a table whose first two columns are ids.")


def checked_links(links: pd.DataFrame) -> pd.DataFrame:
    """The links without their blank lines."""
    _check_shape(links)
    pairs = links.iloc[:, :2]
    blank = np.column_stack([_blank(pairs.iloc[:, side]) for side in (0, 1)])
    half = blank.any(axis=1) & ~blank.all(axis=1)
    if half.any():
        alone = pairs.to_numpy()[half][~blank[half]]
        raise InputError(f"Some links lack their second id: those of {examples(alone)}.")
    if blank.all():
        raise InputError("There are no links.")
    return links[~blank.any(axis=1)]


def _broader(parents: pd.DataFrame, columns: pd.Index) -> csr_array:
    """Columns x columns, from pairs of a term and a broader term, which need not be columns."""
    if not isinstance(parents, pd.DataFrame) or parents.shape[1] < 2:
        raise InputError("column_parents must be a table of terms and their broader terms.")
    keys = [match_key(ids) for ids in (columns, parents.iloc[:, 0], parents.iloc[:, 1])]
    if not keys[0].isin(keys[1].append(keys[2])).any():
        raise InputError(
            f"No term of column_parents ({examples(parents.iloc[:, 0], 3)}) is a column of the "
            f"links ({examples(columns, 3)})."
        )
    terms = keys[0].append(keys[1:]).unique()
    step = link_matrix(
        terms.get_indexer(keys[1]), terms.get_indexer(keys[2]), (len(terms), len(terms))
    )
    reached = step[: len(columns)]
    while (further := (reached + reached @ step).sign()).nnz > reached.nnz:
        reached = further
    among = reached[:, : len(columns)]
    return csr_array(among - diags_array(among.diagonal()))


def _blank(ids: pd.Series) -> Bools:
    codes, spellings = pd.factorize(ids)
    return np.append(match_key(spellings) == "", True)[codes]


def feature_tables(features: Features, axis: str) -> Tables:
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


def _check_overlap(tables: Tables, axis: str, ids: pd.Series, other_ids: pd.Series) -> None:
    for name, table in tables.items():
        keys = match_key(table.index)
        if keys.isin(match_key(ids.unique())).any():
            continue
        cause = "Are they another kind of id?"
        if keys.isin(match_key(other_ids.unique())).any():
            cause = "They match the links' other column: are rows and columns swapped?"
        elif match_key(table.columns).isin(match_key(ids.unique())).any():
            cause = "Its column names do: is it transposed?"
        raise InputError(
            f"No id of the {axis} table {name!r} ({examples(table.index, 3)}) is a {axis} of the "
            f"links ({examples(ids.unique(), 3)}). {cause}"
        )


def _side(linked: pd.Series, tables: Tables) -> tuple[Side, Ints]:
    """The side, and each link's position in it. Ids are spelt as in the features."""
    codes, spellings = pd.factorize(linked)
    spellings = pd.Index(list(spellings))
    in_order = spellings[np.argsort(spellings.astype(str))]
    ids = _distinct([*(table.index for table in tables.values()), in_order])
    ids = ids[np.argsort(match_key(ids))]
    side = Side(ids, {name: _rows_for(table, ids) for name, table in tables.items()})
    return side, match_key(ids).get_indexer(match_key(spellings))[codes]


def _distinct(indexes: list[pd.Index]) -> pd.Index:
    ids = pd.Index([label for index in indexes for label in index])
    return ids[~match_key(ids).duplicated()]


def _rows_for(table: pd.DataFrame, ids: pd.Index) -> pd.DataFrame:
    found = match_key(table.index).get_indexer(match_key(ids))
    values = np.full((len(ids), table.shape[1]), np.nan)
    values[found >= 0] = table.to_numpy()[found[found >= 0]]
    return pd.DataFrame(values, ids, table.columns)


def _same_features(table: pd.DataFrame, features: pd.Index, axis: str) -> pd.DataFrame:
    if table.columns.equals(features):
        return table
    if table.columns.has_duplicates or features.has_duplicates:
        raise InputError(f"Feature names repeat: give the new {axis}s' in the training order.")
    missing = features[~features.isin(table.columns)]
    if len(missing):
        raise InputError(f"The new {axis}s lack the features {examples(missing)}.")
    return table[features]
