"""From inputs to features: learned from some rows, and applied to any."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from whyfit.arrays import Arrays, Floats, Ints, Precision
from whyfit.preprocess.features import Features, one_hot
from whyfit.preprocess.inputs import Inputs, chunks
from whyfit.preprocess.means import Means
from whyfit.preprocess.numbers import Numbers
from whyfit.preprocess.options import Preprocess
from whyfit.preprocess.projection import Projection
from whyfit.preprocess.scaling import Affine, Whitening
from whyfit.preprocess.terms import Terms

MOST_TERMS_SOLVED_DENSE = 1000


@dataclass(frozen=True)
class Encoder:
    """Its features are the numbers and the means, which are dense, and then the slots and the terms."""

    numbers: Numbers
    means: Means | None
    slots: Ints
    """Those that get a one-hot feature."""
    terms: Terms | None
    projection: Projection | None = None

    @property
    def ends(self) -> Ints:
        """Of each of the four kinds of feature, before any projection."""
        means, terms = len(self.means.groups) if self.means else 0, len(self.terms.kept) if self.terms else 0
        return np.cumsum([self.numbers.width, means, len(self.slots), terms])

    @property
    def width(self) -> int:
        components, replaced = self.projection.axes.shape if self.projection else (0, 0)
        return int(self.ends[-1]) - replaced + components

    @property
    def dense_width(self) -> int:
        components = len(self.projection.axes) if self.projection else 0
        return min(int(self.ends[1]) + components, self.width)

    @property
    def is_sparse(self) -> bool:
        """It has so many terms that neither its features nor their Gram matrix may be held dense."""
        return bool(self.terms and not self.projection and len(self.terms.kept) > MOST_TERMS_SOLVED_DENSE)

    @property
    def plain_scaler(self) -> Affine | None:
        """The scaler, if the features are just the numeric columns shifted and scaled, and the slots."""
        numbers = self.numbers
        if self.means or self.terms or self.projection or numbers.degree > 1 or numbers.fences is not None:
            return None
        return numbers.scaler if isinstance(numbers.scaler, Affine) else None

    @property
    def keeps_columns_apart(self) -> bool:
        """Each feature comes from one column."""
        return not (self.projection or self.numbers.degree > 1 or isinstance(self.numbers.scaler, Whitening))

    def cells_per_row(self, inputs: Inputs) -> int:
        """A chunk of rows costs a pass over the terms too, so they count for little."""
        return max(self.numbers.width, self.dense_width, inputs.numbers.shape[1], inputs.values_per_row // 8)

    def encode(self, inputs: Inputs, rows: Ints, dtype: Precision = np.float64) -> Features:
        split, dense = self.numbers.width, np.empty((len(rows), self.ends[1]), dtype)
        self.numbers.encode(inputs, rows, dense[:, :split])
        if self.means:
            dense[:, split:] = self.means.encode(inputs, rows)
        hot = self._one_hot(inputs, rows, dtype)
        if self.terms:
            terms = self.terms.encode(inputs, rows, dtype)
            hot = terms if hot is None else sparse.hstack([hot, terms], format="csr")
        return self.projection.apply(Features(dense, hot)) if self.projection else Features(dense, hot)

    def scores(self, inputs: Inputs, rows: Ints, coefficients: Floats) -> Floats:
        """As `encode(...).scores(...)`, a chunk at a time. A plain scale goes into the coefficients, not the rows."""
        split, plain, out = self.numbers.width, self.plain_scaler, np.empty((len(coefficients), len(rows)))
        spans = chunks(len(rows), self.cells_per_row(inputs), at_least=max(4 * len(coefficients), 16))
        if plain is None:
            for span in spans:
                out[:, span] = self.encode(inputs, rows[span]).scores(coefficients)
            return out
        numeric = coefficients[:, :split] / plain.scale
        for span in spans:
            out[:, span] = numeric @ self.numbers.filled(inputs, rows[span]).T
        out -= (numeric @ plain.shift)[:, None]
        if len(self.slots):
            out += (self._one_hot(inputs, rows, np.float64) @ coefficients[:, split:].T).T
        return out

    def _one_hot(self, inputs: Inputs, rows: Ints, dtype: Precision) -> Any:
        if not len(self.slots):
            return None
        places = np.full(inputs.layout.slots + 1, -1, np.int32)
        places[self.slots] = np.arange(len(self.slots))
        return one_hot(places[inputs.slots.take(rows, axis=0)], len(self.slots), dtype)

    def save(self) -> Arrays:
        steps = {
            "means": self.means.save() if self.means else {},
            "terms": vars(self.terms) if self.terms else {},
            "projection": vars(self.projection) if self.projection else {},
        }
        named = {f"{step}.{name}": array for step, arrays in steps.items() for name, array in arrays.items()}
        return {**self.numbers.save(), "slots": self.slots, **named}

    @classmethod
    def load(cls, arrays: Arrays, options: Preprocess) -> "Encoder":
        def step(kind: type, prefix: str) -> Any:
            own = {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
            return kind(**own) if own else None

        numbers, projection = Numbers.load(arrays, options), step(Projection, "projection.")
        return cls(numbers, step(Means, "means."), arrays["slots"], step(Terms, "terms."), projection)
