"""Values that do not fit their column's type."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from whyfit.arrays import Floats, Ints
from whyfit.data import spelling
from whyfit.data.table import Column
from whyfit.data.values import Values
from whyfit.errors import DataError, quoted

_MOST_NOTES = 20
_MOST_ROWS = 5


@dataclass
class Strays:
    """By the column's place in the file."""

    infinite: Counter[int] = field(default_factory=Counter)
    counts: Counter[int] = field(default_factory=Counter)
    first: dict[int, list[tuple[int, str]]] = field(default_factory=lambda: defaultdict(list))
    """Rows, and their values."""

    @classmethod
    def of(cls, values: Values, among: Ints, numbers: Floats) -> "Strays":
        strays = cls()
        if not (lost := among & values.present & ~np.isfinite(numbers)).any():
            return strays
        infinite = np.isinf(numbers) | values.matches(spelling.INFINITE, lost)
        unfit = lost & ~infinite & ~values.missing
        for counts, marked in ((strays.infinite, infinite), (strays.counts, unfit)):
            counts += Counter(dict(zip(values.places.tolist(), values.count(marked).tolist(), strict=True)))
        for place in strays.counts:
            at = int(values.places.searchsorted(place))
            rows = np.flatnonzero(values.by_row(unfit, at))[:_MOST_ROWS].tolist()
            strays.first[place] = [(row + 1, values.shown(at, row)) for row in rows]
        return strays

    def add(self, later: "Strays", rows_above: int) -> None:
        self.infinite.update(later.infinite)
        self.counts.update(later.counts)
        for place, found in later.first.items():
            self.first[place] = [*self.first[place], *((row + rows_above, value) for row, value in found)][:_MOST_ROWS]

    def report(self, columns: dict[int, Column], empty: Sequence[int], strict: bool) -> list[str]:
        """Notes on the values that were left missing. If `strict`, the first of them is an error."""
        notes = []
        if names := [columns[place].name for place in sorted(self.infinite)]:
            notes.append(f"Infinite values count as missing: {self.infinite.total():,} in {quoted(names)}.")
        places = sorted(self.counts)
        for place in places if strict else (place for place in empty if place in self.counts):
            column, (row, value) = columns[place], self.first[place][0]
            raise DataError(
                f'Column "{column.name}", row {row}: "{value}" is not a {column.type}. '
                + ("Correct it, or leave it empty." if strict else "Nor is any other value: change `types`.")
            )
        notes += [self._note(place, columns[place]) for place in places[:_MOST_NOTES]]
        if names := [columns[place].name for place in places[_MOST_NOTES:]]:
            notes.append(f"Values that do not fit the column's type also count as missing in {quoted(names)}.")
        return notes

    def _note(self, place: int, column: Column) -> str:
        shown = ", ".join(f'"{value}" in row {row}' for row, value in self.first[place])
        more = f" and {self.counts[place] - _MOST_ROWS:,} more" if self.counts[place] > _MOST_ROWS else ""
        return (
            f'In "{column.name}", what is not a {column.type} counts as missing: {shown}{more}. '
            f"To keep such values, set `types` to {column.name}:category."
        )
