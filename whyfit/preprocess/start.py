"""A trained model to go on from."""

from dataclasses import dataclass
from typing import Any

from whyfit.arrays import Floats, Ints
from whyfit.preprocess.encoder import Encoder
from whyfit.preprocess.inputs import Inputs


@dataclass(frozen=True)
class Start:
    encoder: Encoder
    """It is not learned again, since the model's weights are for its features."""
    predictor: Any
    classes: Ints
    old_rows: Inputs
    """Some that it learned from, for replaying."""
    old_target: Floats
