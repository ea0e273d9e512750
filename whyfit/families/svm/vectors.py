"""A solved SVM as plain arrays."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import sparse

from whyfit.arrays import Arrays, Floats, Ints
from whyfit.families.protocol import Fitted
from whyfit.families.svm.kernels import Kernel, Similarity, dense
from whyfit.lazy import lazy
from whyfit.preprocess.explain import Equation
from whyfit.preprocess.features import Features
from whyfit.task import Forecast

_CSR = ("data", "indices", "indptr", "shape")


@dataclass
class SupportVectors(Fitted):
    """In libsvm's layout. Classes are decided by a vote of one machine for each pair."""

    kernel: Kernel
    gamma: Floats
    vectors: Any
    """An array, or a CSR matrix."""
    coefficients: Floats
    intercepts: Floats
    counts: Ints | None = None
    """How many of the vectors belong to each class. Without it, each machine has a coefficient for every vector."""
    calibration: Floats | None = None

    @classmethod
    def load(cls, kernel: Kernel, arrays: Arrays) -> "SupportVectors":
        own: dict[str, Any] = dict(arrays)
        if "vectors" not in own:
            *parts, shape = (own.pop(f"vectors.{name}") for name in _CSR)
            own["vectors"] = sparse.csr_matrix(tuple(parts), shape=tuple(shape))
        return cls(kernel, **own)

    def predict(self, features: Features) -> Forecast:
        decision = self.decide(features.csr() if sparse.issparse(self.vectors) else features.array())
        if self.calibration is None:
            return Forecast(decision[:, 0])
        first, second = _pairs(len(self.calibration) - 1)
        votes = (decision > 0) @ first + (decision <= 0) @ second
        return Forecast(np.exp(log_probabilities(decision, self.calibration)[0]), votes.argmax(axis=1))

    def decide(self, matrix: Any) -> Floats:
        out = np.empty((matrix.shape[0], len(self.intercepts)))
        for rows, block in self._similarity.in_chunks(matrix):
            out[rows] = self._combine(block)
        return out + self.intercepts

    def equation(self) -> Equation | None:
        if self.kernel != "linear" or len(self.intercepts) > 1:
            return None
        sign = 1 if self.calibration is None else -1
        return Equation(sign * self.coefficients @ self.vectors, sign * self.intercepts)

    def save(self) -> Arrays:
        arrays = {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray) and name[0] != "_"}
        if "vectors" in arrays:
            return arrays
        return arrays | {f"vectors.{name}": np.asarray(getattr(self.vectors, name)) for name in _CSR}

    def importances(self) -> Floats:
        """How far the decisions move, squared, when each feature moves by its deviation: from their gradients."""
        count, width = self.vectors.shape
        total, is_sparse, across = np.zeros(width), sparse.issparse(self.vectors), self._similarity.across
        if not count:
            return total
        for at in range(0, count, count // 50 + 1):
            point = self.vectors[at : at + 1]
            similarity, product = self._similarity.of(point)[0], self.gamma * self._similarity.products(point)[0]
            slopes = {"rbf": similarity, "linear": np.ones(count), "poly": product**2, "sigmoid": 1 - similarity**2}
            slope, centred = slopes[self.kernel], self.kernel == "rbf"
            gradients = self._combine(across.multiply(slope).tocsc() if is_sparse else across * slope)
            total += ((gradients - centred * dense(point).T * self._combine(slope[None])) ** 2).sum(axis=1)
        spread = Features(np.empty((count, 0)), self.vectors) if is_sparse else Features(self.vectors)
        return np.nan_to_num(total * spread.spread(np.full(count, 1 / count))[1], posinf=0)

    @lazy
    def _similarity(self) -> Similarity:
        return Similarity(self.kernel, float(self.gamma[0]), self.vectors)

    def _combine(self, by_vector: Any) -> Floats:
        """Each machine's weighted sum over its vectors."""
        if self.counts is None:
            return by_vector @ self.coefficients.T
        ends = np.cumsum(self.counts)
        spans = map(slice, ends - self.counts, ends)
        by_class = np.array([self.coefficients[:, span] @ by_vector[:, span].T for span in spans])
        first, second = np.triu_indices(len(self.counts), 1)
        return (by_class[first, second - 1] + by_class[second, first]).T


def log_probabilities(decision: Floats, calibration: Floats, with_slopes: bool = False) -> tuple[Floats, Floats]:
    """A class is as likely as it is to win all its pairs. With two classes this is Platt's sigmoid.

    The second array is, if asked for, the derivative of each class's score by the calibration's slope."""
    first, second = _pairs(len(calibration) - 1)
    margin = calibration[0] * decision
    wins = np.minimum(margin, 0) - np.log1p(np.exp(-np.abs(margin)))
    scores = wins @ first + (wins - margin) @ second + calibration[1:]
    scores -= scores.max(axis=1, keepdims=True)
    scores -= np.log(np.exp(scores).sum(axis=1, keepdims=True))
    if not with_slopes:
        return scores, np.empty(0)
    moved = decision * np.exp(wins)
    return scores, (decision - moved) @ first - moved @ second


@lru_cache(maxsize=8)
def _pairs(classes: int) -> tuple[Floats, Floats]:
    """For each pair, a one at its first class; and at its second."""
    first, second = np.triu_indices(classes, 1)
    return np.eye(classes)[first], np.eye(classes)[second]
