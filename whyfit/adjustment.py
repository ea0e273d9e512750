"""What is done to a classifier's answers after it is fitted."""

from dataclasses import dataclass

import numpy as np

from whyfit.arrays import Floats
from whyfit.task import Forecast, Goal

FLOOR = 1e-4
"""Added to a probability before its logarithm is taken, since trees give zeros."""


@dataclass(frozen=True)
class Adjustment:
    calibration: Floats | None = None
    """After rebalancing: a slope on the log probabilities, and a bias for each class. The labels stay as they were."""
    tuned: Goal | None = None
    """With the threshold that was found."""

    def apply(self, forecast: Forecast) -> Forecast:
        if self.calibration is not None:
            forecast = Forecast(np.exp(calibrated(logs(forecast), self.calibration)), Goal().decide(forecast))
        return forecast if self.tuned is None else Forecast(forecast.values, self.tuned.decide(forecast))


def logs(forecast: Forecast) -> Floats:
    return np.log(forecast.values.astype(float) + FLOOR)


def calibrated(logs: Floats, calibration: Floats) -> Floats:
    """As log probabilities."""
    scores = calibration[0] * logs + calibration[1:]
    scores -= scores.max(axis=1, keepdims=True)
    return scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))
