"""Transforms of a regression target."""

import numpy as np

from whyfit.arrays import Floats
from whyfit.preprocess.options import TargetTransform

LARGEST = 1e100
"""Inputs and predictions stay within this, so that sums of their squares are finite."""

MUST_EXCEED = {"log": 0, "log1p": -1}


def forward(transform: TargetTransform, values: Floats) -> Floats:
    if transform == "none":
        return values
    with np.errstate(all="ignore"):  # rows that are left out may hold anything
        return np.log(values) if transform == "log" else np.log1p(values)


def backward(transform: TargetTransform, values: Floats) -> Floats:
    if transform == "none":
        return np.clip(values, -LARGEST, LARGEST)
    bounded = np.minimum(values, np.log(LARGEST))
    return np.exp(bounded) if transform == "log" else np.expm1(bounded)
