"""CSV and its relatives."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice

from whyfit.data import limits
from whyfit.data.body import Body
from whyfit.data.grid import find_head, read_grid
from whyfit.data.options import SEPARATORS, ReadOptions
from whyfit.data.pieces import OPENING_ROWS, Task, Untyped
from whyfit.data.records import Record, chunks, count, records
from whyfit.data.table import Column
from whyfit.data.text import Text, with_last
from whyfit.errors import DataError

_SAMPLE_BYTES = 10_000
_HEAD_LINES = 500
_OPENING_BYTES, _CLOSING_BYTES = 2**18, 2**12


def read_delimited(text: Text, options: ReadOptions, like: Sequence[Column] | None, notes: list[str]) -> Untyped:
    skipped = options.skip_lines or 0
    data = _first_lines(text, skipped + _HEAD_LINES)
    offset, line = _skip(data, skipped), 1 + skipped
    separator = options.separator
    if hint := re.compile(rb'"?sep=([,;|\t])"?[,;|\t]*\n').match(data, offset):  # Excel's own first line
        separator, offset, line = separator or hint[1].decode(), hint.end(), line + 1
    separator = separator or _find_separator(data[offset : offset + _SAMPLE_BYTES])
    head = find_head(records(data, separator, offset, line), separator, options, like)
    if separator == " " and options.separator is None and _is_one_column(data, head.top, like):
        separator = ","
        head = find_head(records(data, separator, offset, line), separator, options, like)
    if separator != ",":
        notes.append(f"Values are separated by {separator!r}.")

    below = islice(records(data, separator, head.top.offset, head.top.line), head.above, None)
    first = next(below, None) or Record(data.count(b"\n") + 1, len(data), [])
    body = Body(len(head.top.cells), separator, like is not None)

    def tasks() -> Iterator[Task]:
        blocks = _short_at_the_ends(text.lines(first.offset))
        for chunk, is_last in with_last(chunks(blocks, body.separator, body.width, first.line)):
            yield partial(body.read, chunk, is_last)

    return read_grid(head, tasks, separator, like, notes)


def _short_at_the_ends(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """The first piece and the last are read as strings, which is several times slower."""
    for at, (block, is_last) in enumerate(with_last(blocks)):
        start, end = 0, len(block)
        if end > 4 * _OPENING_BYTES:
            if not at and block.count(b"\n", 0, _OPENING_BYTES) >= OPENING_ROWS:
                start = block.rfind(b"\n", 0, _OPENING_BYTES) + 1
            if is_last:
                end = max(block.rfind(b"\n", 0, -_CLOSING_BYTES) + 1, start)
        yield from filter(None, (block[:start], block[start:end], block[end:]))


def _first_lines(text: Text, least: int) -> bytes:
    blocks, lines = [], 0
    for block in text.lines():
        blocks.append(block)
        if (lines := lines + count(block, b"\n")) >= least or sum(map(len, blocks)) > limits.MAX_ROW_BYTES:
            break
    return b"".join(blocks)


def _skip(data: bytes, lines: int) -> int:
    offset = 0
    for _ in range(lines):
        if not (offset := data.find(b"\n", offset) + 1):
            raise DataError(f"The file has no more than {lines:,} lines. Lower `skip_lines`.")
    return offset


def _find_separator(sample: bytes) -> str:
    if not any(mark.encode() in sample for mark in SEPARATORS.values() if mark != ","):
        return ","
    import clevercsv  # Takes 0.1 s, which a process that only loads tables need not spend.

    dialect = clevercsv.Detector().detect(sample.decode(errors="ignore"), delimiters=SEPARATORS.values())
    return (dialect and dialect.delimiter) or ","


def _is_one_column(data: bytes, top: Record, like: Sequence[Column] | None) -> bool:
    """Whether spaces lie inside the values of a lone column, as under the header "city"."""
    line = data[top.offset : top.offset + _SAMPLE_BYTES].partition(b"\n")[0].decode(errors="ignore").strip()
    return len(top.cells) == 1 or any(column.name == line for column in like or ())
