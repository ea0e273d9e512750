"""What is known of a table without reading its rows."""

from collections.abc import Sequence
from dataclasses import dataclass

from whyfit.data.table import Column, ColumnType
from whyfit.errors import SpecError, suggest
from whyfit.lazy import lazy
from whyfit.record import Label


@dataclass(frozen=True)
class Profile:
    columns: Sequence[Column]
    rows: int

    @lazy
    def by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def column(self, name: str, where: str) -> Column:
        if name not in self.by_name:
            raise SpecError(f'No column "{name}". {suggest(name, self.by_name)}', where)
        return self.by_name[name]


def label(column: Column, value: float) -> Label:
    """A number from a target column, in the type that it came in."""
    return bool(value) if column.type is ColumnType.BOOLEAN else int(value) if column.whole else float(value)
