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
    ordered = np.array(block.T, order="C")
    ordered.sort(axis=1)  # once, where NumPy's quantiles would go through each column several times
    middle = _quantile(ordered, 0.5)
    # Where most rows have one value, as with many zeros, it is the others that show how far the column reaches.
    is_usual = ordered == middle[:, None]
    for at in np.flatnonzero(2 * np.count_nonzero(is_usual, axis=1) > _known(ordered)):
        ordered[at] = np.sort(np.where(is_usual[at], np.nan, ordered[at]))
    low, high = _quantile(ordered, 0.1), _quantile(ordered, 0.9)
    low, high = np.minimum(low, middle), np.maximum(high, middle)
    below, above = middle - low, high - middle
    reach = np.where([below > 0, above > 0], [-below, above], [-above, below]) * REACH
    return np.where(high > low, middle + reach, [[-np.inf], [np.inf]])


def _known(ordered: Floats) -> Ints:
    return np.count_nonzero(ordered == ordered, axis=1)


def _quantile(ordered: Floats, level: float) -> Floats:
    """Of each row, which is sorted with its missing values last."""
    places, rows = level * np.maximum(_known(ordered) - 1, 0), np.arange(len(ordered))
    below, above = ordered[rows, np.floor(places).astype(int)], ordered[rows, np.ceil(places).astype(int)]
    return below + (above - below) * (places % 1)
