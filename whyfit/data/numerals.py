"""Numbers as people write them: with either decimal mark, thousands separators, currency and percent signs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from whyfit.arrays import Ints
from whyfit.data import spelling
from whyfit.data.cells import Cells
from whyfit.errors import DataError


@dataclass(frozen=True)
class Numerals:
    """Which cells are numbers under each decimal mark."""

    cells: Cells

    @cached_property
    def point(self) -> Ints:
        return self.cells.matches(spelling.POINT_NUMBER)

    @cached_property
    def comma(self) -> Ints:
        return self.cells.matches(spelling.COMMA_NUMBER)

    @cached_property
    def has_comma(self) -> Ints:
        return (self.point | self.comma) & self.cells.matches(",")

    @cached_property
    def ambiguous(self) -> Ints:
        """Cells such as 1,234 and 1.234, which are a different number under each mark."""
        return self.point & self.comma & self.cells.matches("[.,]")

    @cached_property
    def shown(self) -> list[str | None]:
        """The decimal mark that each column's own values prove."""
        points, commas = (self.point & ~self.comma).sum(axis=1), (self.comma & ~self.point).sum(axis=1)
        return [None if p == c == 0 else "comma" if c > p else "point" for p, c in zip(points, commas, strict=True)]

    def decimal_mark(self, at: int, known: str | None, usual: str | None, trained: bool) -> str | None:
        """A column's mark: the one `known` for it, the one it shows, or if need be the one `usual` in the file."""
        shown = self.shown[at]
        if not self.ambiguous[at].any():
            return known or shown
        # Points alone are decimal marks, unless the file says otherwise and no model has read them so before.
        if not self.has_comma[at].any() and (trained or usual is None):
            usual = "point"
        mark = known or shown or usual
        if mark is None or (shown and shown != mark):
            row = int(self.ambiguous[at].argmax())
            raise DataError(
                f'Column "{self.cells.names[at]}", row {row + 1}: "{self.cells.value(at, row)}" may hold a decimal '
                "mark or a thousands separator. Set `decimal` to point or comma."
            )
        return mark

    def plain(self, prefers_comma: Ints) -> Cells:
        """The numbers as a program would write them, and null for all else."""
        by_comma = self.comma & (prefers_comma[:, np.newaxis] | ~self.point)
        frame = pl.DataFrame(
            {"text": self.cells.text, "comma": by_comma.ravel(), "number": (self.point | self.comma).ravel()}
        )
        bare = pl.col("text").str.replace_all(spelling.ORNAMENT, "").str.replace_many(["−", "–", "("], ["-"])
        bare = bare.str.replace("^(.+)-$", "-$1")
        plain = (
            pl.when("comma")
            .then(pl.col("text").str.replace_many([".", ","], ["", "."]))
            .when("number")
            .then(pl.col("text").str.replace_all(",", "", literal=True))
        )
        text = frame.with_columns(bare).select(plain).to_series()
        return Cells(self.cells.names, self.cells.rows, text)


def whole_columns(cells: Cells, among: Ints) -> Ints:
    """Which of the marked columns of plain numbers have values, and all of them written without a fraction."""
    first = cells.floats[:, :8]
    whole = among & ~(np.floor(first) < first).any(axis=1) & cells.present.any(axis=1)
    if whole.any():
        whole[whole] = ~cells.pick(whole).matches("[.eE]").any(axis=1)
    return whole


def may_be_thousands(cells: Cells) -> Ints:
    """Columns of plain numbers such as 1.234 and 987, which mean something else in a file with decimal commas."""
    return np.asarray((cells.matches(spelling.COMMA_NUMBER) == cells.present).all(axis=1))
