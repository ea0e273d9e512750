"""Lasso and elastic-net paths, by coordinate descent on a Gram matrix."""

from dataclasses import dataclass

import numpy as np

from whyfit.arrays import Floats, Ints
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
    if not problem.is_wide:
        return descent.solve(problem.gram, problem.products, problem.squares[-1], alphas, start)
    working = _WorkingSet(problem, descent, start)
    path, converged = np.empty((len(alphas), len(start))), np.empty(len(alphas), bool)
    for at, alpha in enumerate(alphas):
        if at > 1 and alphas[at - 2] > alphas[at - 1]:
            # The path is piecewise straight, so carrying on along it lands near the next solution.
            ahead = min((alphas[at - 1] - alpha) / (alphas[at - 2] - alphas[at - 1]), 1)
            guess = path[at - 1] + ahead * (path[at - 1] - path[at - 2])
            working.coefficients = np.where(guess * path[at - 1] > 0, guess, 0)
        path[at], converged[at] = working.solve(alpha)
    return path, converged


class _WorkingSet:
    """A wide problem has few features in play. Descend on those, then let in any that should be, and repeat."""

    def __init__(self, problem: Centred, descent: Descent, start: Floats) -> None:
        self.problem, self.descent, self.coefficients = problem, descent, start.copy()
        self.matrix, self.target = problem.rows
        self.members = np.flatnonzero(start)
        self.columns = self.matrix.take(self.members, axis=1).T
        self.gram = self.columns @ self.columns.T
        self.pull = self._pull()

    def solve(self, alpha: float) -> tuple[Floats, bool]:
        bound, converged, solved = alpha * self.descent.l1_ratio, True, False
        while True:
            outside = self.pull.copy()
            outside[self.members] = 0
            wanted = np.flatnonzero(outside > bound)
            if solved and not (len(wanted) and converged):
                return self.coefficients, converged
            most = max(len(self.members) // 2, 50)
            self._admit(wanted[np.argsort(-outside[wanted], kind="stable")[:most]], bound)
            solved = True
            if len(self.members):
                products, start = self.problem.products[self.members], self.coefficients[self.members]
                path, done = self.descent.solve(self.gram, products, self.problem.squares[-1], np.array([alpha]), start)
                self.coefficients[self.members], converged = path[0], bool(done[0])
                self.pull = self._pull()

    def _admit(self, newcomers: Ints, bound: float) -> None:
        kept = np.flatnonzero((self.coefficients[self.members] != 0) | (self.pull[self.members] > 0.9 * bound))
        if len(kept) < 0.85 * len(self.members):
            self.members, self.columns = self.members[kept], self.columns[kept]
            self.gram = self.gram[kept].take(kept, axis=1)
        if count := len(newcomers):
            self.members = np.append(self.members, newcomers)
            self.columns = np.vstack([self.columns, self.matrix.take(newcomers, axis=1).T])
            gram = np.empty((len(self.members), len(self.members)))
            gram[:-count, :-count] = self.gram
            gram[-count:] = self.columns[-count:] @ self.columns.T
            gram[:-count, -count:] = gram[-count:, :-count].T
            self.gram = gram

    def _pull(self) -> Floats:
        return np.abs((self.target - self.coefficients[self.members] @ self.columns) @ self.matrix)
