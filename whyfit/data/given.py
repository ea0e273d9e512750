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
    try:
        if isinstance(rows, dict | list | tuple):
            document = rows if isinstance(rows, dict) else [*map(_plain, rows)]
            return Source(to_json(document, inf_nan_mode="null", fallback=_number))
        if isinstance(rows, pl.DataFrame | pl.LazyFrame):
            return Source(rows.lazy().collect().to_arrow())
        if not hasattr(rows, "select_dtypes"):
            raise TypeError(f"they are a {type(rows).__name__}")
        import pyarrow

        # Arrow takes no column of mixed objects, nor of categories such as intervals.
        words = dict.fromkeys(rows.select_dtypes(["object", "category", "string"]), "string")
        named = (rows.astype(words) if words else rows).rename(columns=str)
        return Source(pyarrow.Table.from_pandas(named, preserve_index=False, nthreads=1))
    except (AttributeError, ValueError, TypeError, NotImplementedError) as error:
        raise DataError(f"The rows cannot be read ({error}). Pass a path, a list of dicts or a data frame.") from error


def as_bytes(rows: Any) -> bytes:
    """Of rows that are no file, to send. A data frame goes as Parquet."""
    if isinstance(found := source_of(rows).rows, bytes):
        return found
    import pyarrow.parquet

    pyarrow.parquet.write_table(found, file := io.BytesIO(), compression=None, write_statistics=False)
    return file.getvalue()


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
