"""A typed table that is written to its folder piece by piece, and never held whole."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from whyfit.arrays import Floats
from whyfit.data import storage
from whyfit.data.options import ReadOptions
from whyfit.data.pieces import Untyped
from whyfit.data.profile import date_notes, profile_numbers
from whyfit.data.table import Column, Table
from whyfit.data.typing_pass import Outline, TypingPass
from whyfit.data.words import encode, profile_words

_HEADER_BYTES = 128  # of a .npy file, whatever its shape
_SORTED_CELLS = 24_000_000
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
    said: list[list[str]] = [[] for _ in outline.words]
    # Two at a time, unless a column alone fills the memory that they share.
    with ThreadPoolExecutor(2 if outline.rows <= _SORTED_CELLS else 1) as pool:
        step = max(1, _SORTED_CELLS // outline.rows)
        later_words = [
            pool.submit(profile_words, name, kind, partial(_parts, folder / storage.WORDS, at), outline.rows, own)
            for at, ((name, kind), own) in enumerate(zip(outline.words.items(), said, strict=True))
        ]
        runs = (slice(start, start + step) for start in range(0, len(outline.numeric), step))
        numeric = list(chain.from_iterable(pool.map(partial(_profile, folder / storage.NUMBERS, outline), runs)))
    words = [later.result() for later in later_words]
    notes += chain(*said, date_notes(numeric))
    profiles = {column.name: column for column in (*numeric, *words)}
    columns = tuple(profiles[name] for name in outline.names)
    storage.save_profile(columns, format, folder)
    first = {c.name: encode(text, c) for c, text in zip(words, pl.concat(files.first_words), strict=True)}
    head = Table(columns, np.concatenate(files.first_numbers), pl.DataFrame(first), tuple(notes))
    return replace(head, format=format), outline.rows


def _profile(path: Path, outline: Outline, run: slice) -> list[Column]:
    """Of a run of numeric columns. The file is read and not mapped, since mapped pages count as memory too."""
    rows, width, columns = outline.rows, len(outline.numeric), outline.numeric[run]
    block, part = np.empty((len(columns), rows)), np.empty((max(8, _READ_CELLS // width), width))
    with path.open("rb") as file:
        file.seek(_HEADER_BYTES)
        for row in range(0, rows, len(part)):
            some = part[: rows - row]
            file.readinto(some.ravel().data)
            block[:, row : row + len(some)] = some[:, run].T
    return list(profile_numbers(columns, block))


def _parts(path: Path, at: int) -> Iterator[pl.Series]:
    with pa.OSFile(str(path)) as file:
        reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(included_fields=[at], use_threads=False))
        for batch in range(reader.num_record_batches):
            yield pl.Series(reader.get_batch(batch).column(0))
