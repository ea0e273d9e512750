"""Numeric columns that are nearly all zeros."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from whyfit.arrays import Ints
from whyfit.data.table import Column, ColumnType, Table


def with_sparse(table: Table, names: Sequence[str], matrix: Any) -> Table:
    """The table, with the columns of a CSR matrix after its own."""
    notes = table.notes
    if (unknown := ~np.isfinite(matrix.data)).any():
        notes += (f"In a sparse table, missing and infinite values count as zero: {unknown.sum():,} of them.",)
        matrix.data[unknown] = 0
    matrix.eliminate_zeros()
    rows, by_column = table.rows, matrix.tocsc()
    counts = np.diff(by_column.indptr)
    distinct = _distinct(by_column, counts) + (counts < rows)
    low, high = (end(axis=0).toarray()[0] for end in (by_column.min, by_column.max))
    figures = (each.tolist() for each in (distinct, low, high, np.full(rows, 1 / rows) @ matrix, counts))
    columns = (
        Column(name, ColumnType.NUMBER, 0, levels, least, most, mean, nonzeros=count)
        for name, levels, least, most, mean, count in zip(names, *figures, strict=True)
    )
    return replace(table, columns=(*table.columns, *columns), notes=notes, sparse=matrix)


def _distinct(by_column: Any, counts: Ints) -> Ints:
    """Among each column's stored values."""
    owners = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
    values = by_column.data[np.lexsort([by_column.data, owners])]
    is_new = np.append(True, (values[1:] != values[:-1]) | (owners[1:] != owners[:-1]))[: len(owners)]
    return np.bincount(owners[is_new], minlength=len(counts))
