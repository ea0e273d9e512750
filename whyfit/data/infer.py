"""How each column is to be read, judged on the counts of all its values."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from whyfit.arrays import Ints
from whyfit.data.options import ReadOptions
from whyfit.data.survey import Seen
from whyfit.data.table import Column, ColumnType


@dataclass(frozen=True, slots=True)
class Reading:
    type: ColumnType | None
    """None is words, and leaves the choice between category and text to the count of distinct values."""
    notation: str | None = None
    in_doubt: bool = False
    """Some value can be read in two ways, and nothing says which."""

    @property
    def is_numeric(self) -> bool:
        return self.type is not None and self.type.is_numeric

    @property
    def effect(self) -> tuple[ColumnType | None, bool]:
        """Readings with the same effect give the same values."""
        return self.type, self.notation in ("comma", "month_first")


def infer_types(counts: Ints, is_named: bool, are_levels: Callable[[int], bool]) -> list[ColumnType | None]:
    """Each column's type, or None for words."""
    filled = counts[Seen.FILLED]
    types = np.full(len(filled), None, dtype=object)
    types[_nearly_all(counts[Seen.DATE], filled)] = ColumnType.DATETIME
    types[counts[Seen.BOOLEAN] == filled] = ColumnType.BOOLEAN
    numeric = _nearly_all(counts[Seen.NUMBER], filled) & (~are_codes(counts) | are_padded(counts, is_named))
    for at in np.flatnonzero(numeric & (filled - counts[Seen.NUMBER] >= 3)).tolist():
        numeric[at] = not are_levels(at)
    types[numeric] = ColumnType.NUMBER
    return list(types)


def are_codes(counts: Ints) -> Ints:
    """Columns of digits that would not survive as numbers, such as zip codes and card numbers."""
    return (counts[Seen.CODE] > 0) & (counts[[Seen.POINT_ONLY, Seen.COMMA_ONLY, Seen.AMBIGUOUS]].sum(axis=0) == 0)


def are_padded(counts: Ints, is_named: bool) -> Ints:
    """In a file with no header, 00000 is how a program that writes fixed widths writes zero."""
    return are_codes(counts) & (counts[Seen.PADDED_ZERO] > 0) & (not is_named)


def _nearly_all(some: Ints, count: Ints) -> Ints:
    """All but a tenth, or all but one of five or more."""
    return np.asarray(count - some <= np.maximum(count // 10, count >= 5))


def find_readings(
    counts: Ints,
    types: Sequence[ColumnType | None],
    settled: Sequence[Column | None],
    options: ReadOptions,
    separator: str,
    trained: bool,
) -> list[Reading]:
    points, commas = counts[Seen.POINT_ONLY], counts[Seen.COMMA_ONLY]
    shown = np.where(commas > points, "comma", np.where(points > 0, "point", "")).tolist()
    in_file = {mark for mark, kind in zip(shown, types, strict=True) if mark and kind is ColumnType.NUMBER}
    usual = in_file.pop() if len(in_file) == 1 else "point" if separator == "," else None
    readings = []
    for kind, column, mark, seen in zip(types, settled, shown, counts.T.tolist(), strict=True):
        known = column.notation if column else None
        if kind is ColumnType.DATETIME:
            readings.append(_date_order(seen, known, options.date_order))
        elif kind is not ColumnType.NUMBER:
            readings.append(Reading(kind))
        else:
            in_doubt = False
            if options.decimal or not seen[Seen.AMBIGUOUS]:
                mark = options.decimal or known or mark
            elif known or mark:
                mark, in_doubt = known or mark, bool(known and mark and known != mark)
            elif not seen[Seen.HAS_COMMA] and (trained or usual != "comma"):
                # Points alone are decimal marks, unless the file says otherwise and no model has read them so before.
                mark = "point"
            else:
                mark, in_doubt = usual, usual is None or (separator == "," and not seen[Seen.HAS_COMMA])
            matters = mark == "comma" or seen[Seen.HAS_COMMA] or (options.decimal and seen[Seen.AMBIGUOUS])
            readings.append(Reading(kind, mark if matters else known, in_doubt))
    return readings


def _date_order(seen: list[int], known: str | None, stated: str | None) -> Reading:
    """A stated order holds for every value. Any other only settles the values that could be read both ways."""
    if stated or not seen[Seen.YEAR_LAST]:
        return Reading(ColumnType.DATETIME, stated if seen[Seen.YEAR_LAST] else None)
    shown = [order for order, only in (("day_first", Seen.DAY_ONLY), ("month_first", Seen.MONTH_ONLY)) if seen[only]]
    if len(shown) == 1 and known in (None, shown[0]):
        return Reading(ColumnType.DATETIME, shown[0])
    if not seen[Seen.EITHER_ORDER] or (known and not shown):
        return Reading(ColumnType.DATETIME, known)
    # No country writes the month first with dots.
    return Reading(ColumnType.DATETIME, "day_first", in_doubt=bool(shown or seen[Seen.EITHER_WITHOUT_DOTS]))
