"""Newton's method for penalised logistic regression, warm-started from one penalty to the next.

A Hessian costs as much as many passes over the rows, so one is kept for as long as it serves. Between Hessians,
L-BFGS updates correct it; before the first, they correct a diagonal.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from whyfit.arrays import Floats, Ints
from whyfit.budget import Budget
from whyfit.families.linear.lasso import Descent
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


class Newton:
    def __init__(self, likelihood: Likelihood, max_iter: int, budget: Budget) -> None:
        self.likelihood, self.max_iter, self.budget = likelihood, max_iter, budget
        self.state = likelihood.at(likelihood.start())
        self.penalised = np.ones(likelihood.shape, bool)
        self.penalised[:, -1] = False
        self.noise = float(np.finfo(likelihood.features.dense.dtype).eps)
        self.history: deque[tuple[Floats, Floats]] = deque(maxlen=10)
        self.hessian: Floats | None = None
        self.active = np.empty(0, int)
        self.factored: tuple[float, Callable[[Floats], Floats]] | None = None
        self.passes = 10
        """Since the last Hessian. The first may cost as much as this many."""

    def solve(self, penalty: Penalty, tolerance: float) -> str | None:
        """Moves the state to the optimum, to within a share of the objective. Says why, if it stops short."""
        promised, stale, rows_per_place = np.inf, self.hessian is None, HESSIAN_ROWS_PER_PLACE
        for _ in range(self.max_iter):
            if penalty.l1:
                step, gain = self._sparse_step(penalty, stale, rows_per_place, tolerance)
            else:
                if stale and self._hessian_is_worth_it(rows_per_place):
                    self._refresh(np.arange(self.penalised.size), rows_per_place)
                step, gain = self._smooth_step(penalty)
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

    def _smooth_step(self, penalty: Penalty) -> tuple[Floats, float]:
        ridge = penalty.l2 * self.penalised
        gradient = self.state.gradient + ridge * self.state.point
        pairs = [(moved, turned + ridge * moved) for moved, turned in self.history]
        usable = [(moved, turned, bend) for moved, turned in pairs if (bend := np.vdot(moved, turned)) > 0]
        step, amounts = gradient, []
        for moved, turned, bend in reversed(usable):
            amounts.append(np.vdot(moved, step) / bend)
            step = step - amounts[-1] * turned
        precondition = self._preconditioner(penalty.l2)
        step = precondition(step)
        if self.hessian is None and usable:
            _, turned, bend = usable[-1]
            step *= bend / np.vdot(turned, precondition(turned))
        for moved, turned, bend in usable:
            step += (amounts.pop() - np.vdot(turned, step) / bend) * moved
        return -step, float(np.vdot(gradient, step))

    def _preconditioner(self, l2: float) -> Callable[[Floats], Floats]:
        from scipy.linalg import cho_solve

        if self.factored is not None and self.factored[0] == l2:
            return self.factored[1]
        if self.hessian is None:
            mean, variance = self.likelihood.spread
            fitted = self.state.probabilities
            doubt = (fitted * (1 - fitted)) @ self.likelihood.shares + 1e-12
            diagonal = np.outer(doubt, variance) + l2

            def inverse(vector: Floats) -> Floats:
                slopes = (vector[:, :-1] - np.outer(vector[:, -1], mean)) / diagonal
                return np.column_stack([slopes, vector[:, -1] / doubt - slopes @ mean])
        else:
            hessian = self.hessian.copy()
            hessian.flat[:: len(hessian) + 1] += l2 * self.penalised.ravel()
            upper = np.linalg.cholesky(hessian).T

            def inverse(vector: Floats) -> Floats:
                return cho_solve((upper, False), vector.ravel(), check_finite=False).reshape(vector.shape)

        self.factored = l2, inverse
        return inverse

    def _sparse_step(
        self, penalty: Penalty, stale: bool, rows_per_place: int, tolerance: float
    ) -> tuple[Floats, float]:
        """A proximal step: the lasso of the loss's quadratic model, among the coefficients that are or may be set."""
        point, gradient = self.state.point.ravel(), self.state.gradient.ravel()
        penalised = self.penalised.ravel()
        pull = np.abs(gradient + penalty.l2 * point + penalty.l1 * np.sign(point)) - penalty.l1 * (point == 0)
        pull[~penalised] = np.inf
        needed = (point != 0) | (pull > 0)
        if stale or np.delete(needed, self.active).any():
            ranked = np.argsort(-(pull + np.where(point != 0, penalty.l1, 0)), kind="stable")
            most = min(2 * int(np.count_nonzero(point)) + 100 + len(self.penalised), LARGEST_HESSIAN)
            newcomers = ranked[(point[ranked] == 0) & (pull[ranked] > -penalty.l1 / 2)]
            chosen = np.concatenate([np.flatnonzero((point != 0) | ~penalised), newcomers[penalised[newcomers]]])[:most]
            if np.count_nonzero(point) >= most - 100:  # too many to take at once: those furthest from their optimum
                chosen = np.argsort(-pull, kind="stable")[:most]
            self._refresh(np.sort(chosen), rows_per_place)
        assert self.hessian is not None

        # The intercepts have no penalty, so they are solved for and eliminated.
        slopes, free = np.flatnonzero(penalised[self.active]), np.flatnonzero(~penalised[self.active])
        start, slope = point[self.active[slopes]], gradient[self.active]
        across = self.hessian[free][:, slopes]
        follow = np.linalg.solve(self.hessian[free][:, free], np.column_stack([across, slope[free]]))
        step = np.zeros(point.size)
        if len(slopes):
            gram = np.ascontiguousarray(self.hessian[slopes][:, slopes] - across.T @ follow[:, :-1])
            bent = gram @ start
            products = bent - slope[slopes] + across.T @ follow[:, -1]
            strength = penalty.l1 + penalty.l2
            descent = Descent(penalty.l1 / strength, max(tolerance**0.75, 1e-10), max_iter=200)
            squares = float(start @ bent) + 2 * self.state.loss
            step[self.active[slopes]] = (
                descent.solve(gram, products, squares, np.array([strength]), start)[0][0] - start
            )
        step[self.active[free]] = -follow[:, -1] - follow[:, :-1] @ step[self.active[slopes]]
        step = step.reshape(self.penalised.shape)
        change = penalty.on(self.state.point + step) - penalty.on(self.state.point)
        return step, -float(np.vdot(self.state.gradient, step)) - change

    def _refresh(self, active: Ints, rows_per_place: int) -> None:
        hessian = self.likelihood.hessian(self.state, active, self._hessian_rows(len(active), rows_per_place))
        # Collinear features, and the sum of many classes' intercepts, have no curvature but what is added here.
        diagonal = np.abs(hessian.diagonal())
        hessian.flat[:: len(hessian) + 1] = diagonal * (1 + 100 * self.noise + 1e-10) + 1e-14 * self._sizes(active)
        self.hessian, self.active, self.factored, self.passes = hessian, active, None, 0
        self.history.clear()

    def _sizes(self, active: Ints) -> Floats:
        return np.append(self.likelihood.spread[1] + 1e-30, 1)[active % self.penalised.shape[1]]

    def _hessian_rows(self, places: int, rows_per_place: int) -> int:
        return min(max(places, 100) * rows_per_place, len(self.likelihood.target))

    def _hessian_is_worth_it(self, rows_per_place: int) -> bool:
        """Once the passes since the last one have cost as much as a new one would. Costs are rough nanoseconds.

        The cubic term is for factoring it, which is done again for each penalty that it serves."""
        features, (outputs, _), places = self.likelihood.features, self.penalised.shape, self.penalised.size
        if places > LARGEST_HESSIAN:
            return False
        dense, hot = features.dense.shape[1], 0 if features.sparse is None else features.sparse.nnz / len(features)
        a_pass = 100_000 + len(features) * (0.3 * dense + 2 * hot + outputs * (8 + 0.05 * dense + hot))
        a_row = (
            0.025 * places**2 + 3 * places
            if outputs > 1
            else 0.025 * dense**2 + 3 * dense + 4 * hot * (hot + dense / 4)
        )
        return self.passes * a_pass >= self._hessian_rows(places, rows_per_place) * a_row + 0.2 * places**3
