"""The profile of numeric columns."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from whyfit.arrays import Floats
from whyfit.data.dates import to_days
from whyfit.data.table import Column, ColumnType
from whyfit.errors import quoted

_BLOCK_CELLS = 2**20
_DATE_NAME = re.compile(r"(?i)date|datum|fecha|day$|time|_at$")


def profile_numbers(columns: Sequence[Column], block: Floats) -> Iterator[Column]:
    """`block` has a row for each column, and is left sorted."""
    step = max(1, _BLOCK_CELLS // block.shape[1])
    for start in range(0, len(columns), step):
        yield from _profile(columns[start : start + step], block[start : start + step])


def date_notes(columns: Iterable[Column]) -> Iterator[str]:
    """45292 may be a count or the first day of 2024, so a column's name is reason for a note and no more."""
    numbers = (c for c in columns if c.type is ColumnType.NUMBER and (c.min or 0) >= 1e4 and _DATE_NAME.search(c.name))
    if names := [c.name for c in numbers if not np.isnan([to_days(f"{end:.0f}") for end in (c.min, c.max)]).any()]:
        yield f"Read as numbers, though they may be dates: {quoted(names)}. If so, set `types` to {names[0]}:datetime."


def _profile(columns: Sequence[Column], block: Floats) -> Iterator[Column]:
    block.sort(axis=1)
    counts = np.array([row.searchsorted(np.nan) for row in block])
    distinct = 1 + np.array([np.count_nonzero(row) for row in block[:, 1:] > block[:, :-1]])
    low, high = block[:, 0], block[np.arange(len(block)), counts - 1]
    with np.errstate(over="ignore", invalid="ignore"):
        mean = np.array([row[:count].sum() for row, count in zip(block, counts, strict=True)]) / counts
        # Dividing first keeps a sum of huge values finite.
        for at in np.flatnonzero(~np.isfinite(mean) & (counts > 0)).tolist():
            mean[at] = np.nansum(block[at] / counts[at])
    figures = (figure.tolist() for figure in (counts, distinct, low, high, mean.clip(low, high)))
    for column, count, levels, least, most, average in zip(columns, *figures, strict=True):
        name, kind, missing = column.name, column.type, block.shape[1] - count
        if count:
            yield Column(name, kind, missing, levels, least, most, average, (), column.whole, column.notation)
        else:
            yield Column(name, kind, missing, notation=column.notation)
