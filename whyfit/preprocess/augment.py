"""Noisy copies of a fold's training rows."""

import numpy as np

from whyfit.preprocess.inputs import Inputs
from whyfit.preprocess.sample import Sample


def augmented(sample: Sample) -> Sample:
    if (options := sample.options.augment) is None:
        return sample
    deviations = np.sqrt(sample.examples.spread(sample.rows).squares / sample.weight)

    def shaken(inputs: Inputs, copies: slice) -> Inputs:
        noise = np.random.default_rng([sample.seed, 12]).standard_normal(inputs.numbers[copies].shape)
        inputs.numbers[copies] += noise * (options.noise * deviations)
        return inputs

    return sample.with_copies(np.tile(sample.rows.index, options.copies), shaken)
