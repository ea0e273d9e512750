"""Conformal intervals, from the held-out residuals. They are wider where the model's errors are larger."""

import math
from dataclasses import dataclass

import numpy as np

from whyfit.arrays import Floats
from whyfit.errors import DataError

MOST_BINS, FEWEST_ROWS_A_BIN = 10, 200
MOST_KEPT, MOST_ROWS = 2000, 50_000


@dataclass(frozen=True)
class Residuals:
    knots: Floats
    """A row of predictions, and under each the mean size of the residuals there."""
    sizes: Floats
    """Of the residuals against that mean, rising."""

    @classmethod
    def of(cls, predictions: Floats, truth: Floats) -> "Residuals":
        step = len(truth) // MOST_ROWS + 1
        predictions, errors = predictions[::step].astype(float), np.abs(truth - predictions)[::step]
        bins = np.array_split(np.argsort(predictions), min(max(len(errors) // FEWEST_ROWS_A_BIN, 1), MOST_BINS))
        knots = np.array([[predictions[each].mean(), errors[each].mean()] for each in bins]).T
        knots[1] = np.maximum(knots[1], errors.mean() / 100 or 1)
        sizes = np.sort(errors / np.interp(predictions, *knots))
        return cls(knots, sizes[np.linspace(0, len(sizes) - 1, min(len(sizes), MOST_KEPT)).round().astype(int)])

    def around(self, predictions: Floats, level: float) -> Floats:
        """A lower and an upper end for each."""
        if not 0 < level < 1:
            raise DataError(f"`interval` is a share of the rows, such as 0.9, and not {level:g}.")
        if (rank := math.ceil(level * (len(self.sizes) + 1) - 1e-9)) > len(self.sizes):
            most = math.floor(10_000 * len(self.sizes) / (len(self.sizes) + 1)) / 10_000
            raise DataError(
                f"This model has too few held-out rows for an interval of {level:g}. Ask for {most:g} or less."
            )
        half = self.sizes[max(rank - 1, 0)] * np.interp(predictions, *self.knots)
        return np.column_stack([predictions - half, predictions + half])
