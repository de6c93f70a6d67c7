"""The conduct of a process that imports much, does one job and ends."""

import atexit
import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def collect_rarely() -> None:
    """Each full pass visits every object of pandas, SciPy and Numba, and the exit makes several."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


@contextmanager
def progress(label: str) -> Iterator[Callable[[], object]]:
    """Yield a function to call after each step. Work that takes under 2 seconds shows nothing."""
    from tqdm import tqdm

    interval = 0.2 if sys.stderr.isatty() else 10
    with tqdm(desc=label, unit=" steps", delay=2, mininterval=interval, leave=False) as counter:
        yield counter.update
