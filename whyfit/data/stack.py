"""Several tables as one, so that a new month's file joins the old ones."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from whyfit.arrays import Floats
from whyfit.data import limits
from whyfit.data.joining import Joined, join_columns
from whyfit.data.profile import profile_numbers
from whyfit.data.sparse import with_sparse
from whyfit.data.table import Column, ColumnType, Table
from whyfit.data.words import encode, profile_words
from whyfit.errors import DataError, quoted

_BLOCK_CELLS = 2**23


def stack(tables: Sequence[Table]) -> Table:
    """The rows of each table in turn, with columns matched by name. The notes are of the stacking alone."""
    return _stack(tables, keep=True)


def stacked_columns(tables: Sequence[Table]) -> tuple[Column, ...]:
    """The columns that `stack` gives, with only a few of them in memory at once."""
    return _stack(tables, keep=False).columns


def _stack(tables: Sequence[Table], keep: bool) -> Table:
    if len(tables) == 1:
        only = tables[0]
        return Table(only.columns, only.numbers, only.words, (), only.format, only.sparse)
    notes: list[str] = []
    joined = join_columns(tables, notes)
    if all(table.format == "libsvm" for table in tables):
        joined.sort(key=lambda column: int(column.name) if column.name.isdecimal() else -1)
    thin = _held_sparse(joined, tables)
    dense = [column for column in joined if column.name not in thin]
    rows = sum(table.rows for table in tables)
    limits.check_shape(rows, len(dense))
    limits.check_sparse_columns(len(thin))
    for at, table in enumerate(tables):
        if absent := [c.name for c in dense if at not in c.parts and not _is_feature(c.name, table)]:
            notes.append(f"Dataset {at + 1} has no column {quoted(absent)}, so its rows have missing values there.")
        if zeros := [c.name for c in joined if at not in c.parts and (c.name in thin or _is_feature(c.name, table))]:
            notes.append(f"Dataset {at + 1} has no feature {quoted(zeros)}, so its rows have zeros there.")

    numeric = [column for column in dense if column.is_numeric]
    numbers = np.empty((rows, len(numeric) if keep else 0))
    profiles, words, step = dict[str, Column](), dict[str, pl.Series](), max(1, _BLOCK_CELLS // rows)
    for start in range(0, len(numeric), step):
        some = numeric[start : start + step]
        block = _numbers(some, tables, rows)
        if keep:
            numbers[:, start : start + step] = block.T
        typed = [Column(c.name, ColumnType(c.type or ""), whole=c.whole, notation=c.notation) for c in some]
        profiles |= {column.name: column for column in profile_numbers(typed, block)}
    for column in dense:
        if not column.is_numeric:
            text = pl.concat([_text(column.parts.get(at), table) for at, table in enumerate(tables)])
            profiles[column.name] = profile_words(column.name, column.type, partial(iter, [text]), rows, notes)
            words |= {column.name: encode(text, profiles[column.name])} if keep else {}
    formats = {table.format for table in tables}
    columns = tuple(profiles[column.name] for column in dense)
    stacked = Table(columns, numbers, pl.DataFrame(words), tuple(notes), formats.pop() if len(formats) == 1 else "csv")
    if not thin:
        return stacked
    matrices = [_nonzeros([c.parts.get(at) for c in thin.values()], table) for at, table in enumerate(tables)]
    return with_sparse(stacked, list(thin), sparse.vstack(matrices, format="csr"))


def _is_feature(name: str, table: Table) -> bool:
    return table.format == "libsvm" and name.isdecimal()


def _held_sparse(joined: Sequence[Joined], tables: Sequence[Table]) -> dict[str, Joined]:
    """Once one table is sparse, so are the features of a libsvm file that was small enough to hold dense."""
    if all(table.sparse is None for table in tables):
        return {}
    thin = {}
    for column in joined:
        is_sparse = any(part.is_sparse for part in column.parts.values())
        if column.type is ColumnType.NUMBER:
            if is_sparse or any(_is_feature(column.name, tables[at]) for at in column.parts):
                thin[column.name] = column
        elif is_sparse:
            raise DataError(f'"{column.name}" is a sparse number in one dataset and not in another. Set `types` alike.')
    return thin


def _numbers(columns: Sequence[Joined], tables: Sequence[Table], rows: int) -> Floats:
    block, start = np.full((len(columns), rows), np.nan), 0
    for at, table in enumerate(tables):
        own = block[:, start : start + table.rows]
        held = {i: c.parts[at].name for i, c in enumerate(columns) if at in c.parts and c.parts[at].distinct}
        own[list(held)] = table.numbers[:, [table.positions[name] for name in held.values()]].T
        own[[i for i, c in enumerate(columns) if at not in c.parts and _is_feature(c.name, table)]] = 0
        start += table.rows
    return block


def _text(part: Column | None, table: Table) -> pl.Series:
    if part is None or not part.distinct:
        return pl.Series(dtype=pl.String).clear(table.rows)
    if part.type.is_numeric:
        return pl.Series(table.values(part.name), nan_to_null=True).cast(pl.Int128, strict=False).cast(pl.String)
    return table.words.get_column(part.name).cast(pl.String).alias("")


def _nonzeros(parts: Sequence[Column | None], table: Table) -> Any:
    """A table's values in these columns, whichever way it holds them."""
    places = {part.name: at for at, part in enumerate(parts) if part is not None}
    dense = [name for name in table.positions if name in places]
    held = sparse.csr_matrix(table.numbers[:, [table.positions[name] for name in dense]])
    if table.sparse is not None:
        held = sparse.hstack([held, table.sparse], format="csr")
    moved = np.array([places[name] for name in (*dense, *table.sparse_positions)], dtype=np.int32)
    matrix = sparse.csr_matrix((held.data, moved[held.indices], held.indptr), shape=(table.rows, len(parts)))
    return matrix.sorted_indices()
