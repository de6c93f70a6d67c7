"""Sums over each regulator's targets, which read no other gene."""

import numpy as np
from scipy import sparse

from nca_core.arrays import Floats


class Loadings:
    """A genes x regulators matrix without its empty rows, which are most of a genome."""

    def __init__(self, by_gene: sparse.csr_array) -> None:
        self.targets = np.flatnonzero(np.diff(by_gene.indptr))
        starts = np.append(by_gene.indptr[self.targets], by_gene.indptr[-1])
        shape = len(self.targets), by_gene.shape[1]
        self.matrix = sparse.csr_array((by_gene.data, by_gene.indices, starts), shape)
        self.transposed = self.matrix.T

    def sums(self, values: Floats) -> Floats:
        """Regulators x samples, from all genes x samples."""
        return self.transposed @ values[self.targets]
