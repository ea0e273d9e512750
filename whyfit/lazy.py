"""A cached property for objects that threads use side by side."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

R = TypeVar("R")


class lazy(Generic[R]):
    """Before Python 3.12, `functools.cached_property` holds one lock for all instances, so folds would take turns."""

    def __init__(self, compute: Callable[[Any], R]) -> None:
        self.compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> R:
        value = instance.__dict__[self.compute.__name__] = self.compute(instance)
        return value
