"""What a family is given to learn from."""

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from whyfit.arrays import Floats, Ints, Precision
from whyfit.budget import Budget
from whyfit.lazy import lazy
from whyfit.preprocess.encoder import Encoder
from whyfit.preprocess.encoding import learn_encoder
from whyfit.preprocess.examples import Examples
from whyfit.preprocess.features import Features
from whyfit.preprocess.inputs import Inputs, chunks
from whyfit.preprocess.moments import Moments, Spread
from whyfit.preprocess.options import Preprocess
from whyfit.preprocess.polynomial import count_terms
from whyfit.preprocess.rows import Cell, Rows, shuffled
from whyfit.preprocess.start import Start

FEWEST_CELLS_FOR_SINGLE_PRECISION = 1_000_000


@dataclass(frozen=True)
class Sample:
    """A fold's training rows. Each view of them is built when a family first asks for it."""

    examples: Examples
    rows: Rows
    options: Preprocess
    shares_gram: bool
    seed: int
    threads: int
    budget: Budget
    needs_dense: bool = False
    """The family cannot learn from sparse terms."""
    start: Start | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def within(self, budget: Budget) -> "Sample":
        """The same sample, with the views that are already built."""
        other = copy(self)
        vars(other)["budget"] = budget
        return other

    def changed(self, rows: Ints, **examples: Any) -> "Sample":
        """On other rows, which may repeat, of examples with these changes."""
        others, cell = replace(self.examples, **examples), Cell(rows)
        others.prepare([cell], gram=False)
        return replace(self, examples=others, rows=Rows((cell,)))

    @property
    def units(self) -> Ints:
        """For each of the table's rows. A copy that is given its row's stays with it in a solver's own checks."""
        return np.arange(len(self.examples.inputs)) if self.examples.units is None else self.examples.units

    def with_copies(self, sources: Ints, vary: Callable[[Inputs, slice], Inputs]) -> "Sample":
        """The copies come after the table's own rows, which keep their numbers. `vary` alters them."""
        examples, count = self.examples, len(self.examples.inputs)
        every = np.append(np.arange(count), sources)
        return self.changed(
            np.append(self.rows.index, np.arange(count, len(every))),
            inputs=replace(vary(examples.inputs.take(every), slice(count, None)), origin=examples.inputs.origin),
            target=examples.target[every],
            weights=examples.weights_of(every),
            units=self.units[every],
            copies=examples.copies + len(sources),
        )

    @lazy
    def encoder(self) -> Encoder:
        if self.start:
            return self.start.encoder
        return learn_encoder(self.examples, self.rows.index, *self._inputs, self.options, self.seed, self.needs_dense)

    @lazy
    def spread(self) -> tuple[Floats, Floats]:
        """Each feature's mean and variance. After a plain shift and scale they need no pass over the rows."""
        encoder, scaler = self.encoder, self.encoder.plain_scaler
        if scaler is None:
            return self.compact.spread(self.shares)
        numbers, shares = self._inputs[0].take(encoder.numbers.columns), self._inputs[1][encoder.slots] / self.weight
        mean = np.append((numbers.mean - scaler.shift) / scaler.scale, shares)
        return mean, np.append(numbers.squares / (self.weight * scaler.scale**2), shares * (1 - shares))

    @lazy
    def weights(self) -> Floats | None:
        return self.examples.weights_of(self.rows.index)

    @lazy
    def classes(self) -> Ints:
        """The classes that these rows have, which may be fewer than the table's. Empty for regression."""
        if not self.examples.classes:
            return np.empty(0, int)
        return self.start.classes if self.start else np.flatnonzero(np.bincount(self.examples.target[self.rows.index]))

    @lazy
    def target(self) -> Floats:
        """Numbers, or places in `classes`."""
        target = self.examples.target[self.rows.index]
        return target if len(self.classes) == self.examples.classes else np.searchsorted(self.classes, target)

    @lazy
    def features(self) -> Features:
        """Shared with the scoring of these rows: do not overwrite."""
        return self.encode()

    @lazy
    def shares(self) -> Floats:
        """The weights, adding up to one."""
        return np.full(len(self), 1 / len(self)) if self.weights is None else self.weights / self.weights.sum()

    @property
    def weight(self) -> float:
        return len(self) if self.weights is None else float(self.weights.sum())

    @property
    def cells(self) -> int:
        """In all the table's rows, with a category counted once."""
        inputs = self.examples.inputs
        rows = len(inputs) * (1 + (self.options.augment.copies if self.options.augment else 0))
        return rows * (
            count_terms(len(inputs.positions), self.options.polynomial)
            + inputs.values_per_row
            - inputs.numbers.shape[1]
            + 1
        )

    @property
    def suits_single_precision(self) -> bool:
        """Passes over a large table are bound by memory, and scaled columns lose nothing that matters in half of it."""
        large = len(self) * self.encoder.width >= FEWEST_CELLS_FOR_SINGLE_PRECISION and not self.encoder.is_sparse
        return large and self.options.scale != "none" and self.options.polynomial == 1

    @lazy
    def compact(self) -> Features:
        """The features for a solver that passes over them many times."""
        return self.encode(np.float32) if self.suits_single_precision else self.features

    def encode(self, dtype: Precision = np.float64) -> Features:
        return self.encoder.encode(self.examples.inputs, self.rows.index, dtype)

    def features_of(self, rows: Rows) -> Features:
        return self.features if rows == self.rows else self.encoder.encode(self.examples.inputs, rows.index)

    def standard_target(self) -> tuple[Floats, Floats]:
        """The target standardised, and the mean and the deviation that undo that."""
        if self.start:
            mean, deviation = units = self.start.predictor.units
            return (self.target - mean) / deviation, units
        mean = np.average(self.target, weights=self.weights)
        deviation = np.sqrt(np.average((self.target - mean) ** 2, weights=self.weights)) or 1.0
        return (self.target - mean) / deviation, np.array([mean, deviation])

    def set_aside(self, fraction: float, most: int = 1) -> list[Ints]:
        """Masks, each of that share of the rows, for a solver's own checks. They split the rows as validation does:
        whole groups, or the latest period. None takes all the rows of a class."""
        random, step, units = np.random.default_rng(self.seed), round(1 / fraction), self.examples.units
        kinds = self.target if len(self.classes) else np.zeros(len(self), int)
        places = np.empty(len(self), int)
        places[shuffled(len(self), kinds, random)] = np.arange(len(self))
        if units is not None and len(found := np.unique(units[self.rows.index])) >= step:
            ranks = np.searchsorted(found, units[self.rows.index])
            if self.examples.in_time:
                places, most = (len(found) - 1 - ranks) * step // len(found), 1
            else:
                places = random.permutation(len(found))[ranks]
        masks = (places % step == part for part in range(most))
        return [mask & (np.bincount(kinds, ~mask)[kinds] > 0) for mask in masks]

    @lazy
    def moments(self) -> Moments:
        """Of the features and then the target."""
        return self._encoded(self._shared) if self.shares_gram else self._summed(self.rows)

    def moments_of(self, rows: Rows) -> Moments:
        """Of any rows, encoded as these are."""
        if rows == self.rows:
            return self.moments
        return self._encoded(self.examples.moments(rows)) if self.shares_gram else self._summed(rows)

    def in_chunks(self, rows: Rows | None = None) -> Iterator[tuple[Features, Floats | None, Floats]]:
        """Features, weights and numeric targets, a few rows at a time."""
        index, width, examples = (rows or self.rows).index, self.encoder.width, self.examples
        for some in (index[chunk] for chunk in chunks(len(index), width, at_least=8 * width)):
            yield self.encoder.encode(examples.inputs, some), examples.weights_of(some), examples.target[some]

    def _summed(self, rows: Rows) -> Moments:
        return reduce(lambda *both: Moments.pooled(both), (Moments.of(*chunk) for chunk in self.in_chunks(rows)))

    @lazy
    def _inputs(self) -> tuple[Spread, Floats]:
        """The spread of the numeric columns, and the weight in each slot."""
        if not self.shares_gram:
            return self.examples.spread(self.rows), self.examples.counts(self.rows.index)
        shared, numeric = self._shared, len(self.examples.inputs.positions)
        return shared.spread.take(slice(numeric)), shared.mean[numeric:-1] * shared.weight

    @lazy
    def _shared(self) -> Moments:
        return self.examples.moments(self.rows)

    def _encoded(self, moments: Moments) -> Moments:
        encoder, scaler = self.encoder, self.encoder.plain_scaler
        assert scaler is not None
        unscaled = np.append(len(self.examples.inputs.positions) + encoder.slots, len(moments.mean) - 1)
        return moments.rescaled(
            np.concatenate([encoder.numbers.columns, unscaled]),
            np.concatenate([scaler.shift, np.zeros(len(unscaled))]),
            np.concatenate([scaler.scale, np.ones(len(unscaled))]),
        )
