"""Less garbage collection, for a process that imports much, does one job and ends."""

import atexit
import gc


def collect_rarely() -> None:
    """Each full pass visits every object of pandas, SciPy and Numba, and the exit makes several."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
