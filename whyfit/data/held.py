"""A typed table that is gathered in memory."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl

from whyfit.arrays import Floats
from whyfit.data.convert import turned
from whyfit.data.options import ReadOptions
from whyfit.data.pieces import Untyped
from whyfit.data.profile import date_notes, profile_numbers
from whyfit.data.table import Column, Table
from whyfit.data.typing_pass import TypingPass
from whyfit.data.words import encode, profile_words

_BLOCK_CELLS = 2**22


class _Held:
    def clear(self) -> None:
        self.numbers: list[Floats] = []
        self.words: list[list[pl.Series]] = []

    def add(self, numbers: Floats, words: list[pl.Series]) -> None:
        self.numbers.append(numbers)
        self.words.append(words)


def to_table(untyped: Untyped, options: ReadOptions, like: Sequence[Column] | None, notes: list[str]) -> Table:
    held = _Held()
    outline = TypingPass(untyped, options, like).run(held, notes)
    numbers = held.numbers[0] if len(held.numbers) == 1 else np.concatenate(held.numbers)
    held.numbers.clear()
    profiles, words, step = dict[str, Column](), {}, max(8, _BLOCK_CELLS // outline.rows)
    for start in range(0, len(outline.numeric), step):
        block = turned(numbers[:, start : start + step])
        profiles |= {column.name: column for column in profile_numbers(outline.numeric[start : start + step], block)}
    for (name, kind), *parts in zip(outline.words.items(), *held.words, strict=True):
        text = pl.concat(parts) if len(parts) > 1 else parts[0]
        profiles[name] = profile_words(name, kind, partial(iter, [text]), len(text), notes)
        words[name] = encode(text, profiles[name])
    notes += date_notes(profiles.values() if like is None else ())
    return Table(tuple(profiles[name] for name in outline.names), numbers, pl.DataFrame(words), tuple(notes))
