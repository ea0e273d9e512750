"""What each value of some columns could be: a number under either decimal mark, a date in either order, a boolean."""

from functools import cached_property

import numpy as np
import polars as pl

from whyfit.arrays import Floats, Ints
from whyfit.data import spelling
from whyfit.data.cells import FEW_VALUES, Cells, matches, trim
from whyfit.data.dates import in_both_orders

_MANY_ROWS = 2000
_SHAPES = "|".join(
    f"(?i:{shape.removeprefix('(?i)')})"
    for shape in (spelling.MISSING, spelling.BOOLEAN, spelling.POINT_NUMBER, spelling.COMMA_NUMBER)
)
_FULL_WIDTH = {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)}


class Values:
    """The trimmed cells, column after column. In a long column that repeats itself, each stands only once.

    A rule gives an array with an item for each of them."""

    def __init__(self, cells: Cells) -> None:
        self.places, self.rows = cells.places, cells.rows
        self.codes: dict[int, Ints] = {}
        self.exact = None if cells.exact is None or not cells.exact.any() else cells.exact.ravel()
        text, sizes = cells.text, np.full(len(self.places), self.rows)
        if self.rows >= _MANY_ROWS and self.exact is None and len(self.places):
            columns = [self._condensed(at, cells.column(at)) for at in range(len(self.places))]
            text, sizes = pl.concat(columns, rechunk=True), np.array([len(column) for column in columns])
        self.starts = np.append(0, sizes.cumsum())
        if len(text) < FEW_VALUES:
            trimmed = [trim(value or "") for value in text.to_list()]
            self.is_ascii = all(map(str.isascii, trimmed))
            self.written = pl.Series([value or None for value in trimmed], dtype=pl.String)
            return
        self.is_ascii = (text.str.len_bytes() == text.str.len_chars()).all()
        text = text.str.strip_chars()
        text = text if self.is_ascii else text.str.replace_all("\u00a0", " ", literal=True)
        self.written = text.set(empty, None) if (empty := text == "").any() else text

    def _condensed(self, at: int, column: pl.Series) -> pl.Series:
        if column.head(_MANY_ROWS).n_unique() > 0.9 * _MANY_ROWS:
            return column
        known = pl.Categories.random()
        coded = column.fill_null("").cast(pl.Categorical(known))
        self.codes[at] = coded.to_physical().to_numpy()
        return known.to_series().head(int(self.codes[at].max()) + 1).alias("")

    @cached_property
    def text(self) -> pl.Series:
        """With full-width digits and signs as plain ones."""
        return self.written if self.is_ascii else self.written.str.replace_many(_FULL_WIDTH)

    def span(self, at: int) -> slice:
        return slice(self.starts[at], self.starts[at + 1])

    def spread(self, by_column: Ints) -> Ints:
        return np.repeat(by_column, np.diff(self.starts))

    def by_row(self, found: Floats, at: int) -> Floats:
        return found[self.span(at)][self.codes[at]] if at in self.codes else found[self.span(at)]

    def column(self, at: int) -> pl.Series:
        own = self.written[self.span(at)]
        return own.gather(self.codes[at]) if at in self.codes else own

    def shown(self, at: int, row: int) -> str:
        """One cell, cut to a length that suits a message."""
        text: str = self.written[int(self.starts[at] + (self.codes[at][row] if at in self.codes else row))]
        return text if len(text) <= 60 else f"{text[:60]}…"

    def count(self, marked: Ints) -> Ints:
        """How many of each column's rows hold a marked value."""
        if not self.codes:
            return np.count_nonzero(marked.reshape(len(self.places), self.rows), axis=1)
        own = (marked[self.span(at)] for at in range(len(self.places)))
        return np.array(
            [self._weights[at][m].sum() if at in self.codes else np.count_nonzero(m) for at, m in enumerate(own)]
        )

    @cached_property
    def _weights(self) -> dict[int, Ints]:
        return {at: np.bincount(codes) for at, codes in self.codes.items()}

    def matches(self, pattern: str, among: Ints) -> Ints:
        found = np.zeros_like(among)
        if among.any():
            found[among] = matches(self.text.filter(among), pattern)
        return found

    @cached_property
    def present(self) -> Ints:
        return self.text.is_not_null().to_numpy()

    @cached_property
    def dated(self) -> Ints:
        return matches(self.text, spelling.DATETIME)

    @cached_property
    def days(self) -> Floats:
        """With the day first, and with the month first."""
        days = np.full((2, len(self.text)), np.nan)
        if self.dated.any():
            for row, found in zip(days, in_both_orders(self.text.filter(self.dated)), strict=True):
                row[self.dated] = found
        return days

    @cached_property
    def shaped(self) -> Ints:
        """One look spares ids and prose all the others."""
        others = self.present & ~self.dated
        return others if len(others) < FEW_VALUES else self.matches(_SHAPES, others)

    @cached_property
    def missing(self) -> Ints:
        return self.matches(spelling.MISSING, self.shaped & ~self.number)

    @cached_property
    def point(self) -> Ints:
        return self.matches(spelling.POINT_NUMBER, self.shaped)

    @cached_property
    def marked(self) -> Ints:
        return self.matches("[.,]", self.shaped)

    @cached_property
    def comma(self) -> Ints:
        written = self.marked if self.exact is None else self.marked & ~self.exact
        return (self.point & ~self.marked) | self.matches(spelling.COMMA_NUMBER, written)

    @cached_property
    def number(self) -> Ints:
        return self.point | self.comma

    @cached_property
    def ambiguous(self) -> Ints:
        """Values such as 1,234 and 1.234, which are a different number under each mark."""
        return self.point & self.comma & self.marked

    @cached_property
    def either_order(self) -> Ints:
        return np.abs(self.days[0] - self.days[1]) > 0

    def numbers(self, among: Ints, prefers_comma: Ints) -> tuple[Floats, Ints]:
        """NaN for what is no number, and which are written with a fraction."""
        numbers, fractions = np.full(len(among), np.nan), np.zeros_like(among)
        by_comma = self.comma & self.marked & (prefers_comma | ~self.point)
        for chosen, marks in ((by_comma, {".": "", ",": "."}), (self.number & ~by_comma, {",": ""})):
            if (chosen := chosen & among).any():
                text = self.text.filter(chosen)
                if text.str.contains(r"[^0-9.,-]|-$").any():
                    text = text.str.replace_all(spelling.ORNAMENT, "").str.replace_many(["−", "–", "("], ["-"])
                    text = text.str.replace("^(.+)-$", "-$1")
                text = text.str.replace_many(marks)
                numbers[chosen] = text.cast(pl.Float64, strict=False).to_numpy()
                fractions[chosen] = matches(text, "[.eE]")
        return numbers, fractions
