"""Where a column's outliers begin."""

import numpy as np

from whyfit.arrays import Floats, Ints

REACH = 4
"""Times the distance from the median to the outer tenth: five deviations for a normal column, and further along a
skewed one's tail."""
MOST_ROWS = 100_000


def telling(rows: Ints) -> Ints:
    return rows[:: len(rows) // MOST_ROWS + 1]


def fences(block: Floats) -> Floats:
    """A row of lower bounds and one of upper bounds. A column that is mostly one value has none."""
    low, middle, high = np.nanquantile(block, [0.1, 0.5, 0.9], axis=0) if block.size else np.empty((3, 0))
    below, above = middle - low, high - middle
    reach = np.where([below > 0, above > 0], [-below, above], [-above, below]) * REACH
    return np.where(high > low, middle + reach, [[-np.inf], [np.inf]])
