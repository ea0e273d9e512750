"""A typed table that is written to its folder piece by piece, and never held whole."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from whyfit.arrays import Floats
from whyfit.data import storage
from whyfit.data.options import ReadOptions
from whyfit.data.pieces import Untyped
from whyfit.data.profile import profile_numbers
from whyfit.data.table import Column, Table
from whyfit.data.typing_pass import Outline, TypingPass
from whyfit.data.words import encode, profile_words

_HEADER_BYTES = 128  # of a .npy file, whatever its shape
_SORTED_CELLS = 2**25
_READ_CELLS = 2**17
_FIRST_ROWS = 5


class _Files(ExitStack):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder

    def clear(self) -> None:
        self.close()
        self.numbers = self.enter_context((self.folder / storage.NUMBERS).open("wb"))
        self.numbers.seek(_HEADER_BYTES)
        self.words: Any = None
        self.first_numbers: list[Floats] = []
        self.first_words: list[pl.DataFrame] = []

    def add(self, numbers: Floats, words: list[pl.Series]) -> None:
        self.numbers.write(numbers.ravel().data)
        frame = pl.DataFrame({str(at): text for at, text in enumerate(words)})
        if left := _FIRST_ROWS - sum(map(len, self.first_numbers)):
            self.first_numbers.append(numbers[:left].copy())
            self.first_words.append(frame.head(left))
        table = frame.to_arrow()
        if self.words is None:
            file = self.enter_context((self.folder / storage.WORDS).open("wb"))
            self.words = self.enter_context(pa.ipc.new_file(file, table.schema))
        self.words.write_table(table)

    def finish(self, outline: Outline) -> None:
        self.numbers.seek(0)
        header = {"descr": np.dtype(float).str, "fortran_order": False, "shape": (outline.rows, len(outline.numeric))}
        np.lib.format.write_array_header_1_0(self.numbers, header)
        assert self.numbers.tell() == _HEADER_BYTES


def spill(untyped: Untyped, options: ReadOptions, format: str, folder: Path, notes: list[str]) -> tuple[Table, int]:
    """The stored table's first rows, with the whole table's columns; and how many rows it has."""
    with _Files(folder) as files:
        outline = TypingPass(untyped, options, None).run(files, notes)
        files.finish(outline)
    with ThreadPoolExecutor(1) as pool:
        numeric = pool.submit(lambda: list(_profile_numbers(folder / storage.NUMBERS, outline)))
        words = [
            profile_words(name, kind, partial(_parts, folder / storage.WORDS, at), notes)
            for at, (name, kind) in enumerate(outline.words.items())
        ]
    profiles = {column.name: column for column in (*numeric.result(), *words)}
    columns = tuple(profiles[name] for name in outline.names)
    storage.save_profile(columns, format, folder)
    first = {c.name: encode(text, c) for c, text in zip(words, pl.concat(files.first_words), strict=True)}
    head = Table(columns, np.concatenate(files.first_numbers), pl.DataFrame(first), tuple(notes))
    return replace(head, format=format), outline.rows


def _profile_numbers(path: Path, outline: Outline) -> Iterator[Column]:
    """As many columns at a time as fit in a fixed memory. The file is read and not mapped, which would count too."""
    rows, width = outline.rows, len(outline.numeric)
    step = max(1, min(width, _SORTED_CELLS // rows))
    block, part = np.empty((step, rows)), np.empty((max(8, _READ_CELLS // max(1, width)), width))
    for start in range(0, width, step):
        columns = outline.numeric[start : start + step]
        with path.open("rb") as file:
            file.seek(_HEADER_BYTES)
            for row in range(0, rows, len(part)):
                some = part[: rows - row]
                file.readinto(some.ravel().data)
                block[: len(columns), row : row + len(some)] = some[:, start : start + step].T
        yield from profile_numbers(columns, block[: len(columns)])


def _parts(path: Path, at: int) -> Iterator[pl.Series]:
    with pa.OSFile(str(path)) as file:
        reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(included_fields=[at], use_threads=False))
        for batch in range(reader.num_record_batches):
            yield pl.Series(reader.get_batch(batch).column(0))
