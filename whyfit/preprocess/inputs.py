"""The columns that a model sees, before anything is learned from them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from whyfit.arrays import Floats, Ints
from whyfit.data.table import Table
from whyfit.lazy import lazy

CHUNK_CELLS = 400_000
"""Rows are gathered in chunks of about this many values, so that each step on a chunk finds it in the cache."""


@dataclass(frozen=True)
class Layout:
    """Input columns by kind. Each level of each category has a slot, and so has each category's missing value."""

    numeric: tuple[str, ...]
    categories: dict[str, list[str]]

    @classmethod
    def of(cls, table: Table, names: Sequence[str]) -> "Layout":
        numeric = tuple(name for name in names if name in table.positions)
        return cls(numeric, {name: table.levels(name) for name in names if name not in table.positions})

    @property
    def names(self) -> list[str]:
        return [*self.numeric, *self.categories]

    @lazy
    def starts(self) -> Ints:
        """Each category's first slot, and then the number of slots."""
        return np.cumsum([0, *(len(levels) + 1 for levels in self.categories.values())])

    @property
    def slots(self) -> int:
        return int(self.starts[-1])

    def columns_of(self, slots: Ints) -> Ints:
        """Each slot's column, as its place in `names`."""
        return len(self.numeric) + np.searchsorted(self.starts, slots, side="right") - 1

    def slot_names(self) -> list[str]:
        return [f"{name}={level}" for name, levels in self.categories.items() for level in (*levels, "")]


@dataclass(frozen=True)
class Inputs:
    """A view of a table: its numbers are not copied until rows are asked for."""

    layout: Layout
    numbers: Floats
    positions: Ints
    slots: Ints
    """A row of slots for each row, one for each category; -1 for a level that the layout lacks."""
    complete: bool
    """No number is missing."""

    @classmethod
    def of(cls, table: Table, layout: Layout) -> "Inputs":
        slots = np.empty((table.rows, len(layout.categories)), np.int32)
        for at, (name, levels) in enumerate(layout.categories.items()):
            start = int(layout.starts[at])
            known = {level: start + place for place, level in enumerate(levels)}
            by_code = [*(known.get(level, -1) for level in table.levels(name)), start + len(levels)]
            slots[:, at] = np.array(by_code, np.int32)[table.codes(name)]
        positions = np.array([table.positions[name] for name in layout.numeric], int)
        complete = not any(table.by_name[name].missing for name in layout.numeric)
        return cls(layout, table.numbers, positions, slots, complete)

    def __len__(self) -> int:
        return len(self.numbers)

    def gather(self, rows: Ints, columns: Ints | None = None) -> Floats:
        """A copy of some rows' numbers, which the caller may overwrite."""
        positions = self.positions if columns is None else self.positions[columns]
        block = self.numbers.take(rows, axis=0)
        if len(positions) and (positions[1:] - positions[:-1] == 1).all():
            return block[:, positions[0] : positions[-1] + 1]
        return block.take(positions, axis=1)


def chunks(rows: int, width: int, at_least: int = 16) -> Iterator[slice]:
    step = max(CHUNK_CELLS // max(width, 1), at_least)
    return (slice(start, start + step) for start in range(0, rows, step))
