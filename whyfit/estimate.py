"""A figure with its sampling noise."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from whyfit.arrays import Floats
from whyfit.lazy import lazy

LEVEL = 0.95
REFITTING = 1.5
"""The bootstrap redraws the held-out rows and keeps the models. Nadeau and Bengio's correction for folds that share
their training rows widens it by this, for five folds."""


@dataclass(frozen=True)
class Estimate:
    """Estimates on the same rows share their bootstrap draws, so their differences are paired."""

    value: float
    draw: Callable[[], Floats]

    @classmethod
    def exactly(cls, value: float) -> "Estimate":
        return cls(value, lambda: np.array([value]))

    @lazy
    def draws(self) -> Floats:
        return self.draw()

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, lambda: self.draws - other.draws)

    def interval(self, picked_from: int = 1) -> tuple[float, float]:
        """Widened (Bonferroni) when this is the best of several."""
        tail = (1 - LEVEL) / 2 / picked_from
        draws = self.draws[np.isfinite(self.draws)]
        low, high = np.quantile(draws, [tail, 1 - tail]) if len(draws) else (np.nan, np.nan)
        return float(low), float(high)

    def reported(self, picked_from: int = 1) -> tuple[float, float]:
        """The interval for a model trained anew."""
        low, high = self.interval(picked_from)
        return self.value + REFITTING * (low - self.value), self.value + REFITTING * (high - self.value)
