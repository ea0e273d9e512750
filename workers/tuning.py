"""How a process that trains sets up its threads and its allocator. A variable that the user has set wins."""

import ctypes
import os

VARIABLES = {
    # On a busy machine, threads that spin while they wait make a small fit a hundred times slower.
    "OMP_WAIT_POLICY": "passive",
    "OPENBLAS_THREAD_TIMEOUT": "16",
    # Chunks of rows come and go by the thousand. Handed back to the system each time, they cost more than their sums.
    "MALLOC_MMAP_THRESHOLD_": str(2**24),
    "MALLOC_TRIM_THRESHOLD_": str(2**26),
}
_MALLOPT = {"MALLOC_MMAP_THRESHOLD_": -3, "MALLOC_TRIM_THRESHOLD_": -1}
"""glibc reads its variables only as a process starts. After that it takes the same settings by these numbers."""


def apply_here() -> None:
    """Call it before NumPy and the solvers are loaded."""
    mallopt = getattr(ctypes.CDLL(None), "mallopt", None)
    for name in VARIABLES.keys() - os.environ.keys():
        os.environ[name] = VARIABLES[name]
        if mallopt and name in _MALLOPT:
            mallopt(_MALLOPT[name], int(VARIABLES[name]))
