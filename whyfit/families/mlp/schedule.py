"""How the learning rate moves."""

import math
from dataclasses import dataclass

import numpy as np

from whyfit.arrays import Floats
from whyfit.families.mlp.params import Schedule

RISE, FALL = 1.1, 0.5
PLATEAU_EPOCHS = 3
PLATEAU_GAIN = 1e-4


@dataclass(frozen=True)
class Pace:
    """The rate, and what a schedule remembers between epochs."""

    rate: float
    loss: float = math.inf
    stalled: int = 0

    def rates(self, schedule: Schedule, done: Floats) -> Floats:
        """For steps at which this share of the run is done."""
        return self.rate * ((1 + np.cos(np.pi * done)) / 2 if schedule == "cosine" else np.ones_like(done))

    def after(self, schedule: Schedule, train: float, watched: float, course: float) -> "Pace":
        """`course` is the cosine between the weights' movements in this epoch and in the one before."""
        if schedule == "bold_driver":
            return Pace(self.rate * (RISE if train < self.loss else FALL), train)
        if schedule == "adaptive":
            return Pace(self.rate * (RISE**course if course > 0 else FALL**-course))
        if schedule != "plateau":
            return self
        if (loss := train if math.isnan(watched) else watched) < self.loss * (1 - PLATEAU_GAIN):
            return Pace(self.rate, loss)
        if self.stalled < PLATEAU_EPOCHS:
            return Pace(self.rate, self.loss, self.stalled + 1)
        return Pace(self.rate * FALL, self.loss)
