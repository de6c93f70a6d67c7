"""A sign of life during long work."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm


@contextmanager
def progress(label: str) -> Iterator[Callable[[], object]]:
    """Yield a function to call after each step. Work that takes under 2 seconds shows nothing."""
    interval = 0.2 if sys.stderr.isatty() else 10
    with tqdm(desc=label, unit=" steps", delay=2, mininterval=interval, leave=False) as counter:
        yield counter.update
