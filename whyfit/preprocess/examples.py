"""Inputs with their targets and weights, and the sums over each cell that all folds share."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from whyfit.arrays import Floats, Ints
from whyfit.preprocess.features import Features, one_hot
from whyfit.preprocess.inputs import CHUNK_CELLS, Inputs, chunks
from whyfit.preprocess.means import crowded
from whyfit.preprocess.moments import Moments, Spread
from whyfit.preprocess.options import Preprocess
from whyfit.preprocess.rows import Cell, Rows
from whyfit.preprocess.scaling import Affine, scaler_type
from whyfit.threads import side_by_side

Sum = TypeVar("Sum", Spread, Moments)

MOST_SHARED_CELLS = 32_000_000
"""In all the Gram matrices that are kept at once."""


@dataclass(frozen=True)
class Examples:
    inputs: Inputs
    target: Floats
    """What is learned: the transformed number, or the class's place among the classes."""
    weights: Floats | None
    classes: int
    units: Ints | None
    """Each row's group or rank in time, where validation splits by one."""
    in_time: bool
    copies: int = 0
    """So many rows at the end are not the table's own."""
    _spreads: dict[Cell, Spread] = field(default_factory=dict, init=False)
    _moments: dict[Cell, Moments] = field(default_factory=dict, init=False)

    def weights_of(self, rows: Ints) -> Floats | None:
        return None if self.weights is None else self.weights[rows]

    def can_share_gram(self, options: Preprocess, cells: int, training_rows: int) -> bool:
        """Whether each fold's features are just the table's columns, shifted and scaled, and few enough."""
        width = self._width
        plain = self.inputs.complete and options.polynomial == 1 and scaler_type(options.scale) is Affine
        plain &= not (options.select or options.reduce or options.changes_rows)
        plain &= self.inputs.terms is None and not len(crowded(self.inputs.layout))
        return plain and width <= training_rows and cells * width**2 <= MOST_SHARED_CELLS

    def prepare(self, cells: Sequence[Cell], gram: bool) -> None:
        """Reads each cell once, ahead of the folds that run side by side."""
        if gram:
            self._sum(cells, self._moments, self._moments_of, Moments, at_least=8 * self._width)
        else:
            self._sum(cells, self._spreads, self._spread_of, Spread, at_least=64)

    def spread(self, rows: Rows) -> Spread:
        return Spread.pooled([self._spreads[cell] for cell in rows.cells])

    def moments(self, rows: Rows) -> Moments:
        """Of the numeric columns, every slot, and the target."""
        return Moments.pooled([self._moments[cell] for cell in rows.cells])

    def counts(self, rows: Ints) -> Floats:
        """The rows' weight in each slot."""
        slots, weights = self.inputs.slots.take(rows, axis=0), self.weights_of(rows)
        each = None if weights is None else np.repeat(weights, slots.shape[1])
        return np.bincount(slots.ravel(), each, self.inputs.layout.slots)

    @property
    def _width(self) -> int:
        return len(self.inputs.positions) + self.inputs.layout.slots

    def _spread_of(self, rows: Ints) -> Spread:
        return Spread.of(self.inputs.gather(rows), self.weights_of(rows), self.inputs.complete)

    def _moments_of(self, rows: Ints) -> Moments:
        hot = one_hot(self.inputs.slots.take(rows, axis=0), self.inputs.layout.slots)
        return Moments.of(Features(self.inputs.gather(rows), hot), self.weights_of(rows), self.target[rows])

    def _sum(
        self, cells: Sequence[Cell], known: dict[Cell, Sum], of: Callable[[Ints], Sum], kind: type[Sum], at_least: int
    ) -> None:
        width = self.inputs.values_per_row
        jobs = [
            (cell, cell.index[chunk])
            for cell in cells
            if cell not in known
            for chunk in chunks(len(cell.index), width, at_least)
        ]
        parts: dict[Cell, list[Sum]] = defaultdict(list)
        each = side_by_side if len(self.inputs) * width > CHUNK_CELLS / 4 else map  # or threads cost more than sums
        for part, (cell, _) in zip(each(lambda job: of(job[1]), jobs), jobs, strict=True):
            parts[cell].append(part)
            if len(parts[cell]) > 16:
                parts[cell] = [kind.pooled(parts[cell])]
        known.update({cell: kind.pooled(pieces) for cell, pieces in parts.items()})
