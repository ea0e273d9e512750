"""The rows below the header."""

import contextlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from whyfit.data import limits
from whyfit.data.cells import Cells, Exact
from whyfit.data.pieces import Hints, Piece
from whyfit.data.polars_columns import piece_of
from whyfit.data.records import Chunk, Record, count, records, tidy_quotes
from whyfit.errors import DataError

# Polars has a cost for each column, however short, so the csv module is no slower below this many rows.
_FEW_LINES = 300
_EMPTY = "Empty rows are left out"


@dataclass(frozen=True)
class Body:
    width: int
    separator: str
    keep_empty: bool
    """Keeps rows of bare separators, which are rows of missing values to someone who awaits an answer."""

    def read(self, chunk: Chunk, is_last: bool, hints: Hints) -> Piece:
        if self.width > 1 and chunk.line_ends == len(chunk.data) > 0:
            return replace(
                self.by_record((), is_last), remarks={_EMPTY: range(chunk.line, chunk.line + chunk.line_ends)}
            )
        if chunk.line_ends >= _FEW_LINES and not _is_loose(chunk.data, self.separator.encode()):
            if any(hint.whole for hint in hints.values()) and _has_leading_zero(chunk.data, self.separator):
                hints = {place: hint for place, hint in hints.items() if not hint.whole}
            if piece := (hints and self._regular(chunk, hints)) or self._regular(chunk, {}):
                return piece
        return self.by_record(records(chunk.data, self.separator, 0, chunk.line), is_last)

    def _regular(self, chunk: Chunk, hints: Hints) -> Piece | None:
        """All cells at once, unless some row is short, long, empty or loosely quoted: Polars does not say which."""
        types = {place: pl.Int64 if hint.whole else pl.Float64 for place, hint in hints.items()}
        with contextlib.suppress(pl.exceptions.PolarsError):
            frame = pl.read_csv(
                chunk.data,
                has_header=False,
                separator=self.separator,
                schema={str(place): types.get(place, pl.String) for place in range(self.width)},
                null_values={str(place): hint.missing for place, hint in hints.items() if hint.missing} or None,
            )
            return piece_of(frame.get_columns()) if self._is_complete(frame, chunk) else None
        return None

    def _is_complete(self, frame: pl.DataFrame, chunk: Chunk) -> bool:
        data, mark = chunk.data, self.separator.encode()
        # Fewer rows than lines may be values that span lines, or rows that a stray quote has joined.
        unended = not data.endswith(b"\n")
        if len(frame) != chunk.line_ends + unended and len(frame) - unended != _count_unquoted(data, b"\n", mark):
            return False
        if not (blank := _blank(frame.to_series(-1))).any():
            return True
        if self.width == 1 or _count_unquoted(data, mark, mark) != len(frame) * (self.width - 1):
            return False
        for column in () if self.keep_empty else frame:
            if not (blank := blank & _blank(column)).any():
                return True
        return self.keep_empty

    def by_record(self, rows: Iterable[Record], is_last: bool, has_exact: bool = False) -> Piece:
        width, values, short, empty = self.width, list[str](), list[int](), list[int]()
        for line, _, cells in rows:
            if not any(map(str.strip, cells)) and not (cells and (self.keep_empty or width == 1)):
                empty.append(line)
                continue
            if width == 1:
                # A blank line between the values of a lone column is a missing value.
                values += [""] * len(empty)
                empty.clear()
            if len(cells) > width and any(map(str.strip, cells[width:])):
                raise DataError(
                    f"Line {line} has {len(cells)} values, but the table has {width} column{'s' * (width > 1)}. Put "
                    f"quotes around values that hold the separator ({self.separator!r}), set `separator` if it is "
                    "another, or set `skip_lines` if the table starts further down."
                )
            if len(cells) < width:
                short.append(line)
                limits.check_shape(len(values) // width, width)
            values += cells[:width] + [""] * (width - len(cells))
        if width == 1 and not is_last:
            values, empty = values + [""] * len(empty), []
        order = np.arange(len(values), dtype=np.uint32).reshape(-1, width).T
        text = pl.Series(values, dtype=pl.String).gather(order.ravel())
        exact = np.array([type(value) is Exact for value in values], dtype=bool)[order] if has_exact else None
        remarks = {"Rows with too few values are filled with missing ones": short, _EMPTY: empty}
        found = Cells(np.arange(width), len(values) // width, text.set(text == "", None), exact)
        return Piece(found, remarks={note: lines for note, lines in remarks.items() if lines})


def _count_unquoted(data: bytes, byte: bytes, mark: bytes) -> int | None:
    """None where stray quotes leave that in doubt."""
    if b'"' not in data:
        return count(data, byte)
    if (quotes := tidy_quotes(data, mark)) is None or len(quotes) % 2:
        return None
    starts, lengths = quotes[::2], quotes[1::2] - quotes[::2]
    inside = np.repeat(starts - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())
    return count(data, byte) - int(np.count_nonzero(np.frombuffer(data, np.uint8)[inside] == byte[0]))


def _blank(column: pl.Series) -> pl.Series:
    return (column.str.strip_chars() == "").fill_null(True) if column.dtype == pl.String else column.is_null()


def _is_loose(body: bytes, mark: bytes) -> bool:
    """Whether there are spaces before a quote or columns aligned with spaces, which Polars takes for values."""
    if mark == b" ":
        return b"  " in body or b"\n " in body or b"\t" in body or body.startswith(b" ")
    if b'"' not in body or tidy_quotes(body, mark) is not None:
        return False
    return re.search(rb'[\n%s] +"' % re.escape(mark), b"\n" + body) is not None


def _has_leading_zero(body: bytes, separator: str) -> bool:
    """Whether a value may be a code such as 007, which Polars would give as 7."""
    text = np.frombuffer(body, np.uint8)
    for start in range(0, len(text), 2**17):
        part = text[max(0, start - 2) : start + 2**17]
        before = part[:-2]
        if (((before <= ord('"')) | (before == ord(separator))) & (part[1:-1] == 48) & (part[2:] - 48 < 10)).any():
            return True
    return re.match(rb"0[0-9]", body) is not None
