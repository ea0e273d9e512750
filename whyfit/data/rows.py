"""JSON rows in, a typed table out."""

from collections.abc import Mapping, Sequence
from datetime import date
from itertools import chain

import numpy as np
import polars as pl

from whyfit.data import limits
from whyfit.data.cells import Cells, trim
from whyfit.data.convert import Conversion
from whyfit.data.header import name_columns
from whyfit.data.options import ReadOptions
from whyfit.data.profile import build_table
from whyfit.data.table import Column, ColumnType, Table
from whyfit.errors import DataError

_NO_OPTIONS = ReadOptions()


def table_from_rows(rows: Sequence[Mapping[str, object]], like: Sequence[Column] | None = None) -> Table:
    """The table that the same rows give as CSV. `like` is as in `read_table`."""
    if not rows:
        raise DataError("There are no rows. Send at least one.")
    for at, row in enumerate(rows, 1):
        if not isinstance(row, Mapping):
            raise DataError(f'Row {at} is not an object. Write each row as {{"column": value}}.')
    keys = list(dict.fromkeys(chain.from_iterable(rows)))
    names, notes = name_columns([trim(str(key)) for key in keys])
    key_of = dict(zip(names, keys, strict=True))
    commas = set()
    if like is not None:
        names = [column.name for column in like if column.name in key_of]
        commas = {column.name for column in like if column.notation == "comma" and column.type is ColumnType.NUMBER}
    elif not names:
        raise DataError("The rows are empty. Give each one its columns and values.")
    limits.check_shape(len(rows), len(names))
    try:
        "".join(names).encode()
        text = [
            _text(row.get(key_of[name]), name, at, name in commas) for name in names for at, row in enumerate(rows, 1)
        ]
        cells = Cells(names, len(rows), pl.Series(text, dtype=pl.String))
    except ValueError as error:
        raise DataError(f"A name or a value cannot be written as text ({error}). Correct it.") from None
    return build_table(Conversion(_NO_OPTIONS, like).run(cells, notes), len(rows), notes)


def _text(value: object, name: str, row: int, decimal_comma: bool) -> str | None:
    if isinstance(value, np.generic):
        value = value.item()
    match value:
        case None:
            return None
        case str():
            return value or None
        case bool():
            return "true" if value else "false"
        case float():
            # repr keeps every bit.
            return None if value != value else repr(value).replace(".", "," if decimal_comma else ".")
        case int() | date():
            return str(value)
    raise DataError(
        f'Column "{name}", row {row}: a {type(value).__name__} is not a single value. '
        "Use a number, a string, a boolean or null."
    )
