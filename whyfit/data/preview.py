"""A table's first rows and its columns' profiles, as JSON values."""

import math
from typing import Any

from whyfit.data.dates import to_iso
from whyfit.data.table import Column, ColumnType, Table


def preview(table: Table, rows: int = 5) -> list[dict[str, Any]]:
    """Of sparse columns, only the values that are not zero."""
    words = {series.name: series.to_list() for series in table.words.head(rows).get_columns()}
    return [
        {
            column.name: words[column.name][row]
            if column.name in words
            else json_value(column, numbers[table.positions[column.name]])
            for column in table.columns
            if not column.is_sparse
        }
        | _nonzeros(table, row)
        for row, numbers in enumerate(table.numbers[:rows].tolist())
    ]


def _nonzeros(table: Table, row: int) -> dict[str, float]:
    if table.sparse is None:
        return {}
    names, values = list(table.sparse_positions), table.sparse[row]
    return {names[at]: value for at, value in zip(values.indices, values.data.tolist(), strict=True)}


def describe(column: Column) -> dict[str, Any]:
    reply = {"name": column.name, "type": column.type.value, "missing": column.missing, "distinct": column.distinct}
    if not column.type.is_numeric:
        return reply | {"top": list(column.top)}
    if column.type is ColumnType.BOOLEAN:
        return reply | {"mean": column.mean}
    reply |= {"min": json_value(column, column.min), "max": json_value(column, column.max)}
    return reply if column.type is ColumnType.DATETIME else reply | {"mean": column.mean}


def json_value(column: Column, value: float | None) -> Any:
    """A value of a numeric column, in the type that it came in."""
    if value is None or math.isnan(value):
        return None
    if column.type is ColumnType.BOOLEAN:
        return bool(value)
    if column.type is ColumnType.DATETIME:
        return to_iso(value)
    return int(value) if column.whole else value
