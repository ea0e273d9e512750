"""A table before it has types."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from whyfit.arrays import Floats, Ints


def trim(text: str) -> str:
    """Without the differences that nobody sees: spaces at the ends, and no-break spaces for plain ones."""
    return text.strip().replace("\u00a0", " ")


@dataclass(frozen=True)
class Cells:
    """Strings laid column after column in one series, so that a rule is one call however wide the table is.

    What a rule finds comes back as an array of shape (columns, rows)."""

    names: Sequence[str]
    rows: int
    text: pl.Series

    def grid(self, found: pl.Series) -> Floats:
        return found.to_numpy().reshape(len(self.names), self.rows)

    def matches(self, pattern: str) -> Ints:
        found = self.text.str.contains(pattern)
        return self.grid(found.fill_null(False) if found.has_nulls() else found)

    @cached_property
    def present(self) -> Ints:
        return self.grid(self.text.is_not_null())

    @cached_property
    def floats(self) -> Floats:
        """The values that are numbers as a program writes them, and NaN for the others."""
        return self.grid(self.text.cast(pl.Float64, strict=False))

    def column(self, at: int) -> pl.Series:
        return self.text.slice(at * self.rows, self.rows)

    def value(self, at: int, row: int) -> str:
        """One cell, cut to a length that suits a message."""
        text: str = self.text[int(at * self.rows + row)]
        return text if len(text) <= 60 else f"{text[:60]}…"

    def pick(self, chosen: Ints) -> "Cells":
        """The columns that a mask marks."""
        if chosen.all():
            return self
        names = [name for name, keep in zip(self.names, chosen, strict=True) if keep]
        return Cells(names, self.rows, self.text.filter(pl.Series(np.repeat(chosen, self.rows))))

    def trimmed(self) -> "Cells":
        """With `trim` applied to every value, and null where nothing is left."""
        text = self.text.str.strip_chars().str.replace_all("\u00a0", " ", literal=True)
        return Cells(self.names, self.rows, text.set(text == "", None))
