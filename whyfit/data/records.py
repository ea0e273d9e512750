"""Delimited text, record by record, and where it can be cut between records."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from whyfit.data import limits
from whyfit.errors import DataError

csv.field_size_limit(2**31 - 1)

_MOST_CELLS, _MOST_LINES = 2**23, 2**19
_MOST_BLANK_LINES = 2**20  # as many as a spreadsheet can leave below a table


class Record(NamedTuple):
    line: int
    offset: int
    cells: list[str]


class Chunk(NamedTuple):
    """Whole records."""

    data: bytes
    line: int
    line_ends: int


def records(data: bytes, separator: str, offset: int = 0, line: int = 1) -> Iterator[Record]:
    """The records from a byte offset on, which is at the given line. A blank line has no cells."""
    stream = io.BytesIO(data)
    stream.seek(offset)
    lines: Iterator[str] = map(bytes.decode, stream)
    if separator == " ":
        lines = (text.replace("\t", " ").strip() + "\n" for text in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    first = line
    for cells in reader:
        end, next_line = stream.tell(), first + reader.line_num
        if next_line > line + 1 or (cells and cells[-1].endswith("\n")):
            _check_quotes(data[offset:end].decode().rstrip(), separator, line)
        yield Record(line, offset, cells if len(cells) > 1 or data[offset:end].strip() else [])
        line, offset = next_line, end


def _check_quotes(text: str, separator: str, line: int) -> None:
    """Loose quoting is harmless within a line, but across lines it swallows rows."""
    # Tab-separated files seldom quote at all, so lines that each look like a row are rows.
    if (
        separator == "\t"
        and len(tabs := {each.count("\t") for each in text.split("\n")}) == 1
        and all(tabs)
        and "\n" in text
    ):
        raise _open_quote(line)
    try:
        list(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        raise _open_quote(line) from None


def _open_quote(line: int) -> DataError:
    return DataError(f'Line {line} opens a quote that is not closed. Close it, and write a quote inside a value as "".')


def chunks(blocks: Iterable[bytes], separator: str, width: int, line: int) -> Iterator[Chunk]:
    """Blocks of lines, cut again so that no quoted value is split and the last chunk is not blank."""
    filled = re.compile(rb'[^\s"%s]' % re.escape(separator.encode()))
    held, ends = b"", 0
    for block, block_ends in _narrowed(blocks, width):
        if held and (filled.search(block) or len(held) > limits.MAX_ROW_BYTES or ends > _MOST_BLANK_LINES):
            if end := _last_record_end(held, separator.encode()):
                left = held.count(b"\n", end)
                yield Chunk(held[:end], line, ends - left)
                held, line, ends = held[end:], line + ends - left, left
            elif len(held) > limits.MAX_ROW_BYTES:
                raise _open_quote(line)
        held, ends = held + block, ends + block_ends
    yield Chunk(held, line, ends)


def _narrowed(blocks: Iterable[bytes], width: int) -> Iterator[tuple[bytes, int]]:
    """Short lines under a wide header would fill more cells than they have bytes."""
    most = max(1, min(_MOST_LINES, _MOST_CELLS // width))
    for block in blocks:
        if (ends := count(block, b"\n")) <= most:
            yield block, ends
            continue
        lines = io.BytesIO(block)
        while part := b"".join(islice(lines, most)):
            yield part, part.count(b"\n")


def count(data: bytes, byte: bytes) -> int:
    """Several times faster than `bytes.count`, as long as NumPy's work stays in the processor's cache."""
    text = np.frombuffer(data, np.uint8)
    return sum(int(np.count_nonzero(text[at : at + 2**18] == byte[0])) for at in range(0, len(text), 2**18))


def _last_record_end(data: bytes, mark: bytes) -> int:
    if b'"' not in data:
        return len(data)
    if (quotes := tidy_quotes(data, mark)) is None:
        marks = re.escape(mark) + b"\t" * (mark == b" ")
        quoted = re.finditer(rb'(?:\A|(?<=[\n%s])) *+"(?:[^"]++|"")*+(?:(")|\Z)' % marks, data)
        quotes = np.array([at for match in quoted for at in (match.start(), match.start(1)) if at >= 0], dtype=int)
    end = len(data)
    while (before := int(quotes.searchsorted(end))) % 2:
        end = data.rfind(b"\n", 0, quotes[before - 1]) + 1
    return end


def tidy_quotes(data: bytes, mark: bytes) -> np.ndarray | None:
    """Where the quotes are, if they only stand around whole values, so that they open and close in turn."""
    text = np.frombuffer(data, np.uint8)
    quotes = np.flatnonzero(text == ord('"'))
    outside = np.append(text.take(quotes[::2] - 1, mode="clip"), text.take(quotes[1::2] + 1, mode="clip"))
    return quotes if ((outside == mark[0]) | (outside == ord("\n")) | (outside == ord('"'))).all() else None
