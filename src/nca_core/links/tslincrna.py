"""Our reading of TsLincRNA-Disease (Liu et al. 2014), which uses no known link."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from nca_core.arrays import Floats, Ints
from nca_core.errors import InputError, examples
from nca_core.links.graph import Graph, Ranker, batches, link_matrix, transductive
from nca_core.links.options import TsLincRna
from nca_core.links.similarity import spearman_rows
from nca_core.names import match_key


def tslincrna(graph: Graph, seed: int, settings: TsLincRna) -> Ranker:
    """A tissue-specific row takes its tissue's columns, with a score of 1 and otherwise 0.

    Any other row, and every row without `column_tissues`, scores -log10 of the hypergeometric
    p-value of its co-expressed genes among each column's genes.
    """
    from scipy.stats import hypergeom

    genes = settings.gene_expression
    if not all(isinstance(each, pd.DataFrame) for each in (genes, settings.column_genes)):
        raise InputError("tslincrna needs gene_expression (genes x tissues) and column_genes.")
    expression = _row_expression(graph, genes.columns)
    members = _membership(settings.column_genes, graph.columns.ids, genes.index)
    row_ranks, gene_ranks = spearman_rows(expression), spearman_rows(genes.to_numpy(float))
    sizes = members.sum(axis=1)
    if settings.column_tissues is not None:
        of_tissue = _membership(settings.column_tissues, graph.columns.ids, genes.columns)
        specificity = tissue_specificity(expression)

    def enrichment(positions: Ints) -> Floats:
        partners = csr_array(row_ranks[positions] @ gene_ranks.T >= settings.correlation)
        shared = (partners @ members.T).tocoo()
        drawn = partners.sum(axis=1)[shared.row]
        chance = hypergeom.sf(shared.data - 1, len(genes), sizes[shared.col], drawn)
        shared.data = -np.log10(np.maximum(chance, 1e-300))
        return shared.toarray()

    def score_rows(positions: Ints) -> Floats:
        scores = np.vstack([enrichment(batch) for batch in batches(positions, len(genes))])
        if settings.column_tissues is not None:
            specific = specificity[positions].max(axis=1) > settings.specificity
            tissues = specificity[positions[specific]].argmax(axis=1)
            scores[specific] = of_tissue[:, tissues].T.toarray()
        return scores

    return transductive(score_rows)


def tissue_specificity(expression: Floats) -> Floats:
    """1 - the Jensen-Shannon distance from each profile to expression in one tissue alone."""
    from scipy.special import entr

    level = np.nan_to_num(expression).clip(min=0)
    shares = level / np.maximum(level.sum(axis=1, keepdims=True), 1e-300)
    mixed = entr(shares / 2).sum(axis=1, keepdims=True) - entr(shares / 2) + entr((shares + 1) / 2)
    divergence = (mixed - entr(shares).sum(axis=1, keepdims=True) / 2) / np.log(2)
    return (1 - np.sqrt(divergence.clip(min=0))) * level.any(axis=1, keepdims=True)


def _row_expression(graph: Graph, tissues: pd.Index) -> Floats:
    for table in graph.rows.tables.values():
        if tissues.isin(table.columns).all():
            return table[tissues].to_numpy()
    raise InputError(f"tslincrna needs row features for the tissues {examples(tissues)}.")


def _membership(pairs: pd.DataFrame, columns: pd.Index, members: pd.Index) -> csr_array:
    """Columns x members, from the pairs in which both are known."""
    first = match_key(columns).get_indexer(match_key(pairs.iloc[:, 0]))
    second = match_key(members).get_indexer(match_key(pairs.iloc[:, 1]))
    known = (first >= 0) & (second >= 0)
    if not known.any():
        raise InputError(
            f"No pair such as {examples(pairs.iloc[0, :2])} joins a column "
            f"({examples(columns, 2)}) to one of {examples(members, 2)}."
        )
    return link_matrix(first[known], second[known], (len(columns), len(members)))
