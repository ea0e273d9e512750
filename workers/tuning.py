"""How a process that trains sets up its threads and its allocator. A variable that the user has set wins."""

import os

VARIABLES = {
    # On a busy machine, threads that spin while they wait make a small fit a hundred times slower.
    "OMP_WAIT_POLICY": "passive",
    "OPENBLAS_THREAD_TIMEOUT": "16",
    # Chunks of rows come and go by the thousand. Handed back to the system each time, they cost more than their sums.
    "MALLOC_MMAP_THRESHOLD_": str(2**24),
    "MALLOC_TRIM_THRESHOLD_": str(2**26),
}


def apply_here() -> None:
    """Call it before NumPy and the solvers are loaded. It is too late for the allocator, which the library sees to."""
    os.environ.update(VARIABLES | dict(os.environ))
