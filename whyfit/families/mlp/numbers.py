"""What a network does to its scaled numbers before the first layer."""

from dataclasses import dataclass

import numpy as np

from whyfit.arrays import Floats

LARGEST = 1e30
"""Within float32."""
HEIGHT = 0.25
"""Of a ramp. A higher one is learned sooner than the number itself, and fits noise on a smooth target."""
MOST_ROWS = 4096


@dataclass(frozen=True)
class Ramps:
    """Each rises between two quantiles of a number. A layer adds them up to any broken line, which it
    would take many epochs to build from the number alone (Gorishniy et al., 2022)."""

    slopes: Floats
    """A row for each number, and a column for each of its ramps."""
    offsets: Floats

    @classmethod
    def learn(cls, numbers: Floats, bins: int, random: np.random.Generator) -> "Ramps":
        slopes, offsets = np.zeros((2, numbers.shape[1], bins), np.float32)
        for at, column in enumerate(numbers[random.permutation(len(numbers))[:MOST_ROWS]].T if bins else ()):
            values, counts = np.unique(column, return_counts=True)
            # By the counts' roots, so that a value that most rows share does not take all the quantiles.
            ranks = np.sqrt(counts).cumsum()
            edges = np.unique(values[ranks.searchsorted(np.linspace(0, ranks[-1], bins + 1))]).astype(float)
            widths = np.maximum(np.diff(edges), 1 / LARGEST)
            slopes[at, : len(widths)], offsets[at, : len(widths)] = 2 / widths, -(edges[1:] + edges[:-1]) / widths
        return cls(slopes * HEIGHT, offsets * HEIGHT)

    def beside(self, numbers: Floats) -> Floats:
        """The numbers, and then each one's ramps."""
        if not self.slopes.size:
            return numbers
        ramps = numbers.repeat(self.slopes.shape[1], axis=1)
        ramps *= self.slopes.ravel()
        ramps += self.offsets.ravel()
        return np.hstack([numbers, ramps.clip(-HEIGHT, HEIGHT, out=ramps)])


def bent(numbers: Floats, clip: float | None) -> Floats:
    """Nearly unchanged around zero, and never beyond `clip` (Holzmüller et al., 2024)."""
    numbers = np.clip(numbers, -LARGEST, LARGEST)
    return numbers / np.hypot(1, numbers / clip) if clip else numbers
