"""A piece's strings as typed values, once it is known how each column is to be read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from whyfit.arrays import Floats, Ints
from whyfit.data.dates import to_days
from whyfit.data.infer import Reading
from whyfit.data.strays import Strays
from whyfit.data.survey import Survey
from whyfit.data.table import Column, ColumnType
from whyfit.data.values import Values
from whyfit.data.words import respell

_TRUE, _FALSE = ("true", "t", "yes", "y", "1", "1.0"), ("false", "f", "no", "n", "0", "0.0")
_TRUTH = dict.fromkeys(_TRUE, 1.0) | dict.fromkeys(_FALSE, 0.0)
_TURN_CELLS = 2**15  # what stays in the processor's cache


@dataclass(frozen=True)
class Typed:
    numbers: Floats
    """As in a table."""
    words: list[pl.Series]
    filled: Ints
    fractions: Ints
    """Whether each numeric column has a value, and one that is written with a fraction."""
    strays: Strays


class Conversion:
    def __init__(
        self, readings: Sequence[Reading], order: Sequence[int], trained: Mapping[int, Column], is_order_stated: bool
    ) -> None:
        """`order` gives the places of the columns to keep, and `trained` those that a model has read before."""
        self.readings, self.trained, self.is_order_stated = readings, trained, is_order_stated
        self.numeric = [place for place in order if readings[place].is_numeric]
        self.wordy = [place for place in order if not readings[place].is_numeric]
        self.slots = np.full(len(readings), -1)
        self.slots[self.numeric] = np.arange(len(self.numeric))
        self.types = np.array([reading.type or "" for reading in readings], dtype=str)
        self.swapped = np.array([reading.effect[1] for reading in readings], dtype=bool)
        self.zeroed = [self.slots[place] for place, column in trained.items() if column.is_sparse]

    def run(self, survey: Survey) -> Typed:
        rows, strays = survey.piece.rows, Strays()
        block, fractions = np.empty((len(self.numeric), rows)), np.zeros(len(self.numeric), dtype=bool)
        for numbers in survey.numbers:
            block[self.slots[numbers.places]], fractions[self.slots[numbers.places]] = numbers.values, ~numbers.whole
        if (values := survey.judged) and (kept := (slots := self.slots[values.places]) >= 0).any():
            among = values.spread(kept)
            found, written = self._numbers(values)
            strays = Strays.of(values, among, found)
            found[np.isinf(found)] = np.nan
            fractions[slots[kept]] = values.count(written)[kept] > 0
            for at in np.flatnonzero(kept).tolist():
                block[slots[at]] = values.by_row(found, at)
        known = ~np.asarray(np.isnan(block).all(axis=1))
        if self.zeroed:
            block[self.zeroed] = np.nan_to_num(block[self.zeroed])
        words = {
            place: self._words(values, at, place)
            for values in filter(None, (survey.judged, survey.words))
            for at, place in enumerate(values.places.tolist())
            if self.slots[place] < 0
        }
        return Typed(turned(block), [words[place] for place in self.wordy], known, fractions & known, strays)

    def _numbers(self, values: Values) -> tuple[Floats, Ints]:
        types, swapped = self.types[values.places], values.spread(self.swapped[values.places])
        numbers, fractions = values.numbers(values.spread(types == ColumnType.NUMBER), swapped)
        if (dates := values.spread(types == ColumnType.DATETIME) & values.present).any():
            days = np.where(swapped, values.days[1], values.days[0])
            if not self.is_order_stated:
                days = np.where(np.isnan(days), np.fmax(*values.days), days)
            np.copyto(numbers, days, where=dates)
            if (others := dates & ~values.dated).any():
                numbers[others] = [to_days(value) for value in values.text.filter(others)]
        if (truths := values.spread(types == ColumnType.BOOLEAN) & values.present).any():
            numbers[truths] = [_TRUTH.get(value.lower(), np.nan) for value in values.text.filter(truths).to_list()]
        return numbers, fractions

    def _words(self, values: Values, at: int, place: int) -> pl.Series:
        text = values.column(at)
        if (column := self.trained.get(place)) is None:
            return text
        # pandas turns a column of whole numbers into floats once one is missing.
        if any(map(str.isdecimal, column.top)) and not any("." in value for value in column.top):
            text = text.str.replace(r"^([0-9]+)\.0$", "$1")
        return respell(text, column.spellings)


def turned(block: Floats) -> Floats:
    """The transpose, row-major."""
    result, step = np.empty(block.shape[::-1]), max(8, _TURN_CELLS // max(1, len(block)))
    for start in range(0, block.shape[1], step):
        result[start : start + step] = block[:, start : start + step].T
    return result
