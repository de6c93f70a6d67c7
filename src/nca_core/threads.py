"""Holding BLAS to one thread, where its matrices are small or its rounding must not vary."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import scipy.linalg  # noqa: F401  (its BLAS must be loaded before the controller looks)
from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For a block or, as a decorator, for a function."""
    with _controller().limit(limits=1, user_api="blas"):
        yield
