"""The columns that a model sees, by kind."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from whyfit.arrays import Ints
from whyfit.data.table import ColumnType, Table
from whyfit.lazy import lazy
from whyfit.preprocess import ngrams
from whyfit.preprocess.parts import MISSING, PARTS, parts_of


@dataclass(frozen=True)
class Layout:
    """A *group* is a category, or a part of a numeric column. Each of its levels has a *slot*, and so has its missing
    value. A *term* is an n-gram of a text column, or a sparse column."""

    numeric: Sequence[str]
    categories: dict[str, list[str]]
    parts: Sequence[tuple[str, str]] = ()
    """A numeric column, and the name of one of its parts."""
    texts: dict[str, list[str]] = field(default_factory=dict)
    sparse: Sequence[str] = ()

    @classmethod
    def of(cls, table: Table, names: Sequence[str]) -> "Layout":
        numeric, columns = [name for name in names if name in table.positions], table.by_name
        return cls(
            numeric,
            {name: table.levels(name) for name in names if columns[name].type is ColumnType.CATEGORY},
            [(name, part) for name in numeric for part in parts_of(columns[name], table.rows)],
            {name: ngrams.candidates(table, name) for name in names if columns[name].type is ColumnType.TEXT},
            [name for name in names if columns[name].is_sparse],
        )

    @property
    def names(self) -> list[str]:
        return [*self.plain, *self.texts, *self.sparse]

    @property
    def plain(self) -> list[str]:
        """The columns that have one value in a row."""
        return [*self.numeric, *self.categories]

    @lazy
    def starts(self) -> Ints:
        """Each group's first slot, and then the number of slots."""
        groups = [*self.categories.values(), *(PARTS[part].levels for _, part in self.parts)]
        return np.cumsum([0, *(len(levels) + 1 for levels in groups)])

    @property
    def slots(self) -> int:
        return int(self.starts[-1])

    @lazy
    def idle_slots(self) -> list[int]:
        """They say only what another does: that a number is there, or that a date which is flagged is missing."""
        spans = zip(
            self.parts, self.starts[len(self.categories) :], self.starts[len(self.categories) + 1 :], strict=False
        )
        return [start if part == MISSING else end - 1 for (_, part), start, end in spans]

    def groups_of(self, slots: Ints) -> Ints:
        return np.searchsorted(self.starts, slots, side="right") - 1

    def columns_of(self, slots: Ints) -> Ints:
        """Each slot's column, as its place in `names`."""
        owners = [*range(len(self.numeric), len(self.plain)), *self.part_columns]
        return np.array(owners, int)[self.groups_of(slots)]

    @lazy
    def part_columns(self) -> list[int]:
        places = {name: at for at, name in enumerate(self.numeric)}
        return [places[name] for name, _ in self.parts]

    def slot_names(self) -> list[str]:
        parts = ((name if part == MISSING else f"{name}.{part}", PARTS[part].levels) for name, part in self.parts)
        return [f"{name}={level}" for name, levels in (*self.categories.items(), *parts) for level in (*levels, "")]

    @lazy
    def term_starts(self) -> Ints:
        """Each text column's first term, and then the first sparse column's."""
        return np.cumsum([0, *map(len, self.texts.values())])

    @property
    def terms(self) -> int:
        return int(self.term_starts[-1]) + len(self.sparse)

    @lazy
    def sparse_places(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self.sparse)}

    def columns_of_terms(self, terms: Ints) -> Ints:
        """As places in `names`."""
        texts = np.searchsorted(self.term_starts, terms, side="right") - 1
        return len(self.plain) + texts + np.maximum(terms - self.term_starts[-1], 0)

    def term_names(self) -> list[str]:
        return [*(f"{name}:{gram}" for name, grams in self.texts.items() for gram in grams), *self.sparse]

    def with_only(self, terms: Ints) -> tuple["Layout", Ints]:
        """Without the n-grams that are not among these terms, and which of its terms are left."""
        kept = np.arange(self.terms) >= self.term_starts[-1]
        kept[terms] = True
        texts = {
            name: [grams[at] for at in np.flatnonzero(kept[start : start + len(grams)])]
            for (name, grams), start in zip(self.texts.items(), self.term_starts, strict=False)
        }
        return replace(self, texts=texts), np.flatnonzero(kept)
