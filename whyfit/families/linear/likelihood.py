"""The logistic loss of a sample, with its gradient and curvature.

A point is a row for each output (one for two classes): the coefficients, and then the intercept.
"""

from dataclasses import dataclass

import numpy as np

from whyfit.arrays import Floats, Ints
from whyfit.lazy import lazy
from whyfit.preprocess.features import Features, squared
from whyfit.preprocess.inputs import chunks
from whyfit.preprocess.moments import Moments
from whyfit.task import probabilities

BLOCK_CELLS = 1_500_000
"""Rows are taken in blocks that stay in the cache between the product for the scores and the one for the gradient."""


@dataclass(frozen=True)
class State:
    point: Floats
    loss: float
    gradient: Floats
    probabilities: Floats
    """A row for each output."""


@dataclass(frozen=True)
class Likelihood:
    features: Features
    target: Ints
    shares: Floats
    """The rows' weights, adding up to one."""
    classes: int

    @property
    def shape(self) -> tuple[int, int]:
        return (1 if self.classes == 2 else self.classes), self.features.width + 1

    def start(self) -> Floats:
        """No coefficients, and the intercepts at the classes' shares."""
        logs = np.log(np.bincount(self.target, self.shares))
        point = np.zeros(self.shape)
        point[:, -1] = logs[1] - logs[0] if self.classes == 2 else logs - logs.mean()
        return point

    def at(self, point: Floats) -> State:
        dtype = self.features.dense.dtype
        loss, gradient = 0.0, np.zeros(self.shape)
        fitted = np.empty((len(point), len(self.target)), dtype)
        coefficients, intercepts = point[:, :-1].astype(dtype), point[:, -1:].astype(dtype)
        for rows, features, truth, shares in self._blocks:
            scores = features.scores(coefficients)
            scores += intercepts
            if self.classes == 2:
                wrong = scores[0] * (1 - 2 * truth[0])
                losses = np.maximum(wrong, 0) + np.log1p(np.exp(-np.minimum(np.abs(wrong), 80)))
                fitted[:, rows] = probabilities(scores)[1:]
            else:
                scores -= scores.max(axis=0)
                odds = np.exp(np.maximum(scores, -80))
                total = odds.sum(axis=0)
                losses = np.log(total) - np.einsum("ij,ij->j", scores, truth)
                fitted[:, rows] = odds / total
            errors = (fitted[:, rows] - truth) * shares
            loss += float(losses @ self.shares[rows])
            gradient[:, :-1] += features.sums(errors)
            gradient[:, -1] += errors.sum(axis=1)
        return State(point, loss, gradient, fitted)

    def hessian(self, state: State, active: Ints, most_rows: int) -> Floats:
        """Among the active places of the flattened point, which include every intercept."""
        outputs, columns = np.divmod(active, self.shape[1])
        used = np.unique(columns)[:-1]
        rows, shares = self._telling_rows(state, most_rows)
        features = self.features.select(used).take(rows)
        fitted = state.probabilities[:, rows].astype(float)
        if self.classes == 2:
            precise = Features(features.dense.astype(float), features.sparse)
            moments = Moments.of(precise, shares * fitted[0] * (1 - fitted[0]) + 1e-300)
            mean = np.append(moments.mean, 1)
            hessian = moments.weight * np.outer(mean, mean)
            hessian[:-1, :-1] += moments.gram
            return hessian

        places, hessian = np.searchsorted(used, columns), np.zeros((len(active), len(active)))
        bounds = np.searchsorted(outputs, np.arange(self.classes + 1))
        for chunk in chunks(len(rows), len(active), at_least=1024):
            block = features.take(chunk).array()
            plain = (np.vstack([block.T, np.ones(len(block))]) * np.sqrt(shares[chunk]))[places]
            weighted = plain * fitted[outputs, chunk]
            hessian -= weighted @ weighted.T
            for own in map(slice, bounds[:-1], bounds[1:]):
                hessian[own, own] += weighted[own] @ plain[own].T
        return hessian

    @lazy
    def spread(self) -> tuple[Floats, Floats]:
        return self.features.spread(self.shares)

    def _telling_rows(self, state: State, most: int) -> tuple[Ints, Floats]:
        """About so many rows, drawn in proportion to their part in the curvature, and weights that undo the draw."""
        if len(self.target) <= most:
            return np.arange(len(self.target)), self.shares
        doubt = (state.probabilities * (1 - state.probabilities)).sum(axis=0)
        parts = self.shares * (doubt + 1e-12) * self._lengths
        chances = np.minimum(parts * (most / parts.sum()), 1)
        rows = np.flatnonzero(np.diff(np.floor(np.cumsum(chances)), prepend=0))
        return rows, self.shares[rows] / chances[rows]

    @lazy
    def _lengths(self) -> Floats:
        """Squared, with each feature in units of its deviation, so that a row with a rare value counts for more."""
        dense, hot = self.features.dense, self.features.sparse
        inverse = 1 / np.maximum(self.spread[1], 1e-30)
        split = dense.shape[1]
        scale = inverse[:split].astype(dense.dtype)
        lengths = 1 + np.concatenate([np.square(dense[chunk]) @ scale for chunk in chunks(*dense.shape)])
        return lengths if hot is None else lengths + squared(hot) @ inverse[split:]

    @lazy
    def _blocks(self) -> list[tuple[slice, Features, Floats, Floats]]:
        dtype, rows = self.features.dense.dtype, len(self.target)
        truth = (self.target == np.arange(self.classes)[-self.shape[0] :, None]).astype(dtype)
        step = max(BLOCK_CELLS // (self.features.dense.shape[1] + 8 * self.shape[0]), 16)
        spans = [slice(start, start + step) for start in range(0, rows, step)]
        return [(span, self.features.take(span), truth[:, span], self.shares[span].astype(dtype)) for span in spans]
