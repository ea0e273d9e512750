"""Where a column's outliers begin."""

import numpy as np

from whyfit.arrays import Floats, Ints
from whyfit.preprocess.quantiles import known, quantiles, sorted_columns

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
    ordered = sorted_columns(block)
    (middle,) = quantiles(ordered, np.array([0.5]))
    # Where most rows have one value, as with many zeros, it is the others that show how far the column reaches.
    is_usual = ordered == middle[:, None]
    for at in np.flatnonzero(2 * np.count_nonzero(is_usual, axis=1) > known(ordered)):
        ordered[at] = np.sort(np.where(is_usual[at], np.nan, ordered[at]))
    low, high = quantiles(ordered, np.array([0.1, 0.9]))
    low, high = np.minimum(low, middle), np.maximum(high, middle)
    below, above = middle - low, high - middle
    reach = np.where([below > 0, above > 0], [-below, above], [-above, below]) * REACH
    return np.where(high > low, middle + reach, [[-np.inf], [np.inf]])
