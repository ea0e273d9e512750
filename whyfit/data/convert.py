"""The one typing pass, from strings to typed columns."""

from collections.abc import Iterator, Sequence

import numpy as np

from whyfit.data.cells import Cells
from whyfit.data.dates import read_dates
from whyfit.data.infer import are_codes, infer_types
from whyfit.data.numerals import Numerals, may_be_thousands, whole_columns
from whyfit.data.options import ReadOptions
from whyfit.data.profile import Numeric, Words
from whyfit.data.strays import report_strays
from whyfit.data.table import Column, ColumnType
from whyfit.errors import DataError, quoted, suggest

_TRUE, _FALSE = ("true", "t", "yes", "y", "1", "1.0"), ("false", "f", "no", "n", "0", "0.0")
_TRUTH = dict.fromkeys(_TRUE, 1.0) | dict.fromkeys(_FALSE, 0.0)
_NOTATIONS = {
    "comma": "Commas are read as decimal marks in {}.",
    "point": "Commas are read as thousands separators in {}.",
    "day_first": "Dates are read with the day first in {}.",
    "month_first": "Dates are read with the month first in {}.",
}


def settled_columns(names: Sequence[str], options: ReadOptions, like: Sequence[Column] | None) -> dict[str, Column]:
    """The columns whose type is known before their values are seen."""
    if like is not None:
        return {column.name: column for column in like}
    stated = options.stated_types()
    if unknown := sorted(stated.keys() - set(names)):
        raise DataError(f'`types` names "{unknown[0]}", which is not a column. {suggest(unknown[0], names)}')
    return {name: Column(name, kind) for name, kind in stated.items()}


class Conversion:
    """Types cells. With `like` it keeps only those columns, in that order, and refuses what does not fit them."""

    def __init__(self, options: ReadOptions, like: Sequence[Column] | None, separator: str = ",") -> None:
        self.options, self.like, self.separator = options, like, separator
        self.strict = like is not None
        self.settled: dict[str, Column] = {}

    def run(self, cells: Cells, notes: list[str]) -> list[Numeric | Words]:
        self.settled = settled_columns(cells.names, self.options, self.like)
        if self.strict:
            cells = cells.pick(np.array([name in self.settled for name in cells.names], dtype=bool))
        typed: dict[str, Numeric | Words] = {column.name: column for column in self._plain_numbers(cells)}
        if len(typed) < len(cells.names):
            has_points = any(
                isinstance(c, Numeric) and not c.whole and not np.isnan(c.values).all() for c in typed.values()
            )
            rest = cells.pick(np.array([name not in typed for name in cells.names])).trimmed()
            others = {column.name: column for column in self._others(rest, has_points, notes)}
            numeric = {name: column for name, column in others.items() if isinstance(column, Numeric)}
            notes += self._notation_notes(list(numeric.values()))
            notes += report_strays(rest, numeric, self.strict)
            typed |= others
        return [typed[name] for name in (self.settled if self.strict else cells.names) if name in typed]

    def _plain_numbers(self, cells: Cells) -> Iterator[Numeric]:
        """The columns that need no more than a cast, which in most large files is all of them."""
        names = cells.names
        plain = (np.isfinite(cells.floats) == cells.present).all(axis=1)
        plain &= np.array([self._type(name) in (None, ColumnType.NUMBER) for name in names], dtype=bool)
        whole = whole_columns(cells, plain)
        plain &= whole | np.array([(self.options.decimal or self._notation(n)) != "comma" for n in names], dtype=bool)
        if not self.strict:
            if self.separator != "," and not plain.all() and (doubtful := plain & ~whole).any():
                plain[doubtful] = ~may_be_thousands(cells.pick(doubtful))
            if (doubtful := whole & [name not in self.settled for name in names]).any():
                plain[doubtful] = ~are_codes(cells.pick(doubtful))
        for at in np.flatnonzero(plain).tolist():
            yield Numeric(names[at], ColumnType.NUMBER, cells.floats[at], bool(whole[at]), self._notation(names[at]))

    def _others(self, cells: Cells, has_points: bool, notes: list[str]) -> Iterator[Numeric | Words]:
        numerals = Numerals(cells)
        types = [self._type(name) for name in cells.names]
        if None in types:
            types = [known or found for known, found in zip(types, infer_types(numerals), strict=True)]
            mostly = 2 * (numerals.point | numerals.comma).sum(axis=1) > cells.present.sum(axis=1)
            if names := [name for at, name in enumerate(cells.names) if types[at] is None and mostly[at]]:
                notes.append(
                    f"Read as words, because some values are codes such as 007 or are not numbers: {quoted(names)}. "
                    f"For numbers, set `types` to {names[0]}:number."
                )
        if (numbers := np.array([kind is ColumnType.NUMBER for kind in types])).any():
            yield from self._written_numbers(numerals if numbers.all() else Numerals(cells.pick(numbers)), has_points)
        for at, (name, kind) in enumerate(zip(cells.names, types, strict=True)):
            if kind is ColumnType.DATETIME:
                stated = self.options.date_order
                days, order = read_dates(name, cells.column(at), stated or self._notation(name), stated is not None)
                yield Numeric(name, kind, days, notation=order)
            elif kind is ColumnType.BOOLEAN:
                truth = [_TRUTH.get(value and value.lower(), np.nan) for value in cells.column(at).to_list()]
                yield Numeric(name, kind, np.array(truth))
            elif kind is not ColumnType.NUMBER:
                yield Words(name, kind, cells.column(at))

    def _written_numbers(self, numerals: Numerals, has_points: bool) -> Iterator[Numeric]:
        names = numerals.cells.names
        shown = {mark for mark in numerals.shown if mark} | ({"point"} if has_points else set())
        usual = shown.pop() if len(shown) == 1 else "point" if self.separator == "," else None
        marks = [
            self.options.decimal or numerals.decimal_mark(at, self._notation(name), usual, self.strict)
            for at, name in enumerate(names)
        ]
        plain = numerals.plain(np.array([mark == "comma" for mark in marks]))
        values = np.where(np.isfinite(plain.floats), plain.floats, np.nan)
        whole = whole_columns(plain, np.ones(len(names), dtype=bool))
        has_commas = np.asarray(numerals.has_comma.any(axis=1))
        for at, (name, mark) in enumerate(zip(names, marks, strict=True)):
            notation = mark if mark == "comma" or has_commas[at] else self._notation(name)
            yield Numeric(name, ColumnType.NUMBER, values[at], bool(whole[at]), notation)

    def _notation_notes(self, columns: Sequence[Numeric]) -> Iterator[str]:
        for notation, note in _NOTATIONS.items():
            if names := [c.name for c in columns if c.notation == notation != self._notation(c.name)]:
                yield note.format(quoted(names))

    def _type(self, name: str) -> ColumnType | None:
        return self.settled[name].type if name in self.settled else None

    def _notation(self, name: str) -> str | None:
        return self.settled[name].notation if name in self.settled else None
