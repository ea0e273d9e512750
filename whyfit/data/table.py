"""A typed table."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from whyfit.arrays import Floats, Ints


class Caution(str):
    """A note that someone who predicts should see too."""


class ColumnType(StrEnum):
    NUMBER = "number"
    CATEGORY = "category"
    BOOLEAN = "boolean"
    DATETIME = "datetime"
    TEXT = "text"

    @property
    def is_numeric(self) -> bool:
        """Whether values are held as floats: booleans as 0 and 1, datetimes as days since 1970."""
        return self not in ("category", "text")


@dataclass(frozen=True, slots=True)
class Column:
    """A column's type and profile: all that is needed to check a spec, and to read more rows the same way."""

    name: str
    type: ColumnType
    missing: int = 0
    distinct: int = 0
    min: float | None = None
    max: float | None = None
    mean: float | None = None
    top: tuple[str, ...] = ()
    """The commonest values of a category or text column."""
    whole: bool = False
    """Every value is a number written without a fraction, so that labels go back as integers."""
    notation: str | None = None
    """How numbers or dates were written, for reading values that are ambiguous on their own."""
    words: float = 0.0
    """How many a value of a category or text column has, on average."""
    nonzeros: int | None = None
    """Only for a column that is held sparse."""
    spellings: tuple[str, ...] = ()
    """All the values of a small category in which letter case and spacing mean nothing. Others are read as these."""

    @property
    def is_sparse(self) -> bool:
        return self.nonzeros is not None


@dataclass(frozen=True)
class Table:
    columns: tuple[Column, ...]
    numbers: Floats
    """The dense numeric columns in order, as row-major float64: finite, or NaN where missing.

    Folds are sets of rows, and gathering rows is several times faster from this layout than from columns."""
    words: pl.DataFrame
    """The category and text columns in order, null where missing. Each is an Enum of its sorted values, or a text is
    strings until it is asked for: numbering millions of ids that no model uses would take seconds."""
    notes: tuple[str, ...] = ()
    format: str = "csv"
    sparse: Any = None
    """The sparse columns in order, if there are any, as a CSR matrix of finite float64."""

    @property
    def rows(self) -> int:
        return len(self.numbers)

    @cached_property
    def by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    @cached_property
    def positions(self) -> dict[str, int]:
        """Where each dense numeric column lies in `numbers`."""
        return {
            name: at for at, name in enumerate(c.name for c in self.columns if c.type.is_numeric and not c.is_sparse)
        }

    @cached_property
    def sparse_positions(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(c.name for c in self.columns if c.is_sparse)}

    def values(self, name: str, rows: Ints | slice = slice(None)) -> Floats:
        """Any column as floats, NaN where missing. A category gives its codes."""
        if name in self.positions:
            return np.array(self.numbers[rows, self.positions[name]])
        if name in self.sparse_positions:
            return self.sparse[:, self.sparse_positions[name]].toarray()[rows, 0]
        codes = self.codes(name)[rows]
        return np.where(codes < 0, np.nan, codes)

    def codes(self, name: str) -> Ints:
        """Each row's place in `levels`, or -1 where missing."""
        return self._coded(name).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()

    def levels(self, name: str) -> list[str]:
        dtype = self._coded(name).dtype
        assert isinstance(dtype, pl.Enum)
        return dtype.categories.to_list()

    def _coded(self, name: str) -> pl.Series:
        values = self._texts.get(name, self.words.get_column(name))
        if values.dtype == pl.String:
            values = self._texts[name] = values.cast(pl.Enum(values.drop_nulls().unique().sort()))
        return values

    @cached_property
    def _texts(self) -> dict[str, pl.Series]:
        return {}
