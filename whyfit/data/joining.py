"""Which columns of several tables are one column, and what type it then has."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whyfit.data.rereading import FEW_LEVELS
from whyfit.data.table import Column, ColumnType, Table
from whyfit.data.words import MOST_SPELLINGS, kind_of_words
from whyfit.errors import DataError, quoted


@dataclass(frozen=True, slots=True)
class Joined:
    name: str
    parts: dict[int, Column]
    """By the table's position, for the tables that have it."""
    type: ColumnType | None
    """None leaves the choice between category and text to the count of distinct values."""
    whole: bool = False
    notation: str | None = None

    @property
    def is_numeric(self) -> bool:
        return self.type is not None and self.type.is_numeric


def join_columns(tables: Sequence[Table], notes: list[str]) -> list[Joined]:
    matched = _match(tables, notes)
    for at, table in enumerate(tables):
        if len(tables) > 1 and not any(at in parts and len(parts) > 1 for parts in matched.values()):
            raise DataError(
                f"Dataset {at + 1} has no column in common with the others: it has {quoted(table.by_name, 3)}. "
                "Give its columns the same names, or leave it out."
            )
    return [_join(name, parts, tables, notes) for name, parts in matched.items()]


def _match(tables: Sequence[Table], notes: list[str]) -> dict[str, dict[int, Column]]:
    """Letter case counts only for names that some table itself tells apart by it."""
    cased = {name for table in tables for name, n in Counter(map(str.casefold, table.by_name)).items() if n > 1}
    spellings: dict[str, str] = {}
    matched: dict[str, dict[int, Column]] = {}
    for at, table in enumerate(tables):
        renamed = []
        for column in table.columns:
            folded = column.name.casefold()
            name = column.name if folded in cased else spellings.setdefault(folded, column.name)
            matched.setdefault(name, {})[at] = column
            renamed += [column.name] * (name != column.name)
        if renamed:
            notes.append(f"In dataset {at + 1}, letter case is ignored to match {quoted(renamed)}.")
    return matched


def _join(name: str, parts: dict[int, Column], tables: Sequence[Table], notes: list[str]) -> Joined:
    filled = {at: column for at, column in parts.items() if column.distinct} or dict([next(iter(parts.items()))])
    numeric = {at: column for at, column in filled.items() if column.type.is_numeric}
    words = {at: column for at, column in filled.items() if at not in numeric}
    if not numeric:
        return Joined(name, parts, next((c.type for at, c in words.items() if _was_stated(c, tables[at].rows)), None))
    at, first = next(iter(numeric.items()))
    for other_at, other in numeric.items():
        if other.type is not first.type:
            raise _conflict(name, filled, at, other_at)
        for words_at, column in words.items():
            if not _are_codes(other, tables[words_at].levels(column.name)):
                raise _conflict(name, filled, other_at, words_at)
    grouped = [at for at, c in numeric.items() if c.notation == "comma" and (c.max or 0) >= 1000]
    for other_at in (at for at, c in numeric.items() if grouped and _may_be_thousands(c, tables[at])):
        raise DataError(
            f'In "{name}" a point separates thousands in dataset {grouped[0] + 1}, and may do so in dataset '
            f"{other_at + 1}, where it was read as a decimal mark. Upload the latter again with `decimal` set."
        )
    if words:
        notes.append(f'"{name}" holds whole numbers in dataset {at + 1} and codes in another, so it is a category.')
        return Joined(name, parts, ColumnType.CATEGORY)
    return Joined(name, parts, first.type, all(c.whole for c in numeric.values()), _notation([*numeric.values()]))


def _was_stated(column: Column, rows: int) -> bool:
    if column.type is ColumnType.CATEGORY and column.distinct <= MOST_SPELLINGS and not column.spellings:
        return True
    return column.type is not kind_of_words(column.distinct, rows - column.missing, column.words)


def _are_codes(numbers: Column, levels: list[str]) -> bool:
    """Whether these values and those numbers are of a kind, as 02139 and 2139 are, or 4+ and a few counts."""
    digits = [level for level in levels if level.isdecimal()]
    coded = len(digits) == len(levels) or any(re.fullmatch(r"0\d+|\d{16,}", level) for level in digits)
    return numbers.whole and (coded or (bool(digits) and numbers.distinct <= FEW_LEVELS))


def _may_be_thousands(column: Column, table: Table) -> bool:
    """Whether every fraction could have been written as 1.234, and some can have been written in no shorter way."""
    if table.format != "csv" or column.notation or column.whole:
        return False
    values = np.abs(table.values(column.name))
    digits = 1000 * values[values % 1 > 0]
    is_grouped = (np.abs(digits - digits.round()) < 1e-6) & (digits > 1000) & (digits < 10**6)
    return bool(is_grouped.all() and (digits.round() % 10).any())


def _notation(columns: Sequence[Column]) -> str | None:
    """None where the tables disagree, so that new rows have to show their own."""
    plain = {"point" for c in columns if c.type is ColumnType.NUMBER and not c.notation and not c.whole}
    written = {column.notation for column in columns if column.notation}
    return written.pop() if len(written) == len(written | plain) == 1 else None


def _conflict(name: str, parts: dict[int, Column], *positions: int) -> DataError:
    one, other = sorted(positions)
    return DataError(
        f'"{name}" is a {parts[one].type} in dataset {one + 1} and a {parts[other].type} in dataset {other + 1}. '
        f"Upload one of them again with `types` set, such as {parts[other].name}:{parts[one].type} for the latter."
    )
