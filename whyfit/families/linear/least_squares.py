"""Picks the solver for a least-squares path, and makes models of its coefficients."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from whyfit.arrays import Floats
from whyfit.families.linear.centred import Centred
from whyfit.families.linear.lanczos import lanczos_path
from whyfit.families.linear.lasso import Descent, lasso_path
from whyfit.families.linear.model import LinearModel, LinearPath
from whyfit.families.linear.ridge import ridge_path
from whyfit.families.linear.sparse import sparse_lasso_path, sparse_ridge_path
from whyfit.families.protocol import OUT_OF_TIME, out_of_steps

SWEEPS = 10_000
POLISHING_SWEEPS = 3_000


def by_ridge(problem: Centred, alphas: Floats) -> LinearPath:
    sample = problem.sample
    if sample.encoder.is_sparse:
        path = _path(problem, *sparse_ridge_path(problem, alphas))
        if len(alphas) > 1:
            path.polish = lambda at: min(by_ridge(problem, alphas[[at]]).models[0], path.models[at], key=_is_late)
        return path
    large = problem.is_wide and sample.suits_single_precision
    if large and (solved := lanczos_path(sample.compact, sample.shares * sample.weight, sample.target, alphas)):
        return replace(_path(problem, solved[0]), training_errors=solved[1])
    if len(alphas) == 1:
        return _path(problem, ridge_path(problem, alphas))
    # Five digits are enough to choose a penalty. The one chosen is solved again.
    path = _path(problem, ridge_path(problem, alphas, digits=5))
    path.polish = lambda at: _path(problem, ridge_path(problem, alphas[at : at + 1])).models[0]
    return path


def by_descent(problem: Centred, alphas: Floats, l1_ratio: float, max_iter: int | None) -> LinearPath:
    limit, width = max_iter or SWEEPS, len(problem.mean) - 1
    if problem.sample.encoder.is_sparse:
        return _path(problem, *sparse_lasso_path(problem, alphas, l1_ratio, limit))
    coefficients, converged = np.zeros((len(alphas), width)), np.ones(len(alphas), bool)
    falling = np.argsort(-alphas, kind="stable")[: np.count_nonzero(alphas)]
    if len(falling):
        descent = Descent(l1_ratio, 1e-4, limit)  # converged, as scikit-learn has it
        coefficients[falling], converged[falling] = lasso_path(problem, alphas[falling], descent, np.zeros(width))
    if not alphas.all():  # descent has no way to tell that it has converged without a penalty
        coefficients[alphas == 0] = ridge_path(problem, np.zeros(1))

    def polish(at: int) -> LinearModel:
        if not (alphas[at] and converged[at]):
            return path.models[at]
        descent = Descent(l1_ratio, 1e-11, POLISHING_SWEEPS)
        return _path(problem, lasso_path(problem, alphas[at : at + 1], descent, coefficients[at])[0]).models[0]

    path = _path(problem, coefficients, [None if done else out_of_steps(limit) for done in converged])
    return replace(path, models=[polish(0)]) if len(alphas) == 1 else replace(path, polish=polish)


def _is_late(model: LinearModel) -> bool:
    return model.shortfall == OUT_OF_TIME


def _path(problem: Centred, coefficients: Floats, shortfalls: Sequence[str | None] = ()) -> LinearPath:
    intercepts = problem.mean[-1] - coefficients @ problem.mean[:-1]
    rows = zip_longest(coefficients[:, None], intercepts[:, None], shortfalls)
    models = [LinearModel(row, intercept, classifies=False, shortfall=why) for row, intercept, why in rows]
    return LinearPath(
        models, lambda: problem.squares[:-1], training=problem.sample.compact if problem.is_wide else None
    )
