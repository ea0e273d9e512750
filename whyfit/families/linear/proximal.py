"""Steps under a penalty with an L1 part: the lasso of the loss's quadratic model, on the coefficients in play."""

import numpy as np

from whyfit.arrays import Floats
from whyfit.families.linear.lasso import Descent
from whyfit.families.linear.newton import LARGEST_HESSIAN, Newton, Penalty


class ProximalNewton(Newton):
    def _step(self, penalty: Penalty, stale: bool, rows_per_place: int, tolerance: float) -> tuple[Floats, float]:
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
