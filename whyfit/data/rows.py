"""Rows that are objects of named values, as in JSON."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from whyfit.arrays import Floats
from whyfit.data import limits
from whyfit.data.cells import Cells, Exact
from whyfit.data.grid import distinct_names
from whyfit.data.held import to_table
from whyfit.data.nesting import Flattener, Row
from whyfit.data.options import ReadOptions
from whyfit.data.pieces import PIECE_CELLS, Hints, Numbers, Piece, Pieces, Task, Untyped, spans
from whyfit.data.scalars import as_text
from whyfit.data.settled import trained_columns
from whyfit.data.sparse import with_sparse
from whyfit.data.spelling import LARGEST_WHOLE
from whyfit.data.table import Column, ColumnType, Table
from whyfit.errors import DataError, quoted

Batches = Callable[[], Iterable[Sequence[Row]]]
"""Goes through the rows anew each time that it is called."""

_NO_OPTIONS = ReadOptions()


class NoRowsError(DataError):
    """A list of rows is empty, which is an empty answer to someone who predicts."""

    def __init__(self) -> None:
        super().__init__("There are no rows. Send at least one.")


def table_from_rows(rows: Sequence[Mapping[str, object]], like: Sequence[Column] | None = None) -> Table:
    """The table that the same rows give as CSV. `like` is as in `read_table`."""
    notes: list[str] = []
    found = read_rows(lambda: [rows], _NO_OPTIONS, like, notes)
    return found if isinstance(found, Table) else to_table(found, _NO_OPTIONS, like, notes)


def read_rows(
    batches: Batches, options: ReadOptions, like: Sequence[Column] | None, notes: list[str]
) -> Untyped | Table:
    """An object inside a row gives columns such as "address.city". A list is kept as its JSON text."""
    flattener = Flattener(like)
    keys, rows = flattener.survey(batches())
    if not rows:
        raise NoRowsError
    if like is not None and (aliases := _aliases(keys, like)):
        return read_rows(
            lambda: ([_renamed(row, aliases) for row in flattener.flatten(some)] for some in batches()),
            options,
            like,
            notes,
        )
    if like is None and not keys:
        raise DataError("The rows are empty. Give each one its columns and values.")
    try:
        "".join(map(str, keys)).encode()
    except ValueError as error:
        raise _unwritable(error) from None
    names = distinct_names([str(key) for key in keys], notes)
    if like is None:
        note_lists(flattener.listed, notes)
    trained = None if like is None else trained_columns(names, like)
    dense = [at for at in (range(len(keys)) if trained is None else trained) if not (trained and trained[at].is_sparse)]
    limits.check_shape(rows, len(dense))
    for at, column in (trained or {}).items():
        takes_lists = column.type is ColumnType.TEXT or any(value[:1] in "[{" for value in column.top)
        if (row := flattener.listed.get(keys[at])) and not takes_lists:
            raise DataError(
                f'Column "{column.name}", row {row}: a list or an object is not a single value. '
                "Use a number, a string, a boolean or null."
            )

    def read(some: Sequence[Row], hints: Hints) -> Piece:
        some = flattener.flatten(some)
        wanted, values = [keys[at] for at in dense], list[object]()
        for row in some:  # row by row, as they lie in memory
            values += map(row.get, wanted)
        return _piece([values[at :: len(wanted)] for at in range(len(wanted))], len(some), hints)

    def tasks() -> Iterator[Task]:
        step = max(1, PIECE_CELLS // max(1, len(dense)))
        for at, some in enumerate(batches()):
            yield from (partial(read, some[span]) for span in spans(len(some), step, len(dense), is_first=not at))

    untyped = Untyped([names[at] for at in dense], Pieces(tasks))
    if not trained:
        return untyped
    table = to_table(untyped, options, [trained[at] for at in dense], notes)
    if not (thin := {keys[at]: column for at, column in trained.items() if column.is_sparse}):
        return table
    matrix = _nonzeros(chain.from_iterable(map(flattener.flatten, batches())), thin, options)
    return with_sparse(table, [column.name for column in thin.values()], matrix)


def note_lists(names: Collection[str], notes: list[str]) -> None:
    if names:
        notes.append(f"Lists are read as their JSON text in {quoted(names)}.")


def _nonzeros(rows: Iterable[Row], columns: Mapping[Any, Column], options: ReadOptions) -> Any:
    """All values are typed as one column, so that the zeros are never held."""
    places = {key: at for at, key in enumerate(columns)}
    starts, indexes, values = [0], list[int](), list[object]()
    for row in rows:
        indexes += [places[key] for key in row if key in places]
        values += [value for key, value in row.items() if key in places]
        starts.append(len(indexes))
    cells = _cells(values, len(values))
    try:
        typed = to_table(Untyped(["x"], Pieces.of(Piece(cells))), options, [Column("x", ColumnType.NUMBER)], [])
    except DataError:
        # Typed alone, the first column that is at fault gives a message with its own name and row.
        owners, listed = np.repeat(np.arange(len(starts) - 1), np.diff(starts)), list(columns.values())
        for at in dict.fromkeys(np.array(indexes)[(cells.present & np.isnan(cells.floats))[0]].tolist()):
            own = np.flatnonzero(np.array(indexes) == at)
            text = pl.Series(dtype=pl.String).clear(len(starts) - 1).scatter(owners[own], cells.text.gather(own))
            alone = Untyped([listed[at].name], Pieces.of(Piece(replace(cells, rows=len(text), text=text, exact=None))))
            to_table(alone, options, [listed[at]], [])
        raise
    shape = (len(starts) - 1, len(places))
    return sparse.csr_matrix((typed.numbers[:, 0], indexes, starts), shape=shape).sorted_indices()


def _piece(columns: Sequence[Sequence[object]], rows: int, hints: Hints) -> Piece:
    plain = {at: found for at in sorted(hints) if (found := _numbers(columns[at]))}
    others = [at for at in range(len(columns)) if at not in plain]
    cells = replace(_cells([*chain(*(columns[at] for at in others))], rows), places=np.array(others, int))
    if not plain:
        return Piece(cells)
    return Piece(cells, Numbers(np.array([*plain]), *map(np.array, zip(*plain.values(), strict=True))))


def _numbers(column: Sequence[object]) -> tuple[Floats, bool] | None:
    """The values and whether none has a fraction, if they need no typing."""
    if not (kinds := set(map(type, column))) <= {int, float, type(None)}:
        return None
    with suppress(OverflowError):
        values = np.array(column, float)
        if not (np.abs(values) >= (LARGEST_WHOLE if int in kinds else np.inf)).any():
            return values, not (float in kinds and any(type(each) is float and each == each for each in column))
    return None


def _cells(values: Sequence[object], rows: int) -> Cells:
    try:
        # Floats are most of the cells, and are spared the call.
        text = [repr(value) if type(value) is float and value == value else as_text(value) for value in values]
        series = pl.Series(text, dtype=pl.String)
    except (ValueError, TypeError) as error:
        raise _unwritable(error) from None
    exact = [type(value) is float or type(written) is Exact for value, written in zip(values, text, strict=True)]
    return Cells(np.arange(len(values) // rows), rows, series, np.array(exact, dtype=bool).reshape(-1, rows))


def _unwritable(error: Exception) -> DataError:
    return DataError(f"A name or a value cannot be written as text ({error}). Correct it.")


def _aliases(keys: Sequence[Any], like: Sequence[Column]) -> dict[Any, Any]:
    """Where rows spell one column in several letter cases: each other spelling, and the one to read it as."""
    spellings: dict[str, list[Any]] = {}
    for key in keys:
        spellings.setdefault(str(key).casefold(), []).append(key)
    several = [group for group in spellings.values() if len(group) > 1]
    known = {column.name for column in like} if several else set()
    groups = (sorted(group, key=lambda key: key not in known) for group in several)
    return {other: first for first, *others in groups for other in others if other not in known}


def _renamed(row: Row, aliases: Mapping[Any, Any]) -> Row:
    others = {aliases[key]: value for key, value in row.items() if key in aliases}
    return others | {key: value for key, value in row.items() if key not in aliases}
