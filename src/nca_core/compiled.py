"""How kernels are compiled: cached on disk across jobs, and free of the interpreter's lock."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import njit

from nca_core.digest import kernel_digest
from nca_core.errors import InputError

# No fastmath. A loop that may reorder its sum is compiled both with and without vectors, and which
# one runs depends on how near its arrays lie in memory. Whether a product is fused with a sum
# depends on what was inlined, and so on what was cached. `solvers.lanes` sums in a fixed order.
_compile = njit(cache=True, nogil=True, error_model="numpy")


def compiled(function: Callable[..., Any]) -> Any:
    # Numba watches only a function's own file, but names its cache after the function.
    module = Path(function.__code__.co_filename)
    function.__qualname__ += f"_{kernel_digest(module)}"
    try:
        return _compile(function)
    except RuntimeError as error:
        raise InputError(
            f"Compiled code cannot be stored in {module.parent / '__pycache__'} or under "
            f"{Path.home()}. Set NUMBA_CACHE_DIR to a folder that you can write to."
        ) from error
