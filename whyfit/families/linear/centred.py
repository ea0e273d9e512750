"""A least-squares problem with its intercept and weights folded into the rows."""

from dataclasses import dataclass

import numpy as np

from whyfit.arrays import Floats
from whyfit.lazy import lazy
from whyfit.preprocess.features import Features
from whyfit.preprocess.sample import Sample


@dataclass(frozen=True)
class Centred:
    """A tall problem is held as its Gram matrix and a wide one as its rows, whichever is the smaller."""

    sample: Sample
    weight: float
    mean: Floats
    """Of the features and then the target, as is `squares`."""
    squares: Floats
    rows: tuple[Floats, Floats] | None = None

    @classmethod
    def of(cls, sample: Sample) -> "Centred":
        if sample.encoder.width < len(sample):
            moments = sample.moments
            return cls(sample, moments.weight, moments.mean, moments.gram.diagonal())
        weights = np.ones(len(sample)) if sample.weights is None else sample.weights
        matrix, weight = sample.encode().array(), weights.sum()
        mean = np.append(weights @ matrix, weights @ sample.target) / weight
        matrix, target = _centre(matrix, sample.weights, sample.target, mean)
        squares = np.append(np.einsum("ij,ij->j", matrix, matrix), target @ target)
        return cls(sample, weight, mean, squares, (matrix, target))

    @lazy
    def gram(self) -> Floats:
        return np.ascontiguousarray(self.sample.moments.gram[:-1, :-1])

    @lazy
    def products(self) -> Floats:
        """Of each feature with the target."""
        return self.sample.moments.gram[-1, :-1].copy() if self.rows is None else self.rows[1] @ self.rows[0]

    def triangle(self) -> tuple[Floats, Floats]:
        """A short problem with the same solutions and the same conditioning: the R of a QR, taken chunk by chunk."""
        if self.rows is not None:
            return self.rows
        triangle = np.empty((0, len(self.mean)))
        for features, weights, target in self.sample.in_chunks():
            chunk = np.column_stack(_centre(features.array(), weights, target, self.mean))
            triangle = np.linalg.qr(np.vstack([triangle, chunk]), mode="r")
        return triangle[:, :-1], triangle[:, -1]

    def lengths(self, directions: Floats) -> Floats:
        """How far the rows of a tall problem extend along each direction, measured on the rows themselves."""
        squares, offset = np.zeros(len(directions)), directions @ self.mean[:-1]
        features: Features
        for features, weights, _ in self.sample.in_chunks():
            along = (features.scores(directions) - offset[:, None]) ** 2
            squares += along.sum(axis=1) if weights is None else along @ weights
        return np.sqrt(squares)


def _centre(matrix: Floats, weights: Floats | None, target: Floats, mean: Floats) -> tuple[Floats, Floats]:
    matrix -= mean[:-1]
    if weights is None:
        return matrix, target - mean[-1]
    root = np.sqrt(weights)
    matrix *= root[:, None]
    return matrix, (target - mean[-1]) * root
