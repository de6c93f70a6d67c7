"""Table 4: the gene sets that are enriched among the targets of the regulators often pruned."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import hypergeom

from nca_core.arrays import Bools, Floats
from nca_core.errors import InputError, examples
from nca_core.expression.statistics import benjamini_hochberg
from nca_core.names import match_key
from nca_core.studies.isnca_paper.systems import System


def enrich_removed(
    systems: list[System],
    rates: pd.DataFrame,
    measured: pd.Index,
    gene_sets: Mapping[str, Sequence[str]],
    percent_removed: float,
    min_size: int,
) -> pd.DataFrame:
    """A row for each condition and each set with `min_size` measured genes, best first.

    `p` and `fdr` are against the measured genes. The network's genes are a biased sample of those,
    so `fdr_within_network` repeats the test against them alone.
    """
    genes = match_key(measured).unique()
    names, members = _membership(gene_sets, genes, min_size)
    tables = []
    for system in systems:
        prior, own = system.prior, rates[rates["condition"] == system.condition]
        often = prior.regulators.isin(own["regulator"][own["percent_removed"] >= percent_removed])
        reached = prior.pattern.gene[often[prior.pattern.regulator]]
        targets = genes.isin(match_key(system.genes[reached]))
        p = _tail(members, targets, np.ones(len(genes), bool))
        within = _tail(members, targets, genes.isin(match_key(system.genes)))
        table = {
            "condition": system.condition,
            "gene_set": names,
            "set_size": members.sum(axis=1),
            "targets": targets.sum(),
            "overlap": members @ targets.astype(np.int64),
            "p": p,
            "fdr": benjamini_hochberg(p),
            "fdr_within_network": benjamini_hochberg(within),
        }
        tables.append(pd.DataFrame(table).sort_values(["p", "gene_set"]))
    return pd.concat(tables, ignore_index=True)


def _membership(
    gene_sets: Mapping[str, Sequence[str]], genes: pd.Index, min_size: int
) -> tuple[pd.Index, sparse.csr_array]:
    """The sets that are large enough, and their members as a sets x genes matrix of 0 and 1."""
    codes, distinct = pd.factorize(np.array([g for s in gene_sets.values() for g in s], object))
    column = genes.get_indexer(match_key(distinct))[codes]
    row = np.repeat(np.arange(len(gene_sets)), list(map(len, gene_sets.values())))
    found = column >= 0
    shape = (len(gene_sets), len(genes))
    members = sparse.csr_array((found[found], (row[found], column[found])), shape).astype(np.int64)
    large = members.sum(axis=1) >= min_size
    if not large.any():
        raise InputError(
            f"No set in `gene_sets` has {min_size} measured genes. They may be of another species "
            f"or another type of id. In the sets: {examples(distinct, 3)}. Measured: "
            f"{examples(genes.str.upper(), 3)}."
        )
    return pd.Index(list(gene_sets))[large], members[np.flatnonzero(large)]


def _tail(members: sparse.csr_array, drawn: Bools, universe: Bools) -> Floats:
    """For each set, the chance of so large an overlap; NaN if it has no gene in the universe."""
    overlap, size = members @ drawn.astype(np.int64), members @ universe.astype(np.int64)
    pairs, inverse = np.unique([overlap, size], axis=1, return_inverse=True)
    p = hypergeom.sf(pairs[0] - 1, universe.sum(), pairs[1], drawn.sum())
    return np.where(size > 0, p[inverse.ravel()], np.nan)
