"""A file as runs of rows, so that memory does not grow with its length. A small file is one piece."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from whyfit.arrays import Floats, Ints
from whyfit.data.cells import Cells

PIECE_CELLS = 2**20
"""For the formats that are cut by rows and not by bytes."""
OPENING_CELLS, OPENING_ROWS = 2**15, 300
"""The first piece is read as strings, which is several times slower, so a long file's is short."""
_THREADS = min(3, os.cpu_count() or 1)

T = TypeVar("T")


class Hint(NamedTuple):
    """That a column has held plain numbers so far. A reader may then give it as numbers, and spare the strings."""

    whole: bool
    missing: str | None


@dataclass(frozen=True)
class Numbers:
    """Columns that need no typing: finite or NaN, with a row of `values` for each."""

    places: Ints
    values: Floats
    whole: Ints


NO_NUMBERS = Numbers(np.empty(0, int), np.empty((0, 0)), np.empty(0, bool))


@dataclass(frozen=True)
class Piece:
    cells: Cells
    numbers: Numbers = NO_NUMBERS
    remarks: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """Notes, each with the lines that it is about, if any."""

    @property
    def rows(self) -> int:
        return self.cells.rows


Hints = Mapping[int, Hint]
Task = Callable[[Hints], Piece]


def spans(rows: int, step: int, width: int, is_first: bool) -> Iterator[slice]:
    """Of some rows that are cut into pieces. The file's first are among them, or not."""
    opening = max(OPENING_CELLS // max(width, 1), OPENING_ROWS)
    starts = [0, *range(opening, rows, step)] if is_first and min(step, rows) > 3 * opening else range(0, rows, step)
    return (slice(*ends) for ends in pairwise([*starts, rows]))


class Pieces:
    """`tasks` goes through the file anew each time that it is called. The first piece is read only once."""

    def __init__(self, tasks: Callable[[], Iterator[Task]]) -> None:
        first, *others = islice(tasks(), 2)
        self.tasks, self.first, self.is_one = tasks, first({}), not others

    @classmethod
    def of(cls, piece: Piece) -> "Pieces":
        return cls(lambda: iter([lambda _: piece]))

    def cells(self) -> Iterator[Cells]:
        """All columns as strings, for a look that may end early."""
        yield self.first.cells
        for task in () if self.is_one else islice(self.tasks(), 1, None):
            yield task({}).cells

    def map_later(self, work: Callable[[Piece], T], hints: Hints) -> Iterator[T]:
        """Over the pieces after the first, in order, and a few at a time."""
        if self.is_one:
            return
        running: deque[Future[T]] = deque()
        with ThreadPoolExecutor(_THREADS) as pool:
            for task in islice(self.tasks(), 1, None):
                running.append(pool.submit(lambda read: work(read(hints)), task))
                if len(running) > _THREADS:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()


@dataclass(frozen=True)
class Untyped:
    """What a reader gives the typing pass."""

    names: Sequence[str]
    """Columns beyond these are left out."""
    pieces: Pieces
    separator: str = ","
    is_named: bool = True
    categories: Sequence[str] = ()
    """The columns that the format itself declares to be categories."""
