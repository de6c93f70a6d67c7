"""The threads of a fit. BLAS is held to one each, since its own would spin while kernels work."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from nca_core.arrays import Floats

Item = TypeVar("Item")
Result = TypeVar("Result")

LEAST_SHARED_COST = 1e7
SLAB_ROWS = 128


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
    """left @ right, its rows shared between the threads."""
    result = np.empty((len(left), right.shape[1]))
    rows = shares(len(left), left.size * right.shape[1])
    in_threads(lambda part: np.matmul(left[part], right, out=result[part]), rows)
    return result


def lower_product(left: Floats, right: Floats) -> Floats:
    """The lower triangle of a symmetric left @ right. What lies above it has no meaning."""
    result = np.zeros((len(left), len(left)))

    def fill(start: int) -> None:
        rows, stop = slice(start, start + SLAB_ROWS), start + SLAB_ROWS
        np.matmul(left[rows], right[:, :stop], out=result[rows, :stop])

    in_threads(fill, range(0, len(left), SLAB_ROWS)[::-1])
    return result
