"""The logistic family: binary or multinomial, with an L2, an L1 or a mixed penalty."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from whyfit.arrays import Arrays, Floats
from whyfit.families.linear.likelihood import Likelihood
from whyfit.families.linear.model import LinearModel, LinearPath
from whyfit.families.linear.newton import Penalty
from whyfit.families.linear.penalised import Penalised
from whyfit.families.linear.proximal import ProximalNewton
from whyfit.families.linear.quasi_newton import QuasiNewton
from whyfit.families.protocol import Change, Direction, Fits, Params, Predictor, Problem
from whyfit.preprocess.features import Features
from whyfit.preprocess.sample import Sample

PATH_LENGTH = 20
STEPS = 1000


class LogisticParams(Params):
    family: Literal["logistic"] = "logistic"
    C: float | None = Field(None, ge=1e-250, le=1e250, description="Left out: chosen by cross-validation along a path.")
    l1_ratio: float = Field(0.0, ge=0, le=1, description="The share of the penalty that is L1. The rest is L2.")
    max_iter: int | None = Field(None, ge=1, le=2**31 - 1, description="Newton steps for each penalty.")


class Logistic(Penalised[LogisticParams]):
    params = LogisticParams
    strength = "C"
    tasks = ("classification",)
    libraries = ("sklearn.linear_model",)

    def grid(self, params: LogisticParams, everything: Sample) -> Floats:
        return np.logspace(-4, 4, PATH_LENGTH) / (everything.weight / len(everything))

    def fit(self, sample: Sample, settings: Sequence[LogisticParams]) -> Fits:
        params = settings[0]
        space = _Space(sample, may_rotate=not params.l1_ratio)
        likelihood = Likelihood(space.features, sample.target, sample.shares, len(sample.classes))
        newton = (ProximalNewton if params.l1_ratio else QuasiNewton)(
            likelihood, params.max_iter or STEPS, sample.budget
        )

        strengths = 1 / (np.array([setting.C for setting in settings], float) * sample.weight)
        penalties = [Penalty(strength * params.l1_ratio, strength * (1 - params.l1_ratio)) for strength in strengths]
        points, shortfalls = np.empty((len(settings), *likelihood.shape)), {}
        for at in np.argsort(-strengths, kind="stable"):
            shortfalls[at] = newton.solve(penalties[at], 1e-9 if len(settings) == 1 else 1e-6)
            points[at] = newton.state.point
        models = space.models(points)
        for at, shortfall in shortfalls.items():
            models[at].shortfall = shortfall

        def polish(at: int) -> LinearModel:
            if not shortfalls[at]:
                newton.state = likelihood.at(points[at])
                newton.solve(penalties[at], 100 * newton.noise**2 + 1e-16)
                points[at] = newton.state.point
            (model,) = space.models(points[at : at + 1])
            model.shortfall = shortfalls[at]
            return model

        return LinearPath(models, lambda: sample.spread[1], polish, training=space.encoded)

    def load(self, arrays: Arrays, params: LogisticParams) -> Predictor:
        return LinearModel.load(arrays, classifies=True)

    def seconds(self, params: LogisticParams, problem: Problem) -> float:
        passes = (12 if params.C else 100) * (2 if params.l1_ratio else 1)
        return passes * (1.5e-4 + problem.rows * problem.outputs**0.7 * (1.5e-8 + 6e-10 * problem.width))

    def probe(self, rows: int, mean_weight: float) -> Change:
        return Change("Use logistic regression", Direction.EITHER, {"model": {"family": self.name}})


class _Space:
    """The coordinates that the solver works in, and the way back from them."""

    def __init__(self, sample: Sample, may_rotate: bool) -> None:
        self.features = self.encoded = sample.compact
        width, dtype, shares = self.features.width, self.features.dense.dtype, sample.shares
        self.centre = np.zeros(width)
        self.rotation: tuple[Floats, Floats] | None = None

        if may_rotate and width > 1.5 * len(sample) and not sample.encoder.is_sparse:
            # An L2 penalty keeps the coefficients within the span of the rows, which has fewer dimensions.
            matrix = self.encoded.array(dtype.type)
            self.centre = shares @ matrix
            matrix = matrix - self.centre.astype(dtype)
            values, vectors = np.linalg.eigh((matrix @ matrix.T).astype(float))
            kept = values > values[-1] * 10 * np.finfo(dtype).eps
            self.features = Features(vectors[:, kept] * np.sqrt(values[kept]))
            self.rotation = (vectors[:, kept] / np.sqrt(values[kept])).T, matrix
        elif sample.options.scale == "none":
            # Far from zero, a column is all but collinear with the intercept.
            dense = self.encoded.dense
            self.centre[: dense.shape[1]] = shares @ dense
            self.features = Features(dense - self.centre[: dense.shape[1]], self.encoded.sparse)

    def models(self, points: Floats) -> list[LinearModel]:
        coefficients = points[:, :, :-1].reshape(-1, points.shape[2] - 1)
        if self.rotation is not None:
            by_row, matrix = self.rotation
            coefficients = ((coefficients @ by_row).astype(matrix.dtype) @ matrix).astype(float)
        coefficients = coefficients.reshape(*points.shape[:2], -1)
        intercepts = points[:, :, -1] - coefficients @ self.centre
        if points.shape[1] > 1:
            intercepts -= intercepts.mean(axis=1, keepdims=True)
        return [LinearModel(*equation, classifies=True) for equation in zip(coefficients, intercepts, strict=True)]
