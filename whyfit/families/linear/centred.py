"""A least-squares problem with its intercept and weights folded into the rows."""

from dataclasses import dataclass

import numpy as np

from whyfit.arrays import Floats
from whyfit.lazy import lazy
from whyfit.preprocess.sample import Sample


@dataclass(frozen=True)
class Centred:
    """A tall problem is solved from its Gram matrix and a wide one from its rows, whichever is the smaller."""

    sample: Sample

    @property
    def is_wide(self) -> bool:
        """Too wide for a Gram matrix."""
        return self.sample.encoder.width >= len(self.sample) or self.sample.encoder.is_sparse

    @property
    def weight(self) -> float:
        return self.sample.weight if self.is_wide else self.sample.moments.weight

    @lazy
    def mean(self) -> Floats:
        """Of the features and then the target."""
        sample = self.sample
        if not self.is_wide:
            return sample.moments.mean
        return np.append(sample.spread[0], sample.shares @ sample.target)

    @lazy
    def squares(self) -> Floats:
        """About that mean."""
        sample = self.sample
        if not self.is_wide:
            return sample.moments.gram.diagonal()
        target = sample.shares @ (sample.target - self.mean[-1]) ** 2
        return np.append(sample.spread[1], target) * self.weight

    @lazy
    def gram(self) -> Floats:
        return np.ascontiguousarray(self.sample.moments.gram[:-1, :-1])

    @lazy
    def rows(self) -> tuple[Floats, Floats]:
        """The features and the target, in full precision."""
        sample, matrix = self.sample, self.sample.encode().array()
        return _centre(matrix, sample.weights, sample.target, np.append(sample.shares @ matrix, self.mean[-1]))

    @lazy
    def products(self) -> Floats:
        """Of each feature with the target."""
        sample = self.sample
        if sample.encoder.is_sparse:
            return sample.features.sums((sample.shares * self.weight * (sample.target - self.mean[-1]))[None])[0]
        return self.rows[1] @ self.rows[0] if self.is_wide else self.sample.moments.gram[-1, :-1].copy()

    @lazy
    def spectrum(self) -> tuple[Floats, Floats]:
        """Of the Gram matrix or, if wide, of the kernel matrix."""
        return np.linalg.eigh(self.rows[0] @ self.rows[0].T if self.is_wide else self.gram)

    def triangle(self) -> tuple[Floats, Floats]:
        """A short problem with the same solutions and the same conditioning: the R of a QR, taken chunk by chunk."""
        if self.is_wide:
            return self.rows
        triangle = np.empty((0, len(self.mean)))
        for features, weights, target in self.sample.in_chunks():
            chunk = np.column_stack(_centre(features.array(), weights, target, self.mean))
            triangle = np.asarray(np.linalg.qr(np.vstack([triangle, chunk]), mode="r"))
        return triangle[:, :-1], triangle[:, -1]

    def lengths(self, directions: Floats) -> Floats:
        """How far the problem extends along eigenvectors of its Gram or kernel matrix, measured on the rows."""
        if self.is_wide:
            return np.linalg.norm(directions @ self.rows[0], axis=1)
        squares, offset = np.zeros(len(directions)), directions @ self.mean[:-1]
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
