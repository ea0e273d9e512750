"""The target's mean at each level of a category that has too many levels for a feature each.

A training row's own target must not be in its mean, or a model would learn to read it there. So the training rows are
dealt into parts, and each part gets the means of the others."""

from dataclasses import dataclass, replace

import numpy as np

from whyfit.arrays import Arrays, Floats, Ints
from whyfit.data.table import Table
from whyfit.preprocess.inputs import Inputs
from whyfit.preprocess.layout import Layout

MOST_LEVELS = 1000
"""Of a category that is only one-hot encoded."""
MOST_CLASSES, PARTS = 10, 5


def crowded(layout: Layout) -> Ints:
    return np.flatnonzero([len(levels) > MOST_LEVELS for levels in layout.categories.values()])


@dataclass(frozen=True)
class Means:
    groups: Ints
    """For each feature, its category."""
    outputs: Ints
    """And its column of `table`."""
    classes: Ints
    """For each column of `table`. -1 for a number."""
    table: Floats
    """A row for each slot and, of zeros, one for unknown levels. In deviations of the target, from its mean."""
    own: tuple[Table | None, Ints, Floats] | None = None
    """The table that they were learned from, each row's part, and a table for each part, then for other rows."""

    @classmethod
    def learn(
        cls, inputs: Inputs, rows: Ints, target: Floats, weights: Floats | None, units: Ints, seed: int
    ) -> "Means | None":
        """`target` holds integers for classes. Rows of one unit stay in one part."""
        if not len(groups := crowded(inputs.layout)):
            return None
        weights = np.ones(len(rows)) if weights is None else weights / weights.mean()
        classes, values = _standardised(target, weights)
        parts = np.full(len(inputs), PARTS, np.int8)
        parts[rows] = (np.random.default_rng([seed, 16]).permutation(units.max() + 1) % PARTS)[units]
        tables = np.zeros((PARTS + 1, inputs.layout.slots + 1, len(classes)))
        for part, group in np.ndindex(PARTS + 1, len(groups)):
            if (others := parts[rows] != part).any():
                slots = inputs.slots[rows[others], groups[group]]
                for at, each in enumerate(values):
                    tables[part, :, at] += _shrunk(slots, each[others], weights[others], tables.shape[1])
        features = np.repeat(groups, len(classes)), np.tile(np.arange(len(classes)), len(groups))
        return cls(*features, classes, tables[-1], (inputs.origin, parts, tables))

    def only(self, features: Ints) -> "Means | None":
        return replace(self, groups=self.groups[features], outputs=self.outputs[features]) if len(features) else None

    def encode(self, inputs: Inputs, rows: Ints) -> Floats:
        slots = inputs.slots[rows[:, None], self.groups]
        if self.own is None or inputs.origin is not self.own[0]:
            return self.table[slots, self.outputs]
        return self.own[2][self.own[1][rows, None], slots, self.outputs]

    def save(self) -> Arrays:
        return {name: getattr(self, name) for name in ("groups", "outputs", "classes", "table")}


def _standardised(target: Floats, weights: Floats) -> tuple[Ints, Floats]:
    """A row for a number or for two classes, and else one for each of the commonest classes."""
    if target.dtype.kind == "f":
        classes, values = np.array([-1]), target[None]
    else:
        counts = np.bincount(target)
        classes = np.sort(np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), MOST_CLASSES)])
        classes = classes[-1:] if len(classes) == 2 else classes
        values = target == classes[:, None]
    centred = values - (values @ weights / len(weights))[:, None]
    deviations = np.sqrt(centred**2 @ weights / len(weights))
    return classes, centred / np.where(deviations > 0, deviations, 1)[:, None]


def _shrunk(slots: Ints, values: Floats, weights: Floats, count: int) -> Floats:
    """Towards zero, the more so the fewer rows a level has and the less levels differ: a random-effects estimate."""
    sizes, sums = np.bincount(slots, weights, count), np.bincount(slots, weights * values, count)
    squared_weights, total = np.bincount(slots, weights**2, count), np.average(values**2, weights=weights)
    # What two different rows of one level have in common is the variance between the levels.
    pairs = (sizes**2 - squared_weights).sum()
    between = (sums @ sums - (weights * values) @ (weights * values)) / pairs if pairs > 1e-6 else 0
    between = min(max(between, total / 1000), total * 0.99) or 1
    return sums * sizes / np.maximum(sizes**2 + squared_weights * (total - between) / between, 1e-300)
