"""Quantiles from one sort, where NumPy's would go through each column again for each level."""

import numpy as np

from whyfit.arrays import Floats, Ints


def sorted_columns(block: Floats) -> Floats:
    """A copy with a row for each column, and its missing values last."""
    ordered = np.array(block.T, order="C")
    ordered.sort(axis=1)
    return ordered


def known(ordered: Floats) -> Ints:
    return np.count_nonzero(ordered == ordered, axis=1)


def quantiles(ordered: Floats, levels: Floats) -> Floats:
    """Of sorted columns: a row for each level."""
    places, columns = levels[:, None] * np.maximum(known(ordered) - 1, 0), np.arange(len(ordered))
    below, above = ordered[columns, np.floor(places).astype(int)], ordered[columns, np.ceil(places).astype(int)]
    return below + (above - below) * (places % 1)
