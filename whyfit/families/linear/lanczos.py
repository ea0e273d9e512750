"""The ridge path of a large, wide problem from one Krylov space, without forming its kernel matrix.

Adding a penalty only shifts the kernel's spectrum, so the space that solves for the least penalty solves for all.
"""

import numpy as np

from whyfit.arrays import Floats
from whyfit.preprocess.features import Features

TOLERANCE = 1e-6
PATH_TOLERANCE = 3e-4
"""For the least of several penalties. The others converge sooner."""
MOST_CONDITION = 1e4
ROWS_PER_STEP = 8
"""Past one step for so many rows, decomposing the kernel would have been cheaper."""


def lanczos_path(features: Features, weights: Floats, target: Floats, alphas: Floats) -> tuple[Floats, Floats] | None:
    """For each penalty, a row of coefficients and their sum of squared errors. None if it is too ill-conditioned."""
    from scipy.linalg import eigh_tridiagonal

    steps, root = len(features) // ROWS_PER_STEP, np.sqrt(weights)
    # The intercept's direction comes first: keeping the others orthogonal to it centres the features.
    basis = np.empty((steps + 2, len(features)))
    basis[0] = root / np.linalg.norm(root)
    residual = root * (target - np.average(target, weights=weights))
    length = size = float(np.linalg.norm(residual))
    beside: list[float] = []
    images, diagonal, pivot, left = [], [], np.inf, 1.0
    for step in range(1, steps + 1):
        if not length:
            return None
        basis[step] = residual / length
        images.append(features.sums((root * basis[step])[None]))
        residual = root * features.scores(images[-1])[0]
        diagonal.append(residual @ basis[step])
        for _ in range(2):
            residual -= basis[: step + 1] @ residual @ basis[: step + 1]
        pivot = diagonal[-1] + alphas.min() - length**2 / pivot
        length = float(np.linalg.norm(residual))
        left *= length / pivot if pivot > 0 else np.inf
        if left < (TOLERANCE if len(alphas) == 1 else PATH_TOLERANCE):
            values, vectors = eigh_tridiagonal(np.array(diagonal), np.array(beside))
            if values[-1] + alphas.min() > MOST_CONDITION * (values[0] + alphas.min()):
                return None
            duals = size * vectors[0] / (values + alphas[:, None])
            coefficients = (duals @ vectors.T).astype(images[0].dtype) @ np.vstack(images)
            return coefficients.astype(float), alphas**2 * (duals**2).sum(axis=1)
        beside.append(length)
    return None
