"""Sets of rows, built from cells that folds share."""

from dataclasses import dataclass

import numpy as np

from whyfit.arrays import Ints
from whyfit.lazy import lazy


@dataclass(frozen=True, eq=False)
class Cell:
    """Rows that no fold separates, so that what is summed over them once serves every fold."""

    index: Ints
    """In rising order."""


@dataclass(frozen=True)
class Rows:
    cells: tuple[Cell, ...]

    @lazy
    def index(self) -> Ints:
        """Row numbers, in the table's order."""
        if len(self.cells) == 1:
            return self.cells[0].index
        member = np.zeros(max(cell.index[-1] for cell in self.cells) + 1, bool)
        for cell in self.cells:
            member[cell.index] = True
        return np.flatnonzero(member)

    def __len__(self) -> int:
        return sum(len(cell.index) for cell in self.cells)
