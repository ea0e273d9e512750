"""Imputation, clipping, scaling and products of the numeric columns."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace

import numpy as np

from whyfit.arrays import Arrays, Floats, Ints
from whyfit.preprocess import polynomial
from whyfit.preprocess.fences import fences, telling
from whyfit.preprocess.inputs import Inputs, chunks
from whyfit.preprocess.moments import Spread
from whyfit.preprocess.options import Preprocess
from whyfit.preprocess.scaling import Affine, Scaler, learn_scaler, scaler_type


@dataclass(frozen=True)
class Numbers:
    columns: Ints
    """Those that vary among the training rows. The others can teach nothing."""
    fill: Floats
    fences: Floats | None
    scaler: Scaler
    degree: int = 1
    rescaler: Scaler | None = None

    @classmethod
    def learn(
        cls, inputs: Inputs, rows: Ints, weights: Floats | None, spread: Spread, columns: Ints, options: Preprocess
    ) -> "Numbers":
        """`spread` is that of all the rows' numbers."""
        spread, bounds = spread.take(columns), None
        if options.outliers == "clip":
            bounds = fences(inputs.gather(telling(rows), columns))
            spread = _spread(
                rows, weights, len(columns), lambda some: inputs.gather(some, columns).clip(*bounds), inputs.complete
            )
        weight = len(rows) if weights is None else weights.sum()
        raw = cls(columns, spread.mean, bounds, Affine(np.zeros(0), np.ones(0)))
        scaler = learn_scaler(options.scale, spread, weight, lambda: raw.filled(inputs, rows), weights)
        numbers = replace(raw, scaler=scaler, degree=options.polynomial)
        if options.polynomial == 1:
            return numbers

        def products(some: Ints) -> Floats:
            return numbers.encode(inputs, some, np.empty((len(some), numbers.width)))

        spread = _spread(rows, weights, numbers.width, products, complete=True)
        return replace(numbers, rescaler=learn_scaler(options.scale, spread, weight, lambda: products(rows), weights))

    @property
    def width(self) -> int:
        return polynomial.count_terms(len(self.columns), self.degree)

    def filled(self, inputs: Inputs, rows: Ints) -> Floats:
        block = inputs.gather(rows, self.columns)
        if not inputs.complete:
            np.copyto(block, self.fill, where=np.isnan(block))
        return block if self.fences is None else block.clip(*self.fences, out=block)

    def encode(self, inputs: Inputs, rows: Ints, out: Floats) -> Floats:
        for chunk in chunks(len(rows), max(self.width, inputs.numbers.shape[1])):
            block = self.filled(inputs, rows[chunk])
            if self.degree == 1:
                self.scaler.apply(block, out[chunk])
            elif self.rescaler is None:
                out[chunk] = polynomial.expand(self.scaler.apply(block, block), self.degree)
            else:
                self.rescaler.apply(polynomial.expand(self.scaler.apply(block, block), self.degree), out[chunk])
        return out

    def save(self) -> Arrays:
        arrays = {"columns": self.columns, "fill": self.fill} | ({} if self.fences is None else {"fences": self.fences})
        for name, scaler in (("scaler", self.scaler), ("rescaler", self.rescaler)):
            if scaler is not None:
                arrays |= {f"{name}.{field.name}": getattr(scaler, field.name) for field in fields(scaler)}
        return arrays

    @classmethod
    def load(cls, arrays: Arrays, options: Preprocess) -> "Numbers":
        def scaler(name: str) -> Scaler:
            kind = scaler_type(options.scale)
            return kind(*(arrays[f"{name}.{field.name}"] for field in fields(kind)))

        rescaler = scaler("rescaler") if options.polynomial > 1 else None
        return cls(
            arrays["columns"], arrays["fill"], arrays.get("fences"), scaler("scaler"), options.polynomial, rescaler
        )


def _spread(rows: Ints, weights: Floats | None, width: int, block: Callable[[Ints], Floats], complete: bool) -> Spread:
    """A chunk at a time, so that the rows are never all held."""
    spans = chunks(len(rows), width, at_least=64)
    return Spread.pooled(
        [Spread.of(block(rows[each]), None if weights is None else weights[each], complete) for each in spans]
    )
