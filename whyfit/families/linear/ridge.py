"""Least squares and the whole ridge path from one decomposition."""

import numpy as np

from whyfit.arrays import Floats
from whyfit.families.linear.centred import Centred

EPSILON = float(np.finfo(float).eps)


def ridge_path(problem: Centred, alphas: Floats, digits: int = 9) -> Floats:
    """A row of coefficients for each penalty. Without one, collinear features get the shortest solution."""
    values, vectors = problem.spectrum

    # Squaring X squares its condition number, so a direction this thin has too few digits left in the Gram matrix.
    # That is harmless if the rows do not extend along it at all, as with the levels of a category.
    thin = values + alphas.min() < values[-1] * EPSILON * 10.0**digits
    if thin.any():
        directions = vectors[:, thin].T
        sizes = values[-1] if problem.is_wide else directions**2 @ problem.squares[:-1]
        if (problem.lengths(directions) > np.sqrt(sizes) * _rank_cutoff(problem)).any():
            return _by_svd(problem, alphas)
        values, vectors = values[~thin], vectors[:, ~thin]

    if not problem.is_wide:
        return (problem.products @ vectors / (values + alphas[:, None])) @ vectors.T
    matrix, target = problem.rows
    return (target @ vectors / (values + alphas[:, None])) @ vectors.T @ matrix


def _by_svd(problem: Centred, alphas: Floats) -> Floats:
    matrix, target = problem.triangle()
    # Rank is judged on columns of equal length, so that a column in small units is not taken for a dependent one.
    lengths = np.sqrt(problem.squares[:-1] + 1e-300)
    rank = np.linalg.matrix_rank(matrix / lengths, rtol=_rank_cutoff(problem))
    if rank == len(lengths) and not alphas.any():  # a unique solution does not depend on the units at all
        return np.tile(np.linalg.lstsq(matrix / lengths, target, rcond=0)[0] / lengths, (len(alphas), 1))
    left, values, right = np.linalg.svd(matrix, full_matrices=False)
    left, values, right = left[:, :rank], values[:rank], right[:rank]
    return (target @ left * values / (values**2 + alphas[:, None])) @ right


def _rank_cutoff(problem: Centred) -> float:
    return EPSILON * max(len(problem.sample), len(problem.mean), 1000)
