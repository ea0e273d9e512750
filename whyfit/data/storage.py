"""A table on disk, in a form that loads without being decoded."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from whyfit.data.table import Column, ColumnType, Table

_NUMBERS = "numbers.npy"
_WORDS = "words.arrow"


def save_table(table: Table, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    np.save(folder / _NUMBERS, table.numbers, allow_pickle=False)
    with (folder / _WORDS).open("wb") as file:
        table.words.write_ipc(file, compression="uncompressed")


def load_table(folder: Path, columns: Sequence[Column]) -> Table:
    """The saved table, without its notes. Its numbers are a read-only view of the file."""
    numbers = np.asarray(np.load(folder / _NUMBERS, mmap_mode="r", allow_pickle=False))
    if numbers.shape[1] == len(columns):
        return Table(tuple(columns), numbers, pl.DataFrame())
    with (folder / _WORDS).open("rb") as file:
        return Table(tuple(columns), numbers, pl.read_ipc(file))


def columns_to_json(columns: Sequence[Column]) -> list[dict[str, Any]]:
    return [
        {name: getattr(column, name) for name in Column.__slots__} | {"type": column.type.value, "top": [*column.top]}
        for column in columns
    ]


def columns_from_json(columns: Sequence[Mapping[str, Any]]) -> tuple[Column, ...]:
    return tuple(
        Column(**{**column, "type": ColumnType(column["type"]), "top": tuple(column.get("top", ()))})
        for column in columns
    )
