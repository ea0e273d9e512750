"""Means and spreads that can be pooled, so that each row is read once however many folds train on it.

Each part is centred on its own mean and parts are only ever added. Taking a fold away from a total would be as
quick, but one wild held-out value would then wipe out the digits of the training rows.

A long sum rounds, so what is left of the mean after centring is measured and taken out too. Otherwise a column that is
the same in every row would seem to vary, and be scaled up to pure noise.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whyfit.arrays import Floats, Ints
from whyfit.preprocess.features import Features


@dataclass(frozen=True)
class Spread:
    """Column by column: the weight of the values that are present, their mean, and their squared deviations."""

    weight: Floats
    mean: Floats
    squares: Floats

    @classmethod
    def of(cls, block: Floats, weights: Floats | None, complete: bool = True) -> "Spread":
        """Overwrites the block."""
        weights = np.ones(len(block)) if weights is None else weights
        weight = np.full(block.shape[1], weights.sum())
        if not complete:
            present = ~np.isnan(block)
            weight = weights @ present
            block = np.where(present, block, 0.0)
        mean = weights @ block / np.where(weight > 0, weight, 1)
        block -= mean
        if not complete:
            block *= present
        left = weights @ block / np.where(weight > 0, weight, 1)
        return cls(weight, mean + left, np.maximum(weights @ np.square(block, out=block) - weight * left**2, 0))

    @classmethod
    def pooled(cls, parts: Sequence["Spread"]) -> "Spread":
        weights, means = np.array([part.weight for part in parts]), np.array([part.mean for part in parts])
        weight = weights.sum(axis=0)
        mean = (weights * means).sum(axis=0) / np.where(weight > 0, weight, 1)
        return cls(weight, mean, sum(part.squares for part in parts) + (weights * (means - mean) ** 2).sum(axis=0))

    def take(self, columns: Ints | slice) -> "Spread":
        return Spread(self.weight[columns], self.mean[columns], self.squares[columns])

    @property
    def varies(self) -> Floats:
        """Whether each column varies by more than the rounding of its mean."""
        return self.squares > self.weight * (1e-13 * self.mean) ** 2


@dataclass(frozen=True)
class Moments:
    """The total weight of some rows, their mean, and their Gram matrix about that mean."""

    weight: float
    mean: Floats
    gram: Floats

    @classmethod
    def of(cls, features: Features, weights: Floats | None, target: Floats | None = None) -> "Moments":
        """Of the features, and then of the target if there is one. Overwrites the dense features."""
        dense, hot = features.dense, features.sparse
        weighted = weights is not None
        weights = np.ones(len(dense)) if weights is None else weights
        weight, root = weights.sum(), np.sqrt(weights)
        split, width = dense.shape[1], features.width
        size = width + (target is not None)
        mean, gram = np.empty(size), np.empty((size, size))

        mean[:width] = features.sums(weights[None])[0] / weight
        dense -= mean[:split]
        left = weights @ dense / weight
        mean[:split] += left
        if weighted:
            dense *= root[:, None]
        gram[:split, :split] = dense.T @ dense - np.outer(weight * left, left)
        if hot is not None:
            hot = hot.multiply(root[:, None]).tocsr() if weighted else hot
            across = hot.T.tocsr()
            share = mean[split:width]
            gram[split:width, :split] = across @ dense - np.outer(weight * share, left)
            gram[:split, split:width] = gram[split:width, :split].T
            gram[split:width, split:width] = (across @ hot).toarray() - np.outer(weight * share, share)
        if target is not None:
            mean[width] = weights @ target / weight
            centred = (target - mean[width]) * root
            gram[width, :width] = gram[:width, width] = Features(dense, hot).sums(centred[None])[0]
            gram[width, width] = centred @ centred
        return cls(weight, mean, gram)

    @classmethod
    def pooled(cls, parts: Sequence["Moments"]) -> "Moments":
        if len(parts) == 1:
            return parts[0]
        weights, means = np.array([part.weight for part in parts]), np.array([part.mean for part in parts])
        mean = weights @ means / weights.sum()
        apart = (means - mean) * np.sqrt(weights)[:, None]
        gram = apart.T @ apart
        for part in parts:
            gram += part.gram
        return cls(weights.sum(), mean, gram)

    @property
    def spread(self) -> Spread:
        return Spread(np.full(len(self.mean), self.weight), self.mean, np.maximum(self.gram.diagonal(), 0))

    def rescaled(self, columns: Ints, shift: Floats, scale: Floats) -> "Moments":
        """Of some columns, after `(x - shift) / scale`."""
        gram = self.gram if len(columns) == len(self.mean) else self.gram[columns][:, columns]
        return Moments(self.weight, (self.mean[columns] - shift) / scale, gram / np.outer(scale, scale))
