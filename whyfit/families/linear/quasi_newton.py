"""Steps under an L2 penalty. L-BFGS updates correct the last Hessian or, before the first, a diagonal."""

from collections.abc import Callable

import numpy as np

from whyfit.arrays import Floats
from whyfit.families.linear.newton import LARGEST_HESSIAN, Newton, Penalty


class QuasiNewton(Newton):
    factored: tuple[float, Callable[[Floats], Floats]] | None = None

    def _step(self, penalty: Penalty, stale: bool, rows_per_place: int, tolerance: float) -> tuple[Floats, float]:
        if stale and self._hessian_is_worth_it(rows_per_place):
            self._refresh(np.arange(self.penalised.size), rows_per_place)
            self.factored = None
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
