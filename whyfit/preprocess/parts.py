"""Categories that are read off a numeric column: the parts of a date, and whether a value is missing."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from whyfit.arrays import Floats, Ints
from whyfit.data.table import Column, ColumnType

MISSING = "missing"
FEWEST_ROWS_A_LEVEL, FEWEST_ROWS_FOR_DAYS = 4, 1000


@dataclass(frozen=True)
class Part:
    levels: tuple[str, ...]
    place: Callable[[Floats], Ints]
    """Among the levels, from days since 1970."""

    def of(self, values: Floats) -> Ints:
        """A missing value comes after the levels."""
        missing = np.isnan(values)
        return np.where(missing, len(self.levels), self.place(np.where(missing, 0, values)))


def _moments(days: Floats) -> Ints:
    """To the second, since a float of days can fall just short of the hour that it stands for."""
    return np.round(days * 86400).astype("datetime64[s]")


def _count(days: Floats, unit: str) -> Ints:
    return _moments(days).astype(f"datetime64[{unit}]").astype(int)


def _day(days: Floats) -> Ints:
    return (_moments(days) - _moments(days).astype("datetime64[M]")).astype(int) // 86400


def _numbered(first: int, last: int) -> tuple[str, ...]:
    return tuple(map(str, range(first, last + 1)))


PARTS = {
    MISSING: Part(("present",), lambda values: np.zeros(len(values), int)),
    "month": Part(_numbered(1, 12), lambda days: _count(days, "M") % 12),
    "day": Part(_numbered(1, 31), _day),
    "weekday": Part(("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"), lambda days: (_count(days, "D") + 3) % 7),
    "hour": Part(_numbered(0, 23), lambda days: _count(days, "h") % 24),
}


def parts_of(column: Column, rows: int) -> Iterator[str]:
    """Those that the dates are fine enough to have, and that there are rows enough to learn."""
    if column.min is None or column.max is None:
        return
    if column.missing:
        yield MISSING
    if column.type is not ColumnType.DATETIME or column.distinct < 2:
        return
    step = (column.max - column.min) / (column.distinct - 1)
    daily, timed = step < 27, bool(step < 1 or column.min % 1 or column.max % 1)
    able = {"month": True, "day": daily and rows >= FEWEST_ROWS_FOR_DAYS, "weekday": daily, "hour": timed}
    yield from (name for name in able if able[name] and rows >= FEWEST_ROWS_A_LEVEL * len(PARTS[name].levels))
