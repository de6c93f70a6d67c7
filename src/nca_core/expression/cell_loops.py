"""Compiled loops over the stored values of cells, apart so that only cells import numba."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from nca_core.arrays import Floats, Ints
from nca_core.compiled import compiled

_REMEMBERED = 256


@compiled
def seen_in_subsamples(
    counts: NDArray[np.float32], starts: Ints, subsamples: Floats
) -> NDArray[np.float32]:
    """2 * sum_D (1 - (1 - D/d)^x) for each stored count x of each cell, whose depth is d."""
    levels = np.zeros(len(counts), np.float32)
    known = np.empty(_REMEMBERED, np.float32)
    for cell in range(len(starts) - 1):
        depth = 0.0
        for at in range(starts[cell], starts[cell + 1]):
            depth += counts[at]
        known[:] = -1
        for at in range(starts[cell], starts[cell + 1] if depth > 0 else 0):
            count = counts[at]
            slot = int(count) if count < _REMEMBERED and count == int(count) else 0
            if slot == 0 or known[slot] < 0:
                seen = 0.0
                for size in subsamples:
                    kept = size / depth
                    if kept < 1:
                        seen += 1 - (1 - kept) ** count
                    else:
                        # In a cell that is too shallow, single molecules stand for the missed ones.
                        seen += count * min(kept, 2.0) if count <= 1 else 1.0
                known[slot] = 2 * seen
            levels[at] = known[slot]
    return levels


def add_product(left: sparse.csr_array, right: sparse.csr_array, out: NDArray) -> None:
    """Add the product of two sparse matrices to a dense one."""
    # Unsigned indices spare the loop its checks for negative ones.
    parts = (
        (m.data, m.indices.astype(np.int32, copy=False).view(np.uint32), m.indptr.astype(np.uint32))
        for m in (left, right)
    )
    _add_product(*parts, out)


@compiled
def _add_product(
    left: tuple[NDArray, NDArray, NDArray], right: tuple[NDArray, NDArray, NDArray], out: NDArray
) -> None:
    (factors, inner, starts), (values, columns, firsts) = left, right
    for row in range(len(starts) - 1):
        sums = out[row]
        for at in range(starts[row], starts[row + 1]):
            other, factor = inner[at], factors[at]
            for place in range(firsts[other], firsts[other + 1]):
                sums[columns[place]] += factor * values[place]
