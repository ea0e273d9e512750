"""The libsvm format: a label, then index:value pairs for the features that are not zero."""

import io
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from whyfit.arrays import Floats
from whyfit.data import limits
from whyfit.data.cells import Cells
from whyfit.data.held import to_table
from whyfit.data.options import ReadOptions
from whyfit.data.pieces import Numbers, Piece, Pieces, Untyped
from whyfit.data.settled import stated_columns, trained_columns
from whyfit.data.sparse import with_sparse
from whyfit.data.table import Column, ColumnType, Table
from whyfit.errors import DataError, TooLargeError

_FIRST_FEATURE = re.compile(
    rb"(?:[ \t]*+(?:[-+.\deE]++[ \t]*+)?+(?:#.*+)?+\n)*+[ \t]*+[-+.\deE]++[ \t]++(?:qid|\d++):[^\s:,;]++(?:\s|$)"
)
_INDEX = re.compile(r"0|[1-9][0-9]{0,9}")
_FEW_COLUMNS, _MOST_CELLS, _DENSE = 1000, 200_000_000, 0.25


def is_libsvm(data: bytes) -> bool:
    """Whether the first line with more than a label or a comment goes on with a feature."""
    match = _FIRST_FEATURE.match(data[:10_000])
    return match is not None and not re.search(rb"\d{4}-\d\d-\d\d ", match[0])


def read_libsvm(data: bytes, options: ReadOptions, like: Sequence[Column] | None, notes: list[str]) -> Table:
    features, labels = _load(data.split(b"\n", options.skip_lines or 0)[-1])
    if like is None:
        indexes, held_sparse = _columns_of(features)
    else:
        # A sparse column that no row has is left out, so that a few rows cost little however wide the model is.
        used = set(map(str, np.unique(features.indices).tolist()))
        if "0" in used and (names := {column.name for column in like}).isdisjoint("0") and "1" in names:
            raise DataError("These rows number their features from 0, and the training rows from 1. Add 1 to each.")
        like = [column for column in like if column.nonzeros is None or column.name in used]
        numbered = [column for column in like if _INDEX.fullmatch(column.name)]
        indexes, held_sparse = (sorted(int(c.name) for c in numbered if c.is_sparse == kind) for kind in (False, True))
    table = _dense(labels, features, indexes, options, like, notes)
    if not held_sparse:
        return table
    return with_sparse(table, [*map(str, held_sparse)], _picked(features, held_sparse))


def _columns_of(features: Any) -> tuple[Sequence[int], Sequence[int]]:
    """The indexes to hold dense, and those to hold sparse. Of the latter, only those that some row has."""
    rows, used = features.shape[0], features.indices
    every = range(min(1, used.min(initial=1)), used.max(initial=0) + 1)
    cells = rows * len(every)
    suits_dense = len(every) <= _FEW_COLUMNS or features.nnz > _DENSE * cells
    if suits_dense and cells + rows <= _MOST_CELLS and len(every) < limits.MAX_COLUMNS:
        return every, ()
    limits.check_sparse_columns(len(indexes := np.unique(used)))
    return (), indexes.tolist()


def _picked(features: Any, indexes: Sequence[int]) -> Any:
    """These columns, given in rising order. SciPy's own indexing takes memory for every index up to the highest."""
    wanted = np.array([*indexes, -1])
    places = wanted[:-1].searchsorted(features.indices)
    kept = wanted[places] == features.indices
    starts = np.append(0, kept.cumsum())[features.indptr]
    return sparse.csr_matrix((features.data[kept], places[kept], starts), shape=(features.shape[0], len(indexes)))


def _dense(
    labels: Floats,
    features: Any,
    indexes: Sequence[int],
    options: ReadOptions,
    like: Sequence[Column] | None,
    notes: list[str],
) -> Table:
    rows = len(labels)
    limits.check_shape(rows, len(indexes) + 1)
    block = np.vstack([labels, _picked(features, indexes).T.toarray()])
    if infinite := np.isinf(block).sum():
        notes.append(f"Infinite values count as missing: {infinite:,} of them.")
        block[np.isinf(block)] = np.nan
    names = ["label", *map(str, indexes)]
    if like is not None and not any(column.name == "label" for column in like):
        names, block = names[1:], block[1:]
    settled = stated_columns(names, options) if like is None else trained_columns(names, like)
    is_number = np.array([at not in settled or settled[at].type is ColumnType.NUMBER for at in range(len(names))], bool)
    values = block if is_number.all() else block[is_number]
    numbers = Numbers(np.flatnonzero(is_number), values, ~(np.floor(values) < values).any(axis=1))
    piece = Piece(Cells(np.flatnonzero(~is_number), rows, _as_text(block[~is_number])), numbers)
    return to_table(Untyped(names, Pieces.of(piece)), options.model_copy(update={"decimal": None}), like, notes)


def _load(data: bytes) -> tuple[Any, Floats]:
    from sklearn.datasets import load_svmlight_file  # Takes a second to import.

    try:
        features, labels = load_svmlight_file(io.BytesIO(data), zero_based=True)
    except OverflowError:
        raise TooLargeError(
            f"A feature index is past the limit of {2**31 - 1:,}. Number the features from 1."
        ) from None
    except (ValueError, IndexError) as error:
        raise DataError(
            f"The file is not valid libsvm ({str(error)[:200].rstrip('.')}). Each line is a label and then "
            "index:value pairs in rising order. For delimited text, set `format` to csv."
        ) from None
    if not len(labels):
        raise DataError("The file has no rows. Send a table with at least one.")
    return features, labels


def _as_text(block: Floats) -> pl.Series:
    return pl.Series(block.ravel(), nan_to_null=True).cast(pl.String).str.strip_suffix(".0")
