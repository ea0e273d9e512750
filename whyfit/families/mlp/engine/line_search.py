"""L-BFGS and conjugate gradient: an epoch is one direction, and a search along it on the full batch."""

import numpy as np
import torch
from torch import Tensor

from whyfit.arrays import Floats
from whyfit.budget import Budget
from whyfit.families.mlp.engine.descent import Trained
from whyfit.families.mlp.engine.device import array
from whyfit.families.mlp.engine.passes import Summing
from whyfit.families.mlp.engine.stack import Stack
from whyfit.families.mlp.engine.timetable import Timetable

MEMORY = 10
MOST_TRIES = 20
ENOUGH_FALL = 1e-4
FLAT_ENOUGH = {"lbfgs": 0.9, "cg": 0.1}
"""Wolfe's conditions, with Nocedal and Wright's constants."""


def dot(left: Tensor, right: Tensor) -> Tensor:
    return (left * right).sum(1, keepdim=True)


class LineSearch:
    def __init__(self, stack: Stack) -> None:
        self.stack, self._summing = stack, Summing(stack)
        size = (MEMORY if stack.params.optimizer == "lbfgs" else 1, stack.shape.size)
        self.moves, self.changes = stack.carry("moves", size=size), stack.carry("changes", size=size)
        """The last steps and what they did to the gradient, the latest first. Zero where there is none."""
        self.direction = stack.carry("direction")
        self.known: tuple[Floats, Tensor, Tensor] | None = None

    def epoch(self, table: Timetable, budget: Budget) -> Trained:
        stack = self.stack
        loss, gradient, _ = self.known or self._evaluate(table)
        direction = self._lbfgs(gradient) if stack.params.optimizer == "lbfgs" else self._conjugate(gradient)
        afresh = ~(dot(direction, gradient) < 0) | (dot(self.moves[:, 0], self.moves[:, 0]) == 0)
        direction = torch.where(afresh, -gradient, direction)
        slope, origin = dot(direction, gradient), stack.weights.clone()
        guess = 1.0 if stack.params.optimizer == "lbfgs" else self._like_the_last(gradient, slope)
        guess = torch.where(afresh, (-slope).rsqrt().clamp(max=1), guess).nan_to_num(1.0, 1.0, 1.0)
        rates = np.array([each.progress.rate for each in stack.members])
        steps = self._search(table, origin, direction, loss, _figures(slope), _figures(guess) * rates, budget)

        assert self.known
        move, change = stack.weights - origin, self.known[1] - gradient
        curved = (dot(move, change) > 0)[..., None]  # if not, what is remembered no longer describes the surface
        for memory, latest in ((self.moves, move), (self.changes, change)):
            memory.copy_(torch.where(curved, torch.cat([latest[:, None], memory[:, :-1]], 1), 0.0))
        self.direction.copy_(direction)
        stuck = (steps == 0) & (_figures(afresh) > 0)
        return Trained(self.known[2], gradient, steps.tolist(), stuck.tolist(), 1)

    def _evaluate(self, table: Timetable) -> tuple[Floats, Tensor, Tensor]:
        """The penalised loss, its gradient, and each row's loss."""
        stack, losses = self.stack, torch.zeros_like(table.shares)
        self._summing(table, 0, losses, len(stack.members), Budget())
        stack.penalise(stack.weights, stack.gradient)
        loss = np.array(
            [w @ own / len(w) for w, own in zip(table.weights, table.by_network(array(losses)), strict=True)]
        )
        self.known = (
            loss / (1 if stack.shape.classifies else 2) + array(stack.penalty()),
            stack.gradient.clone(),
            losses,
        )
        return self.known

    def _lbfgs(self, gradient: Tensor) -> Tensor:
        pairs = [
            (move, change, dot(move, change).reciprocal().nan_to_num(0.0, 0.0))
            for move, change in zip(self.moves.unbind(1), self.changes.unbind(1), strict=True)
        ]
        direction, parts = -gradient, []
        for move, change, inverse in pairs:
            parts.append(dot(move, direction) * inverse)
            direction -= parts[-1] * change
        direction /= pairs[0][2] * dot(pairs[0][1], pairs[0][1])
        for (move, change, inverse), part in zip(pairs[::-1], parts[::-1], strict=True):
            direction += (part - dot(change, direction) * inverse) * move
        return direction

    def _conjugate(self, gradient: Tensor) -> Tensor:
        """Polak and Ribière's rule, which starts afresh where it would turn back."""
        change = self.changes[:, 0]
        before = gradient - change
        return (dot(gradient, change) / dot(before, before)).clamp(min=0) * self.direction - gradient

    def _like_the_last(self, gradient: Tensor, slope: Tensor) -> Tensor:
        """The step whose first-order gain is the last one's."""
        return dot(self.moves[:, 0], gradient - self.changes[:, 0]) / slope

    def _search(
        self,
        table: Timetable,
        origin: Tensor,
        direction: Tensor,
        loss: Floats,
        slope: Floats,
        steps: Floats,
        budget: Budget,
    ) -> Floats:
        """Brackets a step for each network. One that is settled stays where it is while the others go on."""
        stack, settled = self.stack, ~(slope < 0)
        steps = np.where(settled, 0, steps)
        low, high = np.zeros_like(loss), np.full_like(loss, np.inf)
        low_loss, low_slope, high_slope = loss, slope, np.full_like(loss, np.nan)
        for tries in range(MOST_TRIES + 1):
            sizes = stack.device.tensor(steps.astype(np.float32))[:, None]
            stack.weights.copy_(torch.where(sizes > 0, torch.addcmul(origin, direction, sizes), origin))
            new_loss, gradient, _ = self._evaluate(table)
            new_slope = _figures(dot(direction, gradient))
            falls = (new_loss <= loss + ENOUGH_FALL * steps * slope) & (new_loss < low_loss)
            settled |= falls & (np.abs(new_slope) <= -FLAT_ENOUGH[stack.params.optimizer] * slope)
            if settled.all():
                break
            short = falls & (new_slope < 0)
            low, low_loss, low_slope = np.where(short, [steps, new_loss, new_slope], [low, low_loss, low_slope])
            high, high_slope = np.where(short, [high, high_slope], [steps, new_slope])
            between = np.clip(
                np.nan_to_num(np.where(high_slope > 0, low_slope / (low_slope - high_slope), 0.3)), 0.1, 0.9
            )
            following = np.where(np.isinf(high), 3 * steps, low + between * (high - low))
            gives_up = tries == MOST_TRIES - 1 or budget.spent
            steps = np.where(settled, steps, np.where(falls, steps, low) if gives_up else following)
            settled |= gives_up
        return steps


def _figures(column: Tensor) -> Floats:
    return array(column)[:, 0].astype(float)
