"""A fitted linear model, and a whole path of them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from whyfit.arrays import Arrays, Floats, Ints
from whyfit.families.protocol import Fits, Fitted
from whyfit.preprocess.encoder import Encoder
from whyfit.preprocess.explain import Equation
from whyfit.preprocess.features import Features
from whyfit.preprocess.inputs import Inputs
from whyfit.preprocess.rows import Rows
from whyfit.preprocess.sample import Sample
from whyfit.task import Forecast, probabilities

MOST_SCORES_AT_ONCE = 2_000_000


@dataclass
class LinearModel(Fitted):
    coefficients: Floats
    """A row for each output: one for regression and for two classes, else one for each class."""
    intercepts: Floats
    classifies: bool
    variances: Floats | None = None
    shortfall: str | None = None

    @classmethod
    def load(cls, arrays: Arrays, classifies: bool) -> "LinearModel":
        return cls(arrays["coefficients"], arrays["intercepts"], classifies)

    def predict(self, features: Features) -> Forecast:
        return self.from_scores(features.scores(self.coefficients))

    def forecast(self, encoder: Encoder, inputs: Inputs, rows: Ints) -> Forecast:
        return self.from_scores(encoder.scores(inputs, rows, self.coefficients))

    def from_scores(self, scores: Floats) -> Forecast:
        scores = scores + self.intercepts[:, None].astype(scores.dtype)
        return Forecast(probabilities(scores).T if self.classifies else scores[0])

    def equation(self) -> Equation:
        return Equation(self.coefficients, self.intercepts)

    def save(self) -> Arrays:
        return {"coefficients": self.coefficients, "intercepts": self.intercepts}

    def importances(self) -> Floats:
        assert self.variances is not None
        return (self.coefficients**2).sum(axis=0) * self.variances


@dataclass
class LinearPath(Fits):
    models: Sequence[LinearModel]
    variances: Callable[[], Floats]
    """Of the features, on any scale."""
    polish: Callable[[int], LinearModel] | None = None
    training: Features | None = None
    """The training rows' features as the solver had them, unless it worked from their Gram matrix."""
    training_errors: Floats | None = None
    are_small = True

    def forecasts(self, sample: Sample, rows: Rows) -> Iterator[Forecast]:
        outputs = len(self.models[0].intercepts)
        step = max(MOST_SCORES_AT_ONCE // (len(rows) * outputs), 1)
        for start in range(0, len(self.models), step):
            models = self.models[start : start + step]
            coefficients = np.vstack([model.coefficients for model in models])
            if self.training is not None and rows == sample.rows:
                scores = self.training.scores(coefficients)
            else:
                scores = sample.encoder.scores(sample.examples.inputs, rows.index, coefficients)
            yield from map(LinearModel.from_scores, models, np.split(scores, len(models)))

    def squared_errors(self, sample: Sample, rows: Rows) -> Floats | None:
        if self.training_errors is not None and rows == sample.rows:
            return self.training_errors
        # Many rows would be encoded again for every few models, and one pass gives their Gram matrix.
        is_long = len(rows) * len(self.models) > 3 * MOST_SCORES_AT_ONCE and sample.encoder.width < 4 * len(self.models)
        if self.training is not None or not (sample.shares_gram or rows == sample.rows or is_long):
            return None
        moments = sample.moments_of(rows)
        residuals = np.ones((len(self.models), len(moments.mean)))
        residuals[:, :-1] = -np.concatenate([model.coefficients for model in self.models])
        bias = residuals @ moments.mean - np.concatenate([model.intercepts for model in self.models])
        errors = ((residuals @ moments.gram) * residuals).sum(axis=1) + moments.weight * bias**2
        # The error is what is left after large terms cancel. If little is left, it is mostly their rounding.
        return errors if (errors > 1e-7 * (residuals**2 @ moments.gram.diagonal())).all() else None

    def finish(self, at: int) -> Fitted:
        return replace(self.models[at] if self.polish is None else self.polish(at), variances=self.variances())
