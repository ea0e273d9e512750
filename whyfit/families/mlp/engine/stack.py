"""Networks of one shape, with a row each in the same tensors. No sum crosses rows, so none can affect another."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from whyfit.families.mlp import start
from whyfit.families.mlp.engine.activations import activation
from whyfit.families.mlp.engine.device import array
from whyfit.families.mlp.engine.feed import Batches, Feed
from whyfit.families.mlp.engine.propagation import Propagation
from whyfit.families.mlp.member import Member

ROWS_LIKE_A_STEP = 32
"""Moving the weights takes about as long as passing this many rows through them."""
MOST_MASKS = 1021
"""Dropout masks drawn for an epoch, which its rows take in turn. Drawing one for each row would double its time."""


class Stack:
    def __init__(self, members: Sequence[Member], feed: Feed, dtype: torch.dtype) -> None:
        self.members, self.feed, self.dtype = members, feed, dtype
        self.shape, self.device, self.params = feed.shape, feed.device, members[0].params
        self.propagation = Propagation(self.shape, activation(self.params))
        self.carried: dict[str, Tensor] = {}
        for member in members:
            member.draw_weights()
        self.weights, self.kept = self.carry("weights"), self.carry("kept")
        self.average = self.carry("average") if self.params.averaging else self.weights
        self.gradient = torch.zeros_like(self.weights)
        ramps = [each.material.ramps for each in members]
        self._ramps = self.device.tensor(np.array([[each.slopes for each in ramps], [each.offsets for each in ramps]]))
        self._decay, self._l1 = (self._penalty(name) for name in ("weight_decay", "l1"))
        drops, size = any(each.params.dropout for each in members), (len(members), MOST_MASKS, sum(self.shape.hidden))
        self._masks = self.weights.new_ones(size, dtype=dtype) if drops else None

    def carry(self, name: str, first: float = 0.0, size: tuple[int, ...] | None = None) -> Tensor:
        """A tensor of state that `hand_back` leaves with the networks, for the next stack that they are in."""
        blank = np.full((self.shape.size,) if size is None else size, first, np.float32)
        rows = [each.progress.arrays.get(name, blank) for each in self.members]
        self.carried[name] = self.device.tensor(np.stack(rows))
        return self.carried[name]

    def hand_back(self) -> None:
        """Of a network that has ended, only the weights to keep."""
        for at, member in enumerate(self.members):
            if member.progress.ending:
                member.progress.arrays.clear()
            names = self.carried if not member.progress.ending else () if member.setting is None else ("kept",)
            member.progress.arrays.update({name: np.array(array(self.carried[name][at])) for name in names})

    def gather(self, rows: Tensor) -> Batches:
        return self.feed.gather(rows, self._ramps, self.dtype)

    def batches_per_block(self, rows: int) -> int:
        by_memory = self.device.block_cells // (rows * self._row_cells)
        by_time = self.device.block_products // ((rows + ROWS_LIKE_A_STEP) * self.shape.size)
        return min(max(min(by_memory, by_time) // len(self.members), 1), 128)

    def cast(self, blocks: list[Tensor]) -> list[Tensor]:
        return blocks if self.dtype is torch.float32 else [each.to(self.dtype) for each in blocks]

    def draw_masks(self) -> None:
        if self._masks is None:
            return
        for masks, member in zip(self._masks, self.members, strict=True):
            if share := member.params.dropout:
                size = min(len(member.rows), MOST_MASKS), masks.shape[1]
                stays = member.random(10).integers(2**16, size=size, dtype=np.uint16) >= int(share * 2**16)
                masks[: len(stays)].copy_(self.device.tensor(stays)).div_(1 - share)

    def masks(self, networks: int, positions: Tensor) -> Sequence[Tensor]:
        """For each hidden layer, for the rows at these positions in the epoch."""
        if self._masks is None:
            return ()
        return self._masks[:networks].index_select(1, positions % MOST_MASKS).split_with_sizes(self.shape.hidden, 2)

    def penalise(self, weights: Tensor, gradient: Tensor) -> None:
        """Of the first so many networks."""
        if self._decay is not None:
            gradient.addcmul_(weights, self._decay[: len(weights)])
        if self._l1 is not None:
            gradient.addcmul_(weights.sign(), self._l1[: len(weights)])

    def penalty(self) -> Tensor:
        total = self.weights.new_zeros(len(self.members))
        if self._decay is not None:
            total += (self.weights.square() * self._decay).sum(1) / 2
        if self._l1 is not None:
            total += (self.weights.abs() * self._l1).sum(1)
        return total

    @property
    def _row_cells(self) -> int:
        return self.shape.fixed_inputs + 3 * self.shape.outputs + 4

    def _penalty(self, name: str) -> Tensor | None:
        strengths = np.array([getattr(each.params, name) for each in self.members], np.float32)
        return self.device.tensor(np.outer(strengths, start.penalised(self.shape))) if strengths.any() else None
