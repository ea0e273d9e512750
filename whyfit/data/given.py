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
    if not (isinstance(rows, dict | list | tuple | pl.DataFrame | pl.LazyFrame) or hasattr(rows, "select_dtypes")):
        raise DataError(
            f"The rows cannot be read from {type(rows).__name__}. Pass a path, a list of dicts or a data frame."
        )
    try:
        if isinstance(rows, dict | list | tuple):
            document = rows if isinstance(rows, dict) else [*map(_plain, rows)]
            return Source(to_json(document, inf_nan_mode="null", fallback=_number))
        return Source(_of_pandas(rows) if hasattr(rows, "select_dtypes") else rows.lazy().collect().to_arrow())
    except (AttributeError, ValueError, TypeError, NotImplementedError) as error:
        raise DataError(
            f"The rows cannot be read ({error}). Give each column its own name, and a plain type."
        ) from error


def as_bytes(rows: Any) -> bytes:
    """Of rows that are no file, to send. A data frame goes as Parquet."""
    if isinstance(found := source_of(rows).rows, bytes):
        return found
    import pyarrow.parquet

    pyarrow.parquet.write_table(found, file := io.BytesIO(), compression=None, write_statistics=False)
    return file.getvalue()


def _of_pandas(frame: Any) -> Any:
    import pyarrow

    columns = [pyarrow.array(_for_arrow(column), from_pandas=True) for _, column in frame.items()]
    return pyarrow.table(columns, names=[*map(str, frame.columns)])


def _for_arrow(column: Any) -> Any:
    """Arrow takes no column of mixed objects, nor of categories such as intervals. It gives a period as a count."""
    if (kind := str(column.dtype)).startswith("period"):
        return column.dt.to_timestamp()
    if kind.startswith("Sparse"):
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
