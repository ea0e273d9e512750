"""CSV and its relatives."""

import re
from collections.abc import Sequence
from itertools import islice

from whyfit.data import limits
from whyfit.data.body import read_body
from whyfit.data.cells import Cells, trim
from whyfit.data.convert import Conversion
from whyfit.data.header import Rows, find_named, find_start, is_header, name_columns
from whyfit.data.options import SEPARATORS, ReadOptions
from whyfit.data.padding import drop_empty_margin, drop_totals
from whyfit.data.profile import build_table
from whyfit.data.records import Record, records
from whyfit.data.table import Column, Table
from whyfit.errors import DataError, quoted

_SAMPLE_BYTES = 10_000
_HEAD_ROWS = 50
_MOST_NOTES = 20
_NO_ROWS = "The file has a header but no rows. Add rows, or set `header` to false if that line is one."


def read_delimited(data: bytes, options: ReadOptions, like: Sequence[Column] | None, notes: list[str]) -> Table:
    offset, line = _skip(data, options.skip_lines or 0), 1 + (options.skip_lines or 0)
    separator = options.separator
    if hint := re.compile(rb'"?sep=([,;|\t])"?[,;|\t]*\n').match(data, offset):  # Excel's own first line
        separator, offset, line = separator or hint[1].decode(), hint.end(), line + 1
    separator = separator or _find_separator(data[offset : offset + _SAMPLE_BYTES])
    head, start, named = _read_head(data, separator, offset, line, options, like)
    if separator == " " and options.separator is None and _is_one_column(data, head[start], like):
        separator = ","
        head, start, named = _read_head(data, separator, offset, line, options, like)
    if separator != ",":
        notes.append(f"Values are separated by {separator!r}.")
    if start:
        notes.append(f"The table starts at line {head[start].line}; the text above it is left out.")

    top = head[start]
    limits.check_shape(1, len(top.cells))
    first = next(islice(records(data, separator, top.offset, top.line), int(named), None), None)
    if first is None:
        raise DataError(_NO_ROWS)
    text = read_body(data, separator, first, len(top.cells), like is not None, notes)
    if text.is_empty():
        raise DataError(_NO_ROWS)
    header = top.cells if named else [""] * len(top.cells)
    cells = Cells(header, len(text) // len(header), text)
    cells = drop_empty_margin(cells, 0 if named or not like else len(like), notes)
    if like is None:
        cells = drop_totals(cells, notes)
    cells = Cells(_names(cells.names, named, like, notes), cells.rows, cells.text)
    return build_table(Conversion(options, like, separator).run(cells, notes), cells.rows, notes)


def _skip(data: bytes, lines: int) -> int:
    offset = 0
    for _ in range(lines):
        if not (offset := data.find(b"\n", offset) + 1):
            raise DataError(f"The file has no more than {lines:,} lines. Lower `skip_lines`.")
    return offset


def _find_separator(sample: bytes) -> str:
    import clevercsv  # Takes 0.1 s, which a process that only loads tables need not spend.

    dialect = clevercsv.Detector().detect(sample.decode(errors="ignore"), delimiters=SEPARATORS.values())
    return (dialect and dialect.delimiter) or ","


def _read_head(
    data: bytes, separator: str, offset: int, line: int, options: ReadOptions, like: Sequence[Column] | None
) -> tuple[list[Record], int, bool]:
    """The first records that are not empty, which of them starts the table, and whether that one is a header."""
    filled = (record for record in records(data, separator, offset, line) if any(map(str.strip, record.cells)))
    head = [record._replace(cells=[trim(cell) for cell in record.cells]) for record in islice(filled, _HEAD_ROWS)]
    if not head:
        raise DataError("The file has no rows. Send a table with at least one.")
    rows: Rows = [record.cells for record in head]
    stated_start = options.skip_lines is not None or options.header is False
    if like is not None and options.header is not False:
        start = find_named(rows[:1] if stated_start else rows, {column.name for column in like})
        if start is not None:
            return head, start, True
    start = 0 if stated_start else find_start(rows, separator)
    if options.header is not None:
        return head, start, options.header
    verdict = is_header(rows[start:])
    return head, start, like is None if verdict is None else verdict


def _is_one_column(data: bytes, top: Record, like: Sequence[Column] | None) -> bool:
    """Whether spaces lie inside the values of a lone column, as under the header "city"."""
    line = data[top.offset : top.offset + _SAMPLE_BYTES].partition(b"\n")[0].decode(errors="ignore").strip()
    return len(top.cells) == 1 or any(column.name == line for column in like or ())


def _names(header: Sequence[str], named: bool, like: Sequence[Column] | None, notes: list[str]) -> list[str]:
    if named:
        names, changes = name_columns(header)
        notes += changes[:_MOST_NOTES]
        if len(changes) > _MOST_NOTES:
            notes.append(f"{len(changes) - _MOST_NOTES:,} more columns are named in the same way.")
        return names
    if like is None:
        notes.append('No header: the columns are called "column_1" and so on. If there is one, set `header` to true.')
        return name_columns(header)[0]
    names = [column.name for column in like]
    if len(header) != len(names):
        raise DataError(
            f"The file has no header with the training columns' names, and {len(header)} columns where the training "
            f"table has {len(names)}, so they cannot be matched by position. Add a header with {quoted(names)}."
        )
    notes.append("No header: the columns are matched to the training table's by position.")
    return names
