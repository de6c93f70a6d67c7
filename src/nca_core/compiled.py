"""How kernels are compiled: cached on disk across jobs, and free of the interpreter's lock."""

from numba import njit

# Sums may be reordered, but NaN and infinity (open bounds) keep their meaning.
compiled = njit(
    cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"}
)
