"""Ranges and values of one column on which some figure is unusually high."""

from collections.abc import Sequence

import numpy as np

from whyfit.arrays import Floats, Ints
from whyfit.data.preview import json_value
from whyfit.data.table import ColumnType, Table
from whyfit.diagnosis.claim import shown
from whyfit.diagnosis.evidence import Slice

BINS = 5
FEWEST_ROWS = 20
MOST_ROWS, MOST_COLUMNS = 20_000, 200


def highest(table: Table, names: Sequence[str], rows: Ints, values: Floats) -> list[Slice]:
    """For each column, the slice whose mean is furthest above the other rows', the surest first."""
    some = np.random.default_rng(0).permutation(len(rows))[:MOST_ROWS]
    rows, values, found = rows[some], values[some], []
    mean, deviation = values.mean(), values.std() or 1.0
    for name in names[:MOST_COLUMNS]:
        column = table.values(name, rows)
        bins = _bins(column, name in table.positions)
        counts = np.bincount(bins)
        usable = (counts >= FEWEST_ROWS) & (counts <= len(rows) - FEWEST_ROWS)
        if usable.any():
            excess = np.bincount(bins, values - mean)
            surprise = np.where(usable, excess / np.sqrt(np.maximum(counts * (1 - counts / len(rows)), 1)), -np.inf)
            inside = bins == (best := surprise.argmax())
            means = float(values[inside].mean()), float(values[~inside].mean())
            where = _described(table, name, column[inside])
            found.append(Slice(name, where, float(inside.mean()), *means, float(surprise[best] / deviation)))
    return sorted(found, key=lambda each: -each.surprise)


def _bins(column: Floats, is_numeric: bool) -> Ints:
    """0 is for missing values."""
    missing = np.isnan(column)
    if not is_numeric or missing.all():
        return np.where(missing, 0, column + 1).astype(int)
    edges = np.quantile(column[~missing], np.arange(1, BINS) / BINS, method="inverted_cdf")
    return np.where(missing, 0, edges.searchsorted(column) + 1)


def _described(table: Table, name: str, values: Floats) -> str:
    if np.isnan(values[0]):
        return f'"{name}" is missing'
    if name not in table.positions:
        return f'"{name}" is "{table.levels(name)[int(values[0])]}"'
    column = table.by_name[name]
    low, high = (
        shown(each) if column.type is ColumnType.NUMBER else json_value(column, float(each))
        for each in (values.min(), values.max())
    )
    return f'"{name}" is {low}' if low == high else f'"{name}" is from {low} to {high}'
