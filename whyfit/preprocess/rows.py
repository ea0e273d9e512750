"""Sets of rows, built from cells that folds share."""

from dataclasses import dataclass

import numpy as np

from whyfit.arrays import Ints
from whyfit.lazy import lazy

MOST_ROWS_KEPT = 2_000_000
"""A longer index is worked out each time, since the folds' together would take more room than all else in a run."""


@dataclass(frozen=True, eq=False)
class Cell:
    """Rows that no fold separates, so that what is summed over them once serves every fold."""

    index: Ints
    """In rising order."""


@dataclass(frozen=True)
class Rows:
    cells: tuple[Cell, ...]

    @property
    def index(self) -> Ints:
        """Row numbers, in the table's order."""
        if len(self.cells) == 1:
            return self.cells[0].index
        return self._kept if len(self) <= MOST_ROWS_KEPT else self._merged()

    @lazy
    def _kept(self) -> Ints:
        return self._merged()

    def _merged(self) -> Ints:
        member = np.zeros(max(cell.index[-1] for cell in self.cells) + 1, bool)
        for cell in self.cells:
            member[cell.index] = True
        return np.flatnonzero(member)

    def __len__(self) -> int:
        return sum(len(cell.index) for cell in self.cells)


def shuffled(count: int, classes: Ints | None, random: np.random.Generator) -> Ints:
    """With each class's rows together, so that taking every n-th row takes a fair share of each."""
    order = random.permutation(count)
    return order if classes is None else order[np.argsort(classes[order].astype(np.int16), kind="stable")]


def stratified(classes: Ints, random: np.random.Generator) -> Ints:
    """Each class is spread evenly through the order, so that any stretch of it has a fair share."""
    places = np.empty(len(classes))
    for members in np.split(np.argsort(classes, kind="stable"), np.bincount(classes).cumsum()[:-1]):
        places[members] = (random.permutation(len(members)) + random.random()) / len(members)
    return np.argsort(places, kind="stable")
