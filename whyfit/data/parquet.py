"""Parquet. PyArrow reads it, since it tells what a file expands to before it is expanded."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import IO, Any

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from whyfit.data import limits
from whyfit.data.frames import piece_of
from whyfit.data.grid import distinct_names
from whyfit.data.pieces import PIECE_CELLS, Hints, Piece, Pieces, Task, Untyped
from whyfit.data.rows import NoRowsError
from whyfit.data.scalars import as_text
from whyfit.data.settled import trained_columns
from whyfit.data.table import Column
from whyfit.errors import DataError, quoted

_PIECE_BYTES = 2**25


def read_parquet(file: IO[bytes], like: Sequence[Column] | None, notes: list[str]) -> Untyped:
    with _damage():
        plain = pq.ParquetFile(file)
        metadata, schema = plain.metadata, _flat(plain.schema_arrow.empty_table()).schema
        limits.check_shape(metadata.num_rows, len(schema))
        groups = [metadata.row_group(at) for at in range(metadata.num_row_groups)]
        chunks = [group.column(at) for group in groups for at in range(group.num_columns)]
    limits.check_bytes(size := sum(chunk.total_uncompressed_size for chunk in chunks))
    limits.check_bytes(sum(chunk.num_values for chunk in chunks) * 4)  # lists of one repeated value take no bytes
    if not metadata.num_rows or not len(schema):
        raise NoRowsError
    # One long string that every row repeats is a few bytes until it is taken out of its dictionary.
    coded = {chunk.path_in_schema for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"} & set(schema.names)
    coded -= {chunk.path_in_schema for chunk in chunks if any("DELTA" in encoding for encoding in chunk.encodings)}
    step = max(1, min(PIECE_CELLS // len(schema), _PIECE_BYTES * metadata.num_rows // max(1, size), 2**17))
    names = distinct_names(schema.names, notes)
    wanted = range(len(names)) if like is None else trained_columns(names, like)

    def tasks() -> Iterator[Task]:
        expanded = found = 0
        with _damage():
            reader = pq.ParquetFile(file, metadata=metadata, read_dictionary=list(coded), pre_buffer=False)
            for batch in reader.iter_batches(step, use_threads=False):
                columns = _flat(pa.Table.from_batches([batch])).columns
                blank = pa.chunked_array([pa.nulls(len(batch), pa.string())])
                columns = [column if at in wanted else blank for at, column in enumerate(columns)]
                own = sum(_text_bytes(part) for column in columns for part in column.chunks)
                limits.check_bytes(expanded := expanded + own)
                found += len(batch)
                parts = own // _PIECE_BYTES + 1
                for start in range(0, len(batch), rows := -(-len(batch) // parts)):
                    yield partial(_piece, [column.slice(start, rows) for column in columns], schema.names)
            if found != metadata.num_rows:
                raise ValueError(f"it has {found:,} of its {metadata.num_rows:,} rows")

    if listed := [name for name, kind in zip(names, schema.types, strict=True) if pa.types.is_nested(kind)]:
        notes.append(f"Lists are read as their JSON text in {quoted(listed)}.")
    declared = [name for name, kind in zip(names, schema.types, strict=True) if pa.types.is_dictionary(kind)]
    return Untyped(names, Pieces(tasks), categories=declared)


@contextmanager
def _damage() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, ValueError) as error:
        raise DataError(f"The Parquet file is cut short or damaged ({str(error)[:200]}). Write it again.") from None


def _flat(table: Any) -> Any:
    depth = 1
    while any(map(pa.types.is_struct, table.schema.types)):
        limits.check_nesting(depth := depth + 1)
        table = table.flatten()
    return table


def _text_bytes(array: Any) -> int:
    if pa.types.is_dictionary(array.type) and str(array.type.value_type).endswith(("string", "binary")):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    return array.nbytes if str(array.type).endswith(("string", "binary", "_view")) else 0


def _piece(columns: Sequence[Any], names: Sequence[str], hints: Hints) -> Piece:
    given, exact = [], set()
    for at, (column, name) in enumerate(zip(columns, names, strict=True)):
        try:
            values = _values(column)
        except (pa.ArrowException, pl.exceptions.PolarsError, ValueError, TypeError, OverflowError) as error:
            raise DataError(
                f'Column "{name}" holds neither text, numbers nor dates ({str(error)[:100]}). Leave it out.'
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
    return pl.Series([as_text(value) for value in column.to_pylist()], dtype=pl.String)
