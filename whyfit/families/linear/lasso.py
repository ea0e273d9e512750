"""Lasso and elastic-net paths, by coordinate descent on a Gram matrix."""

from dataclasses import dataclass

import numpy as np

from whyfit.arrays import Floats
from whyfit.families.linear.centred import Centred


@dataclass(frozen=True)
class Descent:
    l1_ratio: float
    tolerance: float
    max_iter: int

    def solve(
        self, gram: Floats, products: Floats, squares: float, alphas: Floats, start: Floats
    ) -> tuple[Floats, Floats]:
        """Minimises `w·gram·w / 2 - products·w + alpha * penalty(w)` for each of the falling alphas.

        Gives a row of coefficients for each, and whether it converged. `squares` is the target's, to scale the gap."""
        from sklearn import config_context
        from sklearn.linear_model import enet_path

        # Given a Gram matrix, the solver reads only the shape of X and the length of y.
        with config_context(skip_parameter_validation=True):
            _, path, _, sweeps = enet_path(
                np.empty((1, len(gram)), order="F"),
                np.sqrt([squares]),
                l1_ratio=self.l1_ratio,
                alphas=alphas,
                precompute=gram,
                Xy=products,
                coef_init=start.copy(),
                tol=self.tolerance,
                max_iter=self.max_iter,
                check_input=False,
                do_screening=False,
                return_n_iter=True,
            )
        return path.T, np.array(sweeps) < self.max_iter


def lasso_path(problem: Centred, alphas: Floats, descent: Descent, start: Floats) -> tuple[Floats, Floats]:
    """For falling alphas on scikit-learn's scale, which is that of the mean squared error."""
    alphas = alphas * problem.weight
    if problem.rows is None:
        return descent.solve(problem.gram, problem.products, problem.squares[-1], alphas, start)
    working = _WorkingSet(problem, descent, start)
    path, converged = zip(*map(working.solve, alphas), strict=True)
    return np.array(path), np.array(converged)


class _WorkingSet:
    """A wide problem has few features in play. Descend on those, then let in any that should be, and repeat."""

    def __init__(self, problem: Centred, descent: Descent, start: Floats) -> None:
        assert problem.rows is not None
        self.problem, self.descent, self.coefficients = problem, descent, start.copy()
        self.matrix, self.target = problem.rows
        self.members = np.flatnonzero(start)
        self.columns = self.matrix[:, self.members].T
        self.gram = self.columns @ self.columns.T
        self.pull = self._pull()

    def solve(self, alpha: float) -> tuple[Floats, bool]:
        bound, converged, solved = alpha * self.descent.l1_ratio, True, False
        while True:
            outside = self.pull.copy()
            outside[self.members] = 0
            wanted = np.flatnonzero(outside > bound)
            if solved and not (len(wanted) and converged):
                return self.coefficients.copy(), converged
            most = max(len(self.members) // 2, 50)
            self._admit(wanted[np.argsort(-outside[wanted], kind="stable")[:most]], bound)
            solved = True
            if len(self.members):
                products, start = self.problem.products[self.members], self.coefficients[self.members]
                path, done = self.descent.solve(self.gram, products, self.problem.squares[-1], np.array([alpha]), start)
                self.coefficients[self.members], converged = path[0], bool(done[0])
                self.pull = self._pull()

    def _admit(self, newcomers: Floats, bound: float) -> None:
        kept = np.flatnonzero((self.coefficients[self.members] != 0) | (self.pull[self.members] > 0.8 * bound))
        if not len(newcomers) and len(kept) == len(self.members):
            return
        old, new = self.columns[kept], self.matrix[:, newcomers].T
        across = new @ old.T
        self.gram = np.block([[self.gram[kept][:, kept], across.T], [across, new @ new.T]]).copy()
        self.members, self.columns = np.append(self.members[kept], newcomers), np.vstack([old, new])

    def _pull(self) -> Floats:
        return np.abs((self.target - self.coefficients[self.members] @ self.columns) @ self.matrix)
