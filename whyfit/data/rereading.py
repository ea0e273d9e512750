"""What counts cannot tell, and takes a second look at a column."""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from whyfit.arrays import Ints
from whyfit.data import spelling
from whyfit.data.cells import Cells
from whyfit.data.infer import Reading
from whyfit.data.pieces import Hint, Hints, Pieces
from whyfit.data.table import ColumnType
from whyfit.data.values import Values
from whyfit.errors import DataError

FEW_LEVELS = 10
_FEW_ROWS = 100


def are_levels(pieces: Pieces, place: int) -> bool:
    """Whether a word keeps coming back among a handful of numbers, as in 1, 2, 3, 4+. It is then no slip."""
    numbers, words, strays = set[str](), set[str](), 0
    for values in _column(pieces, place):
        numbers.update(values.text.filter(values.number).unique().head(FEW_LEVELS + 1))
        if len(numbers) > FEW_LEVELS:
            return False
        unfit = values.present & ~values.number & ~values.missing
        words.update(values.text.filter(unfit).unique())
        strays += values.count(unfit)[0]
    return strays >= 3 * len(words)


def doubt(pieces: Pieces, place: int, name: str, reading: Reading) -> DataError:
    """Names the first value that can be read in two ways."""
    is_date, above, example = reading.type is ColumnType.DATETIME, 0, ""
    for values in _column(pieces, place):
        if len(rows := np.flatnonzero(values.by_row(values.either_order if is_date else values.ambiguous, 0))):
            example = f'Column "{name}", row {above + rows[0] + 1}: "{values.shown(0, int(rows[0]))}"'
            break
        above += values.rows
    if is_date:
        return DataError(
            f"{example} may have the day or the month first. "
            "Set `date_order` to day_first or month_first, or write dates as 2024-12-31."
        )
    return DataError(f"{example} may hold a decimal mark or a thousands separator. Set `decimal` to point or comma.")


def hints(first: Cells, among: Ints, shows_point: Ints) -> Hints:
    """The columns that hold plain numbers in the first piece, and at most one mark for a missing value."""
    found = {}
    for place in np.flatnonzero(among).tolist() if first.rows >= _FEW_ROWS else ():
        text, whole = first.column(place), not shows_point[place]
        others = text.filter(text.cast(pl.Int64 if whole else pl.Float64, strict=False).is_null()).drop_nulls().unique()
        mark = others[0] if len(others) else None
        if mark is None or (len(others) == 1 and spelling.is_missing(mark) and not re.match(spelling.INFINITE, mark)):
            found[place] = Hint(whole, mark)
    return found


def _column(pieces: Pieces, place: int) -> Iterator[Values]:
    return (Values(cells.pick(cells.places == place)) for cells in pieces.cells())
