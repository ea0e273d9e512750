"""Warnings of values that training never met."""

import numpy as np

from whyfit.arrays import Floats
from whyfit.data.preview import json_value
from whyfit.data.table import Caution, Table
from whyfit.errors import quoted
from whyfit.preprocess.layout import Layout

FAR = 0.5
"""Of the training range, beyond either end."""
MOST_COLUMNS = 10


def warnings_of(table: Table, layout: Layout) -> list[str]:
    """Of how new rows were read, and of categories that training never saw."""
    warnings = [str(note) for note in table.notes if isinstance(note, Caution)]
    for name, levels in layout.categories.items():
        if new := sorted(set(table.levels(name)).difference(levels)):
            warnings.append(f'"{name}" holds {quoted(new)}, which training never saw. It counts as no known value.')
    return warnings


def far_values(table: Table, layout: Layout, ranges: Floats) -> list[str]:
    """`ranges` has each numeric column's least and greatest training value, or NaN where the model does not use it."""
    warnings = []
    for name, (least, most), (lowest, highest) in zip(
        layout.numeric, ranges.tolist(), near(ranges).tolist(), strict=True
    ):
        column = table.by_name[name]
        if column.min is not None and column.max is not None and (column.min < lowest or column.max > highest):
            values = table.values(name)
            rows = np.flatnonzero((values < lowest) | (values > highest))
            others = f" and {len(rows) - 1:,} more" if len(rows) > 1 else ""
            low, high = (json_value(column, end) if column.type == "datetime" else f"{end:g}" for end in (least, most))
            warnings.append(
                f'"{name}" is far outside its training range of {low} to {high} in row {rows[0] + 1}{others}. '
                "The model can only guess there."
            )
    return warnings[:MOST_COLUMNS]


def near(ranges: Floats) -> Floats:
    """The ranges, widened to where a value becomes far."""
    return ranges + FAR * np.diff(ranges) * [-1, 1]
