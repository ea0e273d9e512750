"""What is known of a table without reading its rows."""

from collections.abc import Sequence
from dataclasses import dataclass

from whyfit.data.table import Column
from whyfit.errors import SpecError, suggest
from whyfit.lazy import lazy


@dataclass(frozen=True)
class Profile:
    columns: Sequence[Column]
    rows: int
    absent_is_zero: bool = False
    """As in a libsvm file, which names only the features that some row has."""

    @lazy
    def by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def column(self, name: str, where: str) -> Column:
        if name not in self.by_name:
            raise SpecError(f'No column "{name}". {suggest(name, self.by_name)}', where)
        return self.by_name[name]
