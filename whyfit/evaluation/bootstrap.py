"""The bootstrap, over blocks of rows that belong together."""

from dataclasses import dataclass

import numpy as np

from whyfit.arrays import Floats, Ints
from whyfit.lazy import lazy

DRAWS = 1000
MOST_BLOCKS = 400
MOST_PERIODS = 60


@dataclass(frozen=True)
class Bootstrap:
    """Rows are dealt into a bounded number of blocks, so that a draw costs the same however many rows there are."""

    rows: Ints
    units: Ints | None
    """For each of the rows: its group, or its rank in time."""
    in_time: bool
    seed: tuple[int, int]

    @lazy
    def count(self) -> int:
        return int(self._blocks[self.rows].max()) + 1

    def blocks(self, rows: Ints) -> Ints:
        return self._blocks[rows].astype(int)

    def resample(self, tallies: Floats) -> Floats:
        """From a tally for each block, a total for each draw."""
        return self._times_drawn @ tallies

    @lazy
    def _blocks(self) -> Ints:
        count = len(self.rows) if self.units is None else int(self.units.max()) + 1
        if self.in_time:  # neighbours in time share their errors, so they are drawn together
            dealt = np.arange(count) * min(MOST_PERIODS, count) // count
        else:
            dealt = np.random.default_rng([*self.seed, 0]).permutation(count) % MOST_BLOCKS
        blocks = np.zeros(self.rows[-1] + 1, np.int16)
        blocks[self.rows] = dealt if self.units is None else dealt[self.units]
        return blocks

    @lazy
    def _times_drawn(self) -> Floats:
        drawn = np.random.default_rng([*self.seed, 1]).integers(self.count, size=(DRAWS, self.count))
        drawn += self.count * np.arange(DRAWS)[:, None]
        return np.bincount(drawn.ravel(), minlength=DRAWS * self.count).reshape(DRAWS, -1).astype(float)
