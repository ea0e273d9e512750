"""The steps that change a fold's training rows, in their order. No held-out row is ever touched or made."""

from whyfit.preprocess.augment import augmented
from whyfit.preprocess.balance import balanced
from whyfit.preprocess.outliers import tamed
from whyfit.preprocess.replay import replayed
from whyfit.preprocess.sample import Sample


def prepared(sample: Sample) -> Sample:
    return augmented(balanced(replayed(tamed(sample))))
