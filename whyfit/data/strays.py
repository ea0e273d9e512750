"""Values that do not fit their column's type."""

from collections.abc import Mapping

import numpy as np

from whyfit.arrays import Ints
from whyfit.data import spelling
from whyfit.data.cells import Cells
from whyfit.data.profile import Numeric
from whyfit.errors import DataError, quoted

_MOST_NOTES = 20
_MOST_ROWS = 5


def report_strays(cells: Cells, columns: Mapping[str, Numeric], strict: bool) -> list[str]:
    """Notes on the values that were left missing. If `strict`, the first of them is an error."""
    lost = np.zeros_like(cells.present)
    for at, name in enumerate(cells.names):
        if name in columns:
            lost[at] = cells.present[at] & np.isnan(columns[name].values)
    affected = np.asarray(lost.any(axis=1))
    if not affected.any():
        return []
    cells, lost = cells.pick(affected), lost[affected]
    infinite = lost & (cells.matches(spelling.INFINITE) | np.isinf(cells.floats))
    strays = lost & ~infinite & ~cells.matches(spelling.MISSING)
    notes = []
    if names := [cells.names[at] for at in np.flatnonzero(infinite.any(axis=1)).tolist()]:
        notes.append(f"Infinite values count as missing: {infinite.sum():,} in {quoted(names)}.")
    with_strays = np.flatnonzero(strays.any(axis=1)).tolist()
    for at in with_strays:
        column, rows = columns[cells.names[at]], np.flatnonzero(strays[at])
        if strict or np.isnan(column.values).all():
            raise DataError(
                f'Column "{column.name}", row {rows[0] + 1}: "{cells.value(at, rows[0])}" is not a {column.type}. '
                + ("Correct it, or leave it empty." if strict else "Nor is any other value: change `types`.")
            )
        if len(notes) < _MOST_NOTES:
            notes.append(_note(cells, at, column, rows))
        elif len(notes) == _MOST_NOTES:
            names = [cells.names[later] for later in with_strays if later >= at]
            notes.append(f"Values that do not fit the column's type also count as missing in {quoted(names)}.")
    return notes


def _note(cells: Cells, at: int, column: Numeric, rows: Ints) -> str:
    shown = ", ".join(f'"{cells.value(at, row)}" in row {row + 1}' for row in rows[:_MOST_ROWS])
    more = f" and {len(rows) - _MOST_ROWS:,} more" if len(rows) > _MOST_ROWS else ""
    return (
        f'In "{column.name}", what is not a {column.type} counts as missing: {shown}{more}. '
        f"To keep such values, set `types` to {column.name}:category."
    )
