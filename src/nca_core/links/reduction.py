"""Feature tables from raw material: pairs, text and similarity matrices, reduced by SVD."""

import numpy as np
import pandas as pd
from scipy.sparse.linalg import svds

from nca_core.errors import InputError, examples
from nca_core.links.graph import Matrix, link_matrix
from nca_core.names import match_key


def from_pairs(pairs: pd.DataFrame, rank: int) -> pd.DataFrame:
    """From a list of (id, item): binding sites, annotations, SNPs or interaction partners."""
    pairs = pairs[(pairs.iloc[:, :2] != "").all(axis=1)]
    if pairs.shape[1] < 2 or pairs.empty:
        raise InputError("A list of pairs needs two columns: an id and an item.")
    ids, in_ids = _sorted_ids(pairs.iloc[:, 0])
    items, in_items = _sorted_ids(pairs.iloc[:, 1])
    return _leading_vectors(link_matrix(in_ids, in_items, (len(ids), len(items))), ids, rank)


def from_text(table: pd.DataFrame, rank: int) -> pd.DataFrame:
    """From ids and their text, by TF-IDF. All other columns and all rows of an id are its text."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    ids, in_ids = _sorted_ids(table.iloc[:, 0])
    cells = pd.Series([" ".join(row) for row in table.iloc[:, 1:].to_numpy()])
    try:
        terms = TfidfVectorizer(stop_words="english").fit_transform(
            cells.groupby(in_ids).agg(" ".join)
        )
    except ValueError:
        raise InputError("There are no words beside the ids.") from None
    return _leading_vectors(terms, ids, rank)


def from_similarity(matrix: pd.DataFrame, rank: int) -> pd.DataFrame:
    """From a square matrix with the same ids on both axes. A missing similarity counts as 0."""
    rows, columns = match_key(matrix.index), match_key(matrix.columns)
    odd = rows.symmetric_difference(columns).union(rows[rows.duplicated()])
    if len(odd) or len(rows) != len(columns):
        raise InputError(f"A similarity matrix needs each id once on each axis: {examples(odd)}.")
    square = matrix.fillna(0.0).to_numpy()[np.ix_(rows.argsort(), columns.argsort())]
    return _leading_vectors(square, matrix.index[rows.argsort()], rank)


def _sorted_ids(labels: pd.Series) -> tuple[pd.Index, np.ndarray]:
    codes, _ = pd.factorize(match_key(labels), sort=True)
    return pd.Index(labels.groupby(codes).min()), codes


def _leading_vectors(matrix: Matrix, ids: pd.Index, rank: int) -> pd.DataFrame:
    """U S of the SVD. Each vector's largest entry is positive, and null directions are dropped."""
    if min(matrix.shape) <= 3 * rank:
        dense = matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
        vectors, values, _ = np.linalg.svd(dense, full_matrices=False)
    else:
        start = np.random.default_rng(0).normal(size=min(matrix.shape))
        vectors, values, _ = svds(matrix, rank, v0=start)
    kept = np.argsort(-values)[: min(rank, np.sum(values > 1e-6 * values.max()))]
    scaled = (vectors[:, kept] * values[kept]).round(10)
    scaled *= np.sign(scaled[np.abs(scaled).argmax(axis=0), np.arange(len(kept))])
    return pd.DataFrame(scaled, ids.rename("id"), [f"sv{n + 1}" for n in range(len(kept))])
