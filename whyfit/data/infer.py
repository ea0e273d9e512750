"""Which type a column has, judged on all of its values."""

import numpy as np

from whyfit.arrays import Ints
from whyfit.data import spelling
from whyfit.data.cells import Cells
from whyfit.data.dates import to_days
from whyfit.data.numerals import Numerals
from whyfit.data.table import ColumnType

_LEADING_ZERO = r"^0[0-9]+$"
_TOO_LONG_FOR_A_FLOAT = r"^[0-9]{17,}$"
_FEW_LEVELS = 10


def infer_types(numerals: Numerals) -> list[ColumnType | None]:
    """Each column's type, or None for words."""
    cells = numerals.cells
    filled = cells.present & ~cells.matches(spelling.MISSING)
    count = filled.sum(axis=1)
    types = np.full(len(count), None, dtype=object)
    dated = cells.matches(spelling.DATETIME)
    for at in np.flatnonzero(_nearly_all(dated.sum(axis=1), count) & (count > 0)).tolist():
        # Part numbers such as 45-67-89 have the shape of dates too.
        sample = cells.column(at).filter(dated[at]).gather_every(1 + count[at] // 200).to_list()
        real = sum(not (np.isnan(to_days(value)) and np.isnan(to_days(value, month_first=True))) for value in sample)
        if _nearly_all(np.array(real), np.array(len(sample))):
            types[at] = ColumnType.DATETIME
    types[cells.matches(spelling.BOOLEAN).sum(axis=1) == count] = ColumnType.BOOLEAN
    is_number = numerals.point | numerals.comma
    numeric = _nearly_all(is_number.sum(axis=1), count)
    numeric[numeric] = ~are_codes(cells.pick(numeric))
    for at in np.flatnonzero(numeric & (filled & ~is_number).any(axis=1)).tolist():
        numeric[at] = not _are_levels(cells, at, is_number[at], filled[at] & ~is_number[at])
    types[numeric] = ColumnType.NUMBER
    return list(types)


def are_codes(cells: Cells) -> Ints:
    """Columns of digits that would not survive as numbers, such as zip codes and card numbers."""
    codes = np.asarray(cells.matches(f"{_LEADING_ZERO}|{_TOO_LONG_FOR_A_FLOAT}").any(axis=1))
    if codes.any():
        codes[codes] = ~cells.pick(codes).matches("[0-9][.,][0-9]").any(axis=1)
    return codes


def _nearly_all(some: Ints, count: Ints) -> Ints:
    """All but a tenth, or all but one of five or more."""
    return np.asarray(count - some <= np.maximum(count // 10, count >= 5))


def _are_levels(cells: Cells, at: int, numbers: Ints, strays: Ints) -> bool:
    """Whether a word keeps coming back among a handful of numbers, as in 1, 2, 3, 4+. It is then no slip."""
    text = cells.column(at)
    return strays.sum() >= 3 * text.filter(strays).n_unique() and text.filter(numbers).n_unique() <= _FEW_LEVELS
