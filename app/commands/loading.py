"""Importing libraries, which is most of a short command's time."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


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


def load_solver(family: object) -> None:
    """LightGBM loads scikit-learn if it can, for wrappers that no command calls, which is most of its start."""
    if family in ("boosting", "blend") and "sklearn" not in sys.modules:
        sys.modules["sklearn"] = None  # type: ignore[assignment]  # which counts as not installed
        try:
            import lightgbm  # noqa: F401
        finally:
            del sys.modules["sklearn"]
