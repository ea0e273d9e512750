"""Gradients over blocks of batches: the innermost loop."""

from collections.abc import Callable

import torch
from torch import Tensor

from whyfit.budget import Budget
from whyfit.families.mlp.engine.stack import Stack
from whyfit.families.mlp.engine.timetable import Timetable


def run_block(
    stack: Stack, rows: Tensor, shares: Tensor, positions: Tensor, use: Callable[[int, list[Tensor]], None]
) -> Tensor:
    """Hands each batch's gradient to `use`, which may move the weights. Gives each row's loss."""
    networks, propagation, batches = rows.shape[1], stack.propagation, stack.gather(rows)
    blocks, shares, outputs = stack.shape.views(stack.weights[:networks]), shares[..., None], []
    aims, narrow = (batches.target * -shares).unbind(), stack.dtype is not torch.float32
    for at, ((inputs, vectors), share, aim, position) in enumerate(
        zip(batches.each(), shares.unbind(), aims, positions.unbind(), strict=True)
    ):
        trace = propagation.forward(stack.cast(blocks), inputs, vectors, stack.masks(networks, position))
        outputs.append(trace.outputs.float() if narrow else trace.outputs)
        error = torch.addcmul(aim, propagation.answers(outputs[-1]), share)
        use(at, propagation.backward(trace, error.to(stack.dtype) if narrow else error))
    return propagation.losses(torch.stack(outputs), batches.target)


class Summing:
    """The gradient of a batch that is cut into pieces."""

    def __init__(self, stack: Stack) -> None:
        self.stack = stack
        self._block = stack.device.prepared(self._add)

    def __call__(self, table: Timetable, step: int, losses: Tensor, networks: int, budget: Budget) -> bool:
        """Leaves it in the stack, and each row's loss in `losses`. False if the time ran out first."""
        self.stack.gradient.zero_()
        first, end = step * table.pieces, (step + 1) * table.pieces
        size = self.stack.batches_per_block(table.rows.shape[2])
        for at in range(first, end, size):
            if at > first and budget.spent:
                return False
            span = slice(at, min(at + size, end))
            (losses[span, :networks],) = self._block(
                table.rows[span, :networks], table.shares[span, :networks], table.positions[span]
            )
        return True

    def _add(self, rows: Tensor, shares: Tensor, positions: Tensor) -> tuple[Tensor]:
        totals = self.stack.shape.views(self.stack.gradient[: rows.shape[1]])
        return (run_block(self.stack, rows, shares, positions, lambda _, parts: torch._foreach_add_(totals, parts)),)
