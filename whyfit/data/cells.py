"""A table before it has types."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from whyfit.arrays import Floats, Ints

FEW_VALUES = 200
"""Python matches fewer than this in less time than a call to Polars takes to start."""


def trim(text: str) -> str:
    """Without the differences that nobody sees: spaces at the ends, and no-break spaces for plain ones."""
    return text.strip().replace("\u00a0", " ")


def matches(text: pl.Series, pattern: str) -> Ints:
    if len(text) < FEW_VALUES:
        search = re.compile(pattern).search
        return np.array([value is not None and search(value) is not None for value in text.to_list()], dtype=bool)
    found = text.str.contains(pattern)
    return (found.fill_null(False) if found.has_nulls() else found).to_numpy(writable=True)


class Exact(str):
    """A fraction that the format itself holds as a number, so that its point can be no thousands separator."""

    __slots__ = ()


@dataclass(frozen=True)
class Cells:
    """Strings laid column after column in one series, so that a rule is one call however wide the table is.

    What a rule finds comes back as an array of shape (columns, rows)."""

    places: Ints
    """Where these columns stand in the file, in rising order."""
    rows: int
    text: pl.Series
    exact: Ints | None = None
    """Which cells are `Exact`."""

    def grid(self, found: pl.Series | Ints) -> Floats:
        return (found.to_numpy() if isinstance(found, pl.Series) else found).reshape(len(self.places), self.rows)

    def matches(self, pattern: str) -> Ints:
        return self.grid(matches(self.text, pattern))

    @cached_property
    def present(self) -> Ints:
        return self.grid(self.text.is_not_null())

    @cached_property
    def floats(self) -> Floats:
        """The values that are numbers as a program writes them, and NaN for the others."""
        return self.grid(self.text.cast(pl.Float64, strict=False))

    def column(self, at: int) -> pl.Series:
        return self.text.slice(at * self.rows, self.rows)

    def pick(self, chosen: Ints) -> "Cells":
        """The columns that a mask marks."""
        if chosen.all():
            return self
        if chosen.sum() < self.rows // 100:
            text = pl.concat([self.text.clear(), *map(self.column, np.flatnonzero(chosen).tolist())], rechunk=False)
        else:
            text = self.text.filter(np.repeat(chosen, self.rows))
        return Cells(self.places[chosen], self.rows, text, None if self.exact is None else self.exact[chosen])

    def take(self, rows: Ints) -> "Cells":
        text = self.text.gather((np.arange(len(self.places))[:, np.newaxis] * self.rows + rows).ravel())
        return Cells(self.places, len(rows), text, None if self.exact is None else self.exact[:, rows])
