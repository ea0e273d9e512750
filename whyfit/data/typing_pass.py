"""The one typing pass, for every format, and for training, test and prediction alike.

The first piece suggests how each column is to be read, and every piece is converted that way as its values are
counted. If the counts of the whole file say otherwise, it is gone through again."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Protocol

import numpy as np
import polars as pl

from whyfit.arrays import Floats, Ints
from whyfit.data import limits, rereading
from whyfit.data.convert import Conversion, Typed
from whyfit.data.dates import may_start_with_the_year
from whyfit.data.infer import Reading, are_padded, find_readings, infer_types
from whyfit.data.options import ReadOptions
from whyfit.data.pieces import Piece, Pieces, Untyped
from whyfit.data.settled import stated_columns, trained_columns
from whyfit.data.strays import Strays
from whyfit.data.survey import Seen, Survey
from whyfit.data.table import Column, ColumnType
from whyfit.errors import DataError, quoted

_MOST_LINES = 5
_NOTATIONS = {
    "comma": "Commas are read as decimal marks in {}.",
    "point": "Commas are read as thousands separators in {}.",
    "day_first": "Dates are read with the day first in {}.",
    "month_first": "Dates are read with the month first in {}.",
}


class Sink(Protocol):
    def clear(self) -> None: ...

    def add(self, numbers: Floats, words: list[pl.Series]) -> None: ...


@dataclass(frozen=True)
class Outline:
    """A table's columns, before they have a profile."""

    names: list[str]
    numeric: list[Column]
    words: dict[str, ColumnType | None]
    rows: int


class _Totals:
    def __init__(self, conversion: Conversion) -> None:
        self.rows, self.strays = 0, Strays()
        self.counts: Ints = np.zeros((len(Seen), len(conversion.readings)), dtype=np.int64)
        self.filled, self.fractions = np.zeros((2, len(conversion.numeric)), dtype=bool)
        self.lines: dict[str, list[int]] = {}
        self.line_counts = Counter[str]()

    def add(self, survey: Survey, typed: Typed) -> None:
        self.strays.add(typed.strays, self.rows)
        self.rows += survey.piece.rows
        self.counts += survey.counts
        self.filled |= typed.filled
        self.fractions |= typed.fractions
        for note, lines in survey.piece.remarks.items():
            self.lines[note] = [*self.lines.get(note, ()), *lines[:_MOST_LINES]][:_MOST_LINES]
            self.line_counts[note] += len(lines)

    def remarks(self) -> Iterator[str]:
        for note, lines in sorted(self.lines.items()):
            more = f" and {left:,} more" if (left := self.line_counts[note] - len(lines)) else ""
            yield f"{note}: line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}{more}." if lines else f"{note}."


