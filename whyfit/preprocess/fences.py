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
    """A row of lower bounds and one of upper bounds."""
    if not block.size:
        return np.empty((2, 0))
    middle = np.nanmedian(block, axis=0)
    # Where most rows have one value, as with many zeros, it is the others that show how far the column reaches.
    is_usual = block == middle
    others = np.where(is_usual & (2 * is_usual.sum(axis=0) > np.isfinite(block).sum(axis=0)), np.nan, block)
    low, high = np.nanquantile(others, [0.1, 0.9], axis=0)
    low, high = np.minimum(low, middle), np.maximum(high, middle)
    below, above = middle - low, high - middle
    reach = np.where([below > 0, above > 0], [-below, above], [-above, below]) * REACH
    return np.where(high > low, middle + reach, [[-np.inf], [np.inf]])
