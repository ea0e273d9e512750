"""What spreadsheets leave around a table."""

import re

import numpy as np
import polars as pl

from whyfit.data.cells import Cells

_TOTAL = r"(?i)^\s*((grand )?totals?|sum):?\s*$"


def drop_empty_margin(cells: Cells, least: int, notes: list[str]) -> Cells:
    """Without the last columns that have neither a name nor a value, down to the `least` width."""
    width = len(cells.names)
    while width > max(least, 1) and not cells.names[width - 1]:
        if (cells.column(width - 1).str.strip_chars() != "").any():
            break
        width -= 1
    if width < len(cells.names):
        notes.append(f"Columns after the first {width} have no name and no values, and are left out.")
    return cells.pick(np.arange(len(cells.names)) < width)


def drop_totals(cells: Cells, notes: list[str]) -> Cells:
    """Without a last row that is labelled as a total and holds the sum of a column: it would be a huge outlier."""
    last = cells.rows - 1
    if last < 2 or not any(re.match(_TOTAL, cells.column(at)[last] or "") for at in range(min(3, len(cells.names)))):
        return cells
    numbers = cells.grid(cells.text.str.replace_all(r"[^0-9.eE-]", "").cast(pl.Float64, strict=False))
    with np.errstate(over="ignore", invalid="ignore"):
        sums = np.nansum(numbers[:, :last], axis=1)
    if not (np.isclose(sums, numbers[:, last], rtol=1e-3) & (sums != 0)).any():
        return cells
    notes.append("The last row holds the totals of the others, and is left out.")
    return Cells(cells.names, last, cells.text.filter(np.tile(np.arange(cells.rows) < last, len(cells.names))))
