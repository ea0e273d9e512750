"""One fold's rows, in the form that a stack gathers its batches from."""

import hashlib
from dataclasses import dataclass

import numpy as np

from whyfit.arrays import Floats, Ints
from whyfit.families.mlp.network import Network
from whyfit.families.mlp.numbers import Ramps, bent
from whyfit.families.mlp.params import MOST_LEVELS_ONE_HOT, MlpParams
from whyfit.families.mlp.shape import Shape, padded
from whyfit.families.protocol import Lesson
from whyfit.lazy import lazy
from whyfit.preprocess.inputs import chunks

MOST_ROWS_TO_SCORE = 16_384
"""Of the watched rows and of the held-out ones, after each epoch."""
FEWEST_ROWS_TO_STOP_EARLY = 20


@dataclass(frozen=True)
class Levels:
    """Where each one-hot feature enters the network: as an input of its own, or as a learned vector."""

    columns: Ints
    """For each feature, its category. The small categories come first."""
    places: Ints
    """For each feature, its input or its vector."""
    unknown: Ints
    """For each category, the place of a level that has no feature."""
    one_hot: int
    inputs: int
    vectors: int

    @classmethod
    def of(cls, owners: Ints, embeds: bool) -> "Levels":
        _, owners, counts = np.unique(owners, return_inverse=True, return_counts=True)
        is_large = (counts > MOST_LEVELS_ONE_HOT) & embeds
        columns, large = np.argsort(np.argsort(is_large, kind="stable"))[owners], is_large[owners]
        places = np.where(large, large.cumsum(), (~large).cumsum()) - 1
        one_hot, embedded = int((~is_large).sum()), int(is_large.sum())
        inputs = padded(int((~large).sum()) + 1) if one_hot else 0
        unknown = np.append(np.full(one_hot, inputs - 1), large.sum() + np.arange(embedded))
        return cls(columns, places, unknown, one_hot, inputs, padded(int(large.sum()) + embedded, 256))


@dataclass(frozen=True, eq=False)
class Material:
    """The sample's rows, and after them the held-out rows whose loss is reported."""

    lesson: Lesson
    shape: Shape
    ramps: Ramps
    levels: Levels
    numbers: Floats
    codes: Ints
    target: Floats
    weights: Floats
    units: Floats | None

    @classmethod
    def of(cls, lesson: Lesson, params: MlpParams) -> "Material":
        sample, random = lesson.sample, np.random.default_rng([lesson.sample.seed, 6])
        examples, encoder, classes = sample.examples, sample.encoder, sample.classes
        held_out = np.empty(0, int) if lesson.held_out is None else lesson.held_out.index
        if len(classes):
            held_out = held_out[np.isin(examples.target[held_out], classes)]
        rows = np.append(sample.rows.index, random.permutation(held_out)[:MOST_ROWS_TO_SCORE])
        units = None if len(classes) else sample.standard_target()[1]
        target = examples.target[rows]
        target = np.searchsorted(classes, target) if units is None else (target - units[0]) / units[1]
        weights = np.ones(len(rows)) if examples.weights is None else examples.weights[rows]

        levels = Levels.of(
            examples.inputs.layout.groups_of(encoder.slots[: encoder.width - encoder.dense_width]), params.embedding > 0
        )
        numbers = np.empty((len(rows), encoder.dense_width), np.float32)
        codes = np.tile(levels.unknown.astype(np.int32), (len(rows), 1))
        for span in chunks(len(rows), encoder.cells_per_row(examples.inputs) + codes.shape[1]):
            features = encoder.encode(examples.inputs, rows[span])
            numbers[span] = bent(features.dense, params.clip)
            if features.sparse is not None:
                row, feature = features.sparse.nonzero()
                codes[span][row, levels.columns[feature]] = levels.places[feature]

        shape = Shape(
            numeric=numbers.shape[1],
            bins=params.bins or 0,
            one_hot=levels.one_hot,
            levels=levels.inputs,
            embedded=codes.shape[1] - levels.one_hot,
            vectors=levels.vectors,
            embedding=params.embedding,
            hidden=tuple(params.hidden or ()),
            outputs=len(classes) if len(classes) > 2 else 1,
            classifies=units is None,
        )
        ramps = Ramps.learn(numbers[: len(sample)], shape.bins, np.random.default_rng([sample.seed, 7]))
        ramps = sample.start.predictor.ramps if sample.start else ramps
        weights = weights / weights[: len(sample)].mean()
        return cls(lesson, shape, ramps, levels, numbers, codes, target.astype(np.float32), weights, units)

    @lazy
    def held_out(self) -> Ints:
        return np.arange(len(self.lesson.sample), len(self.target))

    def split(self, early_stopping: bool) -> tuple[Ints, Ints]:
        """The rows to learn from, and those that early stopping watches."""
        return self._set_aside if early_stopping else (np.arange(len(self.lesson.sample)), np.empty(0, int))

    @lazy
    def digest(self) -> str:
        digest = hashlib.sha256()
        for array in (self.numbers, self.codes, self.target, self.weights, self.held_out, self._set_aside[1]):
            digest.update(np.ascontiguousarray(array).ravel().data)
        return digest.hexdigest()

    def network(self, params: MlpParams, flat: Floats) -> Network:
        """The embeddings are multiplied into the first layer, which then takes plain one-hot features."""
        shape, levels, blocks = self.shape, self.levels, self.shape.views(flat)
        layers = 2 * (len(shape.hidden) + 1)
        (first, *weights), (bias, *biases) = blocks[:layers:2], (each[0] for each in blocks[1:layers:2])
        numbers, one_hot, embedded = np.split(first, [shape.fixed_inputs - shape.levels, shape.fixed_inputs])
        by_level = np.empty((len(levels.places), first.shape[1]), flat.dtype)
        small = levels.columns < shape.one_hot
        by_level[small] = one_hot[levels.places[small]]
        for at in range(shape.embedded):
            into, own = (
                embedded[at * shape.embedding : (at + 1) * shape.embedding],
                levels.columns == shape.one_hot + at,
            )
            unknown = blocks[-1][levels.unknown[shape.one_hot + at]] @ into
            by_level[own], bias = blocks[-1][levels.places[own]] @ into - unknown, bias + unknown
        return Network(params, self.ramps, [np.vstack([numbers, by_level]), *weights], [bias, *biases], self.units)

    @lazy
    def _set_aside(self) -> tuple[Ints, Ints]:
        sample = self.lesson.sample
        if len(sample) < FEWEST_ROWS_TO_STOP_EARLY:
            return self.split(early_stopping=False)
        (watched,) = sample.set_aside(min(0.1 if len(sample) >= 500 else 0.2, MOST_ROWS_TO_SCORE / len(sample)))
        return np.flatnonzero(~watched), np.flatnonzero(watched)
