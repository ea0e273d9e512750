"""The rows below the header, as strings."""

import contextlib
import re

import numpy as np
import polars as pl

from whyfit.data import limits
from whyfit.data.records import Record, records
from whyfit.errors import DataError

_BATCH_CELLS = 2**20
_MOST_LINES = 5
# Polars has a cost for each column, however short, so the csv module is no slower below this many rows.
_FEW_LINES = 300


def read_body(data: bytes, separator: str, first: Record, width: int, keep_empty: bool, notes: list[str]) -> pl.Series:
    """The cells from the record `first` on, column after column.

    `keep_empty` keeps rows of bare separators, which are rows of missing values to someone who awaits an answer."""
    cells = _regular(data[first.offset :], separator, width, keep_empty)
    return _by_record(data, separator, first, width, keep_empty, notes) if cells is None else cells


def _regular(body: bytes, separator: str, width: int, keep_empty: bool) -> pl.Series | None:
    """All cells at once, unless some row is short, long, empty or loosely quoted: Polars does not say which."""
    mark, lines = separator.encode(), body.count(b"\n")
    if lines < _FEW_LINES or not limits.fits(lines + 1, width) or _is_loose(body, mark):
        return None
    with contextlib.suppress(pl.exceptions.PolarsError):
        frame = pl.read_csv(body, has_header=False, separator=separator, infer_schema=False)
        # Fewer rows than lines may be values that span lines, or rows that a stray quote has joined.
        if frame.shape != (lines + (not body.endswith(b"\n")), width):
            return None
        columns = frame.get_columns()
        cells = pl.concat(columns, rechunk=True)
        blank = (columns[-1].str.strip_chars() == "").fill_null(True)
        if not blank.any():
            return cells
        quoted = cells.str.count_matches(separator, literal=True).sum() if b'"' in body else 0
        if width > 1 and body.count(mark) - quoted == len(frame) * (width - 1):
            empty = frame.filter(blank).select(pl.all_horizontal(pl.all().str.strip_chars().fill_null("") == ""))
            return cells if keep_empty or not empty.to_series().any() else None
    return None


def _is_loose(body: bytes, mark: bytes) -> bool:
    """Whether there are spaces before a quote or columns aligned with spaces, which Polars takes for values."""
    if mark == b" ":
        return b"  " in body or b"\n " in body or b"\t" in body or body.startswith(b" ")
    return b'"' in body and b' "' in body and re.search(rb'[\n%s] +"' % re.escape(mark), b"\n" + body) is not None


def _by_record(data: bytes, separator: str, first: Record, width: int, keep_empty: bool, notes: list[str]) -> pl.Series:
    batches: list[pl.Series] = []
    batch: list[str] = []
    short, empty, rows = [], [], 0
    for line, _, cells in records(data, separator, first.offset, first.line):
        if not any(map(str.strip, cells)) and not (cells and (keep_empty or width == 1)):
            empty.append(line)
            continue
        if width == 1:
            # A blank line between the values of a lone column is a missing value.
            batch += [""] * len(empty)
            rows += len(empty)
            empty.clear()
        if len(cells) > width and any(map(str.strip, cells[width:])):
            raise DataError(
                f"Line {line} has {len(cells)} values, but the table has {width} column{'s' * (width > 1)}. "
                f"Put quotes around values that hold the separator ({separator!r}), set `separator` if it is another, "
                "or set `skip_lines` if the table starts further down."
            )
        if len(cells) < width:
            short.append(line)
        batch += cells[:width] + [""] * (width - len(cells))
        rows += 1
        if len(batch) >= _BATCH_CELLS:
            limits.check_shape(rows, width)
            batches.append(pl.Series(batch, dtype=pl.String))
            batch = []
    limits.check_shape(rows, width)
    if short:
        notes.append(f"Rows with too few values are filled with missing ones: {_lines(short)}.")
    if empty:
        notes.append(f"Empty rows are left out: {_lines(empty)}.")
    by_row = pl.concat([*batches, pl.Series(batch, dtype=pl.String)], rechunk=True)
    by_column = by_row.gather(np.arange(rows * width, dtype=np.uint32).reshape(rows, width).T.ravel())
    return by_column.set(by_column == "", None)


def _lines(numbers: list[int]) -> str:
    more = f" and {len(numbers) - _MOST_LINES:,} more" if len(numbers) > _MOST_LINES else ""
    return f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:_MOST_LINES]))}{more}"
