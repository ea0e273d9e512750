"""Scalers. Each matches its namesake in scikit-learn, and counts a row by its weight.

`apply` writes its result to `out`, and may overwrite its input.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from whyfit.arrays import Floats
from whyfit.preprocess.moments import Spread
from whyfit.preprocess.options import Scale
from whyfit.preprocess.quantiles import quantiles, sorted_columns

MOST_QUANTILES = 1000


@dataclass(frozen=True)
class Affine:
    shift: Floats
    scale: Floats

    def apply(self, block: Floats, out: Floats) -> Floats:
        block -= self.shift
        return np.multiply(block, 1 / self.scale, out=out)


@dataclass(frozen=True)
class Whitening:
    """Removes correlations and then turns back (ZCA), so that each feature stays nearest to its own column."""

    shift: Floats
    scale: Floats
    axes: Floats
    lengths: Floats

    def apply(self, block: Floats, out: Floats) -> Floats:
        out[:] = (Affine(self.shift, self.scale).apply(block, block) @ self.axes / self.lengths) @ self.axes.T
        return out


@dataclass(frozen=True)
class Ranks:
    """Maps each column to its quantile, from 0 to 1."""

    knots: Floats

    def apply(self, block: Floats, out: Floats) -> Floats:
        levels = np.linspace(0, 1, self.knots.shape[1])
        for at, knots in enumerate(self.knots):
            values = block[:, at]
            ranks = np.interp(values, knots, levels)
            if (knots[1:] == knots[:-1]).any():  # a value that many rows share gets the middle of their ranks
                ranks = (ranks - np.interp(-values, -knots[::-1], -levels[::-1])) / 2
            out[:, at] = np.where(values <= knots[0], 0, np.where(values >= knots[-1], 1, ranks))
        return out


Scaler: TypeAlias = Affine | Whitening | Ranks


def scaler_type(scale: Scale) -> type[Scaler]:
    return Whitening if scale == "whiten" else Ranks if scale == "quantile" else Affine


def learn_scaler(scale: Scale, spread: Spread, weight: float, rows: Callable[[], Floats], by: Floats | None) -> Scaler:
    """`rows` gives a copy of the training rows, with weights `by`, for the scalers that need more than their spread."""
    width = len(spread.mean)
    if scale == "none":
        return Affine(np.zeros(width), np.ones(width))
    standard = Affine(spread.mean, np.where(spread.varies, np.sqrt(spread.squares / weight), 1))
    if scale == "standard":
        return standard
    block = rows()
    if scale == "whiten":
        return _whitening(standard, block, by)
    if scale == "quantile":
        return Ranks(_quantiles(block, np.linspace(0, 1, min(MOST_QUANTILES, max(len(block), 2))), by).T.copy())
    if scale == "minmax":
        low, high = block.min(axis=0), block.max(axis=0)
        return Affine(low, np.where(high > low, high - low, 1))
    low, middle, high = _quantiles(block, np.array([0.25, 0.5, 0.75]), by)
    return Affine(middle, np.where(high > low, high - low, 1))


def _quantiles(block: Floats, levels: Floats, weights: Floats | None) -> Floats:
    if not block.shape[1]:
        return np.empty((len(levels), 0))
    if weights is not None:
        return np.quantile(block, levels, axis=0, weights=weights, method="inverted_cdf")
    return quantiles(sorted_columns(block), levels)


def _whitening(standard: Affine, block: Floats, weights: Floats | None) -> Whitening:
    shares = np.full(len(block), 1 / len(block)) if weights is None else weights / weights.sum()
    block = standard.apply(block, block) * np.sqrt(shares)[:, None]
    if block.shape[0] >= block.shape[1]:
        variances, axes = np.linalg.eigh(block.T @ block)
    else:
        axes, lengths, _ = np.linalg.svd(block.T, full_matrices=False)
        variances = lengths**2
    kept = variances > 1e-12 * variances.max(initial=0)
    return Whitening(standard.shift, standard.scale, axes[:, kept], np.sqrt(variances[kept]))
