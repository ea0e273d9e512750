"""What is predicted, and the form of a prediction."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from whyfit.arrays import Floats, Ints

Task: TypeAlias = Literal["regression", "classification"]


@dataclass(frozen=True)
class Forecast:
    values: Floats
    """A number for each row, or a row of class probabilities."""
    labels: Ints | None = None
    """The classes decided on, from a model that does not simply take the likeliest."""

    @classmethod
    def joined(cls, pieces: Sequence["Forecast"]) -> "Forecast":
        values = np.concatenate([piece.values for piece in pieces])
        if all(piece.labels is None for piece in pieces):
            return cls(values)
        return cls(values, np.concatenate([Goal().decide(piece) for piece in pieces]))

    @classmethod
    def of_outputs(cls, outputs: Floats, units: Floats | None) -> "Forecast":
        """A row for each row: a standardised target, given its mean and deviation, or else the classes' logits."""
        return cls(probabilities(outputs.T).T if units is None else outputs[:, 0] * units[1] + units[0])

    def take(self, rows: Ints) -> "Forecast":
        return Forecast(self.values[rows], None if self.labels is None else self.labels[rows])

    @classmethod
    def mean(cls, forecasts: Sequence["Forecast"], shares: Floats) -> "Forecast":
        return cls(np.tensordot(shares, [each.values for each in forecasts], 1))


@dataclass(frozen=True)
class Goal:
    """The target's classes, if it has any, and how to decide between them."""

    classes: int = 0
    positive: int | None = None
    threshold: float | None = None

    def decide(self, forecast: Forecast) -> Ints:
        if self.threshold is not None and self.positive is not None:
            above = forecast.values[:, self.positive] >= self.threshold
            return (above == bool(self.positive)).astype(int)
        return forecast.values.argmax(axis=1) if forecast.labels is None else forecast.labels


def probabilities(scores: Floats) -> Floats:
    """A row for each class. A single row of scores is the second class's against the first."""
    if len(scores) == 1:
        out = np.empty((2, scores.shape[1]), scores.dtype)
        odds = np.exp(np.clip(scores[0], -80, 80))
        np.divide(1, 1 + odds, out=out[0])
        np.multiply(odds, out[0], out=out[1])
        return out
    out = np.exp(np.maximum(scores - scores.max(axis=0), -80))
    return np.divide(out, out.sum(axis=0), out=out)
