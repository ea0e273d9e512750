"""Rows as a Python caller has them."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
from pydantic_core import to_json

from whyfit.data.options import ReadOptions
from whyfit.errors import DataError


@dataclass(frozen=True)
class Source:
    """A file that is read once the training types are known, since types guessed anew could look like mismatch."""

    path: Path | str | bytes
    options: ReadOptions | None = None


def source_of(rows: Any) -> Source:
    """Of a path, a file's bytes, what JSON would hold, or a pandas or Polars data frame, which goes as Parquet."""
    if isinstance(rows, Source):
        return rows
    if isinstance(rows, Path | str | bytes):
        return Source(rows)
    file = io.BytesIO()
    try:
        if isinstance(rows, dict | list | tuple):
            file.write(to_json(rows, inf_nan_mode="null"))
        elif isinstance(rows, pl.DataFrame | pl.LazyFrame):
            rows.lazy().collect().write_parquet(file, compression="uncompressed")
        else:  # Arrow takes no column of mixed objects, nor of categories such as intervals
            words = dict.fromkeys(rows.select_dtypes(["object", "category", "string"]), "string")
            rows.astype(words).rename(columns=str).to_parquet(file, index=False, compression=None)
    except (AttributeError, ValueError, TypeError, NotImplementedError) as error:
        raise DataError(f"The rows cannot be read ({error}). Pass a path, a list of dicts or a data frame.") from error
    return Source(file.getvalue())
