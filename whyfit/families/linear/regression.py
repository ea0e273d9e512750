"""The least-squares families: linear, ridge, lasso and elastic net."""

from collections.abc import Iterator, Sequence
from typing import Literal, TypeVar

import numpy as np
from pydantic import Field

from whyfit.arrays import Arrays, Floats
from whyfit.families.linear.centred import Centred
from whyfit.families.linear.least_squares import by_descent, by_ridge
from whyfit.families.linear.model import LinearModel
from whyfit.families.linear.penalised import Penalised
from whyfit.families.protocol import Change, Direction, Fits, FoldByFold, Params, Predictor, Problem
from whyfit.preprocess.sample import Sample

PATH_LENGTH = 50


class LinearParams(Params):
    family: Literal["linear"] = "linear"


class _PenaltyParams(Params):
    alpha: float | None = Field(None, ge=0, le=1e250, description="Left out: chosen by cross-validation along a path.")
    l1_ratio: float
    max_iter: int | None = Field(None, ge=1, le=2**31 - 1, description="Sweeps of coordinate descent, for an L1 part.")


class RidgeParams(_PenaltyParams):
    family: Literal["ridge"] = "ridge"
    l1_ratio: float = Field(0.0, ge=0, le=0, description="For a mix of penalties, use elastic_net.")


class LassoParams(_PenaltyParams):
    family: Literal["lasso"] = "lasso"
    l1_ratio: float = Field(1.0, ge=1, le=1, description="For a mix of penalties, use elastic_net.")


class ElasticNetParams(_PenaltyParams):
    family: Literal["elastic_net"] = "elastic_net"
    l1_ratio: float = Field(0.5, ge=0, le=1, description="The share of the penalty that is L1. The rest is L2.")


Q = TypeVar("Q", bound=_PenaltyParams)


def _gram_seconds(problem: Problem) -> float:
    width = min(problem.numeric + problem.levels, problem.rows)
    return 0.003 + problem.rows * problem.width * (2e-8 + 2e-11 * problem.width) + 1e-9 * width**3


class Linear(FoldByFold[LinearParams]):
    params = LinearParams
    tasks = ("regression",)
    uses_gram = linear = True
    needs_scaling = False

    def fit(self, sample: Sample, settings: Sequence[LinearParams]) -> Fits:
        return by_ridge(Centred(sample), np.zeros(1))

    def load(self, arrays: Arrays, params: LinearParams) -> Predictor:
        return LinearModel.load(arrays, classifies=False)

    def seconds(self, params: LinearParams, problem: Problem) -> float:
        return _gram_seconds(problem)

    def changes(self, params: LinearParams, rows: int) -> Iterator[Change]:
        for family in ("ridge", "lasso"):
            title = f"Add a {family} penalty, chosen by cross-validation"
            yield Change(title, Direction.RESTRAIN, {"model": {"family": family}})


class _LeastSquares(Penalised[Q]):
    strength = "alpha"
    tasks = ("regression",)
    libraries = ("sklearn.linear_model",)
    uses_gram = True

    def load(self, arrays: Arrays, params: Q) -> Predictor:
        return LinearModel.load(arrays, classifies=False)

    def seconds(self, params: Q, problem: Problem) -> float:
        return _gram_seconds(problem) + bool(params.l1_ratio) * 2e-6 * (problem.numeric + problem.levels) ** 2

    def grid(self, params: Q, everything: Sample) -> Floats:
        problem = Centred(everything)
        if not params.l1_ratio:
            return _ridge_grid(problem) / problem.weight
        # Above this penalty every coefficient is zero.
        highest = np.abs(problem.products).max(initial=0) / (problem.weight * params.l1_ratio) or 1.0
        lowest = highest * (3e-3 if problem.is_wide else 1e-4)
        # The L2 part is in the features' units and not the target's, so a large target must not keep it high.
        faint = 1e3 * _ridge_grid(problem)[-1] / problem.weight
        return np.geomspace(
            highest, lowest if params.l1_ratio == 1 or problem.is_wide else min(lowest, faint), PATH_LENGTH
        )

    def fit(self, sample: Sample, settings: Sequence[Q]) -> Fits:
        problem, params = Centred(sample), settings[0]
        alphas = np.array([setting.alpha for setting in settings], float)
        if not params.l1_ratio:
            return by_ridge(problem, alphas * problem.weight)
        return by_descent(problem, alphas, params.l1_ratio, params.max_iter)


class Ridge(_LeastSquares[RidgeParams]):
    """Its penalty is set against the sum of squared errors, where the others' is set against their mean."""

    params = RidgeParams

    def grid(self, params: RidgeParams, everything: Sample) -> Floats:
        return _ridge_grid(Centred(everything))

    def fit(self, sample: Sample, settings: Sequence[RidgeParams]) -> Fits:
        return by_ridge(Centred(sample), np.array([setting.alpha for setting in settings], float))

    def changes(self, params: RidgeParams, rows: int) -> Iterator[Change]:
        yield from super().changes(params, rows)
        title = "Use a lasso, which drops the features that do not help"
        yield Change(title, Direction.RESTRAIN, {"model": {"family": "lasso"}})

    def knobs(self, params: RidgeParams, problem: Problem, steps: float) -> Iterator[Change]:
        if problem.numeric + problem.levels + problem.terms > problem.rows / 20:
            yield [*self.changes(params, problem.rows)][-1]

    def probe(self, rows: int, mean_weight: float) -> Change:
        return Change("Use ridge regression", Direction.EITHER, {"model": {"family": self.name}})


class Lasso(_LeastSquares[LassoParams]):
    params = LassoParams


class ElasticNet(_LeastSquares[ElasticNetParams]):
    params = ElasticNetParams


def _ridge_grid(problem: Centred) -> Floats:
    """From a penalty that flattens the model to one that it hardly feels."""
    squares = problem.squares[:-1][problem.squares[:-1] > 0]
    if not len(squares):
        return np.ones(1)
    faint = 1e-2 if problem.sample.encoder.is_sparse else 1e-6  # steps grow with the condition number
    return np.geomspace(10 * squares.sum(), faint * np.median(squares), PATH_LENGTH)
