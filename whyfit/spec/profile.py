"""What is known of a table without reading its rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from whyfit.data.table import Column, ColumnType
from whyfit.errors import SpecError, suggest
from whyfit.lazy import lazy

_ID = re.compile(
    r"(?:^|[^A-Za-z])(?i:id|uuid|key|patient|subject|user|customer|session|person|device|group)$"
    r"|[a-z]I[dD]$|^(?i:id)[_ ]"
)
_SURELY_ID = re.compile(
    r"(?:^|[^A-Za-z])(?i:id|uuid|guid|key)$|[a-z]I[dD]$"
    r"|^(?i:id[_ ]|(?:patient|subject|user|customer|session|unnamed: 0|__index_level_0__)$)"
)
_ROW_NUMBER = re.compile(r"(?i)[^a-z](?:no|nr|number)\.?$|^(?:no\.?|nr|#|index|idx|row|rownames?|column_1|\.\.\.1)$")
FEWEST_WORDS = 1.5
"""In a value of a column that is text, and not an id."""


def is_named_like_an_id(name: str) -> bool:
    return bool(_ID.search(name))


def is_id_like(column: Column, rows: int) -> bool:
    """Nearly every row has its own word, or its own number from a counter."""
    if column.distinct < max(0.95 * rows, 20) or column.type is ColumnType.DATETIME:
        return False
    if not column.type.is_numeric:
        return column.type is ColumnType.CATEGORY or column.words < FEWEST_WORDS
    return column.whole and (bool(_SURELY_ID.search(column.name)) or _counts(column, rows))


def is_id(column: Column, rows: int) -> bool:
    """Surely so. A counter under any other name may be a year or a dose, and is kept."""
    if column.type is ColumnType.TEXT:
        return column.words < FEWEST_WORDS and column.distinct > 0.9 * (rows - column.missing)
    if not is_id_like(column, rows):
        return False
    if column.type is ColumnType.CATEGORY:
        return column.words < FEWEST_WORDS
    return bool(_SURELY_ID.search(column.name) or (_ROW_NUMBER.search(column.name) and _counts(column, rows)))


def _counts(column: Column, rows: int) -> bool:
    return (column.max or 0) - (column.min or 0) < 2 * rows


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
