"""From an SVM's decisions to probabilities."""

import numpy as np

from whyfit.arrays import Floats, Ints
from whyfit.families.protocol import OUT_OF_TIME
from whyfit.families.svm.solver import Solver
from whyfit.families.svm.vectors import log_probabilities

MOST_ROWS_TO_CROSS_CALIBRATE = 1000


def calibrate(solver: Solver) -> tuple[Floats, str | None]:
    """Platt scaling, on decisions about rows that an inner machine did not see: a slope, and a bias for each class.
    Also whether time cut an inner machine short."""
    from scipy.optimize import minimize

    sample, matrix = solver.sample, solver.matrix
    classes, target = len(sample.classes), sample.target
    asides = sample.set_aside(1 / 3, most=3 if len(sample) <= MOST_ROWS_TO_CROSS_CALIBRATE else 1)
    machines = [solver.solve(np.flatnonzero(~aside), sample.budget) for aside in asides]
    decision = np.vstack([each.decide(matrix[aside]) for each, aside in zip(machines, asides, strict=True)])
    rows = np.concatenate([*map(np.flatnonzero, asides)])
    hurried = OUT_OF_TIME if any(each.shortfall == OUT_OF_TIME for each in machines) else None
    if not len(rows):
        return np.append(1.0, np.zeros(classes)), hurried
    shares = np.ones(len(rows)) if sample.weights is None else sample.weights[rows]
    wanted = _smoothed(target[rows], classes) * (shares / shares.sum())[:, None]
    size = decision.std() or 1.0
    decision /= size

    def loss(calibration: Floats) -> tuple[float, Floats]:
        logs, slopes = log_probabilities(decision, calibration, with_slopes=True)
        error = np.exp(logs) * wanted.sum(axis=1, keepdims=True) - wanted
        return -np.vdot(wanted, logs), np.append(np.vdot(error, slopes), error.sum(axis=0))

    bounds = [(0, None)] + [(None, None)] * classes
    found = minimize(loss, np.append(1.0, np.zeros(classes)), jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7).x
    return np.append(found[0] / size, found[1:]), hurried


def _smoothed(target: Ints, classes: int) -> Floats:
    """Platt's targets, short of certainty by one row, which keep the slope finite when the classes separate."""
    doubt = 1 / (np.bincount(target, minlength=classes)[target] + 2)
    wanted = np.repeat(doubt[:, None] / (classes - 1), classes, axis=1)
    wanted[np.arange(len(target)), target] = 1 - doubt
    return wanted
