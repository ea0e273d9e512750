"""A few rows that need no reading: numbers, known categories and ISO days, under the model's own names.

A program that calls for one row at a time sends these, and the typing pass would take ten times as long as the model.
Anything else, and anything that would earn a warning or an error, is left to that pass."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date
from functools import partial
from typing import Any

import numpy as np
from pydantic_core import from_json

from whyfit.answers.strangers import near
from whyfit.arrays import Floats
from whyfit.data.table import Column, ColumnType
from whyfit.preprocess.inputs import Inputs
from whyfit.preprocess.layout import Layout

MOST_ROWS, MOST_BYTES = 100, 2**16
_EPOCH, _LARGEST = date(1970, 1, 1).toordinal(), 1e15


class PlainRows:
    def __init__(self, columns: Sequence[Column], layout: Layout, ranges: Floats) -> None:
        """`ranges` are as in `far_values`."""
        by_name = {column.name: column for column in columns}
        self.layout, self.names = layout, by_name.keys()
        self.numeric = [(name, _reader(by_name[name])) for name in layout.numeric]
        self.slots = [
            (name, {level: int(start) + at for at, level in enumerate(levels)})
            for (name, levels), start in zip(layout.categories.items(), layout.starts, strict=False)
        ]
        least, most = near(ranges).T
        self.least, self.most = np.fmax(least, -_LARGEST), np.fmin(most, _LARGEST)

    def inputs(self, given: Any) -> Inputs | None:
        """Of a list of dicts, or of JSON's bytes."""
        with suppress(KeyError, TypeError, ValueError, OverflowError):
            rows = _listed(given)
            if self.layout.terms or not 0 < len(rows) <= MOST_ROWS:
                return None
            if not all(type(row) is dict and row.keys() <= self.names for row in rows):
                return None
            numbers = np.array([[read(row[name]) for name, read in self.numeric] for row in rows], float)
            slots = np.empty((len(rows), len(self.layout.starts) - 1), np.int32)
            slots[:, : len(self.slots)] = [[known[row[name]] for name, known in self.slots] for row in rows]
            if ((self.least <= numbers) & (numbers <= self.most)).all():
                return Inputs(self.layout, numbers, np.arange(len(self.numeric)), slots, True).with_parts()
        return None


def _listed(given: Any) -> Sequence[Any]:
    if isinstance(given, bytes) and len(given) <= MOST_BYTES and given.startswith((b"{", b"[")):
        document = from_json(given)
        given = document["rows"] if type(document) is dict and len(document) == 1 else document
    return given if isinstance(given, list | tuple) else ()


def _reader(column: Column) -> Callable[[Any], float]:
    if column.type is ColumnType.DATETIME:
        return _day
    return partial(_of_type, (bool,) if column.type is ColumnType.BOOLEAN else (float, int))


def _of_type(kinds: tuple[type, ...], value: Any) -> float:
    if type(value) not in kinds:
        raise TypeError
    return value


def _day(value: Any) -> float:
    if (day := date.fromisoformat(value)).isoformat() != value:
        raise ValueError
    return day.toordinal() - _EPOCH
