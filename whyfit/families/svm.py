"""Support vector machines, solved by libsvm through scikit-learn."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field
from scipy import sparse

from whyfit.arrays import Arrays, Floats, Ints
from whyfit.errors import DataError
from whyfit.families.protocol import (
    Change,
    Direction,
    Fits,
    FoldByFold,
    Params,
    Predictor,
    Problem,
    more_steps,
    out_of_steps,
)
from whyfit.families.support_vectors import Kernel, SupportVectors, dense, log_probabilities
from whyfit.preprocess.features import squared
from whyfit.preprocess.sample import Sample

MOST_ROWS_TO_PROBE = 3000
MOST_ROWS_TO_CROSS_CALIBRATE = 1000


class SvmParams(Params):
    family: Literal["svm"] = "svm"
    kernel: Kernel = "rbf"
    C: float = Field(1.0, gt=0, le=1e250)
    gamma: Annotated[float, Field(gt=0, le=1e30)] | Literal["scale", "auto"] = "scale"
    max_iter: int | None = Field(None, ge=1, le=2**31 - 1)


class Svm(FoldByFold[SvmParams]):
    params = SvmParams
    libraries = ("sklearn.svm", "scipy.optimize")
    keeps_time = False
    most_classes = 100  # it has a machine for each pair

    def fit(self, sample: Sample, settings: Sequence[SvmParams]) -> Fits:
        (params,) = settings
        matrix = sample.features.csr() if sample.encoder.is_sparse else sample.features.array()
        if isinstance(params.gamma, str):
            variance = (_variance(matrix) or 1) if params.gamma == "scale" else 1
            params = params.model_copy(update={"gamma": 1 / (matrix.shape[1] * variance)})
        if len(sample.classes):
            machine = _solve(params, matrix, sample.target, sample.weights, classifies=True)
            machine.calibration = _calibrate(params, matrix, sample)
        else:
            target, units = sample.standard_target()
            machine = _solve(params, matrix, target, sample.weights, classifies=False)
            machine.coefficients = machine.coefficients * units[1]
            machine.intercepts = machine.intercepts * units[1] + units[0]
        return Fits([machine])

    def load(self, arrays: Arrays, params: SvmParams) -> Predictor:
        return SupportVectors.load(params.kernel, arrays)

    def changes(self, params: SvmParams, rows: int) -> Iterator[Change]:
        yield from more_steps(params.max_iter)
        if (params.kernel, params.C, params.gamma) != ("rbf", 1.0, "scale"):
            defaults = {"model": {"kernel": None, "C": None, "gamma": None}}
            yield Change("Use the RBF kernel with C = 1 and gamma scaled to the data", Direction.EITHER, defaults)
        yield Change(f"Lower C to {params.C / 10:g}", Direction.RESTRAIN, {"model": {"C": params.C / 10}})
        if params.C <= 100 and params.kernel == "rbf":  # the other kernels crawl at a large C
            yield Change(f"Raise C to {params.C * 10:g}", Direction.FREE, {"model": {"C": params.C * 10}})

    def seconds(self, params: SvmParams, problem: Problem) -> float:
        """Its time grows with the square of the rows."""
        crawl = max(params.C, 1) ** (0.4 if params.kernel == "rbf" else 0.8)
        return 0.003 + problem.rows**2 * (1e-8 + 3e-10 * problem.width) * crawl * (0.6 if problem.classes else 1.4)

    def entrant(self, rows: int, mean_weight: float) -> Change | None:
        return self.probe(rows // 2, mean_weight)

    def knobs(self, params: SvmParams, problem: Problem, steps: float) -> Iterator[Change]:
        scaled = 1 / (problem.numeric + problem.categories + bool(problem.terms))
        gamma = scaled if isinstance(params.gamma, str) else params.gamma
        for direction, factor, verb in ((Direction.FREE, 3, "Raise"), (Direction.RESTRAIN, 1 / 3, "Lower")):
            for name, value in (("gamma", gamma * factor), ("C", params.C * factor)):
                if 1e-4 < (value := float(f"{value:.2g}")) < 100:
                    yield Change(f"{verb} {name} to {value:g}", direction, {"model": {name: value}})

    def probe(self, rows: int, mean_weight: float) -> Change | None:
        if rows > MOST_ROWS_TO_PROBE:
            return None
        # Weights multiply C, and at a huge one the solver never ends.
        model = {"family": self.name, "C": float(f"{3 / mean_weight:.3g}")}
        return Change("Use a kernel SVM", Direction.EITHER, {"model": model})


def _variance(matrix: Any) -> float:
    return squared(matrix).mean() - matrix.mean() ** 2 if sparse.issparse(matrix) else matrix.var()


def _solve(
    params: SvmParams, matrix: Floats, target: Floats, weights: Floats | None, classifies: bool
) -> SupportVectors:
    from sklearn.svm import SVC, SVR

    kind = SVC if classifies else SVR
    solved: Any = kind(kernel=params.kernel, C=params.C, gamma=params.gamma, max_iter=params.max_iter or -1)
    try:
        solved.fit(matrix, target, weights)
    except ValueError as error:  # the inputs are finite, so it is the solution that is not
        raise DataError("The SVM's numbers overflowed. Scale the columns, or lower C or the weights.") from error
    # scikit-learn flips the signs for two classes; libsvm's, kept here, favour the first class of each pair.
    sign = -1 if classifies and len(solved.classes_) == 2 else 1
    machine = SupportVectors(
        params.kernel,
        gamma=np.array([params.gamma], float),
        vectors=solved.support_vectors_,
        coefficients=sign * dense(solved.dual_coef_),
        intercepts=sign * solved.intercept_,
        counts=solved.n_support_ if classifies else None,
    )
    if solved.fit_status_ and params.max_iter:
        machine.shortfall = out_of_steps(params.max_iter)
    return machine


def _calibrate(params: SvmParams, matrix: Floats, sample: Sample) -> Floats:
    """Platt scaling, on decisions about rows that an inner machine did not see: a slope, and a bias for each class."""
    from scipy.optimize import minimize

    classes, target = len(sample.classes), sample.target
    decisions, seen = [], []
    for aside in sample.set_aside(1 / 3, most=3 if len(sample) <= MOST_ROWS_TO_CROSS_CALIBRATE else 1):
        weights = None if sample.weights is None else sample.weights[~aside]
        decisions.append(_solve(params, matrix[~aside], target[~aside], weights, classifies=True).decide(matrix[aside]))
        seen.append(np.flatnonzero(aside))
    decision, rows = np.vstack(decisions), np.concatenate(seen)
    if not len(rows):
        return np.append(1.0, np.zeros(classes))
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
    return np.append(found[0] / size, found[1:])


def _smoothed(target: Ints, classes: int) -> Floats:
    """Platt's targets, short of certainty by one row, which keep the slope finite when the classes separate."""
    doubt = 1 / (np.bincount(target, minlength=classes)[target] + 2)
    wanted = np.repeat(doubt[:, None] / (classes - 1), classes, axis=1)
    wanted[np.arange(len(target)), target] = 1 - doubt
    return wanted
