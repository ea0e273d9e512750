"""Rows as a Python caller has them."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from pydantic_core import to_json

from whyfit.data.options import ReadOptions
from whyfit.data.scalars import is_absent
from whyfit.errors import DataError

OBJECTS = {b"whyfit": b"objects"}
"""Marks an empty column that stands for one of Python objects. It is refused only if it has to be read."""


@dataclass(frozen=True)
class Source:
    """A file that is read once the training types are known, since types guessed anew could look like mismatch."""

    rows: Any
    """A path, a file's bytes or an Arrow table."""
    options: ReadOptions | None = None


def source_of(rows: Any) -> Source:
    """Of a path, a file's bytes, what JSON would hold, or a pandas or Polars data frame."""
    if isinstance(rows, Source):
        return rows
    if isinstance(rows, Path | str | bytes):
        return Source(rows)
    try:
        if isinstance(rows, dict | list | tuple):
            document = rows if isinstance(rows, dict) else [*map(_plain, rows)]
            return Source(to_json(document, inf_nan_mode="null", fallback=_number))
        if isinstance(rows, pl.DataFrame | pl.LazyFrame):
            return Source(_of_polars(rows.lazy().collect()))
        if hasattr(rows, "select_dtypes"):
            return Source(_of_pandas(rows))
    except (AttributeError, ValueError, TypeError, NotImplementedError) as error:
        raise DataError(
            f"The rows cannot be read ({error}). Give each column its own name, and a plain type."
        ) from error
    raise DataError(
        f"The rows cannot be read from {type(rows).__name__}. Pass a path, a list of dicts or a data frame."
    )


def as_bytes(rows: Any) -> bytes:
    """Of rows that are no file, to send. A data frame goes as Parquet."""
    if isinstance(found := source_of(rows).rows, bytes):
        return found
    import pyarrow.parquet

    pyarrow.parquet.write_table(found, file := io.BytesIO(), compression=None, write_statistics=False)
    return file.getvalue()


def _of_polars(frame: pl.DataFrame) -> Any:
    """Arrow would be given an object's address."""
    table = pl.DataFrame([_readable(column) for column in frame]).to_arrow()
    for at in (at for at, kind in enumerate(frame.dtypes) if kind == pl.Object):
        table = table.set_column(at, table.field(at).with_metadata(OBJECTS), table.column(at))
    return table


def _readable(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Object:
        return pl.Series(column.name, dtype=pl.String).clear(len(column))
    return column if (kind := _arrow_has(column.dtype)) == column.dtype else column.cast(kind)


def _arrow_has(kind: Any) -> Any:
    """It has no integers of 128 bits. As digits, they are typed as any other integers are."""
    if isinstance(kind, pl.Struct):
        return pl.Struct({field.name: _arrow_has(field.dtype) for field in kind.fields})
    if isinstance(kind, pl.List):
        return pl.List(_arrow_has(kind.inner))
    if isinstance(kind, pl.Array):
        return pl.Array(_arrow_has(kind.inner), kind.size)
    return pl.String if kind in (pl.Int128, pl.UInt128) else kind


def _of_pandas(frame: Any) -> Any:
    import pyarrow

    columns = [pyarrow.array(_for_arrow(column), from_pandas=True) for _, column in frame.items()]
    return pyarrow.table(columns, names=[*map(str, frame.columns)])


def _for_arrow(column: Any) -> Any:
    """Arrow takes no column of mixed objects, nor of categories such as intervals."""
    if (kind := str(column.dtype)).startswith("Sparse"):
        return column.sparse.to_dense()
    if kind == "category":
        return column if column.cat.categories.inferred_type == "string" else column.astype("string")
    if kind == "object" and not isinstance(next(iter(column.dropna()), None), list | tuple | dict | np.ndarray):
        return column.astype("string")
    return column


def _plain(row: Any) -> Any:
    return {name: None if is_absent(value) else value for name, value in row.items()} if isinstance(row, dict) else row


def _number(value: Any) -> Any:
    """One of NumPy's. A float32 goes by its shortest spelling, as in any other format."""
    return (
        float(str(value))
        if isinstance(value, np.floating)
        else str(value)
        if isinstance(value, np.datetime64)
        else value.item()
    )
