"""A table on disk, in a form that loads without being decoded."""

from pathlib import Path

import numpy as np
import polars as pl
from pydantic import TypeAdapter
from scipy import sparse

from whyfit.data.table import Column, ColumnType, Table
from whyfit.data.words import encode

_COLUMNS = "columns.json"
NUMBERS = "numbers.npy"
WORDS = "words.arrow"
_SPARSE = "sparse.npz"
_FORMAT = "format.txt"
_PROFILES = TypeAdapter(tuple[Column, ...])


def save_table(table: Table, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    save_profile(table.columns, table.format, folder)
    np.save(folder / NUMBERS, table.numbers, allow_pickle=False)
    with (folder / WORDS).open("wb") as file:
        table.words.write_ipc(file, compression="uncompressed")
    if table.sparse is not None:
        sparse.save_npz(folder / _SPARSE, table.sparse, compressed=False)


def save_profile(columns: tuple[Column, ...], format: str, folder: Path) -> None:
    (folder / _COLUMNS).write_bytes(_PROFILES.dump_json(columns, exclude_defaults=True))
    (folder / _FORMAT).write_text(format, encoding="ascii")


def load_columns(folder: Path) -> tuple[Column, ...]:
    return _PROFILES.validate_json((folder / _COLUMNS).read_bytes())


def load_table(folder: Path) -> Table:
    """The saved table, without its notes. Its numbers are a read-only view of the file."""
    columns = load_columns(folder)
    numbers = np.asarray(np.load(folder / NUMBERS, mmap_mode="r", allow_pickle=False))
    words = pl.DataFrame()
    if wordy := [column for column in columns if not column.type.is_numeric]:
        with (folder / WORDS).open("rb") as file:
            words = pl.read_ipc(file)
        # A long file is written before its levels are known, and so holds strings.
        if words.dtypes[0] == pl.String:
            words = pl.DataFrame(
                {
                    c.name: text if c.type is ColumnType.TEXT else encode(text, c)
                    for c, text in zip(wordy, words, strict=True)
                }
            )
    matrix = sparse.load_npz(folder / _SPARSE) if any(column.is_sparse for column in columns) else None
    return Table(columns, numbers, words, format=_format(folder, columns), sparse=matrix)


def _format(folder: Path, columns: tuple[Column, ...]) -> str:
    if (folder / _FORMAT).exists():
        return (folder / _FORMAT).read_text(encoding="ascii")
    # Version 0.2.0 stored no format, and read only these two.
    label, *features = columns
    return "libsvm" if label.name == "label" and features and all(c.name.isdecimal() for c in features) else "csv"
