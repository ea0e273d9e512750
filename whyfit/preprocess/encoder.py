"""Imputation, scaling, products and one-hot encoding, learned from some rows and applied to any."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from whyfit.arrays import Arrays, Floats, Ints, Precision
from whyfit.preprocess import polynomial
from whyfit.preprocess.features import Features, one_hot
from whyfit.preprocess.inputs import Inputs, Layout, chunks
from whyfit.preprocess.moments import Spread
from whyfit.preprocess.options import Preprocess
from whyfit.preprocess.scaling import Affine, Scaler, learn_scaler, scaler_type

MOST_LEVELS = 1000
"""Of one category. Rarer levels are encoded as unseen ones are: with no feature set."""


@dataclass(frozen=True)
class Encoder:
    columns: Ints
    """The numeric columns that vary among the training rows. The others can teach nothing."""
    fill: Floats
    slots: Ints
    """The slots that get a one-hot feature."""
    scaler: Scaler
    degree: int = 1
    rescaler: Scaler | None = None

    @classmethod
    def learn(
        cls,
        inputs: Inputs,
        rows: Ints,
        weights: Floats | None,
        spread: Spread,
        counts: Floats,
        options: Preprocess,
        kept: tuple[Ints, Ints] | None = None,
    ) -> "Encoder":
        """`spread` is that of the rows' numbers, and `counts` their weight in each slot. `kept` are the columns and
        the slots to use; left out, all that vary."""
        columns, slots = kept or (np.flatnonzero(spread.varies), _vocabulary(inputs.layout, counts))
        spread = spread.take(columns)
        weight = len(rows) if weights is None else weights.sum()
        scaler = learn_scaler(
            options.scale, spread, weight, lambda: _filled(inputs, rows, columns, spread.mean), weights
        )
        encoder = cls(columns, spread.mean, slots, scaler, options.polynomial)
        if options.polynomial == 1:
            return encoder
        products = encoder.numbers(inputs, rows)
        rescaler = learn_scaler(options.scale, Spread.of(products.copy(), weights), weight, lambda: products, weights)
        return replace(encoder, rescaler=rescaler)

    @property
    def numeric_width(self) -> int:
        return polynomial.count_terms(len(self.columns), self.degree)

    @property
    def width(self) -> int:
        return self.numeric_width + len(self.slots)

    @property
    def plain_scaler(self) -> Affine | None:
        """The scaler, if the numeric features are just the columns shifted and scaled."""
        return self.scaler if isinstance(self.scaler, Affine) and self.degree == 1 else None

    def cells_per_row(self, inputs: Inputs) -> int:
        return max(self.numeric_width, inputs.numbers.shape[1])

    def encode(self, inputs: Inputs, rows: Ints, dtype: Precision = np.float64) -> Features:
        return Features(self.numbers(inputs, rows, dtype), self._one_hot(inputs, rows, dtype))

    def scores(self, inputs: Inputs, rows: Ints, coefficients: Floats) -> Floats:
        """As `encode(...).scores(...)`, a chunk at a time. A plain scale goes into the coefficients, not the rows."""
        split, plain = self.numeric_width, self.plain_scaler
        numeric = coefficients[:, :split] / (plain.scale if plain else 1)
        out = np.empty((len(coefficients), len(rows)))
        for chunk in chunks(len(rows), self.cells_per_row(inputs), at_least=max(4 * len(coefficients), 16)):
            some = rows[chunk]
            block = _filled(inputs, some, self.columns, self.fill) if plain else self.numbers(inputs, some)
            out[:, chunk] = numeric @ block.T
        if plain:
            out -= (numeric @ plain.shift)[:, None]
        if len(self.slots):
            out += (self._one_hot(inputs, rows, np.float64) @ coefficients[:, split:].T).T
        return out

    def numbers(self, inputs: Inputs, rows: Ints, dtype: Precision = np.float64) -> Floats:
        out = np.empty((len(rows), self.numeric_width), dtype)
        for chunk in chunks(len(rows), self.cells_per_row(inputs)):
            block = _filled(inputs, rows[chunk], self.columns, self.fill)
            if self.degree == 1:
                self.scaler.apply(block, out[chunk])
            elif self.rescaler is None:
                out[chunk] = polynomial.expand(self.scaler.apply(block, block), self.degree)
            else:
                self.rescaler.apply(polynomial.expand(self.scaler.apply(block, block), self.degree), out[chunk])
        return out

    def _one_hot(self, inputs: Inputs, rows: Ints, dtype: Precision) -> Any:
        if not len(self.slots):
            return None
        places = np.full(inputs.layout.slots + 1, -1, np.int32)
        places[self.slots] = np.arange(len(self.slots))
        return one_hot(places[inputs.slots.take(rows, axis=0)], len(self.slots), dtype)

    def save(self) -> Arrays:
        arrays = {"columns": self.columns, "fill": self.fill, "slots": self.slots}
        for name, scaler in (("scaler", self.scaler), ("rescaler", self.rescaler)):
            if scaler is not None:
                arrays |= {f"{name}.{field.name}": getattr(scaler, field.name) for field in fields(scaler)}
        return arrays

    @classmethod
    def load(cls, arrays: Arrays, options: Preprocess) -> "Encoder":
        def scaler(name: str) -> Scaler:
            kind = scaler_type(options.scale)
            return kind(*(arrays[f"{name}.{field.name}"] for field in fields(kind)))

        rescaler = scaler("rescaler") if options.polynomial > 1 else None
        return cls(arrays["columns"], arrays["fill"], arrays["slots"], scaler("scaler"), options.polynomial, rescaler)


def _filled(inputs: Inputs, rows: Ints, columns: Ints, fill: Floats) -> Floats:
    block = inputs.gather(rows, columns)
    if not inputs.complete:
        np.copyto(block, fill, where=np.isnan(block))
    return block


def _vocabulary(layout: Layout, counts: Floats) -> Ints:
    kept = [np.empty(0, int)]
    for start, end in zip(layout.starts[:-1], layout.starts[1:], strict=True):
        seen = start + np.flatnonzero(counts[start:end])
        if len(seen) > 1:
            kept.append(np.sort(seen[np.argsort(-counts[seen], kind="stable")[:MOST_LEVELS]]))
    return np.concatenate(kept)
