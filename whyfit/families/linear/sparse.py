"""Least squares on sparse features, which are centred only in the sums and never in the matrix."""

import numpy as np

from whyfit.arrays import Floats
from whyfit.families.linear.centred import Centred
from whyfit.families.protocol import OUT_OF_TIME, out_of_steps

STEPS = 2000
TOLERANCE, PATH_TOLERANCE = 1e-9, 1e-4
"""Of the gradient at the start."""


def sparse_ridge_path(problem: Centred, alphas: Floats) -> tuple[Floats, list[str | None]]:
    """Conjugate gradients for the least penalty. The others' residuals are multiples of its own, so they need no pass
    over the rows (Frommer and Maass, 1999). With no penalty it finds the shortest solution."""
    sample, least = problem.sample, alphas.min()
    features, weights, mean = sample.features, sample.shares * problem.weight, problem.mean[:-1]
    residual = problem.products.copy()
    found, directions = np.zeros((len(alphas), len(mean))), np.tile(residual, (len(alphas), 1))
    direction, squares = residual.copy(), residual @ residual
    enough = squares * (TOLERANCE if len(alphas) == 1 else PATH_TOLERANCE) ** 2
    multiples, earlier, last_step, turn = np.ones(len(alphas)), np.ones(len(alphas)), 1.0, 0.0
    going, shortfall = np.arange(len(alphas)), out_of_steps(STEPS)
    for _ in range(STEPS):
        if not len(going := going[multiples[going] ** 2 * squares > enough]):
            break
        along = features.scores(direction[None]) - direction @ mean
        bent = features.sums(weights * along)[0] + least * direction
        step, now, before = squares / (direction @ bent), multiples[going], earlier[going]
        shift = 1 + step * (alphas[going] - least)
        ratios = before * last_step / (step * turn * (before - now) + before * last_step * shift)
        residual -= step * bent
        turn, last_step = residual @ residual / squares, step
        squares, direction = squares * turn, residual + turn * direction
        earlier[going], multiples[going] = now, now * ratios
        for at, ratio in zip(going, ratios, strict=True):
            found[at] += step * ratio * directions[at]
            directions[at] *= turn * ratio**2
            directions[at] += multiples[at] * residual
        if sample.budget.spent:
            shortfall = OUT_OF_TIME
            break
    return found, [shortfall if at in going else None for at in range(len(alphas))]


def sparse_lasso_path(problem: Centred, alphas: Floats, l1_ratio: float, limit: int) -> tuple[Floats, list[str | None]]:
    from sklearn.linear_model import ElasticNet

    sample, matrix = problem.sample, problem.sample.features.csr().tocsc()
    solver = ElasticNet(l1_ratio=l1_ratio, max_iter=limit, warm_start=True, copy_X=False)
    found, shortfalls = np.zeros((len(alphas), matrix.shape[1])), list[str | None]([OUT_OF_TIME] * len(alphas))
    for at in np.argsort(-alphas, kind="stable"):
        if not (hasattr(solver, "coef_") and sample.budget.spent):
            solver.set_params(alpha=alphas[at]).fit(matrix, sample.target, sample.weights)
            shortfalls[at] = None if solver.n_iter_ < limit else out_of_steps(limit)
        found[at] = solver.coef_
    return found, shortfalls
