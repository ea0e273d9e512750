"""The values that a model sees, before anything is learned from them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from whyfit.arrays import Floats, Ints
from whyfit.data.table import Table
from whyfit.preprocess import ngrams
from whyfit.preprocess.layout import Layout
from whyfit.preprocess.parts import PARTS

CHUNK_CELLS = 400_000
"""Rows are gathered in chunks of about this many values, so that each step on a chunk finds it in the cache."""

# Once glibc has freed a block of this size it keeps smaller ones, where it would fault each chunk in anew.
np.empty(30 * 2**20, np.uint8)


@dataclass(frozen=True)
class Inputs:
    """A view of a table: its numbers are not copied until rows are asked for."""

    layout: Layout
    numbers: Floats
    positions: Ints
    slots: Ints
    """A row of slots for each row, one for each group; -1 for a level that the layout lacks."""
    complete: bool
    """No number is missing."""
    terms: Any = None
    """A CSR matrix, if the layout has any."""
    origin: Table | None = None
    """Whose rows these are, under their own numbers."""

    @classmethod
    def of(cls, table: Table, layout: Layout) -> "Inputs":
        slots = np.empty((table.rows, len(layout.starts) - 1), np.int32)
        for at, (name, levels) in enumerate(layout.categories.items()):
            start = int(layout.starts[at])
            known = {level: start + place for place, level in enumerate(levels)}
            by_code = [*(known.get(level, -1) for level in table.levels(name)), start + len(levels)]
            slots[:, at] = np.array(by_code, np.int32)[table.codes(name)]
        positions = np.array([table.positions[name] for name in layout.numeric], int)
        complete = not any(table.by_name[name].missing for name in layout.numeric)
        return cls(layout, table.numbers, positions, slots, complete, _terms(table, layout), table).with_parts()

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def levels(self) -> Ints:
        """The categories' slots."""
        return self.slots[:, : len(self.layout.categories)]

    @property
    def values_per_row(self) -> int:
        terms = 0 if self.terms is None else self.terms.nnz // len(self) + 1
        return self.numbers.shape[1] + self.slots.shape[1] + terms

    def gather(self, rows: Ints, columns: Ints | None = None) -> Floats:
        """A copy of some rows' numbers, which the caller may overwrite."""
        positions = self.positions if columns is None else self.positions[columns]
        block = self.numbers.take(rows, axis=0)
        if len(positions) and (positions[1:] - positions[:-1] == 1).all():
            return block[:, positions[0] : positions[-1] + 1]
        return block.take(positions, axis=1)

    def take(self, rows: Ints) -> "Inputs":
        """A copy of some rows, which the caller may overwrite."""
        numbers, terms = np.ascontiguousarray(self.gather(rows)), None if self.terms is None else self.terms[rows]
        return replace(
            self,
            numbers=numbers,
            positions=np.arange(numbers.shape[1]),
            slots=self.slots[rows],
            terms=terms,
            origin=None,
        )

    def followed_by(self, others: "Inputs") -> "Inputs":
        both = [each.take(np.arange(len(each))) for each in (self, others)]
        terms = None if self.terms is None else sparse.vstack([each.terms for each in both], format="csr")
        numbers, slots = np.vstack([each.numbers for each in both]), np.vstack([each.slots for each in both])
        return replace(both[0], numbers=numbers, slots=slots, terms=terms, complete=self.complete and others.complete)

    def mixed(self, others: "Inputs", is_theirs: Callable[[Ints, Ints], Ints]) -> "Inputs":
        """Of two copies of equally many rows. `is_theirs` takes rows, and columns as places in the layout's names."""
        layout, rows, terms = self.layout, np.arange(len(self))[:, None], None
        numbers = np.where(is_theirs(rows, np.arange(len(layout.numeric))), others.numbers, self.numbers)
        slots = np.where(is_theirs(rows, layout.columns_of(layout.starts[:-1])), others.slots, self.slots)
        if self.terms is not None:
            own, theirs = self.terms.tocoo(copy=True), others.terms.tocoo(copy=True)
            own.data *= ~is_theirs(own.row, layout.columns_of_terms(own.col))
            theirs.data *= is_theirs(theirs.row, layout.columns_of_terms(theirs.col))
            terms = own.tocsr() + theirs.tocsr()
        return replace(self, numbers=numbers, slots=slots, terms=terms, complete=self.complete and others.complete)

    def with_parts(self) -> "Inputs":
        """Sets the parts' slots from the numbers, in place."""
        layout, first = self.layout, len(self.layout.categories)
        for rows in chunks(len(self), self.numbers.shape[1]) if layout.parts else ():
            for at, ((_, part), column) in enumerate(zip(layout.parts, layout.part_columns, strict=True), first):
                self.slots[rows, at] = layout.starts[at] + PARTS[part].of(self.numbers[rows, self.positions[column]])
        return self


def chunks(rows: int, width: int, at_least: int = 16) -> Iterator[slice]:
    step = max(CHUNK_CELLS // max(width, 1), at_least)
    return (slice(start, start + step) for start in range(0, rows, step))


def _terms(table: Table, layout: Layout) -> Any:
    blocks = [ngrams.frequencies(table, name, vocabulary) for name, vocabulary in layout.texts.items()]
    blocks += [_sparse_columns(table, layout)] if layout.sparse else []
    if not layout.terms:
        return None
    return blocks[0] if len(blocks) == 1 else sparse.hstack(blocks, format="csr")


def _sparse_columns(table: Table, layout: Layout) -> Any:
    """New rows may hold them dense, or not at all: what is absent or missing is zero."""
    if list(table.sparse_positions) == list(layout.sparse):
        return table.sparse
    places, total = layout.sparse_places, sparse.csr_matrix((table.rows, len(layout.sparse)))
    for matrix, positions in ((table.sparse, table.sparse_positions), (table.numbers, table.positions)):
        if pairs := [(at, places[name]) for name, at in positions.items() if name in places]:
            moved = sparse.csr_matrix((np.ones(len(pairs)), np.array(pairs).T), shape=(len(positions), len(places)))
            total += sparse.csr_matrix(matrix if sparse.issparse(matrix) else np.nan_to_num(matrix)) @ moved
    return total
