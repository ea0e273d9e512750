"""Sampling that shows hard rows more often."""

import numpy as np

from whyfit.arrays import Floats, Ints

MOST_EMPHASIS = 4
"""Under `hard`, a row's chance stays within this factor of that of a row with the mean loss."""


def hard(losses: Floats, random: np.random.Generator) -> tuple[Ints, Floats]:
    """Rows drawn by their last loss, and weights that undo the emphasis, so that the model is not biased by it."""
    chances = np.clip(losses.astype(float) / (losses.mean(dtype=float) or 1), 1 / MOST_EMPHASIS, MOST_EMPHASIS)
    chances /= chances.mean()
    # Evenly spaced draws give each row its due to within one showing.
    drawn = chances.cumsum().searchsorted(np.arange(len(losses)) + random.random()).clip(max=len(losses) - 1)
    order = random.permutation(drawn)
    return order, 1 / chances[order]
