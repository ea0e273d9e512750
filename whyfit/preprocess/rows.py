"""Sets of rows, built from cells that folds share."""

from dataclasses import dataclass

import numpy as np

from whyfit.arrays import Ints
from whyfit.lazy import lazy


@dataclass(frozen=True, eq=False)
class Cell:
    """Rows that no fold separates, so that what is summed over them once serves every fold."""

    index: Ints


@dataclass(frozen=True)
class Rows:
    cells: tuple[Cell, ...]

    @lazy
    def index(self) -> Ints:
        """Row numbers, in the table's order."""
        return self.cells[0].index if len(self.cells) == 1 else np.sort(np.concatenate([c.index for c in self.cells]))

    def __len__(self) -> int:
        return sum(len(cell.index) for cell in self.cells)
