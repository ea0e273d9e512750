"""Counts of what the columns hold. They add up over pieces, so that a type comes from the whole column."""

from enum import IntEnum, auto
from functools import cached_property

import numpy as np
import polars as pl

from whyfit.arrays import Ints
from whyfit.data import spelling
from whyfit.data.cells import Cells
from whyfit.data.pieces import NO_NUMBERS, Numbers, Piece
from whyfit.data.values import Values

_GLANCE = 16  # rows


class Seen(IntEnum):
    FILLED = 0
    NUMBER = auto()
    POINT_ONLY = auto()
    COMMA_ONLY = auto()
    AMBIGUOUS = auto()
    HAS_COMMA = auto()
    CODE = auto()
    PADDED_ZERO = auto()
    BOOLEAN = auto()
    DATE = auto()
    YEAR_LAST = auto()
    DAY_ONLY = auto()
    MONTH_ONLY = auto()
    EITHER_ORDER = auto()
    EITHER_WITHOUT_DOTS = auto()
    GLANCED = auto()
    """Pieces whose fractions were taken as plain. Their `POINT_ONLY` and `AMBIGUOUS` values were not counted."""


class Survey:
    """Of one piece. The masks have an item for each of the file's columns.

    Columns that are neither `judged` nor `words` are left out. `careful` ones are never taken as plain numbers."""

    def __init__(self, piece: Piece, judged: Ints, words: Ints, careful: Ints) -> None:
        self.piece, self.width = piece, len(judged)
        cells = piece.cells.pick(piece.cells.places < self.width)
        own = _plain_numbers(cells.pick((judged & ~careful)[cells.places]))
        self.numbers = [numbers for numbers in (piece.numbers, own) if len(numbers.places)]
        others = judged.copy()
        others[own.places] = False
        self.judged, self.words = (
            Values(cells.pick(chosen)) if (chosen := mask[cells.places]).any() else None for mask in (others, words)
        )

    @cached_property
    def counts(self) -> Ints:
        """With a row for each `Seen`."""
        counts = np.zeros((len(Seen), self.width), dtype=np.int64)
        for numbers in self.numbers:
            filled = self.piece.rows - np.count_nonzero(np.isnan(numbers.values), axis=1)
            counts[Seen.FILLED, numbers.places] = counts[Seen.NUMBER, numbers.places] = filled
            fractions = ~numbers.whole & (filled > 0)
            counts[Seen.POINT_ONLY, numbers.places] = counts[Seen.GLANCED, numbers.places] = fractions
        if values := self.judged:
            for seen, marked in _marks(values).items():
                if marked.any():
                    counts[seen, values.places] = values.count(marked)
        return counts


def _plain_numbers(cells: Cells) -> Numbers:
    """The columns that need no more than a cast, which in most large files is nearly all of them."""
    if not len(cells.places):
        return NO_NUMBERS
    plain = np.asarray((np.isfinite(cells.floats) == cells.present).all(axis=1))
    first = cells.floats[:, :_GLANCE]
    whole = plain & ~(np.floor(first) < first).any(axis=1)
    if whole.any():
        some = cells.pick(whole)
        # A code, such as 007 or a card number, is not plain.
        odd = some.matches(r"[.eE]|^0[0-9]").any(axis=1)
        whole[whole] = ~odd & ~(np.abs(cells.floats[whole]) >= spelling.LARGEST_WHOLE).any(axis=1)
    if (plain & ~whole).any():
        # 1.234 may be a thousand and more, until some value such as 0.5 shows what the point is.
        head = cells if cells.rows <= _GLANCE else cells.take(np.arange(_GLANCE))
        doubtful = head.matches(r"^[+-]?[1-9][0-9]{0,2}\.[0-9]{3}([eE]|$)")
        shows = head.matches(r"\.") & ~(doubtful if head.exact is None else doubtful & ~head.exact)
        plain &= whole | shows.any(axis=1)
    return Numbers(cells.places[plain], cells.floats if plain.all() else cells.floats[plain], whole[plain])


def _marks(values: Values) -> dict[Seen, Ints]:
    marks = {Seen.FILLED: values.present & ~values.missing}
    if values.shaped.any():
        codes = values.matches(r"^(0[0-9]+|-?[0-9]{16,})$", values.number & ~values.marked)
        if (long := values.matches("^[^0]", codes)).any():
            codes[long] = np.abs(values.text.filter(long).cast(pl.Float64).to_numpy()) >= spelling.LARGEST_WHOLE
        marks |= {
            Seen.NUMBER: values.number,
            Seen.POINT_ONLY: values.point & ~values.comma,
            Seen.COMMA_ONLY: values.comma & ~values.point,
            Seen.AMBIGUOUS: values.ambiguous,
            Seen.HAS_COMMA: values.matches(",", values.number & values.marked),
            Seen.CODE: codes,
            Seen.PADDED_ZERO: values.matches("^0+$", codes),
            Seen.BOOLEAN: values.matches(spelling.BOOLEAN, values.shaped & ~values.number),
        }
    if values.dated.any():
        day, month = ~np.isnan(values.days)
        marks |= {
            Seen.DATE: day | month,
            Seen.YEAR_LAST: values.matches(spelling.YEAR_LAST, values.dated),
            Seen.DAY_ONLY: day & ~month,
            Seen.MONTH_ONLY: month & ~day,
            Seen.EITHER_ORDER: values.either_order,
            Seen.EITHER_WITHOUT_DOTS: values.matches(r"^[^.]{3}", values.either_order),
        }
    return marks
