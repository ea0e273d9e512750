"""Arrow columns, as a Parquet file or a data frame gives them."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import polars as pl
import pyarrow as pa

from whyfit.data import limits, periods
from whyfit.data.given import OBJECTS
from whyfit.data.grid import distinct_names
from whyfit.data.pieces import PIECE_CELLS, Hints, Piece, Pieces, Untyped, spans
from whyfit.data.polars_columns import piece_of
from whyfit.data.rows import NoRowsError, note_lists
from whyfit.data.scalars import as_text
from whyfit.data.settled import trained_columns
from whyfit.data.table import Column
from whyfit.errors import DataError

Keep = Callable[[Any], list[Any]]


def read_arrow(table: Any, like: Sequence[Column] | None, notes: list[str]) -> Untyped:
    table = flat(table)
    limits.check_shape(*table.shape)
    if not all(table.shape):
        raise NoRowsError
    cuts = [*spans(len(table), max(1, PIECE_CELLS // table.num_columns), table.num_columns, is_first=True)]
    return untyped(table.schema, lambda keep: (keep(table[span]) for span in cuts), like, notes)


def untyped(
    schema: Any, parts: Callable[[Keep], Iterator[list[Any]]], like: Sequence[Column] | None, notes: list[str]
) -> Untyped:
    """`parts` gives each piece's columns. Its argument takes a flat table's, with nulls for the unwanted."""
    names = distinct_names(schema.names, notes)
    wanted = range(len(names)) if like is None else trained_columns(names, like)
    if name := next((names[at] for at in wanted if schema.field(at).metadata == OBJECTS), None):
        raise DataError(f'Column "{name}" holds Python objects. Convert it to text, numbers or dates, or leave it out.')

    def keep(table: Any) -> list[Any]:
        blank = pa.chunked_array([pa.nulls(len(table), pa.string())])
        return [column if at in wanted else blank for at, column in enumerate(table.columns)]

    note_lists([name for name, kind in zip(names, schema.types, strict=True) if pa.types.is_nested(kind)], notes)
    declared = [name for name, kind in zip(names, schema.types, strict=True) if pa.types.is_dictionary(kind)]
    return Untyped(names, Pieces(lambda: (partial(_piece, each, schema) for each in parts(keep))), categories=declared)


def flat(table: Any) -> Any:
    for at, field in enumerate(table.schema):
        # pandas' intervals are plain structs to Arrow until pandas has told it otherwise.
        if pa.types.is_struct(stored := getattr(field.type, "storage_type", pa.null())):
            table = table.set_column(at, field.name, table.column(at).cast(stored))
    depth = 1
    while any(map(pa.types.is_struct, table.schema.types)):
        limits.check_nesting(depth := depth + 1)
        table = table.flatten()
    return table


def _piece(columns: Sequence[Any], schema: Any, hints: Hints) -> Piece:
    given, exact = [], set()
    for at, (column, field) in enumerate(zip(columns, schema, strict=True)):
        try:
            if column.type != pa.string() and (frequency := periods.frequency(field)):  # an unwanted one is blank
                column = periods.first_moments(column, frequency)
            values = _values(column)
        except (pa.ArrowException, pl.exceptions.PolarsError, ValueError, TypeError, KeyError, OverflowError) as error:
            raise DataError(
                f'Column "{field.name}" holds neither text, numbers nor dates ({str(error)[:100]}). Leave it out.'
            ) from None
        if values.dtype.is_float() or values.dtype.is_decimal():
            exact.add(at)
        # A float32 goes by its shortest spelling, so that 0.1 is the 0.1 of any other format.
        is_plain = at in hints and (values.dtype == pl.Float64 or values.dtype.is_integer())
        given.append(values if is_plain else values.cast(pl.String))
    return piece_of(given, exact)


def _values(column: Any) -> pl.Series:
    is_a = pa.types
    if is_a.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    kind = column.type
    if is_a.is_timestamp(kind) or is_a.is_date(kind):
        return pl.Series(column.cast(pa.timestamp(kind.unit) if is_a.is_timestamp(kind) else kind).cast(pa.string()))
    if is_a.is_duration(kind):
        return pl.Series(column).dt.total_microseconds() / 1e6
    if is_a.is_floating(kind):
        return pl.Series(column.cast(pa.float32()) if is_a.is_float16(kind) else column).fill_nan(None)
    if is_a.is_integer(kind) or is_a.is_boolean(kind) or is_a.is_decimal128(kind):
        return pl.Series(column)
    if "string" in str(kind) and not is_a.is_nested(kind):
        column.validate(full=True)
        return pl.Series(column.cast(pa.large_string()))
    if "[ns" in str(kind):
        column = column.cast(_in_microseconds(kind), safe=False)
    return pl.Series([as_text(value) for value in column.to_pylist()], dtype=pl.String)


def _in_microseconds(kind: Any) -> Any:
    """Arrow gives nanoseconds as pandas' objects if it can, and otherwise as Python's or not at all."""
    is_a = pa.types
    if is_a.is_struct(kind):
        return pa.struct([field.with_type(_in_microseconds(field.type)) for field in kind])
    if is_a.is_map(kind):
        return pa.map_(_in_microseconds(kind.key_type), _in_microseconds(kind.item_type))
    if is_a.is_nested(kind):
        return pa.large_list(_in_microseconds(kind.value_type))
    if getattr(kind, "unit", None) != "ns":
        return kind
    if is_a.is_timestamp(kind):
        return pa.timestamp("us", kind.tz)
    return pa.duration("us") if is_a.is_duration(kind) else pa.time64("us")
