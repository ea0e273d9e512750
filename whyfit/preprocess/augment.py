"""Noisy copies of a fold's training rows."""

from dataclasses import replace

import numpy as np

from whyfit.arrays import Floats
from whyfit.preprocess.examples import Examples
from whyfit.preprocess.rows import Cell, Rows
from whyfit.preprocess.sample import Sample


def augmented(sample: Sample) -> Sample:
    """The copies come after the table's own rows, which keep their numbers."""
    if (options := sample.options.augment) is None:
        return sample
    examples, inputs = sample.examples, sample.examples.inputs
    sources, every = np.tile(sample.rows.index, options.copies), np.arange(len(inputs))
    deviations = np.sqrt(examples.spread(sample.rows).squares / sample.weight)
    noise = np.random.default_rng([sample.seed, 12]).standard_normal((len(sources), len(deviations)))
    numbers = inputs.gather(np.append(every, sources))
    numbers[len(inputs) :] += noise * (options.noise * deviations)

    def extended(values: Floats) -> Floats:
        return np.concatenate([values, values[sources]])

    more = Examples(
        replace(inputs, numbers=numbers, positions=np.arange(len(deviations)), slots=extended(inputs.slots)),
        extended(examples.target),
        None if examples.weights is None else extended(examples.weights),
        examples.classes,
        extended(every if examples.units is None else examples.units),  # a solver's checks keep a row with its copies
        examples.in_time,
    )
    rows = Rows((*sample.rows.cells, Cell(len(inputs) + np.arange(len(sources)))))
    more.prepare(rows.cells, gram=False)
    return replace(sample, examples=more, rows=rows)
