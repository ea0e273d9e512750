"""What is measured after each epoch."""

import numpy as np
import torch
from torch import Tensor

from whyfit.arrays import Floats
from whyfit.families.mlp.engine.descent import Trained
from whyfit.families.mlp.engine.device import array
from whyfit.families.mlp.engine.stack import Stack
from whyfit.families.mlp.engine.timetable import Timetable
from whyfit.families.mlp.member import SAMPLE_ROWS, Reading
from whyfit.families.mlp.shape import padded

FLAT = 0.05
"""A unit is flat on a row where its slope is under this share of its steepest."""


class Gauges:
    def __init__(self, stack: Stack) -> None:
        self.stack, members = stack, stack.members
        self.before, self.last_move = stack.weights.clone(), stack.carry("last_move")
        own = [np.concatenate([each.sample, each.watched, each.held_out]) for each in members]
        self.weights = [each.material.weights[rows] for each, rows in zip(members, own, strict=True)]
        length = padded(max(map(len, own)), SAMPLE_ROWS)
        table = [
            np.resize(rows, length) + stack.feed.starts[each.material] for each, rows in zip(members, own, strict=True)
        ]
        self.rows = stack.device.tensor(np.reshape(table, (len(members), -1, SAMPLE_ROWS)).swapaxes(0, 1).copy())
        self._score, self._signals = stack.device.prepared(self._losses), stack.device.prepared(self._by_layer)

    def read(self, table: Timetable, trained: Trained) -> list[Reading]:
        stack, layers = self.stack, len(self.stack.shape.hidden) + 1
        blocks = [self._score(rows) for rows in torch.split(self.rows, stack.batches_per_block(SAMPLE_ROWS))]
        scored = array(torch.cat([losses for losses, _ in blocks]).transpose(0, 1).flatten(1))
        flat, signals = array(blocks[0][1]).tolist(), array(self._signals(trained.gradient)[0]).tolist()
        readings, saturates, none = [], stack.propagation.activation.saturates, [0.0] * (layers - 1)
        for at, (member, losses) in enumerate(zip(stack.members, table.by_network(array(trained.losses)), strict=True)):
            member.note_losses(table.orders[at], losses)
            steps = min(trained.steps, member.steps)
            watched, weights = SAMPLE_ROWS + len(member.watched), self.weights[at]
            by_layer = {
                "gradient": signals[at][:layers],
                "update": signals[at][layers:-1],
                "dead": none if saturates else flat[at],
                "saturated": flat[at] if saturates else none,
            }
            readings.append(
                Reading(
                    _mean(losses, table.weights[at], slice(max(steps, 1) * table.batch)),
                    sample=_mean(scored[at], weights, slice(SAMPLE_ROWS)),
                    watched=_mean(scored[at], weights, slice(SAMPLE_ROWS, watched)),
                    held_out=_mean(scored[at], weights, slice(watched, len(weights))),
                    course=signals[at][-1],
                    rate=trained.rates[at],
                    steps=steps,
                    converged=trained.converged[at],
                    by_layer=by_layer,
                )
            )
        return readings

    def _losses(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Each row's loss, and the share of each layer that is flat on the first batch."""
        stack, propagation, batches = self.stack, self.stack.propagation, self.stack.gather(rows)
        blocks, flat = stack.cast(stack.shape.views(stack.average)), [stack.weights[:, :0]]
        outputs: list[Tensor] = []
        for inputs, vectors in batches.each():
            trace = propagation.forward(blocks, inputs, vectors)
            if not outputs:
                flat += map(self._flat, trace.left)
            outputs.append(trace.outputs)
        return propagation.losses(torch.stack(outputs).float(), batches.target), torch.cat(flat, 1)

    def _flat(self, left: Tensor) -> Tensor:
        activation = self.stack.propagation.activation
        slopes = activation.backward(torch.ones_like(left), left).abs_()
        is_flat = (slopes if activation.saturates else slopes.amax(1)) < FLAT * activation.steepest
        return is_flat.flatten(1).float().mean(1, keepdim=True)

    def _by_layer(self, gradient: Tensor) -> tuple[Tensor]:
        """The length of each layer's gradient and of its movement, and then the cosine with the last movement."""
        stack, last = self.stack, self.last_move
        move = stack.weights - self.before
        course = ((move * last).sum(1) / (move.norm(dim=1) * last.norm(dim=1))).nan_to_num(0.0, 0.0, 0.0)
        self.before.copy_(stack.weights)
        last.copy_(move)
        layers = (each[: 2 * len(stack.shape.hidden) + 2 : 2] for each in map(stack.shape.views, (gradient, move)))
        return (torch.stack([*(block.norm(dim=(1, 2)) for each in layers for block in each), course], 1),)


def _mean(losses: Floats, weights: Floats, part: slice) -> float:
    total = weights[part].sum()
    return float(weights[part] @ losses[part] / total) if total else np.nan
