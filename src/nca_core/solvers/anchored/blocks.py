"""Dense blocks of expression that may be sparse, and the threads that work on them."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from nca_core.arrays import Floats, Ints
from nca_core.network.pattern import Pattern

Item = TypeVar("Item")
Result = TypeVar("Result")

LEAST_SHARED_COST = 1e7
OFFSET_VARIANCE = 0.01
"""The prior variance of a shift common to a sample's genes, in units of the noise's variance."""


def thread_count() -> int:
    """The usable cores, or fewer if OMP_NUM_THREADS or NUMBA_NUM_THREADS says so."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limits = [os.environ.get(name, "") for name in ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS")]
    return max(min([cores or 1, *(int(limit) for limit in limits if limit.isdigit())]), 1)


def in_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    if len(items) == 1 or thread_count() == 1:
        return [work(item) for item in items]
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(work, items))


def shares(size: int, cost: float) -> list[slice]:
    """A range in one slice a thread, or whole if its cost in multiplications is small."""
    step = -(-size // (thread_count() if cost > LEAST_SHARED_COST else 1))
    return [slice(start, start + step) for start in range(0, size, step)]


def product(left: Floats, right: Floats) -> Floats:
    """left @ right, in this module's threads. BLAS's own would spin while the kernels work."""
    result = np.empty((len(left), right.shape[1]))
    rows = shares(len(left), left.size * right.shape[1])
    in_threads(lambda part: np.matmul(left[part], right, out=result[part]), rows)
    return result


def target_values(block: Any, targets: Ints) -> tuple[Floats, Floats]:
    """The targets' values, as a new array, and each sample's baseline.

    The baseline is the mean of the genes without an edge, shrunk to zero if they are few.
    """
    background = np.ones(block.shape[0], bool)
    background[targets] = False
    count = background.sum()
    total = block.T @ background.astype(float)
    if sparse.issparse(block):
        values = block[targets].astype(float).toarray(order="C")
    else:
        values = np.ascontiguousarray(block[targets], float)
        if np.isnan(total).any():
            others = block[background]
            total, count = np.nansum(others, axis=0), count - np.isnan(others).sum(axis=0)
    return values, total / (count + 1 / OFFSET_VARIANCE)


def with_offset(pattern: Pattern) -> tuple[Pattern, Ints]:
    """The network on its targets alone, plus a last regulator of them all: the common shift.

    Returns it with the targets' numbers in `pattern`. The other edges keep their order.
    """
    targets, gene = np.unique(pattern.gene, return_inverse=True)
    n_targets, offset = len(targets), pattern.n_regulators
    extended = Pattern.from_edges(
        np.concatenate([gene, np.arange(n_targets)]),
        np.concatenate([pattern.regulator, np.full(n_targets, offset)]),
        np.concatenate([pattern.sign, np.ones(n_targets)]),
        (n_targets, offset + 1),
    )
    return extended, targets
