"""Typed values in, a table with a profile of each column out."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from whyfit.arrays import Floats
from whyfit.data.spelling import UNSPACED
from whyfit.data.table import Column, ColumnType, Table

_TOP = 5
_TOP_LENGTH = 200
_FEW_ROWS = 500  # Below this, Python counts values in less time than a Polars query takes to start.
_BLOCK_CELLS = 2**20
_PROSE = 4  # words in a value


@dataclass(frozen=True, slots=True)
class Numeric:
    name: str
    type: ColumnType
    values: Floats
    whole: bool = False
    notation: str | None = None


@dataclass(frozen=True, slots=True)
class Words:
    name: str
    type: ColumnType | None
    """None leaves the choice between category and text to the count of distinct values."""
    values: pl.Series


def build_table(typed: Sequence[Numeric | Words], rows: int, notes: Sequence[str]) -> Table:
    numeric = [column for column in typed if isinstance(column, Numeric)]
    numbers = np.empty((rows, len(numeric)))
    profiles: dict[str, Column] = {}
    step = max(8, _BLOCK_CELLS // rows)
    for start in range(0, len(numeric), step):
        columns = numeric[start : start + step]
        block = np.array([column.values for column in columns])
        numbers[:, start : start + step] = block.T
        profiles |= {column.name: column for column in profile_numbers(columns, block)}
    words = {}
    for column in typed:
        if isinstance(column, Words):
            profiles[column.name], words[column.name] = encode(column)
    return Table(tuple(profiles[column.name] for column in typed), numbers, pl.DataFrame(words), tuple(notes))


def profile_numbers(columns: Sequence[Numeric], block: Floats) -> Iterator[Column]:
    """`block` has a row for each column, and is left sorted."""
    block.sort(axis=1)
    known = ~np.isnan(block)
    counts = known.sum(axis=1)
    distinct = 1 + ((block[:, 1:] != block[:, :-1]) & known[:, 1:]).sum(axis=1)
    low, high = block[:, 0], block[np.arange(len(block)), counts - 1]
    # Dividing first keeps a sum of huge values finite, and the clip undoes its rounding.
    with np.errstate(over="ignore"):
        mean = np.sum(block / np.maximum(counts, 1)[:, np.newaxis], axis=1, where=known).clip(low, high)
    figures = (figure.tolist() for figure in (counts, distinct, low, high, mean))
    for column, count, levels, least, most, average in zip(columns, *figures, strict=True):
        name, kind, missing = column.name, column.type, block.shape[1] - count
        if count:
            yield Column(name, kind, missing, levels, least, most, average, (), column.whole, column.notation)
        else:
            yield Column(name, kind, missing, notation=column.notation)


def encode(column: Words) -> tuple[Column, pl.Series]:
    text, missing = column.values, column.values.null_count()
    if len(text) < _FEW_ROWS:
        values = text.to_list()
        counts = Counter(value for value in values if value is not None)
        top = heapq.nsmallest(_TOP, counts, key=lambda value: (-counts[value], value))
        distinct, encoded = len(counts), pl.Series(values, dtype=pl.Enum(sorted(counts)))
    else:
        tally = text.drop_nulls().alias("value").value_counts().sort("value")
        top = tally.sort("count", descending=True, maintain_order=True)["value"].head(_TOP).to_list()
        distinct, encoded = len(tally), text.cast(pl.Enum(tally["value"]))
    words = _words(text) if distinct > 1 else 0.0
    kind = column.type or kind_of_words(distinct, len(text) - missing, words)
    shown = tuple(value[:_TOP_LENGTH] for value in top)
    return Column(column.name, kind, missing, distinct, top=shown, words=words), encoded


def kind_of_words(distinct: int, present: int, words: float) -> ColumnType:
    is_text = distinct > 50 and distinct > (0.2 if words >= _PROSE else 0.9) * present
    return ColumnType.TEXT if is_text else ColumnType.CATEGORY


def _words(text: pl.Series) -> float:
    """In a value, on average. An id such as a-1-b has no spaces, and is one."""
    some = text.drop_nulls()
    some = some.gather_every(len(some) // 2000 + 1)
    return round(float(some.str.count_matches(rf"[{UNSPACED}]|[^\s{UNSPACED}]+").to_numpy().mean()), 2)
