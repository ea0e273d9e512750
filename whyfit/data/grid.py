"""From rows of cells, as in delimited text or a sheet, to a table with named columns."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

from whyfit.data import limits
from whyfit.data.body import Body
from whyfit.data.cells import trim
from whyfit.data.header import Rows, find_named, find_start, has_units, is_header, name_columns, starts_with_dashes
from whyfit.data.options import ReadOptions
from whyfit.data.padding import drop_headers, drop_totals, width_without_margin
from whyfit.data.pieces import PIECE_CELLS, Hints, Piece, Pieces, Task, Untyped
from whyfit.data.records import Record
from whyfit.data.table import Caution, Column
from whyfit.data.text import with_last
from whyfit.errors import DataError, quoted

_HEAD_ROWS = 50
_MOST_NOTES = 20


@dataclass(frozen=True)
class Head:
    top: Record
    """The table's first row."""
    named: bool
    above: int
    """How many records, from `top` on and with the empty ones, stand above the values."""
    notes: list[str]


def find_head(rows: Iterable[Record], separator: str, options: ReadOptions, like: Sequence[Column] | None) -> Head:
    filled = ((at, record) for at, record in enumerate(rows) if any(map(str.strip, record.cells)))
    head = [(at, each._replace(cells=[trim(cell) for cell in each.cells])) for at, each in islice(filled, _HEAD_ROWS)]
    if not head:
        raise DataError("The file has no rows. Send a table with at least one.")
    cells: Rows = [record.cells for _, record in head]
    start, named = _find_top(cells, separator, options, like)
    (at, top), above = head[start], int(named)
    limits.check_shape(1, len(top.cells))
    notes = [f"The table starts at line {top.line}; the text above it is left out."] if start else []
    below = cells[start + 1 :]  # among new rows, one of dashes is one with nothing known, and is owed its answer
    if named and (has_units(below) or (like is None and starts_with_dashes(below))):
        notes.append(Caution(f"Line {head[start + 1][1].line} gives the columns' units, and is left out."))
        above = head[start + 1][0] - at + 1
    return Head(top, named, above, notes)


def _find_top(rows: Rows, separator: str, options: ReadOptions, like: Sequence[Column] | None) -> tuple[int, bool]:
    stated_start = options.skip_lines is not None or options.header is False
    if like is not None and options.header is not False:
        start = find_named(rows[:1] if stated_start else rows, {column.name.casefold() for column in like})
        if start is not None:
            return start, True
    start = 0 if stated_start else find_start(rows, separator)
    if options.header is not None:
        return start, options.header
    verdict = is_header(rows[start:])
    return start, like is None if verdict is None else verdict


def read_grid(
    head: Head, body: Callable[[], Iterator[Task]], separator: str, like: Sequence[Column] | None, notes: list[str]
) -> Untyped:
    header = head.top.cells if head.named else [""] * len(head.top.cells)

    def read(task: Task, hints: Hints) -> Piece:
        return drop_headers(task(hints), header) if head.named else task(hints)

    def read_last(task: Task, others: int, _: Hints) -> Piece:
        return drop_totals(read(task, {}), lambda: (read(other, {}).cells for other in islice(body(), others)))

    def tasks() -> Iterator[Task]:
        for at, (task, is_last) in enumerate(with_last(body())):
            yield partial(read_last, task, at) if is_last else partial(read, task)

    # Someone who awaits an answer for each row gets one for every row below the header.
    pieces = Pieces(tasks if like is None else body)
    if not any(cells.rows for cells in pieces.cells()):
        raise DataError("The file has a header but no rows. Add rows, or set `header` to false if that line is one.")
    notes += head.notes
    width = width_without_margin(header, pieces, 0 if head.named or not like else len(like))
    if width < len(header):
        notes.append(f"Columns after the first {width} have no name and no values, and are left out.")
    return Untyped(_names(header[:width], head.named, like, notes), pieces, separator, is_named=head.named)


def read_lists(
    rows: Sequence[list[str]], options: ReadOptions, like: Sequence[Column] | None, notes: list[str]
) -> Untyped:
    """Rows that are held in memory. Their lines count from 1."""
    skipped = options.skip_lines or 0

    def numbered(start: int, end: int) -> Iterator[Record]:
        return (Record(at + 1, 0, rows[at]) for at in range(start, min(end, len(rows))))

    head = find_head(numbered(skipped, len(rows)), ",", options, like)
    body = Body(len(head.top.cells), ",", like is not None)
    first, step = head.top.line - 1 + head.above, max(1, PIECE_CELLS // body.width)

    def read(start: int, _: Hints) -> Piece:
        return body.by_record(numbered(start, start + step), start + step >= len(rows), has_exact=True)

    starts = range(first, max(len(rows), first + 1), step)
    return read_grid(head, lambda: (partial(read, start) for start in starts), ",", like, notes)


def distinct_names(header: Sequence[str], notes: list[str]) -> list[str]:
    names, changes = name_columns([trim(name) for name in header])
    notes += changes[:_MOST_NOTES]
    if len(changes) > _MOST_NOTES:
        notes.append(f"{len(changes) - _MOST_NOTES:,} more columns are named in the same way.")
    return names


def _names(header: Sequence[str], named: bool, like: Sequence[Column] | None, notes: list[str]) -> list[str]:
    if named:
        return distinct_names(header, notes)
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
