"""Newton's method for penalised logistic regression, warm-started from one penalty to the next.

A Hessian costs as much as many passes over the rows, so one is kept for as long as it serves.
"""

from abc import ABC, abstractmethod
from collections import deque
from dataclasses import dataclass

import numpy as np

from whyfit.arrays import Floats, Ints
from whyfit.budget import Budget
from whyfit.families.linear.likelihood import Likelihood
from whyfit.families.protocol import OUT_OF_TIME, out_of_steps

LARGEST_HESSIAN = 3000
HESSIAN_ROWS_PER_PLACE = 40
SLOW = 0.03
"""A step that leaves more than this share of the gain still to be had is a sign that the Hessian is stale."""


@dataclass(frozen=True)
class Penalty:
    l1: float
    l2: float

    def on(self, point: Floats) -> float:
        coefficients = point[:, :-1]
        return self.l2 / 2 * float(np.vdot(coefficients, coefficients)) + self.l1 * float(np.abs(coefficients).sum())


class Newton(ABC):
    def __init__(self, likelihood: Likelihood, max_iter: int, budget: Budget) -> None:
        self.likelihood, self.max_iter, self.budget = likelihood, max_iter, budget
        self.state = likelihood.at(likelihood.start())
        self.penalised = np.ones(likelihood.shape, bool)
        self.penalised[:, -1] = False
        self.noise = float(np.finfo(likelihood.features.dense.dtype).eps)
        self.history: deque[tuple[Floats, Floats]] = deque(maxlen=10)
        self.hessian: Floats | None = None
        self.active = np.empty(0, int)
        self.passes = 10
        """Since the last Hessian. The first may cost as much as this many."""

    def solve(self, penalty: Penalty, tolerance: float) -> str | None:
        """Moves the state to the optimum, to within a share of the objective. Says why, if it stops short."""
        promised, stale, rows_per_place = np.inf, self.hessian is None, HESSIAN_ROWS_PER_PLACE
        for _ in range(self.max_iter):
            step, gain = self._step(penalty, stale, rows_per_place, tolerance)
            if gain <= tolerance * (self.state.loss + penalty.on(self.state.point)):
                return None
            stale, promised = gain > SLOW * promised, gain
            if stale and not self.passes:
                rows_per_place *= 2
            if not self._advance(step, gain, penalty):
                return None  # no step lowers the objective at this precision
            if self.budget.spent:
                return OUT_OF_TIME
        return out_of_steps(self.max_iter)

    @abstractmethod
    def _step(self, penalty: Penalty, stale: bool, rows_per_place: int, tolerance: float) -> tuple[Floats, float]:
        """A step, and how far the objective would fall along it if it kept its slope."""

    def _advance(self, step: Floats, gain: float, penalty: Penalty) -> bool:
        before, size = self.state, 1.0
        objective = before.loss + penalty.on(before.point)
        for _ in range(40):
            after = self.likelihood.at(before.point + size * step)
            self.passes += 1
            rise = after.loss + penalty.on(after.point) - objective
            if rise <= self.noise * objective - 1e-4 * size * gain:
                self.history.append((size * step, after.gradient - before.gradient))
                self.state = after
                return size * gain > 1e-3 * self.noise**2 * objective
            # The lowest point of the parabola through what is known, within bounds.
            size *= min(max(gain * size / (2 * (rise + gain * size)), 0.1), 0.5) if np.isfinite(rise) else 0.1
        return False

    def _refresh(self, active: Ints, rows_per_place: int) -> None:
        hessian = self.likelihood.hessian(self.state, active, self._hessian_rows(len(active), rows_per_place))
        # Collinear features, and the sum of many classes' intercepts, have no curvature but what is added here.
        diagonal = np.abs(hessian.diagonal())
        hessian.flat[:: len(hessian) + 1] = diagonal * (1 + 100 * self.noise + 1e-10) + 1e-14 * self._sizes(active)
        self.hessian, self.active, self.passes = hessian, active, 0
        self.history.clear()

    def _sizes(self, active: Ints) -> Floats:
        return np.append(self.likelihood.spread[1] + 1e-30, 1)[active % self.penalised.shape[1]]

    def _hessian_rows(self, places: int, rows_per_place: int) -> int:
        return min(max(places, 100) * rows_per_place, len(self.likelihood.target))
