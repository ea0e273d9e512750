"""Where each of a network's weights lies in one flat vector."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeVar

from whyfit.lazy import lazy

T = TypeVar("T", bound=Any)

ALIGNMENT = 16


def padded(count: int, to: int = ALIGNMENT) -> int:
    return -(-count // to) * to


@dataclass(frozen=True)
class Shape:
    """Counts of levels are padded, so that folds that saw slightly different ones still have one shape. The padding
    depends on the fold alone, so a network does the same sums whatever it is stacked with."""

    numeric: int
    bins: int
    one_hot: int
    """Columns of small categories."""
    levels: int
    """Their inputs. The last is spare: it takes unknown levels, and stays at zero."""
    embedded: int
    """Columns of large categories."""
    vectors: int
    embedding: int
    hidden: tuple[int, ...]
    outputs: int
    classifies: bool

    @property
    def fixed_inputs(self) -> int:
        """Those that do not change with the weights: all but the embeddings."""
        return self.numeric * (1 + self.bins) + self.levels

    @lazy
    def widths(self) -> tuple[int, ...]:
        return self.fixed_inputs + self.embedded * self.embedding, *self.hidden, self.outputs

    @lazy
    def blocks(self) -> list[tuple[int, int]]:
        """Each layer's weights and then its biases. Last, any embeddings."""
        layers = [block for inputs, units in pairwise(self.widths) for block in ((inputs, units), (1, units))]
        return [*layers, (self.vectors, self.embedding)] if self.embedded else layers

    @lazy
    def size(self) -> int:
        return sum(padded(math.prod(block)) for block in self.blocks)

    def views(self, flat: T) -> list[T]:
        """The blocks of an array or a tensor whose last axis is a flat vector."""
        views, start = [], 0
        for block in self.blocks:
            views.append(flat[..., start : start + math.prod(block)].reshape(*flat.shape[:-1], *block))
            start += padded(math.prod(block))
        return views
