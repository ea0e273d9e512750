"""Objects inside rows, as columns of their own."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

from whyfit.data import limits
from whyfit.data.table import Column
from whyfit.errors import DataError

Row = Mapping[Any, object]

_FLAT = {str, int, float, bool, type(None)}


class Flattener:
    """An object under a name that `like` has is left whole, so that it is refused and not taken for missing."""

    def __init__(self, like: Sequence[Column] | None) -> None:
        self.like, self.is_nested = like, False
        self.whole: set[str] | None = None
        self.listed: dict[str, int] = {}
        """The first row in which a column holds a list."""

    def survey(self, batches: Iterable[Sequence[Row]]) -> tuple[list[Any], int]:
        """The keys, and how many rows there are."""
        keys: dict[Any, object] = {}
        count, parents, filled = 0, set[str](), set[Any]()
        for count, row in enumerate(chain.from_iterable(batches), 1):
            if type(row) is not dict and not isinstance(row, Mapping):
                raise DataError(f'Row {count} is not an object. Write each row as {{"column": value}}.')
            if not _FLAT.issuperset(map(type, row.values())):
                self.is_nested = True
                parents.update(str(key) for key, value in row.items() if isinstance(value, Mapping))
                row = self._flat(row, count)
                self.listed |= {
                    k: count for k, v in row.items() if isinstance(v, list | tuple | Mapping) and k not in self.listed
                }
            if not filled.issuperset(row):
                keys |= row
                filled.update(key for key, value in row.items() if value is not None)
            if self.like is None and not count % 100:
                limits.check_shape(count, len(keys))
        # An object that is null in some rows is no column of its own.
        return [key for key in keys if key in filled or key not in parents], count

    def flatten(self, rows: Sequence[Row]) -> Sequence[Row]:
        return [self._flat(row, 0) for row in rows] if self.is_nested else rows

    def _flat(self, row: Row, number: int, prefix: str = "", depth: int = 1) -> dict[Any, object]:
        limits.check_nesting(depth)
        if self.whole is None:
            self.whole = {column.name for column in self.like or ()}
        flat: dict[Any, object] = {}
        for key, value in row.items():
            name = f"{prefix}{key}" if prefix else key
            is_object = isinstance(value, Mapping) and name not in self.whole
            inner = self._flat(value, number, f"{name}.", depth + 1) if is_object else {name: value}  # type: ignore[arg-type]
            if twice := inner.keys() & flat.keys():
                raise DataError(f'Row {number} has "{twice.pop()}" both as a key and inside an object. Rename one.')
            flat |= inner
        return flat
