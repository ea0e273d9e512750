"""Parquet. PyArrow reads it, since it tells what a file expands to before it is expanded."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from whyfit.data import limits
from whyfit.data.arrow import Keep, flat, untyped
from whyfit.data.pieces import PIECE_CELLS, Untyped, spans
from whyfit.data.rows import NoRowsError
from whyfit.data.table import Column
from whyfit.errors import DataError

_PIECE_BYTES = 2**25


def read_parquet(file: IO[bytes], like: Sequence[Column] | None, notes: list[str]) -> Untyped:
    with _damage():
        plain = pq.ParquetFile(file)
        metadata, schema = plain.metadata, flat(plain.schema_arrow.empty_table()).schema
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

    def pieces(keep: Keep) -> Iterator[list[Any]]:
        expanded = found = 0
        with _damage():
            reader = pq.ParquetFile(file, metadata=metadata, read_dictionary=list(coded), pre_buffer=False)
            for batch in reader.iter_batches(step, use_threads=False):
                columns = keep(flat(pa.Table.from_batches([batch])))
                own = sum(_text_bytes(part) for column in columns for part in column.chunks)
                limits.check_bytes(expanded := expanded + own)
                parts = own // _PIECE_BYTES + 1
                for span in spans(len(batch), -(-len(batch) // parts), len(columns), is_first=not found):
                    yield [column[span] for column in columns]
                found += len(batch)
            if found != metadata.num_rows:
                raise ValueError(f"it has {found:,} of its {metadata.num_rows:,} rows")

    return untyped(schema, pieces, like, notes)


@contextmanager
def _damage() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, ValueError) as error:
        raise DataError(f"The Parquet file is cut short or damaged ({str(error)[:200]}). Write it again.") from None


def _text_bytes(array: Any) -> int:
    if pa.types.is_dictionary(array.type) and str(array.type.value_type).endswith(("string", "binary")):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    return array.nbytes if str(array.type).endswith(("string", "binary", "_view")) else 0
