"""An encoder and a predictor, which together go from a table's columns to answers in the target's own terms."""

from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np

from whyfit.adjustment import Adjustment
from whyfit.arrays import Ints
from whyfit.families.protocol import Predictor
from whyfit.preprocess import target
from whyfit.preprocess.encoder import Encoder
from whyfit.preprocess.inputs import Inputs
from whyfit.preprocess.options import Preprocess
from whyfit.task import Forecast

P = TypeVar("P", bound=Predictor, covariant=True)


@dataclass(frozen=True)
class Pipeline(Generic[P]):
    encoder: Encoder
    predictor: P
    options: Preprocess
    seen: Ints
    """The classes that the predictor knows."""
    classes: int
    adjustment: Adjustment = field(default_factory=Adjustment)

    def forecast(self, inputs: Inputs, rows: Ints) -> Forecast:
        return self.answer(self.predictor.forecast(self.encoder, inputs, rows))

    def answer(self, forecast: Forecast) -> Forecast:
        """From the predictor's own output."""
        if not self.classes:
            return Forecast(target.backward(self.options.target, forecast.values))
        if len(self.seen) < self.classes:
            values = np.zeros((len(forecast.values), self.classes))
            values[:, self.seen] = forecast.values
            forecast = Forecast(values, None if forecast.labels is None else self.seen[forecast.labels])
        return self.adjustment.apply(forecast)
