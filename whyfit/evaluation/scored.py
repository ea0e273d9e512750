"""Predictions beside the truth, ready to be added up."""

from dataclasses import dataclass

import numpy as np

from whyfit.arrays import Floats, Ints
from whyfit.lazy import lazy
from whyfit.task import Forecast, Goal


@dataclass(frozen=True)
class Answers:
    """The truth about some rows, which are tallied block by block."""

    truth: Floats
    weights: Floats | None
    goal: Goal
    centre: float = 0.0
    """Near the target's mean and the same for every fold, so that pooled squares keep their digits."""
    blocks: Ints | None = None
    block_count: int = 1

    @lazy
    def weight(self) -> Floats:
        if self.blocks is None and self.weights is None:
            return np.array([float(len(self.truth))])
        return self.total(np.ones(len(self.truth)))

    @lazy
    def is_second(self) -> Floats:
        return self.truth.astype(np.float32)

    def total(self, values: Floats) -> Floats:
        """The weighted sum in each block."""
        if self.blocks is not None:
            return np.bincount(self.blocks, values if self.weights is None else values * self.weights, self.block_count)
        return np.array([values.sum(dtype=float) if self.weights is None else values @ self.weights])

    def by_class(self, classes: Ints, values: Floats | None = None) -> Floats:
        """The weighted sum in each block, for each class."""
        if self.weights is not None:
            values = self.weights if values is None else values * self.weights
        places = classes if self.blocks is None else self.blocks * self.goal.classes + classes
        return np.bincount(places, values, self.block_count * self.goal.classes).reshape(self.block_count, -1)


@dataclass(frozen=True)
class Scored:
    answers: Answers
    forecast: Forecast

    @lazy
    def errors(self) -> Floats:
        return self.forecast.values - self.answers.truth

    @lazy
    def labels(self) -> Ints:
        return self.answers.goal.decide(self.forecast)

    @lazy
    def surprise(self) -> Floats:
        """Minus the log of the probability given to the true class, clipped where scikit-learn clips it."""
        values = self.forecast.values
        if values.shape[1] == 2:
            second = self.answers.is_second
            given = values[:, 1] * second + values[:, 0] * (1 - second)
        else:
            given = values[np.arange(len(values)), self.answers.truth]
        return -np.log(np.maximum(given, values.dtype.type(np.finfo(float).eps)))
