"""A fold's training rows without their outliers. The columns are clipped by the encoder, since new rows' are too."""

import numpy as np

from whyfit.preprocess.fences import fences, telling
from whyfit.preprocess.inputs import chunks
from whyfit.preprocess.sample import Sample


def tamed(sample: Sample) -> Sample:
    examples, rows, mode = sample.examples, sample.rows.index, sample.options.outliers
    if mode == "keep" or (mode == "clip" and examples.classes):
        return sample
    target = examples.target.copy()
    if not examples.classes:
        target[rows] = target[rows].clip(*fences(target[telling(rows), None]))
    if mode == "clip":
        return sample.changed(rows, target=target)

    inputs, wild = examples.inputs, target[rows] != examples.target[rows]
    low, high = fences(inputs.gather(telling(rows)))
    for span in chunks(len(rows), inputs.values_per_row):
        block = inputs.gather(rows[span])
        wild[span] |= ((block < low) | (block > high)).any(axis=1)
    # What most rows of a class have is no outlier, and is often what marks a rare class out.
    kinds = sample.target if examples.classes else np.zeros(len(rows), int)
    return sample.changed(rows[~(wild & (2 * np.bincount(kinds, wild) <= np.bincount(kinds))[kinds])])
