"""An epoch of steps against the gradient."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from whyfit.arrays import Floats
from whyfit.budget import Budget
from whyfit.families.mlp import start
from whyfit.families.mlp.engine.optimizers import rule
from whyfit.families.mlp.engine.passes import Summing, run_block
from whyfit.families.mlp.engine.stack import Stack
from whyfit.families.mlp.engine.timetable import Timetable

AVERAGING = 8
"""The running average looks back over about this fraction of the steps so far (Shamir and Zhang, 2013)."""


@dataclass(frozen=True)
class Trained:
    """What an epoch's steps leave, for each network."""

    losses: Tensor
    """Laid out as the timetable is."""
    gradient: Tensor
    """Of the first step."""
    rates: list[float]
    converged: list[bool]
    steps: int
    """Fewer than the timetable's if the time ran out."""


class Descent:
    """The networks come in order of their steps, the most first. The last steps of an epoch leave the others out."""

    def __init__(self, stack: Stack) -> None:
        self.stack, self.rule = stack, rule(stack.params, stack.device.name)
        self.state = [stack.carry(name, first) for name, first in self.rule.state.items()]
        self.multipliers = None
        if any(each.params.layer_rates != "equal" for each in stack.members):
            rows = [start.rate_multipliers(stack.shape, each.params) for each in stack.members]
            self.multipliers = stack.device.tensor(np.stack(rows))
        self._block, self._summing = stack.device.prepared(self._steps), Summing(stack)

    def epoch(self, table: Timetable, budget: Budget) -> Trained:
        stack, planned = self.stack, [each.rates() for each in self.stack.members]
        paces, losses, first, done = self._paces(planned), torch.zeros_like(table.shares), None, 0
        stack.draw_masks()
        for span, networks in self._spans(table, [len(each) for each in planned]):
            if done and budget.spent:
                break
            if table.pieces == 1:
                rows, shares = table.rows[span, :networks], table.shares[span, :networks]
                losses[span, :networks], gradient = self._block(
                    rows, shares, table.positions[span], paces[span, :, :networks]
                )
            else:
                if not self._summing(table, span.start, losses, networks, budget):
                    break
                gradient = stack.gradient.clone()
                self._mover(networks)(*paces[span.start, :, :networks])
            first, done = gradient if first is None else first, span.stop
        rates = [float(each[0]) for each in planned]
        return Trained(losses, stack.gradient if first is None else first, rates, [False] * len(rates), done)

    def _spans(self, table: Timetable, steps: list[int]) -> Iterator[tuple[slice, int]]:
        size, begin = self.stack.batches_per_block(table.rows.shape[2]) if table.pieces == 1 else 1, 0
        for end in sorted(set(steps)):
            networks = sum(each >= end for each in steps)
            yield from ((slice(at, min(at + size, end)), networks) for at in range(begin, end, size))
            begin = end

    def _paces(self, planned: list[Floats]) -> Tensor:
        """For each step: what each network's direction is multiplied by, and the step's part in its average."""
        paces = np.zeros((len(planned[0]), 2, len(planned), 1), np.float32)
        for at, (member, rates) in enumerate(zip(self.stack.members, planned, strict=True)):
            counts = member.progress.steps + np.arange(1.0, len(rates) + 1)
            paces[: len(rates), 0, at, 0] = -rates * self.rule.correction(counts)
            paces[: len(rates), 1, at, 0] = (AVERAGING + 1) / (AVERAGING + counts)
        return self.stack.device.tensor(paces)

    def _steps(self, rows: Tensor, shares: Tensor, positions: Tensor, paces: Tensor) -> tuple[Tensor, Tensor]:
        gradient, move = self.stack.gradient[: rows.shape[1]], self._mover(rows.shape[1])
        views, (rates, parts), first = self.stack.shape.views(gradient), (each.unbind() for each in paces.unbind(1)), []

        def step(at: int, blocks: list[Tensor]) -> None:
            torch._foreach_copy_(views, blocks)
            if not at:
                first.append(gradient.clone())
            move(rates[at], parts[at])

        return run_block(self.stack, rows, shares, positions, step), first[0]

    def _mover(self, networks: int) -> Callable[[Tensor, Tensor], None]:
        stack, direct = self.stack, self.rule.direction
        weights, gradient, average, *state = (
            each[:networks] for each in (stack.weights, stack.gradient, stack.average, *self.state)
        )
        multipliers = None if self.multipliers is None else self.multipliers[:networks]

        def move(rate: Tensor, part: Tensor) -> None:
            stack.penalise(weights, gradient)
            direction = direct(gradient, *state)
            weights.addcmul_(direction if multipliers is None else direction * multipliers, rate)
            if stack.params.averaging:
                average.lerp_(weights, part)

        return move
