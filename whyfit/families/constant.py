"""The constant predictor: the baseline, and every family's model when there is nothing to learn from."""

from dataclasses import dataclass

import numpy as np

from whyfit.arrays import Arrays, Floats, Ints
from whyfit.families.protocol import Fitted
from whyfit.preprocess.explain import Equation
from whyfit.preprocess.features import Features
from whyfit.task import Forecast


@dataclass
class Constant(Fitted):
    value: Floats
    """The mean, or a row of the classes' shares."""

    @classmethod
    def of(cls, target: Floats | Ints, weights: Floats | None, classes: int) -> "Constant":
        if not classes:
            return cls(np.array([np.average(target, weights=weights)]))
        counts = np.bincount(target, weights, classes)
        return cls(counts[None] / counts.sum())

    def repeated(self, rows: int) -> Forecast:
        """A view, which takes no room."""
        return Forecast(np.broadcast_to(self.value, (rows, *self.value.shape[1:])))

    def predict(self, features: Features) -> Forecast:
        return Forecast(self.repeated(len(features)).values.copy())

    def equation(self) -> Equation | None:
        return Equation(np.empty((1, 0)), self.value) if self.value.ndim == 1 else None

    def save(self) -> Arrays:
        return {"constant": self.value}

    def importances(self) -> Floats:
        return np.empty(0)
