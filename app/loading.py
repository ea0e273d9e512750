"""Importing libraries, which is most of a short command's time."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any, ClassVar


@contextmanager
def loading() -> Iterator[None]:
    """What is made within lives as long as the process, so the garbage collector need not look at it, then or later."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(50_000)  # for the solvers, which are loaded later
        gc.enable()


class _Finder(PathFinder):
    hidden: ClassVar[set[str]] = set()

    @classmethod
    def find_spec(cls, fullname: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return None if fullname in cls.hidden else super().find_spec(fullname, path, target)


def hide(library: str) -> None:
    """From here on it seems not to be installed. Others load pandas and scikit-learn just because they are there."""
    sys.meta_path[:] = [_Finder if each is PathFinder else each for each in sys.meta_path]
    _Finder.hidden.add(library)


def load_solver(family: object) -> None:
    """Without LightGBM's wrappers for scikit-learn, which are most of its start. No other thread may be importing."""
    from whyfit.families.registry import FAMILIES

    if isinstance(family, str) and family in FAMILIES and "lightgbm" in FAMILIES[family].libraries:
        hide("sklearn")
        try:
            import lightgbm  # noqa: F401
        finally:
            _Finder.hidden.remove("sklearn")
