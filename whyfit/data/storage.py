"""A table on disk, in a form that loads without being decoded."""

from pathlib import Path

import numpy as np
import polars as pl
from pydantic import TypeAdapter

from whyfit.data.table import Column, Table

_COLUMNS = "columns.json"
_NUMBERS = "numbers.npy"
_WORDS = "words.arrow"
_PROFILES = TypeAdapter(tuple[Column, ...])


def save_table(table: Table, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _COLUMNS).write_bytes(_PROFILES.dump_json(table.columns))
    np.save(folder / _NUMBERS, table.numbers, allow_pickle=False)
    with (folder / _WORDS).open("wb") as file:
        table.words.write_ipc(file, compression="uncompressed")


def load_columns(folder: Path) -> tuple[Column, ...]:
    return _PROFILES.validate_json((folder / _COLUMNS).read_bytes())


def load_table(folder: Path) -> Table:
    """The saved table, without its notes. Its numbers are a read-only view of the file."""
    columns = load_columns(folder)
    numbers = np.asarray(np.load(folder / _NUMBERS, mmap_mode="r", allow_pickle=False))
    if numbers.shape[1] == len(columns):
        return Table(columns, numbers, pl.DataFrame())
    with (folder / _WORDS).open("rb") as file:
        return Table(columns, numbers, pl.read_ipc(file))
