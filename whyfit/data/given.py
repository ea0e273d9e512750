"""Rows as a Python caller has them."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from whyfit.data.options import ReadOptions


@dataclass(frozen=True)
class Source:
    """A file that is read once the training types are known, since types guessed anew could look like mismatch."""

    path: Path | str | bytes
    options: ReadOptions | None = None


def source_of(rows: Any) -> Source:
    """Of a path, a file's bytes, or a pandas or Polars data frame. A frame goes the way that Parquet does."""
    if isinstance(rows, Source):
        return rows
    if isinstance(rows, Path | str | bytes):
        return Source(rows)
    file = io.BytesIO()
    if isinstance(rows, pl.DataFrame):
        rows.write_parquet(file, compression="uncompressed")
    else:  # Arrow takes no column of mixed objects
        mixed = dict.fromkeys(rows.columns[rows.dtypes == "object"], "string")
        rows.astype(mixed).rename(columns=str).to_parquet(file, index=False, compression=None)
    return Source(file.getvalue())
