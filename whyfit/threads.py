"""One thread budget for folds, BLAS and OpenMP together."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")


@cache
def cores() -> int:
    """The cores that this process may use, given its affinity and its container's quota."""
    from joblib import cpu_count  # which a lone prediction need not wait for

    return cpu_count()


def threads_each(jobs: int) -> int:
    return max(cores() // jobs, 1)


def side_by_side(work: Callable[[T], R], jobs: Sequence[T]) -> Iterator[R]:
    """Results in the order of the jobs."""
    if len(jobs) <= 1 or cores() <= 1:
        yield from map(work, jobs)
        return
    with ThreadPoolExecutor(min(cores(), len(jobs))) as pool:
        yield from pool.map(work, jobs)


def blas_threads(count: int) -> AbstractContextManager[object]:
    """For the whole process. On small matrices or a busy machine, several are far slower than one."""
    return _blas().limit(limits=count)


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  (SciPy brings a BLAS of its own, which is found only once loaded)

    return ThreadpoolController().select(user_api="blas")