class TypingPass:
    """With `like` it keeps only those columns, in that order, and refuses what does not fit them."""

    def __init__(self, untyped: Untyped, options: ReadOptions, like: Sequence[Column] | None) -> None:
        self.untyped, self.options, self.strict = untyped, options, like is not None
        names = untyped.names
        if like is None:
            declared = set(untyped.categories)
            self.settled = {at: Column(n, ColumnType.CATEGORY) for at, n in enumerate(names) if n in declared}
            self.settled |= stated_columns(names, options)
        else:
            self.settled = trained_columns(names, like)
        self.order = list(self.settled if self.strict else range(len(names)))
        self.known = [self.settled.get(place) for place in range(len(names))]
        self.words = np.array([c is not None and not c.type.is_numeric for c in self.known], dtype=bool)
        self.judged = np.array([c is not None or not self.strict for c in self.known], dtype=bool) & ~self.words
        self.careful = np.array(
            [c is not None and (c.type is not ColumnType.NUMBER or c.notation == "comma") for c in self.known],
            dtype=bool,
        ) | (options.decimal == "comma")

    def run(self, sink: Sink, notes: list[str]) -> Outline:
        pieces, careful = self.untyped.pieces, self.careful
        first = Survey(pieces.first, self.judged, self.words, careful)
        readings = self._readings(first.counts, Pieces.of(pieces.first))
        while True:
            trained = self.settled if self.strict else {}
            conversion = Conversion(readings, self.order, trained, self.options.date_order is not None)
            totals = self._convert(first, conversion, careful, sink)
            if pieces.is_one:
                break
            # Which mark a column has more of is known only once every value has been looked at.
            mixed = (totals.counts[Seen.GLANCED] > 0) & (totals.counts[Seen.COMMA_ONLY] > 0)
            readings = self._readings(totals.counts, pieces)
            if not mixed.any() and [r.effect for r in readings] == [r.effect for r in conversion.readings]:
                break
            careful = careful | mixed | _not_plain(readings)
            first = Survey(pieces.first, self.judged, self.words, careful)
        for place in (place for place in self.order if readings[place].in_doubt):
            raise rereading.doubt(pieces, place, self._name(place), readings[place])
        for place in () if self.strict or self.options.date_order else self.order:
            column = (cells.column(place) for cells in pieces.cells())
            if readings[place].notation == "day_first" and may_start_with_the_year(column):
                raise DataError(
                    f'The dates in "{self._name(place)}" may start with the year or with the day. Write them as '
                    "2024-12-31, or set `date_order` to day_first."
                )

        whole = (totals.filled & ~totals.fractions).tolist()
        numeric = {
            place: Column(self._name(place), kind, whole=is_whole and kind is ColumnType.NUMBER, notation=notation)
            for place, is_whole in zip(conversion.numeric, whole, strict=True)
            for kind, notation in [(readings[place].type or ColumnType.NUMBER, readings[place].notation)]
        }
        empty = np.array(conversion.numeric)[~totals.filled].tolist()
        notes += chain(totals.remarks(), self._notes(totals.counts, readings))
        notes += totals.strays.report(numeric, empty, self.strict)
        words = {self._name(place): readings[place].type for place in conversion.wordy}
        return Outline([self._name(place) for place in self.order], [*numeric.values()], words, totals.rows)

    def _readings(self, counts: Ints, pieces: Pieces) -> list[Reading]:
        def are_levels(place: int) -> bool:
            return place not in self.settled and rereading.are_levels(pieces, place)

        found = [None] * len(self.known) if self.strict else infer_types(counts, self.untyped.is_named, are_levels)
        types = [column.type if column else kind for column, kind in zip(self.known, found, strict=True)]
        return find_readings(counts, types, self.known, self.options, self.untyped.separator, self.strict)

    def _convert(self, first: Survey, conversion: Conversion, careful: Ints, sink: Sink) -> _Totals:
        pieces, totals = self.untyped.pieces, _Totals(conversion)
        later: Iterator[tuple[Survey, Typed]] = iter(())
        if not pieces.is_one:
            careful = careful | _not_plain(conversion.readings)
            hints = rereading.hints(pieces.first.cells, self.judged & ~careful, first.counts[Seen.POINT_ONLY] > 0)
            later = pieces.map_later(partial(self._piece, conversion, careful), hints)
        sink.clear()
        for survey, typed in chain([(first, conversion.run(first))], later):
            totals.add(survey, typed)
            limits.check_shape(totals.rows, len(self.order))
            limits.check_shape(max(totals.line_counts.values(), default=0), 1)  # empty rows
            sink.add(typed.numbers, typed.words)
        return totals

    def _piece(self, conversion: Conversion, careful: Ints, piece: Piece) -> tuple[Survey, Typed]:
        survey = Survey(piece, self.judged, self.words, careful)
        _ = survey.counts  # in this thread
        return survey, conversion.run(survey)

    def _notes(self, counts: Ints, readings: Sequence[Reading]) -> Iterator[str]:
        def named(marked: Ints, kind: ColumnType | None) -> list[str]:
            places = np.flatnonzero(marked).tolist()
            return [self._name(at) for at in places if at not in self.settled and readings[at].type is kind]

        if names := named(2 * counts[Seen.NUMBER] > counts[Seen.FILLED], None):
            yield (
                f"Read as words, because some values are codes such as 007 or are not numbers: {quoted(names)}. "
                f"For numbers, set `types` to {names[0]}:number."
            )
        if names := named(are_padded(counts, self.untyped.is_named), ColumnType.NUMBER):
            yield (
                f"Read as numbers, because even zero is padded with zeros: {quoted(names)}. "
                f"For codes, set `types` to {names[0]}:category."
            )
        new = [at for at in self.order if readings[at].notation and not (self.known[at] and self.settled[at].notation)]
        for notation, note in _NOTATIONS.items():
            if names := [self._name(at) for at in new if readings[at].notation == notation]:
                yield note.format(quoted(names))

    def _name(self, place: int) -> str:
        return self.settled[place].name if place in self.settled else self.untyped.names[place]


def _not_plain(readings: Sequence[Reading]) -> Ints:
    return np.array([reading.effect != (ColumnType.NUMBER, False) for reading in readings], dtype=bool)
