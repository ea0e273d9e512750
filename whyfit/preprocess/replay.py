"""A fold's training rows with old ones mixed in, so that a model that goes on training does not forget them."""

import numpy as np

from whyfit.preprocess.sample import Sample

MOST_REPEATS = 10


def replayed(sample: Sample) -> Sample:
    """The old rows get as much say as the new."""
    if not (sample.options.replay and (start := sample.start)):
        return sample
    examples, count, old = sample.examples, len(sample.examples.inputs), len(start.old_rows)
    drawn, weights = np.resize(np.arange(old), min(len(sample), MOST_REPEATS * old)), examples.weights
    if weights is not None or len(drawn) < len(sample):
        weights = np.append(np.ones(count) if weights is None else weights, np.full(old, sample.weight / len(drawn)))
    # In time they come first, so that a solver's own checks are still on the latest rows.
    units = np.append(sample.units + old, np.arange(old))
    return sample.changed(
        np.append(sample.rows.index, count + np.sort(drawn)),
        inputs=examples.inputs.followed_by(start.old_rows),
        target=np.append(examples.target, start.old_target),
        weights=weights,
        units=units,
    )
