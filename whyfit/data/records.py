"""Delimited text, record by record."""

import csv
import io
from collections.abc import Iterator
from typing import NamedTuple

from whyfit.data.limits import MAX_BYTES
from whyfit.errors import DataError

csv.field_size_limit(MAX_BYTES)


class Record(NamedTuple):
    line: int
    offset: int
    cells: list[str]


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
    try:
        list(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        raise DataError(
            f'Line {line} opens a quote that is not closed. Close it, and write a quote inside a value as "".'
        ) from None
